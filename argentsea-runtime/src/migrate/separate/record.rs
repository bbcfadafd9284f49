//! What a database remembers of a separation, so that it never becomes both again.

use crate::base::error::Error;
use crate::migrate::errors::refusal;
use crate::migrate::fleet::Target;
use crate::migrate::ledger::{self, Ledger};
use crate::migrate::registry;
use crate::migrate::session::{PerDialect, Session};

const FORGET_SCRIPTS: PerDialect = [
    "DELETE FROM argentsea_meta.ledger WHERE scope = $1",
    "DELETE FROM argentsea_meta.ledger WHERE scope = @P1",
];

/// No scripts have this scope, so the ledger's readers pass over the row.
const ADD: PerDialect = [
    "INSERT INTO argentsea_meta.ledger (entry_no, format_version, scope, script, sha256, outcome)
    VALUES ($1::integer, 2, 'separated', $2, '', 'dropped')",
    "INSERT INTO argentsea_meta.ledger (entry_no, format_version, scope, script, sha256, outcome)
    VALUES (CAST(@P1 AS int), 2, N'separated', @P2, N'', N'dropped')",
];

const FIND: PerDialect = [
    "SELECT 'true' FROM argentsea_meta.ledger WHERE scope = 'separated' AND script = $1",
    "SELECT N'true' FROM argentsea_meta.ledger WHERE scope = N'separated' AND script = @P1",
];

fn label(part: Option<i16>) -> String {
    part.map_or("common".to_owned(), |id| format!("shard {id}"))
}

/// Replaces the ledger's rows of the part that has gone with one that says so.
pub(super) async fn add(
    session: &mut Session,
    ledger: &Ledger,
    lost: Option<i16>,
) -> Result<(), Error> {
    ledger.prepare(session).await?;
    (session.query(FORGET_SCRIPTS, &[ledger.scope.keyword()])).await?;
    let number = (ledger.last + 1).to_string();
    session.query(ADD, &[&number, &label(lost)]).await.map(drop)
}

pub(super) async fn has_lost(session: &mut Session, part: Option<i16>) -> Result<bool, Error> {
    Ok(session.is_true(ledger::EXISTS, &[]).await?
        && session.is_true(FIND, &[&label(part)]).await?)
}

/// Fails if the database is to become `target` too, and knows that this is another database. An old
/// configuration would otherwise get empty tables in the place of its data.
pub(in crate::migrate) async fn refuse_second(
    session: &mut Session,
    target: &Target<'_>,
) -> Result<(), Error> {
    let mut is_elsewhere = has_lost(session, target.shard()).await?;
    if let Some(id) = target.shard() {
        let rows = registry::read(session, target.destination.name()).await?;
        is_elsewhere |= rows.is_some_and(|it| it.contains_key(&id));
    }
    if !is_elsewhere {
        return Ok(());
    }
    Err(refusal(format_args!(
        "`{}` records that {} has a database of its own; use the configuration that names that one",
        session.database, target.destination
    )))
}
