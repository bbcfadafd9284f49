//! Sends all the statements of a request in one round trip, and reads their replies.

use std::pin::{Pin, pin};

use futures_util::TryStreamExt;
use futures_util::future::{MaybeDone, maybe_done, poll_immediate};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, RowStream};

use super::encode::Param;
use super::prepare::{Command, Prepared};
use super::{Row, failure};
use crate::driver::{self, Origin, Prelude, Receiver, Request};
use crate::error::{Error, Reach};
use crate::mapping::{Form, Plan};

pub(super) struct Outcome {
    pub result: Result<(), Error>,
    /// Whether the connection is left idle, outside any transaction.
    pub drained: bool,
}

/// A command, or a prelude's and a step's joined.
struct Statement<'a> {
    sql: &'a str,
    params: Vec<(&'a (dyn ToSql + Sync), Type)>,
    /// Whose columns its rows hold, in order.
    sources: [Option<Source>; 2],
    /// What to blame for a failure.
    plan: &'static Plan,
}

#[derive(Clone, Copy)]
struct Source {
    origin: Origin,
    plan: &'static Plan,
    command: &'static Command,
}

impl<'a> Statement<'a> {
    fn new(
        sql: &'a str,
        sources: [Option<Source>; 2],
        plan: &'static Plan,
        encoded: &'a [Vec<Param>; 2],
    ) -> Self {
        let params = sources.iter().flatten().flat_map(|source| {
            let types = &Prepared::of(source.plan).param_types;
            let encoded = &encoded[source.origin as usize];
            source
                .command
                .params
                .iter()
                .map(move |&slot| (&encoded[slot] as _, types[slot].clone()))
        });
        Self {
            sql,
            params: params.collect(),
            sources,
            plan,
        }
    }

    fn is_read(&self) -> bool {
        self.sources
            .iter()
            .flatten()
            .any(|source| source.command.set.is_some())
    }
}

/// The statements, and whether they are wrapped in a transaction.
fn statements<'a>(
    request: Request<'_>,
    encoded: &'a [Vec<Param>; 2],
) -> (Vec<Statement<'a>>, bool) {
    let plan = request.step.plan;
    let sources = |origin, plan: &'static Plan| {
        let commands = Prepared::of(plan).commands.iter();
        commands.map(move |command| Source {
            origin,
            plan,
            command,
        })
    };
    let before = request.prelude.map(|prelude| prelude.step().plan);
    let mut sources = before
        .into_iter()
        .flat_map(|before| sources(Origin::Prelude, before))
        .chain(sources(Origin::Step, plan));

    let joined = match (request.prelude, &plan.signature.form) {
        (Some(Prelude::Claim(claim)), Form::Function) => {
            Some(Prepared::of(plan).after_claim(plan, claim.plan))
        }
        (Some(Prelude::Version(version)), Form::Function) if plan.signature.stable => {
            Some(Prepared::of(plan).with_version(plan, version.plan))
        }
        _ => None,
    };
    if let Some(sql) = joined {
        return (
            vec![Statement::new(
                sql,
                [sources.next(), sources.next()],
                plan,
                encoded,
            )],
            false,
        );
    }

    let alone = |source: Source| {
        Statement::new(
            &source.command.sql,
            [Some(source), None],
            source.plan,
            encoded,
        )
    };
    let mut statements: Vec<_> = sources.map(alone).collect();
    let needs_transaction = statements.len() > 1;
    if needs_transaction {
        let begin = match request.prelude {
            // Each query of a volatile routine would otherwise see a moment of its own.
            Some(Prelude::Version(_)) => "BEGIN ISOLATION LEVEL REPEATABLE READ",
            _ => "BEGIN",
        };
        statements.insert(0, Statement::new(begin, [None; 2], plan, encoded));
        statements.push(Statement::new("COMMIT", [None; 2], plan, encoded));
    }
    (statements, needs_transaction)
}

type Reply = Result<Option<RowStream>, tokio_postgres::Error>;

/// The driver queues the whole statement when this is first polled.
async fn send(client: &Client, statement: &Statement<'_>) -> Reply {
    if statement.is_read() {
        client
            .query_typed_raw(statement.sql, statement.params.iter().cloned())
            .await
            .map(Some)
    } else {
        client
            .execute_typed(statement.sql, &statement.params)
            .await
            .map(|_| None)
    }
}

pub(super) async fn run(
    client: &Client,
    request: Request<'_>,
    encoded: &[Vec<Param>; 2],
    money_scale: u8,
    receiver: &mut dyn Receiver,
) -> Outcome {
    let (statements, in_transaction) = statements(request, encoded);
    let mut replies: Vec<Pin<Box<MaybeDone<_>>>> = Vec::with_capacity(statements.len());
    for statement in &statements {
        let mut reply = Box::pin(maybe_done(send(client, statement)));
        poll_immediate(reply.as_mut()).await;
        let failed = matches!(reply.as_mut().output_mut(), Some(Err(_)));
        replies.push(reply);
        if failed {
            // It may never have been sent, and then a COMMIT would commit the others without it.
            break;
        }
    }

    let mut outcome = Outcome {
        result: Ok(()),
        drained: replies.len() == statements.len(),
    };
    for (index, (mut reply, statement)) in replies.into_iter().zip(&statements).enumerate() {
        reply.as_mut().await;
        let read = match reply.as_mut().take_output() {
            Some(Ok(Some(rows))) if outcome.result.is_ok() => {
                deliver(rows, statement, money_scale, receiver).await
            }
            Some(Err(error)) => Err(failure::of_request(&error, statement.plan)),
            _ => Ok(()),
        };
        let Err(mut error) = read else {
            continue;
        };
        if in_transaction && index == 0 && error.reach() == Reach::Undone {
            // Without its BEGIN each statement stood alone, so a retry could not tell what was done.
            error = error.with_reach(Reach::Unknown).with_transient(false);
        }
        outcome.drained &= error.reach() == Reach::Undone;
        outcome.result = outcome.result.and(Err(error));
        if !outcome.drained {
            break;
        }
    }
    outcome
}

async fn deliver(
    rows: RowStream,
    statement: &Statement<'_>,
    money_scale: u8,
    receiver: &mut dyn Receiver,
) -> Result<(), Error> {
    let mut rows = pin!(rows);
    let mut is_first = true;
    let mut give = |source: Source, inner, offset, is_first| {
        let Some((set, columns)) = &source.command.set else {
            return Ok(());
        };
        let row = Row {
            inner,
            columns,
            offset,
            money_scale,
        };
        if is_first {
            row.check_description(source.plan.signature)?;
        }
        receiver.row(source.origin, *set, driver::Row::Postgres(row))
    };
    while let Some(row) = rows
        .try_next()
        .await
        .map_err(|error| failure::of_request(&error, statement.plan))?
    {
        let given = match statement.sources {
            [Some(version), Some(state)] => {
                let found = version
                    .command
                    .set
                    .as_ref()
                    .map_or(0, |(_, columns)| columns.len());
                let version = if is_first {
                    give(version, row.clone(), 0, true)
                } else {
                    Ok(())
                };
                match row.try_get(found) {
                    Ok(Some(true)) => version.and_then(|()| give(state, row, found + 1, is_first)),
                    _ => version,
                }
            }
            [Some(source), None] => give(source, row, 0, is_first),
            _ => Ok(()),
        };
        // The statement runs on, whatever is made of its rows.
        given.map_err(|error: Error| error.with_reach(Reach::Unknown))?;
        is_first = false;
    }
    Ok(())
}
