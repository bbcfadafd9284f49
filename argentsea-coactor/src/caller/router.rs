//! Gets a call to its grain, and tries again for as long as it certainly has not run.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use argentsea::__engine::misuse;
use argentsea::{Client, Error};
use coactor::coordination::NodeSessionId;
use coactor::{ActorAddress, OpenError};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::directory::{Directory, FRESH};
use super::link::{self, Link, Outcome};
use crate::address::SILO_TYPE;
use crate::chain::Chain;
use crate::wire::{self, Body, Request};

/// A silo has room for one outgoing frame on each connection, so a caller needs many.
const CONNECTIONS_PER_SILO: usize = 64;
const OPEN_TIMEOUT: Duration = Duration::from_secs(10);
/// An open that is slow may have lost its acknowledgement, which the engine drops if the
/// connection is busy, or may have gone to a silo that has hung. So another starts beside it.
const FIRST_HEDGE: Duration = Duration::from_millis(100);
const LAST_HEDGE: Duration = Duration::from_millis(800);
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LAST_PAUSE: Duration = Duration::from_millis(400);
/// An open session keeps a grain on its silo, so one that is unused for this long, or twice it, ends.
const ROUTE_LIFETIME: Duration = Duration::from_secs(30);

pub(super) struct Router {
    /// `None` only while it is dropped.
    engine: Option<coactor::Client>,
    directory: Directory,
    runtime: Handle,
    slots: Mutex<HashMap<ActorAddress, Slot>>,
}

#[derive(Default)]
struct Slot {
    /// Locked while it is opened.
    route: Arc<tokio::sync::Mutex<Option<Arc<Route>>>>,
    was_used: bool,
}

/// A link, and the lease of the silo at its other end.
struct Route {
    link: Link,
    session: NodeSessionId,
    opened_at: Instant,
}

impl Router {
    pub fn start(client: &Client, own_silo: Option<SocketAddr>) -> Result<Arc<Self>, Error> {
        let directory = Directory::start(client.membership_table()?, own_silo)?;
        let engine = coactor::Client::builder(directory.clone())
            .placement_strategy(Arc::new(directory.clone()))
            .max_connections_per_endpoint(CONNECTIONS_PER_SILO)
            .open_timeout(OPEN_TIMEOUT)
            .build()
            .map_err(misuse)?;
        let router = Arc::new(Self {
            engine: Some(engine),
            directory,
            runtime: Handle::current(),
            slots: Mutex::default(),
        });
        tokio::spawn(close_unused(Arc::downgrade(&router)));
        Ok(router)
    }

    pub async fn check(&self) -> Result<(), Error> {
        self.directory.fresh().await.map(drop)
    }

    pub async fn call(
        self: &Arc<Self>,
        address: &ActorAddress,
        chain: Chain,
        body: Body,
        payload: &[u8],
        patience: Duration,
    ) -> Result<Vec<u8>, Error> {
        let deadline = Instant::now() + patience;
        let mut request = Request {
            chain,
            patience,
            body,
        };
        let (mut sent_on, mut obstacle) = (None::<Arc<Route>>, None);
        let attempts = async {
            let mut pause = FIRST_PAUSE;
            loop {
                let outcome = match self.route(address, &request.chain).await {
                    Err(outcome) => outcome,
                    Ok(route) => {
                        let frame = || {
                            sent_on = Some(route.clone());
                            request.patience = deadline.saturating_duration_since(Instant::now());
                            wire::frame(0, &request, payload)
                        };
                        self.send(&route, frame).await
                    }
                };
                match outcome {
                    Outcome::Answered(answer) => return answer,
                    Outcome::NotRun(error) => (sent_on, obstacle) = (None, Some(error)),
                }
                sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
                pause = (pause * 2).min(LAST_PAUSE);
            }
        };
        if let Ok(answer) = timeout_at(deadline, attempts).await {
            return answer;
        }
        let message = match (&sent_on, obstacle) {
            (Some(route), _) => {
                // The engine can end a session without a word.
                route.link.retire();
                format!("no answer came within {patience:?}")
            }
            (None, Some(cause)) => format!("it could not be sent within {patience:?}: {cause}"),
            (None, None) => format!("it could not be sent within {patience:?}"),
        };
        Err(Error::unavailable(message, sent_on.is_some()))
    }

