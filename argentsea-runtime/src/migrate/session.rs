//! A dedicated connection to one database, outside the client's pools.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use argentsea_catalog::Dialect;
use tokio::time::{sleep, timeout};

use super::errors::may_be_missing;
use crate::base::error::{Error, ErrorKind};
use crate::config::EndpointSettings;
use crate::driver::{Connection, TextRows};

/// The configured time-outs suit a request that someone is waiting for, not a busy deployment.
const MIN_CONNECT_TIMEOUT: Duration = Duration::from_secs(15);
const CONNECT_RETRIES: u32 = 2;

/// SQL for PostgreSQL, then for SQL Server.
pub(crate) type PerDialect = [&'static str; 2];

/// How many of the catalogs' rows there are for each object, index or `0`, and writing transaction.
pub(crate) type CatalogRows = BTreeMap<[String; 3], u64>;

/// The objects to which each side has written since a run began.
#[derive(Default)]
pub(crate) struct Writers {
    /// As they were when the run last looked.
    pub rows: CatalogRows,
    /// Whether the open transaction has its cursor.
    pub is_watching: bool,
    pub of_run: BTreeSet<String>,
    pub of_others: BTreeSet<String>,
    /// Those that changed during a statement which had transactions of its own.
    pub of_anyone: BTreeSet<String>,
}

pub(crate) struct Session {
    pub connection: Connection,
    pub dialect: Dialect,
    pub database: String,
    /// Present while a run is recording what its scripts change.
    pub(super) writers: Option<Writers>,
}

impl Session {
    pub async fn open(settings: &EndpointSettings) -> Result<Self, Error> {
        let limit = (settings.connect_timeout)
            .map_or(Duration::MAX, |limit| limit.max(MIN_CONNECT_TIMEOUT));
        let mut retries = 0;
        loop {
            let opened = timeout(limit, Connection::open(settings)).await;
            let timed_out = format!("the server did not connect within {limit:?}");
            match opened.map_err(|_| Error::new(ErrorKind::Unavailable, timed_out))? {
                Ok(connection) => {
                    return Ok(Self {
                        connection,
                        dialect: settings.dialect,
                        database: settings.database.clone(),
                        writers: None,
                    });
                }
                Err(error) if !error.is_transient() || may_be_missing(&error) => return Err(error),
                Err(error) if retries >= settings.retry.count.min(CONNECT_RETRIES) => {
                    return Err(error);
                }
                Err(_) => retries += 1,
            }
            sleep(settings.retry.delay(retries)).await;
        }
    }

    /// Connects to another database on the same server.
    pub async fn open_another(settings: &EndpointSettings, database: &str) -> Result<Self, Error> {
        let mut server = settings.clone();
        // A password file's line may be for the one database only.
        if !settings.password.is_access_token() {
            (server.password_database).get_or_insert_with(|| settings.database.clone());
        }
        server.database = database.into();
        Self::open(&server).await
    }

    pub fn pick<'a>(&self, sql: [&'a str; 2]) -> &'a str {
        sql[self.dialect as usize]
    }

    pub async fn execute(&mut self, sql: &str) -> Result<(), Error> {
        let outcome = self.connection.run_step(sql, None).await;
        outcome.map_err(|failure| failure.error)
    }

    pub async fn query(&mut self, sql: PerDialect, params: &[&str]) -> Result<TextRows, Error> {
        self.connection.query_text(self.pick(sql), params).await
    }

    /// Rows of a known width.
    pub async fn rows<const N: usize>(&mut self, sql: &str) -> Result<Vec<[String; N]>, Error> {
        let rows = self.connection.query_text(sql, &[]).await?;
        let rows: Result<_, _> = rows.into_iter().map(TryInto::try_into).collect();
        rows.map_err(|_| Error::new(ErrorKind::Server, "the server gave a row of another width"))
    }

    /// The same on PostgreSQL, for a query that takes longer to plan than to run. A run that is
    /// recording has its session to itself, so it keeps the plan. A script may have deallocated that.
    pub async fn planned_rows<const N: usize>(
        &mut self,
        name: &str,
        sql: &str,
    ) -> Result<Vec<[String; N]>, Error> {
        const IS_PREPARED: &str =
            "SELECT 'true' FROM pg_catalog.pg_prepared_statements WHERE name = $1";
        if self.writers.is_none() {
            return self.rows(sql).await;
        }
        if !self.is_true([IS_PREPARED, ""], &[name]).await? {
            self.execute(&format!("PREPARE {name} AS {sql}")).await?;
        }
        self.rows(&format!("EXECUTE {name}")).await
    }

    /// Whether a query gives the one value `true`.
    pub async fn is_true(&mut self, sql: PerDialect, params: &[&str]) -> Result<bool, Error> {
        Ok(self.query(sql, params).await? == [["true"]])
    }

    /// For statements that take no parameters.
    pub fn literal(&self, text: &str) -> String {
        let text = text.replace('\'', "''");
        match self.dialect {
            Dialect::Postgres => format!("E'{}'", text.replace('\\', "\\\\")),
            // The server removes a backslash and the line break after it, so it gets one more of each.
            Dialect::SqlServer => {
                let text = text.replace("\\\n", "\\\\\n\n");
                format!("N'{}'", text.replace("\\\r\n", "\\\\\r\n\r\n"))
            }
        }
    }
}

/// Waits before retry number `retry`, long enough for stalled queries to catch up.
pub(crate) async fn pause(retry: u32) {
    let longest = Duration::from_millis(100 << retry.min(6));
    sleep(longest.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
}
