//! Hosting grains.
//!
//! A silo has two parts that fail and come back apart: the [`engine`], which serves grains while it
//! holds a lease, and the [`services`], which last as long as its entry in the membership table.

mod builder;
mod engine;
mod grain_type;
mod host;
mod relay;
mod services;
mod supervisor;
mod worker;

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use argentsea::{Client, Error};
use tokio::sync::oneshot;
use tokio_util::task::AbortOnDropHandle;

pub use builder::SiloBuilder;
pub use grain_type::GrainType;

use crate::Grains;
use host::Host;

/// Longer times are cut to this, so that adding them to the present cannot overflow.
pub(crate) const FOREVER: Duration = Duration::from_hours(365 * 24);

/// A running server of grains, from [`SiloBuilder::start`].
///
/// If it loses its lease or is voted out, it comes back by itself as soon as it can. Dropping it
/// ends it as a crash would, so [`stop`](Self::stop) it instead.
#[must_use = "the silo ends when it is dropped"]
pub struct Silo {
    host: Arc<Host>,
    stop: oneshot::Sender<()>,
    supervisor: AbortOnDropHandle<Result<(), Error>>,
}

impl Silo {
    /// Calls the grains of the whole cluster.
    pub fn grains(&self) -> &Grains {
        &self.host.grains
    }

    /// The client that its grains use.
    pub fn client(&self) -> &Client {
        &self.host.client
    }

    /// Where others reach it.
    pub fn endpoint(&self) -> SocketAddr {
        self.host.endpoint
    }

    /// Leaves the cluster once its running and queued turns have ended, and its grains have stopped.
    /// Calls that come meanwhile wait, and then go to other silos.
    ///
    /// After [`stop_timeout`](SiloBuilder::stop_timeout) it cuts off what is left, and fails.
    pub async fn stop(self) -> Result<(), Error> {
        let _ = self.stop.send(());
        self.supervisor.await.map_err(Error::other)?
    }
}

impl fmt::Debug for Silo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Silo({})", self.endpoint())
    }
}
