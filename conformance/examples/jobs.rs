//! Measures what an idle silo asks of its databases, and how late jobs start, with default settings.
//!
//! `./x jobs [TENANTS [JOBS [SECONDS]]]`. Each tenant is a real database, of about 8 MB. The silo
//! idles for SECONDS, and the JOBS fall due evenly over as many. They are scheduled by a client that
//! has no service.

use std::env;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant, SystemTime};

use argentsea::jobs::{Job, JobHost, JobOptions, JobOutcome, JobService};
use argentsea::membership::SiloOptions;
use argentsea::testing::Postgres;
use argentsea::{Client, Error, GrainId, ShardKey};
use futures_util::{StreamExt, stream};
use metrics::{Counter, Gauge, Histogram, HistogramFn, Key, KeyName, Metadata, SharedString, Unit};
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::time::sleep;

const SECOND: Duration = Duration::from_secs(1);
const BUSY_TENANTS: u32 = 10;
const CALLERS: usize = 64;

static TO_TENANTS: AtomicU64 = AtomicU64::new(0);
static TO_COMMON: AtomicU64 = AtomicU64::new(0);

/// Reports when each attempt started, and when it was due.
struct Host(UnboundedSender<(SystemTime, SystemTime)>);

impl JobHost for Host {
    async fn deliver(&self, job: &Job) -> Result<JobOutcome, Error> {
        _ = self.0.send((SystemTime::now(), job.due));
        Ok(JobOutcome::Completed)
    }
}

#[tokio::main]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let argument = |position, default| {
        env::args()
            .nth(position)
            .map_or(Ok(default), |it| it.parse())
    };
    let (tenants, jobs, seconds): (u32, u32, u32) =
        (argument(1, 1000)?, argument(2, 100_000)?, argument(3, 60)?);
    metrics::set_global_recorder(RequestCounter).map_err(|_| "a recorder is installed")?;
    let server = Postgres::builder().setting("autovacuum", "off").start()?;
    let shards = Vec::from_iter(0..i16::try_from(tenants)?);
    let cluster = server.cluster(env!("CARGO_MANIFEST_DIR"), &shards)?;
    server.execute("postgres", "CHECKPOINT")?;
    let (silo, caller) = (
        Client::new(cluster.config())?,
        Client::new(cluster.config())?,
    );
    // A database's first session is slower than the rest.
    caller.check_health().await;
    let schedule = async |tenant: u32, due| {
        let grain = GrainId::of("order", &ShardKey::new(tenant as i16, 1))?;
        caller
            .jobs()
            .schedule(&grain, "ship", due, &[("order", "42")])
            .await
    };
    let schedule_all = async |count: u32, job: &dyn Fn(u32) -> (u32, SystemTime)| {
        let calls = stream::iter(0..count)
            .map(job)
            .map(|(tenant, due)| schedule(tenant, due));
        let outcomes = calls.buffer_unordered(CALLERS).collect::<Vec<_>>().await;
        outcomes
            .into_iter()
            .try_for_each(|outcome| outcome.map(drop))
    };
    println!("{tenants} tenants");
    println!(
        "{:<44}{:>8}{:>9}{:>9}{:>9}",
        "lateness in ms", "jobs", "p50", "p99", "most"
    );

    let membership = silo
        .join(SiloOptions::new("127.0.0.1:11111".parse()?))
        .await?;
    let (sender, mut started) = mpsc::unbounded_channel();
    let start_service =
        |client| JobService::start(client, &membership, Host(sender.clone()), JobOptions::new());
    let before = requests();
    let service = start_service(&silo)?;
    let scanned = until_quiet().await;

    sleep(seconds * SECOND).await;
    let idled = requests();

    let trickle = seconds * 5;
    for _ in 0..trickle {
        schedule(fastrand::u32(..tenants), SystemTime::now()).await?;
        sleep(SECOND / 5).await;
    }
    report("due now, 5 a second, in any tenant", trickle, &mut started).await;

    let (waiting, due) = (tenants.min(30), SystemTime::now() + 8 * SECOND);
    schedule_all(waiting, &|index| (index * tenants / waiting, due)).await?;
    sleep(SECOND).await;
    service.stop().await;
    let restarted = Client::new(cluster.config())?;
    restarted.clock().sleep_until(due).await;
    let service = start_service(&restarted)?;
    report("due as the service restarts", waiting, &mut started).await;
    until_quiet().await;

    // The first ones are never due, and show how long the rest will take to store.
    let (busy, began) = (BUSY_TENANTS.min(tenants), Instant::now());
    let never = SystemTime::now() + 1_000_000 * SECOND;
    schedule_all(1000, &|index| (index % busy, never)).await?;
    let start = SystemTime::now() + began.elapsed() * jobs / 750 + SECOND;
    let (gap, began) = (seconds * SECOND / jobs, Instant::now());
    schedule_all(jobs, &|index| (index % busy, start + gap * index)).await?;
    let rate = f64::from(jobs) / began.elapsed().as_secs_f64();
    let title = format!(
        "stored ahead, {} a second, in {busy} tenants",
        jobs / seconds
    );
    report(&title, jobs, &mut started).await;

    println!("{CALLERS} callers scheduled {rate:.0} jobs a second");
    println!(
        "The silo's start took {} requests to tenants",
        scanned.0 - before.0
    );
    let (to_tenants, to_common) = (idled.0 - scanned.0, idled.1 - scanned.1);
    println!(
        "Idle for {seconds} s, it made {to_tenants} to tenants and {to_common} to the common database"
    );
    service.stop().await;
    Ok(membership.leave().await?)
}

async fn report(
    title: &str,
    count: u32,
    started: &mut UnboundedReceiver<(SystemTime, SystemTime)>,
) {
    let mut lateness = Vec::new();
    for _ in 0..count {
        let (at, due) = started.recv().await.expect("the service runs");
        lateness.push(at.duration_since(due).expect("no job is early").as_millis());
    }
    lateness.sort_unstable();
    let [p50, p99, most] =
        [50, 99, 100].map(|rank| lateness[(lateness.len() * rank).div_ceil(100) - 1]);
    println!("{title:<44}{count:>8}{p50:>9}{p99:>9}{most:>9}");
}

fn requests() -> (u64, u64) {
    (
        TO_TENANTS.load(Ordering::Relaxed),
        TO_COMMON.load(Ordering::Relaxed),
    )
}

/// Waits for longer than a reservation lasts without a request to any tenant.
async fn until_quiet() -> (u64, u64) {
    loop {
        let before = requests();
        sleep(12 * SECOND).await;
        if requests().0 == before.0 {
            return requests();
        }
    }
}

/// Counts the calls of every client in this process.
struct RequestCounter;

struct Tally(&'static AtomicU64);

impl HistogramFn for Tally {
    fn record(&self, _: f64) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }
}

impl metrics::Recorder for RequestCounter {
    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn register_counter(&self, _: &Key, _: &Metadata<'_>) -> Counter {
        Counter::noop()
    }

    fn register_gauge(&self, _: &Key, _: &Metadata<'_>) -> Gauge {
        Gauge::noop()
    }

    fn register_histogram(&self, key: &Key, _: &Metadata<'_>) -> Histogram {
        if key.name() != "db.client.operation.duration" {
            return Histogram::noop();
        }
        let is_tenant =
            (key.labels()).any(|it| (it.key(), it.value()) == ("argentsea.database", "Default"));
        Histogram::from_arc(Arc::new(Tally(if is_tenant {
            &TO_TENANTS
        } else {
            &TO_COMMON
        })))
    }
}
