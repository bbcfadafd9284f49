//! What a manager's handles, states and task share, the one lock over it, and how it is stopped.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::sync::OnceLock;
use std::thread;

use parking_lot::{ReentrantMutex, ReentrantMutexGuard};
use tokio::sync::{Notify, SetOnce};

use super::JournalOptions;
#[cfg(feature = "grain")]
use super::queue::OnFence;
use super::queue::{Phase, Queue, fenced_by};
use super::streams::Streams;
use crate::base::error::{Error, ErrorKind, Reach};
use crate::journal::storage::Handle;
use crate::journal::{JournalHandle, JournalId, misuse};
use crate::unit::Place;

pub(crate) struct Core {
    pub id: JournalId,
    pub(super) options: JournalOptions,
    /// Its database, if its storage is the built-in one.
    pub(super) place: Option<Place>,
    /// The id of the staging whose turns it takes part in, if it is the journal of a grain on a silo.
    pub(super) staging: OnceLock<usize>,
    /// Every change, capture and callback holds it, so each capture is of one moment. It is never
    /// held across an await, and is taken before any state's own lock.
    locked: ReentrantMutex<Locked>,
    pub(super) wake: Notify,
    pub failure: SetOnce<Error>,
    /// Set once the storage handle is dropped and every operation has its outcome.
    pub ended: SetOnce<()>,
}

struct Locked {
    /// Never borrowed while a state's code runs.
    queue: RefCell<Queue>,
    streams: RefCell<Streams>,
    in_state: Cell<bool>,
}

impl Core {
    pub(super) fn new(
        storage: Box<dyn JournalHandle>,
        id: JournalId,
        options: JournalOptions,
    ) -> Self {
        let built_in = (&*storage as &dyn Any).downcast_ref::<Handle>();
        let place = built_in.map(Handle::place);
        let locked = Locked {
            queue: RefCell::new(Queue::new(storage)),
            streams: RefCell::new(Streams::new(options.format.clone())),
            in_state: Cell::new(false),
        };
        Self {
            id,
            options,
            place,
            staging: OnceLock::new(),
            locked: ReentrantMutex::new(locked),
            wake: Notify::new(),
            failure: SetOnce::new(),
            ended: SetOnce::new(),
        }
    }

    pub fn lock(&self) -> CoreGuard<'_> {
        let locked = self.locked.lock();
        CoreGuard {
            core: self,
            was_in_state: locked.in_state.get(),
            was_panicking: thread::panicking(),
            locked,
        }
    }

    /// Locks for running a state's code. Until the guard is dropped, calls to the manager fail.
    pub fn lock_for_state(&self) -> CoreGuard<'_> {
        let guard = self.lock();
        guard.locked.in_state.set(true);
        guard
    }

    /// Runs `work` on the states, unless one of them is the caller.
    pub(super) fn with_streams<R>(&self, work: impl FnOnce(&mut Streams) -> R) -> Result<R, Error> {
        let guard = self.lock_for_state();
        guard.refuse_reentry()?;
        Ok(work(&mut guard.locked.streams.borrow_mut()))
    }

    /// Lets a snapshot drop the parts of a state's entries that it did not read. A built-in state
    /// keeps those itself, and passes whether it had any.
    pub fn discard_unknown(&self, name: &str, had_unknown: bool) -> Result<(), Error> {
        self.with_streams(|streams| streams.discard_unknown(name, had_unknown))
    }

    /// Adds the journal's id to an error.
    pub fn with_id(&self, error: Error) -> Error {
        error.within(format_args!("journal `{}`", self.id))
    }
}

/// Fencing and shutdown.
impl Core {
    pub fn why_stopped(&self) -> Error {
        match self.failure.get() {
            Some(cause) => fenced_by(cause),
            None => self.with_id(misuse("it has been shut down")),
        }
    }

    #[cfg(feature = "grain")]
    pub(super) fn on_fence(&self, notify: OnFence) {
        let guard = self.lock();
        match self.failure.get() {
            Some(cause) => notify(cause),
            None => guard.queue().on_fence.push(notify),
        }
    }

    /// Refuses all further operations. Those already queued are left to the task.
    pub(super) fn fence(&self, cause: &Error) {
        let guard = self.lock();
        if self.ended.initialized() || self.failure.set(cause.clone()).is_err() {
            return;
        }
        tracing::warn!(journal = %self.id, error = %cause, "the journal is fenced");
        let listeners = std::mem::take(&mut guard.queue().on_fence);
        listeners.into_iter().for_each(|notify| notify(cause));
        self.close();
    }

    pub(super) fn close(&self) {
        let guard = self.lock();
        let mut queue = guard.queue();
        queue.is_closed = true;
        self.wake.notify_one();
        if queue.phase != Phase::Recovered {
            drop(queue);
            self.abort();
        }
    }

    pub(super) fn abort(&self) {
        let guard = self.lock();
        let mut queue = guard.queue();
        queue.is_closed = true;
        let (storage, task) = (queue.storage.take(), queue.task.take());
        drop(queue);
        self.interrupt(&guard);
        if let Some(task) = task {
            task.abort();
        }
        if let Some(storage) = storage {
            drop(storage);
            self.end();
        }
    }

    /// Fails the operations that have no outcome yet.
    fn interrupt(&self, guard: &CoreGuard<'_>) {
        let (is_recovered, is_idle) = {
            let queue = guard.queue();
            (
                queue.phase == Phase::Recovered,
                queue.last().is_none() && queue.held.is_none(),
            )
        };
        if is_idle {
            return;
        }
        let error = if is_recovered {
            let error = Error::new(
                ErrorKind::Unavailable,
                "it was stopped during a write or delete",
            );
            let error = self.with_id(error.with_reach(Reach::Unknown));
            self.fence(&error);
            error
        } else {
            self.why_stopped()
        };
        let mut queue = guard.queue();
        queue.fail_waiting(&error);
        queue.deletes = 0;
        if let Some(outcome) = queue.running.take() {
            let _ = outcome.set(Err(error));
        }
    }

    /// Releases the states and sets `ended`. It runs however the task ends, and if it never began.
    pub(super) fn end(&self) {
        let guard = self.lock();
        guard.queue().is_closed = true;
        self.interrupt(&guard);
        // A state may hold a handle to another, and so to the manager.
        let states = self.with_streams(Streams::release);
        let listeners = std::mem::take(&mut guard.queue().on_fence);
        drop((guard, states, listeners));
        let _ = self.ended.set(());
    }
}

/// Holds the journal's lock. A panic under it may leave a change half made, so it fences the journal.
pub(crate) struct CoreGuard<'a> {
    core: &'a Core,
    locked: ReentrantMutexGuard<'a, Locked>,
    was_in_state: bool,
    was_panicking: bool,
}

impl CoreGuard<'_> {
    pub(super) fn queue(&self) -> std::cell::RefMut<'_, Queue> {
        self.locked.queue.borrow_mut()
    }

    pub(super) fn refuse_reentry(&self) -> Result<(), Error> {
        match self.was_in_state {
            true => Err(misuse("a state cannot call its journal from its own code")),
            false => Ok(()),
        }
    }
}

impl Drop for CoreGuard<'_> {
    fn drop(&mut self) {
        if thread::panicking() && !self.was_panicking {
            let error = misuse("a panic may have left its states half changed");
            self.core.fence(&self.core.with_id(error));
        }
        self.locked.in_state.set(self.was_in_state);
    }
}
