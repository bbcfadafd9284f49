//! Moves back and forth under load, with kills. `./x fleet` runs more of them.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::sync::atomic::{AtomicBool, AtomicI32, Ordering};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use argentsea::jobs::{Job, JobHost, JobOptions, JobOutcome, JobService};
use argentsea::membership::SiloOptions;
use argentsea::reminders::{MissedTicks, ReminderOptions, ReminderService, Tick, TickHandler};
use argentsea::{Client, Error, GrainId, ShardKey};
use conformance::eventually;
use conformance::states::{Member, SetCounter};

use super::pair::{EU, KEYS, NOTES, Pair, Servers, logical};

const WORKERS: i32 = 6;

/// Both methods have these steps.
const FATAL_STEPS: [&str; 7] = [
    "pausing",
    "comparing",
    "switching",
    "opening",
    "copying",
    "creating",
    "checking",
];

/// A row for each time that the plain call took effect.
const LOG: &str = "CREATE TABLE ws.log (id bigserial PRIMARY KEY, counter_id bigint);
    CREATE FUNCTION ws.log() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER
    AS $$ BEGIN INSERT INTO ws.log (counter_id) VALUES (NEW.counter_id); RETURN NULL; END $$;
    CREATE TRIGGER log AFTER INSERT OR UPDATE ON ws.counter FOR EACH ROW EXECUTE FUNCTION ws.log();";

/// Rows of about a kilobyte, with two indexes.
const BALLAST: &str = "CREATE TABLE ballast (id bigint PRIMARY KEY, code text UNIQUE, body text);
    INSERT INTO ballast SELECT n, md5(n::text), repeat(md5(n::text), 25) FROM generate_series(1, # * 1000) AS n";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    State,
    Unit,
    Call,
}

#[derive(Default)]
struct Ledger {
    next: AtomicI32,
    is_over: AtomicBool,
    acknowledged: Mutex<BTreeMap<i32, Kind>>,
    /// Plain calls that were cut off as they committed. They may or may not have taken effect.
    unknown: Mutex<BTreeSet<i32>>,
    delivered: Mutex<Vec<i32>>,
    ticked: Mutex<Vec<i32>>,
    longest_call: Mutex<Duration>,
}

struct Host(Arc<Ledger>);

impl JobHost for Host {
    async fn deliver(&self, job: &Job) -> Result<JobOutcome, Error> {
        self.0
            .delivered
            .lock()
            .unwrap()
            .push(job.name.parse().unwrap());
        Ok(JobOutcome::Completed)
    }
}

impl TickHandler for Host {
    async fn on_tick(&self, tick: Tick) -> Result<(), Box<dyn std::error::Error + Send + Sync>> {
        self.0.ticked.lock().unwrap().push(tick.name.parse()?);
        Ok(())
    }
}

