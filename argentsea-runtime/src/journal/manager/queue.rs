//! The operations that wait for a journal's task, and their outcomes.

use std::collections::VecDeque;
use std::sync::Arc;

use tokio::sync::{SetOnce, oneshot};
use tokio::task::AbortHandle;

use super::capture::{Batch, WriteId};
use crate::base::error::Error;
use crate::journal::JournalHandle;
use crate::journal::storage::Handle;
use crate::unit::Changes;

/// What all the callers of one operation get.
pub(crate) type Outcome = Arc<SetOnce<Result<(), Error>>>;

/// An operation to wait for, none because there is nothing to do, or a refusal.
pub(super) type Admission = Result<Option<Outcome>, Error>;

pub(super) type OnFence = Box<dyn FnOnce(&Error) + Send>;

pub(crate) async fn outcome_of(admission: Admission) -> Result<(), Error> {
    match admission? {
        Some(outcome) => outcome.wait().await.clone(),
        None => Ok(()),
    }
}

pub(super) enum Work {
    Recover,
    /// With what turns have staged for the same transaction.
    Write(Batch, Option<Changes>),
    Lend(Loan),
    /// Asks whether storage still has what was read or written last.
    #[cfg_attr(not(feature = "grain"), allow(dead_code))]
    Compare(Option<oneshot::Sender<Result<bool, Error>>>),
    Delete,
}

/// A write that a unit of work sends.
pub(super) struct Loan {
    pub id: WriteId,
    pub is_snapshot: bool,
    /// Takes a copy of the storage handle, when the write's turn has come.
    pub lend: Option<oneshot::Sender<Handle>>,
    pub returned: oneshot::Receiver<Result<Handle, Error>>,
}

impl Work {
    pub fn is_snapshot(&self) -> bool {
        match self {
            Self::Write(Batch { is_snapshot, .. }, _) | Self::Lend(Loan { is_snapshot, .. }) => {
                *is_snapshot
            }
            Self::Recover | Self::Compare(_) | Self::Delete => false,
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    Declaring,
    Unrecovered,
    Recovered,
}

pub(super) struct Queue {
    pub phase: Phase,
    pub is_closed: bool,
    pub waiting: VecDeque<(Work, Outcome)>,
    pub running: Option<Outcome>,
    /// What a silo's turn has written. It is queued when the turn commits.
    pub held: Option<(Batch, Outcome)>,
    /// How many deletes are waiting or running.
    pub deletes: usize,
    pub wants_snapshot: bool,
    pub last_write: WriteId,
    /// How many changes have been admitted, and how many of them writes have captured.
    pub changes: u64,
    pub captured: u64,
    /// Present until the task takes it.
    pub storage: Option<Box<dyn JournalHandle>>,
    pub task: Option<AbortHandle>,
    pub on_fence: Vec<OnFence>,
}

impl Queue {
    pub fn new(storage: Box<dyn JournalHandle>) -> Self {
        Self {
            phase: Phase::Declaring,
            is_closed: false,
            waiting: VecDeque::new(),
            running: None,
            held: None,
            deletes: 0,
            wants_snapshot: false,
            last_write: WriteId::default(),
            changes: 0,
            captured: 0,
            storage: Some(storage),
            task: None,
            on_fence: Vec::new(),
        }
    }

    pub fn last(&self) -> Option<Outcome> {
        let waiting = self.waiting.back().map(|(_, outcome)| outcome);
        waiting.or(self.running.as_ref()).cloned()
    }

    pub fn push(&mut self, work: Work) -> Outcome {
        let outcome = Outcome::default();
        self.waiting.push_back((work, outcome.clone()));
        outcome
    }

    pub fn fail_waiting(&mut self, error: &Error) {
        let held = self.held.take().map(|(_, outcome)| outcome);
        for outcome in self.waiting.drain(..).map(|(_, it)| it).chain(held) {
            let _ = outcome.set(Err(error.clone()));
        }
    }
}

/// The error for calls after a fence. It answers `is_conflict` and `may_have_committed` as the
/// cause does, because the failed write may have held their changes.
pub(super) fn fenced_by(cause: &Error) -> Error {
    cause
        .repeated()
        .within("the journal is fenced by an earlier failure")
}

pub(super) fn dropped(may_have_committed: bool) -> Error {
    let message = "the commit of its unit of work was dropped";
    Error::unavailable(message, may_have_committed)
}
