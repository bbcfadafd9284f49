//! Sends all the statements of a request in one round trip, and reads their replies.

use std::pin::{Pin, pin};
use std::sync::LazyLock;

use futures_util::future::{MaybeDone, maybe_done};
use futures_util::{FutureExt, TryStreamExt};
use tokio_postgres::types::{ToSql, Type};
use tokio_postgres::{Client, RowStream};

use super::encode::Param;
use super::prepare::{Command, Prepared};
use super::reset::{End, REOPEN, Reset};
use super::statement_cache::StatementCache;
use super::{Row, failure, search_path};
use crate::base::error::{Error, Reach};
use crate::driver::request::BATCH_LOCK_WAIT_MS;
use crate::driver::{Origin, Others, Prelude, Request, RowSink};
use crate::mapping::{Form, Plan};

pub(super) struct Outcome {
    pub result: Result<(), Error>,
    /// Whether nothing of the request is left running or open.
    pub drained: bool,
    pub is_reset: bool,
}

/// A command of a plan, or one of our own.
pub(super) struct Statement {
    sql: &'static str,
    source: Option<Source>,
    /// The plan that an error names.
    plan: &'static Plan,
    named: Option<tokio_postgres::Statement>,
    /// Whether its one parameter is the plan's search path.
    takes_path: bool,
}

#[derive(Clone, Copy)]
struct Source {
    origin: Origin,
    /// Which of the request's calls it is of: the prelude, the step, then its others.
    call: usize,
    command: &'static Command,
    /// False if it would be prepared before its search path is set.
    can_be_named: bool,
}

type Params<'a> = Vec<(&'a (dyn ToSql + Sync), Type)>;

impl Statement {
    fn new(sql: &'static str, source: Option<Source>, plan: &'static Plan) -> Self {
        Self {
            sql,
            source,
            plan,
            named: None,
            takes_path: false,
        }
    }

    fn of_path(sql: &'static str, plan: &'static Plan) -> Self {
        Self {
            takes_path: true,
            ..Self::new(sql, None, plan)
        }
    }

    fn params<'a>(&self, encoded: &'a [Vec<Param>]) -> Params<'a> {
        if self.takes_path {
            return vec![(&self.plan.signature.search_path, Type::TEXT)];
        }
        let Some(source) = self.source else {
            return Vec::new();
        };
        let (types, encoded) = (&Prepared::of(self.plan).param_types, &encoded[source.call]);
        let slots = source.command.params.iter();
        Vec::from_iter(slots.map(|&slot| (&encoded[slot] as _, types[slot].clone())))
    }

    fn is_read(&self) -> bool {
        (self.source).is_some_and(|source| source.command.set.is_some())
    }
}

pub(super) enum Pipeline {
    One(Statement),
    Many(Many),
}

pub(super) struct Many {
    statements: Vec<Statement>,
    /// Whether the first begins a transaction. The last commits it, or else the reset does.
    wrapped: bool,
    /// Whether the session is reset after them.
    resets: bool,
}

/// The statements of the request's prelude, its step and its others.
fn statements(request: Request<'_>) -> impl Iterator<Item = Statement> {
    let is_sequence = matches!(request.others, Others::Sequence(_));
    let prelude = request
        .prelude
        .map(|it| (Origin::Prelude, 0, it.step().plan));
    let steps = request.steps().zip(1..).map(move |(step, call)| {
        let origin = match is_sequence && call > 1 {
            true => Origin::Other(call - 2),
            false => Origin::Step,
        };
        (origin, call, step.plan)
    });
    let calls = prelude.into_iter().chain(steps);
    calls.flat_map(move |(origin, call, plan)| {
        let sets_path = is_sequence && !plan.signature.search_path.is_empty();
        let path = |sql| sets_path.then(|| Statement::of_path(sql, plan));
        let commands = Prepared::of(plan).commands.iter().map(move |command| {
            let source = Source {
                origin,
                call,
                command,
                can_be_named: !(sets_path && matches!(plan.signature.form, Form::Statements(_))),
            };
            Statement::new(&command.sql, Some(source), plan)
        });
        (path(search_path::SET_LOCAL).into_iter())
            .chain(commands)
            .chain(path(search_path::RESTORE))
    })
}

