//! The turn that a task is running, as the calls that it makes see it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use argentsea::{Client, Error, GrainId};
use parking_lot::Mutex;

use crate::call_id::CallId;
use crate::chain::Chain;
use crate::request::Transport;

tokio::task_local! {
    static CURRENT: Arc<Turn>;
}

/// The way to a cluster's grains.
#[derive(Clone)]
pub(crate) struct Route {
    pub client: Client,
    pub transport: Arc<dyn Transport>,
    pub timeout: Duration,
    /// The turn that `Grains::current` was called in. A task that it spawns has no other link to it.
    pub origin: Option<Arc<Turn>>,
}

pub(crate) struct Turn {
    pub route: Arc<Route>,
    pub grain: GrainId,
    chain: Chain,
    id: Option<CallId>,
    /// How many calls it has made, by grain and message.
    calls: Mutex<HashMap<(GrainId, String), u32>>,
    has_caused_writes: AtomicBool,
}

impl Turn {
    pub fn new(route: &Arc<Route>, grain: &GrainId, chain: Chain, id: Option<CallId>) -> Arc<Self> {
        Arc::new(Self {
            route: route.clone(),
            grain: grain.clone(),
            chain,
            id,
            calls: Mutex::default(),
            has_caused_writes: AtomicBool::new(false),
        })
    }

    pub fn current() -> Option<Arc<Self>> {
        CURRENT.try_with(Arc::clone).ok()
    }

    pub fn enter<F: Future>(self: &Arc<Self>, work: F) -> impl Future<Output = F::Output> + use<F> {
        CURRENT.scope(self.clone(), work)
    }

    pub fn chain_to(&self, callee: &GrainId) -> Result<Chain, Error> {
        self.chain.through(&self.grain, callee)
    }

    /// The id of its next call. A repeat of the turn gives that call the same.
    pub fn next_id(&self, callee: &GrainId, message: &str) -> Option<CallId> {
        let (id, mut calls) = (self.id.as_ref()?, self.calls.lock());
        let count = (calls.entry((callee.clone(), message.to_owned()))).or_default();
        *count += 1;
        Some(id.nested(callee, message, *count))
    }

    pub fn note_write(&self) {
        self.has_caused_writes.store(true, Relaxed);
    }

    pub fn has_caused_writes(&self) -> bool {
        self.has_caused_writes.load(Relaxed)
    }
}
