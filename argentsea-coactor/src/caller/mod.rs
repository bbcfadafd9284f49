//! Calling grains.

mod directory;
mod link;
mod opener;
mod router;

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use argentsea::__engine::{in_doubt, misuse, within};
use argentsea::{Client, Error, Grain, GrainId};
use serde::de::DeserializeOwned;

use crate::chain::Chain;
use crate::wire::{self, Body, TurnKind};
use crate::{Handler, Message, address};
use router::Router;

pub(crate) const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// The way to a cluster's grains. Make one for the process: clones share its connections.
#[derive(Clone)]
pub struct Grains {
    router: Arc<Router>,
    timeout: Duration,
}

impl Grains {
    /// Finds the silos of the client's cluster, of which there need be none yet.
    ///
    /// The client needs only the common database, and there only the role `orleans_client`.
    pub async fn connect(client: &Client) -> Result<Self, Error> {
        let grains = Self::new(client, None)?;
        grains.router.check().await?;
        Ok(grains)
    }

    /// Those of the silo whose grain is running: in `setup`, a handler or an `on_` method. It is an
    /// error elsewhere, so hand a clone to any task that the grain spawns.
    pub fn current() -> Result<Self, Error> {
        let message = "`Grains::current` works only in the turn of a grain on a silo";
        Chain::current_grains().ok_or_else(|| misuse(message))
    }

    /// The same, but each call waits this long, and at most a year. The default is 30 seconds.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self {
            router: self.router.clone(),
            timeout: timeout.min(crate::silo::FOREVER),
        }
    }

    /// The grain with this key. It is activated by its first call.
    pub fn get<G: Grain>(&self, key: G::Key) -> GrainRef<G> {
        let grains = self.clone();
        GrainRef { grains, key }
    }

    pub(crate) fn new(client: &Client, own_silo: Option<SocketAddr>) -> Result<Self, Error> {
        Ok(Self {
            router: Router::start(client, own_silo)?,
            timeout: DEFAULT_TIMEOUT,
        })
    }

    pub(crate) async fn ask_grain<R: DeserializeOwned>(
        &self,
        grain: &GrainId,
        kind: TurnKind,
        payload: &[u8],
    ) -> Result<R, Error> {
        let (chain, key) = (Chain::current(), grain.key().to_owned());
        chain.admit(grain)?;
        let address = address::of_grain(grain.grain_type(), &key)?;
        let (body, router) = (Body::Turn { key, kind }, &self.router);
        let reply = router.call(&address, chain, body, payload, self.timeout);
        wire::decode(&reply.await?).map_err(in_doubt)
    }

    pub(crate) async fn ask_silo<R: DeserializeOwned>(
        &self,
        silo: SocketAddr,
        body: Body,
    ) -> Result<R, Error> {
        let address = address::of_silo(silo)?;
        let reply = (self.router).call(&address, Chain::default(), body, &[], self.timeout);
        wire::decode(&reply.await?).map_err(in_doubt)
    }
}

impl fmt::Debug for Grains {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grains")
            .field("timeout", &self.timeout)
            .finish_non_exhaustive()
    }
}

/// One grain, wherever it is active. From [`Grains::get`].
pub struct GrainRef<G: Grain> {
    grains: Grains,
    key: G::Key,
}

impl<G: Grain> GrainRef<G> {
    /// The grain's key.
    pub fn key(&self) -> &G::Key {
        &self.key
    }

    /// Has the grain handle the message, at most once, and returns its reply or its error.
    ///
    /// While the grain cannot be reached, the call waits and tries again until its time is up. Once
    /// it has been sent it is never repeated: if no answer comes, the error
    /// [is unavailable](Error::is_unavailable) and [may have committed](Error::may_have_committed).
    /// Dropping the future does not stop the turn.
    pub async fn call<M: Message>(&self, message: M) -> Result<M::Reply, Error>
    where
        G: Handler<M>,
    {
        let call = async move {
            let (grain, payload) = (GrainId::of(G::TYPE, &self.key)?, wire::encode(&message)?);
            let kind = TurnKind::Message(M::NAME.to_owned());
            self.grains.ask_grain(&grain, kind, &payload).await
        };
        let explained = |error| within(error, format_args!("`{}` to `{}`", M::NAME, G::TYPE));
        call.await.map_err(explained)
    }
}

impl<G: Grain> Clone for GrainRef<G> {
    fn clone(&self) -> Self {
        self.grains.get(self.key.clone())
    }
}

impl<G: Grain> fmt::Debug for GrainRef<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GrainRef<{}>", G::TYPE)
    }
}
