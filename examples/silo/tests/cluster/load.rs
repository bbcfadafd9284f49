//! The client: one caller for each grain, which notes what became of every request.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use argentsea::{Error, ShardKey};
use argentsea_silo::{GrainCall, Grains};
use parking_lot::Mutex;
use silo::cart::{Add, Cart, CheckOut};
use silo::subscriber::{Pay, Subscribe, Subscriber};
use tokio::task::JoinHandle;

use crate::http::RUNTIME;
use crate::{PATIENCE, Result, TENANTS, wait_for};

const CHECKOUT_INTERVAL: Duration = Duration::from_millis(500);
const PAUSE_AFTER_ERROR: Duration = Duration::from_millis(50);
/// Shorter than a failover, so that retries meet their first tries. Each retry waits longer.
const IMPATIENCE: Duration = Duration::from_secs(1);

/// Which callers give each request an idempotency key, and try it until it is acknowledged.
#[derive(Clone, Copy, PartialEq)]
pub enum Retries {
    Never,
    ByHalf,
}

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
    shared: Arc<Shared>,
    keys: Vec<ShardKey<i32>>,
    grains: Grains,
}

#[derive(Default)]
struct Shared {
    is_stopping: AtomicBool,
    retries: AtomicUsize,
}

pub fn name_of(key: ShardKey<i32>) -> String {
    format!("tenant {} subscriber {}", key.shard(), key.id())
}

impl Load {
    pub fn start(grains: Grains, subscribers: i32, retries: Retries) -> Result<Self> {
        let keys = TENANTS.map(|tenant| (1..=subscribers).map(move |id| ShardKey::new(tenant, id)));
        let mut load = Self {
            histories: Vec::new(),
            callers: Vec::new(),
            shared: Arc::default(),
            keys: keys.into_iter().flatten().collect(),
            grains,
        };
        for &key in &load.keys {
            let (subscriber, name) = (load.grains.get::<Subscriber>(key), name_of(key));
            RUNTIME.block_on(async { subscriber.call(Subscribe { name }).await })?;
        }
        for &key in &load.keys {
            for kind in ["payment", "item"] {
                let history = History::default();
                let caller = Caller {
                    grains: load.grains.clone(),
                    key,
                    kind,
                    does_retry: retries == Retries::ByHalf && key.id() % 2 == 0,
                    shared: load.shared.clone(),
                };
                (load.callers).push(RUNTIME.spawn(caller.keep_calling(history.clone())));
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

    /// How many retries there have been, and how many requests were left in doubt.
    pub fn troubles(&self) -> [usize; 2] {
        let in_doubt = |call: &&Call| call.fate == Fate::InDoubt;
        let count = |history: &History| history.lock().iter().filter(in_doubt).count();
        let retries = self.shared.retries.load(Ordering::Relaxed);
        [retries, self.histories.iter().map(count).sum()]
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
        self.shared.is_stopping.store(true, Ordering::Relaxed);
        for caller in self.callers {
            RUNTIME.block_on(caller)?;
        }
        for key in self.keys {
            let cart = self.grains.get::<Cart>(key);
            wait_for("every order to be shipped", || {
                Ok((RUNTIME.block_on(async { cart.call(CheckOut).await })? == 0).then_some(()))
            })?;
        }
        let calls = self
            .histories
            .iter()
            .map(|history| std::mem::take(&mut *history.lock()));
        Ok(calls.flatten().collect())
    }
}

struct Caller {
    grains: Grains,
    key: ShardKey<i32>,
    kind: &'static str,
    does_retry: bool,
    shared: Arc<Shared>,
}

impl Caller {
    async fn keep_calling(self, history: History) {
        let (key, kind) = (self.key, self.kind);
        let mut checked_out = Instant::now();
        for number in (0_u64..).take_while(|_| !self.shared.is_stopping.load(Ordering::Relaxed)) {
            let reference = format!("{}/{}/{kind}/{number}", key.shard(), key.id());
            let began = Instant::now();
            let outcome = match self.does_retry {
                true => Ok(self.insist(&reference, number % 10 == 0).await),
                false => self.call(&reference, None).await,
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
                let _ = self.grains.get::<Cart>(key).call(CheckOut).await;
                checked_out = Instant::now();
            }
        }
    }

    /// Tries until the request is acknowledged, or twice, with the same reply.
    async fn insist(&self, reference: &str, is_repeated: bool) -> i64 {
        let (began, mut first) = (Instant::now(), None);
        loop {
            match (self.call(reference, Some(IMPATIENCE + began.elapsed()))).await {
                Ok(reply) if is_repeated && first.is_none() => first = Some(reply),
                Ok(reply) => {
                    assert_eq!(reply, first.unwrap_or(reply), "the replies to {reference}");
                    return reply;
                }
                Err(error) => {
                    assert!(began.elapsed() < PATIENCE, "{reference}: {error}");
                    self.shared.retries.fetch_add(1, Ordering::Relaxed);
                    tokio::time::sleep(PAUSE_AFTER_ERROR).await;
                }
            }
        }
    }

    /// With a time-out of its own, it gives an idempotency key.
    async fn call(
        &self,
        reference: &str,
        timeout: Option<Duration>,
    ) -> std::result::Result<i64, Error> {
        let grains = timeout.map_or(self.grains.clone(), |it| self.grains.with_timeout(it));
        let (id, reference, cents) = (timeout.map(|_| reference), reference.to_owned(), 100);
        if self.kind == "payment" {
            let subscriber = grains.get::<Subscriber>(self.key);
            keyed(subscriber.call(Pay { reference, cents }), id).await
        } else {
            Ok(keyed(grains.get::<Cart>(self.key).call(Add(reference)), id).await? as i64)
        }
    }
}

fn keyed<R>(call: GrainCall<R>, id: Option<&str>) -> GrainCall<R> {
    match id {
        Some(id) => call.idempotency_key(id),
        None => call,
    }
}

fn fate_of(outcome: &std::result::Result<i64, Error>) -> Fate {
    match outcome {
        Ok(_) => Fate::Acknowledged,
        Err(error) if error.may_have_committed() => Fate::InDoubt,
        Err(_) => Fate::Refused,
    }
}
