//! Sessions for carrying data, and short forms of their queries.

use argentsea_catalog::Dialect;

use crate::base::error::{Error, ErrorKind};
use crate::config::EndpointSettings;
use crate::migrate::errors::refusal;
use crate::migrate::lock::NO_LIMITS;
use crate::migrate::session::Session;

/// Makes every server print a value alike, and read it back unchanged.
pub const PRINTING: &str = "SET search_path = pg_catalog, pg_temp; SET quote_all_identifiers = off;
    SET standard_conforming_strings = on; SET DateStyle = 'ISO, MDY'; SET IntervalStyle = postgres;
    SET TimeZone = 'UTC'; SET lc_monetary = 'C'; SET extra_float_digits = 3; SET bytea_output = hex;
    SET xmloption = content; SET array_nulls = on";

/// A policy must fail a query rather than hide rows. The keepalives free the locks of a machine that
/// has vanished.
const BEHAVIOUR: &str = "SET row_security = off; SET jit = off; SET lock_timeout = 0;
    SET default_transaction_read_only = off; SET default_transaction_isolation = 'read committed';
    SET tcp_keepalives_idle = 30; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;
    SELECT set_config('synchronous_commit', 'on', false) WHERE current_setting('synchronous_commit') = 'off'";

/// A literal would be taken for one item of these lists.
const LISTS: [&str; 4] = [
    "search_path",
    "temp_tablespaces",
    "local_preload_libraries",
    "session_preload_libraries",
];

pub const NOT_PERMITTED: &str = "42501";

/// Enters `database` on the server of `admin`.
pub async fn enter(admin: &EndpointSettings, database: &str) -> Result<Session, Error> {
    let mut session = Session::open_another(admin, database).await?;
    set_up(&mut session).await?;
    Ok(session)
}

/// Opens a session on the first of the endpoint's hosts that gives one, and returns that host alone.
/// All of an operation, with its programs, must reach the same server.
pub async fn on_one_host<Opened: Future<Output = Result<Session, Error>>>(
    admin: &EndpointSettings,
    open: impl Fn(EndpointSettings) -> Opened,
) -> Result<(Session, EndpointSettings), Error> {
    let mut first_failure = None;
    for host in admin.each_host() {
        match open(host.clone()).await {
            Ok(session) => return Ok((session, host)),
            Err(error) if error.is_unavailable() => first_failure = first_failure.or(Some(error)),
            Err(error) => return Err(error),
        }
    }
    Err(first_failure.unwrap_or_else(unexpected))
}

pub async fn set_up(session: &mut Session) -> Result<(), Error> {
    let sql = format!("{PRINTING}; {BEHAVIOUR}; {}", NO_LIMITS[0]);
    session.execute(&sql).await
}

/// Whether a pooler shares the server's sessions between its clients. Call it before any setting.
pub async fn is_shared(session: &mut Session, admin: &EndpointSettings) -> Result<bool, Error> {
    const PID: &str = "SELECT pg_catalog.pg_backend_pid()::text";
    let pid = value(session, PID, &[]).await?;
    if (session.connection.postgres()?).note_pid(pid.parse().unwrap_or_default()) {
        return Ok(false);
    }
    let mut other = Session::open_another(admin, &session.database).await?;
    for _ in 0..8 {
        if value(&mut other, PID, &[]).await? == pid || value(session, PID, &[]).await? != pid {
            return Ok(true);
        }
    }
    Ok(false)
}

/// `pg_dump` and `pg_restore` would leave their settings to the pooler's other clients.
pub fn behind_pooler(admin: &EndpointSettings) -> Error {
    refusal(format_args!(
        "{} on port {} is a pooler in transaction mode, through which a database cannot be dumped or \
         restored; for this operation, configure the server's own address",
        admin.host, admin.port
    ))
}

/// The server's major version.
pub async fn version(session: &mut Session) -> Result<u32, Error> {
    let sql = "SELECT (current_setting('server_version_num')::integer / 10000)::text";
    parsed(session, sql, &[]).await
}

pub async fn rows<const N: usize>(
    session: &mut Session,
    sql: &str,
    params: &[&str],
) -> Result<Vec<[String; N]>, Error> {
    let rows = session.connection.query_text(sql, params).await?;
    let rows: Result<_, _> = rows.into_iter().map(TryInto::try_into).collect();
    rows.map_err(|_| unexpected())
}

pub async fn column(
    session: &mut Session,
    sql: &str,
    params: &[&str],
) -> Result<Vec<String>, Error> {
    let rows = rows(session, sql, params).await?;
    Ok(rows.into_iter().map(|[value]| value).collect())
}

/// It is empty for NULL, and if there is no row.
pub async fn value(session: &mut Session, sql: &str, params: &[&str]) -> Result<String, Error> {
    Ok(column(session, sql, params).await?.concat())
}

/// For a query of one JSON value.
pub async fn parsed<T: serde::de::DeserializeOwned>(
    session: &mut Session,
    sql: &str,
    params: &[&str],
) -> Result<T, Error> {
    serde_json::from_str(&value(session, sql, params).await?).map_err(|_| unexpected())
}

/// Runs statements in one transaction.
pub async fn atomically(session: &mut Session, statements: &[String]) -> Result<(), Error> {
    let sql = format!("BEGIN; {}; COMMIT", statements.join(";\n"));
    let outcome = session.execute(&sql).await;
    if outcome.is_err() {
        let _ = session.execute("ROLLBACK").await;
    }
    outcome
}

/// Finds out whether statements would succeed, and undoes them.
pub async fn rehearse(session: &mut Session, statements: &[String]) -> Result<(), Error> {
    let sql = format!("BEGIN; {}", statements.join(";\n"));
    let outcome = session.execute(&sql).await;
    outcome.and(session.execute("ROLLBACK").await)
}

/// Completes an `ALTER DATABASE` or `ALTER ROLE` with a stored setting. It needs a transaction.
pub fn set(alter: &str, item: &str) -> String {
    let (name, value) = item.split_once('=').unwrap_or((item, ""));
    let (quoted, value) = (quote(name), literal(value));
    match LISTS.contains(&name) {
        true => format!(
            "SELECT pg_catalog.set_config('{name}', {value}, true); {alter} SET {quoted} FROM CURRENT"
        ),
        false => format!("{alter} SET {quoted} = {value}"),
    }
}

pub fn quote(name: &str) -> String {
    Dialect::Postgres.quote(name)
}

pub fn literal(text: &str) -> String {
    format!("E'{}'", text.replace('\\', "\\\\").replace('\'', "''"))
}

pub fn json(value: impl serde::Serialize) -> String {
    serde_json::to_string(&value).unwrap_or_default()
}

pub fn unexpected() -> Error {
    Error::new(ErrorKind::Server, "the server gave a reply of another form")
}
