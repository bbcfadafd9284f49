//! PostgreSQL, through `tokio-postgres`.
//!
//! Unless `MaxAutoPrepare` asks for names, statements are unnamed, so nothing outlives a
//! transaction and a pooler may sit in between.

mod backend_pid;
#[cfg(feature = "storage")]
pub(super) mod compared;
mod connect;
mod copy;
mod decode;
mod encode;
mod failure;
#[cfg(feature = "migrate")]
mod pinning;
mod pipeline;
mod prepare;
mod reset;
mod row;
#[cfg(feature = "migrate")]
mod script;
mod search_path;
mod session;
mod socket;
mod statement_cache;
mod syncs;
mod text;
mod tls;
mod type_lookup;
mod wire;

use std::net::SocketAddr;
use std::sync::Arc;

use tokio::task::JoinHandle;
use tokio_postgres::Client;

pub(crate) use row::Row;

use super::{Others, Prelude, Request, RowSink, drift};
use crate::base::error::{Error, ErrorKind, Reach};
use crate::mapping::Form;
use encode::{Encoder, Param};
use pipeline::Pipeline;
use prepare::Prepared;
use reset::Reset;
use search_path::OwnPath;
use statement_cache::StatementCache;
use tls::Tls;
use type_lookup::TypeLookups;

/// A statement of that name does not exist.
const NO_SUCH_STATEMENT: &str = "26000";

/// The errors of a named statement that is gone, whose result has changed its shape, or which has a
/// parameter of a type that has since been dropped or renamed.
const STALE_STATEMENT: [&str; 7] = [
    NO_SUCH_STATEMENT,
    "0A000",
    failure::INTERNAL,
    "42704",
    "42804",
    "42846",
    "42883",
];

/// The server may have been demoted in a failover, which only a new connection would follow.
const READ_ONLY: &str = "25006";

/// A column, constraint or table that a routine's body names is missing or of another type.
const OUTDATED: [&str; 4] = ["42703", "42704", "42804", "42P01"];

pub(crate) struct Connection {
    client: Client,
    /// The task that owns the socket.
    task: Option<JoinHandle<Result<(), tokio_postgres::Error>>>,
    /// Where and how to send a cancellation.
    peer: Option<SocketAddr>,
    tls: Arc<Tls>,
    /// Set while a request runs, and left set if it did not run to its end.
    busy: bool,
    is_read_only: bool,
    transaction: Transaction,
    reset: Reset,
    #[cfg(feature = "migrate")]
    pinned: Option<Pinned>,
    /// Whether a call may have left something in the session.
    needs_reset: bool,
    /// The session's own search path, read when a call first depends on it.
    own_path: Option<OwnPath>,
    /// The parameters of the prelude, the step and its others. The memory of the first two is reused.
    params: Vec<Vec<Param>>,
    /// How many digits of `money` follow the point, which depends on the server's locale.
    money_scale: Option<u8>,
    types: TypeLookups,
    named: StatementCache,
}

/// The session that a connection is keeping behind a pooler.
#[cfg(feature = "migrate")]
#[derive(Clone, Copy)]
struct Pinned {
    pid: i32,
    /// Whether the open transaction is the placeholder, and not the caller's.
    is_placeholder: bool,
    /// Whether a statement has failed outside a transaction, which ends the session.
    has_ended: bool,
}

/// Whose transaction may be open.
#[derive(Clone, Copy, Default, PartialEq)]
enum Transaction {
    #[default]
    None,
    Request,
    Caller,
}

impl Connection {
    pub fn is_reusable(&self) -> bool {
        !self.busy
            && !self.is_read_only
            && self.transaction == Transaction::None
            && !self.needs_reset
            && !self.types.is_interrupted()
            && !self.client.is_closed()
    }