impl Pipeline {
    pub fn new(request: Request<'_>, in_transaction: bool, sets_path: bool) -> Self {
        static LIMIT_LOCKS: LazyLock<String> =
            LazyLock::new(|| format!("SET LOCAL lock_timeout = {BATCH_LOCK_WAIT_MS}"));

        let plan = request.step.plan;
        let changes_session = request.changes_session() && !in_transaction;
        let mut own = statements(request).peekable();
        let first = own.next();
        let is_on_snapshot = request.steps().any(|step| step.plan.is_on_snapshot);
        let is_alone = own.peek().is_none() && !is_on_snapshot;
        let first = match first {
            Some(only) if is_alone && !changes_session && !sets_path => return Self::One(only),
            first => first,
        };

        // A procedure cannot commit inside a transaction of ours.
        let stands_alone = is_alone && plan.signature.may_commit && !in_transaction;
        let wrapped = !in_transaction && !stands_alone;
        let resets = changes_session || stands_alone;
        let begin = match request.prelude {
            // Each query of a volatile routine would otherwise see a moment of its own.
            Some(Prelude::Version(_)) => "BEGIN ISOLATION LEVEL REPEATABLE READ",
            _ if is_on_snapshot => "BEGIN ISOLATION LEVEL REPEATABLE READ",
            _ => "BEGIN",
        };
        let control = |sql| wrapped.then(|| Statement::new(sql, None, plan));
        // These share the procedure's `Sync`, and keep the session from being idle before its reset.
        let around = |sql, is_needed: bool| {
            (stands_alone && is_needed).then(|| Statement::new(sql, None, plan))
        };
        let path = |sql| sets_path.then(|| Statement::of_path(sql, plan));
        let statements = (control(begin).into_iter())
            .chain(
                control(&LIMIT_LOCKS).filter(|_| matches!(request.others, Others::Batch([_, ..]))),
            )
            .chain(around("BEGIN", sets_path))
            .chain(path(match stands_alone {
                true => search_path::SET,
                false => search_path::SET_LOCAL,
            }))
            .chain(around("COMMIT", sets_path))
            .chain(first.into_iter().chain(own))
            .chain(REOPEN.into_iter().filter_map(|sql| around(sql, true)))
            .chain(path(search_path::RESTORE).filter(|_| in_transaction))
            .chain(control("COMMIT").filter(|_| !resets));
        Self::Many(Many {
            statements: statements.collect(),
            wrapped,
            resets,
        })
    }

    pub fn is_wrapped(&self) -> bool {
        matches!(self, Self::Many(Many { wrapped: true, .. }))
    }

    pub fn resets(&self) -> bool {
        matches!(self, Self::Many(Many { resets: true, .. }))
    }

    /// Gives the statements names. After an error, the rest go without.
    pub async fn name(
        &mut self,
        client: &Client,
        named: &mut StatementCache,
        encoded: &[Vec<Param>],
    ) -> Result<(), tokio_postgres::Error> {
        let statements = match self {
            Self::One(statement) => std::slice::from_mut(statement),
            Self::Many(many) => &mut many.statements,
        };
        for statement in statements {
            if !statement.source.is_some_and(|it| it.can_be_named) {
                continue;
            }
            statement.named = named.get(statement.sql);
            if statement.named.is_none() {
                let types = Vec::from_iter(statement.params(encoded).into_iter().map(|it| it.1));
                let prepared = Box::pin(client.prepare_typed(statement.sql, &types)).await?;
                named.insert(statement.sql, prepared.clone());
                statement.named = Some(prepared);
            }
        }
        Ok(())
    }

    pub async fn run(
        &self,
        session @ (client, _): (&Client, &Reset),
        encoded: &[Vec<Param>],
        money_scale: u8,
        receiver: &mut (impl RowSink<Row> + ?Sized),
    ) -> Outcome {
        let statement = match self {
            Self::One(statement) => statement,
            Self::Many(many) => {
                return Box::pin(run_all(many, session, encoded, money_scale, receiver)).await;
            }
        };
        let result = match send(client, statement, encoded).await {
            Ok(Some(rows)) => deliver(rows, statement, money_scale, receiver).await,
            Ok(None) => Ok(()),
            Err(error) => Err(failure::of_request(error, statement.plan)),
        };
        Outcome {
            drained: !matches!(&result, Err(error) if error.reach() != Reach::Undone),
            result,
            is_reset: false,
        }
    }
}

type Reply = Result<Option<RowStream>, tokio_postgres::Error>;

