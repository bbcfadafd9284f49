//! Tells a server that is busy from one that is far away, by how long its requests take.
//!
//! A request that takes several times as long as the quickest of its kind has spent that time in
//! queues. Then it pays to hold calls back and send them together. Distance slows all alike, and
//! there holding back would only add a round trip.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::time::Instant;

use crate::mapping::Plan;

/// With fewer requests under way, slowness is not of this client's making.
const MANY: f32 = 8.0;
/// How many times its least time the usual request takes on a congested server.
const CONGESTED: f32 = 3.0;
/// One request that waited for a lock must not decide.
const MOST_SLOWDOWN: f32 = 8.0;
/// The weight of each request in the average.
const WEIGHT: f32 = 1.0 / 16.0;
/// A least time is forgotten after one or two of these, since the server may have moved.
const PERIOD: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Congestion {
    is_congested: AtomicBool,
    under_way: AtomicUsize,
    history: Mutex<History>,
}

#[derive(Default)]
struct History {
    /// By the address of a plan.
    least: BTreeMap<usize, Least>,
    slowdown: f32,
    /// How many requests are usually under way together. The present number would not do: replies
    /// come in bursts, so it is at its lowest just when their callers call again.
    company: f32,
}

struct Least {
    /// In the former period, and in this one.
    times: [Duration; 2],
    period_end: Instant,
}

/// A request that is under way.
pub(super) struct Timing<'c> {
    congestion: &'c Congestion,
    start: Instant,
    /// How many were under way then, itself included.
    company: usize,
}

impl Congestion {
    pub fn is_congested(&self) -> bool {
        self.is_congested.load(Relaxed)
    }

    pub fn start(&self) -> Timing<'_> {
        Timing {
            company: self.under_way.fetch_add(1, Relaxed) + 1,
            congestion: self,
            start: Instant::now(),
        }
    }

    fn record(&self, kind: usize, time: Duration, company: usize, now: Instant) {
        let mut history = self.history.lock();
        let least = history.least.entry(kind).or_insert(Least {
            times: [time; 2],
            period_end: now + PERIOD,
        });
        if now >= least.period_end {
            (least.times, least.period_end) = ([least.times[1], time], now + PERIOD);
        }
        least.times[1] = least.times[1].min(time);
        let least = least.times[0].min(least.times[1]);
        let slowdown = time.div_duration_f32(least.max(Duration::from_micros(1)));
        history.slowdown += (slowdown.min(MOST_SLOWDOWN) - history.slowdown) * WEIGHT;
        history.company += ((company as f32).min(2.0 * MANY) - history.company) * WEIGHT;
        let is_congested = history.slowdown > CONGESTED && history.company >= MANY;
        self.is_congested.store(is_congested, Relaxed);
    }
}

impl Timing<'_> {
    /// Only a success says how long a request of `plan` takes.
    pub fn succeeded(self, plan: &'static Plan) {
        let now = Instant::now();
        let company = self.company.max(self.congestion.under_way.load(Relaxed));
        let kind = std::ptr::from_ref(plan).addr();
        self.congestion.record(kind, now - self.start, company, now);
    }
}

impl Drop for Timing<'_> {
    fn drop(&mut self) {
        self.congestion.under_way.fetch_sub(1, Relaxed);
    }
}

#[test]
fn queueing_is_congestion_and_distance_or_a_slow_routine_is_not() {
    let (congestion, start) = (Congestion::default(), Instant::now());
    let among = |company, kind, micros, seconds| {
        let (time, now) = (
            Duration::from_micros(micros),
            start + Duration::from_secs(seconds),
        );
        (0..100).for_each(|_| congestion.record(kind, time, company, now));
        congestion.is_congested()
    };
    let after = |kind, micros, seconds| among(9, kind, micros, seconds);
    assert!(!after(1, 2_000, 0) && !after(1, 3_000, 0) && !after(2, 50_000, 0));
    assert!(after(1, 9_000, 0));
    assert!(!among(7, 1, 9_000, 0));
    // It stays slow, so the server is now farther away.
    assert!(after(1, 9_000, 60) && !after(1, 9_000, 120));
}
