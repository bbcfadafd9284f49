//! One call to a grain.

use std::fmt;
use std::marker::PhantomData;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use argentsea::__engine::{before_call, in_doubt, misuse, within};
use argentsea::{Error, GrainId};
use bytes::Bytes;
use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use tokio::time::Instant;

use crate::call_id::CallId;
use crate::chain::Chain;
use crate::codec;
use crate::outbox::Letter;
use crate::request::{Kind, Request};
use crate::turn::{Route, Turn};

const OTHER_ARGUMENTS: &str = "an earlier run of this turn made this call with other arguments, and that has \
    taken effect; give the call an `idempotency_key` if its arguments or its order can differ between runs";

/// A message for a grain. Await it for the reply, or [`send`](Self::send) it.
///
/// If no answer comes in time, the error [is unavailable](Error::is_unavailable) and
/// [may have committed](Error::may_have_committed). Dropping the future does not stop the turn.
#[must_use = "nothing is sent unless it is awaited"]
pub struct GrainCall<R> {
    grain_type: &'static str,
    message: &'static str,
    stage: Stage,
    reply: PhantomData<fn() -> R>,
}

enum Stage {
    Unsent(Result<Draft, Error>),
    Sent(BoxFuture<'static, Result<Vec<u8>, Error>>),
    Ended,
}

pub(crate) struct Draft {
    pub route: Arc<Route>,
    pub grain: GrainId,
    pub payload: Vec<u8>,
    pub id: Option<CallId>,
}

impl<R> GrainCall<R> {
    pub(crate) fn new(
        grain_type: &'static str,
        message: &'static str,
        draft: Result<Draft, Error>,
    ) -> Self {
        Self {
            grain_type,
            message,
            stage: Stage::Unsent(draft),
            reply: PhantomData,
        }
    }

    /// Makes the call safe to repeat, from any process. Once it has written, for 7 days a call with
    /// the same grain, message name and key gets its reply, and does not run.
    ///
    /// A call that failed or wrote nothing runs again. The arguments are not compared.
    pub fn idempotency_key(mut self, key: impl AsRef<str>) -> Self {
        let draft = self.take_draft().and_then(|draft| {
            let id = Some(CallId::of_key(&draft.grain, self.message, key.as_ref())?);
            Ok(Draft { id, ..draft })
        });
        self.stage = Stage::Unsent(draft);
        self
    }

    /// Stores the message, to be handled later and once. Nobody gets its reply.
    ///
    /// In a turn it is stored with the turn's writes, so it leaves only if the turn commits. It is a
    /// [job](argentsea::jobs): messages have no order, and one whose handler fails is tried again.
    /// It has at most 45,000 bytes. A silo of this process refuses one that it could not handle.
    pub async fn send(mut self) -> Result<(), Error> {
        let (draft, message) = (self.take_draft(), self.message.to_owned());
        let posted = async {
            let draft = draft?;
            if draft.route.origin.is_some() && Turn::current().is_none() {
                return Err(misuse(
                    "a task that a grain has spawned is no part of its commit; send from the handler, or \
                     through `Grains::connect` if the message is to leave whatever becomes of the turn",
                ));
            }
            (draft.route.transport).check_hosted(&draft.grain, &message)?;
            let letter = Letter {
                to: draft.grain,
                message,
                payload: draft.payload,
                id: draft.id,
            };
            Box::pin(letter.post(&draft.route.client)).await
        };
        posted.await.map_err(|error| self.explain(error))
    }

    fn take_draft(&mut self) -> Result<Draft, Error> {
        match std::mem::replace(&mut self.stage, Stage::Ended) {
            Stage::Unsent(draft) => draft,
            _ => Err(in_doubt(misuse("the call has been made already"))),
        }
    }

    fn explain(&self, error: Error) -> Error {
        let (message, grain_type) = (self.message, self.grain_type);
        within(error, format_args!("`{message}` to `{grain_type}`"))
    }
}

impl<R: DeserializeOwned> Future for GrainCall<R> {
    type Output = Result<R, Error>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        let reply = loop {
            if let Stage::Sent(call) = &mut self.stage {
                break ready!(call.as_mut().poll(cx));
            }
            let kind = Kind::Message(self.message.into());
            match self.take_draft() {
                Ok(draft) => self.stage = Stage::Sent(Box::pin(draft.call(kind))),
                Err(error) => break Err(error),
            }
        };
        self.stage = Stage::Ended;
        let reply = reply.and_then(|bytes| codec::decode(&bytes).map_err(in_doubt));
        Poll::Ready(reply.map_err(|error| self.explain(error)))
    }
}

impl Draft {
    pub async fn call(self, kind: Kind) -> Result<Vec<u8>, Error> {
        let (turn, mut chain) = (Turn::current(), Chain::default());
        if let Some(turn) = &turn {
            chain = turn.chain_to(&self.grain)?;
            // The call may rest on what earlier turns changed.
            before_call().await?;
        }
        // A spawned task has no chain, since the turn may not be waiting for it.
        let turn = turn.or_else(|| self.route.origin.clone());
        let id = (self.id).or_else(|| turn.as_ref()?.next_id(&self.grain, kind.name()));
        let stamp = id.as_ref().and_then(|it| it.stamp(&self.payload));
        let request = Request {
            grain: self.grain,
            kind,
            payload: Bytes::from(self.payload),
            id,
            chain,
            deadline: Instant::now() + self.route.timeout,
            span: tracing::Span::current(),
            attempt: None,
        };
        let reply = self.route.transport.call(request).await;
        let has_written =
            (reply.as_ref()).map_or_else(Error::may_have_committed, |it| it.has_written);
        if let Some(turn) = turn.filter(|_| has_written) {
            turn.note_write();
        }
        let mut bytes = reply?.bytes;
        if let Some(stamp) = stamp {
            let length = bytes.strip_suffix(&stamp).map(<[u8]>::len);
            bytes.truncate(length.ok_or_else(|| in_doubt(misuse(OTHER_ARGUMENTS)))?);
        }
        Ok(bytes)
    }
}

impl<R> fmt::Debug for GrainCall<R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "GrainCall(`{}` to `{}`)", self.message, self.grain_type)
    }
}
