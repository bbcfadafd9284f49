//! The servers that a set's tenants are on, or their stand-in.

use std::sync::Arc;

use argentsea_catalog::Dialect;

use crate::base::error::{Error, ErrorKind};
use crate::config::{
    Config, EndpointSettings, ShardSetSettings, ShardSettings, TenantRecord, unknown_shard,
};
use crate::driver::occupancy::Survey;
use crate::migrate::errors::may_be_missing;
use crate::migrate::registry::Completed;
use crate::migrate::{Migrator, PerDialect, Session, open_server};

pub(super) const HAS_DATABASE: PerDialect = [
    "SELECT 'true' FROM pg_catalog.pg_database WHERE datname = $1::name",
    "SELECT N'true' FROM sys.databases WHERE name = @P1",
];

pub(super) const HAS_LOGIN: PerDialect = [
    "SELECT 'true' FROM pg_catalog.pg_roles WHERE rolname = $1::name",
    "SELECT N'true' FROM sys.server_principals WHERE name = @P1",
];

/// PostgreSQL cuts longer names short, which could give two tenants one login.
const LONGEST_LOGIN: usize = 63;

pub(super) enum Hosts {
    Sql(Box<SqlHosts>),
    /// With the set's name.
    #[cfg(feature = "testing")]
    Memory(crate::memory::Memory, String),
}

pub(super) struct SqlHosts {
    pub config: Arc<Config>,
    pub set: Arc<ShardSetSettings>,
    pub migrator: Migrator,
}

impl Hosts {
    /// `None` in memory without a configuration, where every server exists.
    pub fn set(&self) -> Option<&ShardSetSettings> {
        match self {
            Self::Sql(hosts) => Some(&hosts.set),
            #[cfg(feature = "testing")]
            Self::Memory(memory, set) => memory.shard_set(set),
        }
    }

    /// `None` in memory.
    pub fn sql(&self) -> Option<&SqlHosts> {
        match self {
            Self::Sql(hosts) => Some(hosts),
            #[cfg(feature = "testing")]
            Self::Memory(..) => None,
        }
    }

    /// For an operation that memory cannot stand in for.
    pub fn databases(&self) -> Result<&SqlHosts, Error> {
        let message = "this takes databases, so test it on `argentsea::testing::Postgres`";
        (self.sql()).ok_or_else(|| Error::new(ErrorKind::Usage, message))
    }

    /// The shards that exist without being registered.
    pub fn listed_ids(&self) -> Vec<i16> {
        match self {
            Self::Sql(hosts) => Vec::from_iter(hosts.set.shards.iter().map(|it| it.id)),
            #[cfg(feature = "testing")]
            Self::Memory(memory, set) => memory.shards(set),
        }
    }

    /// The error for a shard that has no row.
    pub fn unregistered(&self, shard: i16) -> Error {
        if !self.listed_ids().contains(&shard) {
            return unknown_shard(self.set().map_or("Default", |set| &set.name), shard);
        }
        let message = format_args!(
            "shard {shard} is only in the configuration; first run `argentsea tenant register --shard {shard} --name NAME`"
        );
        Error::new(ErrorKind::Usage, message)
    }
}

impl SqlHosts {
    /// The endpoint, with the login that does the work.
    pub fn admin(&self, endpoint: &EndpointSettings) -> EndpointSettings {
        self.migrator.as_admin(endpoint)
    }

    pub async fn open_common(&self) -> Result<Session, Error> {
        let missing = || Error::new(ErrorKind::Config, "there is no common database");
        let common = self.config.registry_database().ok_or_else(missing)?;
        let opened = Session::open(&self.admin(&common.write)).await;
        opened.map_err(|error| match may_be_missing(&error) {
            true => error.within("the common database, which `argentsea migrate --create` makes"),
            false => error.within("the common database"),
        })
    }

    /// Migrates one tenant at `endpoints`, whatever the registry says of it. With an administrator
    /// it also makes the tenant's logins.
    pub fn migrator_at(&self, endpoints: &ShardSettings, others: &[TenantRecord]) -> Migrator {
        let mut completed = Completed::new(&self.config);
        let mut set = (*self.set).clone();
        set.shards.retain(|it| it.id != endpoints.id);
        set.shards.push(endpoints.clone());
        completed.add(&set, others.iter());
        let admin = self.admin(&endpoints.write).user;
        let is_confined = admin != endpoints.write.user && admin != endpoints.read.user;
        (self
            .migrator
            .for_shards(completed, &set.name, &[endpoints.id]))
        .logins(is_confined)
    }

