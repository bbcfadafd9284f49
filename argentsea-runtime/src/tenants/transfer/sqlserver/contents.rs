//! A summary of every table, by which a move compares its two databases.

use std::collections::BTreeMap;

use crate::base::error::{Error, ErrorKind};
use crate::migrate::Session;

/// Each table with its stored columns, less those of the types that `BINARY_CHECKSUM` does not take:
/// `image`, `text`, `ntext`, CLR types and `xml`. A computed column may depend on the clock.
const COLUMNS: &str = "SELECT CONCAT(QUOTENAME(SCHEMA_NAME(t.schema_id)), N'.', QUOTENAME(t.name)), QUOTENAME(c.name)
    FROM sys.tables AS t
    LEFT JOIN sys.columns AS c ON c.object_id = t.object_id AND c.is_computed = 0 AND c.is_hidden = 0
        AND c.system_type_id NOT IN (34, 35, 99, 240, 241)
    WHERE t.is_ms_shipped = 0 AND t.is_external = 0
    ORDER BY t.object_id, c.column_id";

/// By table, its number of rows and the sum of their checksums.
pub(super) struct Contents(BTreeMap<String, Vec<String>>);

impl Contents {
    pub async fn read(session: &mut Session) -> Result<Self, Error> {
        let mut tables = BTreeMap::<_, Vec<_>>::new();
        for [table, column] in session.rows(COLUMNS).await? {
            (tables.entry(table).or_default()).extend(Some(column).filter(|it| !it.is_empty()));
        }
        for (table, summary) in &mut tables {
            let query = |sum| format!("SELECT COUNT_BIG(*), {sum} FROM {table}");
            let sum = match summary.join(", ") {
                columns if columns.is_empty() => "0".to_owned(),
                columns => format!("SUM(CAST(BINARY_CHECKSUM({columns}) AS bigint))"),
            };
            let rows = match session.rows::<2>(&query(&*sum)).await {
                // It has a column that cannot be summed, such as an encrypted one.
                Err(error) if !error.is_unavailable() => session.rows(&query("0")).await,
                rows => rows,
            };
            *summary = rows.map_err(|error| error.within(table))?.concat();
        }
        Ok(Self(tables))
    }

    pub fn check_equal(&self, copy: &Self) -> Result<(), Error> {
        let mut tables = self.0.keys().chain(copy.0.keys());
        match tables.find(|&table| self.0.get(table) != copy.0.get(table)) {
            Some(table) => {
                let message = format_args!("the new copy differs from the old in {table}");
                Err(Error::new(ErrorKind::Server, message))
            }
            None => Ok(()),
        }
    }
}
