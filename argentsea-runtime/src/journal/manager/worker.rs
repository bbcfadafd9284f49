//! The task that does a journal's I/O, one operation at a time.

use std::any::Any;
use std::sync::Arc;

use super::core::Core;
use super::joint_write;
use super::queue::{Loan, Phase, Work, dropped, fenced_by};
use super::streams::Streams;
use crate::base::error::Error;
use crate::journal::format::Splitter;
use crate::journal::storage::Handle;
use crate::journal::{JournalHandle, JournalReader, Metadata};

/// Fields drop in order, so the storage handle is dropped before `ended` is set.
pub(super) struct Worker {
    storage: Box<dyn JournalHandle>,
    core: EndsOnDrop,
}

/// Ends the journal when the task ends, even by an abort, a panic or the end of the runtime.
struct EndsOnDrop(Arc<Core>);

impl Drop for EndsOnDrop {
    fn drop(&mut self) {
        self.0.end();
    }
}

impl Worker {
    pub fn new(core: Arc<Core>, storage: Box<dyn JournalHandle>) -> Self {
        let core = EndsOnDrop(core);
        Self { storage, core }
    }

    pub async fn run(mut self) {
        let core = self.core.0.clone();
        while let Some(mut work) = next(&core).await {
            let storage = &mut *self.storage;
            let result = match &mut work {
                Work::Recover => recover(&core, storage).await,
                Work::Write(batch, others @ Some(_)) => {
                    Box::pin(joint_write::commit(storage, batch, others.take())).await
                }
                Work::Write(batch, _) if batch.is_snapshot => {
                    storage.replace(batch.format.name(), &batch.bytes).await
                }
                Work::Write(batch, _) if batch.bytes.is_empty() => Ok(()),
                Work::Write(batch, _) => storage.append(batch.format.name(), &batch.bytes).await,
                Work::Lend(loan) => lend(storage, loan).await,
                Work::Compare(answer) => {
                    let is_current = Box::pin(is_current(storage)).await;
                    answer.take().map(|answer| answer.send(is_current));
                    Ok(())
                }
                Work::Delete => storage.delete().await,
            };
            let wants_snapshot = storage.wants_compaction();
            if finish(&core, work, result, wants_snapshot) {
                // Lets the callers that were just woken join the write that is waiting.
                tokio::task::yield_now().await;
            }
        }
    }
}

async fn next(core: &Core) -> Option<Work> {
    loop {
        {
            let guard = core.lock();
            let mut queue = guard.queue();
            if let Some((work, outcome)) = queue.waiting.pop_front() {
                queue.running = Some(outcome);
                return Some(work);
            }
            if queue.is_closed {
                return None;
            }
        }
        core.wake.notified().await;
    }
}

/// Tells the states, then the callers. Returns whether more work is waiting.
fn finish(core: &Core, work: Work, result: Result<(), Error>, wants_snapshot: bool) -> bool {
    let guard = core.lock();
    if guard.queue().running.is_none() {
        // It was interrupted, and its callers have been told so.
        return false;
    }
    let result = result.and_then(|()| match &work {
        Work::Recover => {
            core.with_streams(|streams| streams.finish_replay(&core.id, &core.options))?
        }
        Work::Compare(_) => Ok(()),
        Work::Write(batch, _) if batch.is_empty() => Ok(()),
        Work::Write(batch, _) => {
            core.with_streams(|streams| batch.ids().for_each(|id| streams.complete(id)))
        }
        Work::Lend(loan) => core.with_streams(|streams| streams.complete(loan.id)),
        Work::Delete => core.with_streams(Streams::reset),
    });
    let result = result.map_err(|error| core.with_id(error));
    match (&result, &work) {
        (Ok(()), _) => {
            let mut queue = guard.queue();
            queue.phase = Phase::Recovered;
            queue.deletes -= usize::from(matches!(work, Work::Delete) && queue.deletes > 0);
            let has_snapshot = queue.waiting.iter().any(|(work, _)| work.is_snapshot());
            queue.wants_snapshot = wants_snapshot && !has_snapshot;
        }
        (Err(_), Work::Recover) => {}
        (Err(error), _) => {
            core.fence(error);
            guard.queue().fail_waiting(&fenced_by(error));
        }
    }
    let mut queue = guard.queue();
    if let Some(outcome) = queue.running.take() {
        let _ = outcome.set(result);
    }
    !queue.waiting.is_empty()
}

async fn lend(storage: &mut dyn JournalHandle, loan: &mut Loan) -> Result<(), Error> {
    let mut own = (storage as &mut dyn Any).downcast_mut::<Handle>();
    if let (Some(own), Some(lend)) = (&own, loan.lend.take()) {
        _ = lend.send(Handle::clone(own));
    }
    let returned = (&mut loan.returned).await.map_err(|_| dropped(true))??;
    if let Some(own) = &mut own {
        **own = returned;
    }
    Ok(())
}

/// Storage of the user's own cannot tell.
async fn is_current(storage: &mut dyn JournalHandle) -> Result<bool, Error> {
    match (storage as &mut dyn Any).downcast_mut::<Handle>() {
        Some(own) => own.is_current().await,
        None => Ok(false),
    }
}

async fn recover(core: &Core, storage: &mut dyn JournalHandle) -> Result<(), Error> {
    core.with_streams(Streams::reset)?;
    let mut replay = Replay {
        core,
        splitter: core.options.splitter()?,
        failure: None,
    };
    let result = storage.read(&mut replay).await;
    replay.failure.map_or(result, Err)?;
    replay.splitter.finish()
}

struct Replay<'a> {
    core: &'a Core,
    splitter: Splitter,
    /// The first error. Recovery fails with it even if the provider ignores it and reads on.
    failure: Option<Error>,
}

impl Replay<'_> {
    fn unless_failed(
        &mut self,
        step: impl FnOnce(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        if self.failure.is_none() {
            self.failure = step(self).err();
        }
        self.failure.clone().map_or(Ok(()), Err)
    }
}

impl JournalReader for Replay<'_> {
    fn metadata(&mut self, metadata: &Metadata) -> Result<(), Error> {
        self.unless_failed(|this| {
            this.splitter
                .use_format_of(metadata, &this.core.options.codecs)?;
            let stored = this.splitter.encoding().clone();
            (this.core).with_streams(|streams| streams.use_format(stored))
        })
    }

    fn chunk(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.unless_failed(|this| {
            this.core.with_streams(|streams| {
                (this.splitter).feed(bytes, |frame, _| streams.replay(&frame))
            })?
        })
    }
}
