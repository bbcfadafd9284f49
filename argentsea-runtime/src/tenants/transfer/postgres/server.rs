//! Opens, closes, renames and drops a tenant's database, from a session outside it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::try_join;
use sha2::{Digest, Sha256};
use tokio::time::{Instant, sleep};

use super::sql::{self, NOT_PERMITTED, atomically, column, json, literal, quote, value};
use crate::base::error::{Error, ErrorKind};
use crate::migrate::create;
use crate::migrate::errors::refusal;
use crate::migrate::session::Session;
use crate::tenants::transfer::site::{Site, State};

/// The first key of a claim's lock. Every release must take the same.
const CLAIM: u32 = 1_098_016_617;

/// How long a transaction has to end before its session is ended.
const GRACE: Duration = Duration::from_millis(500);
const LONGEST_EVICTION: Duration = Duration::from_secs(20);

/// Advisory locks are per database, and two operators may have entered different ones.
const CLAIMANTS: &str = "SELECT pid::text FROM pg_locks WHERE locktype = 'advisory' AND granted
    AND (classid, objid, objsubid) = ($1::oid, $2::oid, 2) AND pid <> pg_backend_pid()";

/// A session that is starting holds this lock from before it is let in until it is listed.
const STARTING: &str =
    "SELECT l.pid::text FROM pg_locks AS l JOIN pg_database AS d ON d.oid = l.objid
    WHERE l.locktype = 'object' AND l.classid = 'pg_database'::regclass AND d.datname = $1::name";

/// Autovacuum has no login.
const INSIDE: &str =
    "SELECT pid::text FROM pg_stat_activity WHERE datname = $1::name AND usesysid IS NOT NULL";

/// The logins, of those named and those of some sessions, whose sessions this one may not end.
const OUT_OF_REACH: &str = "SELECT rolname::text FROM pg_roles
    WHERE (oid IN (SELECT usesysid FROM pg_stat_activity WHERE pid::text IN (SELECT json_array_elements_text($1::json)))
        OR rolname::text IN (SELECT json_array_elements_text($2::json)))
      AND NOT pg_has_role(oid, 'USAGE') AND (rolsuper OR NOT pg_has_role('pg_signal_backend', 'USAGE'))";

const TERMINATE: &str =
    "SELECT count(CASE WHEN $2::boolean OR state = 'idle' THEN pg_terminate_backend(pid) END)::text
    FROM pg_stat_activity WHERE pid::text IN (SELECT json_array_elements_text($1::json))";

const WAITING: &str = "SELECT pid::text FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE NOT granted AND usesysid IS NOT NULL AND $1::integer = ANY (pg_blocking_pids(pid))";

const PREPARED: &str = "SELECT gid FROM pg_prepared_xacts WHERE database = $1::name LIMIT 1";

const READ_ONLY: &str = "default_transaction_read_only";

pub(crate) struct Server {
    pub session: Session,
    pub(super) site: Site,
    /// The major version.
    pub(super) version: u32,
    /// Whether it is behind a pooler in transaction mode.
    pub(super) is_shared: bool,
}

/// How to undo a fence. This is a stored format.
#[derive(serde::Serialize, serde::Deserialize)]
pub(super) struct Memo {
    /// Whether the fence makes the database read-only before it closes it.
    pub sets_read_only: bool,
    /// The database's own value of that setting.
    pub read_only: Option<String>,
}

impl Memo {
    pub fn new(sets_read_only: bool, setting: impl Fn(&str) -> Option<String>) -> Self {
        Self {
            sets_read_only,
            read_only: setting(READ_ONLY),
        }
    }
}

impl Server {
    pub async fn claim(site: &Site) -> Result<Self, Error> {
        let open = |host| async move { Ok(create::open(&host).await?.1) };
        let (mut session, admin) = sql::on_one_host(&site.admin, open).await?;
        let is_shared = sql::is_shared(&mut session, &admin).await?;
        session.connection.pin().await?;
        sql::set_up(&mut session).await?;
        let mut server = Self {
            version: sql::version(&mut session).await?,
            session,
            site: Site {
                admin,
                ..site.clone()
            },
            is_shared,
        };
        let keys = claim_keys(site.database());
        let (keys, start) = ([&*keys[0], &*keys[1]], Instant::now());
        loop {
            let try_lock = "SELECT pg_try_advisory_lock($1::integer, $2::integer)::text";
            let is_held = value(&mut server.session, try_lock, &keys).await? == "true";
            let others = column(&mut server.session, CLAIMANTS, &keys).await?;
            if is_held && others.is_empty() {
                return Ok(server);
            }
            server.terminate(&others, true).await?;
            wait(start, "an earlier operator's session").await?;
        }
    }

