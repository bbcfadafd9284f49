//! Which objects a run changed in PostgreSQL, and which others did meanwhile.
//!
//! Each row of the catalogs names the transaction that wrote it, and the one that replaced or deleted
//! it. A cursor that is opened before a transaction's first change and read after its last still
//! has the old rows. Just before the commit, what a transaction in progress did to them is its own.

use std::collections::{BTreeMap, BTreeSet};

use argentsea_catalog::Dialect;

use super::session::{CatalogRows, Session, Writers};
use crate::base::error::Error;

/// The rows that define each object, by the object's id in a snapshot. An index is a part of its table.
macro_rules! rows {
    () => {
        "WITH other AS MATERIALIZED (
            SELECT oid FROM pg_class WHERE oid >= 16384 AND (relpersistence = 't' OR relkind IN ('i', 'I', 't')))
        SELECT id, index::text, xmin::text, xmax::text, count(*)::text FROM (
            SELECT 'r' || relation, index, xmin, xmax FROM (
                SELECT oid, 0::oid, xmin, xmax FROM pg_class WHERE oid >= 16384
                UNION ALL SELECT attrelid, 0, xmin, xmax FROM pg_attribute WHERE attrelid >= 16384 AND attnum > 0
                UNION ALL SELECT adrelid, 0, xmin, xmax FROM pg_attrdef
                UNION ALL SELECT conrelid, 0, xmin, xmax FROM pg_constraint WHERE conrelid >= 16384
                UNION ALL SELECT indrelid, indexrelid, xmin, xmax FROM pg_index WHERE indrelid >= 16384
                UNION ALL SELECT indrelid, c.oid, c.xmin, c.xmax
                    FROM pg_index JOIN pg_class AS c ON c.oid = indexrelid WHERE indrelid >= 16384
                UNION ALL SELECT tgrelid, 0, xmin, xmax FROM pg_trigger
                UNION ALL SELECT polrelid, 0, xmin, xmax FROM pg_policy
                UNION ALL SELECT ev_class, 0, xmin, xmax FROM pg_rewrite WHERE ev_class >= 16384
                UNION ALL SELECT seqrelid, 0, xmin, xmax FROM pg_sequence
                UNION ALL SELECT inhrelid, 0, xmin, xmax FROM pg_inherits
                UNION ALL SELECT ftrelid, 0, xmin, xmax FROM pg_foreign_table
                UNION ALL SELECT objid, 0, xmin, xmax FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid >= 16384
            ) AS r (relation, index, xmin, xmax) WHERE relation NOT IN (TABLE other)
            UNION ALL SELECT 'f' || oid, 0, xmin, xmax FROM pg_proc WHERE oid >= 16384
            UNION ALL SELECT 'f' || objid, 0, xmin, xmax FROM pg_depend WHERE classid = 'pg_proc'::regclass AND objid >= 16384
            UNION ALL SELECT 't' || oid, 0, xmin, xmax FROM pg_type WHERE oid >= 16384 AND typtype IN ('d', 'e', 'r')
            UNION ALL SELECT 't' || contypid, 0, xmin, xmax FROM pg_constraint WHERE contypid >= 16384
            UNION ALL SELECT 't' || enumtypid, 0, xmin, xmax FROM pg_enum
            UNION ALL SELECT 's' || oid, 0, xmin, xmax FROM pg_namespace
            UNION ALL SELECT 'x' || oid, 0, xmin, xmax FROM pg_extension
            UNION ALL SELECT 'e' || oid, 0, xmin, xmax FROM pg_event_trigger
            UNION ALL SELECT 'o' || oid, 0, xmin, xmax FROM pg_operator WHERE oid >= 16384
            UNION ALL SELECT 'c' || oid, 0, xmin, xmax FROM pg_cast WHERE oid >= 16384
            UNION ALL SELECT 'l' || oid, 0, xmin, xmax FROM pg_collation WHERE oid >= 16384
            UNION ALL SELECT 'y' || oid, 0, xmin, xmax FROM pg_ts_config WHERE oid >= 16384
            UNION ALL SELECT 'y' || mapcfg, 0, xmin, xmax FROM pg_ts_config_map WHERE mapcfg >= 16384
            UNION ALL SELECT 'z' || oid, 0, xmin, xmax FROM pg_ts_dict WHERE oid >= 16384
            UNION ALL SELECT 'k' || oid, 0, xmin, xmax FROM pg_opclass WHERE oid >= 16384
            UNION ALL SELECT 'k' || c.oid, 0, m.xmin, m.xmax
                FROM pg_opclass AS c JOIN pg_amop AS m ON amopfamily = opcfamily WHERE c.oid >= 16384
            UNION ALL SELECT 'k' || c.oid, 0, m.xmin, m.xmax
                FROM pg_opclass AS c JOIN pg_amproc AS m ON amprocfamily = opcfamily WHERE c.oid >= 16384
            UNION ALL SELECT 'v' || oid, 0, xmin, xmax FROM pg_foreign_server
            UNION ALL SELECT 'p' || oid, 0, xmin, xmax FROM pg_publication
            UNION ALL SELECT 'p' || prpubid, 0, xmin, xmax FROM pg_publication_rel
            UNION ALL SELECT 'd' || defaclnamespace || defaclobjtype::text, 0, xmin, xmax FROM pg_default_acl
            UNION ALL SELECT 'database', 0, xmin, xmax FROM pg_database WHERE datname = current_database()
            UNION ALL SELECT 'g' || setrole || ' ' || lower(split_part(unnest(setconfig), '=', 1)), 0, xmin, xmax
                FROM pg_db_role_setting WHERE setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database())
        ) AS r (id, index, xmin, xmax) GROUP BY 1, 2, 3, 4"
    };
}

