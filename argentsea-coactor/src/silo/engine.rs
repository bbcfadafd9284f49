//! One run of the engine's server, on a runtime of its own.
//!
//! A server that has lost its lease keeps its port until every peer has hung up, which one that is
//! paused never does. Ending its runtime closes all of its sockets.

use std::net::SocketAddr;
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;
use std::{io, thread};

use argentsea::__engine::misuse;
use argentsea::Error;
use coactor::{ActorConfig, Server, ServerError};
use tokio::runtime;
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use super::host::Host;
use super::relay::{QUEUED_CALLS, Relay, Term};
use crate::address::SILO_TYPE;
use crate::store::Holder;

/// How long answers that were handed to the engine have to reach their sockets.
const FLUSH: Duration = Duration::from_secs(1);
/// The engine checks this often whether an idle grain's sessions have ended.
const LEAST_IDLE: Duration = Duration::from_secs(1);

/// Dropping it ends the server and its grains at once.
pub(super) struct Engine {
    pub term: Arc<Term>,
    shut_down: CancellationToken,
    cut_off: CancellationToken,
    ended: oneshot::Receiver<Result<(), ServerError>>,
}

impl Engine {
    /// Returns once it listens and holds the lease, and gives `None` if another silo holds that.
    pub async fn start(host: &Arc<Host>, listen_on: SocketAddr) -> Result<Option<Self>, Error> {
        let (end, ended) = oneshot::channel();
        let mut engine = Self {
            term: Term::new(host.clone()),
            shut_down: CancellationToken::new(),
            cut_off: CancellationToken::new(),
            ended,
        };
        let (term, cut_off) = (engine.term.clone(), engine.cut_off.clone());
        let server = serve(term.clone(), listen_on, engine.shut_down.clone());
        let run = move || {
            let cores = thread::available_parallelism().map_or(1, NonZero::get);
            let runtime = runtime::Builder::new_multi_thread()
                .worker_threads(cores.div_ceil(4))
                .thread_name("argentsea-engine")
                .enable_all()
                .build();
            let outcome = runtime
                .map_err(ServerError::BindFailed)
                .and_then(|runtime| {
                    let outcome = runtime.block_on(cut_off.run_until_cancelled(server));
                    outcome.unwrap_or(Err(ServerError::ServiceStopped))
                });
            let _ = end.send(outcome);
        };
        thread::Builder::new().spawn(run).map_err(Error::other)?;
        tokio::select! {
            biased;
            () = term.tenure.begun() => Ok(Some(engine)),
            ended = &mut engine.ended => match ended {
                Ok(Err(ServerError::LeaseConflict)) => Ok(None),
                Ok(Err(ServerError::BindFailed(cause))) => Err(cannot_listen(listen_on, &cause)),
                ended => Err(explained(ended.ok().and_then(Result::err))),
            },
        }
    }

    /// Waits until it has ended by itself, and its port is free.
    pub async fn failed(&mut self) -> Error {
        explained((&mut self.ended).await.ok().and_then(Result::err))
    }

    /// Ends it at once, and waits until its port is free.
    pub async fn abort(mut self) {
        self.cut_off.cancel();
        self.failed().await;
    }

    /// Gives up the lease, so that other silos can take its grains at once.
    pub async fn stop(mut self) {
        self.shut_down.cancel();
        // If the lease cannot be released by then, it has lapsed.
        let patience = self.term.host.settings.lease + FLUSH;
        let _ = tokio::time::timeout(patience, &mut self.ended).await;
    }
}

impl Drop for Engine {
    fn drop(&mut self) {
        self.term.tenure.end();
        self.cut_off.cancel();
    }
}

async fn serve(
    term: Arc<Term>,
    listen_on: SocketAddr,
    shut_down: CancellationToken,
) -> Result<(), ServerError> {
    let (host, settings) = (&term.host, &term.host.settings);
    let holder = Holder {
        store: host.store.clone(),
        tenure: term.tenure.clone(),
        actor_types: host.types.keys().copied().collect(),
    };
    let mut server = Server::builder(holder)
        .with_state(term.clone())
        .advertised_endpoint(&host.endpoint.to_string())
        .node_lease_ttl(settings.lease)
        .max_active_actors(settings.max_grains as usize)
        .default_mailbox_capacity(4 * QUEUED_CALLS)
        .deactivation_timeout(settings.stop_timeout)
        .shutdown_timeout(settings.stop_timeout)
        .shutdown_signal(shut_down.cancelled_owned())
        .actor::<Relay>(SILO_TYPE);
    for (actor_type, hosted) in &host.types {
        let idle_timeout = hosted.idle_timeout.max(LEAST_IDLE);
        server = server.actor::<Relay>(ActorConfig::new(actor_type).idle_timeout(idle_timeout));
    }
    let outcome = server.serve(&listen_on.to_string()).await;
    term.tenure.end();
    outcome?;
    let (metrics, deadline) = (runtime::Handle::current().metrics(), Instant::now() + FLUSH);
    while metrics.num_alive_tasks() > 0 && Instant::now() < deadline {
        sleep(Duration::from_millis(5)).await;
    }
    Ok(())
}

pub(super) fn cannot_listen(address: SocketAddr, cause: &io::Error) -> Error {
    misuse(format_args!("cannot listen on {address}: {cause}"))
}

fn explained(error: Option<ServerError>) -> Error {
    let cause = match &error {
        Some(ServerError::Coordination(failure)) => {
            let own =
                std::error::Error::source(failure).and_then(|own| own.downcast_ref::<Error>());
            return own
                .cloned()
                .unwrap_or_else(|| Error::unavailable(failure, false));
        }
        Some(ServerError::LeaseUnconfirmed) => "the common database granted no lease in time",
        Some(ServerError::Fenced) => "the lease could not be renewed in time",
        Some(other) => return Error::unavailable(other, false),
        None => "the engine stopped",
    };
    Error::unavailable(cause, false)
}
