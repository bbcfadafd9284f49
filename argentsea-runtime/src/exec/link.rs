//! A call from start to end: the breaker, a connection, the time-outs and the retries.

use std::sync::Arc;
use std::time::Duration;

use argentsea_catalog::Dialect;
use tokio::sync::Semaphore;
use tokio::time::Instant;
use tracing::Instrument;

use super::lease::{Deadline, Lease};
use super::telemetry::{Activity, Observation};
use super::transaction::OpenTransaction;
use super::{BreakerState, Destination, Locator, Repeat, Route, Routes, within};
use crate::base::error::{Error, ErrorKind, Reach};
use crate::driver::{Isolation, Prelude, Receiver, Request, Step};
use crate::mapping::{Operation, Plan};

/// PostgreSQL's code for a serialization failure, and SQL Server's for a deadlock victim.
const LOST_RACE: [&str; 2] = ["40001", "1205"];

/// The longest delay before retrying one of those. The delay starts at zero and doubles.
const MOST_RACE_DELAY_MS: u64 = 127;

/// A database's read or write endpoint. It stays valid when the configuration is reloaded.
pub(crate) struct Link {
    pub destination: Destination,
    dialect: Dialect,
    is_write: bool,
    routes: Arc<Routes>,
    /// A shard has one.
    locator: Option<Arc<dyn Locator>>,
    /// Counts the calls that wait for a route, by the permits that they hold.
    waiting: Semaphore,
}

/// What is done with a connection in each attempt.
pub(super) trait Attempt: Send {
    type Output: Send;

    /// Gets a connection, and makes the attempt on it.
    fn start(
        &mut self,
        route: &Arc<Route>,
        deadline: &mut Deadline,
    ) -> impl Future<Output = Result<Self::Output, Error>> + Send {
        async {
            let lease = Lease::take(route, deadline).await?;
            let limit = lease.limit(*deadline);
            self.make(lease, limit).await
        }
    }

    fn make(
        &mut self,
        lease: Lease,
        limit: Option<Duration>,
    ) -> impl Future<Output = Result<Self::Output, Error>> + Send;

    /// Whether another attempt can follow one that failed.
    fn restart(&mut self) -> bool;

    /// Whether it is expected to lose races. Those losses are retried soon, and do not count.
    fn is_optimistic(&self) -> bool {
        false
    }
}

impl Link {
    /// A database's read and write link.
    pub fn pair(
        destination: &Destination,
        dialect: Dialect,
        locator: Option<&Arc<dyn Locator>>,
    ) -> [Arc<Self>; 2] {
        let routes = Arc::<Routes>::default();
        [false, true].map(|is_write| {
            Arc::new(Self {
                destination: destination.clone(),
                dialect,
                is_write,
                routes: routes.clone(),
                locator: locator.cloned(),
                waiting: Semaphore::new(Semaphore::MAX_PERMITS),
            })
        })
    }

    /// Those of both links.
    pub fn routes(&self) -> &Arc<Routes> {
        &self.routes
    }

    pub fn dialect(&self) -> Dialect {
        self.dialect
    }

    pub fn shard(&self) -> Option<i16> {
        self.destination.shard()
    }

    pub fn route(&self) -> Option<Arc<Route>> {
        self.routes.get(self.is_write)
    }

    /// The route of a new call, and the time that it has.
    pub(super) async fn depart(&self) -> Result<(Arc<Route>, Deadline), Error> {
        if let Some(route) = self.route() {
            let deadline = Deadline::starting_now(&route);
            return Ok((route, deadline));
        }
        let limits = self.locator.as_ref().and_then(|it| it.limits());
        let mut deadline = Deadline::after(limits.and_then(|(time, _)| time));
        let route = Box::pin(self.await_route(&mut deadline)).await;
        Ok((
            route.map_err(|it| it.with_context(&self.destination))?,
            deadline,
        ))
    }

