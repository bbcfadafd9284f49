//! One timed round of one contender. Each caller loads and writes its own record in one tenant after another.

use std::collections::HashMap;
use std::mem;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use futures_util::future::try_join_all;
use tokio::time::{sleep, sleep_until};

use super::{CALLERS, TENANTS};
use crate::Result;
use crate::model::Key;
use crate::report::figures::{Figures, milliseconds, quantile};
use crate::report::progress;
use crate::server::Server;
use crate::stores::argentsea::ArgentSea;
use crate::stores::{Handle, Store};

/// The share of a round that goes before it, for the connections to open and the queues to form.
const WARM_UP: f64 = 0.6;

pub trait Visitor: Send + Sync + 'static {
    /// Loads the record, counts a visit and writes it. Returns the record's visits before.
    fn visit(&self, key: Key) -> impl Future<Output = Result<i64>> + Send;
}

/// What a visit does between its load and its write.
pub fn count_visit(record: &mut impl Handle, key: Key) -> Result<i64> {
    record.check(key)?;
    let visits = &mut record.profile().visits;
    Ok(mem::replace(visits, *visits + 1))
}

impl Visitor for ArgentSea {
    async fn visit(&self, key: Key) -> Result<i64> {
        let mut state = self.load(key).await?;
        let before = count_visit(&mut state, key)?;
        self.write(&mut state).await?;
        Ok(before)
    }
}

/// A caller's visits to each tenant, which are unknown after a failure. They are kept from round to
/// round, so each contender's loads also check the writes of those before it.
type Visits = HashMap<usize, Option<i64>>;

pub struct Callers(Vec<Visits>);

impl Callers {
    pub fn new() -> Self {
        Self(vec![Visits::new(); CALLERS])
    }

    pub fn round<'a>(&'a mut self, server: &'a Server, load: Load) -> Round<'a> {
        Round {
            callers: self,
            server,
            load,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Load {
    /// Rounds with one seed call the same tenants.
    pub seed: u16,
    pub length: Duration,
    /// Calls a second, which start at random times. Without it, each caller calls again at once.
    pub pace: Option<f64>,
}

pub struct Round<'a> {
    callers: &'a mut Callers,
    server: &'a Server,
    load: Load,
}

struct Call {
    tenant: usize,
    start: Instant,
    end: Instant,
    failure: Option<String>,
}

impl Round<'_> {
    pub async fn run(self, visitor: Arc<impl Visitor>) -> Result<Figures> {
        let Load { seed, length, pace } = self.load;
        let start = Instant::now() + length.mul_f64(WARM_UP);
        let end = start + length;
        let tasks = Vec::from_iter(self.callers.0.drain(..).enumerate().map(|(id, visits)| {
            let random = fastrand::Rng::with_seed((usize::from(seed) * CALLERS + id) as u64);
            tokio::spawn(call(visitor.clone(), id as i32, visits, random, pace, end))
        }));
        let sample = async |time: Instant| -> Result<_> {
            sleep_until(time.into()).await;
            Ok((
                ProcessTime::now(),
                self.server.logins().await?,
                Instant::now(),
            ))
        };
        let (before, after) = (sample(start).await?, sample(end).await?);

        let mut calls = Vec::new();
        for ended in try_join_all(tasks).await? {
            let (visits, own) = ended?;
            self.callers.0.push(visits);
            calls.extend(own);
        }
        let failures = Vec::from_iter(calls.iter().filter_map(|call| call.failure.as_ref()));
        if let Some(first) = failures.first() {
            progress(format_args!(
                "{} calls failed, such as: {first}",
                failures.len()
            ));
        }
        let is_served = |call: &&Call| call.failure.is_none() && (start..end).contains(&call.end);
        let served = calls.iter().filter(is_served).count() as f64;
        // Calls that outlast the round count, or a contender could gain by leaving them to wait.
        let latencies = |first_tenant| {
            let counted = (calls.iter()).filter(|it| it.end >= start && it.tenant >= first_tenant);
            Vec::from_iter(counted.map(|call| milliseconds(call.end - call.start)))
        };
        let (mut all, mut cold) = (latencies(0), latencies(TENANTS / 2));
        Ok(Figures {
            per_second: served / length.as_secs_f64(),
            p50_ms: quantile(&mut all, 0.5),
            p99_ms: quantile(&mut all, 0.99),
            cpu_us: after.0.duration_since(before.0).as_secs_f64() * 1e6 / served,
            server_cpu_us: f64::NAN,
            allocations: f64::NAN,
            cold_p50_ms: quantile(&mut cold, 0.5),
            cold_worst_ms: quantile(&mut cold, 1.0),
            logins_per_second: (after.1 - before.1) as f64 / (after.2 - before.2).as_secs_f64(),
            failures: failures.len() as f64,
        })
    }
}

async fn call(
    visitor: Arc<impl Visitor>,
    id: i32,
    mut visits: Visits,
    mut random: fastrand::Rng,
    pace: Option<f64>,
    until: Instant,
) -> Result<(Visits, Vec<Call>)> {
    let (mut calls, mut start) = (Vec::new(), Instant::now());
    loop {
        // A paced call's wait counts from when it was due, even if the last one was still running.
        start = pace.map_or_else(Instant::now, |pace| {
            let gap = -(1.0 - random.f64()).ln() * CALLERS as f64 / pace;
            start + Duration::from_secs_f64(gap)
        });
        if start >= until {
            break;
        }
        if pace.is_some() {
            sleep_until(start.into()).await;
        }
        let tenant = zipf(&mut random);
        let outcome = visitor
            .visit(Key {
                tenant,
                id,
                has_children: false,
            })
            .await;
        let end = Instant::now();
        let expected = visits.insert(tenant, outcome.as_ref().ok().map(|before| before + 1));
        match (&outcome, expected.unwrap_or(Some(0))) {
            (Ok(found), Some(expected)) if *found != expected => {
                return Err("a record is not as it was last written".into());
            }
            (Ok(_), _) => {}
            (Err(_), _) => sleep(Duration::from_millis(10)).await,
        }
        let failure = outcome.err().map(|error| format!("{error:?}"));
        calls.push(Call {
            tenant,
            start,
            end,
            failure,
        });
    }
    Ok((visits, calls))
}

/// Tenant n is drawn in proportion to 1 / (n + 1).
fn zipf(random: &mut fastrand::Rng) -> usize {
    static SUMS: LazyLock<[f64; TENANTS]> = LazyLock::new(|| {
        let mut sum = 0.0;
        std::array::from_fn(|tenant| {
            sum += 1.0 / (tenant + 1) as f64;
            sum
        })
    });
    let drawn = random.f64() * SUMS[TENANTS - 1];
    SUMS.partition_point(|sum| *sum < drawn)
}
