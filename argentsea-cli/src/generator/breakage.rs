//! Stops a script that renames or drops what hand-written SQL uses, unless `--break` allows it.

use argentsea_catalog::{QualifiedName, Scope};
use argentsea_schema::__private::generated::{Document, Item, Model, Table};
use argentsea_schema::__private::{DialectScripts, NameChange};

use super::description::Description;
use super::flags::{Flag, GivenFlags};
use super::locate::{field_at, path_of};

/// The scripts and statement files to search.
pub struct Uses<'a> {
    /// One dialect in each crate that may have the table. A crate has the scripts of those it uses.
    pub users: Vec<&'a DialectScripts>,
    pub scope: Scope,
    pub has_both_dialects: bool,
}

impl Uses<'_> {
    pub fn check(
        &self,
        old: &Model,
        new: &Model,
        one: Option<&Description>,
        flags: &mut GivenFlags,
    ) {
        let (changes, tables): (Vec<_>, Vec<_>) = self.changes(old, new).into_iter().unzip();
        if changes.is_empty() {
            return;
        }
        let found = Vec::from_iter(self.users.iter().map(|it| it.uses(self.scope, &changes)));
        for (position, (change, table)) in changes.iter().zip(tables).enumerate() {
            let mut uses = found.iter().filter_map(|found| found.get(position));
            let Some(uses) = uses.find(|uses| !uses.is_empty()) else {
                continue;
            };
            let column = change.column.as_ref();
            let name = match column {
                Some(column) => format!("{}.{column}", change.table),
                None => change.table.to_string(),
            };
            let kind = column.map_or("table", |_| "column");
            let is_it = |it: &Document| {
                Some(&it.column.item.name) == column && old.document(it.column.item.id).is_none()
            };
            let (what, instead) = match &change.new {
                None if new.documents.iter().any(is_it) => (
                    "The column's JSON becomes rows, and the hand-written SQL that uses it will fail.".to_owned(),
                    None,
                ),
                Some(new_name) => (
                    format!(
                        "The {kind} becomes `{new_name}`, and the hand-written SQL that uses it will fail."
                    ),
                    one.zip(table)
                        .and_then(|(one, table)| self.advice(one, new, table, change)),
                ),
                None => (
                    format!(
                        "The {kind} is dropped, and the hand-written SQL that uses it will fail."
                    ),
                    Some(format!(
                        "leave it with `{}` until no script and no running node uses it.",
                        Flag::Keep.with(&name)
                    )),
                ),
            };
            flags.need(Flag::Break, name, what, instead);
            if let Some(loss) = flags.needs.last_mut() {
                loss.uses = Vec::from_iter(uses.iter().map(|it| format!("{}: {}", it.at, it.user)));
            }
        }
    }

    /// The names that go, each with its table in the new model.
    fn changes<'m>(&self, old: &Model, new: &'m Model) -> Vec<(NameChange, Option<&'m Table>)> {
        let is_same = |a: &str, b: &str| self.users.iter().all(|it| it.dialect.is_same_name(a, b));
        let named = |schema: Option<&String>, item: &Item| QualifiedName {
            schema: schema.cloned(),
            name: item.name.clone(),
        };
        let mut changes = Vec::new();
        for before in &old.tables {
            let table = new.table(before.item.id);
            let change = NameChange {
                table: named(Some(&old.schema), &before.item),
                column: None,
                former: Vec::new(),
                new: table.map(|table| named(Some(&new.schema), &table.item)),
            };
            let stays = |now: &Item, before: &Item| is_same(&now.name, &before.name);
            if !is_same(&old.schema, &new.schema)
                || !table.is_some_and(|it| stays(&it.item, &before.item))
            {
                changes.push((change.clone(), table));
            }
            for column in before.columns.iter().filter(|_| table.is_some()) {
                let now = table.and_then(|table| table.column(column.item.id));
                if !now.is_some_and(|now| stays(&now.item, &column.item)) {
                    let change = NameChange {
                        column: Some(column.item.name.clone()),
                        former: column.item.former.clone(),
                        new: now.map(|now| named(None, &now.item)),
                        ..change.clone()
                    };
                    changes.push((change, table));
                }
            }
        }
        changes
    }

    /// How to keep the name in SQL, and change only the one in Rust.
    fn advice(
        &self,
        one: &Description,
        new: &Model,
        table: &Table,
        change: &NameChange,
    ) -> Option<String> {
        let column = change.column.as_ref().and(change.new.as_ref());
        let path = path_of(one, &table.item.name, column.map(|it| it.name.as_str()));
        let (path, kind) = (
            path.unwrap_or_default(),
            column.map_or("table", |_| "column"),
        );
        let field = field_at(one, &path);
        let Some((field, was)) = field.and_then(|field| Some((field, field.was.as_ref()?))) else {
            let is_renamed = new.previous_name() != one.key();
            return Some(match column {
                None if is_renamed => {
                    "keep the table's name: the struct's own need not match it.".into()
                }
                _ => format!(
                    "keep the {kind}'s name, by leaving the `prefix` or the key that it is named after as it was."
                ),
            });
        };
        // A `ShardKey`'s columns are named by `key`.
        let word = match field.label.contains("ShardKey") {
            true => "key",
            false => "rename",
        };
        let mut attribute = format!("{word} = {was:?}");
        if self.has_both_dialects {
            attribute = format!("{}({attribute})", one.dialect.keyword());
        }
        Some(format!(
            "keep the {kind}'s name, by giving `{path}` `#[argentsea({attribute})]`."
        ))
    }
}
