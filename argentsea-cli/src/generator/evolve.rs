//! From the last model and the struct's tables to the next model.

use argentsea_schema::__private::generated::{
    Column, Id, Item, Model, Nulls, Part, Role, Slot, Table,
};

use super::description::Description;
use super::flags::{Flag, GivenFlags};
use super::layout::{self, WantedTable};
use super::sql::{Sql, folded};
use super::type_change::{self, TypeChange};
use super::{ancestry, documents, numbering, rules, variants, versions};

struct Evolution<'a, 'c> {
    sql: Sql,
    old: &'a Model,
    new: Model,
    flags: &'a mut GivenFlags<'c>,
}

/// The model that follows `old`, which is empty before the first script. An error is worded to
/// follow the struct's name.
pub fn next(
    old: &Model,
    description: &Description,
    flags: &mut GivenFlags,
) -> Result<Model, String> {
    if !old.tables.is_empty() && old.state_name != description.state_name {
        return Err(format!(
            "its etags are stored under the name {0:?}, and under another, old and new nodes would \
             overwrite each other; give it `name = {0:?}`",
            old.state_name
        ));
    }
    let (sql, wanted) = (Sql::new(description.dialect), layout::tables(description)?);
    let (old, converted) = documents::detach(sql, old, &wanted, flags)?;
    let old = &old;
    let mut evolution = Evolution {
        sql,
        old,
        new: Model {
            schema: description.schema.clone(),
            name: description.table.clone(),
            fingerprint: description.fingerprint,
            numbering: description.numbering,
            state_name: description.state_name.clone(),
            tables: Vec::new(),
            ..old.clone()
        },
        flags,
    };
    let parts = evolution.tables(&wanted)?;
    let mut new = evolution.new;
    ancestry::link(evolution.sql, old, &mut new);
    documents::attach(&mut new, converted, (description, &wanted, &parts))?;
    rules::fill::resolve(sql, old, &mut new, &wanted, &parts)?;
    let finders = rules::next(
        (old, &mut new),
        description,
        (&wanted, &parts),
        evolution.flags,
    )?;
    versions::update(evolution.sql, &mut new, (parts, finders), flags)?;
    Ok(new)
}

/// Gives the root table a column for the etag, unless it has one.
pub fn add_etag(sql: Sql, model: &mut Model) -> Result<(), String> {
    let columns = model.tables.iter().take(1).flat_map(|root| &root.columns);
    let taken = Vec::from_iter(columns.map(|column| column.item.name.clone()));
    let free = sql.unique(sql.server.etag_column, &taken);
    let name = model.etag.get_or_insert(free);
    match sql.unique(name, &taken) == *name {
        true => Ok(()),
        false => Err(format!(
            "the column `{name}` holds the record's etag; give the field a `rename`"
        )),
    }
}

/// The model of a table whose struct is gone.
pub fn abandoned(old: &Model, flags: &mut GivenFlags) -> Model {
    let mut new = old.clone();
    let Some(root) = new.tables.first_mut() else {
        return new;
    };
    let name = format!("{}.{}", old.schema, old.name);
    let what = "No struct has this table any more. Its rows, its lists and all its routines would be lost.";
    let instead = "pass the `--features` or `--all-targets` that the struct needs";
    if stays(&root.item, name, what, instead, flags) {
        root.item.kept = true;
    } else {
        new.tables.clear();
        new.versions.clear();
        new.rules.clear();
        new.etag = None;
    }
    new
}

/// Whether a table or column that no struct has is left in the database.
fn stays(item: &Item, name: String, what: &str, instead: &str, flags: &mut GivenFlags) -> bool {
    if flags.has(Flag::Keep, &name) || (item.kept && !flags.has(Flag::Drop, &name)) {
        return true;
    }
    let keep = Flag::Keep.with(&name);
    let instead = format!("{instead}; or leave it for older nodes with `{keep}`.");
    flags.need(Flag::Drop, name, what.to_owned(), Some(instead));
    false
}

