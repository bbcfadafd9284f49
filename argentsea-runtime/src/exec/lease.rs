//! A connection in the hands of one call.

use std::sync::Arc;
use std::time::Duration;

use argentsea_catalog::Dialect;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::schedule::{Claim, Grant, Held, WaiterId};
use super::target::Pooled;
use super::tasks::{self, TaskEnd};
use super::{Route, within};
use crate::base::error::{Error, ErrorKind, Reach};
use crate::driver::Connection;
#[cfg(feature = "storage")]
use crate::driver::{Buffered, Request};

/// How long the request of a dropped future may run on. Most end sooner than a cancellation would arrive.
const GRACE: Duration = Duration::from_millis(100);

/// When it is dropped, the connection goes back to its pool, by way of a task that ends whatever
/// was left running or open.
pub(super) struct Lease {
    route: Arc<Route>,
    /// Taken when it is dropped.
    held: Option<Held<Pooled>>,
    has_timed_out: bool,
}

/// The time that a call has.
#[derive(Clone, Copy)]
pub(super) struct Deadline {
    /// When the clock was last read, which is recent enough for every use.
    pub now: Instant,
    pub end: Option<Instant>,
}

impl Deadline {
    pub fn starting_now(route: &Route) -> Self {
        Self::after(route.settings().call_timeout)
    }

    pub fn after(limit: Option<Duration>) -> Self {
        let now = Instant::now();
        let end = limit.map(|limit| now + limit);
        Self { now, end }
    }

    /// Reads the clock again.
    pub fn renewed(&mut self) -> &mut Self {
        self.now = Instant::now();
        self
    }

    pub fn left(self) -> Option<Duration> {
        self.end.map(|end| end.saturating_duration_since(self.now))
    }
}

pub(super) enum Claimed<'r> {
    Ready(Lease),
    Queued(Waiting<'r>),
}

impl Lease {
    pub async fn take(route: &Arc<Route>, deadline: &mut Deadline) -> Result<Self, Error> {
        match Self::claim(route, deadline)? {
            Claimed::Ready(lease) => Ok(lease),
            Claimed::Queued(waiting) => waiting.lease(deadline).await,
        }
    }

    /// Takes an idle connection, or a place in the queue for one.
    pub fn claim<'r>(route: &'r Arc<Route>, deadline: &Deadline) -> Result<Claimed<'r>, Error> {
        let now = deadline.now;
        match (route.server).update(|schedule| schedule.claim(route.pool, route.is_writer, now))? {
            Claim::Ready(held) => Self::new(route, held, now).map(Claimed::Ready),
            Claim::Queued(id, grant) => Ok(Claimed::Queued(Waiting {
                route,
                id,
                is_answered: false,
                grant,
            })),
        }
    }

    fn new(route: &Arc<Route>, mut held: Held<Pooled>, now: Instant) -> Result<Self, Error> {
        if route.is_writer && held.connection.is_read_only {
            let refusal = route.refuse_read_only();
            release(route, held);
            return Err(refusal);
        }
        held.last_call = now;
        Ok(Self {
            route: route.clone(),
            held: Some(held),
            has_timed_out: false,
        })
    }

    pub fn route(&self) -> &Arc<Route> {
        &self.route
    }

    pub fn connection(&mut self) -> &mut Connection {
        let held = self.held.as_mut();
        &mut held.expect("only `drop` takes it").connection.driver
    }

    /// Runs a load or a change, whose time tells whether the server is congested.
    #[cfg(feature = "storage")]
    pub async fn run_timed(
        &mut self,
        request: Request<'_>,
        rows: &mut Buffered,
        limit: Option<Duration>,
    ) -> Result<(), Error> {
        let server = self.route.server.clone();
        let timing = server.congestion.start();
        let answer = within(limit, self.connection().run(request, rows)).await;
        answer.unwrap_or_else(|| Err(self.time_out(limit)))?;
        timing.succeeded(request.step.plan);
        Ok(())
    }

    /// How long the next command may take.
    pub fn limit(&self, deadline: Deadline) -> Option<Duration> {
        let command = self.route.settings().command_timeout;
        command.into_iter().chain(deadline.left()).min()
    }

    /// The error for a command that passed its limit. It is cancelled when the lease is dropped.
    #[cold]
    pub fn time_out(&mut self, limit: Option<Duration>) -> Error {
        self.has_timed_out = true;
        let settings = self.route.settings();
        let (kind, key) = match limit == settings.command_timeout {
            true => (ErrorKind::Unavailable, "CommandTimeout"),
            // The call spent most of its time waiting for a connection, so the server is not at fault.
            false if limit < settings.call_timeout.map(|whole| whole / 2) => {
                (ErrorKind::Overloaded, "CallTimeout")
            }
            false => (ErrorKind::Unavailable, "CallTimeout"),
        };
        let limit = limit.unwrap_or_default();
        let message = format!("the server did not answer within {limit:.1?} ({key})");
        // As in each server's .NET driver.
        let is_transient = settings.dialect == Dialect::Postgres;
        Error::new(kind, message)
            .with_reach(Reach::Unknown)
            .with_transient(is_transient)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        let (route, Some(held)) = (&*self.route, self.held.take()) else {
            return;
        };
        if held.connection.driver.is_reusable() {
            return release(route, held);
        }
        let grace = if self.has_timed_out {
            Duration::ZERO
        } else {
            GRACE
        };
        let recovery = tasks::recover(route.target.clone(), held, grace);
        route.server.spawn(route.pool, TaskEnd::Closed, recovery);
    }
}

fn release(route: &Route, held: Held<Pooled>) {
    let now = Instant::now();
    (route.server).update(|schedule| schedule.release(route.pool, held, now));
}

/// A call that waits for a connection. Dropping it leaves the queue.
pub(super) struct Waiting<'r> {
    route: &'r Arc<Route>,
    id: WaiterId,
    /// Whether the call has been granted or refused a connection.
    is_answered: bool,
    grant: oneshot::Receiver<Grant<Pooled>>,
}

impl<'r> Waiting<'r> {
    #[cfg(feature = "storage")]
    pub fn route(&self) -> &'r Arc<Route> {
        self.route
    }

    #[cfg(feature = "storage")]
    pub fn id(&self) -> WaiterId {
        self.id
    }

    pub async fn lease(mut self, deadline: &mut Deadline) -> Result<Lease, Error> {
        let start = deadline.now;
        let granted = within(deadline.left(), &mut self.grant).await;
        let waited = deadline.renewed().now - start;
        self.route.target.meters().pool_wait.record(waited);
        let Some(Ok(grant)) = granted else {
            let message = format!("no connection came free in {waited:.1?} (CallTimeout)");
            return Err(Error::new(ErrorKind::Overloaded, message));
        };
        self.is_answered = true;
        Lease::new(self.route, grant?, deadline.now)
    }
}

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        let (route, id, false) = (self.route, self.id, self.is_answered) else {
            return;
        };
        (route.server).update(|schedule| schedule.withdraw(route.pool, id));
        if let Ok(Ok(held)) = self.grant.try_recv() {
            release(route, held);
        }
    }
}
