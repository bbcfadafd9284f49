//! The task that runs one tenant's jobs on one silo.
//!
//! Every silo has one for each tenant that it knows to have jobs, and they share what is due by
//! reserving it. A runner makes no request until its alarm rings.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures_util::future::OptionFuture;
use metrics::histogram;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, watch};
use tokio::task::{JoinError, JoinSet};
use uuid::Uuid;

use super::own_shard::{OwnShard, Start, WriteError};
use super::state::JobServiceState;
use super::stored::StoredJob;
use super::table::{Change, Reservation, Reserved, Row, Status, Table};
use super::{Job, JobShardId, attempt};
use crate::backend::Tenants;
use crate::base::error::{Error, ErrorKind};
use crate::base::time::{later, since};

/// The most jobs that one request reserves.
const BATCH: usize = 512;

/// How soon a runner looks again at due rows that were locked, or at a silo that was full.
const PAUSE: Duration = Duration::from_millis(100);

/// A silo that starts hears the notes of this long before.
const HANDOVER: Duration = Duration::from_mins(1);

/// When a runner is next to look at its table.
type Alarm = watch::Sender<Option<SystemTime>>;

fn set(alarm: &Alarm, at: SystemTime) {
    alarm.send_if_modified(|time| {
        let is_sooner = time.is_none_or(|time| at < time);
        if is_sooner {
            *time = Some(at);
        }
        is_sooner
    });
}

/// A service's runners: one for each stripe of each tenant that has had jobs.
#[derive(Default)]
pub(super) struct Runners(Mutex<HashMap<i16, Vec<Alarm>>>);

impl Runners {
    /// Has the tenant's table looked at by `at`.
    pub fn wake(&self, service: &Arc<JobServiceState>, tenant: i16, at: SystemTime) {
        let spawn = |_| {
            let alarm = Alarm::new(None);
            service.spawn(Runner::new(service.clone(), tenant, alarm.clone()).run());
            alarm
        };
        let mut runners = self.0.lock();
        let stripes = 0..service.options.stripes;
        for alarm in (runners.entry(tenant)).or_insert_with(|| stripes.map(spawn).collect()) {
            set(alarm, at);
        }
    }
}

struct Runner {
    service: Arc<JobServiceState>,
    tenant: i16,
    alarm: Alarm,
    shard: Option<OwnShard>,
    /// Each gives `None` if the service was cut off.
    attempts: JoinSet<Option<Change>>,
    /// The jobs of those attempts, and when each was due.
    running: HashMap<Uuid, SystemTime>,
    /// Those that are not yet known to be stored.
    outcomes: Vec<Change>,
    /// When to write again, after a write that failed.
    retry_at: Option<SystemTime>,
}

/// A job that is about to run: what its shard stores, and what its attempt needs.
type Launch = (Start, (Job, OwnedSemaphorePermit));

impl Runner {
    fn new(service: Arc<JobServiceState>, tenant: i16, alarm: Alarm) -> Self {
        Self {
            service,
            tenant,
            alarm,
            shard: None,
            attempts: JoinSet::new(),
            running: HashMap::new(),
            outcomes: Vec::new(),
            retry_at: None,
        }
    }

    async fn run(mut self) {
        // The requests' futures are large, and most runners are idle.
        loop {
            let permit = self.wait().await;
            if self.service.is_stopping() {
                break;
            }
            Box::pin(self.step(permit)).await;
        }
        // Being cut off can wake this task before it ends it.
        if !self.service.is_cut_off() {
            Box::pin(self.stop()).await;
        }
    }

    /// Waits for something to do. It gives a permit if that is to start jobs.
    async fn wait(&mut self) -> Option<OwnedSemaphorePermit> {
        let (service, clock) = (&self.service, self.service.client.clock());
        let at =
            |time: Option<SystemTime>| OptionFuture::from(time.map(|time| clock.sleep_until(time)));
        let mut alarm = self.alarm.subscribe();
        let rings_at = (*alarm.borrow_and_update()).filter(|_| self.retry_at.is_none());
        let is_due = rings_at.is_some_and(|time| time <= clock.now());
        let is_idle = self.attempts.is_empty() && self.outcomes.is_empty();
        let retires_at = self.shard.as_ref().filter(|_| is_idle);
        let retires_at = retires_at.map(OwnShard::window_end);
        let permit = first_permit(service, self.attempts.len());
        let finished = tokio::select! {
            biased;
            () = service.stopping() => None,
            Some(()) = at(retires_at) => None,
            permit = permit, if is_due => return permit,
            Some(finished) = self.attempts.join_next() => Some(finished),
            Some(()) = at(self.retry_at) => None,
            Some(()) = at(rings_at), if !is_due => None,
            _ = alarm.changed(), if !is_due => None,
        };
        self.collect(finished);
        None
    }

