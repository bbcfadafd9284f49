//! The manager of one journal.
//!
//! Callers capture the states' entries inside `write`, and queue the bytes. One task then only
//! moves bytes and reports outcomes, so it never looks at a state in the middle of a change.

mod capture;
mod core;
mod declare;
mod directory;
mod durable;
mod joint_write;
mod operations;
mod options;
mod queue;
mod shared;
mod state;
mod streams;
#[cfg(feature = "grain")]
mod turns;
mod unit;
mod worker;

use std::any::Any;
use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use futures_util::FutureExt;
use parking_lot::Mutex;

pub(super) use self::core::Core;
pub use capture::{Capture, WriteId};
pub(super) use directory::Directory;
pub use durable::Durable;
pub use options::JournalOptions;
pub(super) use queue::outcome_of;
pub use shared::{Shared, SharedGuard};
pub use state::JournalState;

use super::{JournalId, JournalStorage};
use crate::base::error::Error;
use crate::unit::Staging;

/// Runs one journal: declares its states, recovers them, and writes their changes.
///
/// Clones are the same journal. When the last is dropped, it [shuts down](Self::shutdown).
///
/// [`initialize`](Self::initialize), [`write`](Self::write), [`delete`](Self::delete) and
/// [`shutdown`](Self::shutdown) act when they are called. Their futures only wait for the outcome,
/// borrow nothing, and withdraw nothing when dropped.
#[derive(Clone)]
pub struct Journal(Arc<CloseOnDrop>);

struct CloseOnDrop {
    core: Arc<Core>,
    /// These refer to `core`, so they cannot live in it.
    shared: Mutex<HashMap<String, Box<dyn Any + Send>>>,
}

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        self.core.close();
    }
}

impl Journal {
    /// A manager with the default options. It does no I/O until it is initialized.
    pub fn new(storage: impl JournalStorage, id: JournalId) -> Self {
        Self::with_options(storage, id, JournalOptions::default())
    }

    /// A manager with other options.
    pub fn with_options(
        storage: impl JournalStorage,
        id: JournalId,
        options: JournalOptions,
    ) -> Self {
        Self(Arc::new(CloseOnDrop {
            core: Arc::new(Core::new(storage.open(&id), id, options)),
            shared: Mutex::default(),
        }))
    }

    /// Its id.
    pub fn id(&self) -> &JournalId {
        &self.0.core.id
    }

    /// Recovers the declared states. From this call on, no more can be declared.
    ///
    /// Concurrent calls share one attempt. After a failure, another call starts again.
    pub fn initialize(&self) -> impl Future<Output = Result<(), Error>> + Send + use<> {
        outcome_of(self.0.core.initialize())
    }

    /// Makes the changes so far to every state durable, all or none.
    ///
    /// They are captured during the call. A failure fences the journal: see
    /// [`failure`](Self::failure).
    ///
    /// In a silo's turn, the grain's own journal stores them when the turn ends, and the turn's
    /// caller gets the error.
    pub fn write(&self) -> impl Future<Output = Result<(), Error>> + Send + use<> {
        outcome_of(self.0.core.write())
    }

    /// Deletes the stored journal, then resets every state. The manager can be used again.
    ///
    /// Until then, changes to the states are refused, because the reset would undo them.
    ///
    /// In a silo's turn, the grain's own journal is deleted only once this is awaited, and the turn's
    /// writes so far are committed first.
    pub fn delete(&self) -> impl Future<Output = Result<(), Error>> + Send + use<> {
        let core = self.0.core.clone();
        let Some(staging) = Staging::current().filter(|_| core.is_in_turn()) else {
            return outcome_of(core.delete()).left_future();
        };
        let deletion = async move {
            staging.commit_before_write().await?;
            outcome_of(core.delete()).await
        };
        deletion.boxed().right_future()
    }

