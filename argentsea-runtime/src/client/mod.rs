//! The way in: from a configuration to databases, shards and storage providers.

mod call;
mod database;
mod endpoint;
mod shard_set;
mod surroundings;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub use call::{Call, Common, RunsOn, Tenant};
pub use database::{Database, Shard};
pub use endpoint::Endpoint;
pub use shard_set::ShardSet;
pub(crate) use surroundings::Surroundings;

use crate::config::{Config, StorageTarget};
use crate::error::{Error, Kind};
use crate::storage::{Backing, Storage};

/// The configured databases. Make one for the process, and clone it freely: clones share their
/// connections.
#[derive(Clone)]
pub struct Client(Arc<Inner>, Surroundings);

struct Inner {
    config: Arc<Config>,
    databases: BTreeMap<String, Database>,
    shard_sets: BTreeMap<String, ShardSet>,
    storage: BTreeMap<String, Storage>,
}

impl Client {
    /// Checks the configuration. No connection is made until one is needed.
    pub fn new(config: Config) -> Result<Self, Error> {
        config.validate()?;
        Self::assemble(&config, Surroundings::default())
    }

    pub(crate) fn assemble(config: &Config, surroundings: Surroundings) -> Result<Self, Error> {
        let mut inner = Inner {
            config: Arc::new(config.clone()),
            databases: BTreeMap::new(),
            shard_sets: BTreeMap::new(),
            storage: BTreeMap::new(),
        };
        for settings in config.databases() {
            inner
                .databases
                .insert(settings.key.clone(), Database::new(settings)?);
        }
        for settings in config.shard_sets() {
            inner
                .shard_sets
                .insert(settings.name.clone(), ShardSet::new(settings)?);
        }
        for settings in config.storage() {
            let backing = match &settings.target {
                StorageTarget::Database(key) => {
                    Backing::Database(named(&inner.databases, "database", key)?)
                }
                StorageTarget::ShardSet(name) => {
                    Backing::Shards(named(&inner.shard_sets, "shard set", name)?)
                }
            };
            inner
                .storage
                .insert(settings.name.clone(), Storage::new(settings, backing));
        }
        Ok(Self(Arc::new(inner), surroundings))
    }

    pub(crate) fn config(&self) -> Arc<Config> {
        self.0.config.clone()
    }

    /// The single database with this `DatabaseKey`.
    pub fn database(&self, key: &str) -> Result<Database, Error> {
        named(&self.0.databases, "database", key)
    }

    /// The shard set with this `ShardSetName`.
    pub fn shard_set(&self, name: &str) -> Result<ShardSet, Error> {
        named(&self.0.shard_sets, "shard set", name)
    }

    /// The grain storage provider with this name.
    pub fn storage(&self, name: &str) -> Result<Storage, Error> {
        #[cfg(feature = "testing")]
        if let Some(memory) = self.memory() {
            return Storage::in_memory(memory, name);
        }
        named(&self.0.storage, "storage provider", name)
    }
}

pub(crate) fn named<T: Clone>(
    all: &BTreeMap<String, T>,
    noun: &str,
    name: &str,
) -> Result<T, Error> {
    all.get(name).cloned().ok_or_else(|| {
        let known: Vec<_> = all.keys().map(|name| format!("`{name}`")).collect();
        let known = if known.is_empty() {
            "none".to_owned()
        } else {
            known.join(", ")
        };
        Error::new(
            Kind::Config,
            format_args!("there is no {noun} `{name}`; the configuration has {known}"),
        )
    })
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client")
            .field("databases", &self.0.databases.keys())
            .field("shard_sets", &self.0.shard_sets.keys())
            .field("storage", &self.0.storage.keys())
            .finish()
    }
}
