//! Keeps a restored copy in step with a database that is in use.
//!
//! The log only says which rows have changed. Each round deletes those from the copy, and copies
//! them again from one snapshot. So the order of changes does not matter, a change that the dump
//! already had does no harm, and after a full round the copy equals that snapshot.

use std::collections::{BTreeSet, HashMap};

use super::changes::{Changed, Key, Snapshot};
use super::decoding::Decoding;
use super::server::Server;
use super::sql::{column, rows, unexpected, value};
use super::tables::{self, Table};
use crate::base::error::Error;
use crate::migrate::session::Session;

const KEYS_AT_ONCE: usize = 5000;

/// A table gets a new file when it is truncated, rewritten or refreshed, and the log has no rows for that.
const FILES: &str = "SELECT format('%I.%I', nspname, relname), concat(relfilenode, ' ', relispopulated)
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE c.oid >= 16384 AND relkind IN ('r', 'm')";

/// A restore creates each after those that it reads.
const VIEWS: &str = "SELECT format('%I.%I', nspname, relname)
    FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE relkind = 'm' ORDER BY c.oid";

/// `COPY` takes no parameters, and a statement that fails is logged with its text.
const SET_KEYS: &str = "SELECT length(set_config('argentsea.keys', $1, true))::text";

pub struct Follower {
    pub decoding: Decoding,
    files: HashMap<String, String>,
    /// The places of the tables without keys that have changed since they were last copied.
    stale: BTreeSet<usize>,
}

pub struct Ends<'a> {
    pub from: &'a mut Server,
    pub old: &'a mut Session,
    pub new: &'a mut Session,
    pub tables: &'a [Table],
}

impl Follower {
    /// Call it before the dump.
    pub async fn new(decoding: Decoding, old: &mut Session) -> Result<Self, Error> {
        Ok(Self {
            decoding,
            files: files(old).await?,
            stale: BTreeSet::new(),
        })
    }

    /// Call it while `old` has a snapshot. Unless it `is_full`, tables without keys are left for later.
    pub async fn round(&mut self, ends: &mut Ends<'_>, is_full: bool) -> Result<(), Error> {
        let snapshot = value(ends.old, "SELECT pg_current_snapshot()::text", &[]).await?;
        let snapshot = Snapshot::parse(&snapshot).ok_or_else(unexpected)?;
        let changes = (self.decoding.take(ends.from.mark().await?, &snapshot)).await?;
        let files = files(ends.old).await?;

        ends.new.execute("BEGIN").await?;
        for (place, (table, mut changed)) in ends.tables.iter().zip(changes).enumerate() {
            if !table.is_logged || files.get(&table.name) != self.files.get(&table.name) {
                changed = Changed::Whole;
            }
            match changed {
                Changed::Rows(keys) => copy_rows(ends, table, &keys).await?,
                Changed::Whole if table.is_keyed() => copy_whole(ends, table).await?,
                Changed::Whole => _ = self.stale.insert(place),
            }
        }
        self.files = files;
        if is_full {
            let mut has_stale_view = false;
            for place in std::mem::take(&mut self.stale) {
                match &ends.tables[place] {
                    table if table.is_view => has_stale_view = true,
                    table => copy_whole(ends, table).await?,
                }
            }
            if has_stale_view {
                self.refresh_views(ends.new).await?;
            }
        }
        ends.new.execute("COMMIT").await
    }

    async fn refresh_views(&self, new: &mut Session) -> Result<(), Error> {
        for view in column(new, VIEWS, &[]).await? {
            let is_populated = self.files.get(&view).is_some_and(|it| it.ends_with('t'));
            let data = if is_populated { "DATA" } else { "NO DATA" };
            (new.execute(&format!("REFRESH MATERIALIZED VIEW {view} WITH {data}"))).await?;
        }
        Ok(())
    }
}

/// Takes a snapshot in `old`. If it `is_long`, no table can be truncated or rewritten until it ends,
/// which would empty that table for the snapshot.
pub async fn snapshot(old: &mut Session, tables: &[Table], is_long: bool) -> Result<(), Error> {
    (old.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")).await?;
    match is_long {
        true => tables::lock(old, tables, "ACCESS SHARE").await,
        false => Ok(()),
    }
}

async fn files(old: &mut Session) -> Result<HashMap<String, String>, Error> {
    let files = rows::<2>(old, FILES, &[]).await?;
    Ok(files.into_iter().map(Into::into).collect())
}

async fn copy_whole(ends: &mut Ends<'_>, table: &Table) -> Result<(), Error> {
    (ends
        .new
        .execute(&format!("DELETE FROM ONLY {}", table.name)))
    .await?;
    relay(ends, table, "true").await
}

async fn copy_rows(ends: &mut Ends<'_>, table: &Table, keys: &[Key]) -> Result<(), Error> {
    let name = &table.name;
    let equal = Vec::from_iter(table.key.iter().enumerate().map(|(place, part)| {
        let (column, equals, type_name) = (&part.column, &part.equals, &part.type_name);
        format!("r.{column} {equals} (k.key->>{place})::{type_name}")
    }));
    let filter = format!(
        "ctid = ANY (ARRAY(SELECT (SELECT r.ctid FROM ONLY {name} AS r WHERE {})
        FROM json_array_elements(current_setting('argentsea.keys')::json) AS k (key)))",
        equal.join(" AND ")
    );
    // Its statistics may be from when the table was small.
    let delete = format!(
        "SET LOCAL enable_seqscan = off; DELETE FROM ONLY {name} WHERE {filter}; RESET enable_seqscan"
    );
    let chunks =
        Vec::from_iter((keys.chunks(KEYS_AT_ONCE)).map(|it| format!("[{}]", it.join(","))));
    // First, since a unique value may have passed from a later row to an earlier one.
    for chunk in chunks.iter().skip(1) {
        value(ends.new, SET_KEYS, &[chunk]).await?;
        ends.new.execute(&delete).await?;
    }
    // Each is deleted again, since keys of two chunks may be equal, as 1.0 and 1.00 are.
    for chunk in &chunks {
        value(ends.new, SET_KEYS, &[chunk]).await?;
        ends.new.execute(&delete).await?;
        value(ends.old, SET_KEYS, &[chunk]).await?;
        relay(ends, table, &filter).await?;
    }
    Ok(())
}

async fn relay(ends: &mut Ends<'_>, table: &Table, filter: &str) -> Result<(), Error> {
    let (name, columns) = (&table.name, table.columns.join(", "));
    let out = format!("COPY (SELECT {columns} FROM ONLY {name} WHERE {filter}) TO STDOUT");
    let into = match table.columns.is_empty() {
        true => format!("COPY {name} FROM STDIN"),
        false => format!("COPY {name} ({columns}) FROM STDIN"),
    };
    let (old, new) = (
        ends.old.connection.postgres()?,
        ends.new.connection.postgres()?,
    );
    let relayed = old.relay(&out, new, &into).await;
    relayed.map_err(|error| error.within(format_args!("cannot copy rows of {name}")))
}
