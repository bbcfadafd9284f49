//! A grain's journal in the turns of a silo.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::sync::oneshot;

use super::Journal;
use super::core::Core;
use super::queue::{Work, fenced_by};
use crate::base::error::Error;
use crate::unit::{Cached, Changes, Log, Place, Staging, Written};

impl Journal {
    /// Has the turns of `staging` hold its writes back until they commit.
    pub(crate) fn tie_to(&self, staging: &Staging) {
        let core = &self.0.core;
        _ = core.staging.set(staging.id());
        staging.set_log(core.clone());
        staging.watch(core.clone());
    }
}

impl Log for Core {
    fn place(&self) -> Option<&Place> {
        self.place.as_ref()
    }

    fn holds_changes(&self) -> bool {
        self.lock().queue().held.is_some()
    }

    fn release(&self, others: Option<Changes>) -> Result<Written, Error> {
        let guard = self.lock();
        self.admit(&guard)?;
        let mut queue = guard.queue();
        let (batch, outcome) = queue.held.take().ok_or_else(|| self.why_stopped())?;
        // Another task may be waiting for this very outcome.
        if Arc::strong_count(&outcome) == 1
            && let Some((Work::Write(waiting, earlier), outcome)) = queue.waiting.back_mut()
        {
            waiting.absorb(batch);
            match (earlier, others) {
                (Some(earlier), Some(others)) => earlier.absorb(others),
                (none @ None, others) => *none = others,
                (Some(_), None) => {}
            }
            return Ok(outcome.clone());
        }
        (queue.waiting).push_back((Work::Write(batch, others), outcome.clone()));
        self.wake.notify_one();
        Ok(outcome)
    }

    fn last(&self) -> Result<Option<Written>, Error> {
        let guard = self.lock();
        let last = guard.queue().last();
        (self.failure.get()).map_or(Ok(last), |cause| Err(fenced_by(cause)))
    }

    fn discard(&self, cause: &Error) {
        let guard = self.lock();
        let held = guard.queue().held.take();
        if let Some((_, outcome)) = held {
            _ = outcome.set(Err(cause.clone()));
        }
        self.close();
    }
}

impl Cached for Core {
    fn is_current(&self) -> BoxFuture<'_, Result<bool, Error>> {
        let (guard, (answer, answered)) = (self.lock(), oneshot::channel());
        if self.admit(&guard).is_ok() {
            guard.queue().push(Work::Compare(Some(answer)));
            self.wake.notify_one();
        }
        Box::pin(async { answered.await.unwrap_or(Ok(false)) })
    }
}
