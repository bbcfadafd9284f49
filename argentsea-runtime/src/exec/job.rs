//! Opens, tidies and closes connections in tasks of their own, so that the budget stays exact
//! whatever becomes of the call that caused the work.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use tokio::time::Instant;

use super::schedule::{Held, Job, PoolId};
use super::server::{Pooled, Server, spawn};
use super::telemetry::Meters;
use super::{Destination, within};
use crate::config::EndpointSettings;
use crate::driver::Connection;
use crate::error::{Error, Kind};

/// How long a server gets to confirm that a session has ended, or to answer a keep-alive.
const ANSWER_WAIT: Duration = Duration::from_secs(5);

/// What a pool connects to.
pub(super) struct Target {
    pub destination: Destination,
    pub settings: Arc<EndpointSettings>,
    /// Registered at the first call, by when a program has installed its recorder.
    meters: OnceLock<Meters>,
}

impl Target {
    pub fn new(destination: Destination, settings: &EndpointSettings) -> Self {
        Self {
            destination,
            settings: Arc::new(settings.clone()),
            meters: OnceLock::new(),
        }
    }

    pub fn meters(&self) -> &Meters {
        (self.meters).get_or_init(|| Meters::new(&self.destination, &self.settings))
    }

    async fn connect(&self) -> Result<Pooled, Error> {
        let limit = self.settings.connect_timeout;
        let opening = Connection::open_as(&self.settings, self.destination.shard());
        let opened = within(limit, opening).await;
        let connection = opened.unwrap_or_else(|| {
            let limit = limit.unwrap_or_default();
            let message = format!("the server did not connect within {limit:?}");
            Err(Error::new(Kind::Unavailable, message).with_transient(true))
        })?;
        self.meters().connections_opened.increment(1);
        Ok(Box::new(connection))
    }
}

/// A place in the budget. However its task ends, the schedule hears of it.
pub(super) struct Work {
    server: Arc<Server>,
    pool: PoolId,
    target: Arc<Target>,
    end: Option<End>,
}

enum End {
    Opened(Result<Pooled, Error>),
    NeverOpened,
    Released(Held<Pooled>),
    Closed,
}

impl Work {
    pub fn new(server: Arc<Server>, pool: PoolId, target: Arc<Target>) -> Self {
        Self {
            server,
            pool,
            target,
            end: Some(End::Closed),
        }
    }

    pub fn start(mut self, job: Job<Pooled>) {
        match job {
            Job::Open { evicted } => {
                self.end = Some(End::NeverOpened);
                spawn(self.open(evicted));
            }
            Job::Close(held) => spawn(self.close(held)),
            Job::KeepAlive(held) => spawn(self.keep_alive(held)),
        }
    }

    async fn open(mut self, evicted: Option<Held<Pooled>>) {
        if let Some(evicted) = evicted {
            self.target.meters().tenant_switches.increment(1);
            within(Some(ANSWER_WAIT), evicted.connection.close()).await;
        }
        self.end = Some(End::Opened(self.target.connect().await));
    }

    async fn close(self, held: Held<Pooled>) {
        within(Some(ANSWER_WAIT), held.connection.close()).await;
    }

    async fn keep_alive(mut self, mut held: Held<Pooled>) {
        if let Some(Ok(())) = within(Some(ANSWER_WAIT), held.connection.ping()).await {
            self.end = Some(End::Released(held));
        }
    }

    /// Ends whatever a call left running or open. It gets `grace` to finish before it is cancelled.
    pub async fn recover(mut self, mut held: Held<Pooled>, grace: Duration) {
        let settings = &self.target.settings;
        let patience = settings.postgres.cancellation_timeout;
        let recovery = held.connection.recover(settings, grace);
        // Even with no wait for the answer, the cancellation needs time to be sent.
        let limit = patience.map(|patience| grace + patience.max(Duration::from_millis(100)));
        if within(limit, recovery).await.is_some() {
            self.end = Some(End::Released(held));
        }
    }
}

impl Drop for Work {
    fn drop(&mut self) {
        let (id, end, now) = (self.pool, self.end.take(), Instant::now());
        self.server.update(|schedule| match end {
            Some(End::Opened(outcome)) => schedule.opened(id, outcome, now),
            Some(End::Released(held)) => schedule.release(id, held, now),
            Some(End::NeverOpened) => {
                // Calls on other runtimes retry, and open connections there.
                let cause = "the task that was opening a connection was stopped";
                let error = Error::new(Kind::Unavailable, cause).with_transient(true);
                schedule.refuse_all(&error);
                schedule.opened(id, Err(error), now);
            }
            Some(End::Closed) | None => schedule.closed(id, now),
        });
    }
}
