//! Runs scripts in an empty database, to learn what they leave. The scripts are not being
//! applied, so nothing that they do outside that database may last.

use argentsea_catalog::Dialect;
use argentsea_catalog::bundle::{Runnable, Step};

use super::apply::{self, BEGIN};
use super::errors::refusal;
use super::lock::NO_LIMITS;
use super::objects::{self, Snapshot};
use super::session::Session;
use super::steps::{self, NEEDS_NO_TRANSACTION};
use super::words::{self, Words};
use crate::base::error::Error;

/// How many of the last scripts have their outcome kept, to say how far a database has got.
const LAST_STAGES: usize = 8;

/// The rows that this transaction has written to the catalogs of the whole server, as roles
/// created and all else, and whether it has written to a foreign table. `pg_shdepend` only mirrors
/// this database's owners and grants. Last come its writes to settings, and the settings that are
/// not this database's, which show whether those writes stayed inside.
const OUTSIDE_WRITES: &str = "
    SELECT pg_catalog.pg_stat_get_xact_tuples_inserted('pg_catalog.pg_authid'::regclass)::text,
        (SELECT sum(pg_catalog.pg_stat_get_xact_tuples_inserted(id) + pg_catalog.pg_stat_get_xact_tuples_updated(id)
            + pg_catalog.pg_stat_get_xact_tuples_deleted(id))
        FROM unnest('{pg_catalog.pg_authid, pg_catalog.pg_auth_members, pg_catalog.pg_database,
            pg_catalog.pg_tablespace, pg_catalog.pg_subscription,
            pg_catalog.pg_shdescription, pg_catalog.pg_shseclabel}'::regclass[]
            || pg_catalog.to_regclass('pg_catalog.pg_parameter_acl')) AS id)::text,
        (EXISTS (SELECT FROM pg_catalog.pg_foreign_table) AND EXISTS (
            SELECT FROM pg_catalog.pg_locks JOIN pg_catalog.pg_foreign_table ON ftrelid = relation
            WHERE pid = pg_catalog.pg_backend_pid() AND mode = 'RowExclusiveLock'))::text,
        (SELECT pg_catalog.pg_stat_get_xact_tuples_inserted(id) + pg_catalog.pg_stat_get_xact_tuples_updated(id)
            + pg_catalog.pg_stat_get_xact_tuples_deleted(id)
        FROM CAST('pg_catalog.pg_db_role_setting' AS regclass) AS id)::text,
        ARRAY(SELECT s::text FROM pg_catalog.pg_db_role_setting AS s WHERE setdatabase <> (
            SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database()) ORDER BY 1)::text";

const IS_NESTED: &str = "SELECT N'true' WHERE @@TRANCOUNT >= 2";

const COUNTS_WRITES: &str = "SELECT pg_catalog.current_setting('track_counts')";

/// Nothing can roll back what these do.
const OUTSIDE: &[&str] = &[
    "dblink",
    "dblink_exec",
    "dblink_open",
    "dblink_send_query",
    "lo_export",
    "pg_file_write",
    "sp_invoke_external_rest_endpoint",
    "sp_oamethod",
    "sp_start_job",
    "xp_cmdshell",
];

/// Where these fail, as for a role that exists, the database is the same without them.
const SERVER_WIDE: &[&str] = &[
    "database",
    "group",
    "role",
    "subscription",
    "tablespace",
    "user",
];

const TRANSACTION_CONTROL: &[&str] = &[
    "abort",
    "begin",
    "commit",
    "end",
    "release",
    "rollback",
    "savepoint",
    "start",
];

const CONCURRENTLY: &str = "concurrently";

/// A script, with the search path that it starts with.
#[derive(Clone, Copy)]
pub(super) struct Planned<'a> {
    pub script: &'a Runnable,
    pub search_path: &'a [String],
}

/// The definitions at some of the points in a list of scripts.
#[derive(Debug)]
pub(super) struct Stages {
    /// Each with how many scripts had run: none, each crate's last, and the last few.
    earlier: Vec<(usize, Snapshot)>,
    pub last: Snapshot,
}

impl Stages {
    pub fn after(&self, count: usize) -> Option<&Snapshot> {
        let found = self.earlier.iter().find(|(at, _)| *at == count);
        found.map(|(_, snapshot)| snapshot)
    }
}

struct Replay<'a> {
    session: &'a mut Session,
    /// A role that the server lacks is needed by later steps, and so holds the transaction open.
    may_commit: bool,
}

