//! The reminder tables in memory.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::Reminder;
#[cfg(feature = "storage")]
use super::reminder::Change;
use super::reminder::{Changes, Row};
use super::ring::Hashes;
use crate::base::time::unix_ms;
use crate::memory::{Memory, Service};
use crate::{Error, Etag, GrainId};
#[cfg(feature = "storage")]
use crate::{ErrorKind, memory::Tables};

#[derive(Clone, Debug)]
pub(super) struct MemoryTables {
    memory: Memory,
    owner: Owner,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Owner {
    shard_set: String,
    service_id: String,
}

/// One service's rows in one shard.
#[derive(Default)]
struct Rows {
    by_grain: HashMap<GrainId, HashMap<String, Row>>,
    /// Every write's grain and name, in order. A cursor is a position here, as milliseconds.
    written: Vec<(GrainId, String)>,
}

impl Rows {
    fn get(&self, grain: &GrainId, name: &str) -> Option<&Row> {
        self.by_grain.get(grain)?.get(name)
    }

    fn all(&self) -> impl Iterator<Item = &Row> {
        self.by_grain.values().flat_map(HashMap::values)
    }

    fn write(&mut self, new: &Reminder, keep_existing: bool) -> Reminder {
        let named = self.by_grain.entry(new.grain.clone()).or_default();
        if let Some(row) = named.get(&new.name).filter(|_| keep_existing) {
            return row.reminder.clone();
        }
        let row = Row {
            reminder: new.clone(),
            ticked_at: None,
        };
        named.insert(new.name.clone(), row);
        self.written.push((new.grain.clone(), new.name.clone()));
        new.clone()
    }

    fn remove(&mut self, grain: &GrainId, name: &str, etag: Etag) -> bool {
        let matches = |row: &Row| row.reminder.etag == etag;
        (self.by_grain.get_mut(grain))
            .filter(|named| named.get(name).is_some_and(matches))
            .is_some_and(|named| named.remove(name).is_some())
    }
}

impl MemoryTables {
    pub fn new(memory: &Memory, set: &str, service_id: &str) -> Self {
        Self {
            memory: memory.clone(),
            owner: Owner {
                shard_set: set.to_owned(),
                service_id: service_id.to_owned(),
            },
        }
    }

    pub async fn write(
        &self,
        shard: i16,
        new: &Reminder,
        keep_existing: bool,
    ) -> Result<Reminder, Error> {
        self.change(shard, |rows| rows.write(new, keep_existing))
            .await
    }

    pub async fn remove(
        &self,
        shard: i16,
        grain: &GrainId,
        name: &str,
        etag: Etag,
    ) -> Result<bool, Error> {
        self.change(shard, |rows| rows.remove(grain, name, etag))
            .await
    }

    pub async fn ticked(&self, shard: i16, of: &Reminder, due: SystemTime) -> Result<(), Error> {
        let ticked = |rows: &mut Rows| {
            let row = (rows.by_grain.get_mut(&of.grain)).and_then(|named| named.get_mut(&of.name));
            if let Some(row) = row.filter(|row| row.reminder.etag == of.etag) {
                row.ticked_at = row.ticked_at.max(Some(due));
            }
        };
        self.change(shard, ticked).await
    }

    pub async fn of_grain(
        &self,
        shard: i16,
        grain: &GrainId,
        only_name: Option<&str>,
    ) -> Result<Vec<Row>, Error> {
        let is_wanted = |row: &&Row| only_name.is_none_or(|name| name == row.reminder.name);
        let select = |rows: &Rows| {
            let rows = rows
                .by_grain
                .get(grain)
                .into_iter()
                .flat_map(HashMap::values);
            rows.filter(is_wanted).cloned().collect()
        };
        self.select(shard, select).await
    }

    pub async fn in_ranges(&self, shard: i16, hashes: &Hashes) -> Result<Vec<Row>, Error> {
        Ok(self.changes(shard, hashes, None, |_| true).await?.rows)
    }

    pub async fn changes(
        &self,
        shard: i16,
        hashes: &Hashes,
        since: Option<SystemTime>,
        wanted: impl Fn(&Row) -> bool + Send + Sync,
    ) -> Result<Changes, Error> {
        let is_in = |row: &&Row| hashes.holds(&row.reminder.grain) && wanted(row);
        let select = |rows: &Rows| Changes {
            rows: match since {
                None => rows.all().filter(is_in).cloned().collect(),
                Some(since) => {
                    let keys = rows.written.iter().skip(unix_ms(since) as usize);
                    let keys = keys.collect::<HashSet<_>>().into_iter();
                    let written = keys.filter_map(|(grain, name)| rows.get(grain, name));
                    written.filter(is_in).cloned().collect()
                }
            },
            cursor: UNIX_EPOCH + Duration::from_millis(rows.written.len() as u64),
        };
        self.select(shard, select).await
    }

    pub async fn etags(
        &self,
        shard: i16,
        of: &[Arc<Reminder>],
    ) -> Result<Vec<Option<Etag>>, Error> {
        let select = |rows: &Rows| {
            let rows = of.iter().map(|it| rows.get(&it.grain, &it.name));
            rows.map(|row| Some(row?.reminder.etag)).collect()
        };
        self.select(shard, select).await
    }

    pub async fn clear(&self, shard: i16) -> Result<(), Error> {
        self.change(shard, |rows| rows.by_grain.clear()).await
    }

    async fn select<R>(&self, shard: i16, select: impl FnOnce(&Rows) -> R) -> Result<R, Error> {
        self.memory.check_shard(&self.owner.shard_set, shard)?;
        let read = |all: &HashMap<Owner, Rows>| {
            Ok(select(all.get(&self.owner).unwrap_or(&Rows::default())))
        };
        self.memory
            .read(Service::Reminders, Some(shard), read)
            .await
    }

    async fn change<R>(&self, shard: i16, change: impl FnOnce(&mut Rows) -> R) -> Result<R, Error> {
        self.memory.check_shard(&self.owner.shard_set, shard)?;
        let write =
            |all: &mut HashMap<Owner, Rows>| Ok(change(all.entry(self.owner.clone()).or_default()));
        self.memory
            .write(Service::Reminders, Some(shard), write)
            .await
    }
}

/// Within a unit of work.
#[cfg(feature = "storage")]
impl MemoryTables {
    pub fn check(
        &self,
        tables: &mut Tables<'_>,
        change: Change,
        of: &Reminder,
    ) -> Result<(), Error> {
        let stored = self.rows(tables).get(&of.grain, &of.name);
        if change == Change::Unregister && stored.is_some_and(|row| row.reminder.etag != of.etag) {
            let message = "the reminder has been replaced since it was read";
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        Ok(())
    }

    pub fn apply(&self, tables: &mut Tables<'_>, change: Change, of: &Reminder) {
        let rows = self.rows(tables);
        match change {
            Change::Register | Change::Ensure => _ = rows.write(of, change == Change::Ensure),
            Change::Unregister => _ = rows.remove(&of.grain, &of.name, of.etag),
        }
    }

    fn rows<'t>(&self, tables: &'t mut Tables<'_>) -> &'t mut Rows {
        let all = tables.get::<HashMap<Owner, Rows>>();
        all.entry(self.owner.clone()).or_default()
    }
}