const NOW: &str = rows!();
const WATCH: &str = concat!("DECLARE argentsea_writers NO SCROLL CURSOR FOR ", rows!());
const THEN: &str = "FETCH ALL FROM argentsea_writers";

/// A row has only the low half of a transaction's id, so the id is taken to be the nearest to the present one.
const IN_PROGRESS: &str = "SELECT id
    FROM (SELECT pg_snapshot_xmax(pg_current_snapshot())::text::bigint) AS s (present),
        unnest(string_to_array($1, ' ')) AS id
    WHERE pg_xact_status((present + ((id::bigint - present + 2147483648) & 4294967295) - 2147483648)::text::xid8)
        = 'in progress'";

/// The object, the index or `0`, `xmin`, `xmax`, and how many rows have these.
type Row = [String; 5];

/// Who may have made the changes that were committed since the run last looked.
#[derive(Clone, Copy)]
pub(super) enum By<'a> {
    Others,
    /// A statement of the run, which had transactions of its own, or others.
    Anyone,
    /// The run built or dropped these indexes, and did nothing else.
    OthersButFor(&'a [String]),
}

/// SQL Server does not say who wrote what.
pub(super) async fn start(session: &mut Session) -> Result<(), Error> {
    if session.dialect == Dialect::Postgres {
        session.writers = Some(Writers::default());
        let rows = counted(&now(session).await?);
        session.writers = Some(Writers {
            rows,
            ..Writers::default()
        });
    }
    Ok(())
}

/// Call it in a transaction, before that changes anything. Later calls do nothing.
pub(super) async fn watch(session: &mut Session) -> Result<(), Error> {
    if let Some(writers) = session.writers.as_mut().filter(|it| !it.is_watching) {
        writers.is_watching = true;
        session.execute(WATCH).await?;
    }
    Ok(())
}

/// Call it when a transaction is rolled back. Returns whether that was being watched.
pub(super) fn stop_watching(session: &mut Session) -> bool {
    (session.writers.as_mut()).is_some_and(|it| std::mem::take(&mut it.is_watching))
}

