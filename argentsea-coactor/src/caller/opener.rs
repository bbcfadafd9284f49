//! Opens the engine's sessions, and finds out which silo each has led to.

use std::sync::Arc;
use std::time::Duration;

use argentsea::__engine::misuse;
use argentsea::Error;
use coactor::{ActorAddress, OpenError};
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::{Instant, sleep, timeout};

use super::directory::Directory;
use super::link::{Link, Outcome};
use crate::address::SILO_TYPE;
use crate::chain::Chain;
use crate::wire::{self, Body, Request};

/// A silo has room for one outgoing frame on each connection, so a caller needs many.
const CONNECTIONS_PER_SILO: usize = 64;
const OPEN_TIMEOUT: Duration = Duration::from_secs(10);
/// The engine drops an open's acknowledgement if its connection is busy, so another attempt starts
/// beside one that is slow.
const FIRST_HEDGE: Duration = Duration::from_millis(250);
/// After a failover every grain is opened at once. Without a bound all would time out together.
const ATTEMPTS_AT_ONCE: usize = 32;

type Report = mpsc::UnboundedSender<Result<Link, Error>>;

pub(super) struct Opener {
    /// `None` only while it is dropped.
    engine: Option<coactor::Client>,
    directory: Directory,
    runtime: Handle,
    attempts: Arc<Semaphore>,
}

impl Opener {
    pub fn new(directory: Directory) -> Result<Arc<Self>, Error> {
        let engine = coactor::Client::builder(directory.clone())
            .placement_strategy(Arc::new(directory.clone()))
            .max_connections_per_endpoint(CONNECTIONS_PER_SILO)
            .open_timeout(OPEN_TIMEOUT);
        Ok(Arc::new(Self {
            engine: Some(engine.build().map_err(misuse)?),
            directory,
            runtime: Handle::current(),
            attempts: Arc::new(Semaphore::new(ATTEMPTS_AT_ONCE)),
        }))
    }

    pub async fn open(
        self: &Arc<Self>,
        address: &ActorAddress,
        chain: &Chain,
    ) -> Result<Link, Outcome> {
        self.require_type(address.actor_type()).await?;
        let (report, mut reports) = mpsc::unbounded_channel();
        let launch = async {
            let mut delay = FIRST_HEDGE;
            while let Ok(place) = self.attempts.clone().acquire_owned().await {
                let attempt =
                    (self.clone()).attempt(address.clone(), chain.clone(), place, report.clone());
                self.runtime.spawn(attempt);
                sleep(delay).await;
                delay = (delay * 4).min(OPEN_TIMEOUT);
            }
        };
        let opened = tokio::select! {
            biased;
            opened = reports.recv() => opened,
            () = launch => None,
        };
        let opened = opened.unwrap_or_else(|| Err(explained(OpenError::RuntimeStopped)));
        opened.map_err(Outcome::NotRun)
    }

    async fn require_type(&self, actor_type: &str) -> Result<(), Outcome> {
        match self.directory.lacks(actor_type).await {
            Ok(true) if actor_type != SILO_TYPE => {
                let message = "no silo that is serving hosts this grain type";
                Err(Outcome::Answered(Err(Error::unavailable(message, false))))
            }
            Ok(_) => Ok(()),
            Err(error) if error.is_unavailable() => Err(Outcome::NotRun(error)),
            Err(error) => Err(Outcome::Answered(Err(error))),
        }
    }

    /// It runs to its end, because the engine never closes a session whose open was dropped.
    async fn attempt(
        self: Arc<Self>,
        address: ActorAddress,
        chain: Chain,
        place: OwnedSemaphorePermit,
        report: Report,
    ) {
        // Placement goes by this view too.
        let view = match self.directory.fresh().await {
            Ok(view) => view,
            Err(error) => return drop(report.send(Err(error))),
        };
        let (sessions, began) = (view.sessions(), Instant::now());
        let mut greeting = std::pin::pin!(self.greet(&address, chain));
        tokio::select! {
            opened = &mut greeting => return drop(report.send(opened)),
            // It may be waiting for a silo that has hung.
            () = self.directory.end_of_any(&sessions, began) => {
                let _ = report.send(Err(explained(OpenError::RemoteUnavailable)));
            }
            () = report.closed() => {}
        }
        drop(place);
        let _ = greeting.await;
    }

    async fn greet(&self, address: &ActorAddress, chain: Chain) -> Result<Link, Error> {
        let engine = self.engine.as_ref().ok_or(OpenError::RuntimeStopped);
        let session = engine.map_err(explained)?.open(address).await;
        let link = Link::new(session.map_err(explained)?, self.directory.clone());
        let greeting = Request {
            chain,
            patience: OPEN_TIMEOUT,
            body: Body::Greet,
        };
        let greeted = timeout(OPEN_TIMEOUT, link.call(|| wire::frame(0, &greeting, &[])));
        match greeted.await {
            Ok(Outcome::Answered(Ok(lease))) => link.follow(wire::decode(&lease)?),
            Ok(Outcome::NotRun(error)) => return Err(error),
            _ => return Err(explained(OpenError::RemoteUnavailable)),
        }
        Ok(link)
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

impl Drop for Opener {
    fn drop(&mut self) {
        // The engine's tasks would otherwise keep its connections open.
        if let Some(engine) = self.engine.take() {
            self.runtime.spawn(engine.shutdown());
        }
    }
}
