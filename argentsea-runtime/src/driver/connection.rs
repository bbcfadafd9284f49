//! A connection of either driver.

use std::time::Duration;

use argentsea_catalog::Dialect;

use super::hosts::{self, Candidate, Role};
#[cfg(feature = "postgres")]
use super::postgres;
use super::response::TextRows;
#[cfg(feature = "sqlserver")]
use super::sqlserver;
use super::{BulkLoad, Isolation, Receiver, Request};
use crate::base::error::{Error, ErrorKind};
use crate::config::{EndpointSettings, HostKind};

/// A pooler may not pass on what the server reports of these at login.
const ROLE: [&str; 2] = [
    "SELECT CASE WHEN pg_catalog.pg_is_in_recovery() THEN 'standby' \
        ELSE pg_catalog.current_setting('transaction_read_only') END",
    "SELECT CAST(DATABASEPROPERTYEX(DB_NAME(), 'Updateability') AS nvarchar(20))",
];

/// An open connection.
#[allow(clippy::large_enum_variant, reason = "most programs have only one")]
pub(crate) enum Connection {
    #[cfg(feature = "postgres")]
    Postgres(postgres::Connection),
    #[cfg(feature = "sqlserver")]
    SqlServer(Box<sqlserver::Connection>),
}

macro_rules! on_either {
    ($self:expr, $connection:pat => $work:expr) => {
        match $self {
            #[cfg(feature = "postgres")]
            Connection::Postgres($connection) => $work.await,
            #[cfg(feature = "sqlserver")]
            Connection::SqlServer($connection) => Box::pin($work).await,
        }
    };
}

impl Connection {
    /// Refuses settings that this build cannot honour.
    pub fn supports(settings: &EndpointSettings) -> Result<(), Error> {
        match settings.dialect {
            #[cfg(feature = "postgres")]
            Dialect::Postgres => postgres::Connection::supports(settings),
            #[cfg(feature = "sqlserver")]
            Dialect::SqlServer => sqlserver::Connection::supports(settings),
            #[allow(unreachable_patterns, reason = "with both features")]
            dialect => Err(missing_feature(dialect)),
        }
    }

    /// Connects to the one of the endpoint's hosts that it wants.
    pub async fn open(settings: &EndpointSettings) -> Result<Self, Error> {
        if settings.other_hosts.is_empty() && settings.host_kind == HostKind::Any {
            return Self::open_one(settings).await;
        }
        Box::pin(hosts::search(settings)).await
    }

    pub async fn run(
        &mut self,
        request: Request<'_>,
        receiver: &mut dyn Receiver,
    ) -> Result<(), Error> {
        match *self {
            #[cfg(feature = "postgres")]
            Self::Postgres(ref mut connection) => connection.run(request, receiver).await,
            #[cfg(feature = "sqlserver")]
            // Boxed, so that the feature does not make the futures of other calls larger.
            Self::SqlServer(ref mut connection) => {
                Box::pin(connection.run(request, receiver)).await
            }
        }
    }

    pub fn is_reusable(&self) -> bool {
        match *self {
            #[cfg(feature = "postgres")]
            Self::Postgres(ref connection) => connection.is_reusable(),
            #[cfg(feature = "sqlserver")]
            Self::SqlServer(ref connection) => connection.is_reusable(),
        }
    }

    /// Until the transaction has ended, requests run in it and the connection is not reusable.
    pub async fn begin(&mut self, isolation: Option<Isolation>) -> Result<(), Error> {
        on_either!(*self, ref mut connection => connection.begin(isolation))
    }

    pub async fn end(&mut self, commits: bool) -> Result<(), Error> {
        on_either!(*self, ref mut connection => connection.end(commits))
    }

    /// Runs the triggers and checks that are waiting for the transaction's commit.
    #[cfg(feature = "storage")]
    pub async fn run_deferred(&mut self) -> Result<(), Error> {
        match *self {
            #[cfg(feature = "postgres")]
            Self::Postgres(ref mut connection) => connection.run_deferred().await,
            #[cfg(feature = "sqlserver")]
            Self::SqlServer(_) => Ok(()),
        }
    }

    /// Must run in a transaction, which must be rolled back if this fails.
    pub async fn load(&mut self, load: BulkLoad<'_>) -> Result<(), Error> {
        on_either!(*self, ref mut connection => connection.load(load))
    }

