//! One of the engine's sessions with a grain, shared by all of a process's calls to it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use argentsea::__engine::in_doubt;
use argentsea::Error;
use coactor::Session;
use coactor::coordination::NodeSessionId;
use tokio::sync::{mpsc, oneshot};
use tokio::time::{Instant, sleep_until};

use super::directory::{CHECK_INTERVAL, Directory};
use crate::wire::{self, Answer, GOODBYE};

/// The engine drops answers in silence once 64 are waiting to be read.
const CALLS_IN_FLIGHT: usize = 32;

pub(super) enum Outcome {
    Answered(Result<Vec<u8>, Error>),
    /// It is safe to send the call again.
    NotRun(Error),
}

struct Outgoing {
    /// Its number is still to be filled in.
    frame: Vec<u8>,
    outcome: oneshot::Sender<Outcome>,
}

/// The session ends when this is dropped.
pub(super) struct Link {
    calls: mpsc::Sender<Outgoing>,
    health: Arc<Health>,
}

struct Health {
    directory: Directory,
    /// The lease of the silo at the other end, and when it was known to be held.
    lease: OnceLock<(NodeSessionId, Instant)>,
    is_retired: AtomicBool,
}

impl Health {
    /// A silo that hangs closes no connection, so only this shows that it is gone.
    fn has_lapsed(&self) -> bool {
        let lease = self.lease.get();
        lease.is_some_and(|(session, since)| self.directory.has_ended(session, *since))
    }
}

impl Link {
    pub fn new(session: Session, directory: Directory) -> Self {
        let (calls, queue) = mpsc::channel(1);
        let health = Arc::new(Health {
            directory,
            lease: OnceLock::new(),
            is_retired: AtomicBool::new(false),
        });
        tokio::spawn(run(session, queue, health.clone()));
        Self { calls, health }
    }

    /// Has the link end with this lease.
    pub fn follow(&self, lease: NodeSessionId) {
        let _ = self.health.lease.set((lease, Instant::now()));
    }

    /// Lets the calls in flight finish, and has later ones take a new link.
    pub fn retire(&self) {
        self.health.is_retired.store(true, Ordering::Relaxed);
    }

    pub fn is_retired(&self) -> bool {
        let health = &self.health;
        health.is_retired.load(Ordering::Relaxed) || self.calls.is_closed() || health.has_lapsed()
    }

    /// Waits for room before it makes the frame. Until then, the call has certainly not been sent.
    pub async fn call(&self, frame: impl FnOnce() -> Vec<u8>) -> Outcome {
        let Ok(room) = self.calls.reserve().await else {
            return not_run("the connection to the grain's silo has closed");
        };
        let (frame, (outcome, answer)) = (frame(), oneshot::channel());
        room.send(Outgoing { frame, outcome });
        answer.await.unwrap_or_else(|_| lost("the runtime stopped"))
    }
}

fn not_run(cause: impl std::fmt::Display) -> Outcome {
    Outcome::NotRun(Error::unavailable(cause, false))
}

fn lost(cause: impl std::fmt::Display) -> Outcome {
    let message = format_args!("the grain's silo was lost before it answered: {cause}");
    Outcome::Answered(Err(Error::unavailable(message, true)))
}

async fn run(mut session: Session, mut queue: mpsc::Receiver<Outgoing>, health: Arc<Health>) {
    let mut in_flight = HashMap::<u64, oneshot::Sender<Outcome>>::new();
    let (mut last_number, mut next_check) = (GOODBYE, Instant::now());
    let cause = loop {
        tokio::select! {
            biased;
            event = session.recv() => {
                let frame = match event {
                    Some(Ok(frame)) => frame,
                    Some(Err(error)) => break error.to_string(),
                    None => break "the session ended".to_owned(),
                };
                let Some((number, answer)) = wire::split(&frame) else { continue };
                if number == GOODBYE {
                    health.is_retired.store(true, Ordering::Relaxed);
                } else if let Some(caller) = in_flight.remove(&number) {
                    let _ = caller.send(outcome_of(answer));
                }
            }
            call = queue.recv(), if in_flight.len() < CALLS_IN_FLIGHT => {
                let Some(Outgoing { mut frame, outcome }) = call else { return };
                if outcome.is_closed() {
                    continue;
                }
                last_number += 1;
                wire::renumber(&mut frame, last_number);
                match session.send(frame).await {
                    Ok(()) => drop(in_flight.insert(last_number, outcome)),
                    Err(error) => drop(outcome.send(not_run(error))),
                }
            }
            () = sleep_until(next_check), if !in_flight.is_empty() => {
                next_check = Instant::now() + CHECK_INTERVAL;
                if health.has_lapsed() {
                    break "its lease ended".to_owned();
                }
                // A full link reads no more calls, and would not see that its callers have gone.
                if queue.is_closed() {
                    return;
                }
            }
        }
    };
    queue.close();
    for caller in in_flight.into_values() {
        let _ = caller.send(lost(&cause));
    }
    while let Some(unsent) = queue.recv().await {
        let _ = unsent.outcome.send(not_run(&cause));
    }
}

fn outcome_of(answer: wire::Contents<'_, Answer>) -> Outcome {
    match answer {
        Ok((Answer::Done, reply)) => Outcome::Answered(Ok(reply.to_vec())),
        Ok((Answer::Failed(error), _)) => Outcome::Answered(Err(error.into())),
        Ok((Answer::NotNow, _)) => not_run("the grain's silo is joining or leaving the cluster"),
        Err(error) => Outcome::Answered(Err(in_doubt(error))),
    }
}
