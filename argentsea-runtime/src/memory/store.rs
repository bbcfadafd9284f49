//! The tables of every service, and the requests that reach them.

use std::any::{Any, TypeId};
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use tokio::sync::watch;

use super::fault::{Fault, Moment, Service};
use crate::base::clock::Clock;
use crate::base::error::{Error, ErrorKind, Reach};
use crate::client::{Client, Extensions};
use crate::config::{Config, ShardSetSettings, Stage, TenantRecord, unknown_shard};

/// The contents of a common database and of tenants' databases. Clones share them.
///
/// Nothing is retried, so an injected [`Fault`] is what the caller sees once retries have run out.
#[derive(Clone)]
pub struct Memory {
    shared: Arc<Shared>,
    /// Without one, every shard and every storage provider exists.
    config: Option<Arc<Config>>,
}

struct Shared {
    clock: Clock,
    contents: Mutex<Contents>,
    healed: watch::Sender<()>,
    /// Is marked when the registry changes.
    registered: watch::Sender<()>,
    /// What all clients of this memory share.
    extensions: Extensions,
}

#[derive(Default)]
struct Contents {
    tables: HashMap<(TypeId, Option<i16>), Box<dyn Any + Send>>,
    registry: BTreeMap<i16, TenantRecord>,
    faults: Vec<Fault>,
    requests: HashMap<Service, u64>,
    commits: HashMap<(Service, Option<i16>), u64>,
}

impl Client {
    /// A client that keeps everything in a new [`Memory`], on a [manual](Clock::manual) clock.
    ///
    /// It has every shard and a storage provider of every name. It runs no [`Call`](crate::Call).
    pub fn in_memory() -> Self {
        Memory::new().client()
    }

    /// The memory behind a client that has no databases.
    pub fn memory(&self) -> Option<&Memory> {
        self.extensions.setting()
    }
}

impl Memory {
    /// Empty memory with every shard, of which 0 is the default, and every storage provider.
    pub fn new() -> Self {
        let shared = Arc::new(Shared {
            clock: Clock::manual(),
            contents: Mutex::default(),
            healed: watch::Sender::new(()),
            registered: watch::Sender::new(()),
            extensions: Extensions::default(),
        });
        Self {
            shared,
            config: None,
        }
    }

    /// The same memory with only the shards, storage providers and cluster ids of `config`, and
    /// the limits of its dialects. None of its servers is contacted.
    pub fn with_config(&self, config: Config) -> Result<Self, Error> {
        config.validate()?;
        Ok(Self {
            shared: self.shared.clone(),
            config: Some(Arc::new(config)),
        })
    }

    /// A new client of this memory, as another process would have. All share one manual clock.
    pub fn client(&self) -> Client {
        let config = Config::without_databases(self.config());
        let mut client = Client::assemble(config).expect("only databases can be refused");
        client.extensions.set(self.clone());
        client.with_clock(self.shared.clock.clone())
    }

    /// Adds a fault. Of several that match a request, the earliest applies.
    pub fn inject(&self, fault: Fault) {
        self.contents().faults.push(fault);
    }

    /// Removes every fault, and lets stalled requests go on.
    pub fn heal(&self) {
        let mut contents = self.contents();
        contents.faults.clear();
        self.shared.healed.send_replace(());
    }

    /// How many requests a service has made, whatever became of them.
    pub fn requests(&self, service: Service) -> u64 {
        self.contents().requests.get(&service).map_or(0, |n| *n)
    }

    /// How many of a service's writes have committed on a shard or, for `None`, in single databases.
    pub fn commits(&self, service: Service, shard: Option<i16>) -> u64 {
        let contents = self.contents();
        contents.commits.get(&(service, shard)).map_or(0, |n| *n)
    }
}

/// What services use. Each keeps its rows in a type of its own, `T`, of which every database has
/// one. A `shard` of `None` is the common database.
impl Memory {
    pub(crate) fn config(&self) -> Option<&Config> {
        self.config.as_deref()
    }

