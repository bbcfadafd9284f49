//! The reminder tables in tenants' databases, through the shipped routines.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

#[cfg(feature = "storage")]
use super::reminder::Change;
use super::reminder::{Changes, Row};
use super::ring::Hashes;
use super::{Cron, MissedTicks, Reminder};
use crate::backend::Tenants;
use crate::base::error::{Error, ErrorKind};
#[cfg(feature = "storage")]
use crate::exec::{Link, Statement};
use crate::mapping::StoredEtag;
use crate::{Call, Client, Endpoint, Etag, GrainId, Model, ShardSet, Tenant};

#[derive(Clone, Debug)]
pub(super) struct SqlTables {
    shards: ShardSet,
    service_id: String,
}

impl SqlTables {
    pub fn new(client: &Client, set: &str, service_id: &str) -> Result<Self, Error> {
        Ok(Self {
            shards: client.shard_set(set)?,
            service_id: service_id.to_owned(),
        })
    }

    pub async fn write(
        &self,
        shard: i16,
        new: &Reminder,
        keep_existing: bool,
    ) -> Result<Reminder, Error> {
        let call = Write::new(&self.service_id, new, keep_existing);
        let row = self.writer(shard)?.query(&call).await?;
        Ok(row.read(shard, &mut Crons::new())?.reminder)
    }

    pub async fn remove(
        &self,
        shard: i16,
        grain: &GrainId,
        name: &str,
        etag: Etag,
    ) -> Result<bool, Error> {
        let call = Remove {
            owner: Owner::new(&self.service_id, grain),
            name,
            etag: StoredEtag(etag),
        };
        self.writer(shard)?.query(&call).await
    }

    pub async fn ticked(
        &self,
        shard: i16,
        reminder: &Reminder,
        due: SystemTime,
    ) -> Result<(), Error> {
        let call = Ticked {
            owner: Owner::new(&self.service_id, &reminder.grain),
            name: &reminder.name,
            etag: StoredEtag(reminder.etag),
            ticked_at: due,
        };
        self.writer(shard)?.execute(&call).await
    }

    pub async fn of_grain(
        &self,
        shard: i16,
        grain: &GrainId,
        only_name: Option<&str>,
    ) -> Result<Vec<Row>, Error> {
        let owner = Owner::new(&self.service_id, grain);
        let call = ReadGrain { owner, only_name };
        let rows = self.writer(shard)?.query(&call).await?;
        let mut crons = Crons::new();
        rows.into_iter()
            .map(|row| row.read(shard, &mut crons))
            .collect()
    }

    pub async fn in_ranges(&self, shard: i16, hashes: &Hashes) -> Result<Vec<Row>, Error> {
        let call = ReadRanges::new(&self.service_id, hashes);
        let rows = self.writer(shard)?.query(&call).await?;
        Ok(rows.into_iter().filter_map(self.reader_of(shard)).collect())
    }

    pub async fn changes(
        &self,
        shard: i16,
        hashes: &Hashes,
        since: Option<SystemTime>,
        wanted: impl Fn(&Row) -> bool + Send + Sync,
    ) -> Result<Changes, Error> {
        let (mut rows, mut cursor, mut read) = (Vec::new(), None, self.reader_of(shard));
        let keep = |changed: ChangedRow| {
            cursor = Some(changed.read_at);
            rows.extend(changed.row.and_then(&mut read).filter(&wanted));
        };
        let ReadRanges { service_id, ranges } = ReadRanges::new(&self.service_id, hashes);
        let call = ReadChanges {
            service_id,
            ranges,
            since,
        };
        self.writer(shard)?.for_each(&call, keep).await?;
        let lacking = || Error::new(ErrorKind::Unreadable, "the reminders came without a time");
        let cursor = cursor.ok_or_else(lacking)?;
        Ok(Changes { rows, cursor })
    }

    /// One row that was written by hand must not silence the tenant's others.
    fn reader_of(&self, shard: i16) -> impl FnMut(ReminderRow) -> Option<Row> + use<> {
        let (tenants, mut crons) = (Tenants::Sql(self.shards.clone()), Crons::new());
        move |row| {
            (row.read_own(&tenants, shard, &mut crons))
                .inspect_err(|error| tracing::error!(shard, %error, "passing over a reminder"))
                .ok()
        }
    }

