//! One node of Restate's, and two silos in this process.

use std::sync::Arc;

use argentsea::testing::{Cluster, Postgres};
use argentsea::{Client, Error};
use argentsea_silo::{Grains, Silo, SiloBuilder};
use silo::subscriber::{Pay, Subscriber};

use crate::balancer::Balancer;
use crate::http::RUNTIME;
use crate::probe::{Do, Probe, Step, forget_turns, key};
use crate::restate::{KEY, NEXT_KEY, Restate};
use crate::{CRATE_DIR, LEASE, Result, new_address, wait_for};

pub struct Rig {
    pub grains: Grains,
    pub silos: Vec<Silo>,
    pub balancer: Arc<Balancer>,
    pub restate: Restate,
    pub cluster: Cluster,
}

impl Rig {
    /// Its silos are in the middle of a rotation: they seal with the next key, and open both.
    pub fn start() -> Result<Self> {
        let _runtime = RUNTIME.enter();
        forget_turns();
        let restate = Restate::start(1)?;
        let cluster = Postgres::shared()?.cluster(CRATE_DIR, &[1])?;
        let client = client(&cluster, &restate, &[])?;
        let (balancer, address) = Balancer::start(&client)?;
        let mut this = Self {
            grains: RUNTIME.block_on(Grains::connect(&client))?,
            silos: Vec::new(),
            balancer,
            restate,
            cluster,
        };
        for _ in 0..2 {
            let builder = this.builder(&[("Keys:0", NEXT_KEY), ("Keys:1", KEY)])?;
            this.silos.push(RUNTIME.block_on(builder.start())?);
        }
        let is_whole = || Ok((this.balancer.silos().len() == 2).then_some(()));
        wait_for("both silos", is_whole)?;
        this.restate.register(address, false)?;
        this.restate.await_whole()?;
        RUNTIME.block_on(ask(&this.grains, "first", [Step::Read]))?;
        Ok(this)
    }

    pub fn builder(&self, changes: &[(&str, &str)]) -> Result<SiloBuilder> {
        let builder = SiloBuilder::new(client(&self.cluster, &self.restate, changes)?)
            .endpoint(new_address())
            .lease(LEASE)
            .grain::<Subscriber>(|subscriber| subscriber.handles::<Pay>());
        Ok(builder.grain::<Probe>(|probe| probe.handles::<Do>()))
    }

    /// A caller with other values in `Orleans:Restate`.
    pub async fn caller(&self, changes: &[(&str, &str)]) -> Result<Grains> {
        Ok(Grains::connect(&client(&self.cluster, &self.restate, changes)?).await?)
    }
}

fn client(cluster: &Cluster, restate: &Restate, changes: &[(&str, &str)]) -> Result<Client> {
    let mut builder = cluster.config_builder();
    for (key, value) in restate.settings() {
        builder = builder.set(key, value);
    }
    for (key, value) in changes {
        builder = builder.set(format!("Orleans:Restate:{key}"), value);
    }
    let config = builder.build()?.with_shard_storage("Tenant", "Default");
    Ok(Client::new(config)?)
}

pub async fn ask(
    grains: &Grains,
    name: &str,
    steps: impl Into<Vec<Step>>,
) -> std::result::Result<String, Error> {
    grains.get::<Probe>(key(name)).call(Do(steps.into())).await
}
