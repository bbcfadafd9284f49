//! One call on many shards.

use std::borrow::Borrow;
use std::fmt;
use std::sync::Arc;

use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, StreamExt};

use super::replies::{Listing, Queries};
use super::{Call, Endpoint, Replies, RunsOn, Shard, ShardErrors, ShardSet, Tenant};
use crate::base::error::Error;
use crate::mapping::{OwnedReply, Returns};

/// One row of a call's reply.
type Item<C> = <<C as Call>::Reply as Returns>::Item;

type Outcomes<'c, C> = BoxStream<'c, (i16, Result<<C as Call>::Reply, Error>)>;

impl ShardSet {
    /// Runs a call on every shard's read endpoint, and lists the rows in order of shard.
    ///
    /// A call that returns a `Vec<T>`, an `Option<T>` or a `T` gives a `Vec<T>`. The first failure
    /// is that of the whole, and stops the rest.
    pub async fn read_all<C>(&self, call: &C) -> Result<Vec<Item<C>>, Error>
    where
        C: RunsOn<Tenant, Reply: OwnedReply + Send>,
    {
        let shards = self.shards().await?;
        all::<C>(self.run::<C, _>(shards, Shard::reader, &mut |_| call)).await
    }

    /// Runs a call on the read endpoints until one gives a row, and stops the rest.
    ///
    /// A shard's failure matters only if no shard has a row, since it might have had one.
    pub async fn read_first<C>(&self, call: &C) -> Result<Option<Item<C>>, Error>
    where
        C: RunsOn<Tenant, Reply: OwnedReply + Send>,
    {
        let shards = self.shards().await?;
        first::<C>(self.run::<C, _>(shards, Shard::reader, &mut |_| call)).await
    }

    /// Runs a call on every shard's write endpoint, and lists the rows in order of shard.
    ///
    /// Every shard gets its call, whichever others fail. Each commits by itself.
    pub async fn write_all<C>(&self, call: &C) -> Result<Vec<Item<C>>, ShardErrors>
    where
        C: RunsOn<Tenant, Reply: OwnedReply + Send>,
    {
        let shards = self.shards().await.map_err(ShardErrors::of_set)?;
        every::<C>(self.run::<C, _>(shards, Shard::writer, &mut |_| call)).await
    }

    /// Runs a call on every shard's read endpoint, and gives each shard's outcome as it comes.
    ///
    /// It takes the call by value, because shards are read in tasks of their own. If the shards
    /// cannot be listed, it gives that error as shard 0's.
    pub fn read_each<C>(&self, call: C) -> Replies<C::Reply>
    where
        C: RunsOn<Tenant, Reply: OwnedReply + Send + 'static> + Send + 'static,
    {
        let (set, call) = (self.clone(), Arc::new(call));
        let queries = async move {
            let shards = set.shards().await?;
            Ok(queries::<C, _>(shards, &mut |_| call.clone()))
        };
        Replies::new(Listing::OneCall(queries.boxed()), self.concurrency)
    }

    /// Gives each shard parameters of its own. `call` makes them from the shard's id.
    pub fn per_shard<C, F>(&self, call: F) -> PerShard<F>
    where
        C: RunsOn<Tenant>,
        F: FnMut(i16) -> C,
    {
        PerShard {
            shards: self.clone(),
            call,
        }
    }

    fn run<'c, C, B>(
        &self,
        shards: Vec<Shard>,
        endpoint: fn(&Shard) -> Endpoint<Tenant>,
        call: &mut dyn FnMut(i16) -> B,
    ) -> Outcomes<'c, C>
    where
        C: RunsOn<Tenant, Reply: OwnedReply + Send> + 'c,
        B: Borrow<C> + Send + 'c,
    {
        let calls = shards.into_iter();
        let calls =
            Vec::from_iter(calls.map(|shard| (shard.id(), endpoint(&shard), call(shard.id()))));
        let queries = stream::iter(calls).map(query::<C, B>);
        queries.buffer_unordered(self.concurrency).boxed()
    }
}

fn queries<C, B>(shards: Vec<Shard>, call: &mut dyn FnMut(i16) -> B) -> Queries<C::Reply>
where
    C: RunsOn<Tenant, Reply: OwnedReply + Send + 'static> + 'static,
    B: Borrow<C> + Send + 'static,
{
    let calls = shards.into_iter();
    let calls = Vec::from_iter(calls.map(|shard| (shard.id(), shard.reader(), call(shard.id()))));
    Box::new(calls.into_iter().map(|call| query::<C, B>(call).boxed()))
}

