//! The columns of the application's tables that hold a shard's id or its keys.

use argentsea_catalog::Dialect;

use super::keys::Change;
use super::values::{self, Values};
use crate::base::error::Error;
use crate::migrate::errors::refusal;
use crate::migrate::options::Options;
use crate::migrate::session::{PerDialect, Session};

/// The column that stands for the journals in formats of the application's own.
pub(super) const JOURNALS: PerDialect =
    ["orleans.journal_chunk.bytes", "orleans.JournalChunk.Bytes"];

/// Every column that can be set and can hold an id or a key: its schema, table and name, the table as
/// an `UPDATE` names it, its form and its type. A domain has its base type's output function.
const COLUMNS: PerDialect = [
    "SELECT n.nspname::text, c.relname::text, a.attname::text,
        pg_catalog.format('%s%I.%I', CASE c.relkind WHEN 'r' THEN 'ONLY ' END, n.nspname, c.relname),
        f.form, pg_catalog.format_type(a.atttypid, a.atttypmod)
    FROM pg_catalog.pg_class AS c
    JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
    JOIN pg_catalog.pg_attribute AS a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_catalog.pg_type AS t ON t.oid = a.atttypid
    JOIN pg_catalog.pg_proc AS p ON p.oid = t.typoutput,
    LATERAL (SELECT CASE WHEN p.proname IN ('int2out', 'int4out', 'int8out') THEN 'integer'
        WHEN t.typcategory = 'S' THEN 'text' WHEN p.proname = 'byteaout' THEN 'bytes'
        WHEN p.proname IN ('json_out', 'jsonb_out', 'xml_out', 'hstore_out') THEN 'parsed'
        WHEN t.typcategory IN ('A', 'C') THEN 'nested' END) AS f (form)
    WHERE c.relkind IN ('r', 'p') AND NOT c.relispartition AND a.attgenerated = '' AND a.attidentity = ''
      AND f.form IS NOT NULL AND n.nspname <> 'argentsea_meta'
      AND n.nspname !~ '^pg_' AND n.nspname <> 'information_schema'
      AND NOT EXISTS (SELECT FROM pg_catalog.pg_depend AS d
          WHERE d.classid = 'pg_catalog.pg_class'::regclass AND d.objid = c.oid AND d.deptype = 'e')
    ORDER BY 1, 2, a.attnum",
    "SELECT SCHEMA_NAME(t.schema_id), t.name, c.name, QUOTENAME(SCHEMA_NAME(t.schema_id)) + N'.' + QUOTENAME(t.name), f.form, N''
    FROM sys.tables AS t JOIN sys.columns AS c ON c.object_id = t.object_id
    CROSS APPLY (SELECT COALESCE(TYPE_NAME(c.system_type_id), TYPE_NAME(c.user_type_id))) AS y (name)
    CROSS APPLY (SELECT CASE WHEN y.name IN (N'tinyint', N'smallint', N'int', N'bigint') THEN N'integer'
        WHEN y.name IN (N'varchar', N'nvarchar', N'text', N'ntext', N'xml', N'json') THEN N'text'
        WHEN y.name IN (N'char', N'nchar') THEN N'padded' WHEN y.name IN (N'binary', N'varbinary') THEN N'bytes' END) AS f (form)
    WHERE t.is_ms_shipped = 0 AND t.temporal_type <> 1 AND c.is_computed = 0 AND c.is_identity = 0 AND f.form IS NOT NULL
      AND SCHEMA_NAME(t.schema_id) <> N'argentsea_meta'
    ORDER BY 1, 2, c.column_id",
];

/// Those that have rows, each after those that it can read.
const MATERIALIZED_VIEWS: &str = "SELECT oid::regclass::text FROM pg_catalog.pg_class AS c
    WHERE relkind = 'm' AND relispopulated ORDER BY c.oid";

/// SQL Server's foreign keys that are in force: the table, the key, the table that it refers to,
/// and whether it is trusted.
const FOREIGN_KEYS: &str = "SELECT
    QUOTENAME(OBJECT_SCHEMA_NAME(parent_object_id)) + N'.' + QUOTENAME(OBJECT_NAME(parent_object_id)), QUOTENAME(name),
    QUOTENAME(OBJECT_SCHEMA_NAME(referenced_object_id)) + N'.' + QUOTENAME(OBJECT_NAME(referenced_object_id)),
    CASE is_not_trusted WHEN 0 THEN N'CHECK' ELSE N'NOCHECK' END
    FROM sys.foreign_keys WHERE is_disabled = 0 AND update_referential_action <> 1";

/// A table, with what an `UPDATE` sets in it, each with the test for the rows which that changes.
type Update<'a> = (&'a str, Vec<(String, String)>);

/// Whether the caller has said that a column names a shard, or that it does not.
pub(super) fn stated(options: &Options, dialect: Dialect, column: &str) -> Option<bool> {
    let mut given = options.shard_columns.iter();
    given
        .rfind(|(name, _)| dialect.is_same_name(name, column))
        .map(|it| it.1)
}

