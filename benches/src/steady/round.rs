//! One timed round of one contender, whose callers each start a call as soon as the last has ended.

use std::sync::Arc;
use std::time::{Duration, Instant};

use cpu_time::ProcessTime;
use futures_util::future::try_join_all;
use tokio::runtime::Runtime;

use crate::Result;
use crate::model::Key;
use crate::report::figures::{Figures, milliseconds};
use crate::stores::{Handle, Store};
use crate::workload::{Call, Work};

/// In each tenant's tables.
pub const RECORDS: i32 = 2048;

pub trait Contender {
    /// Also gives the number of calls.
    fn run(&self, runtime: &Runtime, work: Work, length: Duration) -> Result<(Figures, u64)>;
}

impl<S: Store> Contender for Arc<S> {
    fn run(&self, runtime: &Runtime, work: Work, length: Duration) -> Result<(Figures, u64)> {
        let keys = Vec::from_iter(work.keys());
        let load_all = || {
            let loads = keys.iter().map(|key| own_records(&**self, *key, work.call));
            runtime.block_on(try_join_all(loads))
        };
        let records = load_all()?;

        let (start, cpu) = (Instant::now(), ProcessTime::now());
        let mut outcome = Ok(Vec::new());
        let allocated = allocation_counter::measure(|| {
            let callers = (keys.iter().zip(records))
                .map(|(key, own)| tokio::spawn(call(self.clone(), *key, own, start + length)));
            // Spawned from outside, they would get their first turns slowly.
            outcome = runtime.block_on(async { try_join_all(callers).await });
        });
        let (elapsed, cpu) = (start.elapsed(), cpu.elapsed());

        let mut latencies = Vec::new();
        for (ended, stored) in outcome?.into_iter().zip(load_all()?) {
            let (written, times) = ended?;
            for (mut written, mut stored) in written.into_iter().zip(stored) {
                if written.profile() != stored.profile() || written.children() != stored.children()
                {
                    return Err("a record is not as it was last written".into());
                }
            }
            latencies.extend(times);
        }
        let figures = Figures {
            allocations: allocated.count_total as f64 / latencies.len() as f64,
            ..Figures::of_calls(&mut latencies, elapsed, cpu)
        };
        Ok((figures, latencies.len() as u64))
    }
}

/// The records that one caller writes in each call.
async fn own_records<S: Store>(store: &S, key: Key, call: Call) -> Result<Vec<S::Handle>> {
    let id = key.id + RECORDS / 2;
    Ok(match call {
        Call::Load => Vec::new(),
        Call::Write => vec![store.load(key).await?],
        Call::Unit => vec![store.load(key).await?, store.load(Key { id, ..key }).await?],
    })
}

/// Writes its own records or, if it has none, loads any of its tenant's. Returns each call's milliseconds.
async fn call<S: Store>(
    store: Arc<S>,
    key: Key,
    mut own: Vec<S::Handle>,
    end: Instant,
) -> Result<(Vec<S::Handle>, Vec<f64>)> {
    let mut random = fastrand::Rng::new();
    let (mut latencies, mut start) = (Vec::with_capacity(1024), Instant::now());
    while start < end || latencies.is_empty() {
        own.iter_mut().for_each(|it| it.profile().visits += 1);
        match &mut own[..] {
            [] => {
                let key = Key {
                    id: random.i32(0..RECORDS),
                    ..key
                };
                store.load(key).await?.check(key)?;
            }
            [record] => store.write(record).await?,
            [first, second, ..] => store.commit(key, [first, second]).await?,
        }
        let now = Instant::now();
        latencies.push(milliseconds(now - start));
        start = now;
    }
    Ok((own, latencies))
}