/// The session is left in a transaction, which must not be committed.
pub(super) async fn run(session: &mut Session, scripts: &[Planned<'_>]) -> Result<Stages, Error> {
    let is_postgres = session.dialect == Dialect::Postgres;
    let may_commit = is_postgres && session.rows(COUNTS_WRITES).await? == [["on"]];
    session.execute(session.pick(BEGIN)).await?;
    session.execute(session.pick(NO_LIMITS)).await?;
    let mut replay = Replay {
        session,
        may_commit,
    };
    let mut earlier = vec![(0, objects::read_uncommitted(replay.session).await?)];
    for (count, planned) in (1..).zip(scripts) {
        replay.script(planned).await?;
        let next = scripts.get(count).map(|it| it.script.package);
        if next != Some(planned.script.package) || count + LAST_STAGES >= scripts.len() {
            earlier.push((count, objects::read_uncommitted(replay.session).await?));
        }
    }
    let last = earlier.last().map(|(_, it)| it.clone()).unwrap_or_default();
    Ok(Stages { earlier, last })
}

impl Replay<'_> {
    async fn script(&mut self, planned: &Planned<'_>) -> Result<(), Error> {
        let start = apply::start_in(self.session, planned.search_path);
        self.session.execute(&start).await?;
        for step in &planned.script.steps {
            for _ in 0..step.times {
                (self.step(step).await).map_err(|error| error.within(&step.at))?;
            }
            if planned.script.no_transaction {
                self.commit().await?;
            }
        }
        self.session.execute(&apply::reset(self.session)).await?;
        self.commit().await
    }

    /// Releases locks, and lets later steps use an enum's new values.
    async fn commit(&mut self) -> Result<(), Error> {
        if self.may_commit {
            self.session.execute("COMMIT; BEGIN").await?;
        }
        Ok(())
    }

    async fn step(&mut self, step: &Step) -> Result<(), Error> {
        let sql = steps::sql_of(self.session, step).await?;
        if self.session.dialect == Dialect::SqlServer {
            if let Err(error) = self.session.execute(&sql).await
                && !needs_no_transaction(&error)
            {
                return Err(error);
            }
            return match self.session.is_true(["", IS_NESTED], &[]).await? {
                true => Ok(()),
                false => Err(refusal("this batch ended the transaction")),
            };
        }
        let lower = sql.to_ascii_lowercase();
        let words = Vec::from_iter(lower.split_whitespace());
        let is_server_wide = match words[..] {
            ["prepare", "transaction", ..] => return Ok(()),
            [verb, ..] if TRANSACTION_CONTROL.contains(&verb) => return Ok(()),
            // It reads or writes a file, or runs a program, and defines nothing.
            ["copy", ..] if step.copy_data.is_none() => return Ok(()),
            [_, "user", "mapping", ..] => false,
            ["grant" | "revoke", ..] => !words.contains(&"on") || words.contains(&"database"),
            ["alter" | "create" | "drop", noun, ..] => SERVER_WIDE.contains(&noun),
            _ => false,
        };
        match self.attempt(&sql, step.copy_data.as_deref()).await? {
            Some(error) if needs_no_transaction(&error) => match lower.find(CONCURRENTLY) {
                Some(at) if !lower.starts_with("reindex") => {
                    let plain = [&sql[..at], &sql[at + CONCURRENTLY.len()..]].concat();
                    self.attempt(&plain, None).await?.map_or(Ok(()), Err)
                }
                _ if words.first() == Some(&"do") => {
                    let mut plain = sql.clone();
                    for (at, commit) in lower.match_indices("commit;") {
                        plain.replace_range(at..at + commit.len(), "NULL;  ");
                    }
                    let error = self.attempt(&plain, None).await?;
                    error
                        .filter(|it| !needs_no_transaction(it))
                        .map_or(Ok(()), Err)
                }
                // The others, such as `VACUUM`, define nothing.
                _ => Ok(()),
            },
            Some(error) if !is_server_wide => Err(error),
            _ => Ok(()),
        }
    }

    /// Undoes the statement if it fails, or writes outside the database other than to create a
    /// role. Returns its error, if any.
    async fn attempt(
        &mut self,
        sql: &str,
        copy_data: Option<&str>,
    ) -> Result<Option<Error>, Error> {
        self.session.execute("SAVEPOINT argentsea_step").await?;
        let before = self.session.rows::<5>(OUTSIDE_WRITES).await?.concat();
        let ran = self.session.connection.run_step(sql, copy_data).await;
        let mut is_kept = ran.is_ok();
        if is_kept {
            let after = self.session.rows::<5>(OUTSIDE_WRITES).await?.concat();
            let creates_role = before.first() != after.first();
            self.may_commit &= !creates_role;
            let is_same = |at: usize| before.get(at) == after.get(at);
            is_kept = creates_role || (is_same(1) && is_same(2) && (is_same(3) || is_same(4)));
        }
        let undo = if is_kept {
            ""
        } else {
            "ROLLBACK TO argentsea_step;"
        };
        (self
            .session
            .execute(&format!("{undo} RELEASE argentsea_step")))
        .await?;
        Ok(ran.err().map(|failure| failure.error))
    }
}

/// What the step uses, or defines a routine to use, that acts outside the server's transactions.
pub(super) fn reaches_outside(step: &Step) -> Option<&'static str> {
    let start = Vec::from_iter(words::split(&step.sql).take(2));
    if matches!(&start[..], [verb, noun] if verb == "copy" || noun == "extension") {
        return None;
    }
    let words = Words::of_text(&step.sql);
    let exports = step.sql.lines().any(|line| {
        let line = line.to_lowercase();
        let from_copy = line.split_once("copy ").map_or("", |it| it.1);
        [" to '", " program "]
            .iter()
            .any(|it| from_copy.contains(it))
    });
    (OUTSIDE.iter().copied().find(|it| words.has(it))).or(exports.then_some("COPY"))
}

fn needs_no_transaction(error: &Error) -> bool {
    (error.code()).is_some_and(|code| NEEDS_NO_TRANSACTION.contains(&code))
}
