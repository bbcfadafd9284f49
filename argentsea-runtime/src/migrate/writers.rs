//! Which objects other sessions changed while a run was under way.
//!
//! Each row of PostgreSQL's catalogs names the transaction that wrote it. Just before a script
//! commits, the rows of a transaction that is still in progress are the script's own.

use std::collections::BTreeSet;

use argentsea_catalog::Dialect;

use super::session::{Session, Writers};
use crate::base::error::Error;

/// The rows that define each object, by the object's id in a snapshot.
macro_rules! rows {
    () => {
        "(SELECT 'r' || oid, xmin FROM pg_class WHERE oid >= 16384
        UNION ALL SELECT 'r' || attrelid, xmin FROM pg_attribute WHERE attrelid >= 16384 AND attnum > 0
        UNION ALL SELECT 'r' || adrelid, xmin FROM pg_attrdef
        UNION ALL SELECT CASE contypid WHEN 0 THEN 'r' || conrelid ELSE 't' || contypid END, xmin FROM pg_constraint WHERE oid >= 16384
        UNION ALL SELECT 'r' || indrelid, (SELECT xmin FROM pg_class WHERE oid = indexrelid) FROM pg_index WHERE indrelid >= 16384
        UNION ALL SELECT 'r' || tgrelid, xmin FROM pg_trigger
        UNION ALL SELECT 'r' || polrelid, xmin FROM pg_policy
        UNION ALL SELECT 'r' || ev_class, xmin FROM pg_rewrite WHERE oid >= 16384
        UNION ALL SELECT 'r' || seqrelid, xmin FROM pg_sequence
        UNION ALL SELECT 'r' || inhrelid, xmin FROM pg_inherits
        UNION ALL SELECT 'r' || ftrelid, xmin FROM pg_foreign_table
        UNION ALL SELECT 'f' || oid, xmin FROM pg_proc WHERE oid >= 16384
        UNION ALL SELECT 't' || oid, xmin FROM pg_type WHERE oid >= 16384
        UNION ALL SELECT 't' || enumtypid, xmin FROM pg_enum
        UNION ALL SELECT 's' || oid, xmin FROM pg_namespace
        UNION ALL SELECT 'x' || oid, xmin FROM pg_extension
        UNION ALL SELECT 'e' || oid, xmin FROM pg_event_trigger
        UNION ALL SELECT 'o' || oid, xmin FROM pg_operator WHERE oid >= 16384
        UNION ALL SELECT 'c' || oid, xmin FROM pg_cast WHERE oid >= 16384
        UNION ALL SELECT 'l' || oid, xmin FROM pg_collation WHERE oid >= 16384
        UNION ALL SELECT 'd' || defaclnamespace || defaclobjtype::text, xmin FROM pg_default_acl) AS r (id, writer)"
    };
}

const ALL: &str = concat!("SELECT DISTINCT writer::text FROM ", rows!());

/// Leaves out the transactions in `$1`. A row has only the low half of its transaction's id, so the
/// id is taken to be the nearest to the present one.
const NEW: &str = concat!(
    "SELECT DISTINCT id, writer::text, pg_xact_status((present
        + ((writer::text::bigint - present + 2147483648) & 4294967295) - 2147483648)::text::xid8)
    FROM (SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint) AS s (present), ",
    rows!(),
    " WHERE writer::text NOT IN (SELECT unnest(string_to_array($1, ' ')))"
);

/// What the run has done since it last looked.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Since {
    /// Nothing but what the open transaction has, if there is one.
    ThisTransaction,
    ManyTransactions,
}

/// SQL Server does not say who wrote what.
pub(super) async fn start(session: &mut Session) -> Result<(), Error> {
    if session.dialect == Dialect::Postgres {
        session.writers = Some(Writers {
            known: BTreeSet::from_iter(session.rows::<1>(ALL).await?.concat()),
            ..Writers::default()
        });
    }
    Ok(())
}

/// Accounts for the rows that are new since the last call.
pub(super) async fn note(session: &mut Session, since: Since) -> Result<(), Error> {
    let Some(writers) = &mut session.writers else {
        return Ok(());
    };
    let known = Vec::from_iter(writers.known.iter().map(String::as_str)).join(" ");
    let rows = session.connection.query_text(NEW, &[&known]).await?;
    for [id, writer, status] in rows.into_iter().flat_map(<[String; 3]>::try_from) {
        writers.known.insert(writer);
        match since {
            _ if status == "in progress" => {}
            Since::ThisTransaction => drop(writers.of_others.insert(id)),
            Since::ManyTransactions => drop(writers.of_anyone.insert(id)),
        }
    }
    Ok(())
}
