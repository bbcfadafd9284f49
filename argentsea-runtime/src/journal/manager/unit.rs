//! A journal's write in a unit of work.
//!
//! The write takes its place in the journal's queue. When its turn comes, the task lends its storage
//! handle to the unit, and waits for the unit's outcome as it would for that of its own request.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use tokio::sync::oneshot;

use super::Journal;
use super::capture::Batch;
use super::queue::{Loan, Outcome as Written, Work, dropped, outcome_of};
use crate::base::error::Error;
use crate::exec::{Link, Statement};
use crate::journal::misuse;
use crate::journal::storage::{Edit, Handle, UnitWrite};
#[cfg(feature = "testing")]
use crate::memory::{Service, Tables};
use crate::unit::{Outcome, Part, Place, Record, Staging, UnitOfWork};

impl UnitOfWork<'_> {
    /// Writes the changes that a journal's states have when the unit commits, as
    /// [`Journal::write`] would. If there were any and the unit fails, the journal is
    /// [fenced](Journal::failure).
    ///
    /// The journal must be in [`Client::journals`](crate::Client::journals).
    pub fn append(&mut self, journal: &Journal) {
        if journal.0.core.is_in_turn() {
            self.belong_to(Staging::current());
        }
        self.add_journal(journal, true);
    }

    /// Unless it `is_named` by the user, it has a say in the unit's database only if it has changes.
    pub(crate) fn add_journal(&mut self, journal: &Journal, is_named: bool) {
        let part = JournalPart {
            journal: journal.clone(),
            is_named,
            stage: Stage::Added,
        };
        self.add_once(Arc::as_ptr(&journal.0).addr(), part);
    }
}

struct JournalPart {
    journal: Journal,
    is_named: bool,
    stage: Stage,
}

enum Stage {
    Added,
    /// The unit is committing, and has yet to capture the changes.
    Started,
    /// It had no changes, or has finished.
    Idle,
    Queued(Box<Queued>),
}

struct Queued {
    batch: Batch,
    /// Present from when its turn has come.
    write: Option<UnitWrite>,
    outcome: oneshot::Sender<Result<Handle, Error>>,
    written: Written,
}

impl JournalPart {
    /// Captures the changes. If there are any, it returns what the storage handle will come by.
    fn queue(&mut self) -> Result<Option<oneshot::Receiver<Handle>>, Error> {
        self.stage = Stage::Idle;
        let core = &self.journal.0.core;
        let guard = core.lock();
        core.refuse_if_held(&guard)?;
        let id = guard.queue().last_write.next();
        let batch = core.capture(&guard, id)?;
        if batch.is_empty() {
            return Ok(None);
        }
        let ((lend, lent), (outcome, returned)) = (oneshot::channel(), oneshot::channel());
        let written = guard.queue().push(Work::Lend(Loan {
            id,
            is_snapshot: batch.is_snapshot,
            lend: Some(lend),
            returned,
        }));
        core.wake.notify_one();
        self.stage = Stage::Queued(Box::new(Queued {
            batch,
            write: None,
            outcome,
            written,
        }));
        Ok(Some(lent))
    }

    /// Whether it takes part. One of another database does not, and must have no changes.
    fn is_in(&mut self, place: &Place) -> Result<bool, Error> {
        let core = self.journal.0.core.clone();
        let foreign = || misuse("it has storage of your own, which cannot join a transaction");
        let own = core.place.as_ref().ok_or_else(foreign);
        if let Err(elsewhere) = own.and_then(|own| place.require_same(own)) {
            let is_refused = self.give_up(&elsewhere) || self.is_named;
            return if is_refused {
                Err(core.with_id(elsewhere))
            } else {
                Ok(false)
            };
        }
        Ok(true)
    }

    async fn take_turn(&mut self, place: &Place) -> Result<(), Error> {
        if !self.is_in(place)? {
            return Ok(());
        }
        let core = self.journal.0.core.clone();
        let Some(lent) = self.queue()? else {
            // Another call may have captured the changes that the caller made.
            return outcome_of(Ok(core.last_operation())).await;
        };
        let handle = lent.await.map_err(|_| core.why_stopped())?;
        let write = (UnitWrite::new(handle).await).map_err(|error| core.with_id(error))?;
        if let Stage::Queued(queued) = &mut self.stage {
            queued.write = Some(write);
        }
        Ok(())
    }