    pub async fn state(&mut self, database: &str) -> Result<State, Error> {
        let sql = "SELECT datallowconn::text FROM pg_database WHERE datname = $1::name";
        Ok(match &*value(&mut self.session, sql, &[database]).await? {
            "" => State::Missing,
            "true" => State::Open,
            _ => State::Closed,
        })
    }

    pub async fn drop_database(&mut self, database: &str) -> Result<(), Error> {
        // A `DROP` that was interrupted leaves a database that can only be dropped.
        const IS_OPEN: &str = "SELECT 'true' FROM pg_database
            WHERE datname = $1::name AND datallowconn AND datconnlimit <> -2";
        if self.session.is_true([IS_OPEN, ""], &[database]).await? {
            self.shut(database).await?;
        }
        self.evict(database, &[], Duration::ZERO).await?;
        let drop = format!("DROP DATABASE IF EXISTS {}", quote(database));
        self.session.execute(&drop).await
    }

    pub async fn publish(&mut self, staging: &str) -> Result<(), Error> {
        let name = self.site.database().to_owned();
        if self.state(staging).await? == State::Missing {
            return match self.state(&name).await? {
                State::Open => Ok(()),
                _ => Err(refusal(format_args!("the database `{staging}` is gone"))),
            };
        }
        self.evict(staging, &[], Duration::ZERO).await?;
        let (staging, name) = (quote(staging), quote(&name));
        let statements = [
            format!("ALTER DATABASE {staging} RENAME TO {name}"),
            format!("ALTER DATABASE {name} ALLOW_CONNECTIONS true"),
        ];
        atomically(&mut self.session, &statements).await
    }

    /// Lets no new session in, not even a superuser's.
    pub(super) async fn shut(&mut self, database: &str) -> Result<(), Error> {
        let sql = format!("ALTER DATABASE {} ALLOW_CONNECTIONS false", quote(database));
        self.session.execute(&sql).await
    }

    /// Ends the site's sessions but those `kept`. New ones cannot write, unless they ask to.
    pub(super) async fn stop_writes(&mut self, kept: &[String]) -> Result<(), Error> {
        let database = self.site.database().to_owned();
        let sql = format!("ALTER DATABASE {} SET {READ_ONLY} = on", quote(&database));
        self.session.execute(&sql).await?;
        self.evict(&database, kept, GRACE).await
    }

    /// Runs `work`, and meanwhile ends each session that waits for a lock of the session `holder`.
    /// A write takes its locks before it finds the database read-only, and would wait until it timed out.
    pub(super) async fn turning_away<T>(
        &mut self,
        holder: &str,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let is_done = AtomicBool::new(false);
        let watch = async {
            while !is_done.load(Ordering::Relaxed) {
                let waiting = column(&mut self.session, WAITING, &[holder]).await?;
                if !waiting.is_empty() {
                    self.terminate(&waiting, true).await?;
                }
                sleep(Duration::from_millis(50)).await;
            }
            Ok(())
        };
        let work = work.inspect(|_| is_done.store(true, Ordering::Relaxed));
        Ok(try_join(work, watch).await?.0)
    }

    /// After this, only the sessions `kept` can change the site's database.
    pub(super) async fn fence(&mut self, kept: &[String]) -> Result<(), Error> {
        let database = self.site.database().to_owned();
        self.shut(&database).await?;
        self.evict(&database, kept, GRACE).await?;
        self.refuse_prepared().await
    }

    pub(super) async fn refuse_prepared(&mut self) -> Result<(), Error> {
        match &column(&mut self.session, PREPARED, &[self.site.database()]).await?[..] {
            [] => Ok(()),
            [name, ..] => Err(refusal(format_args!(
                "the prepared transaction `{name}` has yet to be committed or rolled back"
            ))),
        }
    }

    pub async fn unfence(&mut self, memo: &str) -> Result<(), Error> {
        let memo: Memo = serde_json::from_str(memo).map_err(|_| {
            refusal("its move was begun by a newer release of ArgentSea; use that release")
        })?;
        let database = self.site.database().to_owned();
        let alter = format!("ALTER DATABASE {}", quote(&database));
        let mut statements = vec![format!("{alter} ALLOW_CONNECTIONS true")];
        statements.extend(memo.sets_read_only.then(|| match &memo.read_only {
            Some(value) => format!("{alter} SET {READ_ONLY} = {}", literal(value)),
            None => format!("{alter} RESET {READ_ONLY}"),
        }));
        atomically(&mut self.session, &statements).await?;
        if !memo.sets_read_only {
            return Ok(());
        }
        // They would stay read-only. One that cannot be ended must not keep the tenant paused.
        match self.evict(&database, &[], GRACE).await {
            Err(error) if error.kind() == ErrorKind::Usage => Ok(()),
            evicted => evicted,
        }
    }