/// Matches each wanted table or column, given with its `was` names, to the old one that it keeps or
/// renames.
fn continued(
    wanted: &[(&Item, &[String])],
    old: &[&Item],
    sql: Sql,
) -> Result<Vec<Option<Id>>, String> {
    let is_named = |item: &Item, name: &str| sql.dialect.is_same_name(&item.name, name);
    let mut renamed = Vec::new();
    for (item, was) in wanted {
        let same = old.iter().find(|old| is_named(old, &item.name));
        let is_spent = |name: &&String| {
            let mut names = same
                .iter()
                .flat_map(|same| same.former.iter().chain([&same.name]));
            names.any(|former| folded(former) == folded(name))
        };
        let source = was.iter().filter(|name| !is_spent(name)).find_map(|name| {
            let exact = old.iter().find(|old| old.name == *name);
            exact.or_else(|| old.iter().find(|old| folded(&old.name) == folded(name)))
        });
        match (source, same) {
            (Some(source), Some(_)) => {
                return Err(format!(
                    "`{}` cannot be renamed to `{}`, which exists; remove `was`, or free the name in a script before",
                    source.name, item.name
                ));
            }
            (Some(source), None) if renamed.contains(&Some(source.id)) => {
                return Err(format!(
                    "two fields were `{}`; remove one `was`",
                    source.name
                ));
            }
            _ => renamed.push(source.map(|source| source.id)),
        }
    }
    let by_name = |item: &Item| {
        let same = old.iter().find(|old| is_named(old, &item.name));
        same.map(|same| same.id)
            .filter(|id| !renamed.contains(&Some(*id)))
    };
    Ok(Vec::from_iter(
        wanted
            .iter()
            .zip(&renamed)
            .map(|((item, _), id)| id.or_else(|| by_name(item))),
    ))
}

impl Evolution<'_, '_> {
    /// Returns the parts of the version that the struct needs.
    fn tables(&mut self, wanted: &[WantedTable]) -> Result<Vec<Part>, String> {
        let old = self.old;
        let old_lists = Vec::from_iter(old.tables.iter().skip(1).map(|table| &table.item));
        let lists = Vec::from_iter(
            wanted
                .iter()
                .skip(1)
                .map(|list| (&list.item, &list.was[..])),
        );
        let mut ids = vec![old.tables.first().map(|root| root.item.id)];
        ids.extend(continued(&lists, &old_lists, self.sql)?);

        let (mut parts, mut columns) = (Vec::<Part>::new(), Vec::<Vec<Id>>::new());
        for (wanted, id) in wanted.iter().zip(&ids) {
            let table = Table {
                parent: (wanted.outer > 0).then(|| parts[wanted.outer].table),
                within: Vec::from_iter(wanted.within.clone().map(|at| columns[wanted.outer][at])),
                variant: (wanted.variant.clone()).map(|(tag, it)| (columns[wanted.outer][tag], it)),
                ..Table::default()
            };
            let (part, own) = self.table(wanted, table, id.and_then(|id| old.table(id)))?;
            parts.push(part);
            columns.push(own);
        }
        for gone in old
            .tables
            .iter()
            .filter(|table| !ids.contains(&Some(table.item.id)))
        {
            let what = "The struct no longer has this list. Every row of its table would be lost.";
            let instead = "if the field was renamed, give it `was = \"...\"`";
            // The lists within a list that is gone stay or go with it.
            let is_kept = match gone.parent.filter(|outer| !ids.contains(&Some(*outer))) {
                Some(outer) => self.new.table(outer).is_some(),
                None => stays(&gone.item, old.show(gone), what, instead, self.flags),
            };
            if is_kept {
                let mut kept = gone.clone();
                kept.item.kept = true;
                self.new.tables.push(kept);
            }
        }
        self.new.tables.sort_by_key(|table| table.item.id);
        Ok(parts)
    }

    fn item(&mut self, wanted: &Item, old: Option<&Item>) -> Item {
        let mut item = wanted.clone();
        item.id = old.map_or_else(|| self.new.next_id(), |old| old.id);
        if let Some(old) = old {
            item.former.clone_from(&old.former);
            item.former
                .extend((old.name != item.name).then(|| old.name.clone()));
        }
        item
    }