    pub async fn run(
        &mut self,
        request: Request<'_>,
        receiver: &mut (impl RowSink<Row> + ?Sized),
    ) -> Result<(), Error> {
        let plan = request.step.plan;
        for step in request.steps() {
            let prepared = Prepared::of(step.plan);
            if (prepared.uses_money && self.money_scale.is_none()) || self.types.lacks(prepared) {
                let learnt = Box::pin(self.learn_for(prepared)).await;
                learnt.map_err(|error| type_lookup::failure(error, step.plan))?;
            }
        }

        let money_scale = self.money_scale.unwrap_or_default();
        let steps = [request.prelude.map(Prelude::step)].into_iter();
        (self.params).resize_with(2 + request.others.steps().len(), Vec::new);
        let steps = steps.chain(request.steps().map(Some));
        for (call, (step, params)) in steps.zip(&mut self.params).enumerate() {
            if let Some(step) = step {
                let encoder = &mut Encoder::new(step.plan, params, money_scale);
                (step.bind(request.shard, encoder))
                    .map_err(|error| error.with_step(call.saturating_sub(1)))?;
            }
        }

        let (mut may_rename, mut may_reread) = (true, true);
        let result = loop {
            let error = match self.send(request, receiver).await {
                // Retry once: a routine that waited for a migration's locks ran its old body.
                Err(error)
                    if error.kind() == ErrorKind::Server
                        && error.code().is_some_and(|code| OUTDATED.contains(&code))
                        && error.reach() == Reach::Undone
                        && self.is_reusable()
                        && std::mem::take(&mut may_reread)
                        && receiver.restart() =>
                {
                    continue;
                }
                Err(error)
                    if error
                        .code()
                        .is_some_and(|code| STALE_STATEMENT.contains(&code)) =>
                {
                    error
                }
                result => break result,
            };
            let is_stale = self.named.clear();
            self.types.forget();
            if !is_stale && error.code() == Some(NO_SUCH_STATEMENT) && self.types.has_looked_up() {
                // The driver tried a lookup that no script foresaw, while the request ran on.
                let drift = drift(plan.signature, "a column is of another type");
                break Err(drift.with_reach(Reach::Unknown));
            }
            let is_undone = error.reach() == Reach::Undone && self.is_reusable();
            if !(is_stale && is_undone && std::mem::take(&mut may_rename) && receiver.restart()) {
                break Err(error);
            }
        };
        self.is_read_only |= matches!(&result, Err(error) if error.code() == Some(READ_ONLY));
        self.params.truncate(2);
        self.params.shrink_to(64);
        self.params
            .iter_mut()
            .flatten()
            .for_each(Param::release_if_large);
        result
    }

    async fn send(
        &mut self,
        request: Request<'_>,
        receiver: &mut (impl RowSink<Row> + ?Sized),
    ) -> Result<(), Error> {
        let before = self.transaction;
        let path = match request.others {
            Others::Batch(_) => request.step.plan.signature.search_path,
            // Each of its steps sets its own.
            Others::Sequence(_) => "",
        };
        if !path.is_empty() && self.own_path.is_none() && before == Transaction::None {
            // A round trip of its own: behind a pooler, nothing may wait behind a finished request.
            self.busy = true;
            self.own_path = Box::pin(OwnPath::learn(&self.client)).await.ok();
            if self.client.is_closed() {
                let error = Error::new(ErrorKind::Unavailable, "connection closed");
                return Err(error.with_transient(true).with_reach(Reach::Unsent));
            }
        }
        // An earlier call of a caller's transaction may have changed the session's own.
        let has_path = path.is_empty()
            || (before == Transaction::None
                && (self.own_path.as_ref()).is_some_and(|own| own.starts_with(path)));
        let mut pipeline = Pipeline::new(request, before == Transaction::Caller, !has_path);
        self.busy = true;
        // A command may need what an earlier one creates, and then it can only go unnamed.
        // The same goes for one that would be prepared before its search path is set.
        if self.named.is_on()
            && (has_path || !matches!(request.step.plan.signature.form, Form::Statements(_)))
            && let Err(error) = pipeline
                .name(&self.client, &mut self.named, &self.params)
                .await
            && (before == Transaction::Caller || self.client.is_closed())
        {
            return Err(failure::of_request(error, request.step.plan).with_reach(Reach::Unsent));
        }
        if pipeline.is_wrapped() {
            self.transaction = Transaction::Request;
        }
        self.needs_reset |= request.changes_session() || pipeline.resets();
        let money_scale = self.money_scale.unwrap_or_default();
        let session = (&self.client, &self.reset);
        let outcome = (pipeline.run(session, &self.params, money_scale, receiver)).await;
        if outcome.drained {
            (self.busy, self.transaction) = (false, before);
            self.needs_reset &= !outcome.is_reset;
        }
        outcome.result
    }

    async fn learn_for(
        &mut self,
        prepared: &'static Prepared,
    ) -> Result<(), tokio_postgres::Error> {
        self.busy = true;
        if prepared.uses_money {
            self.learn_money_scale().await?;
        }
        let in_transaction = self.transaction == Transaction::Caller;
        (self
            .types
            .learn(&self.client, prepared, self.named.is_on(), in_transaction))
        .await?;
        self.busy = false;
        Ok(())
    }

    async fn learn_money_scale(&mut self) -> Result<u8, tokio_postgres::Error> {
        if let Some(scale) = self.money_scale {
            return Ok(scale);
        }
        let sql = "SELECT scale(0::money::numeric)::\"char\"";
        let scale: i8 = self.client.query_typed_one(sql, &[]).await?.try_get(0)?;
        Ok(*self.money_scale.insert(scale.unsigned_abs()))
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // An idle connection's task sends `Terminate` and ends. A busy one's would wait for its reply.
        if let Some(task) = self.task.take().filter(|_| self.busy) {
            task.abort();
        }
    }
}
