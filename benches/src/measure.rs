//! One timed run of one contestant, whose callers each start a call as soon as the last has ended.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use futures_util::future::try_join_all;
use tokio::runtime::Runtime;

use crate::Result;
use crate::model::Key;
use crate::stores::{Handle, Store};

/// In each tenant's tables.
pub const RECORDS: i32 = 2048;

#[derive(Clone, Copy, PartialEq)]
pub struct Work {
    pub writes: bool,
    pub has_children: bool,
    pub callers: usize,
    pub tenants: usize,
    pub is_distant: bool,
}

#[derive(Clone, Copy)]
pub struct Figures {
    pub per_second: f64,
    pub p50_ms: f64,
    pub p99_ms: f64,
    pub cpu_us: f64,
    /// Of the main thread.
    pub allocations: f64,
}

impl Figures {
    /// The median of each figure.
    pub fn median(runs: &[Self]) -> Self {
        let of = |figure: fn(&Self) -> f64| quantile(runs.iter().map(figure).collect(), 0.5);
        Self {
            per_second: of(|run| run.per_second),
            p50_ms: of(|run| run.p50_ms),
            p99_ms: of(|run| run.p99_ms),
            cpu_us: of(|run| run.cpu_us),
            allocations: of(|run| run.allocations),
        }
    }
}

fn quantile(mut values: Vec<f64>, share: f64) -> f64 {
    let place = (values.len() as f64 * share) as usize;
    *values.select_nth_unstable_by(place, f64::total_cmp).1
}

pub trait Contestant {
    fn run(&self, runtime: &Runtime, work: Work, length: Duration) -> Result<Figures>;
}

impl<S: Store> Contestant for Arc<S> {
    fn run(&self, runtime: &Runtime, work: Work, length: Duration) -> Result<Figures> {
        let keys = Vec::from_iter((0..work.callers).map(|caller| Key {
            tenant: caller % work.tenants,
            id: (caller / work.tenants) as i32,
            has_children: work.has_children,
        }));
        let load_all = || runtime.block_on(try_join_all(keys.iter().map(|key| self.load(*key))));
        let handles = load_all()?;

        let (start, cpu) = (Instant::now(), ProcessTime::now());
        let mut outcome = Ok(Vec::new());
        let allocated = allocation_counter::measure(|| {
            let callers = keys.iter().zip(handles).map(|(key, handle)| {
                tokio::spawn(call(self.clone(), *key, handle, work, start + length))
            });
            // Spawned from outside, they would get their first turns slowly.
            outcome = runtime.block_on(async { try_join_all(callers).await });
        });
        let (elapsed, cpu) = (start.elapsed(), cpu.elapsed());

        let mut latencies = Vec::new();
        for (ended, mut stored) in outcome?.into_iter().zip(load_all()?) {
            let (mut handle, own) = ended?;
            if handle.profile() != stored.profile() || handle.children() != stored.children() {
                return Err("a record is not as it was last written".into());
            }
            latencies.extend(own);
        }
        let count = latencies.len() as f64;
        Ok(Figures {
            per_second: count / elapsed.as_secs_f64(),
            p50_ms: quantile(latencies.clone(), 0.5),
            p99_ms: quantile(latencies, 0.99),
            cpu_us: cpu.as_secs_f64() * 1e6 / count,
            allocations: allocated.count_total as f64 / count,
        })
    }
}

/// Writes its own record, or loads any of its tenant's. Returns each call's milliseconds.
async fn call<S: Store>(
    store: Arc<S>,
    key: Key,
    mut handle: S::Handle,
    work: Work,
    end: Instant,
) -> Result<(S::Handle, Vec<f64>)> {
    let mut random = fastrand::Rng::with_seed(key.id as u64);
    let (mut latencies, mut start) = (Vec::with_capacity(1024), Instant::now());
    while start < end || latencies.is_empty() {
        if work.writes {
            handle.profile().visits += 1;
            store.write(&mut handle).await?;
        } else {
            let id = random.i32(0..RECORDS);
            let mut loaded = store.load(Key { id, ..key }).await?;
            let is_whole = loaded.children() == if key.has_children { 3 } else { 0 };
            if loaded.profile().score != f64::from(id) / 7.0 || !is_whole {
                return Err("a load gave another record".into());
            }
        }
        let now = Instant::now();
        latencies.push((now - start).as_secs_f64() * 1e3);
        start = now;
    }
    Ok((handle, latencies))
}
