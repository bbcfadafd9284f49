//! The calls to the shipped reminder routines.

use std::time::{Duration, SystemTime};

use super::reminder::Row;
use super::ring::Hashes;
use super::{MissedTicks, Reminder};
use crate::error::{Error, Kind};
use crate::storage::Stored;
use crate::{Call, GrainId, Model};

#[derive(Model)]
pub(super) struct Owner<'a> {
    service_id: &'a str,
    grain_id: &'a str,
    grain_hash: i64,
}

impl<'a> Owner<'a> {
    pub fn new(service_id: &'a str, grain: &'a GrainId) -> Self {
        Self {
            service_id,
            grain_id: grain.as_str(),
            grain_hash: grain.stable_hash().into(),
        }
    }
}

#[derive(Model)]
pub(super) struct ReminderRow {
    grain_id: String,
    name: String,
    start_at: SystemTime,
    period_ms: i64,
    late_tick: bool,
    ticked_at: Option<SystemTime>,
    etag: Stored,
}

impl ReminderRow {
    pub fn read(self, shard: i16) -> Result<Row, Error> {
        let grain = self.grain_id.parse::<GrainId>().map_err(|cause| {
            let message = format_args!("the reminder table holds a malformed grain id: {cause}");
            Error::new(Kind::Value, message)
        })?;
        let reminder = Reminder {
            grain: grain.found_in(shard),
            name: self.name,
            start: self.start_at,
            // The table's constraint keeps it above zero.
            period: Duration::from_millis(self.period_ms.max(1).unsigned_abs()),
            missed_ticks: match self.late_tick {
                true => MissedTicks::DeliverOne,
                false => MissedTicks::Skip,
            },
            etag: self.etag.0,
        };
        Ok(Row {
            reminder,
            ticked_at: self.ticked_at,
        })
    }
}

#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "rdr.orleans_reminder_read_v1"),
    sqlserver(routine = "rdr.OrleansReminderReadV1"),
    returns = Vec<ReminderRow>,
    idempotent
)]
pub(super) struct ReadGrain<'a> {
    #[argentsea(flatten)]
    pub owner: Owner<'a>,
    pub only_name: Option<&'a str>,
}

#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "rdr.orleans_reminder_read_ranges_v1"),
    sqlserver(routine = "rdr.OrleansReminderReadRangesV1"),
    returns = Vec<ReminderRow>,
    idempotent
)]
pub(super) struct ReadRanges<'a> {
    service_id: &'a str,
    ranges: String,
}

impl<'a> ReadRanges<'a> {
    pub fn new(service_id: &'a str, hashes: &Hashes) -> Self {
        let ranges = (hashes.ranges().iter())
            .map(|range| format!(r#"{{"low":{},"high":{}}}"#, range.start(), range.end()));
        let ranges = format!("[{}]", Vec::from_iter(ranges).join(","));
        Self { service_id, ranges }
    }
}

#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_reminder_write_v1"),
    sqlserver(routine = "wtr.OrleansReminderWriteV1"),
    returns = ReminderRow,
    idempotent
)]
pub(super) struct Write<'a> {
    #[argentsea(flatten)]
    owner: Owner<'a>,
    name: &'a str,
    start_at: SystemTime,
    period_ms: i64,
    late_tick: bool,
    new_etag: Stored,
    keep_existing: bool,
}

impl<'a> Write<'a> {
    pub fn new(service_id: &'a str, reminder: &'a Reminder, keep_existing: bool) -> Self {
        Self {
            owner: Owner::new(service_id, &reminder.grain),
            name: &reminder.name,
            start_at: reminder.start,
            period_ms: reminder.period.as_millis().try_into().unwrap_or(i64::MAX),
            late_tick: reminder.missed_ticks == MissedTicks::DeliverOne,
            new_etag: Stored(reminder.etag),
            keep_existing,
        }
    }
}

#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_reminder_ticked_v1"),
    sqlserver(routine = "wtr.OrleansReminderTickedV1"),
    idempotent
)]
pub(super) struct Ticked<'a> {
    #[argentsea(flatten)]
    pub owner: Owner<'a>,
    pub name: &'a str,
    pub etag: Stored,
    pub ticked_at: SystemTime,
}

// Not idempotent: a retry that met its own commit would answer false.
#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_reminder_remove_v1"),
    sqlserver(routine = "wtr.OrleansReminderRemoveV1"),
    returns = bool
)]
pub(super) struct Remove<'a> {
    #[argentsea(flatten)]
    pub owner: Owner<'a>,
    pub name: &'a str,
    pub etag: Stored,
}

#[cfg(feature = "testing")]
#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_reminder_clear_v1"),
    sqlserver(routine = "wtr.OrleansReminderClearV1")
)]
pub(super) struct Clear<'a> {
    pub service_id: &'a str,
}
