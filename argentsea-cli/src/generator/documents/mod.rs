//! Turns a `Json<Vec<T>>` field into `children`. The column goes, and a [`Document`] says how the
//! routines of older versions make its JSON from the rows, and the rows from it.

mod members;
mod serde_names;

use argentsea_catalog::Family;
use argentsea_schema::__private::generated::{Column, Document, Model, Nulls, Part, Table};

use super::description::Description;
use super::flags::{Flag, GivenFlags};
use super::layout::WantedTable;
use super::sql::{Sql, folded};

/// A JSON column, and the position of the wanted list that takes its place.
pub type Converted = (Column, usize);

/// The model without the JSON columns that become lists, and those columns. One that a flag keeps
/// or drops is left, and its list starts empty.
pub fn detach(
    sql: Sql,
    old: &Model,
    wanted: &[WantedTable],
    flags: &mut GivenFlags,
) -> Result<(Model, Vec<Converted>), String> {
    let (mut model, mut converted) = (old.clone(), Vec::new());
    for (position, list) in wanted.iter().enumerate().skip(1) {
        let outer = &wanted[list.outer];
        let (Some(table), None) = (existing(old, outer), existing(old, list)) else {
            continue;
        };
        let is_it = |column: &&Column| {
            let is_wanted = outer
                .columns
                .iter()
                .any(|it| has_name(&it.column.item.name, &it.was, &column.item.name));
            let name = sql.list_table(&outer.item.name, &column.item.name);
            column.domain.family == Family::Json
                && !is_wanted
                && has_name(&list.item.name, &list.was, &name)
        };
        let Some(column) = table.columns.iter().find(is_it) else {
            continue;
        };
        let (id, name) = (
            column.item.id,
            format!("{}.{}", old.show(table), column.item.name),
        );
        if flags.has(Flag::Keep, &name) || flags.has(Flag::Drop, &name) {
            continue;
        }
        if table.is_list() || !table.enclosures(id).is_empty() || column.domain.array {
            return Err(format!(
                "`{}`: JSON becomes rows only in the state's own table, and not within a child, an \
                 `Option` or a variant; give the list a new name, keep the column with `{}`, and \
                 copy the elements in a script of your own",
                list.path,
                Flag::Keep.with(&name)
            ));
        }
        if column.domain.nulls == Nulls::Any {
            let what = "`None` becomes an empty list, and older nodes read that as `Some`.";
            flags.need(Flag::Narrow, name, what.to_owned(), None);
        }
        model.tables[0].columns.retain(|it| it.item.id != id);
        converted.push((column.clone(), position));
    }
    Ok((model, converted))
}

fn has_name(own: &String, was: &[String], name: &str) -> bool {
    was.iter().chain([own]).any(|it| folded(it) == folded(name))
}

fn existing<'a>(old: &'a Model, wanted: &WantedTable) -> Option<&'a Table> {
    let is_it = |table: &&Table| has_name(&wanted.item.name, &wanted.was, &table.item.name);
    match wanted.path.is_empty() {
        true => old.tables.first(),
        false => old.tables.iter().find(is_it),
    }
}

/// Records each converted column in the model that has its list. `parts` has one for each wanted table.
pub fn attach(
    model: &mut Model,
    converted: Vec<Converted>,
    (description, wanted, parts): (&Description, &[WantedTable], &[Part]),
) -> Result<(), String> {
    for (column, position) in converted {
        let mapper = members::Mapper {
            sql: Sql::new(description.dialect),
            model,
            wanted,
            parts,
        };
        let shape = mapper.document(description, position)?;
        let is_within = |at: &usize| {
            let mut outers =
                std::iter::successors(Some(*at), |at| (*at > 0).then(|| wanted[*at].outer));
            outers.any(|outer| outer == position)
        };
        // The names are those of variables, beside the parameters of any older version.
        let parts = (0..wanted.len()).filter(is_within).map(|at| Part {
            name: format!("json{}_", parts[at].table),
            ..parts[at].clone()
        });
        let parts = parts.collect();
        model.documents.push(Document {
            column,
            parts,
            shape,
        });
    }
    Ok(())
}

/// Forgets the documents that no version needs, once the script that moved them is past.
pub fn prune(old: &Model, new: &mut Model) {
    let mut documents = std::mem::take(&mut new.documents);
    documents.retain(|document| {
        let id = document.column.item.id;
        let mut parts = new.versions.iter().flat_map(|version| &version.parts);
        old.document(id).is_none() || parts.any(|part| part.slot(id).is_some())
    });
    new.documents = documents;
}
