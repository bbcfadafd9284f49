//! Decides which calls of one routine go together, and when.
//!
//! While few calls are under way, each goes alone at once. Beyond that they gather, and a batch
//! leaves as soon as it has as many calls as are still under way. Under steady load the callers
//! therefore form two halves: one is at the server while the other gathers.
//!
//! On a congested server even a second call of a busy routine gathers, until the first is back. A request costs such
//! a server about as much for two or three calls as for one. That batch stays open until its task
//! runs, so it also takes the next call of the caller that it waited for.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{SetOnce, oneshot};
use tokio::time::Instant;

use super::calls::Calls;
use super::outcome::{Outcome, Position};

/// This many calls can be under way alone.
const FEW: usize = 4;
/// A routine is busy with this many calls in a period. With fewer, small batches would not repay
/// what the set-based routine costs a new connection at its first use.
const BUSY: u32 = 64;
/// Long enough that a burst after a short lull is batched from its start.
const PERIOD: Duration = Duration::from_secs(10);
/// After this many failures in a row the cause is likely to last, and batches only double the work.
const FAILURES_BEFORE_PAUSE: u32 = 3;
const PAUSE: Duration = Duration::from_secs(1);
/// Users' triggers and policies come and go with migrations.
const PAUSE_FOR_USER_CODE: Duration = Duration::from_secs(60);

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    /// The most calls in one batch.
    pub batch: usize,
    /// The most calls in all batches together.
    pub callers: usize,
    pub is_congested: bool,
}

/// An endpoint's queues, by the address of their plan.
#[derive(Default)]
pub(crate) struct Queues(Mutex<BTreeMap<usize, Queue>>);

impl Queues {
    pub fn update<T>(&self, plan: usize, change: impl FnOnce(&mut Queue) -> T) -> T {
        change(self.0.lock().entry(plan).or_default())
    }
}

#[derive(Default)]
pub(crate) struct Queue {
    gathering: Option<Gathering>,
    /// How many batches there have been.
    round: u64,
    /// The calls that have left, in `first_counted` or a later round, and have not yet returned.
    under_way: usize,
    first_counted: u64,
    /// The callers that wait for a batch.
    batched: usize,
    /// The calls of the former period and of this one, and when this one ends.
    recent: [u32; 2],
    period_end: Option<Instant>,
    failures: u32,
    paused_until: Option<Instant>,
    /// The size of the last batch, as a guess at the next.
    room: [usize; 3],
}

struct Gathering {
    calls: Calls,
    /// The calls whose callers are still there.
    wanted: usize,
    is_patient: bool,
    outcome: Arc<SetOnce<Outcome>>,
    /// Absent once its task has been called.
    departure: Option<oneshot::Sender<Departure>>,
}

/// What a batch's task is told.
pub(crate) enum Departure {
    With(Calls),
    /// It is to [`take`](Queue::take) the calls itself.
    Due,
}

/// A call's place in a queue.
pub(crate) struct Ticket {
    round: u64,
    /// Absent for a call that goes alone.
    pub position: Option<Position>,
}

/// A new batch, which needs a task to send it.
pub(crate) struct NewBatch {
    pub round: u64,
    pub outcome: Arc<SetOnce<Outcome>>,
    pub departure: oneshot::Receiver<Departure>,
}

impl Gathering {
    fn is_full(&self, limits: Limits) -> bool {
        self.calls.len() >= limits.batch || self.calls.is_at_size_limit()
    }
}

impl Queue {
    /// `record` adds the call and gives its index, unless it is unfit for a batch. Nothing comes
    /// back if the queue is full.
    pub fn join(
        &mut self,
        limits: Limits,
        now: Instant,
        record: impl FnOnce(&mut Calls) -> Option<usize>,
    ) -> Option<(Ticket, Option<NewBatch>)> {
        let is_paused = self.paused_until.is_some_and(|end| now < end);
        let is_patient = self.count_call(now) >= BUSY && limits.is_congested;
        let few = if is_patient { 1 } else { FEW };
        if self.gathering.is_none() && (self.under_way < few || is_paused || limits.batch < 2) {
            return Some((self.lone(), None));
        }
        if self.batched >= limits.callers {
            return None;
        }
        let (gathering, opened, index) = match &mut self.gathering {
            Some(gathering) if gathering.is_full(limits) => return Some((self.lone(), None)),
            Some(gathering) => match record(&mut gathering.calls) {
                Some(index) => (gathering, None, index),
                None => return Some((self.lone(), None)),
            },
            None => {
                let mut calls = Calls::with_room(self.room);
                let Some(index) = record(&mut calls) else {
                    return Some((self.lone(), None));
                };
                let (gathering, opened) = self.open(calls, is_patient);
                (gathering, Some(opened), index)
            }
        };
        gathering.wanted += 1;
        let outcome = gathering.outcome.clone();
        let is_full = gathering.is_full(limits);
        let ticket = Ticket {
            round: self.round,
            position: Some(Position { outcome, index }),
        };
        self.batched += 1;
        self.release_if(is_full);
        Some((ticket, opened))
    }

