//! How a silo describes itself, and how it judges the others.

use std::net::SocketAddr;
use std::time::Duration;

use crate::base::error::{Error, ErrorKind};

/// What [`Client::join`](crate::Client::join) needs. All silos of a cluster should have the same
/// intervals and counts.
#[derive(Clone, Debug)]
#[must_use]
pub struct SiloOptions {
    pub(super) endpoint: SocketAddr,
    pub(super) gateway_port: u16,
    pub(super) silo_name: String,
    pub(super) host_name: String,
    pub(super) role: Option<String>,
    pub(super) zone: Option<String>,
    pub(super) stays_joining: bool,
    /// Whether joining is a conflict while the table has a silo that is not dead.
    pub(crate) joins_alone: bool,
    pub(super) heartbeat_interval: Duration,
    pub(super) missed_heartbeats: u32,
    pub(super) refresh_interval: Duration,
    pub(super) vote_lifetime: Duration,
    pub(super) votes_needed: usize,
    pub(super) retention: Duration,
}

impl SiloOptions {
    /// A silo that the others reach at `endpoint`.
    pub fn new(endpoint: SocketAddr) -> Self {
        Self {
            endpoint: SocketAddr::new(endpoint.ip(), endpoint.port()),
            gateway_port: 0,
            silo_name: endpoint.to_string(),
            host_name: endpoint.ip().to_string(),
            role: None,
            zone: None,
            stays_joining: false,
            joins_alone: false,
            heartbeat_interval: Duration::from_secs(30),
            missed_heartbeats: 3,
            refresh_interval: Duration::from_secs(60),
            vote_lifetime: Duration::from_mins(2),
            votes_needed: 2,
            retention: Duration::from_hours(7 * 24),
        }
    }

    /// The port for clients. The default, 0, keeps the silo off the gateway list.
    pub fn gateway_port(mut self, port: u16) -> Self {
        self.gateway_port = port;
        self
    }

    /// A name for people to read. The default is the endpoint.
    pub fn silo_name(mut self, name: impl Into<String>) -> Self {
        self.silo_name = name.into();
        self
    }

    /// The name of the machine. The default is the IP address.
    pub fn host_name(mut self, name: impl Into<String>) -> Self {
        self.host_name = name.into();
        self
    }

    /// A label for the part that the silo plays.
    pub fn role(mut self, role: impl Into<String>) -> Self {
        self.role = Some(role.into());
        self
    }

    /// A label for where it runs.
    pub fn zone(mut self, zone: impl Into<String>) -> Self {
        self.zone = Some(zone.into());
        self
    }

    /// Leaves the silo `Joining` until it [sets its status](super::Membership::set_status).
    pub fn stay_joining(mut self) -> Self {
        self.stays_joining = true;
        self
    }

    /// How often it reports itself alive. The default is 30 seconds.
    pub fn heartbeat_interval(mut self, interval: Duration) -> Self {
        self.heartbeat_interval = interval;
        self
    }

    /// How many heartbeats a silo must miss to be stale: 2 at least, and 3 by default.
    pub fn missed_heartbeats(mut self, count: u32) -> Self {
        self.missed_heartbeats = count;
        self
    }

    /// How often it reads the table, and votes against stale silos. The default is 60 seconds.
    pub fn refresh_interval(mut self, interval: Duration) -> Self {
        self.refresh_interval = interval;
        self
    }

    /// How long a vote counts: longer than the refresh interval, and 2 minutes by default.
    pub fn vote_lifetime(mut self, lifetime: Duration) -> Self {
        self.vote_lifetime = lifetime;
        self
    }

    /// How many votes make a silo dead, unless half of the healthy silos are fewer. The default is 2.
    pub fn votes_needed(mut self, count: usize) -> Self {
        self.votes_needed = count;
        self
    }

    /// How long the entry of a silo that has gone is kept. The default is 7 days.
    pub fn retention(mut self, retention: Duration) -> Self {
        self.retention = retention;
        self
    }

    pub(super) fn stale_after(&self) -> Duration {
        self.heartbeat_interval
            .saturating_mul(self.missed_heartbeats)
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let problem = if self.endpoint.ip().is_unspecified() || self.endpoint.port() == 0 {
            "the endpoint must be one that others can reach, not an unspecified address or port 0"
        } else if self.heartbeat_interval.is_zero() || self.refresh_interval.is_zero() {
            "the heartbeat and refresh intervals must not be zero"
        } else if self.missed_heartbeats < 2 {
            "`missed_heartbeats` must be 2 at least, or a healthy silo would be stale between two"
        } else if self.votes_needed == 0 {
            "`votes_needed` must be 1 at least"
        } else if self.vote_lifetime <= self.refresh_interval {
            "the vote lifetime must be longer than the refresh interval, or votes would never add up"
        } else if self.retention < self.stale_after() {
            "the retention must cover the missed heartbeats, or a live silo's entry could be deleted"
        } else {
            return Ok(());
        };
        Err(Error::new(ErrorKind::Usage, problem).with_context("the silo's options"))
    }
}