    /// A registered tenant has no route before its first call, or while a move switches.
    async fn await_route(&self, deadline: &mut Deadline) -> Result<Arc<Route>, Error> {
        loop {
            if let Some(route) = self.route() {
                deadline.renewed();
                return Ok(route);
            }
            let limits = self.locator.as_ref().and_then(|it| it.limits());
            let (Some(locator), Some((_, most)), Some(shard)) =
                (&self.locator, limits, self.shard())
            else {
                let kind = (self.shard()).map_or(ErrorKind::Config, |_| ErrorKind::UnknownTenant);
                return Err(Error::new(kind, "it is no longer in the configuration"));
            };
            if Semaphore::MAX_PERMITS - self.waiting.available_permits() >= most {
                let message = format!("{most} calls are already waiting for it (MaxWaitingCalls)");
                return Err(Error::new(ErrorKind::Overloaded, message));
            }
            let _place = self.waiting.try_acquire();
            let located = within(
                deadline.renewed().left(),
                locator.locate(shard, &self.routes),
            );
            located.await.unwrap_or_else(|| {
                let message = "it is being moved, or the registry has not answered (CallTimeout)";
                Err(Error::new(ErrorKind::Unavailable, message).with_transient(true))
            })?;
        }
    }

    /// Whether a call failed because the registry has since sent the tenant's calls elsewhere, or
    /// made them wait. The old database is then read-only, closed or gone.
    async fn has_left(&self, route: &Arc<Route>, error: &Error) -> bool {
        let is_refused_login = error.reach() == Reach::Unsent && error.code().is_some();
        let locator = self.locator.as_ref().filter(|it| it.limits().is_some());
        let may_have = error.kind() == ErrorKind::Unavailable || is_refused_login;
        let Some(locator) = locator.filter(|_| may_have) else {
            return false;
        };
        let is_replaced = || self.route().is_none_or(|now| !Arc::ptr_eq(&now, route));
        if !is_replaced() {
            locator.catch_up().await;
        }
        is_replaced()
    }

    /// The plan for this link's dialect. `owner` names the struct.
    pub fn plan(&self, operation: &'static Operation, owner: &str) -> Result<&'static Plan, Error> {
        let dialect = self.dialect();
        operation.plan(dialect).ok_or_else(|| {
            let folder = dialect.keyword();
            let message = format!(
                "`{owner}` was not checked for {dialect}: it names no routine there, \
                 or its crate has no scripts in sql/{folder}/"
            );
            Error::new(ErrorKind::Usage, message).with_context(&self.destination)
        })
    }

    pub async fn run(
        &self,
        prelude: Option<Prelude<'_>>,
        step: Step<'_>,
        repeat: Repeat,
        receiver: &mut dyn Receiver,
    ) -> Result<(), Error> {
        let request = Request::new(prelude, step, self.shard());
        let activity = Activity::of(step, repeat.may_write);
        self.call(activity, repeat, Run { request, receiver }).await
    }

    pub async fn begin(&self, isolation: Option<Isolation>) -> Result<OpenTransaction, Error> {
        let repeat = Repeat {
            is_safe: true,
            may_write: false,
        };
        (self.call(Activity::command("BEGIN"), repeat, Begin(isolation))).await
    }

    /// Pings the server, with no retry.
    pub async fn ping(&self) -> Result<(), Error> {
        let repeat = Repeat {
            is_safe: false,
            may_write: false,
        };
        self.call(Activity::command("PING"), repeat, Ping).await
    }

    pub(super) async fn call<A: Attempt>(
        &self,
        activity: Activity<'_>,
        repeat: Repeat,
        attempt: A,
    ) -> Result<A::Output, Error> {
        let (route, deadline) = self.depart().await?;
        let mut observation = route.target.observe(activity, deadline.now);
        let span = observation.span.clone();
        let start = (route.clone(), deadline, Reach::Undone);
        let attempts = self.retry(start, repeat, attempt, &mut observation);
        let result = attempts.instrument(span).await;
        observation.finish(result.as_ref().err());
        result.map_err(|error| error.with_context(&self.destination))
    }

    /// The `Reach` says whether a failed batch may already have committed the call.
    pub(super) async fn retry<A: Attempt>(
        &self,
        (mut route, mut deadline, reach): (Arc<Route>, Deadline, Reach),
        repeat: Repeat,
        mut attempt: A,
        observation: &mut Observation<'_>,
    ) -> Result<A::Output, Error> {
        let mut may_have_committed = reach == Reach::Unknown;
        let (mut lost_races, mut uncounted) = (0, 0);
        let error = loop {
            let permit = match route.breaker.admit(deadline.now) {
                Ok(permit) => permit,
                Err(open) => break open,
            };
            observation.attempts += 1;
            let error = match attempt.start(&route, &mut deadline).await {
                Ok(output) => {
                    route.record_result(&permit, None);
                    return Ok(output);
                }
                Err(error) => route.detect_demotion(error),
            };

            // Whatever a later attempt says, it cannot undo an earlier one.
            may_have_committed |= repeat.may_write && error.reach() == Reach::Unknown;
            let can_repeat = repeat.is_safe || error.reach() != Reach::Unknown;
            if Box::pin(self.has_left(&route, &error)).await && can_repeat && attempt.restart() {
                drop(permit);
                uncounted += 1;
                match Box::pin(self.await_route(&mut deadline)).await {
                    Ok(new) => route = new,
                    Err(refusal) => break refusal,
                }
                continue;
            }
            deadline.now = Instant::now();
            let retry = route.settings().retry;
            let has_lost_race =
                attempt.is_optimistic() && error.code().is_some_and(|it| LOST_RACE.contains(&it));
            let delay = with_jitter(match has_lost_race {
                true => race_delay(lost_races),
                false => retry.delay(observation.attempts - uncounted),
            });
            lost_races += u32::from(has_lost_race);
            uncounted += u32::from(has_lost_race);
            let may_retry = error.is_transient()
                && (repeat.is_safe || error.reach() == Reach::Unsent)
                && observation.attempts - uncounted <= retry.count
                && deadline.left().is_none_or(|left| delay < left)
                && route.breaker.state(deadline.now) == BreakerState::Closed;
            if !may_retry || !attempt.restart() {
                route.record_result(&permit, Some(&error));
                break error;
            }
            drop(permit);
            observation.retrying(&error, delay);
            Box::pin(tokio::time::sleep(delay)).await;
            // A reload may have corrected the settings since the last attempt.
            route = match Box::pin(self.await_route(&mut deadline)).await {
                Ok(route) => route,
                Err(removed) => break removed,
            };
        };
        Err(error.with_reach(match may_have_committed {
            true => Reach::Unknown,
            false => Reach::Undone,
        }))
    }
}

fn race_delay(lost_before: u32) -> Duration {
    Duration::from_millis((2_u64.saturating_pow(lost_before) - 1).min(MOST_RACE_DELAY_MS))
}

/// Between a half and the whole, so that calls that failed together do not come back together.
fn with_jitter(delay: Duration) -> Duration {
    delay / 2 + (delay / 2).mul_f64(fastrand::f64())
}

struct Run<'a, 'r> {
    request: Request<'a>,
    receiver: &'r mut dyn Receiver,
}

impl Attempt for Run<'_, '_> {
    type Output = ();

