//! Measures both hosts under one load. Run it with `./x cluster --release --speed`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use argentsea::jobs::JobOptions;
use argentsea::testing::{Cluster, Postgres};
use argentsea::{Client, Config, ShardKey};
use argentsea_silo::{Grains, Silo, SiloBuilder};
use hyper::StatusCode;
use silo::cart::{Add, Cart, CheckOut};
use silo::subscriber::{Charge, Pay, Subscribe, Subscriber};

use crate::http::{self, RUNTIME};
use crate::load::{Load, Retries};
use crate::process::Process;
use crate::site::{Part, Site};
use crate::{CRATE_DIR, LEASE, Result, TENANTS};

const SUBSCRIBERS: i32 = 8;
const CALM: Duration = Duration::from_secs(10);
const SAMPLES: usize = 500;

#[test]
#[ignore = "a measurement: ./x cluster --release --speed"]
fn of_both_hosts() -> Result {
    let server = Postgres::start()?;
    let cluster = server.cluster(CRATE_DIR, &TENANTS)?;
    let minimum = "Orleans:Reminders:MinimumReminderPeriod";
    let config = cluster.config_builder().set(minimum, "00:00:01").build()?;
    let config = config.with_shard_storage("Tenant", "Default");
    let silo = RUNTIME.block_on(embedded(&config))?;
    let [write] = medians([&|_| RUNTIME.block_on(pay(silo.grains()))])?;
    let load = Load::start(silo.grains().clone(), SUBSCRIBERS, Retries::Never)?;
    load.answered_since(Instant::now())?;
    println!("\nEmbedded: {}", load.measure(CALM));
    load.finish()?;
    RUNTIME.block_on(silo.stop())?;
    let mut crashing = serve(&server, &cluster)?;
    let crash = Instant::now();
    crashing.end("KILL")?;
    let successor = serve(&server, &cluster)?;
    println!(
        "  after kill -9, a new process serves in {:.1?}",
        crash.elapsed()
    );
    drop(successor);
    drop(server);

    let mut site = Site::start()?;
    let grains = site.grains()?;
    let service = site.restate.service()?;
    RUNTIME.block_on(pay(&grains))?;
    // A silo refuses these at once, and Restate journals as much for them as for a turn.
    let empty = async |number: usize| {
        let request = hyper::Request::post(format!("/restate/call/{service}/{number}/turn"))
            .header("content-type", "application/octet-stream")
            .header("idempotency-key", number)
            .body("empty".into())?;
        let node = &site.restate.nodes[number % site.restate.nodes.len()];
        let response = http::send(node.ingress, request).await?;
        assert_eq!(response.status(), StatusCode::FORBIDDEN);
        Ok(())
    };
    let callers = Result::<Vec<_>>::from_iter((0..SUBSCRIBERS).map(|_| site.grains()))?;
    let [empty, turn] = medians([&|number| RUNTIME.block_on(empty(number)), &|number| {
        RUNTIME.block_on(pay_as(&callers[number % callers.len()], number))
    }])?;
    let ratio = turn.as_secs_f64() / (empty + write).as_secs_f64();
    println!(
        "One caller: a turn on Restate {turn:.2?}, an empty handler {empty:.2?}, the write {write:.2?}: {ratio:.2}x"
    );

    let load = Load::start(grains, SUBSCRIBERS, Retries::Never)?;
    load.answered_since(Instant::now())?;
    println!("Restate: {}", load.measure(CALM));
    for part in [Part::Silo, Part::Node] {
        let crash = Instant::now();
        site.process(part, 0).end("KILL")?;
        let gap = load.answered_since(crash)?;
        println!("  after kill -9 of a {part:?}, a grain is unanswered for {gap:.1?} at most");
        site.launch(part, 0)?;
        site.await_whole()?;
    }
    load.finish().map(drop)
}

/// Starts the example as an embedded silo, and waits until it serves.
fn serve(server: &Postgres, cluster: &Cluster) -> Result<Process> {
    let tenants = TENANTS.iter().enumerate().map(|(index, &tenant)| {
        let key = format!("PgShardSets__0__Shards__{index}__Database");
        (key, cluster.tenant(tenant))
    });
    let mut child = Command::new(env!("CARGO_BIN_EXE_silo"))
        .args(["serve", "127.0.0.1:11111"])
        .current_dir(CRATE_DIR)
        .env("PgGlobalSettings__Host", server.host())
        .env("PgGlobalSettings__Port", server.port().to_string())
        .env("PgGlobalSettings__UserName", server.user())
        .env("PgGlobalSettings__Password", server.password())
        .env("PgDbConnections__0__Database", cluster.common())
        .envs(tenants)
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let (output, process) = (child.stdout.take(), Process(Some(child)));
    match BufReader::new(output.ok_or("no pipe")?).lines().next() {
        Some(Ok(_)) => Ok(process),
        _ => Err("a silo did not start".into()),
    }
}

/// As the example's `serve`.
async fn embedded(config: &Config) -> Result<Silo> {
    let builder = SiloBuilder::new(Client::new(config.clone())?)
        .lease(LEASE)
        .jobs(JobOptions::new().recheck_interval(Duration::from_secs(1)))
        .grain::<Subscriber>(|s| (s.handles::<Subscribe>().handles::<Pay>()).handles::<Charge>())
        .grain::<Cart>(|cart| cart.handles::<Add>().handles::<CheckOut>());
    Ok(builder.start().await?)
}

async fn pay(grains: &Grains) -> Result {
    pay_as(grains, 0).await
}

/// Its few subscribers are spread over Restate's partitions, and are not the load's.
async fn pay_as(grains: &Grains, number: usize) -> Result {
    let key = ShardKey::new(TENANTS[0], -1 - i32::try_from(number % 23)?);
    let (reference, cents) = (String::new(), 1);
    (grains.get::<Subscriber>(key).call(Pay { reference, cents })).await?;
    Ok(())
}

/// The calls take turns, since the machine's speed drifts.
fn medians<const N: usize>(calls: [&dyn Fn(usize) -> Result; N]) -> Result<[Duration; N]> {
    let mut times = calls.map(|_| Vec::new());
    for number in 0..SAMPLES {
        for (call, times) in calls.iter().zip(&mut times) {
            let start = Instant::now();
            call(number)?;
            times.push(start.elapsed());
        }
    }
    Ok(times.map(|mut times| *times.select_nth_unstable(SAMPLES / 2).1))
}
