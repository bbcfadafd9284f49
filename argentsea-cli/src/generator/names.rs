//! The names of what belongs to a table. Later scripts refer to them, so they never change.

use argentsea_catalog::Dialect;
use argentsea_schema::__private::generated::{Column, Id, Model, Table};

use super::sql::Sql;

impl Sql {
    pub fn list_table(self, table: &str, field: &str) -> String {
        self.fitted(&format!("{table}{}{field}", self.server.word_separator), "")
    }

    pub fn column_name(self, name: &str) -> String {
        let is_taken = self.server.system_columns.contains(&name);
        self.fitted(name, if is_taken { "_" } else { "" })
    }

    pub fn primary_key(self, table: &Table) -> String {
        self.object(table, &[], "pkey", "PK")
    }

    pub fn foreign_key(self, table: &Table) -> String {
        self.object(table, &[], "fkey", "FK")
    }

    pub fn check_name(self, table: &Table, column: &Column) -> String {
        self.object(table, &[column.item.id], "check", "CK")
    }

    pub fn default_name(self, table: &Table, column: &Column) -> String {
        self.object(table, &[column.item.id], "default", "DF")
    }

    pub fn index_name(self, table: &Table, columns: &[Id]) -> String {
        self.object(table, columns, "idx", "IX")
    }

    pub fn object(self, table: &Table, columns: &[Id], suffix: &str, prefix: &str) -> String {
        let columns = columns.iter().filter_map(|id| table.column(*id));
        let items = [&table.item]
            .into_iter()
            .chain(columns.map(|column| &column.item));
        let stem = Vec::from_iter(items.map(|item| item.name.as_str())).join("_");
        match self.dialect {
            Dialect::Postgres => self.fitted(&stem, &format!("_{suffix}")),
            Dialect::SqlServer => self.fitted(&format!("{prefix}_{stem}"), ""),
        }
    }

    pub fn table_type_name(self, model: &Model, list: &str, version: u32) -> String {
        self.fitted(
            &format!("{}{list}", model.home(version).1),
            &format!("V{version}"),
        )
    }
}
