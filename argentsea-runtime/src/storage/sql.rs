//! The databases of a storage provider.

use std::sync::Arc;

use argentsea_catalog::Dialect;

use super::GrainState;
use super::search::Tenants;
use super::state::{usual_dialect, wrong_provider};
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

    /// The dialect of the databases in which a finder looks, and their shards.
    pub async fn databases<S: GrainState>(
        &self,
        tenants: Tenants,
    ) -> Result<(Dialect, Vec<Option<i16>>), Error> {
        let shards = match (tenants, &self.target) {
            (Tenants::None, _) => vec![None],
            (Tenants::One(shard), _) => vec![Some(shard)],
            (Tenants::All, Target::Shards(set)) => {
                Vec::from_iter(set.shards().await?.iter().map(|it| Some(it.id())))
            }
            (Tenants::All, Target::Database(_)) => return Err(wrong_provider::<S>(&self.provider)),
        };
        let dialect = match shards.first() {
            Some(shard) => self.link_to::<S>(*shard)?.dialect(),
            None => usual_dialect::<S>(),
        };
        Ok((dialect, shards))
    }

    /// Always the write endpoint: an etag from a replica that lags would only cause a conflict.
    pub fn link<S: GrainState>(&self, key: &S::Key) -> Result<Arc<Link>, Error> {
        self.link_to::<S>(key.shard_id())
    }

    pub fn link_to<S: GrainState>(&self, shard: Option<i16>) -> Result<Arc<Link>, Error> {
        match (&self.target, shard) {
            (Target::Database(database), None) => Ok(database.0.write.clone()),
            (Target::Shards(shards), Some(id)) => Ok(shards.shard(id)?.links.write),
            _ => Err(wrong_provider::<S>(&self.provider)),
        }
    }
}
