//! One endpoint under one version of the configuration: its settings, pool, breaker and queues.

use std::sync::Arc;

use tokio::time::Instant;

use super::Destination;
use super::EndpointHealth;
#[cfg(feature = "storage")]
use super::batch::Queues;
use super::breaker::{Breaker, BreakerState, Permit};
use super::locations::Reconnect;
#[cfg(feature = "storage")]
use super::riders::Riders;
use super::schedule::PoolId;
use super::server::{Server, Servers};
use super::target::Target;
use crate::base::error::{Error, ErrorKind, Reach};
use crate::config::EndpointSettings;

/// Each dialect's code for a write to a read-only database.
const READ_ONLY: [&str; 2] = ["25006", "3906"];

pub(crate) struct Route {
    pub(super) target: Arc<Target>,
    pub(super) server: Arc<Server>,
    pub(super) pool: PoolId,
    /// Whether it refuses a database that takes no writes.
    pub(super) is_writer: bool,
    pub(super) breaker: Breaker,
    #[cfg(feature = "storage")]
    pub(super) queues: Queues,
    #[cfg(feature = "storage")]
    pub(super) riders: Riders,
    registration: Arc<Registration>,
}

/// Keeps a pool in its server's schedule.
struct Registration(Arc<Server>, PoolId);

impl Route {
    /// It shares the pool of `sibling`, which must have the same settings.
    pub fn new(
        destination: &Destination,
        settings: &EndpointSettings,
        is_writer: bool,
        sibling: Option<&Self>,
        servers: &mut Servers,
    ) -> Self {
        let (target, registration) = match sibling {
            Some(sibling) => (sibling.target.clone(), sibling.registration.clone()),
            None => {
                let server = servers.of(settings);
                let target = Arc::new(Target::new(
                    destination.clone(),
                    settings,
                    &servers.locations,
                ));
                let pool = server.add(target.clone());
                (target, Arc::new(Registration(server, pool)))
            }
        };
        Self {
            target,
            server: registration.0.clone(),
            pool: registration.1,
            is_writer,
            breaker: Breaker::new(settings.breaker),
            #[cfg(feature = "storage")]
            queues: Queues::default(),
            #[cfg(feature = "storage")]
            riders: Riders::default(),
            registration,
        }
    }

    pub fn settings(&self) -> &EndpointSettings {
        &self.target.settings
    }

    /// Lets the calls that are running or waiting finish, and closes its connections after them.
    pub fn retire(&self) {
        (self.server).update(|schedule| schedule.retire(self.pool, Instant::now()));
    }

    /// For a writer that was given a connection to a read-only database. Its loads could be stale,
    /// and only a new connection would follow a failover.
    #[cold]
    pub(super) fn refuse_read_only(&self) -> Error {
        let EndpointSettings {
            database, dialect, ..
        } = self.settings();
        let host = self.settings().host_list();
        let message =
            format!("the write endpoint, `{database}` on {host}, is a standby or is read-only");
        let error = Error::new(ErrorKind::Unavailable, message)
            .with_code(READ_ONLY[*dialect as usize], None)
            .with_transient(true);
        self.server.update(|schedule| {
            schedule.refuse_writers(self.pool, &error);
            schedule.renew(self.pool);
        });
        error
    }

    /// Makes a read-only error on a write endpoint `Unavailable`, since its server was demoted.
    /// On a read endpoint that error is the caller's mistake, and stays as it is.
    pub(super) fn detect_demotion(&self, error: Error) -> Error {
        let read_only = READ_ONLY[self.settings().dialect as usize];
        if !self.is_writer || error.code() != Some(read_only) || error.is_unavailable() {
            return error;
        }
        self.reconnect();
        error.into_unavailable()
    }

    pub fn health(&self) -> EndpointHealth {
        let usage = self.server.update(|schedule| schedule.usage(self.pool));
        let (failures, last_failure) = self.breaker.failures();
        EndpointHealth {
            breaker: self.breaker.state(Instant::now()),
            failures,
            last_failure,
            connections: usage.connections,
            idle_connections: usage.idle,
            waiting_calls: usage.waiting,
        }
    }

    /// Tells the breaker how a call ended.
    pub(super) fn record_result(&self, permit: &Permit<'_>, error: Option<&Error>) {
        let destination = &self.target.destination;
        match error {
            Some(error) if error.kind() == ErrorKind::Unavailable => {
                if self.breaker.fail(permit, error, Instant::now()) {
                    let cause = error.cause();
                    tracing::warn!(target: "argentsea", %destination, cause, "circuit breaker opened");
                    self.target.meters().breaker_open.increment(1);
                    // Idle connections are likely to be dead, and each would fail one of the breaker's trials.
                    (self.server).update(|schedule| schedule.close_idle(self.pool));
                }
            }
            // A request that was never sent says nothing about the server.
            Some(error) if error.reach() == Reach::Unsent => {}
            _ => self.succeed(),
        }
    }

    /// Tells the breaker that the server has answered.
    pub(super) fn succeed(&self) {
        if self.breaker.succeed() {
            let destination = &self.target.destination;
            tracing::info!(target: "argentsea", %destination, "circuit breaker closed");
            self.target.meters().breaker_open.decrement(1);
        }
    }
}

impl Reconnect for Route {
    fn shared_settings(&self) -> &Arc<EndpointSettings> {
        &self.target.settings
    }

    fn reconnect(&self) {
        self.server.update(|schedule| schedule.renew(self.pool));
    }
}

impl Servers {
    /// Notes a database's read and write routes, or that it has none any more.
    pub fn assign(&self, destination: &Destination, routes: Option<[&Arc<Route>; 2]>) {
        self.locations.assign(destination, routes);
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        self.0.update(|schedule| schedule.remove(self.1));
    }
}

impl Drop for Route {
    fn drop(&mut self) {
        if self.breaker.state(Instant::now()) != BreakerState::Closed {
            self.target.meters().breaker_open.decrement(1);
        }
    }
}
