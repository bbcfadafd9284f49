//! Runs calls.

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

use argentsea_catalog::Dialect;

use super::receivers::{Collector, Discard, Visitor};
use super::{Call, RunsOn};
use crate::base::error::{Error, Reach};
use crate::driver::{Buffered, Receiver, Sets, Step, read_error};
use crate::exec::{Destination, Link, Locator, Repeat};
use crate::mapping::{OwnedReply, Plan, Reader, RowList, ValueError};

/// A database's two endpoints.
#[derive(Clone)]
pub(crate) struct Links {
    pub read: Arc<Link>,
    pub write: Arc<Link>,
}

impl Links {
    pub(super) fn new(
        destination: &Destination,
        dialect: Dialect,
        locator: Option<&Arc<dyn Locator>>,
    ) -> Self {
        let [read, write] = Link::pair(destination, dialect, locator);
        Self { read, write }
    }

    /// Whether they have a route, or another holder.
    pub(super) fn is_in_use(&self) -> bool {
        let is_shared = |link| Arc::strong_count(link) > 1;
        is_shared(&self.read) || is_shared(&self.write) || self.write.route().is_some()
    }
}

impl fmt::Debug for Links {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.write.destination)
    }
}

/// The read or the write endpoint of a [`Database`](crate::Database) or a [`Shard`](crate::Shard).
///
/// Calls are retried after a transient error. One that may have arrived is retried only if the
/// scripts show that it only reads, or it is marked `idempotent`.
pub struct Endpoint<Scope> {
    pub(crate) link: Arc<Link>,
    is_reader: bool,
    scope: PhantomData<fn() -> Scope>,
}

impl<Scope> Endpoint<Scope> {
    pub(super) fn reader(links: &Links) -> Self {
        Self {
            link: links.read.clone(),
            is_reader: true,
            scope: PhantomData,
        }
    }

    pub(super) fn writer(links: &Links) -> Self {
        Self::on(links.write.clone())
    }

    pub(crate) fn on(link: Arc<Link>) -> Self {
        Self {
            link,
            is_reader: false,
            scope: PhantomData,
        }
    }

    /// Runs a call and returns its reply.
    pub async fn query<C>(&self, call: &C) -> Result<C::Reply, Error>
    where
        C: RunsOn<Scope, Reply: OwnedReply>,
    {
        let plan = self.plan::<C>()?;
        let Some(mut collector) = Collector::new(plan, self.link.shard()) else {
            let (plan, rows) = self.fetch(call).await?;
            return self.read(plan, &rows, C::Reply::receive);
        };
        self.run(plan, call, &mut collector).await?;
        (collector.reply).map_err(|error| self.unreadable(plan, error))
    }

    /// Runs a call and puts its reply in `reply`, reusing the memory of the lists and strings there.
    ///
    /// After an error, `reply` may hold some of the new values.
    pub async fn query_into<C>(&self, call: &C, reply: &mut C::Reply) -> Result<(), Error>
    where
        C: RunsOn<Scope, Reply: OwnedReply>,
    {
        let (plan, rows) = self.fetch(call).await?;
        self.read(plan, &rows, |reader| reply.receive_into(reader))
    }

    /// Runs a call and discards its reply.
    pub async fn execute<C: RunsOn<Scope>>(&self, call: &C) -> Result<(), Error> {
        self.run(self.plan::<C>()?, call, &mut Discard).await
    }

    /// Runs a call against another routine that has the same parameters and result.
    #[cfg(feature = "cluster")]
    pub(crate) async fn query_as<C>(&self, routine: &str, call: &C) -> Result<C::Reply, Error>
    where
        C: RunsOn<Scope, Reply: OwnedReply>,
    {
        let plan = self.plan::<C>()?.renamed(routine)?;
        let mut rows = Buffered::default();
        self.run(plan, call, &mut rows).await?;
        self.read(plan, &rows.step, C::Reply::receive)
    }

    /// Runs a call that returns a `Vec`, and visits each row as it arrives. The row's fields may
    /// borrow from it as `&str` and `&[u8]`.
    ///
    /// Once a row has been visited, the call is not retried.
    pub async fn for_each<C, F>(&self, call: &C, visit: F) -> Result<(), Error>
    where
        C: RunsOn<Scope, Reply: RowList>,
        F: for<'r> FnMut(<C::Reply as RowList>::Row<'r>) + Send,
    {
        let plan = self.plan::<C>()?;
        let mut visitor = Visitor::<C::Reply, F>::new(plan, self.link.shard(), visit);
        self.run(plan, call, &mut visitor).await
    }

    pub(super) fn plan<C: Call>(&self) -> Result<&'static Plan, Error> {
        self.link.plan(C::operation(), C::SHAPE.name)
    }

    async fn fetch<C: Call>(&self, call: &C) -> Result<(&'static Plan, Sets), Error> {
        let plan = self.plan::<C>()?;
        let mut rows = Buffered::default();
        self.run(plan, call, &mut rows).await?;
        Ok((plan, rows.step))
    }

    async fn run<C: Call>(
        &self,
        plan: &'static Plan,
        call: &C,
        receiver: &mut dyn Receiver,
    ) -> Result<(), Error> {
        let repeat = Repeat {
            is_safe: plan.signature.read_only || C::IDEMPOTENT[self.link.dialect() as usize],
            may_write: !plan.signature.read_only,
        };
        self.link
            .run(None, Step { plan, params: call }, repeat, receiver)
            .await
    }

    pub(super) fn read<T>(
        &self,
        plan: &'static Plan,
        rows: &Sets,
        read: impl FnOnce(&mut Reader<'_, '_>) -> Result<T, ValueError>,
    ) -> Result<T, Error> {
        let mut reader = Reader::new(plan, rows, self.link.shard());
        read(&mut reader).map_err(|cause| self.unreadable(plan, read_error(plan, &reader, cause)))
    }

    /// The routine has run, even though its reply cannot be read.
    fn unreadable(&self, plan: &Plan, error: Error) -> Error {
        let reach = match plan.signature.read_only {
            true => Reach::Undone,
            false => Reach::Unknown,
        };
        error.with_reach(reach).with_context(&self.link.destination)
    }
}

impl<Scope> Clone for Endpoint<Scope> {
    fn clone(&self) -> Self {
        Self {
            link: self.link.clone(),
            ..*self
        }
    }
}

impl<Scope> fmt::Debug for Endpoint<Scope> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let role = if self.is_reader { "reader" } else { "writer" };
        write!(f, "Endpoint({role} of {})", self.link.destination)
    }
}