/// A shard set with a call for each shard, from [`ShardSet::per_shard`].
#[must_use = "it calls nothing by itself"]
pub struct PerShard<F> {
    shards: ShardSet,
    call: F,
}

impl<C, F> PerShard<F>
where
    C: RunsOn<Tenant, Reply: OwnedReply + Send> + Send,
    F: FnMut(i16) -> C,
{
    /// As [`ShardSet::read_all`].
    pub async fn read_all(mut self) -> Result<Vec<Item<C>>, Error> {
        let shards = self.shards.shards().await?;
        all::<C>(
            self.shards
                .run::<C, C>(shards, Shard::reader, &mut self.call),
        )
        .await
    }

    /// As [`ShardSet::read_first`].
    pub async fn read_first(mut self) -> Result<Option<Item<C>>, Error> {
        let shards = self.shards.shards().await?;
        first::<C>(
            self.shards
                .run::<C, C>(shards, Shard::reader, &mut self.call),
        )
        .await
    }

    /// As [`ShardSet::write_all`].
    pub async fn write_all(mut self) -> Result<Vec<Item<C>>, ShardErrors> {
        let shards = (self.shards.shards().await).map_err(ShardErrors::of_set)?;
        every::<C>(
            self.shards
                .run::<C, C>(shards, Shard::writer, &mut self.call),
        )
        .await
    }

    /// As [`ShardSet::read_each`]. The stream keeps the closure until it knows the shards.
    pub fn read_each(self) -> Replies<C::Reply, F>
    where
        C: 'static,
    {
        let (set, concurrency) = (self.shards.clone(), self.shards.concurrency);
        let listing = Listing::PerShard {
            shards: async move { set.shards().await }.boxed(),
            call: Box::new(self.call),
            queries: |shards, call| queries::<C, C>(shards, call),
        };
        Replies::new(listing, concurrency)
    }
}

impl<F> fmt::Debug for PerShard<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PerShard").field(&self.shards).finish()
    }
}

async fn query<C, B>(
    (id, endpoint, call): (i16, Endpoint<Tenant>, B),
) -> (i16, Result<C::Reply, Error>)
where
    C: RunsOn<Tenant, Reply: OwnedReply>,
    B: Borrow<C>,
{
    let call: &C = call.borrow();
    (id, endpoint.query(call).await)
}

async fn all<C: Call<Reply: Returns>>(
    mut outcomes: Outcomes<'_, C>,
) -> Result<Vec<Item<C>>, Error> {
    let mut replies = Vec::new();
    while let Some((id, outcome)) = outcomes.next().await {
        replies.push((id, outcome?));
    }
    Ok(gather(replies))
}

async fn first<C: Call<Reply: Returns>>(
    mut outcomes: Outcomes<'_, C>,
) -> Result<Option<Item<C>>, Error> {
    let mut failure = None;
    while let Some((id, outcome)) = outcomes.next().await {
        match outcome.map(|reply| gather(vec![(id, reply)]).into_iter().next()) {
            Ok(None) => {}
            Ok(found) => return Ok(found),
            Err(error) => failure = failure.or(Some(error)),
        }
    }
    failure.map_or(Ok(None), Err)
}

async fn every<C: Call<Reply: Returns>>(
    mut outcomes: Outcomes<'_, C>,
) -> Result<Vec<Item<C>>, ShardErrors> {
    let (mut replies, mut failures) = (Vec::new(), Vec::new());
    while let Some((id, outcome)) = outcomes.next().await {
        match outcome {
            Ok(reply) => replies.push((id, reply)),
            Err(error) => failures.push((id, error)),
        }
    }
    if failures.is_empty() {
        return Ok(gather(replies));
    }
    let succeeded = replies.into_iter().map(|(id, _)| id).collect();
    Err(ShardErrors::new(succeeded, failures))
}

fn gather<R: Returns>(mut replies: Vec<(i16, R)>) -> Vec<R::Item> {
    replies.sort_unstable_by_key(|(id, _)| *id);
    let mut all = Vec::new();
    for (_, reply) in replies {
        reply.gather(&mut all);
    }
    all
}
