//! The host that runs every grain in this process.

pub(crate) mod lease;
mod local;
mod supervisor;

use std::sync::Arc;

use argentsea::{Client, Error};

use crate::plan::Plan;
use crate::request::Transport;
use crate::{Grains, Silo};
use local::LocalCluster;
use supervisor::Supervisor;

/// The membership table takes no port 0, and nothing listens on this one.
const NOMINAL_PORT: u16 = 11111;

pub(crate) fn transport(client: &Client) -> Result<Arc<dyn Transport>, Error> {
    Ok(LocalCluster::of(client)?)
}

pub(crate) async fn start(mut plan: Plan) -> Result<Silo, Error> {
    let (client, mut endpoint) = (plan.client.clone(), plan.settings.endpoint);
    if endpoint.port() == 0 {
        endpoint.set_port(NOMINAL_PORT);
    }
    let cluster = LocalCluster::of(&client)?;
    let grains = Grains::new(client.clone(), cluster.clone());
    let grains = grains.with_timeout(plan.settings.call_timeout);
    let supervisor = Supervisor {
        options: plan.options(endpoint, 0),
        plan,
        cluster,
        grains: grains.clone(),
    };
    let term = supervisor.begin().await?;
    Ok(Silo::new(client, grains, endpoint, |stop| {
        supervisor.run(term, stop)
    }))
}
