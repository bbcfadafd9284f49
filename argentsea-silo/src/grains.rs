//! Calling grains.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use argentsea::__engine::misuse;
use argentsea::{Client, Error, Grain, GrainId};

use crate::grain_call::{Draft, GrainCall};
use crate::request::Transport;
use crate::settings::{DEFAULT_TIMEOUT, FOREVER};
use crate::turn::{Route, Turn};
use crate::{Handler, Message, codec};

/// The way to a cluster's grains. It is cheap to clone.
#[derive(Clone)]
pub struct Grains(pub(crate) Arc<Route>);

impl Grains {
    pub(crate) fn new(client: Client, transport: Arc<dyn Transport>) -> Self {
        Self(Arc::new(Route {
            client,
            transport,
            timeout: DEFAULT_TIMEOUT,
            origin: None,
        }))
    }

    /// Those of the silo whose grain is running: in `setup`, a handler or an `on_` method. It is an
    /// error elsewhere, so hand a clone to any task that the grain spawns. That task's calls count
    /// as the turn's, and it cannot [`send`](GrainCall::send).
    pub fn current() -> Result<Self, Error> {
        let message = "`Grains::current` works only in the turn of a grain on a silo";
        let turn = Turn::current().ok_or_else(|| misuse(message))?;
        Ok(Self(Arc::new(Route {
            origin: Some(turn.clone()),
            ..Route::clone(&turn.route)
        })))
    }

    /// The same, but each call waits this long, and at most a year. The default is 30 seconds.
    #[must_use]
    pub fn with_timeout(&self, timeout: Duration) -> Self {
        Self(Arc::new(Route {
            timeout: timeout.min(FOREVER),
            ..Route::clone(&self.0)
        }))
    }

    /// The grain with this key. It is activated by its first call.
    pub fn get<G: Grain>(&self, key: G::Key) -> GrainRef<G> {
        GrainRef {
            route: self.0.clone(),
            id: GrainId::of(G::TYPE, &key).map_err(Error::from),
            key,
        }
    }
}

impl fmt::Debug for Grains {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grains")
            .field("timeout", &self.0.timeout)
            .finish_non_exhaustive()
    }
}

/// One grain, wherever it is active. From [`Grains::get`].
///
/// [`messages`](macro@crate::messages) gives it a method for each of the grain's own.
pub struct GrainRef<G: Grain> {
    route: Arc<Route>,
    id: Result<GrainId, Error>,
    key: G::Key,
}

impl<G: Grain> GrainRef<G> {
    /// The grain's key.
    pub fn key(&self) -> &G::Key {
        &self.key
    }

    /// Has the grain handle the message. Awaiting the result gives its reply or its error.
    pub fn call<M: Message>(&self, message: M) -> GrainCall<M::Reply>
    where
        G: Handler<M>,
    {
        let draft = self.id.clone().and_then(|grain| {
            Ok(Draft {
                route: self.route.clone(),
                grain,
                payload: codec::encode(&message)?,
                id: None,
            })
        });
        GrainCall::new(G::TYPE, M::NAME, draft)
    }
}

impl<G: Grain> Clone for GrainRef<G> {
    fn clone(&self) -> Self {
        Self {
            route: self.route.clone(),
            id: self.id.clone(),
            key: self.key.clone(),
        }
    }
}

impl<G: Grain> fmt::Debug for GrainRef<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GrainRef<{}>", G::TYPE)
    }
}
