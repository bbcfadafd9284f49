//! The steps of a write that store its lists, each before those within it.

use argentsea_catalog::{CHILDREN_DIFFER, NEEDS_WHOLE_LISTS, RowChange};
use argentsea_schema::__private::generated::{Rows, Table};

use super::pairing;
use super::sent::{ListStatements, Mode, Need};
use super::version::VersionSql;
use crate::generator::sql::indented;

/// As the servers report a duplicate in a primary key. On SQL Server only users' numbers can be thrown.
const KEY_TWICE: [&str; 2] = ["23505", "51023"];

/// The steps of a write that is sent every child.
pub fn whole(of: &VersionSql, on: &dyn ListStatements) -> Vec<String> {
    let steps = of.lists.iter().map(|list| whole_list(of, on, list));
    steps.chain(left_behind(of)).collect()
}

/// The steps of a checked write. `is_whole` is the condition that it is sent every child.
pub fn checked(of: &VersionSql, on: &dyn ListStatements, is_whole: &str) -> Vec<String> {
    if of.lists.is_empty() {
        return Vec::new();
    }
    let all = Vec::from_iter(of.lists.iter().map(|list| whole_list(of, on, list))).join("\n\n");
    let changes = changes(of, on, Mode::Changes).join("\n\n");
    let either = on.when(is_whole, &all, Some(&changes));
    [either].into_iter().chain(left_behind(of)).collect()
}

/// The steps that store the children which changed.
pub fn changes(of: &VersionSql, on: &dyn ListStatements, mode: Mode) -> Vec<String> {
    let steps = of
        .lists
        .iter()
        .filter_map(|list| match of.needs_whole(list) {
            _ if of.ancestors(list).any(|outer| of.needs_whole(outer)) => None,
            true => {
                let table = of.model.show(list.table);
                let message = format!(
                    "{table} has changed since version {}, which must now send it whole",
                    of.number
                );
                let refusal = on.raise(of, NEEDS_WHOLE_LISTS, &message);
                Some(on.when(&on.has_rows(of, list, mode, None), &refusal, None))
            }
            false => Some(changed_list(of, on, list, mode)),
        });
    steps.collect()
}

fn changed_list(of: &VersionSql, on: &dyn ListStatements, list: &Rows, mode: Mode) -> String {
    let [keys, rows] = [Need::Identity, Need::Everything].map(|it| of.sent(on, list, mode, it));
    let step = |change: RowChange| {
        let filter = format!("n.{} = {}", of.helper("change"), change as u8);
        let set = of
            .child_changes(list, &|column| format!("n.{column}"))
            .updates;
        let mut statements = match change {
            RowChange::Removed => on.delete(of, list, &keys, &filter),
            RowChange::Edited if set.is_empty() => return None,
            RowChange::Edited => on.update(of, list, &rows, &filter, &set),
            _ => on.insert(of, list, &rows, &filter),
        };
        if change != RowChange::Removed {
            let expected = on.count(of, list, mode, change);
            let (note, changed) = on.changed_rows(of);
            let message = format!("{} is not as it was read", of.model.show(list.table));
            let refusal = on.raise(of, CHILDREN_DIFFER, &message);
            let check = on.when(&format!("{changed} <> {expected}"), &refusal, None);
            statements += &format!("\n{note}\n{check}");
        }
        Some(on.when(
            &on.has_rows(of, list, mode, Some(change)),
            &statements,
            None,
        ))
    };
    let steps = [RowChange::Removed, RowChange::Edited, RowChange::Added];
    Vec::from_iter(steps.into_iter().filter_map(step)).join("\n")
}

fn whole_list(of: &VersionSql, on: &dyn ListStatements, list: &Rows) -> String {
    let [keys, rows] =
        [Need::Identity, Need::Everything].map(|it| of.sent(on, list, Mode::Whole, it));
    let mut statements = Vec::new();
    let key = of.sql.names(list.table.primary_key());
    let key_of =
        |alias: &str| Vec::from_iter(key.iter().map(|it| format!("{alias}.{it}"))).join(", ");
    if list.table.is_keyed() {
        let twice = format!(
            "EXISTS (SELECT 1 FROM {keys}\n    GROUP BY {} HAVING COUNT(*) > 1)",
            key_of("n")
        );
        let message = format!("two children in {} have one key", of.model.show(list.table));
        statements.push(on.when(&twice, &on.raise(of, KEY_TWICE, &message), None));
    }
    if of.needs_pairing(list) {
        statements.extend(pairing::steps(of, on, list, &rows));
    } else {
        let gone = format!(
            "SELECT {} FROM {} AS c WHERE {}\nEXCEPT\nSELECT {} FROM {keys}",
            key_of("c"),
            list.name,
            of.of_key(list, "c."),
            key_of("n"),
        );
        statements.push(on.delete(of, list, &format!("(\n{}) AS n", indented(&gone, 4)), ""));
    }
    statements.push(on.upsert(of, list, &rows));
    statements.join("\n")
}

/// Empties the lists that this version does not know, where it has removed their `Option` or variant.
fn left_behind(of: &VersionSql) -> Vec<String> {
    let sql = of.sql;
    let step = |(outer, table): (&Rows, &Table)| {
        let within = sql.names(table.within.iter().filter_map(|id| outer.table.column(*id)));
        let is_none = Vec::from_iter(within.iter().map(|name| format!("p.{name} IS NULL")));
        let is_none = (!is_none.is_empty()).then(|| is_none.join(" AND "));
        let is_other = table.variant.as_ref().and_then(|(tag, variant)| {
            let tag = outer.table.column(*tag)?;
            let name = format!("p.{}", sql.name(&tag.item));
            Some(sql.is_not_tag(&name, &tag.domain, variant))
        });
        let name = sql.qualified(&of.model.schema, &table.item.name);
        format!(
            "DELETE FROM {name} WHERE EXISTS (\n    SELECT 1 FROM {} AS p\n    WHERE {} AND {} AND ({}));",
            outer.name,
            of.of_key(outer, "p."),
            of.is_child(table, &name, outer.table, "p"),
            Vec::from_iter(is_none.into_iter().chain(is_other)).join(" OR "),
        )
    };
    of.unknown_optional_lists().map(step).collect()
}
