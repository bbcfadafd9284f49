//! A running silo.

use std::fmt;
use std::net::SocketAddr;

use argentsea::{Client, Error};
use tokio::sync::oneshot;
use tokio::task::JoinHandle;

use crate::Grains;

/// A running host of grains, from [`SiloBuilder::start`](crate::SiloBuilder::start).
///
/// If it loses its place in the cluster, it comes back by itself as soon as it can. Dropping it ends
/// it as a crash would, so [`stop`](Self::stop) it instead.
#[must_use = "the silo ends when it is dropped"]
pub struct Silo {
    client: Client,
    grains: Grains,
    endpoint: SocketAddr,
    stop: Option<oneshot::Sender<()>>,
    task: JoinHandle<Result<(), Error>>,
}

impl Silo {
    /// `run` serves until its receiver is told to stop.
    pub(crate) fn new<F: Future<Output = Result<(), Error>> + Send + 'static>(
        client: Client,
        grains: Grains,
        endpoint: SocketAddr,
        run: impl FnOnce(oneshot::Receiver<()>) -> F,
    ) -> Self {
        let (stop, stopped) = oneshot::channel();
        Self {
            client,
            grains,
            endpoint,
            stop: Some(stop),
            task: tokio::spawn(run(stopped)),
        }
    }

    /// Calls the grains of the whole cluster.
    pub fn grains(&self) -> &Grains {
        &self.grains
    }

    /// The client that its grains use.
    pub fn client(&self) -> &Client {
        &self.client
    }

    /// Its address in the membership table. An embedded silo does not listen there.
    pub fn endpoint(&self) -> SocketAddr {
        self.endpoint
    }

    /// Leaves the cluster once its running and queued turns have ended, and its grains have stopped.
    /// Calls that come meanwhile wait for another silo.
    ///
    /// After [`stop_timeout`](crate::SiloBuilder::stop_timeout) it cuts off what is left, and fails.
    pub async fn stop(mut self) -> Result<(), Error> {
        self.stop.take().map(|stop| stop.send(()));
        (&mut self.task).await.map_err(Error::other)?
    }
}

impl Drop for Silo {
    fn drop(&mut self) {
        self.task.abort();
    }
}

impl fmt::Debug for Silo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Silo({})", self.endpoint)
    }
}
