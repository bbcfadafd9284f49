//! A type of grain, with the messages that it takes.

use std::collections::BTreeMap;
use std::fmt;
use std::time::Duration;

use argentsea::__engine::{in_doubt, misuse};
use argentsea::{Activation, Error, Grain, GrainId};
use futures_util::future::BoxFuture;

use crate::request::{Kind, SentOutcome};
use crate::settings::FOREVER;
use crate::{Handler, Message, codec};

type Reply<'a> = BoxFuture<'a, Result<Vec<u8>, Error>>;

/// A call that has been read, and waits for the activation.
pub(crate) type Work<G> = Box<dyn for<'a> FnOnce(&'a mut Activation<G>) -> Reply<'a> + Send>;

type Read<G> = fn(&[u8]) -> Result<Work<G>, Error>;

/// What a silo knows of a grain type. See [`SiloBuilder::grain`](crate::SiloBuilder::grain).
#[must_use]
pub struct GrainType<G: Grain> {
    messages: BTreeMap<&'static str, Read<G>>,
    given_twice: Option<&'static str>,
    pub(crate) idle_timeout: Duration,
}

impl<G: Grain> GrainType<G> {
    pub(crate) fn new() -> Self {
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

    /// How long an activation lasts without a call, tick or job, by the client's clock. The default
    /// is 15 minutes.
    pub fn idle_timeout(mut self, timeout: Duration) -> Self {
        self.idle_timeout = timeout.min(FOREVER);
        self
    }

    pub(crate) fn check(&self) -> Result<(), Error> {
        GrainId::new(G::TYPE, "")?;
        if let Some(name) = self.given_twice {
            let message = format_args!("`{}` has two messages named `{name}`", G::TYPE);
            return Err(misuse(message));
        }
        Ok(())
    }

    pub(crate) fn reader(&self, message: &str) -> Result<Read<G>, Error> {
        let advice = "the silo was not given this message; add it with `handles`";
        (self.messages.get(message).copied()).ok_or_else(|| misuse(advice))
    }

    pub(crate) fn work(&self, kind: Kind, payload: &[u8]) -> Result<Work<G>, Error> {
        Ok(match kind {
            Kind::Message(name) => self.reader(&name)?(payload)?,
            Kind::Tick(tick) => Box::new(|grain| {
                let tick = tick.received_by(grain.context().id().clone());
                Box::pin(async move { codec::encode(&grain.deliver_reminder(&tick).await?) })
            }),
            Kind::Job(job) => Box::new(|grain| {
                let job = job.received_by(grain.context().id().clone());
                Box::pin(async move {
                    codec::encode(&SentOutcome::new(grain.deliver_job(&job).await?)?)
                })
            }),
        })
    }
}

fn read<G: Handler<M>, M: Message>(payload: &[u8]) -> Result<Work<G>, Error> {
    let message: M = codec::decode(payload)?;
    Ok(Box::new(|grain| {
        Box::pin(async move {
            let turn = grain.call(async move |grain, cx| grain.handle(message, cx).await);
            codec::encode(&turn.await?).map_err(in_doubt)
        })
    }))
}

impl<G: Grain> fmt::Debug for GrainType<G> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let messages = self.messages.keys();
        f.debug_tuple(G::TYPE).field(&messages).finish()
    }
}