    /// Fills in `table`, and returns its part with the id of each wanted column.
    fn table(
        &mut self,
        wanted: &WantedTable,
        mut table: Table,
        old: Option<&Table>,
    ) -> Result<(Part, Vec<Id>), String> {
        table.item = self.item(&wanted.item, old.map(|old| &old.item));
        table.within.sort();
        let sources = match old {
            Some(old) => self.sources(wanted, old)?,
            None => vec![None; wanted.columns.len()],
        };
        let mut slots = Vec::new();
        for (wanted, source) in wanted.columns.iter().zip(&sources) {
            let source = old.zip(*source).and_then(|(old, id)| old.column(id));
            let mut column = Column {
                item: self.item(&wanted.column.item, source.map(|source| &source.item)),
                ..wanted.column.clone()
            };
            if let Some(source) = source {
                column.numbers = numbering::next(source, &column, &wanted.former_variants)
                    .map_err(|problem| format!("`{}`: {problem}", wanted.path))?;
            }
            column.numbers.sort();
            slots.extend((!wanted.path.is_empty()).then(|| Slot {
                column: column.item.id,
                name: wanted.slot_name.clone(),
                domain: column.domain.clone(),
            }));
            table.columns.push(column);
        }
        let ids = Vec::from_iter(table.columns.iter().map(|column| column.item.id));
        table.groups = Vec::from_iter(
            wanted
                .groups
                .iter()
                .map(|group| ids[group.clone()].to_vec()),
        );
        table.variants = variants::with_ids(&wanted.variants, &ids);
        if let Some(old) = old {
            self.leftovers(old, &mut table);
            variants::keep_leftovers(old, &mut table);
            variants::check_list(old, &table).map_err(|it| format!("`{}`: {it}", wanted.path))?;
            if let Some(obstacle) = ancestry::obstacle(old, &table) {
                return Err(format!("`{}`: {obstacle}", wanted.path));
            }
            for (wanted, id) in wanted.columns.iter().zip(&ids) {
                self.check_change(old, &table, *id, &wanted.path)?;
            }
        }

        // In the order of the ids, so that moving a field changes nothing.
        table.columns.sort_by_key(|column| column.item.id);
        slots.sort_by_key(|slot| slot.column);
        table.groups.iter_mut().for_each(|group| group.sort());
        variants::sort(&mut table);
        table.groups.sort();
        table.groups.dedup();
        let part = Part {
            table: table.item.id,
            name: wanted.part_name.clone(),
            key: table.child_key().map(|column| column.item.id).collect(),
            slots,
        };
        self.new.tables.push(table);
        Ok((part, ids))
    }

    /// The old column that each wanted one keeps or renames.
    fn sources(&self, wanted: &WantedTable, old: &Table) -> Result<Vec<Option<Id>>, String> {
        let is_fixed = |column: &Column| matches!(column.role, Role::Key | Role::Ordinal);
        // The key and the ordinal come first. In a list's table their names are not the user's.
        let fixed = Vec::from_iter(old.columns.iter().filter(|column| is_fixed(column)));
        let is_list = old.is_list();
        if old.ordinal().is_some()
            != (wanted.columns.iter()).any(|it| it.column.role == Role::Ordinal)
        {
            return Err(format!(
                "`{}`: a `Vec` has an order, and a map or a set has none, so one cannot become the other; \
                 give the field a new name, and copy the rows in a script of your own",
                wanted.path
            ));
        }
        let named = Vec::from_iter(
            (wanted.columns.iter())
                .filter(|wanted| !wanted.path.is_empty())
                .map(|wanted| (&wanted.column.item, &wanted.was[..])),
        );
        let candidates = old
            .columns
            .iter()
            .filter(|column| !is_list || !(is_fixed(column) || column.is_link()));
        let candidates = Vec::from_iter(candidates.map(|column| &column.item));
        let mut sources = Vec::from_iter(
            fixed
                .iter()
                .filter(|_| is_list)
                .map(|link| Some(link.item.id)),
        );
        sources.extend(continued(&named, &candidates, self.sql)?);
        variants::continue_tags(&wanted.tags, old, &mut sources);

        let new_fixed = wanted.columns.iter().zip(&sources);
        let new_fixed = new_fixed.filter(|(wanted, _)| is_fixed(&wanted.column));
        let new_fixed = new_fixed.map(|(wanted, id)| (*id, self.sql.ty(&wanted.column.domain)));
        if !new_fixed.eq(fixed
            .iter()
            .map(|key| (Some(key.item.id), self.sql.ty(&key.domain))))
        {
            let keys = old
                .keys()
                .map(|key| format!("{} {}", key.item.name, self.sql.ty(&key.domain)));
            return Err(format!(
                "its key must stay ({}), because rows and etags are stored under it; \
                 mark a renamed key with `was`, and give a state with another key a new `table`",
                Vec::from_iter(keys).join(", ")
            ));
        }
        Ok(sources)
    }

