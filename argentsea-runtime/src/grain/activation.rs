//! A grain's live instance.

use std::fmt;

use super::turns::Unwritten;
use super::{Context, DeactivationReason, Declarations, Grain, Hooks, Lifecycle, Setup};
use crate::base::error::{Error, ErrorKind};
use crate::jobs::{Job, JobOutcome};
use crate::journal::Journal;
use crate::reminders::Tick;
use crate::storage::staleness;
use crate::unit::Staging;
use crate::{Client, GrainId};

/// A started grain, with its states and participants.
///
/// Its owner, an actor engine or a test, gives it one turn at a time, and [stops](Self::stop) it
/// when it is idle or [asks to be stopped](Context::deactivation). Dropping it ends it as a crash
/// would: nothing is awaited, and no `on_deactivate` or `on_stop` runs.
pub struct Activation<G: Grain> {
    grain: G,
    lifecycle: Lifecycle,
    journal: Option<Journal>,
    context: DeactivateOnDrop,
}

/// Tells whoever holds a clone of the context when the activation is gone.
struct DeactivateOnDrop(Context);

impl Drop for DeactivateOnDrop {
    fn drop(&mut self) {
        self.0.deactivate_because(DeactivationReason::Stopped);
    }
}

impl<G: Grain> Activation<G> {
    /// Sets the grain up, loads and recovers its states, and activates it.
    ///
    /// After an error, the stages that were reached have been stopped.
    pub async fn start(client: &Client, key: G::Key) -> Result<Self, Error> {
        Self::start_with(client, key, &Hooks::new()).await
    }

    /// The same, with setup that grains of every type share.
    pub async fn start_with(client: &Client, key: G::Key, hooks: &Hooks) -> Result<Self, Error> {
        Self::start_staged(client, key, hooks, None).await
    }

    pub(super) async fn start_staged(
        client: &Client,
        key: G::Key,
        hooks: &Hooks,
        staging: Option<Staging>,
    ) -> Result<Self, Error> {
        let mut this = Self::set_up(client, key, hooks, staging)?;
        let (grain, cx) = (&mut this.grain, &this.context.0);
        let Err(error) = this.lifecycle.start(|| grain.on_activate(cx), cx).await else {
            return Ok(this);
        };
        if let Err(error) = this.stop().await {
            tracing::warn!(grain_type = G::TYPE, %error, "a grain that failed to start failed to stop");
        }
        Err(error)
    }

    fn set_up(
        client: &Client,
        key: G::Key,
        hooks: &Hooks,
        staging: Option<Staging>,
    ) -> Result<Self, Error> {
        let id = GrainId::of(G::TYPE, &key)?;
        let context = DeactivateOnDrop(Context::new(client.clone(), id, staging));
        let declarations = Declarations::new(context.0.clone(), hooks.journal.clone());
        let mut setup = Setup::new(key, declarations);
        let mut grain = G::setup(&mut setup)?;
        hooks.run(&mut setup)?;
        let (mut lifecycle, journal) = setup.finish();
        grain.participate(&mut lifecycle);
        Ok(Self {
            grain,
            lifecycle,
            journal,
            context,
        })
    }

    /// The grain.
    pub fn grain(&self) -> &G {
        &self.grain
    }

    /// The grain, to change. If a write through it leaves a declared state behind its record, the
    /// next [call](Self::call) is refused.
    pub fn grain_mut(&mut self) -> &mut G {
        &mut self.grain
    }

    /// The grain's context, which tells when it should be stopped.
    pub fn context(&self) -> &Context {
        &self.context.0
    }

