//! The databases of all tenants.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use parking_lot::RwLock;

use super::Shard;
use crate::base::error::{Error, ErrorKind};

const DEFAULT_CONCURRENCY: usize = 64;

/// A database for each tenant, from [`Client::shard_set`](crate::Client::shard_set), or
/// [some of them](Self::only).
#[derive(Clone)]
pub struct ShardSet {
    whole: Arc<Whole>,
    /// In ascending order.
    subset: Option<Arc<[i16]>>,
    pub(super) concurrency: usize,
}

struct Whole {
    name: String,
    /// Absent while the configuration lacks the set.
    members: RwLock<Option<Arc<Members>>>,
}

pub(super) struct Members {
    shards: BTreeMap<i16, Shard>,
    default: Option<i16>,
}

impl Members {
    pub fn new(shards: BTreeMap<i16, Shard>, default: Option<i16>) -> Self {
        Self { shards, default }
    }
}

impl ShardSet {
    pub(super) fn new(name: &str) -> Self {
        Self {
            whole: Arc::new(Whole {
                name: name.to_owned(),
                members: RwLock::default(),
            }),
            subset: None,
            concurrency: DEFAULT_CONCURRENCY,
        }
    }

    pub(super) fn set_members(&self, members: Option<Members>) {
        *self.whole.members.write() = members.map(Arc::new);
    }

    /// Its `ShardSetName`.
    pub fn name(&self) -> &str {
        &self.whole.name
    }

    /// The shard with this `ShardId`.
    pub fn shard(&self, id: i16) -> Result<Shard, Error> {
        if !self.includes(id) {
            let problem = format_args!("was narrowed to a subset without shard {id}");
            return Err(self.error(ErrorKind::UnknownTenant, problem));
        }
        let members = self.whole.members.read();
        let shard = members
            .as_ref()
            .and_then(|members| members.shards.get(&id).cloned());
        shard.ok_or_else(|| unknown_shard(self.name(), id))
    }

    /// The shard that `DefaultShardId` names, or else shard 0.
    pub fn default_shard(&self) -> Result<Shard, Error> {
        let id = self.members()?.default;
        self.shard(id.ok_or_else(|| {
            self.error(ErrorKind::Config, "has no DefaultShardId, and no shard 0")
        })?)
    }

    /// The shards that it has now, in order of id.
    pub fn shards(&self) -> Vec<Shard> {
        self.targets().unwrap_or_default()
    }

    /// The same set with only these shards, each of which must exist.
    pub fn only(&self, ids: impl IntoIterator<Item = i16>) -> Result<Self, Error> {
        let mut ids = Vec::from_iter(ids);
        ids.sort_unstable();
        ids.dedup();
        ids.iter().try_for_each(|&id| self.shard(id).map(drop))?;
        Ok(Self {
            subset: Some(ids.into()),
            ..self.clone()
        })
    }

    /// The same set, calling at most this many shards at a time, and at least one. The default is 64.
    #[must_use]
    pub fn with_concurrency(mut self, shards: usize) -> Self {
        self.concurrency = shards.max(1);
        self
    }

    /// As [`Self::shards`], but an error if a reload has removed the set.
    pub(crate) fn targets(&self) -> Result<Vec<Shard>, Error> {
        let members = self.members()?;
        let shards = members.shards.values();
        Ok(shards
            .filter(|shard| self.includes(shard.id()))
            .cloned()
            .collect())
    }

    fn includes(&self, id: i16) -> bool {
        (self.subset.as_ref()).is_none_or(|ids| ids.binary_search(&id).is_ok())
    }

    fn members(&self) -> Result<Arc<Members>, Error> {
        (self.whole.members.read().clone())
            .ok_or_else(|| self.error(ErrorKind::Config, "is no longer in the configuration"))
    }

    fn error(&self, kind: ErrorKind, problem: impl fmt::Display) -> Error {
        Error::new(
            kind,
            format_args!("the shard set `{}` {problem}", self.name()),
        )
    }
}

pub(crate) fn unknown_shard(set: &str, id: i16) -> Error {
    let message = format_args!("the shard set `{set}` has no shard {id}");
    Error::new(ErrorKind::UnknownTenant, message)
}

impl fmt::Debug for ShardSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ShardSet")
            .field("name", &self.name())
            .field(
                "shards",
                &Vec::from_iter(self.shards().iter().map(Shard::id)),
            )
            .finish()
    }
}
