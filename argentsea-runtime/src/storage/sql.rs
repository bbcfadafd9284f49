//! The databases of a storage provider.

use std::sync::Arc;

use super::GrainState;
use super::state::wrong_provider;
use crate::backend::Purger;
use crate::base::error::Error;
use crate::base::key::GrainKey;
use crate::client::{Client, Database, ShardSet};
use crate::config::{StorageSettings, StorageTarget};
use crate::exec::Link;

pub(super) struct SqlTables {
    provider: String,
    target: Target,
    pub purger: Purger,
}

enum Target {
    Database(Database),
    Shards(ShardSet),
}

impl SqlTables {
    pub fn new(client: &Client, settings: &StorageSettings) -> Result<Self, Error> {
        Ok(Self {
            provider: settings.name.clone(),
            purger: Purger::new(client),
            target: match &settings.target {
                StorageTarget::Database(key) => Target::Database(client.database(key)?),
                StorageTarget::ShardSet(name) => Target::Shards(client.shard_set(name)?),
            },
        })
    }

    /// Always the write endpoint: an etag from a replica that lags would only cause a conflict.
    pub fn link<S: GrainState>(&self, key: &S::Key) -> Result<Arc<Link>, Error> {
        match (&self.target, key.shard_id()) {
            (Target::Database(database), None) => Ok(database.0.write.clone()),
            (Target::Shards(shards), Some(id)) => Ok(shards.shard(id)?.links.write),
            _ => Err(wrong_provider::<S>(&self.provider)),
        }
    }
}
