//! Callers that schedule and cancel jobs, and a silo that runs them and can crash.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use argentsea::jobs::{Job, JobHost, JobOptions, JobOutcome, JobService};
use argentsea::membership::SiloOptions;
use argentsea::{Client, Error, GrainId, ShardKey};
use conformance::{Backend, Db, eventually};
use tokio::sync::Notify;
use tokio::task::JoinHandle;

use crate::TENANTS;
use crate::check::Applied;
use crate::history::{Caller, Effect, Expects, History, Outcome, Place};

pub const SERVICE: &str = "job";
const SOON: Duration = Duration::from_millis(500);

pub async fn work(mut caller: Caller) {
    let (history, jobs) = (caller.history.clone(), caller.client.jobs());
    while history.goes_on() {
        let (id, tenant) = (history.next_id(), caller.tenant());
        let grain = GrainId::of("soak", &ShardKey::new(tenant, 1)).unwrap();
        let delay = Duration::from_millis(caller.random.u64(..2_000));
        let (name, due) = (id.to_string(), SystemTime::now() + delay);
        let answer = caller.attempt(jobs.schedule(&grain, &name, due, &[])).await;
        let mut outcome = Outcome::of(&answer);
        if let Some(Ok(job)) = answer.filter(|_| caller.random.u8(..4) == 0) {
            history.next_id();
            outcome = match caller.attempt(jobs.cancel(job)).await {
                // Once it is due, an attempt may be running already.
                Some(Ok(true)) if SystemTime::now() < due => Outcome::Refused,
                Some(Ok(false)) => outcome,
                Some(Err(error)) if !error.may_have_committed() => outcome,
                _ => Outcome::InDoubt,
            };
        }
        let place = Place::new(SERVICE, Some(tenant), id);
        history.change(&place, Effect::Put(id), Expects::Anything, outcome);
        tokio::time::sleep(Duration::from_millis(caller.random.u64(..200))).await;
    }
}

#[derive(Clone)]
struct Host {
    history: Arc<History>,
    deliveries: Arc<Mutex<Applied>>,
}

impl JobHost for Host {
    async fn deliver(&self, job: &Job) -> Result<JobOutcome, Error> {
        if SystemTime::now() < job.due {
            self.history.violation(format!("delivered early: {job:?}"));
        }
        let place = Place::new(SERVICE, Some(job.handle.shard().tenant()), &job.name);
        let effect = Effect::Put(job.name.parse().unwrap());
        let mut deliveries = self.deliveries.lock().unwrap();
        deliveries.entry(place).or_default().push(effect);
        Ok(JobOutcome::Completed)
    }
}

pub struct Silo {
    host: Host,
    crash: Arc<Notify>,
    task: JoinHandle<()>,
}

impl Silo {
    pub fn start(client: &Client, history: &Arc<History>) -> Self {
        let host = Host {
            history: history.clone(),
            deliveries: Arc::default(),
        };
        let crash = Arc::<Notify>::default();
        let task = tokio::spawn(run(client.clone(), host.clone(), crash.clone()));
        Self { host, crash, task }
    }

    /// It comes back as a new generation, which must take over the shards of the old.
    pub fn crash(&self) {
        self.crash.notify_one();
    }

    /// Waits until no job is stored any more, and gives the deliveries.
    pub async fn finish(self, backend: &Backend) -> Applied {
        let shards = "orleans.journal WHERE journal_id LIKE 'jobs/%' AND etag IS NOT NULL";
        for tenant in TENANTS {
            let is_done = async || backend.count(Db::Tenant(tenant), "orleans.job").await == 0;
            eventually("every job has ended", is_done).await;
            let is_done = async || backend.count(Db::Tenant(tenant), shards).await == 0;
            eventually("every job shard is gone", is_done).await;
        }
        self.task.abort();
        assert!(self.task.await.unwrap_err().is_cancelled());
        std::mem::take(&mut self.host.deliveries.lock().unwrap())
    }
}

async fn run(client: Client, host: Host, crash: Arc<Notify>) {
    let options = JobOptions::new()
        .window(Duration::from_secs(2))
        .discovery_interval(SOON)
        .recheck_interval(SOON)
        .max_adoptions(u32::MAX)
        .claim_ramp(0, 0, Duration::ZERO);
    loop {
        let joining = SiloOptions::new(SocketAddr::from((Ipv4Addr::LOCALHOST, 1)));
        match client.join(joining).await {
            Ok(membership) => {
                let service =
                    JobService::start(&client, &membership, host.clone(), options.clone());
                let _service = service.unwrap();
                crash.notified().await;
            }
            Err(_) => tokio::time::sleep(SOON).await,
        }
    }
}
