//! Grain storage in memory, with the etag protocol and the limits of the state's routines.

use std::collections::HashMap;

use argentsea_catalog::Dialect;

use super::GrainState;
use super::etag::Version;
use super::key_equality::{Equality, KeyParams};
use super::rules::ledger::{Counts, Entries, Ledger};
use super::search::{self, Entry, Search, Tenants};
use super::snapshot::{Columns, Outgoing, Recording, Remembered, Routines, Snapshot};
use super::state::{usual_dialect, wrong_provider};
use super::store::Found;
use crate::base::error::{Error, ErrorKind};
use crate::base::etag::Etag;
use crate::base::key::GrainKey;
use crate::config::{StorageSettings, StorageTarget};
use crate::driver::Step;
use crate::mapping::{Operation, Plan};
use crate::memory::{Memory, Service};
use crate::unit::Place;

/// A provider's part of a [`Memory`].
pub(super) struct MemoryTables {
    memory: Memory,
    /// Without a configuration, a provider takes every key.
    settings: Option<StorageSettings>,
}

/// A database or shard set, a shard, what identifies a state's records, and a key.
type RecordId = (String, Option<i16>, &'static str, String);

#[derive(Default)]
pub(super) struct Rows {
    etags: HashMap<RecordId, Etag>,
    records: HashMap<RecordId, Columns>,
    /// What each record of a generated table has in its indexes.
    entries: HashMap<RecordId, Entries>,
    ledger: Ledger,
}

/// Where one record is stored.
struct Location {
    dialect: Dialect,
    shard: Option<i16>,
    address: RecordId,
    has_etag: bool,
}

impl MemoryTables {
    pub fn new(memory: &Memory, settings: Option<&StorageSettings>) -> Self {
        Self {
            memory: memory.clone(),
            settings: settings.cloned(),
        }
    }

    pub(super) async fn read<S: GrainState>(&self, key: &S::Key) -> Result<Found<S>, Error> {
        let location = self.location::<S>(key)?;
        let routines = location.routines::<S>(key)?;
        let (plan, params) = (routines.read, &KeyParams::<S>(key));
        Recording::of(Step { plan, params }, location.shard)?;
        let find = |tables: &Rows| {
            let etag = tables
                .etags
                .get(&location.address)
                .filter(|_| location.has_etag);
            let record = tables.records.get(&location.address);
            Ok((record.map(|it| it.snapshot(routines.write)), etag.copied()))
        };
        let (record, etag) = self
            .memory
            .read(Service::Storage, location.shard, find)
            .await?;
        found(&routines, record.as_ref(), etag)
    }

    pub(super) fn databases<S: GrainState>(
        &self,
        tenants: Tenants,
    ) -> Result<(Dialect, Vec<Option<i16>>), Error> {
        let shards = match (
            tenants,
            self.settings.as_ref().map(|it| (&it.target, &it.name)),
        ) {
            (Tenants::None, _) => vec![None],
            (Tenants::One(shard), _) => vec![Some(shard)],
            (Tenants::All, Some((StorageTarget::Database(_), name))) => {
                return Err(wrong_provider::<S>(name));
            }
            (Tenants::All, Some((StorageTarget::ShardSet(set), _))) => {
                self.memory.shards(set).into_iter().map(Some).collect()
            }
            (Tenants::All, None) => self.memory.shards("").into_iter().map(Some).collect(),
        };
        let configured = shards.first().map(|shard| self.configured::<S>(*shard));
        let dialect = configured
            .transpose()?
            .flatten()
            .map(|(_, dialect)| dialect);
        Ok((dialect.unwrap_or_else(usual_dialect::<S>), shards))
    }

    pub(super) async fn search<S: GrainState>(
        &self,
        search: &Search<S>,
        shard: Option<i16>,
    ) -> Result<Vec<Entry<S>>, Error> {
        let (info, dialect) = (S::info(), search.dialect);
        let (read, write) = (
            plan::<S>(&info.read, dialect)?,
            plan::<S>(&info.write, dialect)?,
        );
        let (plan, params) = (search.plan, &search.params(shard));
        Recording::of(Step { plan, params }, shard)?;
        let place = self.configured::<S>(shard)?.map_or("", |(name, _)| name);
        let table = (place, info.protocols[dialect as usize].record_name);
        let find = |rows: &Rows| {
            let records = rows
                .records
                .iter()
                .filter(|(id, _)| (&*id.0, id.2) == table);
            let page = search::memory::find(search, (read, shard), records).into_iter();
            Ok(Vec::from_iter(page.map(|(position, id, record)| {
                let etag = rows.etags.get(id).filter(|_| info.etag[dialect as usize]);
                (position, record.snapshot(write), etag.copied())
            })))
        };
        let page = self.memory.read(Service::Storage, shard, find).await?;
        let entries = page.into_iter().map(|(position, snapshot, etag)| {
            let record = search.key(&position).and_then(|own| {
                let routines = Routines {
                    read,
                    write,
                    shard,
                    key: &own,
                };
                found(&routines, Some(&snapshot), etag).map(|found| (own, found))
            });
            Entry { position, record }
        });
        Ok(entries.collect())
    }

    /// A write of `state`, or a clear if there is none.
    pub(super) fn change<S: GrainState>(
        &self,
        key: &S::Key,
        state: Option<(&S, &Remembered)>,
        expected: Version,
    ) -> Result<MemoryChange, Error> {
        let location = self.location::<S>(key)?;
        let routines = location.routines::<S>(key)?;
        let outgoing =
            state.map(|(state, remembered)| Outgoing::new(&routines, state, remembered, None));
        let (plan, outgoing) = (routines.write, outgoing.transpose()?);
        let record =
            (outgoing.as_ref()).map(|params| Recording::of(Step { plan, params }, location.shard));
        let record = record.transpose()?;
        let protocol = &S::info().protocols[location.dialect as usize];
        let entries = record
            .as_ref()
            .filter(|_| protocol.is_generated)
            .map(|record| {
                let mut columns = Columns::default();
                columns.store(plan, &record.snapshot);
                let table = (&*location.address.0, protocol.record_name);
                Entries::of(
                    &columns,
                    table,
                    routines.read,
                    protocol.rules.map(|it| it.get()),
                )
            });
        Ok(MemoryChange {
            memory: self.memory.clone(),
            name: S::info().name,
            plan,
            record,
            entries,
            remembered: outgoing.map(Outgoing::into_remembered).unwrap_or_default(),
            location,
            expected: expected.etag,
            etag: Etag::fresh(),
        })
    }

    pub(super) fn place<S: GrainState>(&self, key: &S::Key) -> Result<Place, Error> {
        let (name, shard, ..) = self.location::<S>(key)?.address;
        Ok(Place::in_memory(&self.memory, &name, shard))
    }

    fn location<S: GrainState>(&self, key: &S::Key) -> Result<Location, Error> {
        let (info, shard) = (S::info(), key.shard_id());
        let configured = self.configured::<S>(shard)?;
        let (place, dialect) = configured.unwrap_or_else(|| ("", usual_dialect::<S>()));
        let (read, write) = (
            plan::<S>(&info.read, dialect)?,
            plan::<S>(&info.write, dialect)?,
        );
        let key = Equality::of::<S>(read, write)
            .address::<S>(key, dialect)?
            .key;
        let record_name = info.protocols[dialect as usize].record_name;
        Ok(Location {
            dialect,
            shard,
            address: (place.to_owned(), shard, record_name, key.into_string()),
            has_etag: info.etag[dialect as usize],
        })
    }

    /// The name and the dialect of what the provider is configured for, if it has the key's shard.
    fn configured<S: GrainState>(
        &self,
        shard: Option<i16>,
    ) -> Result<Option<(&str, Dialect)>, Error> {
        let (Some(settings), Some(config)) = (&self.settings, self.memory.config()) else {
            return Ok(None);
        };
        match (&settings.target, shard) {
            (StorageTarget::Database(key), None) => {
                let database = config.databases().iter().find(|one| one.key == *key);
                Ok(database.map(|database| (key.as_str(), database.write.dialect)))
            }
            (StorageTarget::ShardSet(name), Some(id)) => {
                self.memory.check_shard(name, id)?;
                let set = self.memory.shard_set(name);
                Ok(set.map(|set| (name.as_str(), set.dialect)))
            }
            _ => Err(wrong_provider::<S>(&settings.name)),
        }
    }
}

/// One write or clear.
pub(super) struct MemoryChange {
    memory: Memory,
    name: &'static str,
    location: Location,
    plan: &'static Plan,
    /// What a write stores.
    record: Option<Recording>,
    entries: Option<Entries>,
    remembered: Remembered,
    expected: Option<Etag>,
    etag: Etag,
}

impl MemoryChange {
    pub fn identity(&self) -> (&'static str, String) {
        let (.., table, key) = &self.location.address;
        (table, key.clone())
    }

    /// `staged` is what the transaction's earlier changes do to the indexes.
    pub fn check(&self, rows: &mut Rows, staged: &mut Counts) -> Result<(), Error> {
        let Location { address, .. } = &self.location;
        if self.location.has_etag && rows.etags.get(address).copied() != self.expected {
            let message = format_args!(
                "the record of `{}` has changed since it was read",
                self.name
            );
            return Err(Error::conflict(message));
        }
        (rows.ledger).check(staged, rows.entries.get(address), self.entries.as_ref())
    }

    pub fn apply(&self, rows: &mut Rows) {
        let address = self.location.address.clone();
        // A state without etags changes the record as plain SQL would, which others must notice.
        rows.etags.insert(address.clone(), self.etag);
        let before = rows.entries.remove(&address);
        rows.ledger.apply(before.as_ref(), self.entries.as_ref());
        rows.entries
            .extend(self.entries.clone().map(|it| (address.clone(), it)));
        match &self.record {
            Some(record) => {
                let columns = rows.records.entry(address).or_default();
                columns.store(self.plan, &record.snapshot);
            }
            None => drop(rows.records.remove(&address)),
        }
    }

    /// Commits it alone.
    pub async fn send(&self) -> Result<(), Error> {
        let write = |rows: &mut Rows| {
            self.check(rows, &mut Counts::default())
                .map(|()| self.apply(rows))
        };
        (self
            .memory
            .write(Service::Storage, self.location.shard, write))
        .await
    }

    /// Once it has committed: the new version, and what the handle is to remember.
    pub fn into_result(self) -> (Version, Remembered) {
        (self.version(), self.remembered)
    }

    pub fn version(&self) -> Version {
        let etag = self.location.has_etag.then_some(self.etag);
        Version::new(etag, self.record.is_some())
    }
}

impl Location {
    fn routines<'k, S: GrainState>(&self, key: &'k S::Key) -> Result<Routines<'k, S>, Error> {
        Ok(Routines {
            read: plan::<S>(&S::info().read, self.dialect)?,
            write: plan::<S>(&S::info().write, self.dialect)?,
            shard: self.shard,
            key,
        })
    }
}

fn found<S: GrainState>(
    routines: &Routines<'_, S>,
    record: Option<&Snapshot>,
    etag: Option<Etag>,
) -> Result<Found<S>, Error> {
    let state = record.map(|record| routines.hydrate(record));
    Ok(Found {
        state: state.transpose().map_err(|unread| unread.error)?,
        version: Version::new(etag, record.is_some()),
        remembered: record.map(Remembered::of_record::<S>).unwrap_or_default(),
    })
}

fn plan<S: GrainState>(
    operation: &'static Operation,
    dialect: Dialect,
) -> Result<&'static Plan, Error> {
    operation.plan(dialect).ok_or_else(|| {
        let message = format_args!("`{}` was not checked for {dialect}", S::SHAPE.name);
        Error::new(ErrorKind::Usage, message)
    })
}
