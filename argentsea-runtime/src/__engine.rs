//! What the adapters of actor engines need. They pin this crate's version, so it may change.

use std::any::Any;
use std::fmt::Display;
use std::sync::Arc;

use crate::backend::Tenants;
use crate::base::error::{Error, ErrorKind, Reach};
use crate::jobs::{Job, Jobs};
use crate::membership::SiloOptions;
use crate::unit::Staging;
use crate::{Client, GrainId};

pub use crate::base::error::portable::PortableError;
pub use crate::config::RestateSettings;
pub use crate::grain::hosted::{Ending, Hosted, Precedent, ReceiptTerms};

/// The client's jobs. In a silo's turn they are scheduled with its other writes.
pub fn jobs_of_turn(client: &Client) -> Jobs {
    client.jobs().staged_in(Staging::current())
}

/// In a silo's turn, waits until the grain's earlier turns are durable. It fails if another run
/// has ended the turn's call.
pub async fn before_call() -> Result<(), Error> {
    let Some(staging) = Staging::current() else {
        return Ok(());
    };
    staging.earlier_commits_ended().await?;
    staging.check_gate().await
}

/// The shard that a grain's id names, and an id that is the same in every copy of that tenant.
pub fn without_shard(grain: &GrainId) -> (Option<i16>, String) {
    match grain.without_shard() {
        Some((shard, id)) => (Some(shard), id),
        None => (None, grain.as_str().to_owned()),
    }
}

/// How often a handler has asked for the job again.
pub fn round_of(job: &Job) -> u32 {
    job.round.0
}

/// Makes joining a conflict while the cluster has a silo that is not dead.
pub fn alone(mut options: SiloOptions) -> SiloOptions {
    options.joins_alone = true;
    options
}

/// A value that all clients of one memory share, if the client is in memory.
pub fn shared_in_memory<T: Any + Default + Send + Sync>(client: &Client) -> Option<Arc<T>> {
    #[cfg(feature = "testing")]
    return client.memory().map(|memory| memory.extensions().shared());
    #[cfg(not(feature = "testing"))]
    {
        _ = client;
        None
    }
}

/// The server and the name of the database that holds the membership table.
pub fn membership_address(client: &Client) -> Option<String> {
    let config = client.config();
    let key = &config.cluster().membership_database;
    let server = &config.databases().iter().find(|it| it.key == *key)?.write;
    Some(format!(
        "{}:{}/{}",
        server.host, server.port, server.database
    ))
}

/// Fails if the grain's tenant is suspended or deleted. It asks no server about a tenant that is known.
pub async fn check_tenant(client: &Client, grain: &GrainId) -> Result<(), Error> {
    match (grain.shard(), Tenants::of_cluster(client)) {
        (Some(shard), Ok(tenants)) => tenants.check_serving(shard).await,
        _ => Ok(()),
    }
}

/// Fails if no shard set has the grain's tenant.
pub async fn check_tenant_exists(client: &Client, grain: &GrainId) -> Result<(), Error> {
    let (Some(shard), config) = (grain.shard(), client.config()) else {
        return Ok(());
    };
    let own = &config.cluster().shard_set;
    let others = config.shard_sets().iter().map(|it| &it.name);
    for set in [own].into_iter().chain(others.filter(|it| *it != own)) {
        if let Ok(tenants) = Tenants::new(client, set)
            && tenants.has(shard).await?
        {
            return Ok(());
        }
    }
    Err(crate::config::unknown_shard(own, shard))
}

/// Fails unless the common database has this release's script. Until then, silos of 0.1 can take
/// leases there, and would host the same grains.
pub async fn check_migrated(client: &Client) -> Result<(), Error> {
    #[cfg(feature = "testing")]
    if client.memory().is_some() {
        return Ok(());
    }
    // Receipts came with that script.
    let key = client.config().cluster().membership_database.clone();
    let probe = client.receipt::<serde::de::IgnoredAny>(&*key, "argentsea.probe");
    let explain = |error| within(error, "checking that `argentsea migrate` has run");
    probe.await.map(drop).map_err(explain)
}

/// The section `Orleans:Restate`, if there is one, and the cluster's id.
pub fn restate_settings(client: &crate::Client) -> Option<(RestateSettings, String)> {
    let config = client.config();
    let settings = config.restate()?.clone();
    Some((settings, config.cluster().cluster_id.clone()))
}

/// A setting cannot be used.
pub fn bad_setting(message: impl Display) -> Error {
    Error::new(ErrorKind::Config, message)
}

/// The API was used in a way that cannot work.
pub fn misuse(message: impl Display) -> Error {
    Error::new(ErrorKind::Usage, message)
}

/// A value does not fit where it is going.
pub fn bad_value(message: impl Display) -> Error {
    Error::new(ErrorKind::InvalidValue, message)
}

/// Too many calls wait already.
pub fn overloaded(message: impl Display) -> Error {
    Error::new(ErrorKind::Overloaded, message)
}

/// The same error, of an operation that may have taken effect.
pub fn in_doubt(error: Error) -> Error {
    error.with_reach(Reach::Unknown)
}

/// The same error, with what was being done.
pub fn within(error: Error, context: impl Display) -> Error {
    error.within(context)
}
