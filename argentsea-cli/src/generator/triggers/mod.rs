//! The triggers that give a record a new etag when any other statement changes its row or a child.
//!
//! A checked write notes the etags that it is writing. Whatever happens to those records until it
//! returns, through users' triggers too, is part of that write. A trigger notes the etag that it
//! generates in the same way, so that it and users' triggers do not fire each other without end.

pub mod common;
mod postgres;
mod sqlserver;

use argentsea_catalog::Dialect;
use argentsea_schema::__private::generated::Model;

use self::common::{TriggerChanges, watched};
use super::sql::Sql;

pub fn changes(sql: Sql, old: &Model, new: &Model) -> TriggerChanges {
    match sql.dialect {
        Dialect::Postgres => postgres::changes(sql, old, new),
        Dialect::SqlServer => sqlserver::changes(sql, old, new),
    }
}

/// The changes for a model whose tables have only been renamed.
pub fn renames(sql: Sql, old: &Model, new: &Model) -> TriggerChanges {
    match sql.dialect {
        Dialect::Postgres => postgres::renames(sql, old, new),
        Dialect::SqlServer => sqlserver::changes(sql, old, new),
    }
}

/// The names that the triggers take in the model's schema.
pub fn names(sql: Sql, model: &Model) -> Vec<String> {
    let name = |table| match sql.dialect {
        Dialect::Postgres => postgres::function_name(sql, model, table),
        Dialect::SqlServer => sqlserver::trigger_name(sql, table),
    };
    let mut names = Vec::from_iter(watched(model).iter().map(name));
    names.dedup();
    names
}