    async fn step(&mut self, permit: Option<OwnedSemaphorePermit>) {
        let launches = match permit {
            Some(permit) => self.reserve(permit).await,
            None => Vec::new(),
        };
        self.collect(None);
        let now = self.service.client.clock().now();
        self.retry_at.take_if(|time| *time <= now);
        if self.retry_at.is_none() && !(launches.is_empty() && self.outcomes.is_empty()) {
            self.write(launches).await;
        }
        let is_idle = self.attempts.is_empty() && self.outcomes.is_empty();
        if let Some(shard) = self.shard.take_if(|it| is_idle && it.window_end() <= now) {
            shard.retire().await;
        }
    }

    /// Notes the outcome of every attempt that has finished.
    fn collect(&mut self, first: Option<Result<Option<Change>, JoinError>>) {
        let others = std::iter::from_fn(|| self.attempts.try_join_next());
        for outcome in first.into_iter().chain(others).flatten().flatten() {
            self.running.remove(&outcome.id);
            self.outcomes.push(outcome);
        }
    }

    async fn reserve(&mut self, first: OwnedSemaphorePermit) -> Vec<Launch> {
        let (service, tenant) = (self.service.clone(), self.tenant);
        let (now, options) = (service.client.clock().now(), &service.options);
        let fresh = || JobShardId::fresh(tenant, options.window_of(now));
        let shard = self.shard.as_ref().map_or_else(fresh, OwnShard::id);
        let reservation = Reservation {
            shard: shard.journal_name(),
            due_by: now,
            until: later(now, options.recheck_interval.max(Duration::from_secs(5))),
            limit: 1 + spare_permits(&service, self.attempts.len() + 1).min(BATCH - 1),
        };
        // A note that comes from here on sets the alarm again.
        self.alarm.send_replace(None);
        let reserve = async {
            let tenants = Tenants::of_cluster(&service.client)?;
            tenants.check_running(tenant).await?;
            let table = Table::of(&service.client, tenant)?;
            table.reserve(&reservation).await
        };
        let Reserved { rows, next_at } = reserve.await.unwrap_or_else(|error| {
            // A scan wakes this runner when such a tenant comes back.
            if !matches!(
                error.kind(),
                ErrorKind::UnknownTenant | ErrorKind::Suspended
            ) {
                tracing::warn!(tenant, %error, "jobs that are due could not be read");
                service.note_failure(&error);
                set(&self.alarm, later(now, options.recheck_interval));
            }
            Reserved::default()
        });
        match next_at {
            Some(at) if at <= now && rows.is_empty() => set(&self.alarm, later(now, PAUSE)),
            Some(at) => set(&self.alarm, at),
            None => {}
        }
        if !rows.is_empty() {
            (self.shard).get_or_insert_with(|| OwnShard::new(&service, shard));
        }

        let (mut first, mut launches) = (Some(first), Vec::new());
        for row in rows {
            let (stored, job) = match self.read(&row) {
                Ok(read) => read,
                Err(error) => {
                    // Reassigning the database, or a newer build, may yet make it run.
                    tracing::error!(tenant, job = %row.id.simple(), %error, "passing over a job");
                    service.note_failure(&error);
                    self.put_back(row.id, later(now, options.discovery_interval));
                    continue;
                }
            };
            let Row { id, at, .. } = row;
            let held = self.attempts.len() + launches.len();
            let permit = first.take().or_else(|| spare_permit(&service, held));
            match permit.filter(|_| !service.is_stopping()) {
                Some(permit) => launches.push((Start { id, at, stored }, (job, permit))),
                None => self.put_back(id, at),
            }
        }
        launches
    }

    fn read(&self, row: &Row) -> Result<(StoredJob, Job), Error> {
        let stored = StoredJob::from_json(&row.job)?;
        stored.check_tenant(&Tenants::of_cluster(&self.service.client)?, self.tenant)?;
        let job = stored.next_attempt(self.tenant, row.id)?;
        Ok((stored, job))
    }

    fn put_back(&mut self, id: Uuid, at: SystemTime) {
        self.outcomes.push(Change::to(Status::Waiting, id, at));
    }

