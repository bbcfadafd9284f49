//! Purges old tombstones and receipts in the background, from the databases that this process writes to.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::RwLock;
use tokio::sync::Semaphore;

use crate::base::clock::Clock;
use crate::base::error::Error;
use crate::client::{Call, Client};
use crate::driver::{Request, Step};
use crate::exec::{Link, Repeat};
use crate::mapping::Value;

/// A process that has just started has better things to do.
const FIRST_DELAY: Duration = Duration::from_secs(60);

/// How often a process asks about tombstones. The database lets one of them purge each day.
const INTERVAL: Duration = Duration::from_secs(6 * 3600);

const BETWEEN_SLICES: Duration = Duration::from_millis(50);

/// Starts a client's purges. No timer runs: a write starts one if it is due.
#[derive(Clone, Debug)]
pub(crate) struct Purger {
    clock: Clock,
    interval: Duration,
    shared: Arc<Purges>,
}

#[derive(Debug)]
struct Purges {
    /// By the address of a database's link, and the name of the call.
    due: RwLock<HashMap<(usize, &'static str), SystemTime>>,
    /// One runs at a time, however many tenants there are.
    turn: Arc<Semaphore>,
}

impl Default for Purges {
    fn default() -> Self {
        Self {
            due: RwLock::default(),
            turn: Arc::new(Semaphore::new(1)),
        }
    }
}

impl Purger {
    pub fn new(client: &Client) -> Self {
        Self {
            clock: client.clock().clone(),
            interval: INTERVAL,
            shared: client.extensions.shared(),
        }
    }

    pub fn every(self, interval: Duration) -> Self {
        Self { interval, ..self }
    }

    /// `C` deletes a slice of rows, and says whether more follow.
    pub fn after_write<C: Call + Default + Send + Sync + 'static>(&self, link: &Arc<Link>) {
        let (key, now) = ((Arc::as_ptr(link).addr(), C::SHAPE.name), self.clock.now());
        let due = self.shared.due.read().get(&key).copied();
        let put_off = |delay: Duration| {
            let at = now
                .checked_add(delay.mul_f64(1.0 + fastrand::f64()))
                .unwrap_or(now);
            self.shared.due.write().insert(key, at);
        };
        match due {
            None => put_off(FIRST_DELAY),
            Some(due) if now < due => {}
            Some(_) => {
                let Ok(turn) = self.shared.turn.clone().try_acquire_owned() else {
                    return;
                };
                put_off(self.interval);
                let link = link.clone();
                tokio::spawn(async move {
                    if let Err(error) = purge::<C>(&link).await {
                        tracing::warn!(%error, "old rows could not be purged");
                    }
                    drop(turn);
                });
            }
        }
    }
}

async fn purge<C: Call + Default + Sync>(link: &Link) -> Result<(), Error> {
    let (plan, params) = (link.plan(C::operation(), C::SHAPE.name)?, &C::default());
    loop {
        let request = Request::new(None, Step { plan, params }, link.shard());
        let reply = link.fetch(request, Repeat::SAFE_WRITE, None).await?;
        let more = reply.rows().row(0, 0).map(|row| row.value(0));
        if !matches!(more, Some(Ok(Value::Bool(true)))) {
            return Ok(());
        }
        tokio::time::sleep(BETWEEN_SLICES).await;
    }
}
