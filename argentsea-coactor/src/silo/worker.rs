//! The task that gives one grain its turns, and starts and stops its activations.

use std::any::Any;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;

use argentsea::__engine::{in_doubt, misuse, within};
use argentsea::{Activation, Error, Grain, GrainId, GrainKey};
use coactor::ActorAddress;
use futures_util::FutureExt;
use tokio::sync::mpsc;
use tokio::time::sleep;
use tokio_util::task::task_tracker::TaskTrackerToken;

use super::grain_type::GrainType;
use super::relay::{Caller, Term};
use crate::address;
use crate::chain::Chain;
use crate::wire::TurnKind;

pub(super) struct Call {
    pub key: String,
    pub kind: TurnKind,
    pub payload: Vec<u8>,
    pub chain: Chain,
    pub caller: Caller,
}

pub(super) struct Post {
    pub term: Arc<Term>,
    pub address: ActorAddress,
    pub queue: mpsc::Receiver<Call>,
}

struct Worker<G: Grain> {
    grain_type: Arc<GrainType<G>>,
    term: Arc<Term>,
    address: ActorAddress,
    active: Option<(Activation<G>, TaskTrackerToken)>,
}

pub(super) async fn run<G: Grain>(grain_type: Arc<GrainType<G>>, post: Post) {
    let (host, mut queue) = (post.term.host.clone(), post.queue);
    let mut worker = Worker {
        grain_type,
        term: post.term,
        address: post.address,
        active: None,
    };
    loop {
        let asked = (worker.active.as_ref()).map(|(grain, _)| grain.context().deactivation());
        let call = match asked {
            None => queue.recv().await,
            Some(asked) => tokio::select! {
                biased;
                _ = asked => None,
                call = queue.recv() => call,
                () = host.leaving() => None,
                () = sleep(worker.grain_type.idle_timeout) => None,
            },
        };
        match call {
            Some(call) => worker.take(call).await,
            None if worker.active.is_some() => worker.deactivate().await,
            None => return,
        }
    }
}

impl<G: Grain> Worker<G> {
    async fn take(&mut self, call: Call) {
        let caller = call.caller;
        if !self.term.tenure.is_held() || caller.has_given_up() {
            return caller.refuse();
        }
        let turn = self.turn(&call.key, call.kind, &call.payload, call.chain);
        let outcome = match AssertUnwindSafe(turn).catch_unwind().await {
            Ok(outcome) => outcome,
            // The activation went with the turn. Its fields may have been half changed.
            Err(panic) => Err(in_doubt(panicked::<G>(&*panic))),
        };
        // The next owner may already have loaded the state without this turn's writes.
        if !self.term.tenure.is_held() {
            let message = "the grain's silo lost its lease during the turn";
            return caller.answer(Err(Error::unavailable(message, true)));
        }
        caller.answer(outcome);
    }

    async fn turn(
        &mut self,
        key: &str,
        kind: TurnKind,
        payload: &[u8],
        chain: Chain,
    ) -> Result<Vec<u8>, Error> {
        let (turn, host) = (self.grain_type.turn(kind, payload)?, &self.term.host);
        let (mut grain, work) = match self.active.take() {
            Some(active) => active,
            None => {
                if address::of_grain(G::TYPE, key)? != self.address {
                    return Err(misuse("the call was addressed to another grain"));
                }
                let key = G::Key::from_key_text(key)?;
                let id = GrainId::of(G::TYPE, &key)?;
                let start = Activation::start_with(&host.client, key, &host.settings.hooks);
                let started =
                    (chain.clone()).enter(&id, host.endpoint, &host.grains, Box::pin(start));
                let grain = started
                    .await
                    .map_err(|error| within(error, "activating it"))?;
                (grain, host.work.token())
            }
        };
        let id = grain.context().id().clone();
        let outcome = (chain.enter(&id, host.endpoint, &host.grains, turn(&mut grain))).await;
        self.active = Some((grain, work));
        outcome
    }

    async fn deactivate(&mut self) {
        let (active, host) = (self.active.take(), &self.term.host);
        let Some((grain, _work)) = active.filter(|_| self.term.tenure.is_held()) else {
            return;
        };
        let id = grain.context().id().clone();
        let stop = Chain::default().enter(&id, host.endpoint, &host.grains, Box::pin(grain.stop()));
        match AssertUnwindSafe(stop).catch_unwind().await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => {
                tracing::warn!(grain_type = G::TYPE, %error, "a grain failed to stop")
            }
            Err(panic) => drop(panicked::<G>(&*panic)),
        }
    }
}

fn panicked<G: Grain>(panic: &(dyn Any + Send)) -> Error {
    tracing::error!(grain_type = G::TYPE, "a grain panicked");
    let text = panic.downcast_ref::<String>().map(String::as_str);
    match text.or_else(|| panic.downcast_ref::<&str>().copied()) {
        Some(text) => Error::other(format!("the grain panicked: {text}")),
        None => Error::other("the grain panicked"),
    }
}
