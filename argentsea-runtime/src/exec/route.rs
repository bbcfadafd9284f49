//! One endpoint, as one configuration has it.

use std::sync::Arc;

use tokio::time::Instant;

use super::Destination;
use super::EndpointHealth;
use super::batch::Queues;
use super::breaker::{Breaker, BreakerState, Pass};
use super::job::Target;
use super::schedule::PoolId;
use super::server::{Server, Servers};
use crate::config::EndpointSettings;
use crate::error::{Error, Kind, Reach};

pub(crate) struct Route {
    pub(super) target: Arc<Target>,
    pub(super) server: Arc<Server>,
    pub(super) pool: PoolId,
    pub(super) breaker: Breaker,
    pub(super) queues: Queues,
}

impl Route {
    pub fn new(
        destination: Destination,
        settings: &EndpointSettings,
        servers: &mut Servers,
    ) -> Self {
        let server = servers.of(settings);
        let target = Arc::new(Target::new(destination, settings));
        Self {
            pool: server.add(target.clone()),
            breaker: Breaker::new(settings.breaker),
            queues: Queues::default(),
            server,
            target,
        }
    }

    pub fn settings(&self) -> &EndpointSettings {
        &self.target.settings
    }

    /// Lets the calls that are running or waiting finish, and closes its connections after them.
    pub fn retire(&self) {
        (self.server).update(|schedule| schedule.retire(self.pool, Instant::now()));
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
    pub(super) fn judge(&self, pass: &Pass<'_>, error: Option<&Error>) {
        let destination = &self.target.destination;
        match error {
            Some(error) if error.kind() == Kind::Unavailable => {
                if self.breaker.fail(pass, error, Instant::now()) {
                    let cause = error.cause();
                    tracing::warn!(target: "argentsea", %destination, cause, "circuit breaker opened");
                    self.target.meters().breaker_open.increment(1);
                    // They are likely to be dead, and each would spoil a trial.
                    (self.server).update(|schedule| schedule.close_idle(self.pool));
                }
            }
            // It says nothing of the server.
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

impl Drop for Route {
    fn drop(&mut self) {
        self.server.update(|schedule| schedule.remove(self.pool));
        if self.breaker.state(Instant::now()) != BreakerState::Closed {
            self.target.meters().breaker_open.decrement(1);
        }
    }
}