/// The driver queues the whole statement when this is first polled.
async fn send(client: &Client, statement: &Statement, encoded: &[Vec<Param>]) -> Reply {
    let (sql, params) = (statement.sql, statement.params(encoded));
    match (&statement.named, statement.is_read()) {
        (None, true) => client.query_typed_raw(sql, params).await.map(Some),
        (None, false) => client.execute_typed(sql, &params).await.map(|_| None),
        (Some(named), true) => client.query_raw(named, untyped(params)).await.map(Some),
        (Some(named), false) => (client.execute_raw(named, untyped(params)).await).map(|_| None),
    }
}

fn untyped(params: Params<'_>) -> Vec<&(dyn ToSql + Sync)> {
    params.into_iter().map(|(value, _)| value).collect()
}

async fn run_all(
    many: &Many,
    (client, reset): (&Client, &Reset),
    encoded: &[Vec<Param>],
    money_scale: u8,
    receiver: &mut (impl RowSink<Row> + ?Sized),
) -> Outcome {
    let (statements, wrapped) = (&many.statements, many.wrapped);
    let end = if wrapped { End::Commit } else { End::Reopened };
    let mut resetting = pin!(maybe_done(reset.after(end, client)));
    let mut replies: Vec<Pin<Box<MaybeDone<_>>>> = Vec::with_capacity(statements.len());
    let mut failed = false;
    {
        let _held = many.resets.then(|| reset.hold_back());
        for statement in statements {
            let mut reply = Box::pin(maybe_done(send(client, statement, encoded)));
            reply.as_mut().now_or_never();
            failed = matches!(reply.as_mut().output_mut(), Some(Err(_)));
            replies.push(reply);
            if failed {
                // This statement may not have been sent, and a COMMIT would commit the others without it.
                break;
            }
        }
        if many.resets && !wrapped {
            let queued = replies.len() - usize::from(failed);
            reset.syncs.join(queued.saturating_sub(1));
        }
        if many.resets && !failed {
            resetting.as_mut().now_or_never();
        }
    }

    let mut outcome = Outcome {
        result: Ok(()),
        drained: replies.len() == statements.len() && !(many.resets && failed),
        is_reset: false,
    };
    for (index, (mut reply, statement)) in replies.into_iter().zip(statements).enumerate() {
        reply.as_mut().await;
        let read = match reply.as_mut().take_output() {
            Some(Ok(Some(rows))) if outcome.result.is_ok() => {
                deliver(rows, statement, money_scale, receiver).await
            }
            Some(Err(error)) => Err(failure::of_request(error, statement.plan)),
            _ => Ok(()),
        };
        let Err(mut error) = read else {
            continue;
        };
        if let Some(step) = statement.source.and_then(|it| it.call.checked_sub(1)) {
            error = error.with_step(step);
        }
        if wrapped && index == 0 && error.reach() == Reach::Undone {
            // Without its BEGIN each statement stood alone, so a retry could not tell what was done.
            error = error.with_reach(Reach::Unknown).with_transient(false);
        }
        outcome.drained &= error.reach() == Reach::Undone;
        outcome.result = outcome.result.and(Err(error));
        if !outcome.drained {
            break;
        }
    }
    if let (true, Some(last)) = (many.resets && outcome.drained, statements.last()) {
        resetting.as_mut().await;
        match resetting.take_output() {
            Some(Err(error)) => {
                let error = failure::of_request(error, last.plan);
                outcome.drained = error.reach() == Reach::Undone;
                outcome.result = outcome.result.and(Err(error));
            }
            is_reset => outcome.is_reset = matches!(is_reset, Some(Ok(true))),
        }
    }
    outcome
}

async fn deliver(
    rows: RowStream,
    statement: &Statement,
    money_scale: u8,
    receiver: &mut (impl RowSink<Row> + ?Sized),
) -> Result<(), Error> {
    let mut rows = pin!(rows);
    let mut is_first = true;
    while let Some(inner) = rows
        .try_next()
        .await
        .map_err(|error| failure::of_request(error, statement.plan))?
    {
        let Some((source, (set, columns))) = statement
            .source
            .and_then(|it| Some((it, it.command.set.as_ref()?)))
        else {
            continue;
        };
        let row = Row {
            inner,
            columns,
            money_scale,
        };
        let checked = match std::mem::take(&mut is_first) {
            true => row.check_description(statement.plan.signature),
            false => Ok(()),
        };
        let given = checked.and_then(|()| receiver.take(source.origin, *set, row));
        // The server finishes the statement even if its rows are refused here, so it may commit.
        given.map_err(|error| error.with_reach(Reach::Unknown))?;
    }
    Ok(())
}
