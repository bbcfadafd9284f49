//! One of the engine's sessions with a grain, shared by all of a process's calls to it.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use argentsea::__engine::in_doubt;
use argentsea::Error;
use coactor::Session;
use tokio::sync::{mpsc, oneshot};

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
    is_retired: Arc<AtomicBool>,
}

impl Link {
    pub fn new(session: Session) -> Self {
        let (calls, queue) = mpsc::channel(1);
        let is_retired = Arc::<AtomicBool>::default();
        tokio::spawn(run(session, queue, is_retired.clone()));
        Self { calls, is_retired }
    }

    /// Lets the calls in flight finish, and has later ones take a new link.
    pub fn retire(&self) {
        self.is_retired.store(true, Ordering::Relaxed);
    }

    pub fn is_retired(&self) -> bool {
        self.is_retired.load(Ordering::Relaxed) || self.calls.is_closed()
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

pub(super) fn lost(cause: impl std::fmt::Display) -> Outcome {
    let message = format_args!("the grain's silo was lost before it answered: {cause}");
    Outcome::Answered(Err(Error::unavailable(message, true)))
}

async fn run(
    mut session: Session,
    mut queue: mpsc::Receiver<Outgoing>,
    is_retired: Arc<AtomicBool>,
) {
    let mut in_flight = HashMap::<u64, oneshot::Sender<Outcome>>::new();
    let mut last_number = GOODBYE;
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
                    is_retired.store(true, Ordering::Relaxed);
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
            // Callers that gave up on a full link leave it waiting for answers that may never come.
            () = tokio::time::sleep(super::directory::FRESH), if in_flight.len() >= CALLS_IN_FLIGHT => {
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