    /// Keeps or drops the columns that the struct no longer has.
    fn leftovers(&mut self, old: &Table, table: &mut Table) {
        let name = self.new.show(table);
        for gone in old.columns.iter().filter(|column| !column.is_link()) {
            let what =
                "The struct no longer has this field. Every value in its column would be lost.";
            let instead = "if the field was renamed, give it `was = \"...\"`";
            let shown = format!("{name}.{}", gone.item.name);
            if table.column(gone.item.id).is_none()
                && stays(&gone.item, shown, what, instead, self.flags)
            {
                let mut kept = gone.clone();
                (kept.item.kept, kept.role) = (true, Role::Value);
                table.columns.push(kept);
            }
        }
        let is_kept = |id: &Id| table.column(*id).is_some_and(|column| column.item.kept);
        let remains = |id: &Id| table.column(*id).is_some();
        let mut groups = table.groups.clone();
        groups.sort_by_key(Vec::len);
        let own_groups = groups.clone();
        for group in old.groups.iter().filter(|group| group.iter().any(is_kept)) {
            let staying = Vec::from_iter(group.iter().filter(|id| remains(id) && !is_kept(id)));
            let holds = |other: &Vec<Id>| {
                !staying.is_empty() && staying.iter().all(|id| other.contains(id))
            };
            // A kept column stays in its `Option`, which is as many levels out as it was.
            let depth = (old.groups.iter())
                .filter(|it| it.len() < group.len() && holds(it))
                .count();
            let mut successors = (0..own_groups.len()).filter(|at| holds(&own_groups[*at]));
            match successors.nth(depth) {
                Some(at) => groups[at].extend(group.iter().filter(|id| is_kept(id))),
                None => groups.push(group.iter().copied().filter(remains).collect()),
            }
        }
        table.groups = groups;
    }

    fn check_change(
        &mut self,
        old: &Table,
        table: &Table,
        id: Id,
        path: &str,
    ) -> Result<(), String> {
        let Some(column) = table.column(id).filter(|_| !path.is_empty()) else {
            return Ok(());
        };
        let (sql, nulls) = (self.sql, column.domain.nulls);
        variants::check_place(old, table, id).map_err(|problem| format!("`{path}`: {problem}"))?;
        let is_in_old_group = table.can_be_present(id, |other| Some(&old.column(other)?.domain));
        let needs_default = || {
            format!(
                "`{path}`: rows that are already stored need a value for it; \
                 give it `#[argentsea(default = \"...\")]` or a `fill`, or make it an `Option`"
            )
        };
        let lacks_default = column.default.is_none();
        let Some(before) = old.column(id) else {
            let is_required =
                nulls == Nulls::Never || (nulls == Nulls::WithGroup && is_in_old_group);
            let is_gone = |other: &&Column| table.column(other.item.id).is_none();
            return match old.columns.iter().find(is_gone) {
                _ if !(is_required && lacks_default) || column.fill.is_some() => Ok(()),
                Some(gone) => Err(format!(
                    "{}; if it is `{}` renamed, give it `was` instead",
                    needs_default(),
                    gone.item.name
                )),
                None => Err(needs_default()),
            };
        };
        let mut losses = Vec::new();
        match type_change::change(&before.domain, &column.domain, sql) {
            TypeChange::Holds | TypeChange::Finer => {}
            TypeChange::Narrows(what) => losses.push(what),
            TypeChange::Impossible => {
                return Err(format!(
                    "`{path}`: its column is {}, which cannot become {}; \
                     add a field with another name, and copy the values in a script of your own",
                    sql.ty(&before.domain),
                    sql.ty(&column.domain)
                ));
            }
        }
        if nulls < before.domain.nulls {
            losses.push(match &column.default {
                Some(default) => format!("each NULL becomes {default}"),
                // The column stays nullable, so no constraint would stop the script at rows that
                // the struct cannot read.
                None if nulls == Nulls::WithGroup => return Err(needs_default()),
                None => "it can no longer be NULL, and a row where it is stops the script".into(),
            });
        }
        if !losses.is_empty() {
            let name = format!("{}.{}", self.new.show(table), column.item.name);
            let what = format!("The column narrows: {}.", losses.join("; "));
            let instead = variants::rename_advice(&before.domain, &column.domain);
            self.flags.need(Flag::Narrow, name, what, instead);
        }
        Ok(())
    }
}
