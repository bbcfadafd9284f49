//! The lock that keeps runs from overlapping in a database. It belongs to the session that does the
//! work, so it lasts as long as any statement of a killed run, and no longer.

use std::time::Duration;

use argentsea_catalog::Dialect;
use tokio::time::{Instant, sleep};

use super::session::{PerDialect, Session};
use super::wait::Wait;
use super::watch::{Watch, sessions};
use crate::base::error::{Error, ErrorKind};
use crate::config::EndpointSettings;

/// How long to wait for another run to finish with a database.
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// Every release must take the same lock. On SQL Server its name includes the database, because
/// Babelfish's locks are server-wide.
const TRY_LOCK: PerDialect = [
    "SELECT pg_catalog.pg_try_advisory_lock(1098016613, 1853125477)::text",
    "DECLARE @result int, @name nvarchar(32) = CONCAT(N'argentsea_migrate_', DB_ID());
    EXEC @result = sp_getapplock @Resource = @name, @LockMode = N'Exclusive',
        @LockOwner = N'Session', @LockTimeout = 0;
    SELECT CAST(CASE WHEN @result >= 0 THEN 1 ELSE 0 END AS bit)",
];

const UNLOCK: PerDialect = [
    "SELECT pg_catalog.pg_advisory_unlock_all()",
    "DECLARE @name nvarchar(32) = CONCAT(N'argentsea_migrate_', DB_ID());
    EXEC sp_releaseapplock @Resource = @name, @LockOwner = N'Session'",
];

const HOLDER: PerDialect = [
    "SELECT pid FROM pg_catalog.pg_locks AS advisory_lock
    WHERE locktype = 'advisory' AND granted AND (classid, objid, objsubid) = (1098016613, 1853125477, 2)
      AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = pg_catalog.current_database())",
    "SELECT request_session_id FROM sys.dm_tran_locks
    WHERE resource_type = N'APPLICATION' AND request_status = N'GRANT' AND resource_database_id = DB_ID()
      AND resource_description LIKE N'%argentsea[_]migrate[_]%'",
];

/// Lifts the limits that a server, database or role sets for ordinary requests. `transaction_timeout`
/// is new in PostgreSQL 17.
pub(crate) const NO_LIMITS: PerDialect = [
    "SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0; SET idle_session_timeout = 0;
    SELECT pg_catalog.set_config('transaction_timeout', '0', false)
    WHERE pg_catalog.current_setting('server_version_num')::integer >= 170000",
    "SET QUERY_GOVERNOR_COST_LIMIT 0",
];

/// Waits until no other run has the database. It polls, because the other run's
/// `CREATE INDEX CONCURRENTLY` would deadlock with a statement that waited.
pub(super) async fn acquire(session: &mut Session, watch: &Watch<'_>) -> Result<(), Error> {
    let start = Instant::now();
    loop {
        watch.connecting();
        let id = match session.connection.pin().await? {
            Some(pid) => pid.to_string(),
            None => session.rows::<1>("SELECT @@SPID").await?.concat().concat(),
        };
        session.execute(session.pick(NO_LIMITS)).await?;
        if session.is_true(TRY_LOCK, &[]).await? {
            watch.runs_in(id);
            return Ok(());
        }
        // Seeing other sessions takes a right that the login may lack.
        let other = match sessions(session, HOLDER, &[]).await {
            Ok(holder) if holder.is_empty() && session.dialect == Dialect::Postgres => None,
            Ok(holder) if !holder.is_empty() => Some(format!("another run, in {holder}")),
            _ => Some("another run".to_owned()),
        };
        // The other run may need the pooler's session meanwhile.
        session.connection.unpin().await?;
        if let Some(other) = other {
            if start.elapsed() > LONGEST_WAIT {
                let busy = format!("gave up waiting for {other}");
                return Err(Error::new(ErrorKind::Unavailable, busy));
            }
            watch.say(format!("waiting for {other}"));
        }
        let (least, most) = (Duration::from_millis(20), Duration::from_millis(500));
        sleep((start.elapsed() / 4).clamp(least, most)).await;
    }
}

/// Keeps runs out for as long as the session lasts.
pub(crate) async fn hold(
    session: &mut Session,
    settings: &EndpointSettings,
    on_wait: impl Fn(&str) + Send + Sync + 'static,
) -> Result<(), Error> {
    let on_wait = move |wait: Wait<'_>| on_wait(wait.reason);
    acquire(session, &Watch::new(&settings.database, settings, &on_wait)).await
}

/// Closing the connection would release the lock too, but only once the server has noticed.
pub(super) async fn release(mut session: Session) {
    if session.execute(session.pick(UNLOCK)).await.is_ok() {
        let _ = session.connection.unpin().await;
    }
}