    pub async fn etags(
        &self,
        shard: i16,
        of: &[Arc<Reminder>],
    ) -> Result<Vec<Option<Etag>>, Error> {
        let keys = of.iter().enumerate().map(|(item, reminder)| {
            let Reminder { grain, name, .. } = &**reminder;
            serde_json::json!({
                "item": item, "grain": grain.as_str(), "hash": grain.stable_hash(), "name": name,
            })
        });
        let call = ReadEtags {
            service_id: &self.service_id,
            keys: serde_json::Value::from_iter(keys).to_string(),
        };
        let mut etags = vec![None; of.len()];
        for row in self.writer(shard)?.query(&call).await? {
            if let Some(etag) =
                (usize::try_from(row.item).ok()).and_then(|item| etags.get_mut(item))
            {
                *etag = Some(row.etag.0);
            }
        }
        Ok(etags)
    }

    #[cfg(feature = "testing")]
    pub async fn clear(&self, shard: i16) -> Result<(), Error> {
        let service_id = &*self.service_id;
        self.writer(shard)?.execute(&Clear { service_id }).await
    }

    fn writer(&self, shard: i16) -> Result<Endpoint<Tenant>, Error> {
        Ok(self.shards.shard(shard)?.writer())
    }
}

/// A change as part of a unit of work.
#[cfg(feature = "storage")]
pub(super) fn statement<'a>(
    link: &Link,
    service_id: &'a str,
    change: Change,
    reminder: &'a Reminder,
) -> Result<Statement<'a>, Error> {
    if change != Change::Unregister {
        let call = Write::new(service_id, reminder, change == Change::Ensure);
        return crate::unit::statement(link, call);
    }
    let call = Unregister {
        owner: Owner::new(service_id, &reminder.grain),
        name: &reminder.name,
        etag: StoredEtag(reminder.etag),
    };
    crate::unit::statement(link, call)
}

#[derive(Model)]
struct Owner<'a> {
    service_id: &'a str,
    grain_id: &'a str,
    grain_hash: i64,
}

impl<'a> Owner<'a> {
    fn new(service_id: &'a str, grain: &'a GrainId) -> Self {
        Self {
            service_id,
            grain_id: grain.as_str(),
            grain_hash: grain.stable_hash().into(),
        }
    }
}

/// The schedules of one read, by expression and time zone, so that its rows share them.
type Crons = HashMap<(String, String), Cron>;

#[derive(Model)]
struct ReminderRow {
    grain_id: String,
    name: String,
    start_at: SystemTime,
    period_ms: i64,
    cron: Option<String>,
    time_zone: Option<String>,
    late_tick: bool,
    ticked_at: Option<SystemTime>,
    etag: StoredEtag,
}

impl ReminderRow {
    /// Refuses the reminder of another tenant's grain.
    fn read_own(self, tenants: &Tenants, shard: i16, crons: &mut Crons) -> Result<Row, Error> {
        if !self.etag.0.marks_plain_key()
            && let Ok(grain) = self.grain_id.parse()
        {
            tenants.check_stored(&grain, shard)?;
        }
        self.read(shard, crons)
    }

    fn read(self, shard: i16, crons: &mut Crons) -> Result<Row, Error> {
        let grain = self.grain_id.parse::<GrainId>().map_err(|cause| {
            let message = format_args!("the reminder table holds a malformed grain id: {cause}");
            Error::new(ErrorKind::Unreadable, message)
        })?;
        let cron = self.cron.zip(self.time_zone);
        let cron = cron.map(|texts| read_cron(texts, crons)).transpose()?;
        let reminder = Reminder {
            grain: grain.found_in(shard),
            name: self.name,
            start: self.start_at,
            period: match cron {
                Some(_) => Duration::ZERO,
                // The table's constraint keeps it above zero.
                None => Duration::from_millis(self.period_ms.max(1).unsigned_abs()),
            },
            cron,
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

fn read_cron(texts: (String, String), crons: &mut Crons) -> Result<Cron, Error> {
    if let Some(cron) = crons.get(&texts) {
        return Ok(cron.clone());
    }
    let cron = Cron::new(&texts.0, &texts.1).map_err(|cause| {
        let message = format_args!("the reminder table holds a malformed schedule: {cause}");
        Error::new(ErrorKind::Unreadable, message)
    })?;
    crons.insert(texts, cron.clone());
    Ok(cron)
}

#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "rdr.orleans_reminder_read_v2"),
    sqlserver(routine = "rdr.OrleansReminderReadV2"),
    returns = Vec<ReminderRow>,
    idempotent
)]
struct ReadGrain<'a> {
    #[argentsea(flatten)]
    owner: Owner<'a>,
    only_name: Option<&'a str>,
}

