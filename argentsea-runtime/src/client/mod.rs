//! The way in: from a configuration to databases, shards and storage providers.

mod call;
mod database;
mod endpoint;
mod fan_out;
mod health;
mod receivers;
mod replies;
mod shard_set;
mod surroundings;
mod tenants;
mod topology;
mod transaction;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};

pub use call::{Call, Common, RunsOn, Tenant};
pub use database::{Database, Shard};
pub use endpoint::Endpoint;
pub use fan_out::PerShard;
pub use health::Health;
pub use replies::{Replies, ShardErrors};
pub use shard_set::ShardSet;
pub(crate) use surroundings::Surroundings;
pub use transaction::Transaction;

use crate::config::Config;
use crate::error::{Error, Kind};
use crate::storage::Storage;
use topology::{Topology, View};

/// The configured databases. Make one for the process, and clone it freely: clones share their
/// connections.
#[derive(Clone)]
pub struct Client(Arc<Inner>, Surroundings);

struct Inner {
    view: RwLock<Arc<View>>,
    /// Held throughout a reload.
    topology: Mutex<Topology>,
}

impl Client {
    /// Checks the configuration. No connection is made until one is needed.
    pub fn new(config: Config) -> Result<Self, Error> {
        config.validate()?;
        Self::assemble(&config, Surroundings::default())
    }

    pub(crate) fn assemble(config: &Config, surroundings: Surroundings) -> Result<Self, Error> {
        let mut topology = Topology::default();
        let inner = Inner {
            view: RwLock::new(Arc::new(topology.apply(config.clone())?)),
            topology: Mutex::new(topology),
        };
        Ok(Self(Arc::new(inner), surroundings))
    }

    /// Switches this client, its clones and every handle made from them to another configuration.
    ///
    /// An endpoint whose settings are unchanged keeps its connections and its breaker. One that is
    /// changed or removed finishes the calls and transactions that it has, then closes its
    /// connections. After an error, the old configuration stays whole.
    ///
    /// It refuses to change an existing storage provider, `OrleansConfig`, `OrleansData`, or a
    /// database's kind of server.
    pub fn reload(&self, config: Config) -> Result<(), Error> {
        config.validate()?;
        let mut topology = self.0.topology.lock();
        topology::check_successor(&self.config(), &config)?;
        let view = topology.apply(config)?;
        *self.0.view.write() = Arc::new(view);
        Ok(())
    }

    /// The configuration in force.
    pub(crate) fn config(&self) -> Arc<Config> {
        self.0.view.read().config.clone()
    }

    /// The single database with this `DatabaseKey`.
    pub fn database(&self, key: &str) -> Result<Database, Error> {
        self.1.require_databases()?;
        named(&self.0.view.read().databases, "database", key)
    }

    /// The shard set with this `ShardSetName`.
    pub fn shard_set(&self, name: &str) -> Result<ShardSet, Error> {
        self.1.require_databases()?;
        named(&self.0.view.read().shard_sets, "shard set", name)
    }

    /// The grain storage provider with this name.
    pub fn storage(&self, name: &str) -> Result<Storage, Error> {
        #[cfg(feature = "testing")]
        if let Some(memory) = self.memory() {
            return Storage::in_memory(memory, name);
        }
        named(&self.0.view.read().storage, "storage provider", name)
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
        let view = self.0.view.read().clone();
        f.debug_struct("Client")
            .field("databases", &view.databases.keys())
            .field("shard_sets", &view.shard_sets.keys())
            .field("storage", &view.storage.keys())
            .finish()
    }
}