    /// Returns the calls of this period or the one before, whichever has more.
    fn count_call(&mut self, now: Instant) -> u32 {
        if self.period_end.is_none_or(|end| now >= end) {
            let follows = self.period_end.is_some_and(|end| now < end + PERIOD);
            self.recent = [if follows { self.recent[1] } else { 0 }, 0];
            self.period_end = Some(now + PERIOD);
        }
        self.recent[1] = self.recent[1].saturating_add(1);
        self.recent[0].max(self.recent[1])
    }

    fn lone(&mut self) -> Ticket {
        self.under_way += 1;
        Ticket {
            // A call that overtakes a gathering batch counts among those that the batch waits for.
            round: self.round - u64::from(self.gathering.is_some()),
            position: None,
        }
    }

    fn open(&mut self, calls: Calls, is_patient: bool) -> (&mut Gathering, NewBatch) {
        let (sender, receiver) = oneshot::channel();
        self.round += 1;
        let opened = NewBatch {
            round: self.round,
            outcome: Arc::default(),
            departure: receiver,
        };
        let gathering = self.gathering.insert(Gathering {
            calls,
            wanted: 0,
            is_patient,
            outcome: opened.outcome.clone(),
            departure: Some(sender),
        });
        (gathering, opened)
    }

    pub fn leave(&mut self, ticket: &Ticket) {
        self.batched -= usize::from(ticket.position.is_some());
        match (&mut self.gathering, &ticket.position) {
            (Some(gathering), Some(position)) if ticket.round == self.round => {
                gathering.calls.withdraw(position.index);
                gathering.wanted -= 1;
            }
            _ if ticket.round >= self.first_counted => self.under_way -= 1,
            _ => {}
        }
        self.release_if(false);
    }

    fn release_if(&mut self, is_full: bool) {
        let (Some(gathering), under_way) = (&mut self.gathering, self.under_way) else {
            return;
        };
        let least = if gathering.is_patient {
            under_way.max(FEW)
        } else {
            under_way
        };
        let is_large = is_full || gathering.wanted >= least;
        let Some(task) = gathering.departure.take_if(|_| is_large || under_way == 0) else {
            return;
        };
        let closes_now = is_full || (is_large && (under_way > 0 || !gathering.is_patient));
        let calls = closes_now.then(|| self.take(self.round)).flatten();
        // If the batch's task is gone, it has already set the outcome.
        _ = task.send(calls.map_or(Departure::Due, Departure::With));
    }

    /// Closes the batch of `round`, unless that has been done.
    pub fn take(&mut self, round: u64) -> Option<Calls> {
        let gathering = self.gathering.take_if(|_| self.round == round)?;
        self.under_way += gathering.wanted;
        self.room = gathering.calls.room();
        Some(gathering.calls)
    }

    /// The same for a batch whose wait is over. The calls that it waited for are stuck or slow, so
    /// later batches do not wait for them either.
    pub fn flush(&mut self, round: u64) -> Option<Calls> {
        if self.round == round && self.gathering.is_some() {
            (self.first_counted, self.under_way) = (round, 0);
        }
        self.take(round)
    }

    /// Lets calls go alone, because their table runs code that must not share a transaction.
    pub fn pause_for_user_code(&mut self, now: Instant) {
        self.paused_until = Some(now + PAUSE_FOR_USER_CODE);
    }

    /// Notes how a batch ended. Returns whether batching is now paused.
    pub fn record_result(&mut self, has_served: bool, now: Instant) -> bool {
        self.failures = if has_served { 0 } else { self.failures + 1 };
        let pauses = self.failures >= FAILURES_BEFORE_PAUSE;
        if pauses {
            (self.failures, self.paused_until) = (0, Some(now + PAUSE));
        }
        pauses
    }
}

#[cfg(test)]
mod tests;
