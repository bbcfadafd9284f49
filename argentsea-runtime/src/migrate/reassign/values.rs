//! The keys that the application's tables hold as text, JSON or bytes.
//!
//! The values that may have one are gathered in a temporary table, and their replacements put beside
//! them, so that one statement can then change every table.

use argentsea_catalog::Dialect;
use serde_json::json;

use super::embedded;
use super::hex::{from_hex, to_hex};
use super::keys::Change;
use super::tables::send;
use crate::base::error::Error;
use crate::migrate::session::{PerDialect, Session};

pub(super) const CREATE: PerDialect = [
    "CREATE TEMP TABLE argentsea_value (value_no bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
        value_column integer, value_digest bytea, old_value text, new_value text) ON COMMIT DROP;
    CREATE INDEX ON pg_temp.argentsea_value (value_digest, value_column)",
    "CREATE TABLE #argentsea_value (value_no bigint IDENTITY PRIMARY KEY, value_column int, value_digest binary(32),
        old_value nvarchar(max), new_value nvarchar(max));
    CREATE INDEX by_digest ON #argentsea_value (value_digest, value_column)",
];

pub(super) const DROP: PerDialect = [
    "DROP TABLE pg_temp.argentsea_value",
    "DROP TABLE #argentsea_value",
];

const TABLE: PerDialect = ["pg_temp.argentsea_value", "#argentsea_value"];

/// A page of the values of the column `$1` that follow the one numbered `$2`.
const PAGE: PerDialect = [
    "SELECT value_no::text, old_value FROM pg_temp.argentsea_value AS v
    WHERE value_column = $1::integer AND value_no > $2::bigint ORDER BY v.value_no LIMIT 500",
    "SELECT TOP (500) value_no, old_value FROM #argentsea_value
    WHERE value_column = CAST(@P1 AS int) AND value_no > CAST(@P2 AS bigint) ORDER BY value_no",
];

const SET_NEW: PerDialect = [
    "UPDATE pg_temp.argentsea_value SET new_value = m.value
    FROM pg_catalog.json_to_recordset($1::json) AS m (id text, value text) WHERE value_no = m.id::bigint",
    "UPDATE v SET new_value = m.value FROM OPENJSON(@P1) WITH (id bigint, value nvarchar(max)) AS m
    JOIN #argentsea_value AS v ON v.value_no = m.id",
];

/// A column that is not of integers.
pub(super) struct Values<'a> {
    pub dialect: Dialect,
    /// Tells it from the other columns.
    pub number: usize,
    /// As an `UPDATE` names it.
    pub table: &'a str,
    /// In quotes.
    pub column: String,
    /// `text`, `padded`, `bytes`, `parsed` from text, or `nested`, as an array is.
    pub form: &'a str,
    pub sql_type: &'a str,
}

/// How many rows have keys that were changed, and how many have something in doubt.
#[derive(Default)]
pub(super) struct Found {
    pub changed: usize,
    pub in_doubt: usize,
}

