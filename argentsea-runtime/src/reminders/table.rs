//! The reminder tables of all tenants, as one service sees them.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use futures_util::future::join_all;

use super::backend::Tables;
use super::draft;
use super::reminder::{Changes, Row};
use super::ring::Hashes;
use super::{MissedTicks, Reminder};
use crate::GrainId;
use crate::backend::Tenants;
use crate::base::error::{Error, ErrorKind};
use crate::base::etag::Etag;
use crate::base::text::{MAX_ID_BYTES, MAX_NAME_BYTES, check_text};
use crate::client::Client;
use crate::notes::{Announcement, Topic};

/// With a service id and a name, this stays within PostgreSQL's limit for an index entry.
const MAX_GRAIN_ID_BYTES: usize = 1500;

/// One service's reminders in the tenants' databases, from [`Client::reminder_table`].
///
/// A reminder lives in its grain's tenant, or else in the default shard. Every request goes to the
/// write endpoint. Grains use [`Reminders`](super::Reminders), which also tells a local service.
#[derive(Clone)]
pub struct ReminderTable {
    client: Client,
    tenants: Tenants,
    tables: Tables,
    service_id: Arc<str>,
    is_stopped: Arc<AtomicBool>,
}

impl Client {
    /// The reminder table of the configured `ServiceId`. It is already started.
    pub fn reminder_table(&self) -> Result<ReminderTable, Error> {
        ReminderTable::new(self, &self.config().cluster().service_id)
    }
}

impl ReminderTable {
    fn new(client: &Client, service_id: &str) -> Result<Self, Error> {
        check_text("a service id", service_id, MAX_ID_BYTES)?;
        let config = client.config();
        let set = &config.cluster().reminder_shard_set;
        Ok(Self {
            client: client.clone(),
            tenants: Tenants::new(client, set)?,
            tables: Tables::new(client, set, service_id)?,
            service_id: service_id.into(),
            is_stopped: Arc::default(),
        })
    }

    /// The table of another service in the same databases.
    pub fn for_service(&self, service_id: &str) -> Result<Self, Error> {
        Self::new(&self.client, service_id)
    }

    /// Makes this table and its clones refuse new requests, as an engine does when it shuts down.
    pub fn stop(&self) {
        self.is_stopped.store(true, Ordering::Relaxed);
    }

    /// Takes requests again after a [`stop`](Self::stop).
    pub fn start(&self) {
        self.is_stopped.store(false, Ordering::Relaxed);
    }

    /// Stores a reminder in place of any with its grain and name, under a new etag.
    ///
    /// The start and the period are rounded down to the millisecond.
    pub async fn upsert(
        &self,
        grain: &GrainId,
        name: &str,
        start: SystemTime,
        period: Duration,
        missed_ticks: MissedTicks,
    ) -> Result<Reminder, Error> {
        let reminder = draft::periodic(grain, name, start, period, missed_ticks)?;
        let announcement = self.announce(&reminder).await?;
        let written = self.write(&reminder, false).await;
        announcement.finish(written.as_ref().err()).await;
        written
    }

    /// Tells the silos of a reminder that is about to be written.
    pub(super) async fn announce(&self, new: &Reminder) -> Result<Announcement, Error> {
        let (client, shard) = (&self.client, self.locate(&new.grain, &new.name)?);
        Ok((client.announce_to(&self.service_id, Topic::Reminders, shard, new.start)).await)
    }

    /// Returns what is stored afterwards.
    pub(super) async fn write(
        &self,
        new: &Reminder,
        keep_existing: bool,
    ) -> Result<Reminder, Error> {
        let shard = self.locate(&new.grain, &new.name)?;
        self.tables.write(shard, new, keep_existing).await
    }

    /// Deletes a reminder if it has `etag`, and tells whether it did.
    pub async fn remove(&self, grain: &GrainId, name: &str, etag: Etag) -> Result<bool, Error> {
        let shard = self.locate(grain, name)?;
        self.tables.remove(shard, grain, name, etag).await
    }

    /// Records that the tick which fell at `due` was delivered.
    pub(super) async fn ticked(&self, reminder: &Reminder, due: SystemTime) -> Result<(), Error> {
        let shard = self.shard_of(&reminder.grain)?;
        self.tables.ticked(shard, reminder, due).await
    }

    /// One reminder, if there is one.
    pub async fn read_row(&self, grain: &GrainId, name: &str) -> Result<Option<Reminder>, Error> {
        let mut rows = self.rows_of(grain, Some(name)).await?;
        Ok(rows.pop().map(|row| row.reminder))
    }

