//! Durable jobs. Tests of timing run in memory on one thread, where `settle` is exact.

mod cancelling;
mod delivery;
mod format;
mod isolation;
mod ownership;
mod reassign;
mod stopping;
mod tenants;

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU16, Ordering};
use std::time::{Duration, SystemTime};

use argentsea::jobs::{
    Job, JobHandle, JobHost, JobOptions, JobOutcome, JobService, JobShardId, JobStatus, ListedJob,
};
use argentsea::journal::{JournalReader, Metadata, MetadataUpdate, Properties};
use argentsea::membership::{Membership, SiloOptions};
use argentsea::memory::Memory;
use argentsea::{Client, Clock, Error, GrainId, JournalId, JournalStorage, ShardKey};
use conformance::{Backend, eventually};
use tokio::sync::{mpsc, oneshot};

const NOW: Duration = Duration::ZERO;
const SECOND: Duration = Duration::from_secs(1);
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
const INSTANT: Duration = Duration::from_nanos(1);

fn grain(tenant: i16) -> GrainId {
    GrainId::of("cart", &ShardKey::new(tenant, 1)).unwrap()
}

fn journal_id(shard: JobShardId) -> JournalId {
    let text = shard.to_string();
    JournalId::from_segments(["jobs", "shards", "default", text.split_once('/').unwrap().1])
        .unwrap()
}

/// Lets every task of a one-threaded runtime go as far as it can.
async fn settle() {
    for _ in 0..500 {
        tokio::task::yield_now().await;
    }
}

struct Rig {
    backend: Backend,
    /// It starts on the hour.
    clock: Clock,
    /// For looking at storage. It has no service.
    outsider: Client,
    next_port: AtomicU16,
}

impl Rig {
    fn new(backend: Backend) -> Self {
        let clock = Clock::manual();
        Self {
            outsider: backend.client().with_clock(clock.clone()),
            backend,
            clock,
            next_port: AtomicU16::new(1),
        }
    }

    fn in_memory() -> Self {
        Self::new(Backend::memory())
    }

    /// In a memory that has every shard.
    fn with_any_tenant() -> Self {
        let rig = Self::in_memory();
        let outsider = Client::in_memory().with_clock(rig.clock.clone());
        Self { outsider, ..rig }
    }

    fn memory(&self) -> &Memory {
        self.outsider.memory().unwrap()
    }

    async fn silo(&self) -> Silo {
        self.silo_with(JobOptions::new()).await
    }

    /// A silo that neither heartbeats nor reads the membership table unless it is told to.
    async fn silo_with(&self, options: JobOptions) -> Silo {
        let client = (self.outsider.memory()).map_or_else(|| self.backend.client(), Memory::client);
        (self.start(client.with_clock(self.clock.clone()), options)).await
    }

    async fn start(&self, client: Client, options: JobOptions) -> Silo {
        let port = self.next_port.fetch_add(1, Ordering::Relaxed);
        let never = 10_000 * HOUR;
        let joining = SiloOptions::new(SocketAddr::from((Ipv4Addr::LOCALHOST, port)))
            .heartbeat_interval(never)
            .refresh_interval(never)
            .vote_lifetime(2 * never)
            .retention(4 * never);
        let membership = client.join(joining).await.unwrap();
        let (sender, deliveries) = mpsc::unbounded_channel();
        let is_overloaded = Arc::<AtomicBool>::default();
        let host = Host {
            sender,
            is_overloaded: is_overloaded.clone(),
        };
        let service = JobService::start(&client, &membership, host, options).unwrap();
        Silo {
            client,
            membership,
            service,
            deliveries,
            is_overloaded,
        }
    }

    async fn advance(&self, by: Duration) {
        settle().await;
        self.clock.advance(by);
        settle().await;
    }

    async fn shards(&self, tenant: i16) -> Vec<JournalId> {
        let prefix = JournalId::new("jobs/shards").unwrap();
        let journals = self.outsider.journals(tenant).unwrap();
        journals.list(Some(&prefix)).await.unwrap()
    }

    /// For tenant 1, as the methods below are.
    async fn schedule(&self, delay: Duration) -> JobHandle {
        schedule(&self.outsider, 1, delay).await.unwrap()
    }

    async fn cancel(&self, job: JobHandle) -> bool {
        self.outsider.jobs().cancel(job).await.unwrap()
    }

    async fn listed(&self, status: JobStatus) -> Vec<ListedJob> {
        self.outsider.jobs().list(1, status, 1000).await.unwrap()
    }

    async fn handles(&self, status: JobStatus) -> Vec<JobHandle> {
        Vec::from_iter(self.listed(status).await.iter().map(|it| it.job.handle))
    }

    /// It reads the waiting jobs twice, since a job can go back to them.
    async fn is_empty(&self) -> bool {
        use JobStatus::{Failed, Poisoned, Running, Waiting};
        for status in [Waiting, Running, Waiting, Failed, Poisoned] {
            if !self.listed(status).await.is_empty() {
                return false;
            }
        }
        true
    }

    async fn until_empty(&self) {
        eventually("every job has ended", async || self.is_empty().await).await;
    }

