//! The databases of all tenants.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use argentsea_catalog::Dialect;
use parking_lot::{Mutex, RwLock};

use super::Shard;
use super::directory::{Configured, Directory};
use super::endpoint::Links;
use crate::base::error::{Error, ErrorKind};
use crate::config::unknown_shard;
use crate::exec::{Destination, Locator, Servers};

const DEFAULT_CONCURRENCY: usize = 64;

/// How many handles may be added before those that are of no use are dropped.
const SPARE_HANDLES: usize = 1024;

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
    dialect: Dialect,
    directory: Arc<Directory>,
    handles: RwLock<Handles>,
}

/// A shard has one handle, so that all who hold it follow a reload or a move.
#[derive(Default)]
struct Handles {
    by_id: HashMap<i16, Shard>,
    /// How many the last sweep left.
    kept: usize,
}

impl ShardSet {
    pub(super) fn new(name: &str, dialect: Dialect, servers: &Arc<Mutex<Servers>>) -> Self {
        Self {
            whole: Arc::new(Whole {
                dialect,
                directory: Directory::new(name, servers),
                handles: RwLock::default(),
            }),
            subset: None,
            concurrency: DEFAULT_CONCURRENCY,
        }
    }

    pub(super) fn configure(&self, configured: Option<Configured>) {
        let fixed = configured.as_ref().filter(|it| it.registry.is_none());
        let listed = Vec::from_iter(fixed.iter().flat_map(|it| &it.set.shards).map(|it| it.id));
        self.directory().configure(configured);
        for id in listed {
            _ = (self.directory()).route(id, self.handle(id).links.write.routes());
        }
    }

    pub(super) fn dialect(&self) -> Dialect {
        self.whole.dialect
    }

    pub(crate) fn directory(&self) -> &Directory {
        &self.whole.directory
    }

    /// Its `ShardSetName`.
    pub fn name(&self) -> &str {
        &self.directory().name
    }

    /// The shard with this `ShardId`. If the set has a [registry](crate::tenants), it is a call
    /// that finds out whether there is one.
    pub fn shard(&self, id: i16) -> Result<Shard, Error> {
        if (self.subset.as_ref()).is_some_and(|ids| ids.binary_search(&id).is_err()) {
            let problem = format_args!("was narrowed to a subset without shard {id}");
            return Err(self.error(ErrorKind::UnknownTenant, problem));
        }
        match self.directory().may_have(id) {
            true => Ok(self.handle(id)),
            false => Err(unknown_shard(self.name(), id)),
        }
    }

    /// The shard that `DefaultShardId` names, or else shard 0.
    pub fn default_shard(&self) -> Result<Shard, Error> {
        let id = self.directory().settings()?.default_shard;
        self.shard(id.ok_or_else(|| {
            self.error(ErrorKind::Config, "has no DefaultShardId, and no shard 0")
        })?)
    }

    /// The shards that take calls, in order of id. With a [registry](crate::tenants), a new client
    /// first reads that. It fails if that cannot be done, or if a reload has removed the set.
    pub async fn shards(&self) -> Result<Vec<Shard>, Error> {
        if self.subset.is_none() {
            self.directory().complete().await?;
        }
        self.directory().settings()?;
        Ok(self.known_shards())
    }

    /// The same set with only these shards, each of which must exist, as for [`shard`](Self::shard).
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

    /// It lacks the registered tenants until the registry has been read.
    pub(super) fn known_shards(&self) -> Vec<Shard> {
        let ids = match &self.subset {
            Some(ids) => ids.to_vec(),
            None => self.directory().ids(|_| true),
        };
        Vec::from_iter(ids.into_iter().filter_map(|id| self.shard(id).ok()))
    }

    fn handle(&self, id: i16) -> Shard {
        if let Some(shard) = self.whole.handles.read().by_id.get(&id) {
            return shard.clone();
        }
        let handles = &mut *self.whole.handles.write();
        // Callers may ask for any id.
        if handles.by_id.len() > 2 * handles.kept + SPARE_HANDLES {
            handles.by_id.retain(|_, shard| shard.links.is_in_use());
            handles.kept = handles.by_id.len();
        }
        let shard = handles.by_id.entry(id).or_insert_with(|| {
            let (set, directory) = (self.name().to_owned(), self.whole.directory.clone());
            let locator: Arc<dyn Locator> = directory;
            let destination = Destination::Shard { set, id };
            Shard::new(id, Links::new(&destination, self.dialect(), Some(&locator)))
        });
        shard.clone()
    }

    fn error(&self, kind: ErrorKind, problem: impl fmt::Display) -> Error {
        Error::new(
            kind,
            format_args!("the shard set `{}` {problem}", self.name()),
        )
    }
}

impl fmt::Debug for ShardSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ShardSet")
            .field("name", &self.name())
            .field(
                "known_shards",
                &Vec::from_iter(self.known_shards().iter().map(Shard::id)),
            )
            .finish()
    }
}