    /// Gives the grain a turn, once any deletion of its journal has ended.
    ///
    /// If the turn fails and leaves a [`Persistent`](crate::Persistent) state behind its record,
    /// the activation asks to be stopped. A grain that merely passes the error on does not. Once
    /// an activation has asked, turns do not run: their error is [unavailable](Error::is_unavailable).
    pub async fn call<T, E: From<Error>>(
        &mut self,
        turn: impl AsyncFnOnce(&mut G, &Context) -> Result<T, E>,
    ) -> Result<T, E> {
        let cx = &self.context.0;
        admit(cx, self.journal.as_ref()).await?;
        run_turn(cx, Box::pin(turn(&mut self.grain, cx))).await
    }

    /// [Calls](Self::call) [`Grain::on_reminder`].
    pub async fn deliver_reminder(&mut self, tick: &Tick) -> Result<(), Error> {
        let cx = &self.context.0;
        admit(cx, self.journal.as_ref()).await?;
        run_turn(cx, Box::pin(self.grain.on_reminder(tick, cx))).await
    }

    /// [Calls](Self::call) [`Grain::on_job`].
    pub async fn deliver_job(&mut self, job: &Job) -> Result<JobOutcome, Error> {
        let cx = &self.context.0;
        admit(cx, self.journal.as_ref()).await?;
        run_turn(cx, Box::pin(self.grain.on_job(job, cx))).await
    }

    /// Stops each stage, and drops the grain. It waits for the journal's writes that are under
    /// way. Changes that were not written are lost.
    ///
    /// An error does not keep the other stages from stopping. The first is returned.
    pub async fn stop(mut self) -> Result<(), Error> {
        let cx = &self.context.0;
        cx.deactivate_because(DeactivationReason::Stopped);
        if let Some(journal) = &self.journal {
            journal.deletions_ended().await;
        }
        self.lifecycle
            .stop(|| self.grain.on_deactivate(cx), cx)
            .await
    }
}

async fn admit(cx: &Context, journal: Option<&Journal>) -> Result<(), Error> {
    // An earlier turn may have dropped its future, and this one must not see what is being deleted.
    if let Some(journal) = journal {
        journal.deletions_ended().await;
    }
    if cx.unseen_staleness().any() {
        cx.deactivate_because(DeactivationReason::StaleState);
    }
    let cause = match cx.deactivation_reason() {
        None => return Ok(()),
        Some(DeactivationReason::Stopped | DeactivationReason::Requested) => {
            "it asked to be stopped"
        }
        Some(DeactivationReason::StaleState) => "its state is out of date",
        Some(DeactivationReason::JournalFenced) => "its journal failed",
    };
    let grain_type = cx.id().grain_type();
    Err(Error::new(
        ErrorKind::Unavailable,
        format_args!(
            "this activation of `{grain_type}` takes no more calls, as {cause}; start a new one"
        ),
    ))
}

/// Runs a turn, and asks for deactivation if it leaves a stale state. Callers box the turn, or
/// each level of calls between grains would multiply the size of the future.
async fn run_turn<T, E>(cx: &Context, turn: impl Future<Output = Result<T, E>>) -> Result<T, E> {
    let mut under_way = Turn::begin(cx);
    let (outcome, is_stale) = staleness::watch(turn).await;
    under_way.has_succeeded = outcome.is_ok();
    if (outcome.is_err() && is_stale) || cx.unseen_staleness().any() {
        cx.deactivate_because(DeactivationReason::StaleState);
    }
    outcome
}

/// A turn under way. One that is dropped has failed.
struct Turn<'c> {
    cx: &'c Context,
    before: Unwritten,
    has_succeeded: bool,
}

impl<'c> Turn<'c> {
    fn begin(cx: &'c Context) -> Self {
        let before = cx.unwritten();
        cx.turns().begin(before);
        Self {
            cx,
            before,
            has_succeeded: false,
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if !self.has_succeeded && self.cx.turns().fail(self.before, self.cx.unwritten()) {
            self.cx.deactivate_because(DeactivationReason::StaleState);
        }
    }
}

impl<G: Grain> fmt::Debug for Activation<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Activation").field(self.context()).finish()
    }
}
