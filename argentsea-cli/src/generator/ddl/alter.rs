//! Changes to tables that hold rows.

use argentsea_schema::__private::generated::{Column, Id, Model, Nulls, Table};

use super::create::Ddl;
use super::fill::{formula_of_new, is_source};
use super::guard;
use super::statements::Target;
use crate::generator::type_change::{self, TypeChange};

/// One table before and after.
struct Alteration<'a> {
    ddl: &'a Ddl<'a>,
    old: &'a Table,
    new: &'a Table,
    /// The table under its new name.
    on: Target<'a>,
    /// Whether release 0.1 wrote the table's last script. Its checks compared labels loosely.
    is_of_format_1: bool,
}

impl Ddl<'_> {
    /// The paragraphs of a script that take the tables of `old` to the model's, the parent first.
    pub fn changes(&self, old: &Model) -> Vec<String> {
        let (sql, model) = (self.sql, self.model);
        let (mut paragraphs, mut comments) = (Vec::new(), Vec::new());
        let rules = self.rule_changes(old);
        paragraphs.extend(rules.dropped);
        let (mut changes_lists, is_of_format_1) = (rules.changes_lists, old.etag.is_none());
        // In reverse, so that the lists are dropped before the table that they refer to.
        for gone in old
            .tables
            .iter()
            .rev()
            .filter(|table| model.table(table.item.id).is_none())
        {
            paragraphs.push(sql.batch(format!("DROP TABLE {};", self.table_name(gone))));
            changes_lists |= gone.is_list();
        }
        let dropped_keys = self.drop_keys(old);
        changes_lists |= dropped_keys.is_some();
        paragraphs.extend(dropped_keys);
        for (old, new) in old
            .tables
            .iter()
            .filter_map(|old| Some((old, model.table(old.item.id)?)))
        {
            let batches = Alteration {
                ddl: self,
                old,
                new,
                on: self.target(new),
                is_of_format_1,
            }
            .batches();
            changes_lists |= !batches.is_empty() && old.is_list();
            paragraphs.extend((!batches.is_empty()).then(|| batches.join("\n")));
            comments.extend(self.comments(Some(old), new));
        }
        paragraphs.extend(self.add_keys(old));
        let lock = self.statements.needs_lock(
            !paragraphs.is_empty() || rules.added.is_some(),
            changes_lists,
        ) || self.new_documents(old).next().is_some();
        paragraphs.splice(..0, self.lock(old).filter(|_| lock));
        paragraphs.extend((!comments.is_empty()).then(|| sql.batch(comments.join("\n"))));
        let added = model
            .tables
            .iter()
            .filter(|table| old.table(table.item.id).is_none());
        paragraphs.extend(added.map(|table| self.create(table)));
        paragraphs.extend(rules.added);
        paragraphs
    }

    pub(super) fn lock(&self, old: &Model) -> Option<String> {
        let statement = self.statements.lock(self.target(old.tables.first()?));
        Some(format!(
            "-- Routines lock the parent before its lists. The other order would deadlock with them.\n{statement}"
        ))
    }
}

