//! Measures throughput and memory by number of tenants, and latency beside a sick tenant.
//!
//! `./x tenants [COUNT...]`. Each tenant is a real database, of about 8 MB.

use std::net::{Ipv4Addr, TcpListener};
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, fs};

use argentsea::testing::Postgres;
use argentsea::{Client, Config, ConfigBuilder, Error, Model, Persistent, ShardKey, Storage};
use conformance::states::{Subscriber, Tier};
use tokio::task::JoinSet;

const BUDGET: usize = 20;
const CALLERS: i32 = 256;
const RUN: Duration = Duration::from_secs(10);
const HEALTHY: i16 = 8;
const ROUNDS: usize = 7;
/// Carries the configuration to the process that is measured.
const PREFIX: &str = "MEASURED_";

#[tokio::main]
async fn main() {
    if let Ok(tenants) = env::var("TENANTS") {
        return throughput(tenants.parse().unwrap()).await;
    }
    let mut counts: Vec<i16> = env::args().skip(1).map(|it| it.parse().unwrap()).collect();
    if counts.is_empty() {
        counts = vec![10, 100, 1000];
    }
    let shards = Vec::from_iter(0..counts.iter().copied().fold(HEALTHY + 1, i16::max));
    let server = Postgres::builder()
        .setting("autovacuum", "off")
        .start()
        .unwrap();
    let cluster = server.cluster(env!("CARGO_MANIFEST_DIR"), &shards).unwrap();
    server.execute("postgres", "CHECKPOINT").unwrap();

    println!("{CALLERS} callers, {BUDGET} connections");
    println!("tenants  activations/s   p99 ms  peak MB");
    for count in counts {
        // A process of its own, so that its memory is its own.
        let mut measured = Command::new(env::current_exe().unwrap());
        let mut set = |key: &str, value: &str| {
            measured.env(format!("{PREFIX}{key}"), value);
        };
        set(
            "PgGlobalSettings__Host",
            &format!("{}:{}", server.host(), server.port()),
        );
        set("PgGlobalSettings__UserName", server.user());
        set("PgGlobalSettings__Password", server.password());
        for shard in 0..count {
            let key = |name| format!("PgShardSets__0__Shards__{shard}__{name}");
            set(&key("ShardId"), &shard.to_string());
            set(&key("Database"), cluster.tenant(shard));
        }
        assert!(
            measured
                .env("TENANTS", count.to_string())
                .status()
                .unwrap()
                .success()
        );
    }
    beside_a_sick_tenant(cluster.config_builder()).await;
}

fn client(config: ConfigBuilder) -> Client {
    let config = config.set("PgGlobalSettings:MaxServerConnections", BUDGET);
    Client::new(
        config
            .build()
            .unwrap()
            .with_shard_storage("Tenant", "Default"),
    )
    .unwrap()
}

/// A load and then a write.
async fn activate(storage: &Storage, shard: i16, id: i32) -> Result<(), Error> {
    let mut state: Persistent<Subscriber> = storage.load(ShardKey::new(shard, id)).await?;
    state.write().await
}

/// The time of each activation, in ascending order, when callers pick tenants at random.
async fn drive(storage: &Storage, tenants: i16, callers: i32, time: Duration) -> Vec<Duration> {
    let end = Instant::now() + time;
    let mut tasks = JoinSet::new();
    for caller in 0..callers {
        let (storage, mut times) = (storage.clone(), Vec::new());
        tasks.spawn(async move {
            while Instant::now() < end {
                let start = Instant::now();
                activate(&storage, fastrand::i16(0..tenants), caller)
                    .await
                    .unwrap();
                times.push(start.elapsed());
            }
            times
        });
    }
    let mut times = tasks.join_all().await.concat();
    times.sort_unstable();
    times
}

fn p99_ms(times: &[Duration]) -> f64 {
    times[times.len() * 99 / 100].as_secs_f64() * 1000.0
}

async fn throughput(tenants: i16) {
    let client = client(Config::builder().env_prefixed(PREFIX));
    let storage = client.storage("Tenant").unwrap();
    // A database's first session is slower than the rest.
    client.check_health().await;
    let start = Instant::now();
    let times = drive(&storage, tenants, CALLERS, RUN).await;
    let rate = times.len() as f64 / start.elapsed().as_secs_f64();
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    let peak = peak.and_then(|peak| peak.split_whitespace().next()?.parse().ok());
    let (p99, peak) = (p99_ms(&times), peak.unwrap_or(f64::NAN) / 1024.0);
    println!("{tenants:7}  {rate:13.0}  {p99:7.0}  {peak:7.1}");
}

/// Rounds with and without the sick tenant alternate, so that a drifting machine affects both.
async fn beside_a_sick_tenant(config: ConfigBuilder) {
    #[derive(Model)]
    struct Row {
        subscriber_id: i32,
        name: String,
        tier: Tier,
    }
    let silent = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
    let port = format!("PgShardSets:0:Shards:{HEALTHY}:Port");
    let black_holed = config
        .clone()
        .set(port, silent.local_addr().unwrap().port());
    let black_holed = black_holed.set("PgGlobalSettings:Timeout", 2);

    // Every write to the sick tenant waits for this transaction, which never ends.
    let rows = Vec::from_iter((0..CALLERS).map(|subscriber_id| Row {
        subscriber_id: -1 - subscriber_id,
        name: String::new(),
        tier: Tier::Free,
    }));
    let shards = client(config.clone()).shard_set("Default").unwrap();
    let mut blocker = shards
        .shard(HEALTHY)
        .unwrap()
        .writer()
        .begin()
        .await
        .unwrap();
    blocker.bulk_insert("ws.subscriber", &rows).await.unwrap();

    println!(
        "\n{HEALTHY} healthy tenants with 4 callers, beside one with {CALLERS}; medians of {ROUNDS} rounds"
    );
    println!("the sick tenant          p99 ms alone  p99 ms beside it  ratio");
    for (name, config) in [
        ("never answers", black_holed),
        ("is blocked on locks", config),
    ] {
        let storage = client(config).storage("Tenant").unwrap();
        let round = async || p99_ms(&drive(&storage, HEALTHY, 4, RUN / 5).await);
        let (mut alone, mut beside) = (Vec::new(), Vec::new());
        for _ in 0..ROUNDS {
            drive(&storage, HEALTHY, 4, RUN / 10).await;
            alone.push(round().await);
            let mut sick = JoinSet::new();
            for caller in 0..CALLERS {
                let storage = storage.clone();
                sick.spawn(async move {
                    while activate(&storage, HEALTHY, -1 - caller).await.is_err() {
                        tokio::time::sleep(Duration::from_millis(100)).await;
                    }
                    panic!("the sick tenant answered");
                });
            }
            beside.push(round().await);
            assert!(sick.try_join_next().is_none());
        }
        let [alone, beside] = [alone, beside].map(|mut rounds| {
            rounds.sort_by(f64::total_cmp);
            rounds[ROUNDS / 2]
        });
        println!(
            "{name:23}  {alone:12.2}  {beside:16.2}  {:5.2}",
            beside / alone
        );
    }
}
