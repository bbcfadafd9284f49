//! Gets a call to its grain, and tries again for as long as it certainly has not run.

use std::collections::HashMap;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use argentsea::{Client, Error};
use coactor::ActorAddress;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep, timeout_at};

use super::directory::Directory;
use super::link::{Link, Outcome};
use super::opener::Opener;
use crate::chain::Chain;
use crate::wire::{self, Body, Request};

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LAST_PAUSE: Duration = Duration::from_millis(400);
/// An open session keeps a grain on its silo, so one that is unused for this long, or twice it, ends.
const LINK_LIFETIME: Duration = Duration::from_secs(30);

pub(super) struct Router {
    opener: Arc<Opener>,
    directory: Directory,
    slots: Mutex<HashMap<ActorAddress, Slot>>,
}

#[derive(Default)]
struct Slot {
    /// Locked while it is opened.
    link: Arc<tokio::sync::Mutex<Option<Arc<Link>>>>,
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
        let (mut sent_on, mut obstacle) = (None::<Arc<Link>>, None);
        let attempts = async {
            let mut pause = FIRST_PAUSE;
            loop {
                let outcome = match self.link(address, &request.chain).await {
                    Err(outcome) => outcome,
                    Ok(link) => {
                        let frame = || {
                            sent_on = Some(link.clone());
                            request.patience = deadline.saturating_duration_since(Instant::now());
                            wire::frame(0, &request, payload)
                        };
                        link.call(frame).await
                    }
                };
                match outcome {
                    Outcome::Answered(answer) => return answer,
                    Outcome::NotRun(error) => obstacle = Some(error),
                }
                if let Some(refusing) = sent_on.take() {
                    refusing.retire();
                }
                sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
                pause = (pause * 2).min(LAST_PAUSE);
            }
        };
        if let Ok(answer) = timeout_at(deadline, attempts).await {
            return answer;
        }
        let message = match (&sent_on, obstacle) {
            (Some(link), _) => {
                // The engine can end a session without a word.
                link.retire();
                format!("no answer came within {patience:?}")
            }
            (None, Some(cause)) => format!("it could not be sent within {patience:?}: {cause}"),
            (None, None) => format!("it could not be sent within {patience:?}"),
        };
        Err(Error::unavailable(message, sent_on.is_some()))
    }

    async fn link(&self, address: &ActorAddress, chain: &Chain) -> Result<Arc<Link>, Outcome> {
        let slot = {
            let mut slots = self.slots.lock();
            let slot = slots.entry(address.clone()).or_default();
            slot.was_used = true;
            slot.link.clone()
        };
        let mut slot = slot.lock().await;
        slot.take_if(|link| link.is_retired());
        if let Some(link) = &*slot {
            return Ok(link.clone());
        }
        let link = Box::pin(self.opener.open(address, chain)).await?;
        Ok(slot.insert(Arc::new(link)).clone())
    }
}

async fn close_unused(router: Weak<Router>) {
    loop {
        sleep(LINK_LIFETIME).await;
        let Some(router) = router.upgrade() else {
            return;
        };
        router.slots.lock().retain(|_, slot| {
            std::mem::take(&mut slot.was_used) || Arc::strong_count(&slot.link) > 1
        });
    }
}
