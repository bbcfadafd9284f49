//! Three silo processes and a client go through crashes and outages under load, and then plain SQL
//! says whether anything was lost. Run it with `./x cluster [--short]`.

mod audit;
mod load;
mod site;

use std::process::ExitCode;
use std::thread::sleep;
use std::time::{Duration, Instant};

use load::Load;
use site::Site;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const TENANTS: [i16; 3] = [1, 2, 3];
/// As in the example's `serve`.
const LEASE: Duration = Duration::from_secs(3);
/// Only for what never happens. Times are printed, and not judged.
const PATIENCE: Duration = Duration::from_secs(90);

struct Plan {
    subscribers: i32,
    rounds: u32,
    calm: Duration,
}

fn main() -> ExitCode {
    let (subscribers, rounds, calm) = match &Vec::from_iter(std::env::args().skip(1))[..] {
        [] => (8, 3, 10),
        [flag] if flag == "--short" => (4, 1, 2),
        _ => {
            eprintln!("usage: ./x cluster [--release] [--short]");
            return ExitCode::FAILURE;
        }
    };
    let plan = Plan {
        subscribers,
        rounds,
        calm: Duration::from_secs(calm),
    };
    let outcome =
        Site::start().and_then(|mut site| run(&mut site, &plan).inspect_err(|_| site.keep_logs()));
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("FAILED: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(site: &mut Site, plan: &Plan) -> Result {
    let load = Load::start(site.client()?, plan.subscribers)?;
    println!(
        "Three silos with leases of {LEASE:?}; {} subscribers and carts in each of {} tenants.",
        plan.subscribers,
        TENANTS.len()
    );
    let mut trial = Trial { site, load, plan };
    trial.load.answered_since(Instant::now())?;
    trial.services_fire()?;
    println!("Undisturbed: {}\n", trial.load.measure(plan.calm));

    println!(
        "{:<28}{:>8}{:>10}{:>11}{:>8}{:>10}",
        "", "grains", "failover", "reminders", "jobs", "in doubt"
    );
    for _ in 0..plan.rounds {
        trial.kill()?;
        trial.pause()?;
        trial.restart()?;
        trial.restart_database()?;
    }
    println!("\nAfterwards: {}", trial.load.measure(plan.calm));
    trial.site.buy()?;

    let calls = trial.load.finish()?;
    trial.site.stop_silos()?;
    audit::check(trial.site, &calls, plan.subscribers)
}

struct Trial<'a> {
    site: &'a mut Site,
    load: Load,
    plan: &'a Plan,
}

impl Trial<'_> {
    fn kill(&mut self) -> Result {
        let (silo, grains) = self.site.busiest()?;
        let fault = self.begin();
        self.site.kill(silo)?;
        self.recover("kill -9", grains, fault)?;
        self.site.launch(silo)?;
        self.site.await_whole()
    }

    fn pause(&mut self) -> Result {
        let (silo, grains) = self.site.busiest()?;
        let fault = self.begin();
        self.site.signal(silo, "STOP")?;
        // It stays paused until others have written to its grains, so it wakes with stale states.
        self.recover("pause (SIGSTOP)", grains, fault)?;
        self.site.signal(silo, "CONT")?;
        self.site.await_whole()
    }

    fn restart(&mut self) -> Result {
        let (silo, grains) = self.site.busiest()?;
        let fault = self.begin();
        self.site.stop(silo)?;
        self.site.launch(silo)?;
        self.recover("restart (SIGTERM)", grains, fault)?;
        self.site.await_whole()
    }

    /// Its times count from when the database is back.
    fn restart_database(&mut self) -> Result {
        let (_, doubts) = self.begin();
        self.site.server.stop()?;
        sleep(LEASE + Duration::from_secs(1));
        self.site.server.restart()?;
        let grains = TENANTS.len() as u64 * self.plan.subscribers as u64 * 2;
        self.recover("database down for 4 s", grains, (Instant::now(), doubts))?;
        self.site.await_whole()
    }

    fn begin(&self) -> (Instant, usize) {
        sleep(self.plan.calm / 5);
        (Instant::now(), self.load.doubts())
    }

    fn recover(&self, fault: &str, grains: u64, (at, doubts): (Instant, usize)) -> Result {
        let failover = self.load.answered_since(at)?;
        let fired = self.services_fire()?;
        let [reminders, jobs] = fired.map(|fired| format!("{:.1} s", (fired - at).as_secs_f64()));
        let failover = format!("{:.1} s", failover.as_secs_f64());
        let doubts = self.load.doubts() - doubts;
        println!("{fault:<28}{grains:>8}{failover:>10}{reminders:>11}{jobs:>8}{doubts:>10}");
        Ok(())
    }

    /// Waits until every subscriber has a new fee, from its reminder, and a new item, from a job.
    fn services_fire(&self) -> Result<[Instant; 2]> {
        let since = self
            .site
            .value(self.site.cluster.common(), "SELECT now()")?;
        let began = Instant::now();
        let mut fired = [began; 2];
        for (kind, fired) in ["fee", "item"].into_iter().zip(&mut fired) {
            let sql = format!(
                "SELECT count(*), extract(epoch FROM max(first) - '{since}') FROM (
                     SELECT min(written_at) AS first FROM ws.statement_line
                     WHERE kind = '{kind}' AND written_at > '{since}' GROUP BY subscriber_id) AS firsts"
            );
            for tenant in TENANTS {
                let seconds: f64 =
                    wait_for(&format!("a new {kind} for all of tenant {tenant}"), || {
                        let rows = self.site.rows(self.site.cluster.tenant(tenant), &sql)?;
                        let is_all = rows[0][0] == self.plan.subscribers.to_string();
                        Ok(is_all.then(|| rows[0][1].parse()).transpose()?)
                    })?;
                *fired = (*fired).max(began + Duration::from_secs_f64(seconds));
            }
        }
        Ok(fired)
    }
}

fn wait_for<T>(what: &str, mut look: impl FnMut() -> Result<Option<T>>) -> Result<T> {
    let deadline = Instant::now() + PATIENCE;
    while Instant::now() < deadline {
        match look()? {
            Some(found) => return Ok(found),
            None => sleep(Duration::from_millis(200)),
        }
    }
    Err(format!("waited {PATIENCE:?} in vain for {what}").into())
}