impl Values<'_> {
    /// Reads the column, and keeps the new values for [`Self::assignment`].
    pub async fn read(
        &self,
        session: &mut Session,
        change: Change,
        from: i16,
        is_keys: bool,
    ) -> Result<Found, Error> {
        let (values, number) = (session.pick(TABLE), self.number.to_string());
        let gather = format!(
            "INSERT INTO {values} (value_column, value_digest, old_value) SELECT {number}, {}, {} FROM {} WHERE {}",
            self.digest(),
            self.text(),
            self.table,
            self.may_have_keys(from)
        );
        session.execute(&gather).await?;
        let (mut found, mut after) = (Found::default(), "0".to_owned());
        loop {
            let rows = session.query(PAGE, &[&number, &after]).await?;
            if rows.is_empty() {
                return Ok(found);
            }
            let mut changed = Vec::new();
            for [id, old] in rows.into_iter().flat_map(<[String; 2]>::try_from) {
                let is_bytes = self.form == "bytes";
                let old = if is_bytes {
                    from_hex(&old).collect()
                } else {
                    old.into_bytes()
                };
                match embedded::rewrite(&old, change, is_keys) {
                    Ok(Some(new)) if is_bytes => {
                        changed.push(json!({ "id": id, "value": to_hex(&new) }))
                    }
                    Ok(Some(new)) => {
                        changed.push(json!({ "id": id, "value": String::from_utf8_lossy(&new) }))
                    }
                    Ok(None) => {}
                    Err(embedded::InDoubt) => found.in_doubt += 1,
                }
                after = id;
            }
            found.changed += changed.len();
            send(session, SET_NEW, &changed).await?;
        }
    }

    /// What an `UPDATE` sets the column to, and the test for the rows that this changes.
    pub fn assignment(&self) -> (String, String) {
        let (column, sql_type) = (&self.column, self.sql_type);
        let source = format!(
            "FROM {} WHERE value_digest = {} AND value_column = {} AND new_value IS NOT NULL",
            TABLE[self.dialect as usize],
            self.digest(),
            self.number
        );
        let new = match self.dialect {
            Dialect::Postgres => format!("(SELECT new_value {source} LIMIT 1)"),
            Dialect::SqlServer => {
                format!("(SELECT TOP (1) new_value COLLATE DATABASE_DEFAULT {source})")
            }
        };
        // A cast to a type of limited length would cut a value short, where assigning it fails.
        let value = match (self.dialect, self.form) {
            (Dialect::Postgres, "bytes") => format!("coalesce(pg_catalog.decode({new}, 'hex'), {column})"),
            (Dialect::Postgres, "parsed") => format!("coalesce({new}, {column}::text)::{sql_type}"),
            (Dialect::Postgres, "nested") => format!(
                "CASE WHEN {new} IS NULL THEN {column} ELSE (SELECT new_nested FROM pg_catalog.json_to_record(
                    pg_catalog.json_build_object('new_nested', {new}::json)) AS n (new_nested {sql_type})) END"
            ),
            (Dialect::Postgres, _) => format!("coalesce({new}, {column}::text)"),
            (Dialect::SqlServer, "bytes") => format!("COALESCE(CONVERT(varbinary(max), {new}, 2), {column})"),
            (Dialect::SqlServer, _) => format!("COALESCE({new}, {} COLLATE DATABASE_DEFAULT)", self.text()),
        };
        (
            format!("{column} = {value}"),
            format!("EXISTS (SELECT 1 {source})"),
        )
    }

    fn text(&self) -> String {
        let column = &self.column;
        match (self.dialect, self.form) {
            (Dialect::Postgres, "bytes") => format!("pg_catalog.encode({column}, 'hex')"),
            (Dialect::Postgres, "nested") => format!("pg_catalog.to_json({column})::text"),
            (Dialect::Postgres, _) => format!("{column}::text"),
            (Dialect::SqlServer, "bytes") => format!("CONVERT(nvarchar(max), {column}, 2)"),
            (Dialect::SqlServer, "padded") => format!("RTRIM(CAST({column} AS nvarchar(max)))"),
            (Dialect::SqlServer, _) => format!("CAST({column} AS nvarchar(max))"),
        }
    }

    /// A comparison of the values themselves would follow the column's collation.
    fn digest(&self) -> String {
        let text = self.text();
        match self.dialect {
            Dialect::Postgres => {
                format!("pg_catalog.sha256(pg_catalog.convert_to({text}, 'UTF8'))")
            }
            Dialect::SqlServer => format!("CAST(HASHBYTES('SHA2_256', {text}) AS binary(32))"),
        }
    }

    /// A test that the server can make, so that most values never leave it.
    fn may_have_keys(&self, shard: i16) -> String {
        let mut patterns = embedded::patterns(shard);
        if self.form == "bytes" {
            let digits = |letter: u8| match (letter, self.dialect) {
                (b'%', _) => "%".to_owned(),
                (b'_', _) => "__".to_owned(),
                (_, Dialect::Postgres) => format!("{letter:02x}"),
                (_, Dialect::SqlServer) => format!("{letter:02X}"),
            };
            let in_hex = patterns.iter().map(|it| it.bytes().map(digits).collect());
            // A key's binary form starts with one of these.
            patterns = in_hex
                .chain(["81%", "82%", "83%"].map(String::from))
                .collect();
        }
        let (text, exact) = (
            self.text(),
            ["\"C\"", "Latin1_General_BIN2"][self.dialect as usize],
        );
        let tests = patterns
            .iter()
            .map(|it| format!("{text} COLLATE {exact} LIKE '{it}'"));
        Vec::from_iter(tests).join(" OR ")
    }
}
