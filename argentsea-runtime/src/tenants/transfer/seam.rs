//! What the operations ask of a dialect.

#[cfg(feature = "postgres")]
use argentsea_catalog::Dialect;

use super::archive::{Reader, Writer};
#[cfg(feature = "postgres")]
use super::postgres;
use super::site::{Site, State};
use super::sqlserver;
use crate::base::error::Error;
use crate::migrate::Session;
#[cfg(feature = "postgres")]
use crate::migrate::errors::refusal;
use crate::tenants::progress::{Forecast, Reporter};

/// A session outside a tenant's database, through which that is opened, closed and dropped.
///
/// An operator may lose its turn and live on. So a claim ends the session of any earlier one, and
/// never connects again. Whoever still has the turn after claiming is the only one who can act.
#[allow(clippy::large_enum_variant, reason = "an operation has two")]
pub(crate) enum Server {
    #[cfg(feature = "postgres")]
    Postgres(postgres::Server),
    SqlServer(sqlserver::Server),
}

/// A move between two claimed servers. It keeps migrations out of the old database.
#[allow(clippy::large_enum_variant, reason = "an operation has one")]
pub(crate) enum Move {
    #[cfg(feature = "postgres")]
    Postgres(postgres::Move),
    SqlServer(sqlserver::Move),
}

macro_rules! on_either {
    ($self:expr, $it:pat => $work:expr) => {
        match $self {
            #[cfg(feature = "postgres")]
            Self::Postgres($it) => $work,
            Self::SqlServer($it) => $work,
        }
    };
}

impl Server {
    pub async fn claim(site: &Site) -> Result<Self, Error> {
        match site.admin.dialect {
            #[cfg(feature = "postgres")]
            Dialect::Postgres => postgres::Server::claim(site).await.map(Self::Postgres),
            _ => sqlserver::Server::claim(site).await.map(Self::SqlServer),
        }
    }

    pub fn session(&mut self) -> &mut Session {
        on_either!(self, it => &mut it.session)
    }

    pub async fn state(&mut self, database: &str) -> Result<State, Error> {
        on_either!(self, it => it.state(database).await)
    }

    /// Ends its sessions first. One that is missing is no error.
    pub async fn drop_database(&mut self, database: &str) -> Result<(), Error> {
        on_either!(self, it => it.drop_database(database).await)
    }

    /// Gives `staging` the site's name and opens it, unless that has been done.
    pub async fn publish(&mut self, staging: &str) -> Result<(), Error> {
        on_either!(self, it => it.publish(staging).await)
    }

    /// Undoes as much of a move's fence as was made. `memo` is [`Move::memo`].
    pub async fn unfence(&mut self, memo: &str) -> Result<(), Error> {
        on_either!(self, it => it.unfence(memo).await)
    }

    /// Creates `staging` from an archive, with the site's logins in place of the original's.
    pub async fn import(
        &mut self,
        staging: &str,
        archive: &mut Reader<'_>,
        reporter: &Reporter,
    ) -> Result<(), Error> {
        match self {
            #[cfg(feature = "postgres")]
            Self::Postgres(it) => postgres::import(it, staging, archive, reporter).await,
            Self::SqlServer(it) => sqlserver::import(it, staging, archive, reporter).await,
        }
    }
}

/// Writes the site's database as it is at one moment. It changes nothing, and so needs no claim.
pub(crate) async fn export(
    site: &Site,
    mut archive: Writer<'_>,
    is_compressed: bool,
    reporter: &Reporter,
) -> Result<(), Error> {
    match site.admin.dialect {
        #[cfg(feature = "postgres")]
        Dialect::Postgres => postgres::export(site, &mut archive, is_compressed, reporter).await,
        _ => sqlserver::export(site, &mut archive, is_compressed, reporter).await,
    }?;
    archive.finish().await
}

/// A shard set has one dialect, so this is never met.
#[cfg(feature = "postgres")]
fn mixed() -> Error {
    refusal("the two servers are of different kinds")
}

#[cfg_attr(not(feature = "postgres"), allow(unused_variables))]
impl Move {
    /// Changes nothing, and refuses what cannot work.
    pub async fn plan(
        from: &mut Server,
        to: &mut Server,
        wants_pause: bool,
        reporter: &Reporter,
    ) -> Result<Self, Error> {
        match (from, to) {
            #[cfg(feature = "postgres")]
            (Server::Postgres(from), Server::Postgres(to)) => {
                let planned = postgres::Move::plan(from, to, wants_pause, reporter);
                planned.await.map(Self::Postgres)
            }
            (Server::SqlServer(from), Server::SqlServer(to)) => {
                let planned = sqlserver::Move::plan(from, to, reporter);
                planned.await.map(Self::SqlServer)
            }
            #[cfg(feature = "postgres")]
            _ => Err(mixed()),
        }
    }

    pub fn forecast(&self) -> &Forecast {
        on_either!(self, it => it.forecast())
    }

    /// What [`Server::unfence`] needs to know. The registry keeps it.
    pub fn memo(&self) -> String {
        match *self {
            #[cfg(feature = "postgres")]
            Self::Postgres(ref it) => it.memo(),
            Self::SqlServer(_) => String::new(),
        }
    }

    /// Does all that can be done while the tenant is in use.
    pub async fn prepare(
        &mut self,
        from: &mut Server,
        to: &mut Server,
        staging: &str,
        reporter: &Reporter,
    ) -> Result<(), Error> {
        match (self, from, to) {
            #[cfg(feature = "postgres")]
            (Self::Postgres(it), Server::Postgres(from), Server::Postgres(to)) => {
                it.prepare(from, to, staging, reporter).await
            }
            (Self::SqlServer(it), Server::SqlServer(from), Server::SqlServer(to)) => {
                it.prepare(from, to, reporter).await
            }
            #[cfg(feature = "postgres")]
            _ => Err(mixed()),
        }
    }

    /// Closes the old database, and makes `staging` equal to it.
    pub async fn finish(
        self,
        from: &mut Server,
        to: &mut Server,
        staging: &str,
        reporter: &Reporter,
    ) -> Result<(), Error> {
        match (self, from, to) {
            #[cfg(feature = "postgres")]
            (Self::Postgres(it), Server::Postgres(from), Server::Postgres(to)) => {
                it.finish(from, to, staging, reporter).await
            }
            (Self::SqlServer(it), Server::SqlServer(from), Server::SqlServer(to)) => {
                it.finish(from, to, staging, reporter).await
            }
            #[cfg(feature = "postgres")]
            _ => Err(mixed()),
        }
    }
}
