//! How a job service runs, retries and claims.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::sync::Semaphore;

use super::Job;
use crate::base::error::{Error, ErrorKind};
use crate::base::time::unix_ms;

type RetryPolicy = dyn Fn(&Job, &Error) -> Option<Duration> + Send + Sync;

/// With the delays below, this attempt comes three days after the first.
const LAST_ATTEMPT: u32 = 84;

fn default_retry(job: &Job, _: &Error) -> Option<Duration> {
    let doubling = Duration::from_secs(1 << job.attempt.min(12));
    (job.attempt < LAST_ATTEMPT).then(|| doubling.min(Duration::from_hours(1)))
}

/// The settings of a [`JobService`](super::JobService). Silos need not agree on them.
#[derive(Clone)]
#[must_use]
pub struct JobOptions {
    pub(super) window: Duration,
    pub(super) stripes: u16,
    pub(super) head_start: Duration,
    pub(super) discovery_interval: Duration,
    pub(super) lookahead: Duration,
    pub(super) recheck_interval: Duration,
    pub(super) max_adoptions: u32,
    first_claims: u32,
    last_claims: u32,
    ramp: Duration,
    pub(super) max_concurrent: usize,
    pub(super) max_per_tenant: usize,
    pub(super) attempt_timeout: Duration,
    pub(super) stop_grace: Duration,
    pub(super) retry: Arc<RetryPolicy>,
}

impl Default for JobOptions {
    fn default() -> Self {
        Self {
            window: Duration::from_hours(1),
            stripes: 1,
            head_start: Duration::from_mins(5),
            discovery_interval: Duration::from_mins(10),
            lookahead: Duration::from_hours(1),
            recheck_interval: Duration::from_secs(10),
            max_adoptions: 3,
            first_claims: 2,
            last_claims: 20,
            ramp: Duration::from_mins(5),
            max_concurrent: 1024,
            max_per_tenant: 128,
            attempt_timeout: Duration::from_mins(5),
            stop_grace: Duration::from_secs(30),
            retry: Arc::new(default_retry),
        }
    }
}

impl JobOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// How long a silo keeps to one shard, in whole seconds. The default is an hour.
    pub fn window(mut self, window: Duration) -> Self {
        self.window = window;
        self
    }

    /// How many shards of one tenant this silo writes side by side. The default is 1.
    pub fn stripes(mut self, count: u16) -> Self {
        self.stripes = count;
        self
    }

    /// How long before its window a shard is claimed, whatever the [ramp](Self::claim_ramp) allows.
    /// The default is 5 minutes.
    pub fn head_start(mut self, lead: Duration) -> Self {
        self.head_start = lead;
        self
    }

    /// The longest time between two scans of a tenant, for jobs whose note was lost and shards
    /// without a live owner. The default is 10 minutes.
    pub fn discovery_interval(mut self, interval: Duration) -> Self {
        self.discovery_interval = interval;
        self
    }

    /// How soon a shard's window must start for it to be claimed: no less than the discovery
    /// interval, and an hour by default.
    pub fn lookahead(mut self, lookahead: Duration) -> Self {
        self.lookahead = lookahead;
        self
    }

    /// How soon it looks at a tenant again after an error, or after a claim that had to wait. The
    /// default is 10 seconds.
    pub fn recheck_interval(mut self, interval: Duration) -> Self {
        self.recheck_interval = interval;
        self
    }

    /// How many silos in a row may die while they run a job. One more poisons it. The default is 3.
    pub fn max_adoptions(mut self, count: u32) -> Self {
        self.max_adoptions = count;
        self
    }

    /// Limits how many shards a new service has claimed in all: `first` at its start, rising evenly
    /// to `last` over `ramp`, and any number after. The default is 2, 20 and 5 minutes. It holds
    /// back only shards whose window is further off than the [head start](Self::head_start).
    pub fn claim_ramp(mut self, first: u32, last: u32, ramp: Duration) -> Self {
        (self.first_claims, self.last_claims, self.ramp) = (first, last, ramp);
        self
    }

    /// How many attempts this silo runs at once. The default is 1,024. The last quarter is kept for
    /// tenants that have no attempt running.
    pub fn max_concurrent(mut self, count: usize) -> Self {
        self.max_concurrent = count.min(Semaphore::MAX_PERMITS);
        self
    }

    /// How many attempts of one tenant this silo runs at once. The default is 128.
    pub fn max_per_tenant(mut self, count: usize) -> Self {
        self.max_per_tenant = count;
        self
    }

    /// How long an attempt may take, in real time. Then its future is dropped, and it has failed.
    /// The default is 5 minutes.
    pub fn attempt_timeout(mut self, limit: Duration) -> Self {
        self.attempt_timeout = limit;
        self
    }

    /// How long [`stop`](super::JobService::stop) waits for running attempts, and then again for
    /// storage. The default is 30 seconds.
    pub fn stop_grace(mut self, grace: Duration) -> Self {
        self.stop_grace = grace;
        self
    }

    /// Decides how long after a failed attempt the next one comes, or with `None` keeps the job as
    /// failed. By default attempt n is followed after 2ⁿ seconds or an hour, whichever is less, and
    /// the 84th, after three days, is the last.
    pub fn retry(
        mut self,
        policy: impl Fn(&Job, &Error) -> Option<Duration> + Send + Sync + 'static,
    ) -> Self {
        self.retry = Arc::new(policy);
        self
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let problem = if self.window.is_zero() || self.window.subsec_nanos() != 0 {
            "the window must be a whole number of seconds, and not zero"
        } else if self.stripes == 0 || self.max_concurrent == 0 || self.max_per_tenant == 0 {
            "`stripes`, `max_concurrent` and `max_per_tenant` must be 1 at least"
        } else if self.attempt_timeout.is_zero() {
            "the attempt's time-out must not be zero"
        } else if self.discovery_interval.is_zero() || self.recheck_interval.is_zero() {
            "the discovery and recheck intervals must not be zero"
        } else if self.lookahead < self.discovery_interval {
            "the lookahead must cover the discovery interval, or shards would be claimed late"
        } else if self.last_claims < self.first_claims {
            "the claim ramp must not fall"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Usage, problem).with_context("the job options"))
    }

    /// The start, in seconds since 1970, of the window that holds `time`.
    pub(super) fn window_of(&self, time: SystemTime) -> u64 {
        let seconds = unix_ms(time) / 1000;
        seconds - seconds % self.window.as_secs()
    }

    /// How many claims a service may have made by this age.
    pub(super) fn allowance(&self, age: Duration) -> u64 {
        if age >= self.ramp {
            return u64::MAX;
        }
        let rise = u128::from(self.last_claims - self.first_claims) * age.as_nanos();
        u64::from(self.first_claims) + (rise / self.ramp.as_nanos()) as u64
    }
}

impl fmt::Debug for JobOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JobOptions")
            .field("window", &self.window)
            .field("stripes", &self.stripes)
            .field("discovery_interval", &self.discovery_interval)
            .finish_non_exhaustive()
    }
}
