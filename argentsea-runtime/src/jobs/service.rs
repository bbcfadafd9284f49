//! One silo's part in running jobs.

use std::fmt;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::mpsc;

use super::state::JobServiceState;
use super::{JobHost, JobOptions, JobShardId, JobShardPhase, discovery};
use crate::base::error::{Error, ErrorKind};
use crate::client::Client;
use crate::membership::Membership;

/// A client's service, so that it does not get a second.
#[derive(Default)]
struct LocalService(Mutex<Weak<JobServiceState>>);

/// Runs the jobs of every tenant, which it shares with the other silos' services.
///
/// It ends when its silo departs from the cluster. Dropping it ends it as a crash would: its
/// attempts are cut off, and their jobs wait until the silo is declared dead.
#[must_use = "the service ends when it is dropped"]
pub struct JobService(Arc<JobServiceState>);

impl JobService {
    /// Starts the service of the silo that `membership` belongs to. It runs jobs while that silo is
    /// active.
    ///
    /// A client has one service at a time, and so does a silo.
    pub fn start(
        client: &Client,
        membership: &Membership,
        host: impl JobHost,
        options: JobOptions,
    ) -> Result<Self, Error> {
        options.check()?;
        let runtime = Handle::try_current().map_err(|cause| Error::new(ErrorKind::Usage, cause))?;
        let local = client.extensions.shared::<LocalService>();
        let mut local = local.0.lock();
        if local
            .upgrade()
            .is_some_and(|running| !running.is_stopping())
        {
            let message =
                "this client already has a job service; give each silo a client of its own";
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let (rescans, requested) = mpsc::unbounded_channel();
        let service = Arc::new(JobServiceState::new(
            client,
            membership,
            Box::new(host),
            options,
            runtime,
            rescans,
        ));
        *local = Arc::downgrade(&service);
        service.spawn(discovery::run(service.clone(), requested));
        Ok(Self(service))
    }

    /// The shards that this silo holds, in order of tenant and window.
    pub fn shards(&self) -> Vec<(JobShardId, JobShardPhase)> {
        Vec::from_iter(self.0.shards.lock().clone())
    }

    /// The latest error that held up a tenant's jobs or discovery. Each was also logged.
    pub fn last_failure(&self) -> Option<Error> {
        self.0.last_failure.lock().clone()
    }

    /// Starts no more attempts, waits for those that are running, and deletes its shards. The jobs
    /// of attempts that outlast the [grace](JobOptions::stop_grace) go to other silos. Call it before
    /// the silo leaves.
    pub async fn stop(self) {
        let service = &self.0;
        let grace = service
            .client
            .clock()
            .sleep(service.options.stop_grace.saturating_mul(2));
        service.begin_stopping();
        tokio::select! {
            biased;
            () = service.tasks.closed() => {}
            () = grace => tracing::warn!("the job service stopped before it had deleted every shard"),
        }
    }
}

impl Drop for JobService {
    fn drop(&mut self) {
        self.0.cut_off();
    }
}

impl fmt::Debug for JobService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JobService({})", self.0.membership.address())
    }
}