#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "rdr.orleans_reminder_read_ranges_v2"),
    sqlserver(routine = "rdr.OrleansReminderReadRangesV2"),
    returns = Vec<ReminderRow>,
    idempotent
)]
struct ReadRanges<'a> {
    service_id: &'a str,
    ranges: String,
}

impl<'a> ReadRanges<'a> {
    fn new(service_id: &'a str, hashes: &Hashes) -> Self {
        let ranges = (hashes.ranges().iter())
            .map(|range| format!(r#"{{"low":{},"high":{}}}"#, range.start(), range.end()));
        let ranges = format!("[{}]", Vec::from_iter(ranges).join(","));
        Self { service_id, ranges }
    }
}

#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_reminder_read_changes_v1"),
    sqlserver(routine = "wtr.OrleansReminderReadChangesV1"),
    returns = Vec<ChangedRow>,
    idempotent
)]
struct ReadChanges<'a> {
    service_id: &'a str,
    ranges: String,
    since: Option<SystemTime>,
}

#[derive(Model)]
struct ChangedRow {
    read_at: SystemTime,
    #[argentsea(flatten)]
    row: Option<ReminderRow>,
}

#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "rdr.orleans_reminder_read_etags_v1"),
    sqlserver(routine = "rdr.OrleansReminderReadEtagsV1"),
    returns = Vec<EtagRow>,
    idempotent
)]
struct ReadEtags<'a> {
    service_id: &'a str,
    keys: String,
}

#[derive(Model)]
struct EtagRow {
    item: i32,
    etag: StoredEtag,
}

#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_reminder_write_v2"),
    sqlserver(routine = "wtr.OrleansReminderWriteV2"),
    returns = ReminderRow,
    idempotent
)]
struct Write<'a> {
    #[argentsea(flatten)]
    owner: Owner<'a>,
    name: &'a str,
    start_at: SystemTime,
    period_ms: i64,
    cron: Option<&'a str>,
    time_zone: Option<&'a str>,
    late_tick: bool,
    new_etag: StoredEtag,
    keep_existing: bool,
}

impl<'a> Write<'a> {
    fn new(service_id: &'a str, reminder: &'a Reminder, keep_existing: bool) -> Self {
        Self {
            owner: Owner::new(service_id, &reminder.grain),
            name: &reminder.name,
            start_at: reminder.start,
            period_ms: match reminder.cron {
                Some(_) => i64::MAX,
                None => reminder.period.as_millis().try_into().unwrap_or(i64::MAX),
            },
            cron: reminder.cron.as_ref().map(Cron::expression),
            time_zone: reminder.cron.as_ref().map(Cron::time_zone),
            late_tick: reminder.missed_ticks == MissedTicks::DeliverOne,
            new_etag: StoredEtag(reminder.etag),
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
struct Ticked<'a> {
    #[argentsea(flatten)]
    owner: Owner<'a>,
    name: &'a str,
    etag: StoredEtag,
    ticked_at: SystemTime,
}

// Not idempotent: a retry that met its own commit would answer false.
#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_reminder_remove_v1"),
    sqlserver(routine = "wtr.OrleansReminderRemoveV1"),
    returns = bool
)]
struct Remove<'a> {
    #[argentsea(flatten)]
    owner: Owner<'a>,
    name: &'a str,
    etag: StoredEtag,
}

#[cfg(feature = "storage")]
#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_reminder_unregister_v1"),
    sqlserver(routine = "wtr.OrleansReminderUnregisterV1")
)]
struct Unregister<'a> {
    #[argentsea(flatten)]
    owner: Owner<'a>,
    name: &'a str,
    etag: StoredEtag,
}

#[cfg(feature = "testing")]
#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_reminder_clear_v1"),
    sqlserver(routine = "wtr.OrleansReminderClearV1")
)]
struct Clear<'a> {
    service_id: &'a str,
}