    /// Fails unless this login can close the site's database and end the sessions in it.
    pub(super) async fn rehearse_fence(&mut self) -> Result<(), Error> {
        let Site { write, read, .. } = &self.site;
        let (logins, database) = (json([&write.user, &read.user]), self.site.database());
        let inside = json(column(&mut self.session, INSIDE, &[database]).await?);
        let shut = format!("ALTER DATABASE {} ALLOW_CONNECTIONS false", quote(database));
        sql::rehearse(&mut self.session, &[shut]).await?;
        self.session.execute("BEGIN").await?;
        let reached = self.reach(&inside, &logins).await;
        reached.and(self.session.execute("ROLLBACK").await)
    }

    /// Ends the sessions that are in a database or on their way in, and waits until they have gone.
    /// Until `grace` is over, it ends only those between transactions.
    async fn evict(
        &mut self,
        database: &str,
        kept: &[String],
        grace: Duration,
    ) -> Result<(), Error> {
        let (start, mut left) = (Instant::now(), None::<Vec<String>>);
        loop {
            let mut present = column(&mut self.session, STARTING, &[database]).await?;
            present.extend(column(&mut self.session, INSIDE, &[database]).await?);
            present.retain(|it| !kept.contains(it) && left.as_ref().is_none_or(|l| l.contains(it)));
            if present.is_empty() {
                return Ok(());
            }
            self.terminate(&present, start.elapsed() >= grace).await?;
            left = Some(present);
            wait(start, "the database's sessions").await?;
        }
    }

    async fn terminate(&mut self, pids: &[String], even_busy: bool) -> Result<(), Error> {
        let pids = json(pids);
        self.session.execute("BEGIN").await?;
        let mut outcome = self.reach(&pids, "[]").await;
        if outcome.is_ok() {
            let params = [&*pids, if even_busy { "true" } else { "false" }];
            outcome = value(&mut self.session, TERMINATE, &params).await.map(drop);
        }
        let outcome = outcome.map_err(|error| match error.code() {
            Some(NOT_PERMITTED) => refusal(error),
            _ => error,
        });
        outcome.and(self.session.execute("ROLLBACK").await)
    }

    /// A login's members may end its sessions. The membership goes when the transaction is rolled back.
    async fn reach(&mut self, pids: &str, logins: &str) -> Result<(), Error> {
        for login in column(&mut self.session, OUT_OF_REACH, &[pids, logins]).await? {
            let grant = format!("GRANT {} TO CURRENT_USER", quote(&login));
            let granted = self.session.execute(&grant).await;
            granted.map_err(|error| match error.code() {
                Some(NOT_PERMITTED | "0LP01") => refusal(format_args!(
                    "`{}` may not end the sessions of `{login}`; that takes pg_signal_backend, or a \
                     superuser if `{login}` is one",
                    self.site.admin.user
                )),
                _ => error,
            })?;
        }
        Ok(())
    }

    /// Commits a record to the log, and returns its position. Earlier commits are then flushed too.
    pub(super) async fn mark(&mut self) -> Result<u64, Error> {
        let sql = "SELECT (pg_logical_emit_message(true, 'argentsea', '') - '0/0')::text";
        sql::parsed(&mut self.session, sql, &[]).await
    }
}

fn claim_keys(database: &str) -> [String; 2] {
    let hash = Sha256::digest(database);
    let key = u32::from_be_bytes([hash[0] >> 1, hash[1], hash[2], hash[3]]);
    [CLAIM, key].map(|it| it.to_string())
}

/// Has the next claim end this session too, which is inside the tenant's database. Its locks would
/// otherwise hold up the operator who takes over.
pub(super) async fn yield_to_next_claim(session: &mut Session) -> Result<(), Error> {
    let [class, key] = claim_keys(&session.database);
    let lock = "SELECT pg_try_advisory_lock_shared($1::integer, $2::integer)::text";
    value(session, lock, &[&class, &key]).await.map(drop)
}

async fn wait(start: Instant, whom: &str) -> Result<(), Error> {
    if start.elapsed() > LONGEST_EVICTION {
        let message = format_args!("gave up waiting for {whom} to end");
        return Err(Error::new(ErrorKind::Unavailable, message));
    }
    sleep(Duration::from_millis(2).max(start.elapsed() / 50)).await;
    Ok(())
}
