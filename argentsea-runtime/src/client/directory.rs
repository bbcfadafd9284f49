//! Which shards a set has and where they are, by the configuration and the registry. Where both
//! have a shard, the registry decides.

use std::collections::{BTreeMap, HashMap};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use parking_lot::{Mutex, RwLock};
use tokio::sync::watch;
use tokio::time::timeout;

use super::Database;
use super::registry_poll::{Follower, Poller};
use crate::base::error::{Error, ErrorKind};
use crate::config::{ShardSetSettings, ShardSettings, Stage, TenantRecord, unknown_shard};
use crate::exec::{Destination, Locator, Routes, Servers};

/// How long a call that could do without the registry waits for it.
const PATIENCE: Duration = Duration::from_secs(2);

pub(crate) struct Directory {
    pub(super) name: String,
    own: Weak<Self>,
    servers: Arc<Mutex<Servers>>,
    state: RwLock<State>,
    poller: Arc<Poller>,
    changes: watch::Sender<()>,
}

/// What the configuration says of a set.
pub(super) struct Configured {
    pub set: Arc<ShardSetSettings>,
    /// The common database, if the set has a registry.
    pub registry: Option<Database>,
    pub only_reads: bool,
}

#[derive(Default)]
struct State {
    /// Absent while the configuration lacks the set.
    configured: Option<Configured>,
    records: BTreeMap<i16, TenantRecord>,
    by_name: HashMap<String, i16>,
    has_read_registry: bool,
    /// The shards that have pools.
    routed: HashMap<i16, Arc<Routes>>,
}

impl Directory {
    pub(super) fn new(name: &str, servers: &Arc<Mutex<Servers>>) -> Arc<Self> {
        Arc::new_cyclic(|own| Self {
            name: name.to_owned(),
            own: own.clone(),
            servers: servers.clone(),
            state: RwLock::default(),
            poller: Arc::default(),
            changes: watch::Sender::default(),
        })
    }

    pub(super) fn configure(&self, configured: Option<Configured>) {
        let mut state = self.state.write();
        state.configured = configured;
        if !state.has_registry() {
            (state.records, state.by_name) = Default::default();
            state.has_read_registry = false;
        }
        let routed = Vec::from_iter(state.routed.keys().copied());
        self.reroute(&mut state, routed);
        drop(state);
        if !self.state.read().routed.is_empty() {
            self.follow();
        }
    }

    /// Fails if a reload has removed the set.
    pub fn settings(&self) -> Result<Arc<ShardSetSettings>, Error> {
        let state = self.state.read();
        let set = state.configured.as_ref().map(|it| it.set.clone());
        set.ok_or_else(|| {
            let message = format!(
                "the shard set `{}` is no longer in the configuration",
                self.name
            );
            Error::new(ErrorKind::Config, message)
        })
    }

    /// With a registry, only a call can tell.
    pub(super) fn may_have(&self, id: i16) -> bool {
        let state = self.state.read();
        state.has_registry() || state.listed(id).is_some()
    }

    fn is_complete(&self) -> bool {
        let state = self.state.read();
        state.has_read_registry || !state.has_registry()
    }

    /// Waits until the registry has been read once.
    pub async fn complete(&self) -> Result<(), Error> {
        self.follow();
        match self.is_complete() {
            true => Ok(()),
            false => self.refresh().await,
        }
    }

    /// Reads the registry's latest changes.
    pub async fn refresh(&self) -> Result<(), Error> {
        let is_gone = async {
            let mut changes = self.changes.subscribe();
            while self.state.read().has_registry() && changes.changed().await.is_ok() {}
        };
        tokio::select! {
            biased;
            () = is_gone => Ok(()),
            outcome = self.poller.refresh(&self.own) => outcome,
        }
    }

    /// The shards that take calls, in ascending order. `wanted` chooses among the registered ones.
    pub fn ids(&self, wanted: fn(&TenantRecord) -> bool) -> Vec<i16> {
        self.follow();
        let state = self.state.read();
        let listed = state.configured.iter().flat_map(|it| &it.set.shards);
        let listed = (listed.map(|shard| shard.id)).filter(|id| !state.records.contains_key(id));
        let registered =
            (state.records.values()).filter(|it| it.stage == Stage::Active && wanted(it));
        let mut ids = Vec::from_iter(listed.chain(registered.map(|it| it.shard)));
        ids.sort_unstable();
        ids
    }

    /// A shard's row. It asks the registry unless the shard is known to take calls, or to be gone.
    pub async fn look_up(&self, id: i16) -> Result<Option<TenantRecord>, Error> {
        self.follow();
        let (is_listed, stage) = {
            let state = self.state.read();
            let stage = state.records.get(&id).map(|it| it.stage);
            (state.listed(id).is_some(), stage)
        };
        match stage {
            Some(Stage::Active | Stage::Deleting | Stage::Deleted) => {}
            None if is_listed && self.is_complete() => {}
            Some(Stage::Suspended) => self.catch_up().await,
            None if is_listed => self.catch_up().await,
            None | Some(Stage::Creating) => self.refresh().await?,
        }
        Ok(self.state.read().records.get(&id).cloned())
    }

