//! Makes sure that another database has the rows that this one is about to drop, and the reverse.

use argentsea_catalog::Dialect;

use super::record::has_lost;
use super::removal::quoted;
use crate::base::error::Error;
use crate::driver::occupancy::Survey;
use crate::migrate::apply::BEGIN;
use crate::migrate::errors::refusal;
use crate::migrate::fleet::Target;
use crate::migrate::objects::Name;
use crate::migrate::options::Options;
use crate::migrate::session::{PerDialect, Session};

/// A lock belongs to one database, so it shows whether two addresses lead to the same one.
const TRY_LOCK: PerDialect = [
    "SELECT pg_catalog.pg_try_advisory_xact_lock($1::bigint)::text",
    "DECLARE @result int, @name nvarchar(64) = CONCAT(N'argentsea_twin_', DB_ID(), N'_', @P1);
    EXEC @result = sp_getapplock @Resource = @name, @LockMode = N'Exclusive',
        @LockOwner = N'Transaction', @LockTimeout = 0;
    SELECT CAST(CASE WHEN @result >= 0 THEN 1 ELSE 0 END AS bit)",
];

/// A copy may lack its original's settings, and both must print all of their rows alike.
const SETTINGS: &str = "SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL row_security = off;
    SET LOCAL DateStyle = 'ISO, MDY'; SET LOCAL IntervalStyle = postgres; SET LOCAL TimeZone = 'UTC';
    SET LOCAL lc_monetary = 'C'; SET LOCAL extra_float_digits = 1; SET LOCAL bytea_output = hex;
    SET LOCAL statement_timeout = 0";

pub(super) struct Request<'a> {
    pub options: &'a Options,
    pub tables: &'a [&'a Name],
    /// The tables that the other will drop.
    pub kept: &'a [&'a Name],
    /// What this database remains.
    pub part: Option<i16>,
    /// The shard that this database is a copy of, if it is becoming another.
    pub copied_shard: Option<i16>,
}

impl Request<'_> {
    /// Locks the tables for the session's transaction, and fails unless one of `twins` has their rows.
    /// A dry run locks none.
    pub async fn check(&self, session: &mut Session, twins: &[&Target<'_>]) -> Result<(), Error> {
        let key = fastrand::i64(0..).to_string();
        session.query(TRY_LOCK, &[&key]).await?;
        fix_settings(session).await?;
        let mut filled = Vec::new();
        for &table in self.tables {
            let name = quoted(session.dialect, table);
            let lock = match session.dialect {
                Dialect::Postgres => format!("LOCK {name}"),
                Dialect::SqlServer => {
                    format!("SELECT TOP (1) 1 FROM {name} WITH (TABLOCKX, HOLDLOCK)")
                }
            };
            if !self.options.dry_run {
                session.execute(&lock).await?;
            }
            let summary = summary(session, table).await?;
            filled.extend((summary[0] != "0").then_some((table, summary)));
        }
        let mut outcome = Err(refusal("the configuration has no other database"));
        for twin in twins {
            outcome = self.compare(session, twin, &key, &filled).await;
            if outcome.is_ok() {
                break;
            }
        }
        outcome
    }

    async fn compare(
        &self,
        session: &mut Session,
        twin: &Target<'_>,
        key: &str,
        filled: &[(&Name, [String; 2])],
    ) -> Result<(), Error> {
        let (mut other, name) = (
            Session::open(&self.options.as_admin(twin.write)).await?,
            &twin.write.database,
        );
        let info = (other.connection).server_info(other.dialect, Survey::Identity);
        let info = info.await?;
        other.execute(other.pick(BEGIN)).await?;
        if info.is_read_only || !other.is_true(TRY_LOCK, &[key]).await? {
            return Err(refusal(format_args!(
                "`{name}` is read-only, or is this very database under another address"
            )));
        }
        let parts = &info.identity.0;
        if !parts.contains(&twin.shard()) {
            return Err(refusal(format_args!("`{name}` is not a copy of it")));
        }
        // That is the original, which has stayed in service.
        if self.copied_shard.is_some() && parts.contains(&self.copied_shard) {
            return Ok(());
        }
        fix_settings(&mut other).await?;
        let mut differing = Vec::new();
        for (table, expected) in filled {
            if summary(&mut other, table).await? != *expected {
                differing.push(*table);
            }
        }
        // If the other were refused after this one had dropped its part, neither could be copied again.
        let is_whole = parts.len() > 1;
        for &table in self.kept.iter().filter(|_| is_whole) {
            let theirs = summary(&mut other, table).await?;
            if theirs[0] != "0" && theirs != summary(session, table).await? {
                differing.push(table);
            }
        }
        let is_separated = has_lost(&mut other, self.part).await?;
        other.connection.close().await;
        if differing.is_empty() {
            return Ok(());
        }
        let advice = match (is_whole, is_separated) {
            (true, _) => {
                "Neither has dropped anything. Stop the application, and copy again from the \
                 database that it has used"
            }
            (false, true) => {
                "That one has dropped this one's tables already, so keep both and do not copy \
                 again. Put the rows that you want there, and then empty those tables here"
            }
            (false, false) => "It was not made as a copy of this database",
        };
        Err(refusal(format_args!(
            "`{name}` has other rows in {}. {advice}",
            listed(&differing)
        )))
    }
}

pub(super) fn listed(tables: &[&Name]) -> String {
    Vec::from_iter(tables.iter().map(|it| format!("{}.{}", it.schema, it.name))).join(", ")
}

async fn fix_settings(session: &mut Session) -> Result<(), Error> {
    match session.dialect {
        Dialect::Postgres => session.execute(SETTINGS).await,
        Dialect::SqlServer => Ok(()),
    }
}

/// The number of rows, and the sum of their hashes.
async fn summary(session: &mut Session, table: &Name) -> Result<[String; 2], Error> {
    let name = quoted(session.dialect, table);
    let sql = match session.dialect {
        Dialect::Postgres => format!(
            "SELECT count(*)::text, sum(hashtextextended(ROW(t.*)::text, 0))::text FROM {name} AS t"
        ),
        Dialect::SqlServer => format!(
            "SELECT COUNT_BIG(*), SUM(CAST(CAST(SUBSTRING(HASHBYTES('SHA2_256', r.Json), 1, 4) AS int) AS bigint))
            FROM (SELECT (SELECT t.* FOR JSON PATH) AS Json FROM {name} AS t) AS r"
        ),
    };
    let rows = session.rows(&sql).await;
    let rows = rows.map_err(|it| it.within(format_args!("{name} in `{}`", session.database)))?;
    Ok(rows.into_iter().next().unwrap_or_default())
}
