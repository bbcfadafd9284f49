//! Starts a silo on Restate, has it join again when it is voted out, and stops it in order.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use argentsea::__engine::{RestateSettings, bad_setting, misuse};
use argentsea::Error;
use argentsea::membership::{SiloEntry, SiloOptions, SiloStatus};
use tokio::net::TcpListener;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::caller::Caller;
use super::endpoint::{Endpoint, Phase};
use super::envelope::WitnessName;
use super::keys::new_ticket;
use super::server;
use super::settings::Settings;
use crate::activations::{Activations, Ownership};
use crate::embedded::lease::await_departure;
use crate::plan::Plan;
use crate::services::Services;
use crate::{Grains, Silo};

const RETRY_PAUSE: Duration = Duration::from_millis(200);
/// How long a stopping silo waits for its last answers to leave.
const LINGER: Duration = Duration::from_secs(2);

/// Dropping it drops every grain and every connection.
struct Host {
    plan: Plan,
    options: SiloOptions,
    grains: Grains,
    activations: Arc<Activations>,
    endpoint: Arc<Endpoint>,
    server: AbortOnDropHandle<()>,
    close: CancellationToken,
}

pub(crate) async fn start(
    mut plan: Plan,
    settings: (RestateSettings, String),
) -> Result<Silo, Error> {
    let settings = Settings::check(settings)?;
    let mut address = plan.settings.endpoint;
    let local = plan.settings.listen_on.unwrap_or(address);
    let is_local = |it: SocketAddr| it.ip().to_canonical().is_loopback();
    if settings.signers.0.is_empty() && !(is_local(address) && is_local(local)) {
        let message =
            "a silo that can be reached beyond loopback needs Orleans:Restate:IdentityKeys";
        return Err(bad_setting(message));
    }
    let cannot_listen = |cause| misuse(format_args!("cannot listen on {local}: {cause}"));
    let listener = TcpListener::bind(local).await.map_err(cannot_listen)?;
    if address.port() == 0 {
        address = listener.local_addr().map_err(cannot_listen)?;
    }
    let service = settings.keys.service().to_owned();
    let id = new_ticket()?;
    let name = WitnessName { address, id };
    let caller = Caller::new(&settings, Some((name.clone(), plan.types.clone())));
    let grains = Grains::new(plan.client.clone(), Arc::new(caller));
    let grains = grains.with_timeout(plan.settings.call_timeout);
    let activations = plan.activations(&grains, Ownership::Shared);
    let endpoint = Arc::new(Endpoint::new(settings, name, activations.clone()));
    let close = CancellationToken::new();
    let server = server::serve(listener, endpoint.clone(), close.clone());
    let host = Host {
        options: plan.options(address, address.port()),
        plan,
        grains: grains.clone(),
        activations,
        endpoint,
        server: AbortOnDropHandle::new(tokio::spawn(server)),
        close,
    };
    let services = host.join().await?;
    tracing::info!(silo = %address, service, "serving Restate");
    let client = host.plan.client.clone();
    let run = |stop| host.run(services, stop);
    Ok(Silo::new(client, grains, address, run))
}

impl Host {
    async fn join(&self) -> Result<Services, Error> {
        let (client, settings) = (&self.plan.client, &self.plan.settings);
        let is_embedded = |silo: &SiloEntry| silo.gateway_port == 0;
        await_departure(client, settings.lease, is_embedded).await?;
        let (options, activations) = (self.options.clone(), &self.activations);
        let services =
            Services::start(client, settings, options, &self.grains, activations).await?;
        // An embedded silo joins only an empty cluster, so none can come after this second look.
        let activate = async {
            await_departure(client, settings.lease, is_embedded).await?;
            self.endpoint.enter(Phase::Serving);
            services.membership.set_status(SiloStatus::Active).await
        };
        if let Err(error) = activate.await {
            self.endpoint.enter(Phase::Joining);
            _ = services.membership.leave().await;
            return Err(error);
        }
        Ok(services)
    }

    async fn run(
        self,
        mut services: Services,
        mut stop: oneshot::Receiver<()>,
    ) -> Result<(), Error> {
        loop {
            tokio::select! {
                _ = &mut stop => return self.stop(Some(services)).await,
                _ = services.membership.departed() => {}
            }
            tracing::warn!("the silo was voted out, and joins again");
            self.endpoint.enter(Phase::Joining);
            drop(services);
            services = tokio::select! {
                _ = &mut stop => break,
                services = self.join_again() => services,
            };
        }
        self.stop(None).await
    }

    async fn join_again(&self) -> Services {
        loop {
            match self.join().await {
                Ok(services) => return services,
                Err(error) => tracing::warn!(%error, "cannot serve again yet"),
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn stop(mut self, mut services: Option<Services>) -> Result<(), Error> {
        let (patience, lease) = (self.plan.settings.stop_timeout, self.plan.settings.lease);
        let deadline = Instant::now() + patience;
        if let Some(services) = &mut services {
            // A job that is cut off is delivered again, so the turns keep half of the time.
            _ = timeout(patience / 2, services.wind_down()).await;
            self.endpoint.enter(Phase::Leaving);
        }
        let is_done = timeout_at(deadline, self.activations.drain()).await.is_ok();
        self.close.cancel();
        // A caller whose answer is cut off asks again, and finds the receipt.
        _ = timeout(LINGER, &mut self.server).await;
        drop(self);
        if let Some(services) = services {
            let left = timeout(lease, services.membership.leave()).await;
            let late = |_| Error::unavailable("the silo could not mark itself dead in time", true);
            left.map_err(late)??;
        }
        let message = format!("turns were still running after {patience:?}, and were cut off");
        (is_done.then_some(())).ok_or_else(|| Error::unavailable(message, true))
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        self.endpoint.enter(Phase::Joining);
        self.activations.abort();
    }
}
