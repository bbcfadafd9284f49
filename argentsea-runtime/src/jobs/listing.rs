//! A tenant's jobs, for an operator.

use std::collections::HashSet;
use std::time::SystemTime;

use uuid::Uuid;

use super::Job;
use super::ownership::Ownership;
use super::shard_journal::{self, ShardJournal, journal_id};
use super::stored::StoredJob;
use super::table::{Status, Table};
use crate::base::error::Error;
use crate::client::Client;
use crate::journal::JournalStorage;

/// What is happening to a job.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JobStatus {
    /// Its next attempt has not started.
    Waiting,
    /// An attempt has started, and no outcome is stored.
    Running,
    /// It has used up its retries.
    Failed,
    /// Silos kept dying while it ran.
    Poisoned,
}

/// A stored job, from [`Jobs::list`](super::Jobs::list).
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ListedJob {
    /// Its running attempt, or else its next.
    pub job: Job,
    /// When that attempt is or was due, or when the job failed or was poisoned.
    pub at: SystemTime,
    /// Why its last attempt failed, if it did.
    pub error: Option<String>,
}

pub(super) async fn list(
    client: &Client,
    tenant: i16,
    status: JobStatus,
    limit: usize,
) -> Result<Vec<ListedJob>, Error> {
    let (table, stored_status) = (Table::of(client, tenant)?, status.stored());
    // Jobs only move from old shards to the table, so in this order none is missed.
    let mut jobs = in_old_shards(client, tenant, stored_status).await?;
    let mut rows = Vec::new();
    if !jobs.is_empty() {
        rows = table.list(Status::Cancelled, usize::MAX).await?;
    }
    let cancelled = rows.len();
    rows.extend(table.list(stored_status, limit).await?);
    let with_rows: HashSet<_> = rows.iter().map(|row| row.id).collect();
    jobs.retain(|(id, ..)| !with_rows.contains(id));
    for row in rows.drain(cancelled..) {
        let name = |error: Error| error.within(format_args!("the job {}", row.id.simple()));
        jobs.push((
            row.id,
            row.at,
            StoredJob::from_json(&row.job).map_err(name)?,
        ));
    }
    jobs.sort_by_key(|(_, at, _)| *at);
    let listed = jobs.into_iter().take(limit).map(|(id, at, stored)| {
        let job = stored.next_attempt(tenant, id)?;
        Ok(ListedJob {
            // The table's times end in the year 2262.
            at: at.max(job.due),
            job,
            error: stored.error,
        })
    });
    listed.collect()
}

impl JobStatus {
    fn stored(self) -> Status {
        match self {
            Self::Waiting => Status::Waiting,
            Self::Running => Status::Running,
            Self::Failed => Status::Failed,
            Self::Poisoned => Status::Poisoned,
        }
    }
}

/// The jobs in shards of format 1 that no silo has claimed yet.
async fn in_old_shards(
    client: &Client,
    tenant: i16,
    status: Status,
) -> Result<Vec<(Uuid, SystemTime, StoredJob)>, Error> {
    let (journals, mut jobs) = (client.journals(tenant)?, Vec::new());
    if !matches!(status, Status::Waiting | Status::Poisoned) {
        return Ok(jobs);
    }
    for shard in shard_journal::list(client, tenant).await? {
        let metadata = journals.get_metadata(&journal_id(client, shard)?).await?;
        let ownership = metadata.as_ref().map(Ownership::read).transpose()?;
        let wants_poisoned = status == Status::Poisoned;
        if ownership.is_some_and(|it| it.is_format_1 && it.is_poisoned == wants_poisoned) {
            for job in ShardJournal::read(client, shard).await?.jobs() {
                let (id, mut job) = job?;
                jobs.push((id, job.leave_old_shard(shard), job));
            }
        }
    }
    Ok(jobs)
}
