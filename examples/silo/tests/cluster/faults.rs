//! Three nodes of Restate's, three silo processes and a client go through crashes and outages under
//! load, and then plain SQL says whether each request applied exactly once.

use std::sync::atomic::Ordering::Relaxed;
use std::thread::sleep;
use std::time::{Duration, Instant};

use crate::load::{Load, Retries};
use crate::site::{Part, Site};
use crate::{LEASE, Result, TENANTS, audit, wait_for};

struct Plan {
    subscribers: i32,
    rounds: usize,
    calm: Duration,
}

#[test]
#[ignore = "needs Restate: ./x cluster"]
fn each_request_applies_once() -> Result {
    let (subscribers, rounds, calm) = match std::env::var_os("CLUSTER_SHORT") {
        None => (8, 3, 10),
        Some(_) => (4, 1, 2),
    };
    let plan = Plan {
        subscribers,
        rounds,
        calm: Duration::from_secs(calm),
    };
    let mut site = Site::start()?;
    run(&mut site, &plan).inspect_err(|_| site.restate.keep_folder())
}

fn run(site: &mut Site, plan: &Plan) -> Result {
    site.balancer.stray_every.store(20, Relaxed);
    let load = Load::start(site.grains()?, plan.subscribers, Retries::ByHalf)?;
    println!(
        "\nThree nodes, and three silos with leases of {LEASE:?}; {} subscribers and carts in each of {} tenants.",
        plan.subscribers,
        TENANTS.len()
    );
    let mut trial = Trial { site, load, plan };
    trial.load.answered_since(Instant::now())?;
    trial.services_fire()?;
    println!("Undisturbed: {}\n", trial.load.measure(plan.calm));

    println!(
        "{:<28}{:>10}{:>11}{:>8}{:>10}{:>10}",
        "", "failover", "reminders", "jobs", "retries", "in doubt"
    );
    for round in 0..plan.rounds {
        for part in [Part::Silo, Part::Node] {
            trial.kill(part, round % 3)?;
            trial.pause(part, (round + 1) % 3)?;
            trial.restart(part, (round + 2) % 3)?;
        }
        trial.lose_answers()?;
        trial.restart_database()?;
        if round == 0 {
            trial.move_tenant()?;
        }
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

/// When a fault began, and the load's troubles until then.
type Start = (Instant, [usize; 2]);

impl Trial<'_> {
    fn kill(&mut self, part: Part, index: usize) -> Result {
        let start = self.begin();
        self.site.process(part, index).end("KILL")?;
        self.recover(&format!("{part:?}: kill -9"), start)?;
        self.site.launch(part, index)?;
        self.site.await_whole()
    }

    fn pause(&mut self, part: Part, index: usize) -> Result {
        let start = self.begin();
        self.site.process(part, index).signal("STOP")?;
        // It stays paused until others have written to its grains, so it wakes with stale states.
        self.recover(&format!("{part:?}: pause (SIGSTOP)"), start)?;
        self.site.process(part, index).signal("CONT")?;
        self.site.await_whole()
    }

    fn restart(&mut self, part: Part, index: usize) -> Result {
        let start = self.begin();
        self.site.stop(part, index)?;
        self.site.launch(part, index)?;
        self.recover(&format!("{part:?}: restart (SIGTERM)"), start)?;
        self.site.await_whole()
    }

    /// As if each of these turns' silos had crashed just after its commit.
    fn lose_answers(&mut self) -> Result {
        let (start, left) = (self.begin(), &self.site.balancer.answers_to_lose);
        left.store(100, Relaxed);
        wait_for("answers", || Ok((left.load(Relaxed) == 0).then_some(())))?;
        self.recover("100 answers lost", start)
    }

    /// Its times count from when the database is back.
    fn restart_database(&mut self) -> Result {
        let (_, troubles) = self.begin();
        self.site.servers[0].stop()?;
        sleep(LEASE + Duration::from_secs(1));
        self.site.servers[0].restart()?;
        self.recover("Database down for 4 s", (Instant::now(), troubles))?;
        self.site.await_whole()
    }

    fn move_tenant(&mut self) -> Result {
        let start = self.begin();
        self.site.move_tenant()?;
        self.recover("A tenant moves", start)
    }

    fn begin(&self) -> Start {
        sleep(self.plan.calm / 5);
        (Instant::now(), self.load.troubles())
    }

    fn recover(&self, fault: &str, (at, before): Start) -> Result {
        let failover = self.load.answered_since(at)?;
        let fired = self.services_fire()?;
        let [reminders, jobs] = fired.map(|fired| format!("{:.1} s", (fired - at).as_secs_f64()));
        let failover = format!("{:.1} s", failover.as_secs_f64());
        let after = self.load.troubles();
        let (retries, doubts) = (after[0] - before[0], after[1] - before[1]);
        println!("{fault:<28}{failover:>10}{reminders:>11}{jobs:>8}{retries:>10}{doubts:>10}");
        Ok(())
    }

    /// Waits until every subscriber has a new fee, from its reminder, and a new item, from a job.
    fn services_fire(&self) -> Result<[Instant; 2]> {
        let since = self.site.value(TENANTS[0], "SELECT now()")?;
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
                        let row = self.site.row(tenant, &sql)?;
                        let is_all = row[0] == self.plan.subscribers.to_string();
                        Ok(is_all.then(|| row[1].parse()).transpose()?)
                    })?;
                *fired = (*fired).max(began + Duration::from_secs_f64(seconds));
            }
        }
        Ok(fired)
    }
}