impl Alteration<'_> {
    /// The table's changes, in batches. SQL Server compiles a whole batch before it runs any of it,
    /// so a new column can be used only in a later batch.
    fn batches(&self) -> Vec<String> {
        let added = || {
            self.new
                .columns
                .iter()
                .filter(|column| self.old.column(column.item.id).is_none() && !column.is_link())
        };
        let steps = [
            self.rename_table(),
            self.drop_constraints(),
            self.drop_and_rename_columns(),
            (self.pairs())
                .flat_map(|(old, new)| [self.guard(old, new), self.retype(old, new)])
                .flatten()
                .chain(added().map(|column| self.add(column)))
                .collect(),
            self.backfills(),
            self.ddl.fills(self.old, self.new),
            self.drop_columns(true),
            (self.pairs().flat_map(|(old, new)| self.constrain(old, new)))
                .chain(
                    added()
                        .flat_map(|new| Some(self.constrain(&self.unfilled(new)?, new)))
                        .flatten(),
                )
                .chain(self.add_constraints())
                .collect(),
        ];
        let steps = steps
            .into_iter()
            .filter(|statements| !statements.is_empty());
        steps
            .map(|statements| self.ddl.sql.batch(statements.join("\n")))
            .collect()
    }

    /// The columns that stay, before and after.
    fn pairs(&self) -> impl Iterator<Item = (&Column, &Column)> {
        let columns = self.old.columns.iter();
        columns.filter_map(|old| Some((old, self.new.column(old.item.id)?)))
    }

    fn rename_table(&self) -> Vec<String> {
        let (ddl, sql, old, new) = (self.ddl, self.ddl.sql, self.old, self.new);
        if old.item.name == new.item.name {
            return Vec::new();
        }
        let table = ddl.statements.rename_table(self.on, &old.item.name);
        let keys = [
            (sql.primary_key(old), sql.primary_key(new)),
            (sql.foreign_key(old), sql.foreign_key(new)),
        ];
        let keys = keys.map(|(old, new)| ddl.statements.rename_constraint(self.on, &old, &new));
        let keys = keys.into_iter().filter(|_| !ddl.is_rekeyed(old, new));
        [table].into_iter().chain(keys).collect()
    }

    /// Whether a column's constraints and indexes must be dropped while it changes.
    fn is_rebuilt(&self, id: Id) -> bool {
        let sql = self.ddl.sql;
        let Some((old, new)) = self.old.column(id).zip(self.new.column(id)) else {
            return true;
        };
        sql.column_type(old) != sql.column_type(new)
            || (sql.server.restates_type_for_nulls && is_required(old) != is_required(new))
    }

    fn keeps_check(&self, id: Id) -> bool {
        let check = |table: &Table| self.ddl.check(table, table.column(id)?);
        let is_loose = |column| self.is_of_format_1 && self.ddl.compares_labels_loosely(column);
        let mut tied = self.old.variants_of(id).flat_map(|it| &it.columns);
        !self.is_rebuilt(id)
            && !tied.any(|tied| self.is_rebuilt(*tied))
            && !self.old.column(id).is_some_and(is_loose)
            && check(self.old) == check(self.new)
    }

    fn keeps_default(&self, id: Id) -> bool {
        let sql = self.ddl.sql;
        let default = |table: &Table| {
            let column = table.column(id)?;
            Some((
                table.default_of(column)?.to_owned(),
                sql.server
                    .names_defaults
                    .then(|| sql.default_name(table, column)),
            ))
        };
        !self.is_rebuilt(id) && default(self.old) == default(self.new)
    }

    fn keeps_index(&self, index: &Vec<Id>) -> bool {
        let sql = self.ddl.sql;
        let is_untouched = sql.index_name(self.old, index) == sql.index_name(self.new, index)
            && !index.iter().any(|id| self.is_rebuilt(*id));
        self.old.indexes.contains(index)
            && self.new.indexes.contains(index)
            && (sql.server.carries_indexes || is_untouched)
    }

    fn drop_constraints(&self) -> Vec<String> {
        let (ddl, sql, alter, old) = (self.ddl, self.ddl.sql, self.on.alter(), self.old);
        let mut statements = Vec::new();
        for index in old.indexes.iter().filter(|index| !self.keeps_index(index)) {
            let name = sql.index_name(old, index);
            statements.push(ddl.statements.drop_index(self.on, &name));
        }
        for column in &old.columns {
            let id = column.item.id;
            if sql.server.drops_constraints_with_column && self.new.column(id).is_none() {
                continue;
            }
            if ddl.check(old, column).is_some() && !self.keeps_check(id) {
                statements.push(format!(
                    "{alter} DROP CONSTRAINT {};",
                    sql.ident(&sql.check_name(old, column))
                ));
            }
            if old.default_of(column).is_some() && !self.keeps_default(id) {
                let constraint = sql.default_name(old, column);
                statements.push(ddl.statements.drop_default(self.on, column, &constraint));
            }
        }
        statements
    }

    /// Drops the columns that a `fill` reads, or all the others. JSON goes once its rows are stored.
    fn drop_columns(&self, are_sources: bool) -> Vec<String> {
        let (ddl, alter) = (self.ddl, self.on.alter());
        let is_due = |column: &&Column| {
            let id = column.item.id;
            let stays = self.new.column(id).is_some()
                || column.is_link()
                || ddl.model.document(id).is_some();
            !stays && is_source(self.old, self.new, id) == are_sources
        };
        let due = self.old.columns.iter().filter(is_due);
        Vec::from_iter(due.map(|old| format!("{alter} DROP COLUMN {};", ddl.sql.name(&old.item))))
    }

    fn drop_and_rename_columns(&self) -> Vec<String> {
        let (ddl, sql) = (self.ddl, self.ddl.sql);
        let mut statements = self.drop_columns(false);

        // A column may take the name that another gives up.
        let mut waiting = Vec::from_iter(
            self.pairs()
                .filter(|(old, new)| old.item.name != new.item.name),
        );
        while !waiting.is_empty() {
            let is_free = |new: &Column| {
                !waiting
                    .iter()
                    .any(|(old, _)| old.item.name == new.item.name)
            };
            let next = waiting.iter().position(|(_, new)| is_free(new));
            let (old, new) = waiting.remove(next.unwrap_or(0));
            statements.push(
                ddl.statements
                    .rename_column(self.on, &old.item.name, &new.item.name),
            );
        }
        for index in self
            .old
            .indexes
            .iter()
            .filter(|index| self.keeps_index(index))
        {
            let (old, new) = (
                sql.index_name(self.old, index),
                sql.index_name(self.new, index),
            );
            statements
                .extend((old != new).then(|| ddl.statements.rename_index(self.on, &old, &new)));
        }
        statements
    }

    fn guard(&self, old: &Column, new: &Column) -> Option<String> {
        let (sql, table) = (self.ddl.sql, self.ddl.table_name(self.new));
        let narrows = matches!(
            type_change::change(&old.domain, &new.domain, sql),
            TypeChange::Narrows(_)
        );
        if !narrows || sql.ty(&old.domain) == sql.ty(&new.domain) {
            return None;
        }
        guard::guard(sql, &table, &sql.name(&new.item), &old.domain, &new.domain)
    }

    fn retype(&self, old: &Column, new: &Column) -> Option<String> {
        let (ddl, sql) = (self.ddl, self.ddl.sql);
        (sql.column_type(old) != sql.column_type(new))
            .then(|| ddl.statements.retype(self.on, old, new))
    }

    /// A new column as it is until its `fill` has run, if it has one.
    fn unfilled(&self, column: &Column) -> Option<Column> {
        let mut unfilled = formula_of_new(self.old, column).map(|_| column.clone())?;
        (unfilled.domain.nulls, unfilled.default) = (Nulls::Any, None);
        Some(unfilled)
    }

    fn add(&self, column: &Column) -> String {
        let (sql, unfilled) = (self.ddl.sql, self.unfilled(column));
        let column = unfilled.as_ref().unwrap_or(column);
        let fills_nulls = sql.server.needs_with_values
            && !is_required(column)
            && self.new.default_of(column).is_some();
        format!(
            "{} {} {} {}{};",
            self.on.alter(),
            sql.server.add_column,
            sql.name(&column.item),
            self.ddl.definition(self.new, column),
            if fills_nulls { " WITH VALUES" } else { "" }
        )
    }

    /// Writes defaults into stored rows: in new columns within an `Option` or a variant, and in columns that no
    /// longer take NULL.
    fn backfills(&self) -> Vec<String> {
        let sql = self.ddl.sql;
        let backfill = |column: &Column| {
            let (id, default) = (column.item.id, column.default.as_ref()?);
            let (name, nulls) = (sql.name(&column.item), column.domain.nulls);
            let is_some =
                (self.ddl).is_present(self.new, id, |it| Some(&self.old.column(it)?.domain));
            let condition = match (self.old.column(id), is_some) {
                (Some(old), _) if old.domain.nulls <= nulls => return None,
                (Some(_), _) if nulls == Nulls::Never => format!("{name} IS NULL"),
                (_, None) => return None,
                (Some(_), Some(is_some)) => format!("{name} IS NULL AND ({is_some})"),
                (None, Some(is_some)) => is_some,
            };
            Some(format!(
                "UPDATE {} SET {name} = {default} WHERE {condition};",
                self.ddl.table_name(self.new)
            ))
        };
        self.new.columns.iter().filter_map(backfill).collect()
    }

    /// Gives a column that stays its new rule for NULLs, and its default.
    fn constrain(&self, old: &Column, new: &Column) -> Vec<String> {
        let statements = self.ddl.statements;
        let nulls = (is_required(old) != is_required(new))
            .then(|| statements.set_nullability(self.on, new));
        let default = self
            .new
            .default_of(new)
            .filter(|_| !self.keeps_default(new.item.id));
        let default = default.map(|default| statements.set_default(self.on, new, default));
        nulls.into_iter().chain(default).collect()
    }

    fn add_constraints(&self) -> impl Iterator<Item = String> {
        let (ddl, new) = (self.ddl, self.new);
        let columns = new
            .columns
            .iter()
            .filter(|column| !self.keeps_check(column.item.id));
        let checks = columns.filter_map(|column| ddl.check(new, column));
        let indexes = new.indexes.iter().filter(|index| !self.keeps_index(index));
        (checks.map(|check| format!("{} ADD {check};", self.on.alter())))
            .chain(indexes.map(|index| ddl.create_index(new, index)))
    }
}

fn is_required(column: &Column) -> bool {
    column.domain.nulls == Nulls::Never
}