    /// A grain's reminders, in order of name.
    pub async fn read_grain(&self, grain: &GrainId) -> Result<Vec<Reminder>, Error> {
        self.rows_of(grain, None).await.map(in_order)
    }

    pub(super) async fn rows_of(
        &self,
        grain: &GrainId,
        only_name: Option<&str>,
    ) -> Result<Vec<Row>, Error> {
        let shard = self.locate(grain, only_name.unwrap_or_default())?;
        self.tables.of_grain(shard, grain, only_name).await
    }

    /// [`read_tenant_range`](Self::read_tenant_range) in every tenant at once, by shard. Each
    /// succeeds or fails on its own.
    pub async fn read_range(
        &self,
        begin: u32,
        end: u32,
    ) -> Result<BTreeMap<i16, Result<Vec<Reminder>, Error>>, Error> {
        let read = async |shard| (shard, self.read_tenant_range(shard, begin, end).await);
        let reads = Vec::from_iter(self.shards().await?.into_iter().map(read));
        Ok(join_all(reads).await.into_iter().collect())
    }

    /// One tenant's reminders whose grain's [hash](GrainId::stable_hash) is above `begin` and at
    /// most `end`, in order of grain and name. Unless `begin < end` the range wraps around, so
    /// equal bounds select them all.
    pub async fn read_tenant_range(
        &self,
        shard: i16,
        begin: u32,
        end: u32,
    ) -> Result<Vec<Reminder>, Error> {
        let hashes = Hashes::of([(begin, end)]);
        self.check_started()?;
        self.tables.in_ranges(shard, &hashes).await.map(in_order)
    }

    /// All rows, or with `since` at least those written after that read. Rows that are not
    /// `wanted` are dropped as they arrive.
    pub(super) async fn changes(
        &self,
        shard: i16,
        hashes: &Hashes,
        since: Option<SystemTime>,
        wanted: impl Fn(&Row) -> bool + Send + Sync,
    ) -> Result<Changes, Error> {
        self.check_started()?;
        self.tables.changes(shard, hashes, since, wanted).await
    }

    /// For each reminder, the etag that is now stored under its grain and name. It fails while the
    /// tenant's reminders are held.
    pub(super) async fn etags(
        &self,
        shard: i16,
        reminders: &[Arc<Reminder>],
    ) -> Result<Vec<Option<Etag>>, Error> {
        self.check_started()?;
        self.tenants.check_running(shard).await?;
        self.tables.etags(shard, reminders).await
    }

    /// Deletes this service's reminders in every tenant.
    #[cfg(feature = "testing")]
    pub async fn clear(&self) -> Result<(), Error> {
        for shard in self.shards().await? {
            self.tables.clear(shard).await?;
        }
        Ok(())
    }

    async fn shards(&self) -> Result<Vec<i16>, Error> {
        self.check_started()?;
        self.tenants.all().await
    }

    /// The tenants whose reminders fire.
    pub(super) fn running_shards(&self) -> Result<Vec<i16>, Error> {
        self.check_started()?;
        Ok(self.tenants.running())
    }

    pub(super) fn shard_of(&self, grain: &GrainId) -> Result<i16, Error> {
        self.tenants.of_grain(grain, "reminders")
    }

    #[cfg(feature = "storage")]
    pub(super) fn service_id(&self) -> &str {
        &self.service_id
    }

    #[cfg(all(feature = "storage", feature = "testing"))]
    pub(super) fn in_memory(&self) -> Option<&super::memory::MemoryTables> {
        match &self.tables {
            Tables::Memory(tables) => Some(tables),
            Tables::Sql(_) => None,
        }
    }

    pub(super) fn locate(&self, grain: &GrainId, name: &str) -> Result<i16, Error> {
        self.check_started()?;
        check_text("a reminder's grain id", grain.as_str(), MAX_GRAIN_ID_BYTES)?;
        check_text("a reminder's name", name, MAX_NAME_BYTES)?;
        self.shard_of(grain)
    }

    fn check_started(&self) -> Result<(), Error> {
        if self.is_stopped.load(Ordering::Relaxed) {
            return Err(Error::new(
                ErrorKind::Usage,
                "the reminder table is stopped",
            ));
        }
        Ok(())
    }
}

fn in_order(rows: Vec<Row>) -> Vec<Reminder> {
    let mut reminders = Vec::from_iter(rows.into_iter().map(|row| row.reminder));
    reminders.sort_unstable_by(|a, b| (&a.grain, &a.name).cmp(&(&b.grain, &b.name)));
    reminders
}

impl fmt::Debug for ReminderTable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ReminderTable({:?})", self.service_id)
    }
}