    /// Stores a job as release 0.1 did without a service, in a shard of its own.
    async fn old_job(&self, tenant: i16, grain: &GrainId, delay: Duration) -> JobHandle {
        let due = (self.clock.now() + delay).duration_since(SystemTime::UNIX_EPOCH);
        let (due, [token, id]) = (due.unwrap().as_secs(), [(); 2].map(|()| fastrand::u128(..)));
        let handle: JobHandle = format!("{tenant}/{due:012}-{token:032x}/{id:032x}")
            .parse()
            .unwrap();
        let job = format!(
            r#"{{"grain":"{grain}","name":"expire","due":[{due},0],"metadata":{{}},"failures":0,"retry_at":null}}"#
        );
        let entries = format!("[0,[\"set\",\"jobs\",8]]\n[8,[\"set\",\"{id:032x}\",{job}]]\n");
        let journals = self.outsider.journals(tenant).unwrap();
        let mut journal = journals.open(&journal_id(handle.shard()));
        journal
            .append("json-lines", entries.as_bytes())
            .await
            .unwrap();
        handle
    }

    async fn properties(&self, shard: JobShardId) -> Properties {
        let journals = self.outsider.journals(shard.tenant()).unwrap();
        let metadata = journals.get_metadata(&journal_id(shard)).await.unwrap();
        metadata.expect("the shard exists").properties().clone()
    }

    async fn property(&self, shard: JobShardId, name: &str) -> Option<String> {
        self.properties(shard).await.remove(name)
    }

    async fn update(&self, shard: JobShardId, update: MetadataUpdate) {
        let (journals, id) = (
            self.outsider.journals(shard.tenant()).unwrap(),
            journal_id(shard),
        );
        assert!(
            journals
                .update_metadata(&id, &update)
                .await
                .unwrap()
                .is_some()
        );
    }

    async fn contents(&self, shard: JobShardId) -> String {
        struct Bytes(Vec<u8>);
        impl JournalReader for Bytes {
            fn metadata(&mut self, _: &Metadata) -> Result<(), Error> {
                Ok(())
            }

            fn chunk(&mut self, bytes: &[u8]) -> Result<(), Error> {
                self.0.extend(bytes);
                Ok(())
            }
        }
        let (journals, mut bytes) = (
            self.outsider.journals(shard.tenant()).unwrap(),
            Bytes(Vec::new()),
        );
        journals
            .open(&journal_id(shard))
            .read(&mut bytes)
            .await
            .unwrap();
        String::from_utf8(bytes.0).unwrap()
    }
}

async fn schedule(client: &Client, tenant: i16, delay: Duration) -> Result<JobHandle, Error> {
    let due = client.clock().now() + delay;
    client
        .jobs()
        .schedule(&grain(tenant), "expire", due, &[])
        .await
}

/// The next delivery, which must come exactly `delay` from now.
async fn after(rig: &Rig, silo: &mut Silo, delay: Duration) -> Delivery {
    rig.advance(delay - INSTANT).await;
    assert!(silo.is_quiet(), "a delivery came before {delay:?}");
    rig.advance(INSTANT).await;
    silo.deliveries.try_recv().expect("a delivery")
}

struct Silo {
    client: Client,
    membership: Membership,
    service: JobService,
    deliveries: mpsc::UnboundedReceiver<Delivery>,
    is_overloaded: Arc<AtomicBool>,
}

impl Silo {
    async fn next(&mut self) -> Delivery {
        let next = tokio::time::timeout(MINUTE, self.deliveries.recv()).await;
        next.expect("a delivery").unwrap()
    }

    fn is_quiet(&self) -> bool {
        self.deliveries.is_empty()
    }

    /// The one that it runs jobs in.
    fn shard(&self) -> JobShardId {
        let mut shards = self.service.shards().into_iter();
        let running = shards.find(|(_, phase)| *phase == argentsea::jobs::JobShardPhase::Running);
        running.expect("a shard").0
    }

    fn address(&self) -> Option<String> {
        Some(self.membership.address().to_string())
    }

    /// It is marked dead with its shards still in its name.
    async fn crash(self) {
        drop(self.service);
        self.membership.leave().await.unwrap();
    }

    async fn stop(self) {
        self.service.stop().await;
        self.membership.leave().await.unwrap();
    }
}

struct Delivery {
    job: Job,
    reply: oneshot::Sender<Result<JobOutcome, Error>>,
}

impl Delivery {
    fn answer(self, outcome: JobOutcome) -> Job {
        self.reply.send(Ok(outcome)).unwrap();
        self.job
    }

    fn complete(self) -> Job {
        self.answer(JobOutcome::Completed)
    }

    fn fail(self) -> Job {
        self.reply.send(Err(Error::other("out of tea"))).unwrap();
        self.job
    }
}

struct Host {
    sender: mpsc::UnboundedSender<Delivery>,
    is_overloaded: Arc<AtomicBool>,
}

impl JobHost for Host {
    async fn deliver(&self, job: &Job) -> Result<JobOutcome, Error> {
        let (reply, answer) = oneshot::channel();
        let _ = self.sender.send(Delivery {
            job: job.clone(),
            reply,
        });
        answer
            .await
            .expect("a dropped delivery is a handler that panics")
    }

    fn is_overloaded(&self) -> bool {
        self.is_overloaded.load(Ordering::Relaxed)
    }
}

fn year_10000() -> SystemTime {
    SystemTime::UNIX_EPOCH + Duration::from_secs(253_402_300_800)
}
