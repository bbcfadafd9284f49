//! Gathers concurrent calls of one routine into batches, which `batch_sender` sends.
//!
//! A batch is tried once. A call that it does not serve, for whatever reason, then runs alone with
//! its original values, and that is what gives each caller its own conflict or error.

mod calls;
mod outcome;
mod params;
mod queue;

pub(crate) use calls::Calls;
pub(super) use outcome::{BatchRows, CallOutcome, Outcome};
pub(super) use params::Columns;
pub(crate) use params::Replay;
pub(super) use queue::{Departure, Limits, NewBatch, Queues, Ticket};

use crate::mapping::SetRoutine;

/// How calls can go together.
#[derive(Clone, Copy)]
pub(crate) enum Method {
    /// As one call of another routine.
    Set(SetRoutine),
    /// One after another in a transaction. Each returns one row.
    Transaction,
}

/// Marks a call that may join a batch.
#[derive(Clone, Copy)]
pub(crate) struct Batchable<'a> {
    pub method: Method,
    /// What it changes, if anything. A batch serves one call for each key.
    pub key: Option<&'a str>,
}