    pub(crate) fn extensions(&self) -> &Extensions {
        &self.shared.extensions
    }

    /// The shard of grains that have no `ShardKey`.
    pub(crate) fn default_shard(&self, set: &str) -> Option<i16> {
        match self.config() {
            Some(_) => self.shard_set(set)?.default_shard,
            None => Some(0),
        }
    }

    /// The shards that take calls, in ascending order. Without a configuration: the default, the
    /// registered ones and those used so far.
    pub(crate) fn shards(&self, set: &str) -> Vec<i16> {
        let contents = self.contents();
        let mut ids = BTreeSet::new();
        if self.config().is_some() {
            let shards = self.shard_set(set).into_iter().flat_map(|set| &set.shards);
            ids.extend(shards.map(|shard| shard.id));
        } else {
            ids.extend((contents.tables.keys().filter_map(|(_, shard)| *shard)).chain([0]));
        }
        ids.extend(contents.registry.keys().filter(|_| self.has_registry(set)));
        ids.retain(|id| (contents.registry.get(id)).is_none_or(|it| it.stage == Stage::Active));
        Vec::from_iter(ids)
    }

    /// Fails if there is a configuration, and neither it nor the registry has the shard.
    pub(crate) fn check_shard(&self, set: &str, id: i16) -> Result<(), Error> {
        let is_listed = self
            .shard_set(set)
            .is_some_and(|it| it.listed(id).is_some());
        let is_registered = || self.has_registry(set) && self.tenant(id).is_some();
        match self.config.is_none() || is_listed || is_registered() {
            true => Ok(()),
            false => Err(unknown_shard(set, id)),
        }
    }

    pub(crate) fn has_registry(&self, set: &str) -> bool {
        self.config.is_none()
            || self
                .shard_set(set)
                .is_some_and(ShardSetSettings::has_registry)
    }

    pub(crate) fn tenant(&self, id: i16) -> Option<TenantRecord> {
        self.contents().registry.get(&id).cloned()
    }

    pub(crate) fn tenants(&self) -> Vec<TenantRecord> {
        Vec::from_iter(self.contents().registry.values().cloned())
    }

    /// A tenant that is deleted loses its tables.
    pub(crate) fn register(&self, tenant: TenantRecord) {
        let mut contents = self.contents();
        if tenant.stage == Stage::Deleted {
            (contents.tables).retain(|(_, shard), _| *shard != Some(tenant.shard));
        }
        contents.registry.insert(tenant.shard, tenant);
        self.shared.registered.send_replace(());
    }

    #[cfg(all(feature = "cluster", feature = "journal"))]
    pub(crate) fn registry_changes(&self) -> watch::Receiver<()> {
        self.shared.registered.subscribe()
    }

    pub(crate) fn shard_set(&self, name: &str) -> Option<&ShardSetSettings> {
        self.config()?
            .shard_sets()
            .iter()
            .find(|set| set.name == name)
    }

    /// One request that changes nothing.
    pub(crate) async fn read<T: Any + Default + Send, R>(
        &self,
        service: Service,
        shard: Option<i16>,
        read: impl FnOnce(&T) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.arrive(service, shard, Moment::Read).await?;
        read(self.contents().table(shard)).map_err(|error| refused(error, shard))
    }

    /// One transaction. If `write` fails, it must have changed nothing.
    pub(crate) async fn write<T: Any + Default + Send, R>(
        &self,
        service: Service,
        shard: Option<i16>,
        write: impl FnOnce(&mut T) -> Result<R, Error>,
    ) -> Result<R, Error> {
        let write = |tables: &mut Tables<'_>| write(tables.get());
        self.transact(&[service], shard, write).await
    }