    /// Fences the journal if it has changes that the unit has not captured, so that no later write
    /// stores them without the rest. Returns whether it had.
    fn give_up(&mut self, cause: &Error) -> bool {
        if !matches!(self.stage, Stage::Started) {
            return false;
        }
        self.stage = Stage::Idle;
        let core = &self.journal.0.core;
        let guard = core.lock();
        let id = guard.queue().last_write.next();
        let had_changes = core.with_streams(|it| it.drop_pending(id)).unwrap_or(true);
        if had_changes {
            core.fence(&core.with_id(cause.clone()));
        }
        had_changes
    }

    fn write(&self) -> Option<(&UnitWrite, Edit<'_>)> {
        match &self.stage {
            Stage::Queued(queued) => Some((queued.write.as_ref()?, queued.batch.edit())),
            _ => None,
        }
    }
}

impl Part for JournalPart {
    fn place(&self) -> Option<&Place> {
        self.journal.0.core.place.as_ref().filter(|_| self.is_named)
    }

    fn record(&self) -> Option<Record<'_>> {
        let key = self.journal.id().as_str();
        Some(Record { table: "", key })
    }

    fn start(&mut self) {
        self.stage = Stage::Started;
    }

    fn join_turn(&mut self, turn: usize, place: &Place) -> Result<bool, Error> {
        self.start();
        let core = self.journal.0.core.clone();
        if core.staging.get() != Some(&turn) {
            return Ok(true);
        }
        if self.is_in(place)? {
            self.stage = Stage::Idle;
            core.hold(&core.lock())?;
        }
        Ok(false)
    }

    fn prepare<'p>(&'p mut self, place: &'p Place) -> BoxFuture<'p, Result<(), Error>> {
        Box::pin(self.take_turn(place))
    }

    fn statements(&self, link: &Link) -> Result<Vec<Statement<'_>>, Error> {
        (self.write()).map_or(Ok(Vec::new()), |(write, edit)| write.statements(link, edit))
    }

    #[cfg(feature = "testing")]
    fn service(&self) -> Service {
        match self.stage {
            Stage::Queued(_) => Service::Journal,
            _ => Service::Storage,
        }
    }

    #[cfg(feature = "testing")]
    fn check(&self, tables: &mut Tables<'_>) -> Result<(), Error> {
        self.write().map_or(Ok(()), |(it, _)| it.check(tables))
    }

    #[cfg(feature = "testing")]
    fn apply(&self, tables: &mut Tables<'_>) {
        if let Some((write, edit)) = self.write() {
            write.apply(tables, edit);
        }
    }

    fn adjusts_after(&mut self, error: &Error) -> bool {
        let Stage::Queued(queued) = &mut self.stage else {
            return false;
        };
        (queued.write.as_mut()).is_some_and(|write| write.adjusts_after(error))
    }

    fn blame(&self, error: Error) -> Error {
        let error = error.with_record("journal", self.journal.id().to_string());
        // The errors from before its turn have the id already.
        match self.write() {
            Some(_) => self.journal.0.core.with_id(error),
            None => error,
        }
    }

    fn finish<'f>(mut self: Box<Self>, outcome: Outcome<'f>) -> BoxFuture<'f, ()>
    where
        Self: 'f,
    {
        if let Err(error) = outcome {
            self.give_up(error);
        }
        let Stage::Queued(queued) = std::mem::replace(&mut self.stage, Stage::Idle) else {
            return Box::pin(async {});
        };
        let written = queued.written;
        let handle = match (outcome, queued.write) {
            (Ok(_), Some(write)) => Ok(write.committed(queued.batch.edit())),
            (Err(error), _) => Err(error.clone()),
            (Ok(_), None) => Err(misuse("its unit of work committed without it")),
        };
        _ = queued.outcome.send(handle);
        Box::pin(async move { _ = written.wait().await })
    }
}

impl Drop for JournalPart {
    fn drop(&mut self) {
        self.give_up(&dropped(false));
    }
}
