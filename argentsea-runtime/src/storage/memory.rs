//! Grain storage in memory, with the etag protocol and the limits of the state's routines.

use std::collections::HashMap;

use argentsea_catalog::Dialect;

use super::GrainState;
use super::etag::Version;
use super::key_equality::{Equality, KeyParams};
use super::snapshot::{Columns, Outgoing, Recording, Remembered, Routines};
use super::state::wrong_provider;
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

        let record = record.as_ref();
        let state = record.map(|record| routines.hydrate(record));
        Ok(Found {
            state: state.transpose().map_err(|unread| unread.error)?,
            version: Version::new(etag, record.is_some()),
            remembered: record.map(Remembered::of_record::<S>).unwrap_or_default(),
        })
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
        Ok(MemoryChange {
            memory: self.memory.clone(),
            name: S::info().name,
            plan,
            record: record.transpose()?,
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
        let is_checked = |dialect: &Dialect| info.read.plan(*dialect).is_some();
        let (place, dialect) = configured.unwrap_or_else(|| {
            (
                "",
                Dialect::ALL
                    .into_iter()
                    .find(is_checked)
                    .unwrap_or(Dialect::Postgres),
            )
        });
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
    remembered: Remembered,
    expected: Option<Etag>,
    etag: Etag,
}

impl MemoryChange {
    pub fn identity(&self) -> (&'static str, String) {
        let (.., table, key) = &self.location.address;
        (table, key.clone())
    }

    pub fn check(&self, rows: &Rows) -> Result<(), Error> {
        let Location { address, .. } = &self.location;
        if self.location.has_etag && rows.etags.get(address).copied() != self.expected {
            let message = format_args!(
                "the record of `{}` has changed since it was read",
                self.name
            );
            return Err(Error::conflict(message));
        }
        Ok(())
    }

    pub fn apply(&self, rows: &mut Rows) {
        let address = self.location.address.clone();
        // A state without etags changes the record as plain SQL would, which others must notice.
        rows.etags.insert(address.clone(), self.etag);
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
        let write = |rows: &mut Rows| self.check(rows).map(|()| self.apply(rows));
        (self
            .memory
            .write(Service::Storage, self.location.shard, write))
        .await
    }

    /// Once it has committed: the new version, and what the handle is to remember.
    pub fn into_result(self) -> (Version, Remembered) {
        let etag = self.location.has_etag.then_some(self.etag);
        (Version::new(etag, self.record.is_some()), self.remembered)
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

fn plan<S: GrainState>(
    operation: &'static Operation,
    dialect: Dialect,
) -> Result<&'static Plan, Error> {
    operation.plan(dialect).ok_or_else(|| {
        let message = format_args!("`{}` was not checked for {dialect}", S::SHAPE.name);
        Error::new(ErrorKind::Usage, message)
    })
}