    /// Fails as a conflict if the tenant would take over a database or a login that is another's.
    pub async fn check_free(&self, tenant: &TenantRecord) -> Result<(), Error> {
        let (server, database) = (self.set.server(&tenant.server)?, &tenant.database);
        let taken = |what: String| {
            let message = format_args!("the name `{}` is taken: there is a {what}", tenant.name);
            Err(Error::new(ErrorKind::Conflict, message))
        };
        if self
            .configured()
            .any(|it| it.database.eq_ignore_ascii_case(database))
        {
            return taken(format!(
                "database `{database}` in the configuration; if that is a deleted tenant's entry, remove it"
            ));
        }
        let endpoint = server.of_tenant(tenant.shard, database).write;
        let (admin, logins) = (
            self.admin(&endpoint),
            server.own_logins(tenant.shard, database),
        );
        if logins.contains(&admin.user) && self.admin(&server.write).user == server.write.user {
            let message = "tenants have logins of their own, so making one takes another login to connect as (--user)";
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let (_turn, mut session) = open_server(&admin)
            .await
            .map_err(|it| on(it, &server.key))?;
        if session.is_true(HAS_DATABASE, &[database]).await? {
            return taken(format!("database `{database}` on `{}`", server.key));
        }
        for login in logins {
            let is_reserved = login.starts_with("pg_") || ["public", "none"].contains(&&*login);
            if session.dialect == Dialect::Postgres && (login.len() > LONGEST_LOGIN || is_reserved)
            {
                let message = format_args!("PostgreSQL allows no login named `{login}`");
                return Err(Error::new(ErrorKind::InvalidValue, message));
            }
            let is_configured = self.configured().any(|it| it.user == login);
            if is_configured || session.is_true(HAS_LOGIN, &[&login]).await? {
                return taken(format!("login `{login}`"));
            }
        }
        Ok(())
    }

    /// Fails if the tenant's database is also the common one or another shard's. `done` is a verb.
    pub async fn refuse_shared(&self, tenant: &TenantRecord, done: &str) -> Result<(), Error> {
        let settings = self.admin(&self.set.endpoints_of(tenant)?.write);
        let parts = match identity(&settings).await {
            // SQL Server's error for a missing database counts as unavailable.
            Err(error) if error.is_unavailable() && !may_be_missing(&error) => {
                return Err(on(error, &tenant.server));
            }
            // It is missing, or a move has closed it.
            found => found.unwrap_or_default(),
        };
        let Some(other) = parts.iter().find(|part| **part != Some(tenant.shard)) else {
            return Ok(());
        };
        let other = other.map_or("the common database".to_owned(), |id| format!("shard {id}"));
        let database = settings.database;
        let message = format_args!("`{database}` holds {other}, so it was not {done}");
        Err(Error::new(ErrorKind::Usage, message))
    }

    /// Every endpoint that the configuration itself lists.
    pub fn configured(&self) -> impl Iterator<Item = &EndpointSettings> {
        let shards = self.config.shard_sets().iter().flat_map(|set| &set.shards);
        let databases = self.config.databases().iter();
        (databases.flat_map(|it| [&it.read, &it.write]))
            .chain(shards.flat_map(|it| [&it.read, &it.write]))
    }
}

/// The shards that a database records that it is, and `None` for the common database.
pub(super) async fn identity(settings: &EndpointSettings) -> Result<Vec<Option<i16>>, Error> {
    let mut session = Session::open(settings).await?;
    let info = (session.connection).server_info(settings.dialect, Survey::Identity);
    Ok(info.await?.identity.0)
}

/// Names the server on which something failed.
pub(super) fn on(error: Error, server: &str) -> Error {
    error.within(format_args!("server `{server}`"))
}

pub(super) fn is_same_server(one: &EndpointSettings, other: &EndpointSettings) -> bool {
    one.addresses().any(|(host, port, instance)| {
        (other.addresses())
            .any(|it| it.0.eq_ignore_ascii_case(host) && (it.1, it.2) == (port, instance))
    })
}