/// Each write has a number. A state has those of its writes, in a list that another state takes over.
async fn work(client: Client, worker: i32, ledger: Arc<Ledger>) -> Result<(), Error> {
    let (storage, hour) = (client.storage("Tenant")?, Duration::from_secs(3600));
    let shard = client.shard_set("Default")?.shard(1)?;
    let mut member = storage.load::<Member>(ShardKey::new(1, -worker)).await?;
    while !ledger.is_over.load(Ordering::Relaxed) {
        let (number, start) = (ledger.next.fetch_add(1, Ordering::Relaxed), Instant::now());
        let kind = [Kind::State, Kind::Unit, Kind::Call][worker as usize % 3];
        if member.state().scores.len() >= 20 {
            member = storage.load(ShardKey::new(1, number)).await?;
        }
        match kind {
            Kind::State => {
                member.state_mut().scores.push(number.into());
                member.write().await?;
            }
            Kind::Unit => {
                member.state_mut().scores.push(number.into());
                let (grain, name) = (
                    GrainId::of("member", &member.state().key)?,
                    number.to_string(),
                );
                let mut unit = client.unit_of_work();
                unit.write(&mut member);
                unit.schedule(&grain, &name, client.clock().now(), &[]);
                let mut reminders = unit
                    .reminders(&grain)
                    .with_missed_ticks(MissedTicks::DeliverOne);
                reminders.register(&name, Duration::from_millis(500), hour);
                unit.commit().await?;
            }
            Kind::Call => {
                let call = SetCounter {
                    counter_id: number.into(),
                    total: 1,
                };
                match shard.writer().execute(&call).await {
                    Err(error) if error.may_have_committed() => {
                        ledger.unknown.lock().unwrap().insert(number);
                        continue;
                    }
                    outcome => outcome?,
                }
            }
        }
        ledger.acknowledged.lock().unwrap().insert(number, kind);
        let longest = start.elapsed().max(*ledger.longest_call.lock().unwrap());
        *ledger.longest_call.lock().unwrap() = longest;
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    Ok(())
}

/// Kills a command a moment after it has printed a step, unless it ends first.
fn kill(pair: &Pair, arguments: &str, step: &str) {
    let mut child = pair.command(arguments).spawn().unwrap();
    let mut said = BufReader::new(child.stderr.take().unwrap()).lines();
    assert!(said.any(|line| line.unwrap().starts_with(step)), "{step}");
    std::thread::sleep(Duration::from_millis(fastrand::u64(0..20)));
    child.kill().unwrap();
    child.wait().unwrap();
}

fn setting(name: &str, default: usize) -> usize {
    env::var(name).map_or(default, |it| it.parse().unwrap())
}

#[test]
fn every_acknowledged_write_outlasts_moves_and_kills() {
    let (moves, megabytes) = (
        setting("ARGENTSEA_TEST_MOVES", 2),
        setting("ARGENTSEA_TEST_MEGABYTES", 0),
    );
    // A run that measures has durable servers, and no kills.
    let servers = match megabytes {
        0 => Servers::shared(),
        _ => Servers::start(
            [(); 2].map(|()| logical().setting("fsync", "on")),
            "SUPERUSER",
        ),
    };
    let scripts = Path::new(env!("CARGO_MANIFEST_DIR")).join("../conformance");
    let pair = Pair::empty(servers, Some(&scripts));
    pair.create();
    let ballast = BALLAST.replace('#', &megabytes.to_string());
    pair.sql(
        EU,
        &format!("{NOTES} {LOG} {ballast}; GRANT ALL ON ALL TABLES IN SCHEMA ws TO NAME_app"),
    );

    let (runtime, ledger) = (
        tokio::runtime::Runtime::new().unwrap(),
        Arc::<Ledger>::default(),
    );
    let _context = runtime.enter();
    let config = pair
        .config()
        .set("Orleans:GrainStorage:Tenant:ProviderType", "ArgentSeaPg");
    // A paused copy of a large tenant may outlast the usual limit.
    let config = config.set("PgGlobalSettings:CallTimeout", "600");
    let client = Client::new(config.build().unwrap()).unwrap();
    let silo = SiloOptions::new("127.0.0.1:11111".parse().unwrap());
    let membership = runtime.block_on(client.join(silo)).unwrap();
    let jobs = JobService::start(
        &client,
        &membership,
        Host(ledger.clone()),
        JobOptions::new(),
    )
    .unwrap();
    let reminders = ReminderService::start(
        &client,
        &membership,
        Host(ledger.clone()),
        ReminderOptions::new(),
    )
    .unwrap();
    let workers = (1..=WORKERS).map(|it| runtime.spawn(work(client.clone(), it, ledger.clone())));
    let workers = Vec::from_iter(workers);
    let goes_on = || {
        let goal = ledger.next.load(Ordering::Relaxed) + 5 * WORKERS;
        let has_ended = || workers.iter().any(|it| it.is_finished());
        let wrote = async || ledger.next.load(Ordering::Relaxed) >= goal || has_ended();
        runtime.block_on(eventually("more writes", wrote));
    };

    let mut home = EU;
    println!("\n{moves} moves under load:");
    for round in 0..moves {
        goes_on();
        home = 1 - home;
        let is_paused = round % 4 == 1 || round % 4 == 2;
        let method = if is_paused { " --paused" } else { "" };
        let arguments = format!("tenant move --shard 1 --to {}{method}", KEYS[home]);
        if megabytes == 0 {
            let step = FATAL_STEPS[round % FATAL_STEPS.len()];
            kill(&pair, &arguments, step);
            println!("killed at `{step}`");
        }
        let start = Instant::now();
        *ledger.longest_call.lock().unwrap() = Duration::ZERO;
        let said = pair.succeeds(&arguments).0;
        let took = start.elapsed();
        goes_on();
        for line in said
            .lines()
            .filter(|it| it.contains("pause ") || it.contains("paused"))
        {
            println!("  {line}");
        }
        let longest = *ledger.longest_call.lock().unwrap();
        println!(
            "  on `{}` after {took:.1?}; the longest call took {longest:.2?}",
            KEYS[home]
        );
    }
    ledger.is_over.store(true, Ordering::Relaxed);
    for worker in workers {
        runtime.block_on(worker).unwrap().unwrap();
    }
    let waiting =
        "SELECT FROM orleans.job UNION ALL SELECT FROM orleans.reminder WHERE ticked_at IS NULL";
    let is_done = async || pair.sql(home, &format!("SELECT EXISTS ({waiting})")) == "f";
    runtime.block_on(eventually("the last job and tick", is_done));
    runtime.block_on(jobs.stop());
    runtime.block_on(reminders.stop());
    pair.is_settled_on(home);

    let stored = |sql: &str| {
        let numbers = pair.sql(home, &format!("{sql} ORDER BY 1"));
        Vec::from_iter(numbers.split(' ').map(|it| it.parse::<i32>().unwrap()))
    };
    let (acknowledged, unknown) = (
        ledger.acknowledged.lock().unwrap(),
        ledger.unknown.lock().unwrap(),
    );
    let of = |kinds: &[Kind]| {
        Vec::from_iter(
            acknowledged
                .iter()
                .filter(|it| kinds.contains(it.1))
                .map(|it| *it.0),
        )
    };
    assert_eq!(
        stored("SELECT value FROM ws.member_scores"),
        of(&[Kind::State, Kind::Unit])
    );
    assert_eq!(
        stored("SELECT name::integer FROM orleans.reminder"),
        of(&[Kind::Unit])
    );
    for heard in [&ledger.delivered, &ledger.ticked] {
        let mut heard = heard.lock().unwrap();
        heard.sort_unstable();
        assert_eq!(*heard, of(&[Kind::Unit]));
    }
    let mut calls = stored("SELECT counter_id FROM ws.log");
    assert!(calls.is_sorted_by(|a, b| a < b), "a call took effect twice");
    calls.retain(|it| !unknown.contains(it));
    assert_eq!(calls, of(&[Kind::Call]));
    println!(
        "  {} writes, and {} jobs and as many ticks, happened once each; {} plain calls had an unknown outcome",
        acknowledged.len(),
        of(&[Kind::Unit]).len(),
        unknown.len()
    );
}