    async fn make(&mut self, mut lease: Lease, limit: Option<Duration>) -> Result<(), Error> {
        let answer = within(limit, lease.connection().run(self.request, self.receiver)).await;
        answer.unwrap_or_else(|| Err(lease.time_out(limit)))
    }

    fn restart(&mut self) -> bool {
        self.receiver.restart()
    }

    fn is_optimistic(&self) -> bool {
        self.request.step.plan.is_on_snapshot
    }
}

struct Begin(Option<Isolation>);

impl Attempt for Begin {
    type Output = OpenTransaction;

    async fn make(
        &mut self,
        mut lease: Lease,
        limit: Option<Duration>,
    ) -> Result<OpenTransaction, Error> {
        let answer = within(limit, lease.connection().begin(self.0)).await;
        answer.unwrap_or_else(|| Err(lease.time_out(limit)))?;
        Ok(OpenTransaction::new(lease))
    }

    fn restart(&mut self) -> bool {
        true
    }
}

struct Ping;

impl Attempt for Ping {
    type Output = ();

    async fn make(&mut self, mut lease: Lease, limit: Option<Duration>) -> Result<(), Error> {
        let answer = within(limit, lease.connection().ping()).await;
        answer.unwrap_or_else(|| Err(lease.time_out(limit)))
    }

    fn restart(&mut self) -> bool {
        false
    }
}

#[test]
fn delays_are_spread_between_a_half_and_the_whole() {
    let delays = (0..1000).map(|_| with_jitter(Duration::from_secs(1)).as_millis());
    let delays = std::collections::BTreeSet::from_iter(delays);
    assert!((500..600).contains(delays.first().unwrap()));
    assert!((900..=1000).contains(delays.last().unwrap()));
}