    pub async fn ping(&mut self) -> Result<(), Error> {
        on_either!(*self, ref mut connection => connection.ping())
    }

    /// Stops what is running, after `grace`, and rolls back what is open. The connection may then
    /// be reusable.
    pub async fn recover(&mut self, settings: &EndpointSettings, grace: Duration) {
        on_either!(*self, ref mut connection => connection.recover(settings, grace))
    }

    /// Returns once the server has ended the session, and so no longer counts it.
    pub async fn close(self) {
        on_either!(self, connection => connection.close())
    }

    /// Runs one query that no signature describes, whose parameters and columns are text. On SQL
    /// Server, integers will do as columns.
    pub async fn query_text(&mut self, sql: &str, params: &[&str]) -> Result<TextRows, Error> {
        on_either!(*self, ref mut connection => connection.query_text(sql, params))
    }

    /// Runs a script's statements as they are and discards their rows. It may change the session.
    #[cfg(feature = "migrate")]
    pub async fn run_step(
        &mut self,
        sql: &str,
        copy_data: Option<&str>,
    ) -> Result<(), super::response::StepError> {
        on_either!(*self, ref mut connection => connection.run_step(sql, copy_data))
    }

    /// Makes the steps and queries of text that follow share a session, even behind a pooler.
    /// Returns its process id on PostgreSQL.
    #[cfg(feature = "migrate")]
    pub async fn pin(&mut self) -> Result<Option<i32>, Error> {
        match *self {
            #[cfg(feature = "postgres")]
            Self::Postgres(ref mut connection) => connection.pin().await.map(Some),
            #[cfg(feature = "sqlserver")]
            Self::SqlServer(_) => Ok(None),
        }
    }

    /// For what only PostgreSQL has.
    #[cfg(all(feature = "migrate", feature = "postgres"))]
    pub fn postgres(&mut self) -> Result<&mut postgres::Connection, Error> {
        match self {
            Self::Postgres(connection) => Ok(connection),
            #[cfg(feature = "sqlserver")]
            Self::SqlServer(_) => Err(Error::new(ErrorKind::Usage, "this takes PostgreSQL")),
        }
    }

    /// Whether it has ended its session, so that a pooler would not pass that on.
    #[cfg(feature = "migrate")]
    pub fn has_left_pooler(&self) -> bool {
        match *self {
            #[cfg(feature = "postgres")]
            Self::Postgres(ref connection) => connection.has_left_pooler(),
            #[cfg(feature = "sqlserver")]
            Self::SqlServer(_) => false,
        }
    }

    /// Gives a pooler its session back.
    #[cfg(feature = "migrate")]
    pub async fn unpin(&mut self) -> Result<(), Error> {
        match *self {
            #[cfg(feature = "postgres")]
            Self::Postgres(ref mut connection) => connection.unpin().await,
            #[cfg(feature = "sqlserver")]
            Self::SqlServer(_) => Ok(()),
        }
    }
}

impl Candidate for Connection {
    async fn open_one(settings: &EndpointSettings) -> Result<Self, Error> {
        match settings.dialect {
            #[cfg(feature = "postgres")]
            Dialect::Postgres => postgres::Connection::open(settings)
                .await
                .map(Self::Postgres),
            #[cfg(feature = "sqlserver")]
            Dialect::SqlServer => Ok(Self::SqlServer(Box::new(
                sqlserver::Connection::open(settings).await?,
            ))),
            #[allow(unreachable_patterns, reason = "with both features")]
            dialect => Err(missing_feature(dialect)),
        }
    }

    async fn role(&mut self, dialect: Dialect) -> Result<Role, Error> {
        let rows = self.query_text(ROLE[dialect as usize], &[]).await?;
        Ok(
            match rows.first().and_then(|row| row.first()).map(String::as_str) {
                Some("standby") => Role::Standby,
                Some("on" | "READ_ONLY") => Role::ReadOnly,
                _ => Role::Writable,
            },
        )
    }

    async fn dismiss(self) {
        self.close().await;
    }
}

fn missing_feature(dialect: Dialect) -> Error {
    let feature = dialect.keyword();
    Error::new(
        ErrorKind::Config,
        format_args!("a {dialect} database is configured; turn on argentsea's feature `{feature}`"),
    )
}
