//! What the tasks of one job service share.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, mpsc, watch};

use super::job::AnyHost;
use super::ownership::ShardOwner;
use super::{JobOptions, JobShardId};
use crate::base::error::Error;
use crate::base::time::later;
use crate::client::Client;
use crate::membership::{Membership, SiloStatus};
use crate::notes::Topic;

/// How far a silo has got with a shard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JobShardPhase {
    /// It is being created or opened.
    Waiting,
    /// It takes jobs as they fall due.
    Running,
    /// It takes no more jobs, and is being emptied and deleted.
    Retiring,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum ServicePhase {
    Serving,
    Stopping,
    CutOff,
}

pub(super) struct JobServiceState {
    pub client: Client,
    pub membership: Membership,
    pub host: Box<dyn AnyHost>,
    pub options: JobOptions,
    pub started_at: SystemTime,
    pub shards: Mutex<BTreeMap<JobShardId, JobShardPhase>>,
    /// One for each attempt that may run.
    pub permits: Arc<Semaphore>,
    runtime: Handle,
    phase: watch::Sender<ServicePhase>,
    /// Discovery and each runner hold a receiver, so it closes when all have ended.
    pub tasks: watch::Sender<()>,
    rescans: mpsc::UnboundedSender<(i16, SystemTime)>,
    pub last_failure: Mutex<Option<Error>>,
}

/// Lists a shard as its service's until it is dropped. Discovery leaves such a shard alone.
pub(super) struct HeldShard {
    service: Arc<JobServiceState>,
    pub id: JobShardId,
}

impl HeldShard {
    pub fn set_phase(&self, phase: JobShardPhase) {
        self.service.shards.lock().insert(self.id, phase);
    }
}

impl Drop for HeldShard {
    fn drop(&mut self) {
        self.service.shards.lock().remove(&self.id);
    }
}

impl JobServiceState {
    pub fn new(
        client: &Client,
        membership: &Membership,
        host: Box<dyn AnyHost>,
        options: JobOptions,
        runtime: Handle,
        rescans: mpsc::UnboundedSender<(i16, SystemTime)>,
    ) -> Self {
        Self {
            client: client.clone(),
            membership: membership.clone(),
            host,
            started_at: client.clock().now(),
            shards: Mutex::default(),
            permits: Arc::new(Semaphore::new(options.max_concurrent)),
            options,
            runtime,
            phase: watch::Sender::new(ServicePhase::Serving),
            tasks: watch::Sender::new(()),
            rescans,
            last_failure: Mutex::default(),
        }
    }

    pub fn spawn(self: &Arc<Self>, work: impl Future<Output = ()> + Send + 'static) {
        let (silo, task, work) = (self.clone(), self.tasks.subscribe(), Box::pin(work));
        self.runtime.spawn(async move {
            silo.unless_cut_off(work).await;
            drop(task);
        });
    }

    pub fn hold(self: &Arc<Self>, id: JobShardId, phase: JobShardPhase) -> HeldShard {
        let service = self.clone();
        let shard = HeldShard { service, id };
        shard.set_phase(phase);
        shard
    }

    pub fn as_owner(&self) -> ShardOwner {
        ShardOwner {
            silo: self.membership.address(),
            membership_version: self.membership.snapshot().version.number,
        }
    }

    /// The owner's status. A view from before it joined would show it as unknown, so that is refreshed.
    pub async fn status_of(&self, owner: ShardOwner) -> Result<SiloStatus, Error> {
        let mut view = self.membership.snapshot();
        if view.version.number < owner.membership_version {
            view = self.membership.refresh().await?;
        }
        Ok(view.status(owner.silo))
    }

    /// Whether this silo may take on jobs and shards.
    pub fn has_capacity(&self) -> bool {
        let status = self.membership.snapshot().status(self.membership.address());
        status == SiloStatus::Active && !self.host.is_overloaded()
    }

    /// Tells every silo of a job that has gone back to the table, since this one may stop before it
    /// is due.
    pub fn announce(self: &Arc<Self>, tenant: i16, due: SystemTime) {
        let client = self.client.clone();
        self.spawn(async move {
            let announcement = client.announce(Topic::Jobs, tenant, due).await;
            announcement.finish(None).await;
        });
    }

    /// Has discovery scan a tenant after `delay`.
    pub fn rescan(&self, tenant: i16, delay: Duration) {
        let at = later(self.client.clock().now(), delay);
        let _ = self.rescans.send((tenant, at));
    }

    pub fn note_failure(&self, error: &Error) {
        *self.last_failure.lock() = Some(error.clone());
    }

    pub fn begin_stopping(&self) {
        self.advance_phase(ServicePhase::Stopping);
    }

    pub fn cut_off(&self) {
        self.advance_phase(ServicePhase::CutOff);
    }

    fn advance_phase(&self, to: ServicePhase) {
        self.phase.send_modify(|phase| *phase = to.max(*phase));
    }

    pub fn is_stopping(&self) -> bool {
        *self.phase.borrow() != ServicePhase::Serving
    }

    pub fn is_cut_off(&self) -> bool {
        *self.phase.borrow() == ServicePhase::CutOff
    }

    pub async fn stopping(&self) {
        self.reached(ServicePhase::Stopping).await;
    }

    pub async fn unless_cut_off<T>(&self, work: impl Future<Output = T>) -> Option<T> {
        tokio::select! {
            biased;
            () = self.reached(ServicePhase::CutOff) => None,
            output = work => Some(output),
        }
    }

    async fn reached(&self, phase: ServicePhase) {
        let _ = self.phase.subscribe().wait_for(|now| *now >= phase).await;
    }
}