/// Runs `commit`, and accounts for what the transaction did and what others did up to its end.
pub(super) async fn commit(session: &mut Session, commit: &str) -> Result<(), Error> {
    if !stop_watching(session) {
        return session.execute(commit).await;
    }
    // In this order, a deletion that another session commits meanwhile shows in the next comparison.
    let now = now(session).await?;
    let then: Vec<Row> = session.rows(THEN).await?;
    let old = BTreeSet::from_iter(then.iter().map(|it| &*it[2]));
    let writing = now.iter().map(|it| &*it[2]).filter(|it| !old.contains(it));
    let deleting = then.iter().map(|it| &*it[3]).filter(|it| *it != "0");
    let recent = Vec::from_iter(BTreeSet::from_iter(writing.chain(deleting))).join(" ");
    let open = (session
        .connection
        .query_text(IN_PROGRESS, &[&recent])
        .await?)
        .concat();
    session.execute(commit).await?;
    let Some(writers) = &mut session.writers else {
        return Ok(());
    };
    let (deleted, kept): (Vec<_>, Vec<_>) = then.iter().partition(|it| open.contains(&it[3]));
    let (written, found): (Vec<_>, Vec<_>) = now.iter().partition(|it| open.contains(&it[2]));
    let (then, kept, found) = (counted(&then), counted(kept), counted(found));
    // This also has the rows that another session is deleting, since `found` still has those.
    let of_others = differing(&writers.rows, &then).chain(differing(&kept, &found));
    let of_others = Vec::from_iter(of_others.map(|it| it[0].clone()));
    writers.of_others.extend(of_others);
    (writers.of_run).extend(deleted.iter().chain(&written).map(|it| it[0].clone()));
    writers.rows = counted(&now);
    Ok(())
}

/// Accounts for what has changed since the run last looked. Call it outside a transaction.
pub(super) async fn note(session: &mut Session, by: By<'_>) -> Result<(), Error> {
    if session.writers.is_none() {
        return Ok(());
    }
    let now = counted(&now(session).await?);
    let Some(writers) = &mut session.writers else {
        return Ok(());
    };
    for [id, index, _] in differing(&writers.rows, &now) {
        match by {
            By::Anyone => writers.of_anyone.insert(id.clone()),
            By::OthersButFor(own) if own.contains(index) => writers.of_run.insert(id.clone()),
            _ => writers.of_others.insert(id.clone()),
        };
    }
    writers.rows = now;
    Ok(())
}

/// Runs statements as the run's own, outside any other transaction.
pub(super) async fn execute(session: &mut Session, sql: &str) -> Result<(), Error> {
    if session.writers.is_none() {
        return session.execute(sql).await;
    }
    let done = async {
        session.execute("BEGIN").await?;
        watch(session).await?;
        session.execute(sql).await?;
        commit(session, "COMMIT").await
    };
    let done = done.await;
    if done.is_err() {
        abandon(session).await;
    }
    done
}

/// Rolls back a transaction that was begun only to be watched.
pub(super) async fn abandon(session: &mut Session) {
    stop_watching(session);
    let _ = session.execute("ROLLBACK").await;
}

async fn now(session: &mut Session) -> Result<Vec<Row>, Error> {
    session.planned_rows("argentsea_rows", NOW).await
}

fn counted<'a>(rows: impl IntoIterator<Item = &'a Row>) -> CatalogRows {
    let mut counts = BTreeMap::new();
    for [id, index, writer, _, count] in rows {
        let key = [id.clone(), index.clone(), writer.clone()];
        *counts.entry(key).or_default() += count.parse::<u64>().unwrap_or_default();
    }
    counts
}

fn differing<'a>(a: &'a CatalogRows, b: &'a CatalogRows) -> impl Iterator<Item = &'a [String; 3]> {
    let only = |of: &'a CatalogRows, other: &'a CatalogRows| {
        let rows = of
            .iter()
            .filter(|(key, count)| other.get(*key) != Some(count));
        rows.map(|it| it.0)
    };
    only(a, b).chain(only(b, a))
}
