//! A database's tables and sequences, and the comparison of two databases' rows.

use futures_util::future::try_join;
use serde::Deserialize;

use super::sql::{column, json, literal, parsed, rows, value};
use crate::base::error::{Error, ErrorKind};
use crate::migrate::session::Session;

const SEQUENCES: &str = "SELECT oid::regclass::text FROM pg_class AS c
    WHERE relkind = 'S' AND relpersistence <> 't'
      AND NOT EXISTS (SELECT FROM pg_depend WHERE (classid, objid, deptype) = ('pg_class'::regclass, c.oid, 'e')
        AND NOT EXISTS (SELECT FROM pg_extension WHERE c.oid = ANY (extconfig)))";

const SET_SEQUENCES: &str =
    "SELECT count(setval((s->>0)::regclass, (s->>1)::bigint, (s->>2)::boolean))::text
    FROM json_array_elements($1::json) AS s";

/// They are read a megabyte at a time, since one may be larger than a value can be.
const LARGE_OBJECTS: &str = "WITH RECURSIVE page (id, start, bytes) AS (
        SELECT oid, 0::bigint, lo_get(oid, 0, 1048576) FROM pg_largeobject_metadata
        UNION ALL SELECT id, start + 1048576, lo_get(id, start + 1048576, 1048576) FROM page WHERE length(bytes) = 1048576)
    SELECT sum(hashtextextended(ROW(id, start, sha256(bytes))::text COLLATE \"C\", 0))::text FROM page";

/// Names are in SQL.
#[derive(Deserialize)]
pub struct Table {
    pub name: String,
    /// Whether it is a materialized view.
    pub is_view: bool,
    pub is_logged: bool,
    pub is_readable: bool,
    /// Whether it has a trigger or rule that even a replica fires.
    pub fires_always: bool,
    pub bytes: u64,
    /// Those that are not generated.
    pub columns: Vec<String>,
    /// Empty if the log does not say which row has changed.
    pub key: Vec<KeyPart>,
}

#[derive(Deserialize)]
pub struct KeyPart {
    pub column: String,
    pub type_name: String,
    pub equals: String,
}

impl Table {
    pub async fn all(session: &mut Session) -> Result<Vec<Self>, Error> {
        parsed(session, include_str!("tables.sql"), &[]).await
    }

    /// Whether its changed rows can be copied one by one.
    pub fn is_keyed(&self) -> bool {
        self.is_logged && !self.is_view && !self.key.is_empty()
    }

    fn digest(&self) -> String {
        format!(
            "SELECT count(*)::text, sum(hashtextextended(ROW({})::text COLLATE \"C\", 0))::text FROM ONLY {}",
            self.columns.join(", "),
            self.name
        )
    }
}

pub async fn definitions(session: &mut Session, with_large_objects: bool) -> Result<String, Error> {
    value(
        session,
        include_str!("definitions.sql"),
        &[&with_large_objects.to_string()],
    )
    .await
}

/// Call it in a transaction.
pub async fn lock(session: &mut Session, tables: &[Table], mode: &str) -> Result<(), Error> {
    let tables = tables.iter().filter(|it| !it.is_view);
    let locks = tables.map(|it| format!("LOCK ONLY {} IN {mode} MODE;", it.name));
    session.execute(&String::from_iter(locks)).await
}

/// Fails unless both sessions see the same rows and large objects.
pub async fn compare(old: &mut Session, new: &mut Session, tables: &[Table]) -> Result<(), Error> {
    let differs = |what: String| {
        let message = format_args!("the new copy differs from the old: {what}");
        Err(Error::new(ErrorKind::Drift, message))
    };
    for table in tables.iter().filter(|it| !it.is_view) {
        let (sql, name) = (table.digest(), &table.name);
        let (was, is) = try_join(rows::<2>(old, &sql, &[]), rows::<2>(new, &sql, &[])).await?;
        match (&was[..], &is[..]) {
            _ if was == is => {}
            ([[was, _]], [[is, _]]) if was != is => {
                return differs(format!("{name} has {is} rows instead of {was}"));
            }
            _ => return differs(format!("{name} has other values")),
        }
    }
    let both = try_join(
        value(old, LARGE_OBJECTS, &[]),
        value(new, LARGE_OBJECTS, &[]),
    );
    match both.await? {
        (was, is) if was == is => Ok(()),
        _ => differs("it has other large objects".to_owned()),
    }
}

/// Sequences are not in the log, nor in a snapshot. Call it once nothing can advance them.
pub async fn copy_sequences(old: &mut Session, new: &mut Session) -> Result<(), Error> {
    for names in column(old, SEQUENCES, &[]).await?.chunks(100) {
        let mut queries = Vec::new();
        for name in names {
            let text = literal(name);
            queries.push(format!(
                "SELECT {text}, last_value::text, is_called::text FROM {name}"
            ));
        }
        let values = rows::<3>(old, &queries.join(" UNION ALL "), &[]).await?;
        value(new, SET_SEQUENCES, &[&json(values)]).await?;
    }
    Ok(())
}
