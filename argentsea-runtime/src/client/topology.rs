//! From a configuration to handles. A handle is made once and then only pointed elsewhere, so
//! those that a program holds follow every reload.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;

use super::directory::Configured;
use super::endpoint::Links;
use super::{Database, ShardSet};
use crate::base::error::{Error, ErrorKind};
use crate::config::{Config, EndpointSettings};
use crate::driver::Connection;
use crate::exec::{Destination, Servers};

/// The handles of one configuration.
pub(super) struct View {
    pub config: Arc<Config>,
    pub databases: BTreeMap<String, Database>,
    pub shard_sets: BTreeMap<String, ShardSet>,
}

/// The handles of every configuration so far, since a reload may bring back what another removed.
#[derive(Default)]
pub(super) struct Topology {
    servers: Arc<Mutex<Servers>>,
    databases: BTreeMap<String, Database>,
    shard_sets: BTreeMap<String, ShardSet>,
}

impl Topology {
    /// After an error nothing has changed, provided that `config` has been validated.
    pub fn apply(&mut self, config: Config) -> Result<View, Error> {
        self.check(&config)?;
        let databases = self.apply_databases(&config);
        let registry = config.registry_database().map(|it| &databases[&it.key]);

        for set in config.shard_sets() {
            let new = || ShardSet::new(&set.name, set.dialect, &self.servers);
            self.shard_sets.entry(set.name.clone()).or_insert_with(new);
        }
        let mut shard_sets = BTreeMap::new();
        for (name, handle) in &self.shard_sets {
            let set = config.shard_sets().iter().find(|set| set.name == *name);
            shard_sets.extend(set.map(|_| (name.clone(), handle.clone())));
            handle.configure(set.map(|set| Configured {
                set: Arc::new(set.clone()),
                registry: registry.filter(|_| set.has_registry()).cloned(),
                only_reads: config.is_for_inspection(),
            }));
        }
        Ok(View {
            config: Arc::new(config),
            databases,
            shard_sets,
        })
    }

    fn apply_databases(&mut self, config: &Config) -> BTreeMap<String, Database> {
        for database in config.databases() {
            let destination = Destination::Database(database.key.clone());
            let new = || Database(Links::new(&destination, database.write.dialect, None));
            self.databases
                .entry(database.key.clone())
                .or_insert_with(new);
        }
        let (mut present, only_reads) = (BTreeMap::new(), config.is_for_inspection());
        for (key, handle) in &self.databases {
            let wanted = config.databases().iter().find(|it| it.key == *key);
            present.extend(wanted.map(|_| (key.clone(), handle.clone())));
            let (link, wanted) = (&handle.0.write, wanted.map(|it| [&it.read, &it.write]));
            (link.routes()).point(
                &link.destination,
                wanted,
                only_reads,
                &mut self.servers.lock(),
            );
        }
        present
    }

    fn check(&self, config: &Config) -> Result<(), Error> {
        let supports = |both: [&EndpointSettings; 2], what: &dyn std::fmt::Display| {
            let supported = both.into_iter().try_for_each(Connection::supports);
            supported.map_err(|error| error.with_context(what))
        };
        for database in config.databases() {
            let destination = Destination::Database(database.key.clone());
            supports([&database.read, &database.write], &destination)?;
            let known = self.databases.get(&database.key);
            if known.is_some_and(|it| it.0.write.dialect() != database.write.dialect) {
                return Err(needs_restart(format_args!(
                    "the kind of server of {destination}"
                )));
            }
        }
        for set in config.shard_sets() {
            let name = &set.name;
            for shard in &set.shards {
                let (set, id) = (name.clone(), shard.id);
                supports([&shard.read, &shard.write], &Destination::Shard { set, id })?;
            }
            for server in &set.servers {
                let what = format_args!("server `{}` of `{name}`", server.key);
                supports([&server.read, &server.write], &what)?;
            }
            if (self.shard_sets.get(name)).is_some_and(|it| it.dialect() != set.dialect) {
                return Err(needs_restart(format_args!(
                    "the kind of server of the shard set `{name}`"
                )));
            }
        }
        Ok(())
    }
}

/// Refuses the changes that would move what running grains have stored.
pub(super) fn check_successor(old: &Config, new: &Config) -> Result<(), Error> {
    for provider in new.storage() {
        let name = &provider.name;
        if (old.storage().iter()).any(|before| before.name == *name && before != provider) {
            return Err(needs_restart(format_args!("the storage provider `{name}`")));
        }
    }
    if old.cluster() != new.cluster() {
        return Err(needs_restart(format_args!("OrleansConfig or OrleansData")));
    }
    Ok(())
}

fn needs_restart(what: std::fmt::Arguments<'_>) -> Error {
    Error::new(
        ErrorKind::Config,
        format_args!("a reload cannot change {what}; make a new client"),
    )
}
