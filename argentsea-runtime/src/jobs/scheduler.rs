//! Scheduling, cancelling and retrying.

use std::fmt;
use std::time::SystemTime;

use super::ownership::Ownership;
use super::shard_journal::{ShardJournal, journal_id};
use super::table::Table;
use super::unit::is_in_old_shard;
use super::{JobHandle, JobHealth, JobStatus, ListedJob, listing};
use crate::base::error::Error;
use crate::journal::JournalStorage;
use crate::notes::Topic;
use crate::unit::Staging;
use crate::{Client, GrainId};

/// Schedules and cancels jobs, from [`Client::jobs`] or [`Context::jobs`](crate::Context::jobs).
/// It needs no [`JobService`](super::JobService).
#[derive(Clone)]
pub struct Jobs(Client, Option<Staging>);

impl fmt::Debug for Jobs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Jobs").field(&self.0).finish()
    }
}

impl Client {
    /// The durable jobs of the cluster's shard set.
    pub fn jobs(&self) -> Jobs {
        Jobs(self.clone(), None)
    }
}

impl Jobs {
    /// The same, scheduled with the other writes of these turns.
    #[cfg(feature = "grain")]
    pub(crate) fn staged_in(self, staging: Option<Staging>) -> Self {
        Self(self.0, staging)
    }

    /// Stores a job in the grain's tenant database, to be delivered at `due` or later.
    ///
    /// To commit it with other writes, use [`UnitOfWork::schedule`](crate::UnitOfWork::schedule).
    /// After an error that [may have committed](Error::may_have_committed), or if the future is
    /// dropped, the job may still be delivered.
    pub async fn schedule(
        &self,
        grain: &GrainId,
        name: &str,
        due: SystemTime,
        metadata: &[(&str, &str)],
    ) -> Result<JobHandle, Error> {
        let mut work = self.0.unit_of_work();
        work.belong_to(self.1.clone());
        let job = work.schedule(grain, name, due, metadata);
        work.commit().await.map(|()| job)
    }

    /// Removes a job, and says whether there was one: it is false for a job that has completed or
    /// was cancelled before. No attempt starts afterwards, but one that has started may finish.
    ///
    /// In a silo's turn, those of [`Context::jobs`](crate::Context::jobs) first commit the turn's
    /// writes so far. [`UnitOfWork::cancel`](crate::UnitOfWork::cancel) is a part of the turn.
    pub async fn cancel(&self, job: JobHandle) -> Result<bool, Error> {
        if let Some(staging) = self.1.as_ref().filter(|it| it.is_current()) {
            Box::pin(staging.commit_before_idempotent_write()).await?;
        }
        let table = Table::of(&self.0, job.tenant())?;
        (table.cancel(job.job, is_in_old_shard(&self.0, job).await?)).await
    }

    /// The same as [`cancel`](Self::cancel).
    pub async fn cancel_here(&self, job: JobHandle) -> Result<bool, Error> {
        self.cancel(job).await
    }

    /// Makes a failed or poisoned job due now, as attempt 1. It is false for any other job.
    ///
    /// For a job in a poisoned shard of format 1, it lets the next discovery claim that whole shard.
    pub async fn retry(&self, job: JobHandle) -> Result<bool, Error> {
        let (table, now) = (Table::of(&self.0, job.tenant())?, self.0.clock().now());
        let announcement = self.0.announce(Topic::Jobs, job.tenant(), now).await;
        let revived = table.retry(job.job, now).await;
        announcement.finish(revived.as_ref().err()).await;
        Ok(revived? || self.cure_old_shard(job).await?)
    }

    async fn cure_old_shard(&self, job: JobHandle) -> Result<bool, Error> {
        let Some(shard) = job.old_shard() else {
            return Ok(false);
        };
        let (journals, id) = (self.0.journals(job.tenant())?, journal_id(&self.0, shard)?);
        let metadata = journals.get_metadata(&id).await?;
        let ownership = metadata.as_ref().map(Ownership::read).transpose()?;
        if !ownership.is_some_and(|it| it.is_poisoned)
            || !ShardJournal::read(&self.0, shard).await?.holds(job.job)
        {
            return Ok(false);
        }
        let cured = journals.update_metadata(&id, &Ownership::cure()).await?;
        Ok(cured.is_some())
    }

    /// A tenant's earliest jobs of one status, in order, and at most `limit` of them.
    pub async fn list(
        &self,
        tenant: i16,
        status: JobStatus,
        limit: usize,
    ) -> Result<Vec<ListedJob>, Error> {
        listing::list(&self.0, tenant, status, limit).await
    }

    /// The tenants that have failed or poisoned jobs, as this client's service last read them: at
    /// each discovery, and when it has failed a job itself. It asks no server, so without a service
    /// it is empty.
    pub fn health(&self) -> Vec<JobHealth> {
        JobHealth::all(&self.0)
    }
}
