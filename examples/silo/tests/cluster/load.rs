//! The client: one caller for each grain, which notes what became of every call and repeats none.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use argentsea::{Client, Error, ShardKey};
use argentsea_coactor::Grains;
use parking_lot::Mutex;
use silo::cart::{Add, Cart, CheckOut};
use silo::subscriber::{Pay, Subscribe, Subscriber};
use tokio::runtime::Runtime;
use tokio::task::JoinHandle;

use crate::{Result, TENANTS, wait_for};

const CHECKOUT_INTERVAL: Duration = Duration::from_millis(500);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fate {
    Acknowledged,
    InDoubt,
    Refused,
}

/// A payment or an item.
pub struct Call {
    pub key: ShardKey<i32>,
    pub kind: &'static str,
    pub reference: String,
    pub fate: Fate,
    began: Instant,
    ended: Instant,
}

/// One grain's calls, in order.
type History = Arc<Mutex<Vec<Call>>>;

pub struct Load {
    histories: Vec<History>,
    callers: Vec<JoinHandle<()>>,
    is_stopping: Arc<AtomicBool>,
    keys: Vec<ShardKey<i32>>,
    grains: Grains,
    runtime: Runtime,
}

pub fn name_of(key: ShardKey<i32>) -> String {
    format!("tenant {} subscriber {}", key.shard(), key.id())
}

impl Load {
    pub fn start(client: Client, subscribers: i32) -> Result<Self> {
        let runtime = Runtime::new()?;
        let keys = TENANTS.map(|tenant| (1..=subscribers).map(move |id| ShardKey::new(tenant, id)));
        let mut load = Self {
            histories: Vec::new(),
            callers: Vec::new(),
            is_stopping: Arc::default(),
            keys: keys.into_iter().flatten().collect(),
            grains: runtime.block_on(Grains::connect(&client))?,
            runtime,
        };
        for &key in &load.keys {
            let (subscriber, name) = (load.grains.get::<Subscriber>(key), name_of(key));
            load.runtime.block_on(subscriber.call(Subscribe { name }))?;
        }
        for &key in &load.keys {
            for kind in ["payment", "item"] {
                let (history, is_stopping) = (History::default(), load.is_stopping.clone());
                let caller =
                    keep_calling(load.grains.clone(), key, kind, history.clone(), is_stopping);
                load.callers.push(load.runtime.spawn(caller));
                load.histories.push(history);
            }
        }
        Ok(load)
    }

    /// Waits until every grain has acknowledged a new call. Gives the longest that any has gone
    /// without acknowledging one since `at`.
    pub fn answered_since(&self, at: Instant) -> Result<Duration> {
        let now = Instant::now();
        wait_for("every grain to answer", || {
            let longest_gap = |history: &History| {
                let history = history.lock();
                let recent = &history[history.partition_point(|call| call.ended < at)..];
                let (mut last, mut longest) = (at, Duration::ZERO);
                for call in recent.iter().filter(|call| call.fate == Fate::Acknowledged) {
                    (last, longest) = (call.ended, longest.max(call.ended - last));
                    if call.began > now {
                        return Some(longest);
                    }
                }
                None
            };
            let gaps: Option<Vec<_>> = self.histories.iter().map(longest_gap).collect();
            Ok(gaps.and_then(|gaps| gaps.into_iter().max()))
        })
    }

    pub fn doubts(&self) -> usize {
        let in_doubt = |call: &&Call| call.fate == Fate::InDoubt;
        let count = |history: &History| history.lock().iter().filter(in_doubt).count();
        self.histories.iter().map(count).sum()
    }

    pub fn measure(&self, time: Duration) -> String {
        let start = Instant::now();
        std::thread::sleep(time);
        let (end, mut times) = (Instant::now(), Vec::new());
        for history in &self.histories {
            let counts = |call: &&Call| {
                call.fate == Fate::Acknowledged && (start..end).contains(&call.ended)
            };
            times.extend(
                history
                    .lock()
                    .iter()
                    .filter(counts)
                    .map(|call| call.ended - call.began),
            );
        }
        times.sort_unstable();
        let ms = |percent| {
            times
                .get(times.len() * percent / 100)
                .map_or(0.0, |time: &Duration| time.as_secs_f64() * 1e3)
        };
        format!(
            "{:.0} calls a second from {} callers, each call a write; median {:.1} ms, 99% within {:.1} ms",
            times.len() as f64 / (end - start).as_secs_f64(),
            self.histories.len(),
            ms(50),
            ms(99)
        )
    }

    /// Ends the calls, orders what is left in the carts, and waits until jobs have shipped it all.
    pub fn finish(self) -> Result<Vec<Call>> {
        self.is_stopping.store(true, Ordering::Relaxed);
        for caller in self.callers {
            self.runtime.block_on(caller)?;
        }
        for key in self.keys {
            let cart = self.grains.get::<Cart>(key);
            wait_for("every order to be shipped", || {
                Ok((self.runtime.block_on(cart.call(CheckOut))? == 0).then_some(()))
            })?;
        }
        let calls = self
            .histories
            .iter()
            .map(|history| std::mem::take(&mut *history.lock()));
        Ok(calls.flatten().collect())
    }
}

async fn keep_calling(
    grains: Grains,
    key: ShardKey<i32>,
    kind: &'static str,
    history: History,
    is_stopping: Arc<AtomicBool>,
) {
    let (subscriber, cart) = (grains.get::<Subscriber>(key), grains.get::<Cart>(key));
    let mut checked_out = Instant::now();
    for number in (0_u64..).take_while(|_| !is_stopping.load(Ordering::Relaxed)) {
        let reference = format!("{}/{}/{kind}/{number}", key.shard(), key.id());
        let began = Instant::now();
        let outcome = if kind == "payment" {
            let (reference, cents) = (reference.clone(), 100);
            subscriber.call(Pay { reference, cents }).await.map(drop)
        } else {
            cart.call(Add(reference.clone())).await.map(drop)
        };
        history.lock().push(Call {
            key,
            kind,
            reference,
            fate: fate_of(&outcome),
            began,
            ended: Instant::now(),
        });
        if outcome.is_err() {
            tokio::time::sleep(PAUSE_AFTER_ERROR).await;
        } else if kind == "item" && checked_out.elapsed() > CHECKOUT_INTERVAL {
            // If it fails, the items wait for the next.
            let _ = cart.call(CheckOut).await;
            checked_out = Instant::now();
        }
    }
}

fn fate_of(outcome: &std::result::Result<(), Error>) -> Fate {
    match outcome {
        Ok(()) => Fate::Acknowledged,
        Err(error) if error.may_have_committed() => Fate::InDoubt,
        Err(_) => Fate::Refused,
    }
}
