//! Gets a call to its grain, and tries again for as long as it certainly has not run.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::slice;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use argentsea::{Client, Error};
use coactor::ActorAddress;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout_at};

use super::directory::Directory;
use super::link::{self, Outcome};
use super::opener::{Opener, Route};
use crate::chain::Chain;
use crate::wire::{self, Body, Request};

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LAST_PAUSE: Duration = Duration::from_millis(400);
/// An open session keeps a grain on its silo, so one that is unused for this long, or twice it, ends.
const ROUTE_LIFETIME: Duration = Duration::from_secs(30);

pub(super) struct Router {
    opener: Arc<Opener>,
    directory: Directory,
    slots: Mutex<HashMap<ActorAddress, Slot>>,
}

#[derive(Default)]
struct Slot {
    /// Locked while it is opened.
    route: Arc<tokio::sync::Mutex<Option<Arc<Route>>>>,
    was_used: bool,
}

impl Router {
    pub fn start(client: &Client, own_silo: Option<SocketAddr>) -> Result<Arc<Self>, Error> {
        let directory = Directory::start(client.membership_table()?, own_silo)?;
        let router = Arc::new(Self {
            opener: Opener::new(directory.clone())?,
            directory,
            slots: Mutex::default(),
        });
        tokio::spawn(close_unused(Arc::downgrade(&router)));
        Ok(router)
    }

    pub async fn check(&self) -> Result<(), Error> {
        self.directory.fresh().await.map(drop)
    }

    pub async fn call(
        &self,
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
        let is_sent = AtomicBool::new(false);
        let frame = || {
            is_sent.store(true, Ordering::Relaxed);
            frame()
        };
        let lapse = (self.directory).end_of_any(slice::from_ref(&route.session), route.opened_at);
        let outcome = tokio::select! {
            biased;
            outcome = route.link.call(frame) => outcome,
            () = lapse => match is_sent.load(Ordering::Relaxed) {
                true => link::lost("its lease ended"),
                false => Outcome::NotRun(Error::unavailable("the silo's lease ended", false)),
            },
        };
        if let Outcome::NotRun(_) = outcome {
            route.link.retire();
        }
        outcome
    }

    async fn route(&self, address: &ActorAddress, chain: &Chain) -> Result<Arc<Route>, Outcome> {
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
        let route = Box::pin(self.opener.open(address, chain)).await?;
        Ok(slot.insert(Arc::new(route)).clone())
    }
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
