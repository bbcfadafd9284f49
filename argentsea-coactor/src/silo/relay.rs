//! The engine's actor, which only passes calls on to a [worker](super::worker).
//!
//! The engine reads nothing more from a connection while a session waits to open, and an open waits
//! for its actor. An actor that ran turns itself would hold up other grains, and could deadlock.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use argentsea::__engine::{misuse, overloaded};
use argentsea::Error;
use coactor::{
    Actor, ActorAddress, ActorRuntime, DeactivationReason, MessageContext, SendError,
    SessionHandle, SessionId,
};
use parking_lot::Mutex;
use tokio::sync::mpsc;
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::host::{Host, Phase};
use super::worker::{Call, Post};
use super::{FOREVER, services};
use crate::store::Tenure;
use crate::wire::{self, Answer, Body, GOODBYE, Request};

pub(super) const QUEUED_CALLS: usize = 1000;
const GOODBYE_PATIENCE: Duration = Duration::from_secs(1);
const LAST_PAUSE: Duration = Duration::from_millis(16);

/// One run of the engine, under one lease.
pub(super) struct Term {
    pub host: Arc<Host>,
    pub tenure: Tenure,
    sessions: Mutex<HashMap<SessionId, SessionHandle>>,
}

impl Term {
    pub fn new(host: Arc<Host>) -> Arc<Self> {
        Arc::new(Self {
            host,
            tenure: Tenure::default(),
            sessions: Mutex::default(),
        })
    }

    /// A call that crosses the closing of its session would be in doubt, so callers are told first.
    pub fn say_goodbye(self: &Arc<Self>) {
        for (_, session) in self.sessions.lock().drain() {
            Caller::new(self, session, GOODBYE, GOODBYE_PATIENCE).refuse();
        }
    }
}

/// Whoever waits for an answer.
pub(super) struct Caller {
    term: Arc<Term>,
    session: SessionHandle,
    number: u64,
    deadline: Instant,
    _work: TaskTrackerToken,
}

impl Caller {
    fn new(term: &Arc<Term>, session: SessionHandle, number: u64, patience: Duration) -> Self {
        Self {
            term: term.clone(),
            session,
            number,
            deadline: Instant::now() + patience.min(FOREVER),
            _work: term.host.work.token(),
        }
    }

    pub fn has_given_up(&self) -> bool {
        Instant::now() >= self.deadline
    }

    pub fn answer(self, outcome: Result<Vec<u8>, Error>) {
        let frame = Answer::frame(self.number, outcome);
        self.send(frame);
    }

    pub fn refuse(self) {
        let frame = wire::frame(self.number, &Answer::NotNow, &[]);
        self.send(frame);
    }

    /// A connection has room for one frame, and the engine reports a full one as unavailable.
    fn send(self, frame: Vec<u8>) {
        let runtime = self.term.host.runtime.clone();
        runtime.spawn(async move {
            let (this, mut pause) = (self, Duration::ZERO);
            // Even a caller that gave up needs its answer, to free the call's place on its link.
            let deadline = this.deadline.max(Instant::now() + GOODBYE_PATIENCE);
            while this.session.send(frame.clone()).await == Err(SendError::RemoteUnavailable)
                && this.term.tenure.is_held()
                && Instant::now() < deadline
            {
                match pause.is_zero() {
                    true => tokio::task::yield_now().await,
                    false => sleep(pause).await,
                }
                pause = (pause * 2).clamp(Duration::from_micros(250), LAST_PAUSE);
            }
        });
    }
}

#[coactor::actor]
pub(super) struct Relay {
    term: Arc<Term>,
    address: ActorAddress,
    /// The engine drops the actor when the lease is lost, which ends the activation as a crash would.
    worker: Option<(mpsc::Sender<Call>, AbortOnDropHandle<()>)>,
}

impl Relay {
    fn pass_on(&mut self, call: Call) {
        let host = &self.term.host;
        let Some(hosted) = host.types.get(self.address.actor_type()) else {
            return call.caller.answer(Err(misuse("a silo is no grain")));
        };
        self.worker.take_if(|(calls, _)| calls.is_closed());
        let (calls, _) = self.worker.get_or_insert_with(|| {
            let (calls, queue) = mpsc::channel(QUEUED_CALLS);
            let (term, address) = (self.term.clone(), self.address.clone());
            let work = (hosted.work)(Post {
                term,
                address,
                queue,
            });
            (calls, AbortOnDropHandle::new(host.runtime.spawn(work)))
        });
        if let Err(refused) = calls.try_send(call) {
            let message = format_args!("{QUEUED_CALLS} calls already wait for the grain");
            refused.into_inner().caller.answer(Err(overloaded(message)));
        }
    }
}

impl Actor<Arc<Term>> for Relay {
    fn new(runtime: ActorRuntime<Arc<Term>>) -> Self {
        Self {
            term: runtime.state().clone(),
            address: runtime.actor_address().clone(),
            worker: None,
        }
    }

    async fn on_message(&mut self, cx: &MessageContext, frame: &[u8]) {
        let Some((number, request)) = wire::split::<Request>(frame) else {
            return;
        };
        let caller = |patience| Caller::new(&self.term, cx.session().clone(), number, patience);
        let (request, payload) = match request {
            Ok(request) => request,
            Err(error) => return caller(Duration::ZERO).answer(Err(error)),
        };
        // It counts as work from before the phase is read, so a stop cannot miss it.
        let (caller, host) = (caller(request.patience), self.term.host.clone());
        let is_admitted = match host.types.contains_key(self.address.actor_type()) {
            true => host.admits(&request.chain),
            false => *host.phase.borrow() != Phase::Left,
        };
        let Some(session) = self.term.tenure.session().filter(|_| is_admitted) else {
            return caller.refuse();
        };
        match request.body {
            Body::Greet => caller.answer(wire::encode(&session)),
            Body::Turn { key, kind } => self.pass_on(Call {
                key,
                kind,
                payload: payload.to_vec(),
                chain: request.chain,
                caller,
            }),
            Body::ReloadReminders { grain } => caller.answer(services::reload_here(&host, &grain)),
        }
    }

    async fn on_session_opened(&mut self, cx: &MessageContext) {
        let session = cx.session().clone();
        (self.term.sessions.lock()).insert(session.session_id(), session);
    }

    async fn on_session_closed(&mut self, cx: &MessageContext) {
        self.term.sessions.lock().remove(&cx.session().session_id());
    }

    async fn on_deactivate(&mut self, _: DeactivationReason) {
        if let Some((calls, worker)) = self.worker.take() {
            drop(calls);
            let _ = worker.await;
        }
    }
}