    /// Stores the outcomes so far, and starts these jobs if none of them has been cancelled.
    async fn write(&mut self, launches: Vec<Launch>) {
        let Some(shard) = &mut self.shard else {
            return;
        };
        let (service, id) = (self.service.clone(), shard.id());
        let (starts, launches): (Vec<_>, Vec<_>) = launches.into_iter().unzip();
        match shard.write(&starts, &self.outcomes).await {
            Ok(()) => {
                for (start, (job, permit)) in starts.into_iter().zip(launches) {
                    self.launch(start, job, permit);
                }
                self.follow_up();
            }
            Err(WriteError::Failed(error)) => {
                let mut delay = Duration::ZERO;
                if !error.is_conflict() {
                    tracing::warn!(shard = %id, %error, "a job shard could not be written");
                    service.note_failure(&error);
                    delay = service.options.recheck_interval;
                }
                self.retry_at = Some(later(service.client.clock().now(), delay));
                for start in starts {
                    self.put_back(start.id, start.at);
                }
            }
            Err(WriteError::Lost(error)) => {
                tracing::error!(shard = %id, %error, "a job shard was lost");
                service.note_failure(&error);
                // Interrupting a handler would leave its own writes in doubt.
                self.attempts.detach_all();
                self.running.clear();
                self.outcomes.clear();
                self.shard.take().into_iter().for_each(OwnShard::abandon);
            }
        }
    }

    /// Acts on the outcomes that have just been stored.
    fn follow_up(&mut self) {
        let outcomes = std::mem::take(&mut self.outcomes);
        let with = |status| outcomes.iter().filter(move |it| it.status == Some(status));
        if let Some(at) = with(Status::Waiting).map(|change| change.at).min() {
            set(&self.alarm, at);
            self.service.announce(self.tenant, at);
        }
        // A scan updates the tenant's health.
        if with(Status::Failed).next().is_some() {
            self.service.rescan(self.tenant, Duration::ZERO);
        }
    }

    fn launch(&mut self, start: Start, job: Job, permit: OwnedSemaphorePermit) {
        let service = self.service.clone();
        histogram!("argentsea.jobs.lateness").record(since(service.client.clock().now(), start.at));
        self.running.insert(start.id, start.at);
        self.attempts.spawn(async move {
            let _permit = permit;
            let attempt = attempt::run(&service, &job, start.stored);
            service.unless_cut_off(attempt).await
        });
    }

    /// Waits for the running attempts, puts back the jobs of those that outlast the grace, and
    /// deletes the shard.
    async fn stop(&mut self) {
        let clock = self.service.client.clock().clone();
        let gives_up_at = later(clock.now(), self.service.options.stop_grace);
        self.retry_at = None;
        loop {
            self.step(None).await;
            if self.attempts.is_empty() && self.outcomes.is_empty() {
                break;
            }
            let retry = OptionFuture::from(self.retry_at.map(|time| clock.sleep_until(time)));
            tokio::select! {
                biased;
                Some(finished) = self.attempts.join_next() => self.collect(Some(finished)),
                () = clock.sleep_until(gives_up_at) => {
                    self.attempts.detach_all();
                    for (id, at) in std::mem::take(&mut self.running) {
                        self.put_back(id, at);
                    }
                    self.write(Vec::new()).await;
                    break;
                }
                Some(()) = retry => {}
            }
        }
        if let Some(shard) = self.shard.take() {
            shard.retire().await;
        }
        // After a restart, this tenant then need not wait for its turn to be scanned.
        let next = *self.alarm.borrow();
        if let Some(at) = next.filter(|at| *at <= later(clock.now(), HANDOVER)) {
            self.service.announce(self.tenant, at);
        }
    }
}

/// Waits until a runner that has `held` attempts may start another.
async fn first_permit(service: &JobServiceState, held: usize) -> Option<OwnedSemaphorePermit> {
    loop {
        if service.has_capacity() {
            if held == 0 {
                return service.permits.clone().acquire_owned().await.ok();
            }
            if let permit @ Some(_) = spare_permit(service, held) {
                return permit;
            }
        }
        tokio::time::sleep(PAUSE).await;
    }
}

/// How many more attempts a runner that has some may start now. The silo's last quarter is kept for
/// runners that have none, so tenants whose handlers hang cannot shut the others out.
fn spare_permits(service: &JobServiceState, held: usize) -> usize {
    let options = &service.options;
    let share = options.max_per_tenant.div_ceil(options.stripes.into());
    let spare = (service.permits.available_permits()).saturating_sub(options.max_concurrent / 4);
    spare.min(share.saturating_sub(held))
}

fn spare_permit(service: &JobServiceState, held: usize) -> Option<OwnedSemaphorePermit> {
    let permits = (spare_permits(service, held) > 0).then(|| service.permits.clone())?;
    permits.try_acquire_owned().ok()
}