/// Changes ids and keys, unless this is a dry run, and returns a note for each column that has any.
pub(super) async fn run(
    session: &mut Session,
    options: &Options,
    change: Change,
    from: i16,
) -> Result<Vec<String>, Error> {
    let (dialect, to) = (session.dialect, change.to);
    let all: Vec<[String; 6]> = session.rows(session.pick(COLUMNS)).await?;
    let shown = |[schema, table, column, ..]: &[String; 6]| format!("{schema}.{table}.{column}");
    let known = Vec::from_iter(all.iter().map(shown).chain([session.pick(JOURNALS).into()]));
    let is_known = |name: &str| known.iter().any(|it| dialect.is_same_name(name, it));
    if let Some((name, _)) = options.shard_columns.iter().find(|it| !is_known(&it.0)) {
        return Err(refusal(format_args!(
            "it has no column of integers, text or bytes named `{name}`; write schema.table.column"
        )));
    }
    if dialect == Dialect::Postgres {
        let begin = if options.dry_run { "BEGIN;" } else { "" };
        // A policy that hid rows would leave them with the old id.
        let settings = "SET LOCAL row_security = off; SET LOCAL extra_float_digits = 1";
        session.execute(&format!("{begin} {settings}")).await?;
    }
    session.execute(session.pick(values::CREATE)).await?;
    let verb = if options.dry_run { "would go" } else { "went" };
    let (mut notes, mut in_doubt, mut tables) = (Vec::new(), Vec::new(), Vec::<Update<'_>>::new());
    for (number, row @ [schema, own_name, name, table, form, sql_type]) in all.iter().enumerate() {
        let (shown, column) = (shown(row), dialect.quote(name));
        let stated = stated(options, dialect, &shown);
        let (what, count, assignment) = if form == "integer" {
            if !stated.unwrap_or(is_named_for_a_shard(name)) {
                continue;
            }
            let test = format!("{column} = {from}");
            let count = format!("SELECT CAST(COUNT(*) AS varchar(20)) FROM {table} WHERE {test}");
            let count = session.rows::<1>(&count).await?.concat().concat();
            let set = format!("{column} = CASE {column} WHEN {from} THEN {to} ELSE {column} END");
            (shown, count, (set, test))
        } else if stated == Some(false) || is_the_runtimes(schema, own_name, name) {
            continue;
        } else {
            let values = Values {
                dialect,
                number,
                table,
                column,
                form,
                sql_type,
            };
            let found = values.read(session, change, from, stated.is_some()).await;
            let found = found.map_err(|error| error.within(&shown))?;
            if found.in_doubt > 0 {
                in_doubt.push(format!("{shown} (rows: {})", found.in_doubt));
            }
            (
                format!("the keys in {shown}"),
                found.changed.to_string(),
                values.assignment(),
            )
        };
        if count == "0" {
            continue;
        }
        notes.push(format!("{what} {verb} from {from} to {to} (rows: {count})"));
        match tables.last_mut() {
            Some((last, assignments)) if last == table => assignments.push(assignment),
            _ => tables.push((table, vec![assignment])),
        }
    }
    if !in_doubt.is_empty() {
        return Err(refusal(format_args!(
            "what may or may not be keys of shard {from} is in {}; say of each column whether they \
             change (--shard-column) or stay (--keep-column)",
            in_doubt.join(", ")
        )));
    }
    if !options.dry_run && !tables.is_empty() {
        update(session, &tables).await?;
    }
    session
        .execute(match (dialect, options.dry_run) {
            (Dialect::Postgres, true) => "ROLLBACK",
            _ => session.pick(values::DROP),
        })
        .await?;
    Ok(notes)
}

/// Whether it is a shipped column whose keys, if it has any, are changed by the rules of its format.
fn is_the_runtimes(schema: &str, table: &str, column: &str) -> bool {
    const TABLES: &str = "clustersilo clusterversion clustervote enginelease engineowner etagwriting \
        grainetag job journal journalchunk note purgeprogress reminder";
    let table = table.replace('_', "").to_lowercase();
    let is_receipts_id = table == "receipt" && !column.eq_ignore_ascii_case("reply");
    schema == "orleans" && (is_receipts_id || TABLES.split(' ').any(|it| it == table))
}

/// `shard_id`, `buyer_shard_id` or `BuyerShardId`, as the generator names them, or `BuyerShardID`.
fn is_named_for_a_shard(column: &str) -> bool {
    let lower = column.to_lowercase();
    matches!(&*lower, "shard_id" | "shardid")
        || lower.ends_with("_shard_id")
        || column.ends_with("ShardId")
        || column.ends_with("ShardID")
}

/// A shard column may be part of a foreign key, so those are checked once all tables have changed.
async fn update(session: &mut Session, tables: &[Update<'_>]) -> Result<(), Error> {
    let updates = tables.iter().map(|(table, assignments)| {
        let (sets, tests): (Vec<_>, Vec<_>) = assignments.iter().cloned().unzip();
        format!(
            "UPDATE {table} SET {} WHERE {}",
            sets.join(", "),
            tests.join(" OR ")
        )
    });
    if session.dialect == Dialect::Postgres {
        let parts = updates.enumerate().map(|(n, it)| format!("u{n} AS ({it})"));
        let sql = format!("WITH {} SELECT", Vec::from_iter(parts).join(", "));
        session
            .execute(&format!("ANALYZE pg_temp.argentsea_value; {sql}"))
            .await?;
        for [view] in session.rows(MATERIALIZED_VIEWS).await? {
            session
                .execute(&format!("REFRESH MATERIALIZED VIEW {view}"))
                .await?;
        }
        return Ok(());
    }
    let mut keys: Vec<[String; 4]> = session.rows(FOREIGN_KEYS).await?;
    keys.retain(|[own, _, other, _]| tables.iter().any(|(it, _)| it == own || it == other));
    let off = (keys.iter())
        .map(|[table, key, ..]| format!("ALTER TABLE {table} NOCHECK CONSTRAINT {key}"));
    let on = keys.iter().map(|[table, key, _, check]| {
        format!("ALTER TABLE {table} WITH {check} CHECK CONSTRAINT {key}")
    });
    for sql in Vec::from_iter(off.chain(updates).chain(on)) {
        session.execute(&sql).await?;
    }
    Ok(())
}
