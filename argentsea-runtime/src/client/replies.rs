//! The outcomes of a call on many shards.

use std::fmt;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use futures_util::future::BoxFuture;
use futures_util::{Stream, StreamExt};
use tokio::task::JoinSet;
use tracing::Instrument;

use super::Shard;
use crate::base::error::{Error, Reach};

type Outcome<R> = (i16, Result<R, Error>);
pub(super) type Queries<R> = Box<dyn Iterator<Item = BoxFuture<'static, Outcome<R>>> + Send>;

/// Finds the shards, and makes their queries.
pub(super) enum Listing<R, F> {
    OneCall(BoxFuture<'static, Result<Queries<R>, Error>>),
    /// The closure stays outside the future, so that it may borrow and need not be `Send`.
    PerShard {
        shards: BoxFuture<'static, Result<Vec<Shard>, Error>>,
        call: Box<F>,
        queries: fn(Vec<Shard>, &mut F) -> Queries<R>,
    },
}

impl<R, F> Listing<R, F> {
    fn poll(&mut self, cx: &mut Context<'_>) -> Poll<Result<Queries<R>, Error>> {
        match self {
            Self::OneCall(queries) => queries.as_mut().poll(cx),
            Self::PerShard {
                shards,
                call,
                queries,
            } => shards.as_mut().poll(cx).map_ok(|it| queries(it, call)),
        }
    }
}

/// A stream of each shard's id and outcome, from [`ShardSet::read_each`](crate::ShardSet::read_each).
///
/// It reads ahead by at most the set's [concurrency](crate::ShardSet::with_concurrency), and holds
/// no connection while it waits to be polled. Dropping it stops the reads. `F` is the closure of
/// [`per_shard`](crate::ShardSet::per_shard), if it came from that.
#[must_use = "it reads nothing until it is polled"]
pub struct Replies<R, F = ()> {
    /// Present until the shards are known.
    listing: Option<Listing<R, F>>,
    waiting: Queries<R>,
    // As plain futures these would sit on their connections whenever the caller was busy, perhaps
    // waiting for one of those connections itself.
    started: JoinSet<Outcome<R>>,
    concurrency: usize,
}

impl<R: Send + 'static, F> Replies<R, F> {
    pub(super) fn new(listing: Listing<R, F>, concurrency: usize) -> Self {
        Self {
            listing: Some(listing),
            waiting: Box::new(std::iter::empty()),
            started: JoinSet::new(),
            concurrency,
        }
    }

    /// The next shard to have finished, or `None` after the last.
    pub async fn next(&mut self) -> Option<(i16, Result<R, Error>)> {
        StreamExt::next(self).await
    }
}

impl<R: Send + 'static, F> Stream for Replies<R, F> {
    type Item = (i16, Result<R, Error>);

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        if let Some(listing) = &mut this.listing {
            let listed = ready!(listing.poll(cx));
            this.listing = None;
            match listed {
                Ok(queries) => this.waiting = queries,
                Err(error) => return Poll::Ready(Some((0, Err(error)))),
            }
        }
        while this.started.len() < this.concurrency
            && let Some(query) = this.waiting.next()
        {
            this.started.spawn(query.in_current_span());
        }
        Poll::Ready(match ready!(this.started.poll_join_next(cx)) {
            Some(Err(error)) if error.is_panic() => std::panic::resume_unwind(error.into_panic()),
            // A task that did not panic is cancelled only when its runtime stops.
            joined => joined.and_then(Result::ok),
        })
    }
}

impl<R, F> fmt::Debug for Replies<R, F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Replies").finish_non_exhaustive()
    }
}

/// The shards on which [`ShardSet::write_all`](crate::ShardSet::write_all) failed, and those on
/// which it did not. It converts into an [`Error`].
#[derive(Debug)]
pub struct ShardErrors {
    succeeded: Vec<i16>,
    failures: Vec<(i16, Error)>,
    /// The error if the shards could not be listed, so that no shard was called.
    of_set: Option<Error>,
}

impl ShardErrors {
    pub(super) fn new(mut succeeded: Vec<i16>, mut failures: Vec<(i16, Error)>) -> Self {
        succeeded.sort_unstable();
        failures.sort_unstable_by_key(|(id, _)| *id);
        Self {
            succeeded,
            failures,
            of_set: None,
        }
    }

    pub(super) fn of_set(error: Error) -> Self {
        Self {
            of_set: Some(error),
            ..Self::new(Vec::new(), Vec::new())
        }
    }

    /// Each shard that failed, with its error, in order of id.
    pub fn failures(&self) -> &[(i16, Error)] {
        &self.failures
    }

    /// The shards on which the call committed, in order of id.
    pub fn succeeded(&self) -> &[i16] {
        &self.succeeded
    }
}

impl fmt::Display for ShardErrors {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(error) = &self.of_set {
            return error.fmt(f);
        }
        let failed = self.failures.len();
        write!(
            f,
            "{failed} of {} shards failed",
            failed + self.succeeded.len()
        )?;
        (self.failures.iter()).try_for_each(|(_, error)| write!(f, "; {error}"))
    }
}

impl std::error::Error for ShardErrors {}

/// It [may have committed](Error::may_have_committed) if it did, or may have, on any shard.
/// [`Error::downcast_ref`] gives the original.
impl From<ShardErrors> for Error {
    fn from(errors: ShardErrors) -> Self {
        let is_undone = errors.succeeded.is_empty()
            && !errors
                .failures
                .iter()
                .any(|(_, error)| error.may_have_committed());
        Self::other(errors).with_reach(if is_undone {
            Reach::Undone
        } else {
            Reach::Unknown
        })
    }
}
