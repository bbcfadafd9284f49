//! A database's record of which shard it is.
//!
//! The record is a list of labels, `common` or `shard 7`, that any login can read in one round
//! trip, and whose absence is no error. On PostgreSQL that takes an enum: a table would need a
//! grant, and a query of a missing one fails. Labels of other forms are for later releases.

use argentsea_catalog::Dialect;

use super::Connection;
use crate::config::EndpointSettings;
use crate::error::{Error, Kind};

const POSTGRES: &str = "SELECT e.enumlabel::text
    FROM pg_catalog.pg_namespace AS n
    JOIN pg_catalog.pg_type AS t ON t.typnamespace = n.oid AND t.typname = 'shard_identity'
    JOIN pg_catalog.pg_enum AS e ON e.enumtypid = t.oid
    WHERE n.nspname = 'argentsea_meta'";

const SQLSERVER: &str = "IF OBJECT_ID(N'argentsea_meta.shard_identity', N'P') IS NOT NULL \
    EXEC argentsea_meta.shard_identity";

/// What a database serves as: a shard, or with `None` the common database. A small installation
/// may keep both in one.
#[derive(Debug)]
pub(crate) struct Identity(pub Vec<Option<i16>>);

impl Identity {
    pub async fn read(connection: &mut Connection, dialect: Dialect) -> Result<Self, Error> {
        let sql = match dialect {
            Dialect::Postgres => POSTGRES,
            Dialect::SqlServer => SQLSERVER,
        };
        let rows = connection.query_text(sql, &[]).await?;
        let parts = rows.iter().flatten().filter_map(|label| match &**label {
            "common" => Some(None),
            other => other.strip_prefix("shard ")?.parse().ok().map(Some),
        });
        Ok(Self(parts.collect()))
    }

    /// Says why the database must not be used as `shard`. One with no record may be anything.
    pub fn objection(&self, database: &str, shard: Option<i16>) -> Option<String> {
        let named = |part: Option<i16>| match part {
            Some(id) => format!("shard {id}"),
            None => "the common database".to_owned(),
        };
        let recorded = self.0.iter().max().filter(|_| !self.0.contains(&shard))?;
        let (recorded, configured) = (named(*recorded), named(shard));
        Some(format!(
            "`{database}` is configured as {configured}, but it records that it is {recorded}"
        ))
    }
}

impl Connection {
    /// Opens a connection, unless the database says that it is not `shard`.
    pub async fn open_as(settings: &EndpointSettings, shard: Option<i16>) -> Result<Self, Error> {
        let mut connection = Self::open(settings).await?;
        let identity = Identity::read(&mut connection, settings.dialect).await?;
        match identity.objection(&settings.database, shard) {
            Some(objection) => {
                connection.close().await;
                Err(Error::new(Kind::Config, objection))
            }
            None => Ok(connection),
        }
    }
}
