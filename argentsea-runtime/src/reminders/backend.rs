//! The requests that the reminder tables take, in tenants' databases or in memory.

use std::sync::Arc;
use std::time::SystemTime;

use super::Reminder;
use super::reminder::{Changes, Row};
use super::ring::Hashes;
use crate::backend::backend;
use crate::{Etag, GrainId};

backend! {
    /// One service's part of the tables.
    pub(super) enum Tables(super::sql::SqlTables, super::memory::MemoryTables);
    fn new(set: &str, service_id: &str);

    /// Returns what is stored afterwards.
    async fn write(shard: i16, new: &Reminder, keep_existing: bool) -> Reminder;
    async fn remove(shard: i16, grain: &GrainId, name: &str, etag: Etag) -> bool;
    async fn ticked(shard: i16, reminder: &Reminder, due: SystemTime) -> ();
    async fn of_grain(shard: i16, grain: &GrainId, only_name: Option<&str>) -> Vec<Row>;
    async fn in_ranges(shard: i16, hashes: &Hashes) -> Vec<Row>;
    /// All rows, or with `since` at least those written after that read. Rows that are not
    /// `wanted` are dropped as they arrive.
    async fn changes(
        shard: i16,
        hashes: &Hashes,
        since: Option<SystemTime>,
        wanted: impl Fn(&Row) -> bool + Send + Sync,
    ) -> Changes;
    /// For each reminder, the etag that is now stored under its grain and name.
    async fn etags(shard: i16, reminders: &[Arc<Reminder>]) -> Vec<Option<Etag>>;
    #[cfg(feature = "testing")]
    async fn clear(shard: i16) -> ();
}