    /// A silo that hangs closes no connection, so only the end of its lease shows that it is gone.
    async fn send(&self, route: &Route, frame: impl FnOnce() -> Vec<u8>) -> Outcome {
        let is_sent = std::sync::atomic::AtomicBool::new(false);
        let order = std::sync::atomic::Ordering::Relaxed;
        let frame = || {
            is_sent.store(true, order);
            frame()
        };
        let lapse = async {
            loop {
                sleep(FRESH / 4).await;
                if self.directory.has_ended(&route.session, route.opened_at) {
                    return;
                }
            }
        };
        let outcome = tokio::select! {
            biased;
            outcome = route.link.call(frame) => outcome,
            () = lapse => match is_sent.load(order) {
                true => link::lost("its lease ended"),
                false => Outcome::NotRun(Error::unavailable("the silo's lease ended", false)),
            },
        };
        if let Outcome::NotRun(_) = outcome {
            route.link.retire();
        }
        outcome
    }

    async fn route(
        self: &Arc<Self>,
        address: &ActorAddress,
        chain: &Chain,
    ) -> Result<Arc<Route>, Outcome> {
        let slot = {
            let mut slots = self.slots.lock();
            let slot = slots.entry(address.clone()).or_default();
            slot.was_used = true;
            slot.route.clone()
        };
        let mut slot = slot.lock().await;
        slot.take_if(|route| {
            route.link.is_retired() || self.directory.has_ended(&route.session, route.opened_at)
        });
        if let Some(route) = &*slot {
            return Ok(route.clone());
        }
        let route = Box::pin(self.open_hedged(address, chain)).await?;
        Ok(slot.insert(Arc::new(route)).clone())
    }

    async fn open_hedged(
        self: &Arc<Self>,
        address: &ActorAddress,
        chain: &Chain,
    ) -> Result<Route, Outcome> {
        let (mut attempts, mut delay) = (FuturesUnordered::new(), FIRST_HEDGE);
        let actor_type = address.actor_type();
        loop {
            let lacks = self.directory.lacks(actor_type).await;
            match lacks {
                Ok(true) if actor_type != SILO_TYPE => {
                    let message = "no silo that is serving hosts this grain type";
                    return Err(Outcome::Answered(Err(Error::unavailable(message, false))));
                }
                Err(error) if error.is_unavailable() => return Err(Outcome::NotRun(error)),
                Err(error) => return Err(Outcome::Answered(Err(error))),
                Ok(_) => {}
            }
            // Each runs to its end, because the engine never closes a session whose open was dropped.
            attempts.push((self.runtime).spawn(self.clone().open(address.clone(), chain.clone())));
            if let Ok(Some(ended)) = timeout(delay, attempts.next()).await {
                let opened = ended.unwrap_or_else(|cause| Err(Error::unavailable(cause, false)));
                return opened.map_err(Outcome::NotRun);
            }
            delay = (delay * 2).min(LAST_HEDGE);
        }
    }

    async fn open(self: Arc<Self>, address: ActorAddress, chain: Chain) -> Result<Route, Error> {
        let engine = self.engine.as_ref().ok_or(OpenError::RuntimeStopped);
        let session = engine.map_err(explained)?.open(&address).await;
        let link = Link::new(session.map_err(explained)?);
        let greeting = Request {
            chain,
            patience: OPEN_TIMEOUT,
            body: Body::Greet,
        };
        let greeted = timeout(OPEN_TIMEOUT, link.call(|| wire::frame(0, &greeting, &[])));
        let session = match greeted.await {
            Ok(Outcome::Answered(Ok(session))) => wire::decode(&session)?,
            Ok(Outcome::NotRun(error)) => return Err(error),
            _ => return Err(explained(OpenError::RemoteUnavailable)),
        };
        Ok(Route {
            link,
            session,
            opened_at: Instant::now(),
        })
    }
}

fn explained(error: OpenError) -> Error {
    let cause = match error {
        OpenError::DirectoryUnavailable => "no silo is serving, or their leases cannot be read",
        OpenError::RuntimeAtCapacity => "no silo that can be reached has room for the grain",
        OpenError::OwnershipUnavailable => "the grain's owner cannot be read or recorded",
        OpenError::RemoteUnavailable => "the grain's silo does not answer",
        other => return Error::unavailable(other, false),
    };
    Error::unavailable(cause, false)
}

async fn close_unused(router: Weak<Router>) {
    loop {
        sleep(ROUTE_LIFETIME).await;
        let Some(router) = router.upgrade() else {
            return;
        };
        router.slots.lock().retain(|_, slot| {
            std::mem::take(&mut slot.was_used) || Arc::strong_count(&slot.route) > 1
        });
    }
}

impl Drop for Router {
    fn drop(&mut self) {
        // The engine's tasks would otherwise keep its connections open.
        if let Some(engine) = self.engine.take() {
            self.runtime.spawn(engine.shutdown());
        }
    }
}
