//! PostgreSQL, through `tokio-postgres`.
//!
//! Statements are unnamed, so nothing outlives a transaction and a pooler may sit in between.

mod connect;
mod decode;
mod encode;
mod failure;
mod pipeline;
mod prepare;
mod row;
mod wire;

use std::collections::HashSet;

use tokio::task::AbortHandle;
use tokio_postgres::Client;

pub(crate) use row::Row;

use super::{Prelude, Receiver, Request};
use crate::error::{Error, Reach};
use encode::{Encoder, Param};
use prepare::Prepared;

pub(crate) struct Connection {
    client: Client,
    /// The task that owns the socket.
    task: AbortHandle,
    /// Set while a request runs, and left set if it did not run to its end.
    busy: bool,
    /// The parameters of the prelude and of the step. Their memory is reused.
    params: [Vec<Param>; 2],
    /// How many digits of `money` follow the point, which depends on the server's locale.
    money_scale: Option<u8>,
    /// The queries that have taught the driver this database's own types.
    known_types: HashSet<&'static str>,
}

impl Connection {
    pub fn is_reusable(&self) -> bool {
        !self.busy && !self.client.is_closed()
    }

    pub async fn run(
        &mut self,
        request: Request<'_>,
        receiver: &mut dyn Receiver,
    ) -> Result<(), Error> {
        self.busy = true;
        let learnt = self.learn_for(Prepared::of(request.step.plan)).await;
        learnt.map_err(|error| {
            failure::of_request(&error, request.step.plan).with_reach(Reach::Unsent)
        })?;
        self.busy = false;

        let money_scale = self.money_scale.unwrap_or_default();
        let steps = [request.prelude.map(Prelude::step), Some(request.step)];
        for (step, params) in steps.into_iter().zip(&mut self.params) {
            if let Some(step) = step {
                step.bind(
                    request.shard,
                    &mut Encoder::new(step.plan, params, money_scale),
                )?;
            }
        }

        self.busy = true;
        let outcome =
            pipeline::run(&self.client, request, &self.params, money_scale, receiver).await;
        self.busy = !outcome.drained;
        self.params
            .iter_mut()
            .flatten()
            .for_each(Param::release_if_large);
        outcome.result
    }

    async fn learn_for(
        &mut self,
        prepared: &'static Prepared,
    ) -> Result<(), tokio_postgres::Error> {
        if prepared.uses_money && self.money_scale.is_none() {
            let sql = "SELECT scale(0::money::numeric)::\"char\"";
            let scale: i8 = self.client.query_typed_one(sql, &[]).await?.try_get(0)?;
            self.money_scale = Some(scale.unsigned_abs());
        }
        // The driver looks a type up when it first meets one, and that lookup would wait for ever
        // behind the unread rows of the result that needs it.
        if let Some(sql) = prepared.type_lookup.as_deref()
            && !self.known_types.contains(sql)
        {
            self.client.query_typed(sql, &[]).await?;
            self.known_types.insert(sql);
        }
        Ok(())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // An idle connection says goodbye by itself. A busy one would wait for its reply first.
        if self.busy {
            self.task.abort();
        }
    }
}
