//! Clears what a call left in its session, in the round trip that ends its transaction.
//!
//! A pooler may give the session to another client as soon as it reports that no transaction is
//! open. It reports that once for a whole simple query, so the commit and the reset share one.
//! No request may wait behind such a report either; see [`syncs`](super::syncs).

use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use futures_util::future::{join, maybe_done, poll_fn};
use futures_util::{FutureExt, TryStreamExt};
use tokio_postgres::error::SqlState;
use tokio_postgres::{Client, Error};

use super::syncs::Syncs;

/// `DISCARD ALL` cannot share a query, and would also drop the driver's statements and the plans.
const RESET: &str = "\
    RESET ALL; SET SESSION AUTHORIZATION DEFAULT; RESET ROLE; CLOSE ALL; UNLISTEN *; DISCARD TEMP; \
    DO $$ DECLARE n text; BEGIN \
        PERFORM pg_catalog.pg_advisory_unlock_all(); \
        FOR n IN SELECT name FROM pg_catalog.pg_prepared_statements WHERE from_sql LOOP \
            EXECUTE pg_catalog.format('DEALLOCATE %I', n); \
        END LOOP; \
    END $$;";

/// Joined to a statement that runs outside a transaction, these leave one open if it succeeds.
pub(super) const REOPEN: [&str; 2] = ["BEGIN", "SET LOCAL argentsea.is_reopened = on"];

/// A pooler applies a client's start-up parameters with `SET`, which `RESET ALL` undoes. These are
/// always sent.
const ALWAYS_SENT: [&str; 2] = ["client_encoding", "application_name"];

/// The others that poolers apply.
const SENT_AS_OPTIONS: [&str; 6] = [
    "DateStyle",
    "IntervalStyle",
    "TimeZone",
    "default_transaction_read_only",
    "search_path",
    "standard_conforming_strings",
];

/// How the transaction before a reset ends.
#[derive(Clone, Copy)]
pub(super) enum End {
    Commit,
    Rollback,
    /// A commit of what [`REOPEN`] began, unless the statement before that failed.
    Reopened,
}

pub(super) struct Reset {
    sql: String,
    /// SQL for whether a pooler is in between.
    is_pooled: String,
    pub syncs: Arc<Syncs>,
    /// The connection's task sends nothing while this is held.
    gate: Arc<Mutex<()>>,
}

impl Reset {
    /// `reported` gives the value that the server reported for a setting at login.
    pub fn new<'a>(
        options: Option<&str>,
        reported: impl Fn(&str) -> Option<&'a str>,
        announced_pid: i32,
        syncs: Arc<Syncs>,
    ) -> Self {
        let options = options.unwrap_or_default().to_lowercase();
        let is_sent = |name: &&str| options.contains(&name.to_lowercase());
        let mut sql = RESET.to_owned();
        for name in (ALWAYS_SENT.into_iter()).chain(SENT_AS_OPTIONS.into_iter().filter(is_sent)) {
            if let Some(value) = reported(name) {
                let value = value.replace('\\', "\\\\").replace('\'', "''");
                sql += &format!("SELECT pg_catalog.set_config('{name}', E'{value}', false);");
            }
        }
        Self {
            sql,
            is_pooled: format!("pg_catalog.pg_backend_pid() <> {announced_pid}"),
            syncs,
            gate: Arc::default(),
        }
    }

    /// The future for the connection's task.
    pub fn drive<F: Future + Unpin>(
        &self,
        mut task: F,
    ) -> impl Future<Output = F::Output> + use<F> {
        let gate = Arc::clone(&self.gate);
        poll_fn(move |context| {
            let _held = gate.lock().unwrap_or_else(PoisonError::into_inner);
            Pin::new(&mut task).poll(context)
        })
    }

    /// Makes what is queued meanwhile leave together. A pooler keeps a session with its client
    /// while it has requests of that client to answer.
    pub fn hold_back(&self) -> MutexGuard<'_, ()> {
        self.gate.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The request to send right after [`REOPEN`], which ends a pooler's session if that was skipped.
    ///
    /// A failure outside a transaction leaves the session idle, with its locks and settings, and only
    /// a waiting request keeps it from other clients. This one never gives them an answer.
    pub fn unless_reopened(&self) -> String {
        format!(
            "DO $$ BEGIN \
                IF pg_catalog.current_setting('argentsea.is_reopened', true) IS DISTINCT FROM 'on' \
                    AND {} THEN \
                    SET LOCAL exit_on_error = on; \
                    RAISE admin_shutdown USING MESSAGE = \
                        'closing a pooled session in which a statement failed outside a transaction'; \
                END IF; \
            END $$;",
            self.is_pooled
        )
    }

    /// A commit that fails skips the rest of its query, and keeps the session's locks. So the
    /// deferred checks run before it, and any failure that is left ends a pooler's session.
    fn before_commit(&self) -> String {
        format!(
            "SET CONSTRAINTS ALL IMMEDIATE; CLOSE ALL; \
            SELECT pg_catalog.set_config('exit_on_error', 'on', true) WHERE {}",
            self.is_pooled
        )
    }

    /// Ends the transaction, and resets the session. All is queued when this is first polled.
    /// An error is that of ending; otherwise it returns whether the session was reset.
    pub async fn after(&self, end: End, client: &Client) -> Result<bool, Error> {
        let (checks, first) = match end {
            End::Commit => (Some(self.before_commit()), "COMMIT"),
            End::Reopened => (
                Some(self.unless_reopened() + &self.before_commit()),
                "COMMIT",
            ),
            End::Rollback => (None, "ROLLBACK"),
        };
        let checked = async {
            let Some(checks) = checks else {
                return Ok(());
            };
            match client.batch_execute(&checks).await {
                // An earlier statement has the error, and the `COMMIT` rolls back.
                Err(error) if error.code() == Some(&SqlState::IN_FAILED_SQL_TRANSACTION) => Ok(()),
                checked => checked,
            }
        };
        // If the reset fails, its transaction stays open, so a pooler keeps the session from others.
        let sql = format!("{first};BEGIN;{}COMMIT", self.sql);
        let reset = async {
            let mut replies = pin!(client.simple_query_raw(&sql).await?);
            replies.try_next().await?;
            Ok(replies.try_for_each(async |_| Ok(())).await.is_ok())
        };
        let (checked, reset) = join(checked, reset).await;
        checked.and(reset)
    }

    /// The same as a request of its own.
    pub async fn alone_after(&self, end: End, client: &Client) -> Result<bool, Error> {
        let mut reset = pin!(maybe_done(self.after(end, client)));
        {
            let _held = self.hold_back();
            reset.as_mut().now_or_never();
        }
        reset.as_mut().await;
        reset.take_output().unwrap_or(Ok(false))
    }
}
