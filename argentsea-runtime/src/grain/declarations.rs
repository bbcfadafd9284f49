//! The states and participants that a grain or a hook declares.

use std::fmt;
use std::sync::Arc;

use super::record_owners::Records;
use super::{Context, Lifecycle, Participant, Stage};
use crate::base::error::{Error, ErrorKind};
use crate::base::key::GrainKey;
use crate::journal::Journal;
use crate::storage::{GrainState, Loader, Persistent};

pub(super) type MakeJournal = dyn Fn(&Context) -> Result<Journal, Error> + Send + Sync;

/// The part of a [`Setup`](super::Setup) that is the same for every type of grain, and that
/// [hooks](super::Hooks) get.
pub struct Declarations {
    pub(super) context: Context,
    pub(super) make_journal: Option<Arc<MakeJournal>>,
    pub(super) journal: Option<Journal>,
    pub(super) lifecycle: Lifecycle,
    /// The records declared so far, each with the text of its key.
    records: Vec<(Records, String)>,
}

impl Declarations {
    pub(super) fn new(context: Context, make_journal: Option<Arc<MakeJournal>>) -> Self {
        Self {
            context,
            make_journal,
            journal: None,
            lifecycle: Lifecycle::new(),
            records: Vec::new(),
        }
    }

    /// The context of the activation that is being set up.
    pub fn context(&self) -> &Context {
        &self.context
    }

    /// Adds a participant, which the activation then owns.
    pub fn subscribe(&mut self, stage: Stage, participant: impl Participant) {
        self.lifecycle.subscribe(stage, participant);
    }

    /// Declares a state with a key of its own. Until it is loaded, at [`Stage::SETUP_STATE`], it
    /// has its initial value and cannot be written; a change before then fails the activation.
    pub fn persistent_at<S>(&mut self, provider: &str, key: S::Key) -> Result<Persistent<S>, Error>
    where
        S: GrainState<Key: Clone>,
    {
        self.declare(provider, key, true)
    }

    /// A record `is_shared` if other grains may write it.
    pub(super) fn declare<S>(
        &mut self,
        provider: &str,
        key: S::Key,
        is_shared: bool,
    ) -> Result<Persistent<S>, Error>
    where
        S: GrainState<Key: Clone>,
    {
        let client = self.context.client();
        let storage = client.storage(provider)?;
        let mut record = (Records::of::<S>(&client.storage(provider)?), String::new());
        key.write_identity(false, &mut record.1)?;
        if self.records.contains(&record) {
            let message = format_args!(
                "the grain type `{}` declares one record of `{}` twice, and each handle's write \
                 would conflict with the other's; keep one",
                self.context.id().grain_type(),
                S::SHAPE.name
            );
            return Err(Error::new(ErrorKind::Usage, message));
        }
        self.records.push(record);
        let unseen = self.context.unseen_staleness().clone();
        let (mut state, mut loader) = Persistent::declare(storage, key, unseen);
        if let Some(staging) = self.context.staging() {
            state.tie_to(staging, &mut loader, is_shared);
        }
        self.subscribe(Stage::SETUP_STATE, LoadState(Some(loader)));
        Ok(state)
    }
}

struct LoadState<S: GrainState>(Option<Loader<S>>);

impl<S: GrainState> Participant for LoadState<S> {
    async fn on_start(&mut self, _: &Context) -> Result<(), Error> {
        match self.0.take() {
            Some(loader) => loader.load().await,
            None => Ok(()),
        }
    }
}

impl fmt::Debug for Declarations {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Declarations").field(&self.context).finish()
    }
}