    /// The same over the tables of several services. It counts for each, and suffers the faults of each.
    pub(crate) async fn transact<R>(
        &self,
        services: &[Service],
        shard: Option<i16>,
        write: impl FnOnce(&mut Tables<'_>) -> Result<R, Error>,
    ) -> Result<R, Error> {
        for &service in services {
            self.arrive(service, shard, Moment::BeforeCommit).await?;
        }
        let reply = {
            let contents = &mut *self.contents();
            let reply = write(&mut Tables {
                contents,
                shard,
                scratch: HashMap::new(),
            });
            let reply = reply.map_err(|error| refused(error, shard))?;
            for &service in services {
                *contents.commits.entry((service, shard)).or_default() += 1;
            }
            reply
        };
        for &service in services {
            self.suffer(service, shard, Moment::AfterCommit).await?;
        }
        Ok(reply)
    }

    pub(crate) fn is_same(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.shared, &other.shared)
    }

    async fn arrive(&self, service: Service, shard: Option<i16>, at: Moment) -> Result<(), Error> {
        *self.contents().requests.entry(service).or_default() += 1;
        // Lets other tasks in, as a round trip does.
        tokio::task::yield_now().await;
        self.suffer(service, shard, at).await?;
        let contents = self.contents();
        let tenant = shard.and_then(|id| contents.registry.get(&id));
        let set = self
            .config()
            .map_or("Default", |it| &it.cluster().shard_set);
        tenant.map_or(Ok(()), |it| it.check_serving(set))
    }

    async fn suffer(&self, service: Service, shard: Option<i16>, at: Moment) -> Result<(), Error> {
        let (stalls, mut healed) = {
            let mut contents = self.contents();
            let mut faults = contents.faults.iter_mut();
            let Some(stalls) = faults.find_map(|fault| fault.strike(service, shard, at)) else {
                return Ok(());
            };
            (stalls, self.shared.healed.subscribe())
        };
        if stalls {
            let _ = healed.changed().await;
            return Ok(());
        }
        let error = Error::new(ErrorKind::Unavailable, "an injected fault").with_transient(true);
        Err(match at {
            Moment::AfterCommit => refused(error, shard).with_reach(Reach::Unknown),
            _ => refused(error, shard),
        })
    }

    fn contents(&self) -> MutexGuard<'_, Contents> {
        (self.shared.contents.lock()).unwrap_or_else(PoisonError::into_inner)
    }
}

/// One database's tables, within a transaction.
pub(crate) struct Tables<'m> {
    contents: &'m mut Contents,
    shard: Option<i16>,
    #[cfg_attr(not(feature = "storage"), allow(dead_code))]
    scratch: HashMap<TypeId, Box<dyn Any + Send>>,
}

impl Tables<'_> {
    /// A table, with a value that lasts only for this transaction.
    #[cfg(feature = "storage")]
    pub fn with_scratch<T: Any + Default + Send, U: Any + Default + Send>(
        &mut self,
    ) -> (&mut T, &mut U) {
        let scratch = self.scratch.entry(TypeId::of::<U>());
        let scratch = scratch
            .or_insert_with(|| Box::new(U::default()))
            .downcast_mut();
        let table = self.contents.table(self.shard);
        (table, scratch.expect("values are filed by their type"))
    }

    pub fn get<T: Any + Default + Send>(&mut self) -> &mut T {
        self.contents.table(self.shard)
    }
}

impl Contents {
    fn table<T: Any + Default + Send>(&mut self, shard: Option<i16>) -> &mut T {
        self.tables
            .entry((TypeId::of::<T>(), shard))
            .or_insert_with(|| Box::new(T::default()))
            .downcast_mut()
            .expect("tables are filed by their type")
    }
}

fn refused(error: Error, shard: Option<i16>) -> Error {
    let error = error.with_reach(Reach::Undone);
    match shard {
        Some(id) => error.with_context(format_args!("shard {id} in memory")),
        None => error.with_context("the common database in memory"),
    }
}

impl Default for Memory {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").finish_non_exhaustive()
    }
}
