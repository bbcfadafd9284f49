//! The shard that holds the jobs which one runner has under way.

use std::sync::Arc;
use std::time::SystemTime;

use uuid::Uuid;

use super::ownership::Ownership;
use super::shard_journal::{ShardJournal, journal_id};
use super::state::{HeldShard, JobServiceState};
use super::stored::StoredJob;
use super::table::{Change, Edit, Status};
use super::{JobShardId, JobShardPhase};
use crate::base::error::{Error, ErrorKind};
use crate::base::time::later;
use crate::journal::JournalStorage;

/// A reserved job that is about to run.
pub(super) struct Start {
    pub id: Uuid,
    /// When this attempt was due.
    pub at: SystemTime,
    pub stored: StoredJob,
}

pub(super) enum WriteError {
    /// The same outcomes can be written again.
    Failed(Error),
    /// The shard has another owner, or cannot be read.
    Lost(Error),
}

impl From<Error> for WriteError {
    fn from(error: Error) -> Self {
        match error.kind() {
            ErrorKind::Unreadable | ErrorKind::UnknownTenant => Self::Lost(error),
            _ => Self::Failed(error),
        }
    }
}

pub(super) struct OwnShard {
    service: Arc<JobServiceState>,
    held: HeldShard,
    is_created: bool,
    /// `None` before the first write, and after one that failed.
    journal: Option<ShardJournal>,
}

impl OwnShard {
    pub fn new(service: &Arc<JobServiceState>, id: JobShardId) -> Self {
        Self {
            service: service.clone(),
            held: service.hold(id, JobShardPhase::Waiting),
            is_created: false,
            journal: None,
        }
    }

    pub fn id(&self) -> JobShardId {
        self.held.id
    }

    pub fn window_end(&self) -> SystemTime {
        later(self.id().window_start(), self.service.options.window)
    }

    /// In one unit, moves `starts` from the table into the shard, and `outcomes` out of it.
    pub async fn write(&mut self, starts: &[Start], outcomes: &[Change]) -> Result<(), WriteError> {
        let mut jobs = match self.journal.take() {
            Some(jobs) => jobs,
            None => self.open().await?,
        };
        let mut changes = outcomes.to_vec();
        for outcome in outcomes {
            jobs.remove(outcome.id)?;
        }
        for start in starts {
            jobs.put(start.id, start.stored.clone())?;
            changes.push(Change::to(Status::Running, start.id, start.at));
        }
        let shard = self.id().journal_name();
        let mut work = self.service.client.unit_of_work();
        work.append(&jobs.journal);
        work.edit_jobs(self.id().tenant(), Edit::Change { shard, changes });
        work.commit().await?;
        self.journal = Some(jobs);
        Ok(())
    }

    async fn open(&mut self) -> Result<ShardJournal, WriteError> {
        let (service, shard) = (&self.service, self.id());
        let journals = service.client.journals(shard.tenant())?;
        let id = journal_id(&service.client, shard)?;
        let is_new = !self.is_created;
        if is_new {
            let properties = Ownership::create(shard, service.options.window, service.as_owner());
            journals.create_if_absent(&id, &properties).await?;
            self.is_created = true;
        }
        // A claimer changes the owner first and the entries then, so they are read the other way round.
        let mut jobs = ShardJournal::open(&service.client, shard).await?;
        let metadata = journals.get_metadata(&id).await?;
        let ownership = metadata.as_ref().map(Ownership::read).transpose()?;
        let me = service.membership.address();
        if ownership.and_then(|it| it.owner).map(|it| it.silo) != Some(me) {
            let claimed = Error::conflict("another silo has claimed the job shard");
            return Err(WriteError::Lost(claimed));
        }
        if !is_new {
            jobs.fence(me)?;
        }
        self.held.set_phase(JobShardPhase::Running);
        Ok(jobs)
    }

    /// Deletes the shard if it is known to be empty, and otherwise leaves it to discovery.
    pub async fn retire(mut self) {
        self.held.set_phase(JobShardPhase::Retiring);
        let Some(jobs) = self.journal.take().filter(ShardJournal::is_empty) else {
            return self.abandon();
        };
        if let Err(error) = jobs.journal.delete().await {
            tracing::warn!(shard = %self.id(), %error, "a job shard could not be deleted");
            self.abandon();
        }
    }

    pub fn abandon(self) {
        let Self { service, held, .. } = self;
        let tenant = held.id.tenant();
        drop(held);
        service.rescan(tenant, service.options.recheck_interval);
    }
}
