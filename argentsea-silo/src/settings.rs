//! What a silo is told before it starts, whichever its host.

use std::net::SocketAddr;
use std::time::Duration;

use argentsea::grain::Hooks;
use argentsea::jobs::JobOptions;
use argentsea::reminders::ReminderOptions;

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// Longer times are cut to this, so that adding them to the present cannot overflow.
pub(crate) const FOREVER: Duration = Duration::from_hours(365 * 24);

pub(crate) struct Settings {
    pub endpoint: SocketAddr,
    pub listen_on: Option<SocketAddr>,
    pub lease: Duration,
    pub call_timeout: Duration,
    pub stop_timeout: Duration,
    pub max_grains: u32,
    pub hooks: Hooks,
    pub reminders: ReminderOptions,
    pub jobs: JobOptions,
}

impl Settings {
    /// Three missed heartbeats make a silo stale, just as its lease lapses.
    pub fn beat(&self) -> Duration {
        self.lease / 3
    }
}
