//! Jobs in a unit of work.

use std::time::SystemTime;

use futures_util::future::BoxFuture;

use super::JobHandle;
use super::shard_journal::ShardJournal;
use super::stored::StoredJob;
use super::table::{Edit, Row};
use crate::backend::Tenants;
use crate::base::error::Error;
use crate::base::key::GrainId;
use crate::client::Client;
use crate::exec::{Link, Statement};
#[cfg(feature = "testing")]
use crate::memory::{Service, Tables};
use crate::notes::{Announcement, Topic};
use crate::unit::{Outcome, Part, Place, UnitOfWork};

impl UnitOfWork<'_> {
    /// Schedules a job in the grain's tenant database, as [`Jobs::schedule`](super::Jobs::schedule)
    /// does. The job exists if and only if the unit commits.
    pub fn schedule(
        &mut self,
        grain: &GrainId,
        name: &str,
        due: SystemTime,
        metadata: &[(&str, &str)],
    ) -> JobHandle {
        let client = self.client();
        let tenant = Tenants::of_cluster(client).and_then(|all| all.of_grain(grain, "jobs"));
        let handle = JobHandle::fresh(*tenant.as_ref().unwrap_or(&0));
        let part = StoredJob::new(grain, name, due, metadata).and_then(|job| {
            let (id, job) = (handle.job, job.to_json());
            let edit = Edit::Add(Row { id, at: due, job });
            JobPart::new(client, tenant?, edit, Prelude::Announce(due))
        });
        self.add(part);
        handle
    }

    /// Cancels a job, as [`Jobs::cancel`](super::Jobs::cancel) does, if the unit commits. It is no
    /// error if the job has ended.
    pub fn cancel(&mut self, job: JobHandle) {
        let edit = Edit::Cancel {
            id: job.job,
            is_in_old_shard: false,
        };
        let part = JobPart::new(self.client(), job.tenant(), edit, Prelude::Locate(job));
        self.add(part);
    }

    /// For a service, which tells the other silos by itself.
    pub(super) fn edit_jobs(&mut self, tenant: i16, edit: Edit) {
        self.add(JobPart::new(self.client(), tenant, edit, Prelude::None));
    }
}

/// Whether a job has yet to leave its shard of format 1. If so, it has no row to delete.
pub(super) async fn is_in_old_shard(client: &Client, job: JobHandle) -> Result<bool, Error> {
    match job.old_shard() {
        Some(shard) => Ok(ShardJournal::read(client, shard).await?.holds(job.job)),
        None => Ok(false),
    }
}

/// What a part does before its unit is sent.
enum Prelude {
    None,
    Announce(SystemTime),
    Locate(JobHandle),
}

struct JobPart {
    client: Client,
    service_id: String,
    tenant: i16,
    place: Place,
    edit: Edit,
    prelude: Prelude,
    announcement: Option<Announcement>,
}

impl JobPart {
    fn new(client: &Client, tenant: i16, edit: Edit, prelude: Prelude) -> Result<Self, Error> {
        let config = client.config();
        Ok(Self {
            client: client.clone(),
            service_id: config.cluster().service_id.clone(),
            tenant,
            place: Place::of_shard(client, &config.cluster().shard_set, tenant)?,
            edit,
            prelude,
            announcement: None,
        })
    }
}

impl Part for JobPart {
    fn place(&self) -> Option<&Place> {
        Some(&self.place)
    }

    fn cannot_be_refused(&self) -> bool {
        matches!(self.edit, Edit::Add(_))
    }

    fn prepare<'p>(&'p mut self, _: &'p Place) -> BoxFuture<'p, Result<(), Error>> {
        Box::pin(async move {
            match self.prelude {
                Prelude::None => {}
                Prelude::Announce(due) => {
                    let announcement = self.client.announce(Topic::Jobs, self.tenant, due);
                    self.announcement = Some(announcement.await);
                }
                Prelude::Locate(job) => {
                    self.edit = Edit::Cancel {
                        id: job.job,
                        is_in_old_shard: is_in_old_shard(&self.client, job).await?,
                    };
                }
            }
            Ok(())
        })
    }

    fn statements(&self, link: &Link) -> Result<Vec<Statement<'_>>, Error> {
        Ok(vec![self.edit.statement(link, &self.service_id)?])
    }

    #[cfg(feature = "testing")]
    fn service(&self) -> Service {
        Service::Journal
    }

    #[cfg(feature = "testing")]
    fn check(&self, tables: &mut Tables<'_>) -> Result<(), Error> {
        self.edit.check(tables)
    }

    #[cfg(feature = "testing")]
    fn apply(&self, tables: &mut Tables<'_>) {
        self.edit.apply(tables, &self.service_id);
    }

    fn finish<'f>(self: Box<Self>, outcome: Outcome<'f>) -> BoxFuture<'f, ()>
    where
        Self: 'f,
    {
        Box::pin(async move {
            if let Some(announcement) = self.announcement {
                announcement.finish(outcome.err()).await;
            }
        })
    }
}
