//! The settings of a reminder service.

use std::time::Duration;

use crate::base::error::{Error, ErrorKind};

/// What [`ReminderService::start`](super::ReminderService::start) can be told.
#[derive(Clone, Debug)]
#[must_use]
pub struct ReminderOptions {
    pub(super) reload_interval: Duration,
    pub(super) window: Duration,
    pub(super) max_concurrent: usize,
}

impl Default for ReminderOptions {
    fn default() -> Self {
        Self {
            reload_interval: Duration::from_mins(5),
            window: Duration::from_mins(10),
            max_concurrent: 1000,
        }
    }
}

impl ReminderOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// How often each tenant's table is read whole. The default is 5 minutes.
    pub fn reload_interval(mut self, interval: Duration) -> Self {
        self.reload_interval = interval;
        self
    }

    /// How soon a reminder must be due to be kept in memory: the reload interval at least, and
    /// 10 minutes by default.
    pub fn window(mut self, window: Duration) -> Self {
        self.window = window;
        self
    }

    /// How many of one tenant's ticks may run at once; the rest wait. The default is 1,000.
    pub fn max_concurrent(mut self, ticks: usize) -> Self {
        self.max_concurrent = ticks;
        self
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let problem = if self.reload_interval.is_zero() || self.max_concurrent == 0 {
            "the reload interval and `max_concurrent` must not be zero"
        } else if self.window < self.reload_interval {
            "the window must be at least the reload interval, or ticks would fall between reloads"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Usage, problem).with_context("the reminder options"))
    }
}
