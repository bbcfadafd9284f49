//! Takes over a shard that has no live owner, and moves its jobs to the table.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use uuid::Uuid;

use super::ownership::Ownership;
use super::shard_journal::{ShardJournal, journal_id};
use super::state::JobServiceState;
use super::stored::StoredJob;
use super::table::{Change, Edit, Row, Status};
use super::{JobShardId, JobShardPhase};
use crate::base::error::Error;
use crate::base::time::{later, since};
use crate::journal::JournalStorage;
use crate::membership::SiloStatus;

/// The most jobs that one unit moves.
const BATCH: usize = 256;

pub(super) enum Claim {
    /// The shard is gone, or another silo's.
    Settled,
    /// It needs an owner, and this silo may not claim it yet.
    Postponed,
    Poisoned,
}

/// `claims` counts this service's, for the ramp.
pub(super) async fn try_claim(
    service: &Arc<JobServiceState>,
    claims: &AtomicU64,
    shard: JobShardId,
) -> Result<Claim, Error> {
    let (client, options) = (&service.client, &service.options);
    let (journals, id) = (client.journals(shard.tenant())?, journal_id(client, shard)?);
    let Some(metadata) = journals.get_metadata(&id).await? else {
        return Ok(Claim::Settled);
    };
    let ownership = Ownership::read(&metadata)?;
    if ownership.is_poisoned {
        return Ok(Claim::Poisoned);
    }
    let me = service.membership.address();
    let status = match ownership.owner {
        // A shard that names this silo and is not held was left after an error.
        Some(owner) if owner.silo != me => service.status_of(owner).await?,
        _ => SiloStatus::Unknown,
    };
    if !matches!(status, SiloStatus::Dead | SiloStatus::Unknown) {
        return Ok(Claim::Settled);
    }

    let now = client.clock().now();
    let lead = options.head_start.max(options.recheck_interval);
    let is_urgent = shard.window_start() <= later(now, lead);
    let allowance = options.allowance(since(now, service.started_at));
    let count = |made: u64| (is_urgent || made < allowance).then_some(made + 1);
    if !service.has_capacity()
        || (claims.try_update(Ordering::Relaxed, Ordering::Relaxed, count)).is_err()
    {
        return Ok(Claim::Postponed);
    }
    let adoptions = (ownership.adoptions).saturating_add((status == SiloStatus::Dead).into());
    let claim = ownership.claim(service.as_owner(), adoptions);
    let claimed = journals.update_metadata(&id, &claim).await;
    if !matches!(claimed, Ok(Some(_))) {
        claims.fetch_sub(1, Ordering::Relaxed);
        return claimed.map(|_| Claim::Settled);
    }
    tracing::info!(%shard, adoptions, "claimed a job shard");
    let _held = service.hold(shard, JobShardPhase::Retiring);
    empty(service, shard, ownership.is_format_1, adoptions > 0).await?;
    Ok(Claim::Settled)
}

/// Its first write fences the former owner, whose jobs cannot run anywhere else before that.
async fn empty(
    service: &Arc<JobServiceState>,
    shard: JobShardId,
    is_format_1: bool,
    has_crashed: bool,
) -> Result<(), Error> {
    let (client, tenant) = (&service.client, shard.tenant());
    let mut jobs = ShardJournal::open(client, shard).await?;
    loop {
        let batch: Vec<_> = jobs.jobs().take(BATCH).collect::<Result<_, _>>()?;
        if batch.is_empty() {
            return jobs.journal.delete().await;
        }
        for (id, _) in &batch {
            jobs.remove(*id)?;
        }
        let mut work = client.unit_of_work();
        work.append(&jobs.journal);
        let mut changes = Vec::new();
        for (id, mut job) in batch {
            if is_format_1 {
                // It does not say which of its jobs were running, so none is blamed.
                let (at, job) = (job.leave_old_shard(shard), job.to_json());
                work.edit_jobs(tenant, Edit::Add(Row { id, at, job }));
            } else if has_crashed {
                changes.push(blame(service, tenant, id, job));
            } else {
                changes.push(Change::to(Status::Waiting, id, client.clock().now()));
            }
        }
        if !is_format_1 {
            let shard = shard.journal_name();
            work.edit_jobs(tenant, Edit::Change { shard, changes });
        }
        work.commit().await?;
        service.announce(tenant, client.clock().now());
    }
}

/// What becomes of a job whose silo died while it ran.
fn blame(service: &JobServiceState, tenant: i16, id: Uuid, mut job: StoredJob) -> Change {
    let (now, options) = (service.client.clock().now(), &service.options);
    let crashes = job.crashes.saturating_add(1);
    if crashes > options.max_adoptions {
        let name = &job.name;
        tracing::error!(tenant, job = %id.simple(), name, crashes, "silos keep dying while a job runs, so it is poisoned");
        job.error = Some(format!("{crashes} silos in a row died while it ran"));
        (job.crashes, job.failures) = (0, 0);
        return Change::to(Status::Poisoned, id, now).storing(job.to_json());
    }
    job.crashes = crashes;
    // Jobs that crashed together twice start apart, so that the blame falls on the one at fault.
    let spread = options
        .recheck_interval
        .saturating_mul((crashes - 1).min(6));
    let delay = (spread / 1000).saturating_mul(fastrand::u32(..1000));
    Change::to(Status::Waiting, id, later(now, delay)).storing(job.to_json())
}
