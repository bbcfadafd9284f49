//! What a handler gets and answers, and the engine's part in getting it there.

use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, SystemTime};

use futures_util::future::BoxFuture;

use super::JobHandle;
use crate::base::error::{Error, ErrorKind};
use crate::base::key::GrainId;
use crate::membership::SiloAddress;

/// One attempt at a job.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Job {
    /// What scheduling it returned. A handler can keep it to know a second delivery.
    pub handle: JobHandle,
    /// The grain to deliver it to.
    pub grain: GrainId,
    /// The name that it was scheduled with.
    pub name: String,
    /// When it was last scheduled or rescheduled for.
    pub due: SystemTime,
    /// The metadata that it was scheduled with.
    pub metadata: BTreeMap<String, String>,
    /// 1, and one more for each failure since it was scheduled or rescheduled.
    pub attempt: u32,
    pub(crate) round: Round,
}

/// How often a handler has asked for a job again. With the handle, it tells a new delivery from a
/// repeated one. It is hidden, so it makes no two jobs unequal.
#[derive(Clone, Copy, Eq)]
pub(crate) struct Round(#[cfg_attr(not(feature = "grain"), allow(dead_code))] pub u32);

impl PartialEq for Round {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Job {
    /// The first attempt at a job that is not stored, for testing a grain without a service.
    pub fn new(grain: GrainId, name: &str, due: SystemTime) -> Self {
        Self {
            handle: JobHandle::fresh(grain.shard().unwrap_or(0)),
            grain,
            name: name.to_owned(),
            due,
            metadata: BTreeMap::new(),
            attempt: 1,
            round: Round(0),
        }
    }
}

// The metadata's values stay out, as a state's do.
impl fmt::Debug for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Job")
            .field("handle", &self.handle)
            .field("name", &self.name)
            .field("attempt", &self.attempt)
            .finish_non_exhaustive()
    }
}

/// A handler's answer. An error, or a panic, is a failed attempt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JobOutcome {
    /// The job is removed.
    Completed,
    /// The work goes on: deliver the same attempt again after this long.
    InProgress(Duration),
    /// Deliver it again at this time, as a first attempt. Its handle stays the same.
    Reschedule(SystemTime),
}

/// What an actor engine does for a [`JobService`](super::JobService). The methods that return
/// futures are written as `async fn`.
pub trait JobHost: Send + Sync + 'static {
    /// Activates the job's grain, wherever it lives, and [delivers](crate::Activation::deliver_job) the job.
    fn deliver(&self, job: &Job) -> impl Future<Output = Result<JobOutcome, Error>> + Send;

    /// The service never calls this, since any client can [cancel](super::Jobs::cancel) a job
    /// without a silo.
    fn cancel_at(
        &self,
        owner: SiloAddress,
        job: JobHandle,
    ) -> impl Future<Output = Result<bool, Error>> + Send {
        let message =
            format!("the job {job} is on the silo {owner}, and the `JobHost` has no `cancel_at`");
        async { Err(Error::new(ErrorKind::Usage, message)) }
    }

    /// While this is true, the silo starts no jobs and claims no shards.
    fn is_overloaded(&self) -> bool {
        false
    }
}

pub(super) trait AnyHost: Send + Sync {
    fn deliver<'a>(&'a self, job: &'a Job) -> BoxFuture<'a, Result<JobOutcome, Error>>;
    fn is_overloaded(&self) -> bool;
}

impl<H: JobHost> AnyHost for H {
    fn deliver<'a>(&'a self, job: &'a Job) -> BoxFuture<'a, Result<JobOutcome, Error>> {
        Box::pin(JobHost::deliver(self, job))
    }

    fn is_overloaded(&self) -> bool {
        JobHost::is_overloaded(self)
    }
}
