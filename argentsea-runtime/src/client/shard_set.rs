//! The databases of all tenants.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use futures_util::future::try_join_all;

use super::{RunsOn, Shard, Tenant};
use crate::config::ShardSetSettings;
use crate::error::{Error, Kind};
use crate::mapping::{Receive, Returns};

/// A database for each tenant, from [`Client::shard_set`](crate::Client::shard_set).
#[derive(Clone)]
pub struct ShardSet(Arc<Inner>);

struct Inner {
    name: String,
    default: Option<i16>,
    shards: BTreeMap<i16, Shard>,
}

impl ShardSet {
    pub(super) fn new(settings: &ShardSetSettings) -> Result<Self, Error> {
        let shards = settings
            .shards
            .iter()
            .map(|shard| Ok((shard.id, Shard::new(&settings.name, shard)?)));
        Ok(Self(Arc::new(Inner {
            name: settings.name.clone(),
            default: settings.default_shard,
            shards: shards.collect::<Result<_, Error>>()?,
        })))
    }

    /// The shard with this `ShardId`.
    pub fn shard(&self, id: i16) -> Result<Shard, Error> {
        self.0.shards.get(&id).cloned().ok_or_else(|| {
            Error::new(
                Kind::Config,
                format_args!("the shard set `{}` has no shard {id}", self.0.name),
            )
        })
    }

    /// The shard named by `DefaultShardId`.
    pub fn default_shard(&self) -> Result<Shard, Error> {
        self.shard(self.0.default.unwrap_or_default())
    }

    /// The shards, in order of id.
    pub fn shards(&self) -> Vec<Shard> {
        self.0.shards.values().cloned().collect()
    }

    /// Runs a call on every shard's read endpoint at once, and lists the rows in order of shard.
    ///
    /// A call that returns a `Vec<T>`, an `Option<T>` or a `T` gives a `Vec<T>`. If any shard
    /// fails, so does the whole.
    pub async fn read_all<C>(&self, call: &C) -> Result<Vec<<C::Reply as Returns>::Item>, Error>
    where
        C: RunsOn<Tenant, Reply: Receive>,
    {
        let readers: Vec<_> = self.0.shards.values().map(Shard::reader).collect();
        let replies: Vec<_> = readers.iter().map(|reader| reader.query(call)).collect();
        let mut all = Vec::new();
        for reply in try_join_all(replies).await? {
            reply.gather(&mut all);
        }
        Ok(all)
    }
}

impl fmt::Debug for ShardSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ShardSet")
            .field("name", &self.0.name)
            .field("shards", &self.0.shards.keys())
            .finish()
    }
}
