//! What callers and silos send each other through the engine.
//!
//! A frame is a call's number in eight bytes, a head in MessagePack with names, and then a payload.
//! Releases share a cluster during an upgrade, so a head may only gain variants and optional fields.

use std::any::type_name;
use std::collections::BTreeMap;
use std::time::{Duration, SystemTime};

use argentsea::__engine::{PortableError, bad_value};
use argentsea::jobs::{Job, JobHandle, JobOutcome};
use argentsea::reminders::Tick;
use argentsea::{Error, GrainId};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::chain::Chain;

/// The engine closes a connection, with every call on it, at a frame of over 4 MiB.
const MAX_PAYLOAD_BYTES: usize = 4_000_000;
const MAX_DEPTH: usize = 128;

/// The number of a frame that answers no call, and tells the caller to make no more on this session.
pub(crate) const GOODBYE: u64 = 0;

#[derive(Deserialize, Serialize)]
pub(crate) struct Request {
    pub chain: Chain,
    /// How much longer the caller waits.
    pub patience: Duration,
    pub body: Body,
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) enum Body {
    /// Asks for the session of the silo's lease.
    Greet,
    Turn {
        key: String,
        kind: TurnKind,
    },
    ReloadReminders {
        grain: String,
    },
}

#[derive(Clone, Deserialize, Serialize)]
pub(crate) enum TurnKind {
    /// The payload is the message of this name.
    Message(String),
    Tick(SentTick),
    Job(SentJob),
}

#[derive(Deserialize, Serialize)]
pub(crate) enum Answer {
    /// The payload is the reply.
    Done,
    Failed(PortableError),
    /// It did not run, because the silo is joining, leaving or without a lease.
    NotNow,
}

impl Answer {
    pub fn frame(number: u64, outcome: Result<Vec<u8>, Error>) -> Vec<u8> {
        match outcome {
            Ok(payload) => frame(number, &Self::Done, &payload),
            Err(error) => frame(number, &Self::Failed(error.into()), &[]),
        }
    }
}

pub(crate) fn frame(number: u64, head: &impl Serialize, payload: &[u8]) -> Vec<u8> {
    let mut frame = Vec::with_capacity(128 + payload.len());
    frame.extend(number.to_be_bytes());
    // Only a time before 1970 could fail, and the other side then reports a malformed head.
    let _ = rmp_serde::encode::write_named(&mut frame, head);
    frame.extend(payload);
    frame
}

pub(crate) fn renumber(frame: &mut [u8], number: u64) {
    if let Some(bytes) = frame.first_chunk_mut() {
        *bytes = number.to_be_bytes();
    }
}

/// A frame's head and payload, if they can be read.
pub(crate) type Contents<'a, H> = Result<(H, &'a [u8]), Error>;

pub(crate) fn split<H: DeserializeOwned>(frame: &[u8]) -> Option<(u64, Contents<'_, H>)> {
    let (number, mut rest) = frame.split_first_chunk()?;
    let head = read(&mut rest).map(|head| (head, rest));
    Some((u64::from_be_bytes(*number), head))
}

pub(crate) fn encode<T: Serialize>(value: &T) -> Result<Vec<u8>, Error> {
    let name = type_name::<T>();
    let bytes = rmp_serde::to_vec_named(value)
        .map_err(|cause| bad_value(format_args!("cannot serialize `{name}`: {cause}")))?;
    match bytes.len() {
        length if length > MAX_PAYLOAD_BYTES => Err(bad_value(format_args!(
            "this `{name}` has {length} bytes, and the limit is {MAX_PAYLOAD_BYTES}"
        ))),
        _ => Ok(bytes),
    }
}

pub(crate) fn decode<T: DeserializeOwned>(mut bytes: &[u8]) -> Result<T, Error> {
    read(&mut bytes)
}

fn read<T: DeserializeOwned>(bytes: &mut &[u8]) -> Result<T, Error> {
    let mut reader = rmp_serde::Deserializer::new(bytes);
    reader.set_max_depth(MAX_DEPTH);
    T::deserialize(&mut reader).map_err(|cause| {
        let name = type_name::<T>();
        // Serde's own message can quote a value, unless it is about a name.
        let cause = cause.to_string();
        let cause = match cause.rsplit_once(", expected ") {
            Some((_, expected)) if cause.starts_with("invalid ") => &format!("expected {expected}"),
            _ => &cause,
        };
        bad_value(format_args!("what arrived is no `{name}`: {cause}"))
    })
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
