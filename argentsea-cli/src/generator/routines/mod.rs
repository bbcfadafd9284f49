//! The routines of each version: their names, and their text for the tables as they now are.
//!
//! To give every version one more routine, add it to [`routines`] and to each dialect's file.
//! Scripts create, replace, grant and retire whatever that lists.

mod batch;
mod document;
mod etag;
mod finder;
mod format1;
mod lists;
mod pairing;
mod postgres;
mod presence;
mod preserve;
mod routine;
mod sent;
mod sqlserver;
mod version;

use argentsea_catalog::Dialect;
use argentsea_schema::__private::generated::{Document, Model, Version};

use super::sql::Sql;

pub use self::format1::former_batches;
pub use self::routine::{READER, RoutineSql, WRITER};
pub use self::version::VersionSql;

/// In the order of creation.
pub fn routines(sql: Sql, model: &Model, version: &Version) -> Vec<RoutineSql> {
    let Some(interface) = VersionSql::new(sql, model, version) else {
        return Vec::new();
    };
    match sql.dialect {
        Dialect::Postgres => postgres::routines(&interface),
        Dialect::SqlServer => sqlserver::routines(&interface),
    }
}

/// The statements that store every record's JSON in the list that replaces it.
pub fn move_document(sql: Sql, model: &Model, document: &Document) -> Option<String> {
    let version = document::version_of(model, document)?;
    let of = VersionSql::new(sql, model, &version)?;
    Some(match sql.dialect {
        Dialect::Postgres => postgres::move_all(&of, document),
        Dialect::SqlServer => sqlserver::move_all(&of, document),
    })
}
