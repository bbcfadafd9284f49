//! Asks a server for the definition of every object in a database.

mod order;
mod postgres;
mod reprint;
mod rights;
mod snapshot;
mod sqlserver;

use argentsea_catalog::Dialect;

pub(super) use self::reprint::same_meaning;
pub(super) use self::snapshot::{Definition, Name, Object, Part, Snapshot};
use super::session::Session;
use crate::base::error::Error;

pub(super) async fn read(session: &mut Session) -> Result<Snapshot, Error> {
    if session.dialect == Dialect::SqlServer {
        return sqlserver::read(session).await;
    }
    let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY";
    session.execute(begin).await?;
    let snapshot = postgres::read(session).await;
    let ended = session.execute("ROLLBACK").await;
    snapshot.and_then(|snapshot| ended.map(|()| snapshot))
}

/// As [`read`], for a session that is in a transaction.
pub(super) async fn read_uncommitted(session: &mut Session) -> Result<Snapshot, Error> {
    if session.dialect == Dialect::SqlServer {
        return sqlserver::read(session).await;
    }
    session.execute("SAVEPOINT argentsea_read").await?;
    let snapshot = postgres::read(session).await?;
    let restore_settings = "ROLLBACK TO argentsea_read; RELEASE argentsea_read";
    session.execute(restore_settings).await?;
    Ok(snapshot)
}
