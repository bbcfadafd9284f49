//! Admits a journal's operations, queues them, and starts the task that runs them.

use std::sync::Arc;

use tokio::runtime::Handle;

use super::capture::{Batch, WriteId};
use super::core::{Core, CoreGuard};
use super::queue::{Admission, Outcome, Phase, Work};
use super::worker::Worker;
use crate::base::error::Error;
use crate::journal::misuse;
use crate::unit::Staging;

impl Core {
    /// Fails if the journal is fenced or shut down.
    pub(super) fn admit(&self, guard: &CoreGuard<'_>) -> Result<(), Error> {
        if self.failure.initialized() || guard.queue().is_closed {
            return Err(self.why_stopped());
        }
        guard.refuse_reentry().map_err(|error| self.with_id(error))
    }

    fn require_recovered(&self, guard: &CoreGuard<'_>) -> Result<(), Error> {
        match guard.queue().phase {
            Phase::Recovered => Ok(()),
            _ => Err(self.with_id(misuse("it has not been initialized"))),
        }
    }

    /// Refuses a change that a reset is about to undo.
    pub fn admit_change(&self, guard: &CoreGuard<'_>) -> Result<(), Error> {
        self.require_recovered(guard)?;
        if guard.queue().deletes > 0 && !self.failure.initialized() {
            let message = "it is being deleted; await the deletion or `Journal::idle` first";
            return Err(self.with_id(misuse(message)));
        }
        guard.queue().changes += 1;
        Ok(())
    }

    pub(super) fn last_operation(&self) -> Option<Outcome> {
        self.lock().queue().last()
    }

    #[cfg(feature = "grain")]
    pub(super) fn last_operation_if_deleting(&self) -> Option<Outcome> {
        let guard = self.lock();
        let queue = guard.queue();
        queue.last().filter(|_| queue.deletes > 0)
    }

    pub(super) fn initialize(self: &Arc<Self>) -> Admission {
        let guard = self.lock();
        self.admit(&guard)?;
        let runtime = Handle::try_current().map_err(|cause| self.with_id(misuse(cause)))?;
        let mut queue = guard.queue();
        if queue.phase == Phase::Recovered {
            return Ok(None);
        }
        queue.phase = Phase::Unrecovered;
        let outcome = queue.last().unwrap_or_else(|| queue.push(Work::Recover));
        let storage = queue.storage.take();
        // A runtime that is shutting down drops the worker at once, and that needs the queue.
        drop(queue);
        if let Some(storage) = storage {
            let task = runtime.spawn(Worker::new(self.clone(), storage).run());
            guard.queue().task = Some(task.abort_handle());
        }
        self.wake.notify_one();
        Ok(Some(outcome))
    }

    /// Takes the states' changes for the write `id`, which the caller must queue.
    pub(super) fn capture(&self, guard: &CoreGuard<'_>, id: WriteId) -> Result<Batch, Error> {
        self.admit(guard)?;
        self.require_recovered(guard)?;
        let (wants_snapshot, is_deleting) = {
            let queue = guard.queue();
            (queue.wants_snapshot, queue.deletes > 0)
        };
        let captured = self.with_streams(|streams| match is_deleting {
            // The deletion will discard whatever is pending.
            true => Ok(Batch::new(id, self.options.format.clone())),
            false => streams.capture(id, wants_snapshot, &self.options),
        });
        // A failed capture may have taken some states' pending entries, so it fences the journal.
        // Writes that were captured earlier are complete, and still run.
        let batch = captured.flatten().map_err(|error| {
            let error = self.with_id(error);
            self.fence(&error);
            error
        })?;

        // A state's code may have stopped the journal meanwhile.
        self.admit(guard)?;
        let mut queue = guard.queue();
        queue.wants_snapshot &= !batch.is_snapshot;
        queue.last_write = id;
        queue.captured = queue.changes;
        Ok(batch)
    }

    /// Whether this task is running a turn of the journal's grain on a silo.
    pub(super) fn is_in_turn(&self) -> bool {
        (self.staging.get()).is_some_and(|own| Staging::current_id() == Some(*own))
    }

    /// Captures the changes for a turn's commit. Gives that commit's outcome, if it has any changes.
    pub(super) fn hold(&self, guard: &CoreGuard<'_>) -> Admission {
        let id = {
            let queue = guard.queue();
            let held = queue.held.as_ref();
            held.map_or(queue.last_write.next(), |(batch, _)| batch.id)
        };
        let batch = self.capture(guard, id)?;
        let held = &mut guard.queue().held;
        match held {
            Some((held, _)) => held.absorb(batch),
            None if batch.is_empty() => {}
            None => *held = Some((batch, Outcome::default())),
        }
        Ok(held.as_ref().map(|(_, outcome)| outcome.clone()))
    }

    /// What a turn has written must be stored first, and only if the turn commits.
    pub(super) fn refuse_if_held(&self, guard: &CoreGuard<'_>) -> Result<(), Error> {
        match guard.queue().held {
            Some(_) => Err(self.with_id(misuse("a turn has written it, and has yet to commit"))),
            None => Ok(()),
        }
    }

    pub fn write(&self) -> Admission {
        let guard = self.lock();
        if self.is_in_turn() {
            return self.hold(&guard).map(|_| None);
        }
        if guard.queue().held.is_some() {
            return self.hold(&guard);
        }
        let id = {
            let queue = guard.queue();
            match queue.waiting.back() {
                Some((Work::Write(batch, _), _)) => batch.id,
                _ => queue.last_write.next(),
            }
        };
        let batch = self.capture(&guard, id)?;
        let mut queue = guard.queue();
        if let Some((Work::Write(queued, _), outcome)) = queue.waiting.back_mut() {
            queued.absorb(batch);
            return Ok(Some(outcome.clone()));
        }
        // A call with nothing new still waits, since another call may have captured its changes.
        if batch.bytes.is_empty() && queue.last().is_none() {
            return Ok(None);
        }
        self.wake.notify_one();
        Ok(Some(queue.push(Work::Write(batch, None))))
    }

    pub(super) fn delete(&self) -> Admission {
        let guard = self.lock();
        self.admit(&guard)?;
        self.require_recovered(&guard)?;
        self.refuse_if_held(&guard)?;
        let mut queue = guard.queue();
        if let Some((Work::Delete, outcome)) = queue.waiting.back() {
            return Ok(Some(outcome.clone()));
        }
        queue.deletes += 1;
        queue.captured = queue.changes;
        self.wake.notify_one();
        Ok(Some(queue.push(Work::Delete)))
    }
}
