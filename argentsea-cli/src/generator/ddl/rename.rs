//! Gives a state's tables, and all that is named after them, their new names and schema.

use argentsea_schema::__private::generated::{Model, Table};

use super::create::Ddl;
use super::statements::Target;

impl Ddl<'_> {
    /// The lock, and the paragraphs that take `old` to the model, which differs only in names.
    pub fn renames(&self, old: &Model) -> [Vec<String>; 2] {
        let mut pairs = Vec::from_iter(old.tables.iter().zip(&self.model.tables));
        // A table may take the name that one of its lists gives up, or the other way round.
        pairs.sort_by_key(|(old, _)| old.item.name.len());
        if self.model.name.len() > old.name.len() {
            pairs.reverse();
        }
        let paragraphs = pairs.into_iter().map(|(before, table)| {
            let on = Target {
                schema: &old.schema,
                ..self.target(table)
            };
            let mut statements = self.rename(before, on);
            let rules = old.rules.iter().zip(&self.model.rules);
            let rules =
                rules.filter(|(old, new)| new.table == table.item.id && old.name != new.name);
            statements.extend(
                rules.map(|(old, new)| self.statements.rename_index(on, &old.name, &new.name)),
            );
            if old.schema != self.model.schema {
                statements.push(self.statements.move_table(on, &self.model.schema));
            }
            statements
        });
        let paragraphs = paragraphs.filter(|statements| !statements.is_empty());
        [
            Vec::from_iter(Ddl::new(self.sql, old).lock(old)),
            Vec::from_iter(paragraphs.map(|statements| self.sql.batch(statements.join("\n")))),
        ]
    }

    fn rename(&self, old: &Table, on: Target) -> Vec<String> {
        let (statements, new) = (self.statements, on.table);
        if old.item.name == new.item.name {
            return Vec::new();
        }
        let pairs = |names: fn(&Self, &Table) -> Vec<String>| {
            names(self, old).into_iter().zip(names(self, new))
        };
        let constraints = pairs(Self::constraint_names)
            .map(|(old, new)| statements.rename_constraint(on, &old, &new));
        let indexes =
            pairs(Self::index_names).map(|(old, new)| statements.rename_index(on, &old, &new));
        let table = [statements.rename_table(on, &old.item.name)].into_iter();
        table.chain(constraints).chain(indexes).collect()
    }

    fn constraint_names(&self, table: &Table) -> Vec<String> {
        let sql = self.sql;
        let mut names = vec![sql.primary_key(table)];
        names.extend(table.is_list().then(|| sql.foreign_key(table)));
        for column in &table.columns {
            names.extend(
                self.check(table, column)
                    .map(|_| sql.check_name(table, column)),
            );
            let default = table
                .default_of(column)
                .filter(|_| sql.server.names_defaults);
            names.extend(default.map(|_| sql.default_name(table, column)));
        }
        names
    }

    fn index_names(&self, table: &Table) -> Vec<String> {
        let indexes = table.indexes.iter();
        Vec::from_iter(indexes.map(|index| self.sql.index_name(table, index)))
    }
}
