//! A call on its way to a grain, and the host's part in getting it there.
//!
//! Releases share a cluster during an upgrade, so what is serialized may only gain variants and
//! optional fields.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::time::{Duration, SystemTime};

use argentsea::__engine::bad_value;
use argentsea::jobs::{Job, JobHandle, JobOutcome};
use argentsea::reminders::Tick;
use argentsea::{Error, GrainId};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use tracing::Span;

use crate::call_id::CallId;
use crate::chain::Chain;

#[derive(Clone)]
pub(crate) struct Request {
    pub grain: GrainId,
    pub kind: Kind,
    pub payload: Bytes,
    /// Present if the call may come again. Its turn then leaves a receipt.
    pub id: Option<CallId>,
    pub chain: Chain,
    /// Its turn does not start later.
    pub deadline: Instant,
    /// The parent of its turn's span.
    pub span: Span,
    /// Present if other silos may run it too.
    pub attempt: Option<Attempt>,
}

#[derive(Clone, Copy)]
pub(crate) struct Attempt {
    /// By the caller's clock.
    pub sent_at: SystemTime,
    /// Whether another run may have begun, or may yet.
    pub is_repeat: bool,
}

/// The error of an attempt that is older than another's outcome. A new attempt can run.
#[derive(Debug)]
pub(crate) struct Superseded;

impl fmt::Display for Superseded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an attempt that was sent no earlier has ended")
    }
}

impl std::error::Error for Superseded {}

pub(crate) struct Reply {
    pub bytes: Vec<u8>,
    /// Whether the turn, or one that it called, has written.
    pub has_written: bool,
}

pub(crate) trait Transport: Send + Sync + 'static {
    /// Gets the request to its grain. It ends by the request's deadline.
    fn call(&self, request: Request) -> BoxFuture<'_, Result<Reply, Error>>;

    /// Fails if the silos are known not to take this message.
    fn check_hosted(&self, grain: &GrainId, message: &str) -> Result<(), Error>;
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) enum Kind {
    /// The payload is the message of this name.
    Message(Cow<'static, str>),
    Tick(Box<SentTick>),
    Job(Box<SentJob>),
}

impl Kind {
    /// The message's name, or else the method that takes it.
    pub fn name(&self) -> &str {
        match self {
            Self::Message(name) => name,
            Self::Tick(_) => "on_reminder",
            Self::Job(_) => "on_job",
        }
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct SentTick {
    name: String,
    start: SystemTime,
    period: Duration,
    due: SystemTime,
    now: SystemTime,
}

impl SentTick {
    pub fn new(tick: &Tick) -> Self {
        Self {
            name: tick.name.clone(),
            start: tick.start,
            period: tick.period,
            due: tick.due,
            now: tick.now,
        }
    }

    pub fn received_by(self, grain: GrainId) -> Tick {
        let mut tick = Tick::new(grain, &self.name, self.now, self.period);
        (tick.start, tick.due) = (self.start, self.due);
        tick
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct SentJob {
    handle: JobHandle,
    name: String,
    due: SystemTime,
    metadata: BTreeMap<String, String>,
    attempt: u32,
}

impl SentJob {
    pub fn new(job: &Job) -> Self {
        Self {
            handle: job.handle,
            name: job.name.clone(),
            due: job.due,
            metadata: job.metadata.clone(),
            attempt: job.attempt,
        }
    }

    pub fn received_by(self, grain: GrainId) -> Job {
        let mut job = Job::new(grain, &self.name, self.due);
        (job.handle, job.metadata, job.attempt) = (self.handle, self.metadata, self.attempt);
        job
    }
}

#[derive(Deserialize, Serialize)]
pub(crate) enum SentOutcome {
    Completed,
    InProgress(Duration),
    Reschedule(SystemTime),
}

impl SentOutcome {
    pub fn new(outcome: JobOutcome) -> Result<Self, Error> {
        match outcome {
            JobOutcome::Completed => Ok(Self::Completed),
            JobOutcome::InProgress(delay) => Ok(Self::InProgress(delay)),
            JobOutcome::Reschedule(time) => Ok(Self::Reschedule(time)),
            other => Err(bad_value(format_args!("{other:?} cannot be sent"))),
        }
    }

    pub fn received(self) -> JobOutcome {
        match self {
            Self::Completed => JobOutcome::Completed,
            Self::InProgress(delay) => JobOutcome::InProgress(delay),
            Self::Reschedule(time) => JobOutcome::Reschedule(time),
        }
    }
}
