//! What all parts of a silo share, for as long as it runs.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::{Arc, Weak};
use std::time::Duration;

use argentsea::grain::Hooks;
use argentsea::jobs::JobOptions;
use argentsea::reminders::{ReminderOptions, ReminderService};
use argentsea::{Client, Error};
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio_util::task::TaskTracker;

use super::grain_type::Hosted;
use crate::Grains;
use crate::chain::Chain;
use crate::store::Store;

pub(super) struct Settings {
    pub lease: Duration,
    pub call_timeout: Duration,
    pub stop_timeout: Duration,
    pub max_grains: u32,
    pub hooks: Hooks,
    pub reminders: ReminderOptions,
    pub jobs: JobOptions,
}

impl Settings {
    /// Three missed heartbeats make a silo stale, just as its lease lapses.
    pub fn beat(&self) -> Duration {
        self.lease / 3
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Joining,
    Serving,
    Leaving,
    Left,
}

pub(super) struct Host {
    pub client: Client,
    pub grains: Grains,
    pub store: Store,
    pub endpoint: SocketAddr,
    /// By the engine's name for each.
    pub types: BTreeMap<&'static str, Hosted>,
    pub settings: Settings,
    /// The application's, on which grains run.
    pub runtime: Handle,
    pub phase: watch::Sender<Phase>,
    /// What a stop waits for: calls until they are answered, and activations.
    pub work: TaskTracker,
    pub reminders: Mutex<Weak<ReminderService>>,
}

impl Host {
    pub fn new(
        client: Client,
        endpoint: SocketAddr,
        types: BTreeMap<&'static str, Hosted>,
        settings: Settings,
    ) -> Result<Arc<Self>, Error> {
        Ok(Arc::new(Self {
            grains: Grains::new(&client, Some(endpoint))?.with_timeout(settings.call_timeout),
            store: Store::new(&client.membership_table()?)?,
            client,
            endpoint,
            types,
            settings,
            runtime: Handle::current(),
            phase: watch::Sender::new(Phase::Joining),
            work: TaskTracker::new(),
            reminders: Mutex::default(),
        }))
    }

    /// A silo that is leaving waits for its turns, so it must take the calls that they wait for.
    pub fn admits(&self, chain: &Chain) -> bool {
        match *self.phase.borrow() {
            Phase::Serving => true,
            Phase::Joining | Phase::Leaving => chain.passes_through(self.endpoint),
            Phase::Left => false,
        }
    }

    pub async fn leaving(&self) {
        let is_leaving = |phase: &Phase| matches!(phase, Phase::Leaving | Phase::Left);
        let _ = self.phase.subscribe().wait_for(is_leaving).await;
    }
}