    /// Waits until the operations called so far have ended, whatever their outcome.
    pub fn idle(&self) -> impl Future<Output = ()> + Send + use<> {
        let last = outcome_of(Ok(self.0.core.last_operation()));
        async { drop(last.await) }
    }

    /// Runs `changes` while no other thread can change a state or capture a write.
    ///
    /// It is needed only where a clone of the journal may be written by a thread that does not
    /// hold the states. There is no rollback, and a panic fences the journal.
    pub fn atomically<R>(&self, changes: impl FnOnce() -> R) -> R {
        let _guard = self.0.core.lock();
        changes()
    }

    /// Runs `changes`, and lets them drop the stored members and variants that this build does not
    /// know of what they remove or overwrite. Such a change is otherwise refused.
    ///
    /// As in [`atomically`](Self::atomically), no other thread changes a state meanwhile.
    pub fn dropping_unknown<R>(
        &self,
        changes: impl FnOnce() -> Result<R, Error>,
    ) -> Result<R, Error> {
        let core = &self.0.core;
        let _guard = core.lock();
        let context = core.with_streams(|streams| streams.context.clone())?;
        let former = context.set_drops_unknown(true);
        let outcome = changes();
        context.set_drops_unknown(former);
        outcome
    }

    /// The first failure of a write or delete, if there was one.
    ///
    /// The journal is then *fenced*: memory may be ahead of storage, so it does no more I/O. Its
    /// states can still be read. To go on, recover fresh states with a new manager.
    pub fn failure(&self) -> Option<Error> {
        self.0.core.failure.get().cloned()
    }

    /// Waits until the manager has stopped, by fencing or by shutdown, and gives its
    /// [`failure`](Self::failure).
    pub fn stopped(&self) -> impl Future<Output = Option<Error>> + Send + use<> {
        let core = self.0.core.clone();
        async move {
            core.ended.wait().await;
            core.failure.get().cloned()
        }
    }

    /// Refuses further operations, cancels a recovery, lets the writes and deletes already called
    /// finish, and stops. Changes that no write has captured are lost.
    pub fn shutdown(&self) -> impl Future<Output = ()> + Send + use<> {
        self.0.core.close();
        let stopped = self.stopped();
        async { drop(stopped.await) }
    }

    /// Shuts down without waiting for storage. If that interrupts a write or delete, which may
    /// still commit, the journal is fenced.
    pub fn abort(&self) {
        self.0.core.abort();
    }

    /// Waits until no deletion is queued or under way, whatever its outcome.
    #[cfg(feature = "grain")]
    pub(crate) async fn deletions_ended(&self) {
        while let Some(last) = self.0.core.last_operation_if_deleting() {
            last.wait().await;
        }
    }

    /// A number for the last change, unless a write has captured it.
    #[cfg(feature = "grain")]
    pub(crate) fn last_unwritten(&self) -> Option<u64> {
        let guard = self.0.core.lock();
        let queue = guard.queue();
        (queue.changes != queue.captured).then_some(queue.changes)
    }

    #[cfg(feature = "grain")]
    pub(crate) fn downgrade(&self) -> WeakJournal {
        WeakJournal(Arc::downgrade(&self.0))
    }

    /// Calls `notify` on fencing, before any waiter wakes. It must not block.
    #[cfg(feature = "grain")]
    pub(crate) fn on_fence(&self, notify: impl FnOnce(&Error) + Send + 'static) {
        self.0.core.on_fence(Box::new(notify));
    }
}

/// A journal that this does not keep running.
#[cfg(feature = "grain")]
pub(crate) struct WeakJournal(std::sync::Weak<CloseOnDrop>);

#[cfg(feature = "grain")]
impl WeakJournal {
    pub fn upgrade(&self) -> Option<Journal> {
        self.0.upgrade().map(Journal)
    }
}

impl fmt::Debug for Journal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Journal")
            .field("id", &self.id().as_str())
            .field("failure", &self.0.core.failure.get())
            .finish()
    }
}
