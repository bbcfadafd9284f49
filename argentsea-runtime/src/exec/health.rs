//! How one endpoint is doing.

use super::BreakerState;

/// The state of one endpoint.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct EndpointHealth {
    /// Its circuit breaker.
    pub breaker: BreakerState,
    /// How many calls in a row have found it unavailable.
    pub failures: u32,
    /// Why the last of those failed, or why the probe of [`check_health`](crate::Client::check_health) did.
    pub last_failure: Option<String>,
    /// Its connections, with those being opened or closed.
    pub connections: usize,
    /// How many of those are idle.
    pub idle_connections: usize,
    /// The calls that wait for a connection.
    pub waiting_calls: usize,
}

impl EndpointHealth {
    /// That of a registered tenant that has no pool at present.
    pub(crate) fn unused() -> Self {
        Self {
            breaker: BreakerState::Closed,
            failures: 0,
            last_failure: None,
            connections: 0,
            idle_connections: 0,
            waiting_calls: 0,
        }
    }
}
