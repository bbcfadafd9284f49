//! The names of what belongs to a table. Later scripts refer to them, so they never change.

use super::model::{Column, Id, Model, Table};
use super::sql::Sql;

impl Sql {
    pub fn list_table(self, table: &str, field: &str) -> String {
        self.fitted(&format!("{table}{}{field}", self.pick("_", "")), "")
    }

    pub fn column_name(self, name: &str) -> String {
        const SYSTEM_COLUMNS: [&str; 6] = ["cmax", "cmin", "ctid", "tableoid", "xmax", "xmin"];
        let is_taken = self.is_postgres() && SYSTEM_COLUMNS.contains(&name);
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

    fn object(self, table: &Table, columns: &[Id], suffix: &str, prefix: &str) -> String {
        let columns = columns.iter().filter_map(|id| table.column(*id));
        let items = [&table.item]
            .into_iter()
            .chain(columns.map(|column| &column.item));
        let stem = Vec::from_iter(items.map(|item| item.name.as_str())).join("_");
        match self.is_postgres() {
            true => self.fitted(&stem, &format!("_{suffix}")),
            false => self.fitted(&format!("{prefix}_{stem}"), ""),
        }
    }

    /// `verb` is capitalized.
    pub fn routine_name(self, model: &Model, verb: &str, version: u32) -> String {
        let name = &model.name;
        match self.is_postgres() {
            true => self.fitted(
                &format!("{}_{name}", verb.to_lowercase()),
                &format!("_v{version}"),
            ),
            false => self.fitted(&format!("{verb}{name}"), &format!("V{version}")),
        }
    }

    pub fn table_type_name(self, model: &Model, list: &str, version: u32) -> String {
        self.fitted(&format!("{}{list}", model.name), &format!("V{version}"))
    }

    /// `name`, with as many underscores after it as make it differ from all that are `taken`.
    pub fn unique(self, name: &str, taken: &[String]) -> String {
        let mut suffix = String::new();
        loop {
            let candidate = self.fitted(name, &suffix);
            let lower = candidate.to_lowercase();
            if !taken.iter().any(|other| other.to_lowercase() == lower) {
                return candidate;
            }
            suffix.push('_');
        }
    }
}
