//! Starts a silo's engine and services, brings back whichever fails, and stops both in order.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use argentsea::__engine::misuse;
use argentsea::Error;
use argentsea::membership::{SiloOptions, SiloStatus};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::engine::Engine;
use super::host::{Host, Phase};
use super::services::Services;
use crate::store::Store;

const RETRY_PAUSE: Duration = Duration::from_millis(200);
const SWEEP_INTERVAL: Duration = Duration::from_mins(10);
/// Lets calls that were on their way when their callers heard goodbye be refused, not cut off.
const LINGER: Duration = Duration::from_millis(100);

pub(super) struct Supervisor {
    host: Arc<Host>,
    listen_on: SocketAddr,
    options: SiloOptions,
    engine: Option<Engine>,
    services: Option<Services>,
}

impl Supervisor {
    pub async fn start(
        host: Arc<Host>,
        listen_on: SocketAddr,
        options: SiloOptions,
    ) -> Result<Self, Error> {
        // The engine would report a database that is down, or lacks the scripts, as a time-out.
        host.store.leases(None).await?;
        let mut this = Self {
            host,
            listen_on,
            options,
            engine: None,
            services: None,
        };
        match this.restore().await {
            Ok(()) => Ok(this),
            Err(error) => {
                let _ = this.stop().await;
                Err(error)
            }
        }
    }

    pub async fn run(mut self, stop: oneshot::Receiver<()>) -> Result<(), Error> {
        let store = self.host.store.clone();
        tokio::select! {
            _ = stop => {}
            () = self.keep_up() => {}
            () = sweep(store) => {}
        }
        self.stop().await
    }

    async fn keep_up(&mut self) {
        let silo = self.host.endpoint;
        loop {
            let (Some(engine), Some(services)) = (&mut self.engine, &self.services) else {
                match self.restore().await {
                    Ok(()) => tracing::info!(%silo, "serving again"),
                    Err(error) => {
                        tracing::warn!(%silo, %error, "cannot serve again yet");
                        sleep(RETRY_PAUSE).await;
                    }
                }
                continue;
            };
            tokio::select! {
                biased;
                error = engine.failed() => {
                    tracing::error!(%silo, %error, "dropped every grain");
                    self.engine = None;
                }
                _ = services.membership.departed() => {
                    self.host.phase.send_replace(Phase::Joining);
                    self.services = None;
                }
            }
        }
    }

    /// The lease comes first: joining marks dead whichever silo had this endpoint.
    async fn restore(&mut self) -> Result<(), Error> {
        if !(self.engine.as_ref()).is_some_and(|engine| engine.term.tenure.is_held()) {
            if let Some(lapsed) = self.engine.take() {
                lapsed.abort().await;
            }
            self.engine = Some(self.start_engine().await?);
        }
        if self.services.is_none() {
            let services = Services::start(&self.host, &self.options).await?;
            self.host.phase.send_replace(Phase::Serving);
            services.membership.set_status(SiloStatus::Active).await?;
            self.services = Some(services);
        }
        Ok(())
    }

    async fn start_engine(&self) -> Result<Engine, Error> {
        let (endpoint, lease) = (self.host.endpoint, self.host.settings.lease);
        let deadline = Instant::now() + lease + self.host.settings.beat();
        loop {
            match Engine::start(&self.host, self.listen_on).await? {
                Some(engine) => return Ok(engine),
                None if Instant::now() < deadline => sleep(RETRY_PAUSE).await,
                None => {
                    return Err(misuse(format_args!(
                        "another silo of this cluster still holds the endpoint {endpoint} after {lease:?}; \
                         give each silo an endpoint of its own"
                    )));
                }
            }
        }
    }

    async fn stop(mut self) -> Result<(), Error> {
        let (host, patience) = (&self.host, self.host.settings.stop_timeout);
        let deadline = Instant::now() + patience;
        if let Some(services) = &mut self.services {
            // A job that is cut off is delivered again, so the turns keep half of the time.
            let _ = timeout(patience / 2, services.wind_down()).await;
        }
        host.phase.send_replace(Phase::Leaving);
        if let Some(engine) = &self.engine {
            engine.term.say_goodbye();
            sleep(LINGER).await;
        }
        host.work.close();
        let is_done = timeout_at(deadline, host.work.wait()).await.is_ok();
        host.phase.send_replace(Phase::Left);
        if let Some(engine) = self.engine.take().filter(|_| is_done) {
            engine.stop().await;
        }
        if let Some(services) = &self.services {
            let left = timeout(host.settings.lease, services.membership.leave()).await;
            let late = |_| Error::unavailable("the silo could not mark itself dead in time", true);
            left.map_err(late)??;
        }
        let message = format_args!("turns were still running after {patience:?}, and were cut off");
        is_done
            .then_some(())
            .ok_or(Error::unavailable(message, true))
    }
}

async fn sweep(store: Store) {
    loop {
        if let Err(error) = store.sweep().await {
            tracing::warn!(%error, "cannot delete the leases and owners of former silos");
        }
        sleep(SWEEP_INTERVAL).await;
    }
}
