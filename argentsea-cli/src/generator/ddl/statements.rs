//! The statements that each server words in its own way.

use argentsea_schema::__private::generated::{Column, Table};

use crate::generator::sql::Sql;

pub const HIDDEN_ROWS: &str =
    "a security policy hides rows that this script must change; turn it off while the script runs";

/// The table that a statement is about.
#[derive(Clone, Copy)]
pub struct Target<'a> {
    pub sql: Sql,
    pub schema: &'a str,
    pub table: &'a Table,
}

impl Target<'_> {
    /// The quoted name of an object in the table's schema.
    pub fn qualified(self, name: &str) -> String {
        self.sql.qualified(self.schema, name)
    }

    /// The table's quoted name.
    pub fn name(self) -> String {
        self.qualified(&self.table.item.name)
    }

    pub fn alter(self) -> String {
        format!("ALTER TABLE {}", self.name())
    }

    pub fn alter_column(self, column: &Column) -> String {
        format!(
            "{} ALTER COLUMN {}",
            self.alter(),
            self.sql.name(&column.item)
        )
    }
}

/// Names are passed without quotes.
pub trait Statements {
    fn create_schema(&self, sql: Sql, schema: &str) -> String;

    /// Whether a script must lock the root table before it changes these tables.
    fn needs_lock(&self, changes_any: bool, changes_lists: bool) -> bool;

    /// Locks the table until the transaction ends.
    fn lock(&self, on: Target) -> String;

    /// Fails if a policy keeps some of the table's rows from the script.
    fn refuse_hidden_rows(&self, on: Target) -> String;

    /// What gives a column its default in the column's definition.
    fn default_clause(&self, on: Target, column: &Column, default: &str) -> String;

    fn set_default(&self, on: Target, column: &Column, default: &str) -> String;

    /// `constraint` is the name of the default, where it has one.
    fn drop_default(&self, on: Target, column: &Column, constraint: &str) -> String;

    /// Changes the comment of the table or of a column. An empty one is none.
    fn comment(&self, on: Target, column: Option<&Column>, before: &str, doc: &str) -> String;

    /// Gives the table `old` the name of the target.
    fn rename_table(&self, on: Target, old: &str) -> String;

    fn rename_constraint(&self, on: Target, old: &str, new: &str) -> String;

    fn rename_index(&self, on: Target, old: &str, new: &str) -> String;

    /// Moves the table, with its indexes, constraints and triggers.
    fn move_table(&self, on: Target, schema: &str) -> String;

    fn rename_column(&self, on: Target, old: &str, new: &str) -> String;

    fn drop_index(&self, on: Target, index: &str) -> String;

    /// Changes a column's type, and not whether it takes NULL.
    fn retype(&self, on: Target, old: &Column, new: &Column) -> String;

    /// Updates the table, as `c`, from the rows that meet a condition.
    fn update_from(&self, on: Target, set: &str, from: &str, condition: &str) -> String;

    fn set_nullability(&self, on: Target, column: &Column) -> String;
}
