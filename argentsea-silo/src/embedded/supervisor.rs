//! Starts an embedded silo, starts it again when it has lost its place, and stops it in order.

use std::sync::Arc;
use std::time::Duration;

use argentsea::__engine::alone;
use argentsea::Error;
use argentsea::membership::{SiloOptions, SiloStatus};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout, timeout_at};

use super::lease::{Lease, await_departure_knowing};
use super::local::LocalCluster;
use crate::Grains;
use crate::activations::{Activations, Ownership, Tenure};
use crate::plan::Plan;
use crate::services::Services;

const RETRY_PAUSE: Duration = Duration::from_millis(200);

pub(super) struct Supervisor {
    pub plan: Plan,
    pub options: SiloOptions,
    pub cluster: Arc<LocalCluster>,
    pub grains: Grains,
}

/// The time of one row in the membership table. Dropping it drops every grain.
pub(super) struct Term {
    services: Services,
    activations: Arc<Activations>,
    tenure: Arc<Tenure>,
    lease: Lease,
    cluster: Arc<LocalCluster>,
}

impl Drop for Term {
    fn drop(&mut self) {
        self.tenure.extend_to(Instant::now());
        self.activations.abort();
        self.cluster.withdraw(&self.activations, self.lease.silo);
    }
}

impl Supervisor {
    pub async fn begin(&self) -> Result<Term, Error> {
        let (client, settings) = (&self.plan.client, &self.plan.settings);
        let tenure = Arc::new(Tenure::lapsed());
        let activations = (self.plan).activations(&self.grains, Ownership::Sole(tenure.clone()));
        let services = loop {
            let has_ended = |silo| self.cluster.has_ended(silo);
            await_departure_knowing(client, settings.lease, |_| true, has_ended).await?;
            let options = alone(self.options.clone());
            match Services::start(client, settings, options, &self.grains, &activations).await {
                Err(error) if error.is_conflict() => {}
                services => break services?,
            }
        };
        let term = Term {
            lease: Lease {
                client: client.clone(),
                silo: services.membership.address(),
                length: settings.lease,
            },
            services,
            activations,
            tenure,
            cluster: self.cluster.clone(),
        };
        if !term.lease.renew(&term.tenure).await? {
            return Err(Error::unavailable(
                "the silo was marked dead as it joined",
                false,
            ));
        }
        self.cluster.serve(&term.activations);
        (term.services.membership.set_status(SiloStatus::Active)).await?;
        Ok(term)
    }

    pub async fn run(self, mut term: Term, mut stop: oneshot::Receiver<()>) -> Result<(), Error> {
        loop {
            tokio::select! {
                _ = &mut stop => break,
                () = term.lease.keep(&term.tenure) => {}
                _ = term.services.membership.departed() => {}
            }
            tracing::error!(silo = %term.lease.silo, "lost its place in the cluster, and dropped every grain");
            drop(term);
            term = tokio::select! {
                _ = &mut stop => return Ok(()),
                term = self.begin_again() => term,
            };
        }
        self.stop(term).await
    }

    async fn begin_again(&self) -> Term {
        loop {
            match self.begin().await {
                Ok(term) => return term,
                Err(error) => tracing::warn!(%error, "cannot serve again yet"),
            }
            sleep(RETRY_PAUSE).await;
        }
    }

    async fn stop(&self, mut term: Term) -> Result<(), Error> {
        let (patience, lease) = (self.plan.settings.stop_timeout, self.plan.settings.lease);
        let deadline = Instant::now() + patience;
        let finish = async {
            // A job that is cut off is delivered again, so the turns keep half of the time.
            _ = timeout(patience / 2, term.services.wind_down()).await;
            timeout_at(deadline, term.activations.drain()).await.is_ok()
        };
        let keep = async {
            _ = term.lease.renew(&term.tenure).await;
            term.lease.keep(&term.tenure).await;
        };
        let is_done = tokio::select! {
            is_done = finish => is_done,
            () = keep => return Err(Error::unavailable("the silo lost its lease as it stopped", true)),
        };
        term.tenure.extend_to(Instant::now());
        term.activations.abort();
        let left = timeout(lease, term.services.membership.leave()).await;
        let late = |_| Error::unavailable("the silo could not mark itself dead in time", true);
        left.map_err(late)??;
        let message = format!("turns were still running after {patience:?}, and were cut off");
        (is_done.then_some(())).ok_or_else(|| Error::unavailable(message, true))
    }
}
