//! Scripts in, catalog out.

mod faults;
mod limits;
mod mutations;
mod postgres;
mod project;
mod sqlserver;

use argentsea_catalog::{Column, Dialect, Nullability, Routine};
use argentsea_schema::__private::{Diagnostic, Schema, Script};

const POSTGRES_HISTORY: &str = include_str!("history.psql");
const SQLSERVER_HISTORY: &str = include_str!("history.sql");

fn compile(dialect: Dialect, text: &str) -> Result<Schema, Diagnostic> {
    let script = Script {
        name: "a.sql".into(),
        text: text.into(),
        shipped: false,
        check_only: false,
        undecodable: false,
    };
    Schema::compile(dialect, &[], &[script], &[])
}

fn error(dialect: Dialect, text: &str) -> String {
    compile(dialect, text).unwrap_err().to_string()
}

fn names(schema: &Schema) -> Vec<String> {
    schema
        .routines
        .iter()
        .map(|routine| routine.name.to_string())
        .collect()
}

fn routine<'a>(schema: &'a Schema, name: &str) -> &'a Routine {
    schema
        .routines
        .iter()
        .find(|routine| routine.name.name == name)
        .unwrap()
}

/// `!` marks a column that is never NULL, and `?` one that can be.
fn shape(columns: &[Column]) -> String {
    let column = |column: &Column| {
        let mark = match column.nullability {
            Nullability::NotNull => "!",
            Nullability::Nullable => "?",
            Nullability::Unknown => "",
        };
        format!(
            "{} {}{mark}",
            column.name.as_deref().unwrap_or("_"),
            column.ty.spelling
        )
    };
    Vec::from_iter(columns.iter().map(column)).join(", ")
}
