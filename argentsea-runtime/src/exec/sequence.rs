//! Several statements in one transaction, which are timed and retried as one call.

use std::time::Duration;

use argentsea_catalog::Dialect;

use super::lease::Lease;
use super::link::Attempt;
use super::telemetry::Activity;
use super::{Link, Repeat, within};
use crate::base::error::{Error, Reach};
use crate::driver::{Buffered, Connection, Isolation, Others, Prelude, Request, Sets, Step};
use crate::mapping::{Bind, Plan};

/// Looks at a statement's rows, and can refuse to go on.
pub(crate) type Check<'a> = Box<dyn Fn(&Sets) -> Result<(), Error> + Send + Sync + 'a>;

/// A routine with parameters that it owns.
pub(crate) struct Statement<'a> {
    plan: &'static Plan,
    params: Box<dyn Bind + Send + 'a>,
    /// Goes before it in the same request. Only a statement with a check has one.
    pub claim: Option<Box<Self>>,
    /// With one of these, each statement is a round trip, and all see one moment.
    pub check: Option<Check<'a>>,
    /// Whether deferred triggers run before it. Only for a statement with a check.
    pub follows_deferred: bool,
}

impl<'a> Statement<'a> {
    pub fn new(plan: &'static Plan, params: impl Bind + Send + 'a) -> Self {
        Self {
            plan,
            params: Box::new(params),
            claim: None,
            check: None,
            follows_deferred: false,
        }
    }

    fn step(&self) -> Step<'_> {
        Step {
            plan: self.plan,
            params: &*self.params,
        }
    }
}

/// What telemetry calls a sequence.
pub(crate) enum Title<'a> {
    Command(&'static str),
    Like(Step<'a>),
}

impl Link {
    /// Runs the statements in one transaction, and returns the rows of each. An error says
    /// [which one](Error::step) failed.
    pub async fn run_sequence(
        &self,
        title: Title<'_>,
        repeat: Repeat,
        statements: &[Statement<'_>],
    ) -> Result<Vec<Sets>, Error> {
        let activity = match title {
            Title::Command(name) => Activity::command(name),
            Title::Like(step) => Activity::of(step, repeat.may_write),
        };
        let sequence = Sequence {
            statements,
            dialect: self.dialect(),
            shard: self.shard(),
        };
        self.call(activity, repeat, sequence).await
    }
}

struct Sequence<'s, 'a> {
    statements: &'s [Statement<'a>],
    dialect: Dialect,
    shard: Option<i16>,
}

impl Sequence<'_, '_> {
    async fn run(&self, connection: &mut Connection) -> Result<Vec<Sets>, Error> {
        let has_checks = self.statements.iter().any(|it| it.check.is_some());
        if self.dialect == Dialect::Postgres && !has_checks {
            return self.run_at_once(connection).await;
        }
        let rows = self.run_in_turn(connection, has_checks).await;
        let rows = rows.map_err(|error| match error.code() {
            // The server knows more: a routine may have ended the transaction itself.
            Some(_) => error,
            None => error.with_reach(Reach::Undone),
        })?;
        connection.end(true).await.map(|()| rows)
    }

    async fn run_at_once(&self, connection: &mut Connection) -> Result<Vec<Sets>, Error> {
        let steps = Vec::from_iter(self.statements.iter().map(Statement::step));
        let Some((&first, others)) = steps.split_first() else {
            return Ok(Vec::new());
        };
        let request = Request {
            others: Others::Sequence(others),
            ..Request::new(None, first, self.shard)
        };
        let mut rows = Buffered::default();
        connection.run(request, &mut rows).await?;
        rows.others.resize_with(others.len(), Sets::default);
        rows.others.insert(0, rows.step);
        Ok(rows.others)
    }

    /// Leaves the transaction open. After an error, the lease rolls it back.
    async fn run_in_turn(
        &self,
        connection: &mut Connection,
        has_checks: bool,
    ) -> Result<Vec<Sets>, Error> {
        // PostgreSQL refuses to change what has changed since the snapshot. SQL Server keeps what
        // was read locked, the gaps too.
        let isolation = has_checks.then_some(match self.dialect {
            Dialect::Postgres => Isolation::RepeatableRead,
            Dialect::SqlServer => Isolation::Serializable,
        });
        connection.begin(isolation).await?;
        let mut all = Vec::with_capacity(self.statements.len());
        for (index, statement) in self.statements.iter().enumerate() {
            let rows = self.run_one(connection, statement).await;
            all.push(rows.map_err(|error| error.with_step(index))?);
        }
        Ok(all)
    }

    async fn run_one(
        &self,
        connection: &mut Connection,
        statement: &Statement<'_>,
    ) -> Result<Sets, Error> {
        if statement.follows_deferred {
            connection.run_deferred().await?;
        }
        let claim = statement.claim.as_ref().map(|it| Prelude::Claim(it.step()));
        let request = Request {
            atomic: true,
            ..Request::new(claim, statement.step(), self.shard)
        };
        let mut rows = Buffered::default();
        connection.run(request, &mut rows).await?;
        if let Some(check) = &statement.check {
            check(&rows.step)?;
        }
        Ok(rows.step)
    }
}

impl Attempt for Sequence<'_, '_> {
    type Output = Vec<Sets>;

    async fn make(
        &mut self,
        mut lease: Lease,
        limit: Option<Duration>,
    ) -> Result<Vec<Sets>, Error> {
        let answer = within(limit, self.run(lease.connection())).await;
        answer.unwrap_or_else(|| Err(lease.time_out(limit)))
    }

    fn restart(&mut self) -> bool {
        true
    }

    fn is_optimistic(&self) -> bool {
        true
    }
}
