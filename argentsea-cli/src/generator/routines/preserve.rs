//! What a version's write puts in a row. It leaves alone the columns that it does not know.

use argentsea_schema::__private::generated::{Role, Rows, Value};

use super::presence::Row;
use super::version::VersionSql;

/// The columns and values of an insert, and the assignments of an update.
#[derive(Default)]
pub struct RowChanges {
    pub columns: Vec<String>,
    pub values: Vec<String>,
    pub updates: Vec<String>,
}

impl FromIterator<Assignment> for RowChanges {
    fn from_iter<I: IntoIterator<Item = Assignment>>(assignments: I) -> Self {
        let mut row = Self::default();
        for Assignment {
            column,
            inserted,
            updated,
        } in assignments
        {
            row.updates
                .extend(updated.map(|value| format!("{column} = {value}")));
            row.columns.extend(inserted.is_some().then_some(column));
            row.values.extend(inserted);
        }
        row
    }
}

/// What a write puts in a column.
struct Assignment {
    column: String,
    inserted: Option<String>,
    updated: Option<String>,
}

impl VersionSql<'_> {
    /// For the state's own row. `alias` is that of the stored row, with its dot.
    pub(super) fn row_changes(&self, alias: &str, new_etag: Option<&str>) -> RowChanges {
        let etag = new_etag.map(|etag| Assignment {
            column: self.etag_column(),
            inserted: Some(etag.to_owned()),
            updated: Some(etag.to_owned()),
        });
        let own = self.assignments(&self.own, alias, &|value| value.param.clone());
        own.into_iter().chain(etag).collect()
    }

    /// For a list's stored row `c`. `sent` gives what is sent for the column with a quoted name.
    pub(super) fn child_changes(&self, list: &Rows, sent: &dyn Fn(&str) -> String) -> RowChanges {
        let (sql, table) = (self.sql, list.table);
        let placing = table.keys().chain(table.links()).chain(table.ordinal());
        let placing = placing.map(|column| {
            let name = sql.name(&column.item);
            Assignment {
                inserted: Some(sent(&name)),
                updated: (column.role == Role::Ordinal && table.is_keyed()).then(|| sent(&name)),
                column: name,
            }
        });
        let values = self.assignments(list, "c.", &|value| sent(&sql.name(&value.column.item)));
        placing.chain(values).collect()
    }

    fn assignments(
        &self,
        own: &Rows,
        alias: &str,
        sent: &dyn Fn(&Value) -> String,
    ) -> Vec<Assignment> {
        let sql = self.sql;
        let row = Row {
            sql,
            rows: own,
            alias,
            sent,
        };
        let known =
            (own.values.iter()).filter(|value| self.model.document(value.slot.column).is_none());
        let known = known.map(|value| {
            let (inserted, updated) = row.known(value);
            Assignment {
                column: sql.name(&value.column.item),
                inserted: Some(inserted),
                updated: (value.column.role == Role::Value).then_some(updated),
            }
        });
        let enclosed = own.unknown().filter_map(|column| {
            let (inserted, updated) = row.unknown(column)?;
            Some(Assignment {
                column: sql.name(&column.item),
                inserted,
                updated: Some(updated),
            })
        });
        known.chain(enclosed).collect()
    }

    /// The known values of a stored child `c`.
    pub(super) fn seen(&self, list: &Rows) -> Vec<String> {
        Vec::from_iter(
            list.values
                .iter()
                .map(|value| format!("c.{}", self.sql.name(&value.column.item))),
        )
    }
}