    pub fn record_named(&self, name: &str) -> Option<TenantRecord> {
        self.follow();
        let state = self.state.read();
        state.records.get(state.by_name.get(name)?).cloned()
    }

    pub fn records(&self) -> Vec<TenantRecord> {
        Vec::from_iter(self.state.read().records.values().cloned())
    }

    /// Is marked at each change of the configuration or the registry.
    #[cfg(all(feature = "cluster", feature = "journal"))]
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Gives a shard its pools. Returns false while a move switches.
    pub(super) fn route(&self, id: i16, routes: &Arc<Routes>) -> Result<bool, Error> {
        let mut state = self.state.write();
        let Some(endpoints) = state.endpoints(&self.name, id)? else {
            return Ok(false);
        };
        self.point(&state, id, routes, Some(&endpoints));
        state.routed.insert(id, routes.clone());
        Ok(true)
    }

    fn follow(&self) {
        if self.state.read().has_registry() {
            self.poller.start(&self.own);
        }
    }

    fn reroute(&self, state: &mut State, ids: Vec<i16>) {
        for id in ids {
            let Some(routes) = state.routed.remove(&id) else {
                continue;
            };
            let endpoints = state.endpoints(&self.name, id).ok().flatten();
            self.point(state, id, &routes, endpoints.as_ref());
            state.routed.extend(endpoints.map(|_| (id, routes)));
        }
        self.changes.send_replace(());
    }

    fn point(&self, state: &State, id: i16, routes: &Routes, wanted: Option<&ShardSettings>) {
        let (set, wanted) = (self.name.clone(), wanted.map(|it| [&it.read, &it.write]));
        let only_reads = state.configured.as_ref().is_some_and(|it| it.only_reads);
        let servers = &mut self.servers.lock();
        routes.point(&Destination::Shard { set, id }, wanted, only_reads, servers);
    }

    async fn find(&self, id: i16, routes: &Arc<Routes>) -> Result<(), Error> {
        self.look_up(id).await?;
        while !self.route(id, routes)? {
            _ = self.refresh().await;
        }
        Ok(())
    }
}

impl State {
    fn has_registry(&self) -> bool {
        (self.configured.as_ref()).is_some_and(|it| it.registry.is_some())
    }

    fn listed(&self, id: i16) -> Option<&ShardSettings> {
        self.configured.as_ref()?.set.listed(id)
    }

    /// `None` while a move switches.
    fn endpoints(&self, set: &str, id: i16) -> Result<Option<ShardSettings>, Error> {
        let (Some(configured), Some(record)) = (&self.configured, self.records.get(&id)) else {
            let listed = self.listed(id).ok_or_else(|| unknown_shard(set, id))?;
            return Ok(Some(listed.clone()));
        };
        record.check_serving(set)?;
        let endpoints = (!record.is_paused).then(|| configured.set.endpoints_of(record));
        endpoints.transpose()
    }
}

impl Locator for Directory {
    fn limits(&self) -> Option<(Option<Duration>, usize)> {
        let state = self.state.read();
        let servers = state.configured.iter().flat_map(|it| &it.set.servers);
        let limits = servers.map(|it| (it.write.call_timeout, it.write.max_waiting_calls));
        limits.max_by_key(|(time, _)| time.unwrap_or(Duration::MAX))
    }

    fn locate<'a>(&'a self, id: i16, routes: &'a Arc<Routes>) -> BoxFuture<'a, Result<(), Error>> {
        self.find(id, routes).boxed()
    }

    fn catch_up(&self) -> BoxFuture<'_, ()> {
        let briefly = async {
            if !self.poller.is_failing() {
                _ = timeout(PATIENCE, self.poller.refresh(&self.own)).await;
            }
        };
        briefly.boxed()
    }
}

impl Follower for Directory {
    fn source(&self) -> Option<(Database, String)> {
        let database = self.state.read().configured.as_ref()?.registry.clone()?;
        Some((database, self.name.clone()))
    }

    fn take(&self, rows: Vec<TenantRecord>, is_all: bool) {
        let state = &mut *self.state.write();
        if !state.has_registry() {
            return;
        }
        let is_first = !std::mem::replace(&mut state.has_read_registry, true);
        let mut changed = Vec::from_iter(rows.iter().map(|row| row.shard));
        if is_all {
            changed.extend(std::mem::take(&mut state.records).into_keys());
            state.by_name.clear();
        }
        for row in rows {
            let (id, name) = (row.shard, row.name.clone());
            let old = state.records.insert(id, row).map(|old| old.name);
            // Another row of this read may have taken the old name over.
            if let Some(old) = old.filter(|old| state.by_name.get(old) == Some(&id)) {
                state.by_name.remove(&old);
            }
            state.by_name.insert(name, id);
        }
        if is_first || !changed.is_empty() {
            self.reroute(state, changed);
        }
    }

    /// Without a route, a shard's next call starts the reads again. A listing waits for the first.
    fn lose_touch(&self) {
        let state = &mut *self.state.write();
        if state.has_registry() {
            state.has_read_registry = false;
            for (id, routes) in std::mem::take(&mut state.routed) {
                self.point(state, id, &routes, None);
            }
        }
    }
}
