//! The trait that defines a type of grain, and the `Setup` that its constructor takes.

use std::fmt;
use std::ops::{Deref, DerefMut};

use super::record_owners::{RecordOwners, Records};
use super::{Context, Declarations, Lifecycle};
use crate::base::error::{Error, ErrorKind};
use crate::base::key::GrainKey;
use crate::jobs::{Job, JobOutcome};
use crate::journal::Journal;
use crate::reminders::Tick;
use crate::storage::{GrainState, Persistent};

/// A virtual actor: a struct with a key, whose states outlast each [`Activation`](super::Activation)
/// of it.
///
/// The `on_` methods are optional, and are written as `async fn`.
pub trait Grain: Sized + Send + 'static {
    /// The first part of each [`GrainId`](crate::GrainId). It is stored and hashed, so changing it
    /// loses the grains' journals, reminders and jobs. It must not be empty, nor hold a `/`.
    const TYPE: &'static str;

    /// A [`ShardKey`](crate::ShardKey) puts the grain's journal, reminders and jobs in its tenant's
    /// database. With any other key they are in the default shard.
    type Key: GrainKey + Clone + Send + Sync + 'static;

    /// Makes the grain and declares its states. They are empty here, and have their stored
    /// contents by [`on_activate`](Self::on_activate).
    fn setup(s: &mut Setup<Self>) -> Result<Self, Error>;

    /// The last chance to subscribe participants, after the shared [`Hooks`](super::Hooks) have run.
    fn participate(&mut self, lifecycle: &mut Lifecycle) {
        let _ = lifecycle;
    }

    /// Runs at [`Stage::ACTIVATE`](super::Stage::ACTIVATE). An error fails the activation.
    fn on_activate(&mut self, cx: &Context) -> impl Future<Output = Result<(), Error>> + Send {
        let _ = cx;
        async { Ok(()) }
    }

    /// Runs when a grain that was activated is stopped, while its states can still be written.
    /// A process can end without it.
    fn on_deactivate(&mut self, cx: &Context) -> impl Future<Output = Result<(), Error>> + Send {
        let _ = cx;
        async { Ok(()) }
    }

    /// Takes a tick of one of its reminders. Without this method, a tick is an error.
    fn on_reminder(
        &mut self,
        tick: &Tick,
        cx: &Context,
    ) -> impl Future<Output = Result<(), Error>> + Send {
        let _ = (tick, cx);
        async { Err(lacks::<Self>("on_reminder")) }
    }

    /// Takes an attempt at one of its jobs, which may have been delivered before. An error is a
    /// failed attempt, and so is every attempt without this method.
    fn on_job(
        &mut self,
        job: &Job,
        cx: &Context,
    ) -> impl Future<Output = Result<JobOutcome, Error>> + Send {
        let _ = (job, cx);
        async { Err(lacks::<Self>("on_job")) }
    }
}

fn lacks<G: Grain>(method: &str) -> Error {
    let message = format_args!("the grain type `{}` has no `{method}`", G::TYPE);
    Error::new(ErrorKind::Usage, message)
}

/// What [`Grain::setup`] is given: the grain's key, and all of [`Declarations`].
pub struct Setup<G: Grain> {
    key: G::Key,
    declarations: Declarations,
}

impl<G: Grain> Setup<G> {
    pub(super) fn new(key: G::Key, declarations: Declarations) -> Self {
        Self { key, declarations }
    }

    /// The grain's key.
    pub fn key(&self) -> &G::Key {
        &self.key
    }

    /// Declares the state that the storage provider `provider` has under the grain's key.
    ///
    /// It fails if a grain of another type has done so on this client, because grains with equal
    /// keys would share a record. To share one, use [`persistent_at`](Declarations::persistent_at).
    pub fn persistent<S>(&mut self, provider: &str) -> Result<Persistent<S>, Error>
    where
        S: GrainState<Key = G::Key>,
    {
        let state = self
            .declarations
            .declare(provider, self.key.clone(), false)?;
        let client = self.context.client();
        let records = Records::of::<S>(&client.storage(provider)?);
        RecordOwners::of(client).claim::<S>(records, G::TYPE)?;
        Ok(state)
    }

    pub(super) fn finish(self) -> (Lifecycle, Option<Journal>) {
        (self.declarations.lifecycle, self.declarations.journal)
    }
}

impl<G: Grain> Deref for Setup<G> {
    type Target = Declarations;

    fn deref(&self) -> &Declarations {
        &self.declarations
    }
}

impl<G: Grain> DerefMut for Setup<G> {
    fn deref_mut(&mut self) -> &mut Declarations {
        &mut self.declarations
    }
}

impl<G: Grain> fmt::Debug for Setup<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Setup").field(&self.context).finish()
    }
}
