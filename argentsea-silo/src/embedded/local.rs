//! How the callers in a process find its embedded silo.

use std::collections::HashMap;
use std::sync::{Arc, LazyLock};

use argentsea::__engine::{membership_address, shared_in_memory};
use argentsea::membership::SiloAddress;
use argentsea::{Client, Error, GrainId};
use futures_util::future::BoxFuture;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::timeout_at;

use crate::activations::Activations;
use crate::request::{Reply, Request, Transport};

/// By the address of the common database, and the cluster's id.
type Clusters = Mutex<HashMap<(Option<String>, String), Arc<LocalCluster>>>;

static ON_SERVERS: LazyLock<Arc<Clusters>> = LazyLock::new(Arc::default);

/// What this process knows of one cluster.
#[derive(Default)]
pub(super) struct LocalCluster {
    serving: watch::Sender<Option<Arc<Activations>>>,
    /// The last silo that ended here. Its successor need not wait for its lease.
    ended: Mutex<Option<SiloAddress>>,
}

impl LocalCluster {
    pub fn of(client: &Client) -> Result<Arc<Self>, Error> {
        let id = client.membership_table()?.cluster_id().to_owned();
        let clusters = shared_in_memory(client).unwrap_or_else(|| ON_SERVERS.clone());
        let mut clusters = clusters.lock();
        let cluster = clusters.entry((membership_address(client), id));
        Ok(cluster.or_default().clone())
    }

    pub fn serve(&self, activations: &Arc<Activations>) {
        self.serving.send_replace(Some(activations.clone()));
    }

    pub fn withdraw(&self, activations: &Arc<Activations>, silo: SiloAddress) {
        let is_own = |serving: &mut Arc<_>| Arc::ptr_eq(serving, activations);
        (self.serving).send_if_modified(|serving| serving.take_if(is_own).is_some());
        *self.ended.lock() = Some(silo);
    }

    pub fn has_ended(&self, silo: SiloAddress) -> bool {
        *self.ended.lock() == Some(silo)
    }

    fn silo_for(&self, request: &Request) -> Option<Arc<Activations>> {
        self.serving
            .borrow()
            .clone()
            .filter(|it| it.admits(request))
    }

    async fn wait_for_silo(&self, request: &Request) -> Result<Arc<Activations>, Error> {
        let mut changes = self.serving.subscribe();
        loop {
            if let Some(activations) = self.silo_for(request) {
                return Ok(activations);
            }
            if timeout_at(request.deadline, changes.changed())
                .await
                .is_err()
            {
                let message = "it could not be sent in time, as no silo is serving in this process. \
                               Calls from other processes need `Orleans:Restate`";
                return Err(Error::unavailable(message, false));
            }
        }
    }
}

impl Transport for LocalCluster {
    fn call(&self, request: Request) -> BoxFuture<'_, Result<Reply, Error>> {
        Box::pin(async move {
            let activations = match self.silo_for(&request) {
                Some(activations) => activations,
                None => Box::pin(self.wait_for_silo(&request)).await?,
            };
            activations.run(request).await
        })
    }

    fn check_hosted(&self, grain: &GrainId, message: &str) -> Result<(), Error> {
        let serving = self.serving.borrow();
        (serving.as_ref()).map_or(Ok(()), |silo| silo.types.check_hosted(grain, message))
    }
}
