//! A type of grain, with the messages that it takes.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use argentsea::__engine::{in_doubt, misuse};
use argentsea::{Activation, Error, Grain, GrainId};
use futures_util::future::BoxFuture;

use super::FOREVER;
use super::worker::{self, Post};
use crate::wire::{self, SentOutcome, TurnKind};
use crate::{Handler, Message};

type Reply<'a> = BoxFuture<'a, Result<Vec<u8>, Error>>;

/// A call that has been read, and waits for the activation.
pub(super) type Turn<G> = Box<dyn for<'a> FnOnce(&'a mut Activation<G>) -> Reply<'a> + Send>;

type Read<G> = fn(&[u8]) -> Result<Turn<G>, Error>;

/// What a silo knows of a grain type. See [`SiloBuilder::grain`](super::SiloBuilder::grain).
#[must_use]
pub struct GrainType<G: Grain> {
    messages: BTreeMap<&'static str, Read<G>>,
    given_twice: Option<&'static str>,
    pub(super) idle_timeout: Duration,
}

/// The same, without its Rust type.
pub(super) struct Hosted {
    pub name: &'static str,
    pub idle_timeout: Duration,
    pub work: Box<dyn Fn(Post) -> BoxFuture<'static, ()> + Send + Sync>,
}

impl<G: Grain> GrainType<G> {
    pub(super) fn new() -> Self {
        Self {
            messages: BTreeMap::new(),
            given_twice: None,
            idle_timeout: Duration::from_mins(15),
        }
    }

    /// Lets it be called with `M`.
    pub fn handles<M: Message>(mut self) -> Self
    where
        G: Handler<M>,
    {
        if self.messages.insert(M::NAME, read::<G, M>).is_some() {
            self.given_twice = Some(M::NAME);
        }
        self
    }

    /// How long an activation lasts without a call, tick or job. The default is 15 minutes.
    pub fn idle_timeout(mut self, timeout: Duration) -> Self {
        self.idle_timeout = timeout.min(FOREVER);
        self
    }

    pub(super) fn finish(self) -> Result<Hosted, Error> {
        GrainId::new(G::TYPE, "")?;
        if let Some(name) = self.given_twice {
            let message = format_args!("`{}` has two messages named `{name}`", G::TYPE);
            return Err(misuse(message));
        }
        let this = Arc::new(self);
        Ok(Hosted {
            name: G::TYPE,
            idle_timeout: this.idle_timeout,
            work: Box::new(move |post| Box::pin(worker::run(this.clone(), post))),
        })
    }

    pub(super) fn turn(&self, kind: TurnKind, payload: &[u8]) -> Result<Turn<G>, Error> {
        Ok(match kind {
            TurnKind::Message(name) => {
                let advice = "the silo was not given this message; add it with `handles`";
                let read = self.messages.get(&*name).ok_or_else(|| misuse(advice))?;
                read(payload)?
            }
            TurnKind::Tick(tick) => Box::new(|grain| {
                let tick = tick.received_by(grain.context().id().clone());
                Box::pin(async move { wire::encode(&grain.deliver_reminder(&tick).await?) })
            }),
            TurnKind::Job(job) => Box::new(|grain| {
                let job = job.received_by(grain.context().id().clone());
                Box::pin(
                    async move { wire::encode(&SentOutcome::new(grain.deliver_job(&job).await?)?) },
                )
            }),
        })
    }
}

fn read<G: Handler<M>, M: Message>(payload: &[u8]) -> Result<Turn<G>, Error> {
    let message: M = wire::decode(payload)?;
    Ok(Box::new(|grain| {
        Box::pin(async move {
            let turn = grain.call(async move |grain, cx| grain.handle(message, cx).await);
            wire::encode(&turn.await?).map_err(in_doubt)
        })
    }))
}

impl<G: Grain> fmt::Debug for GrainType<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let messages = self.messages.keys();
        f.debug_tuple(G::TYPE).field(&messages).finish()
    }
}
