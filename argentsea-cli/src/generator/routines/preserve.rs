//! What a version's write puts in a row. It leaves alone the columns that it does not know.

use argentsea_schema::__private::generated::{Column, Id, Nulls, Role, Rows, Value};

use super::version::VersionSql;
use crate::generator::sql::Sql;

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

fn any(conditions: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(conditions).join(" OR ")
}

fn among<'r, 'a>(rows: &'r Rows<'a>, ids: &[Id]) -> Vec<&'r Value<'a>> {
    let values = rows.values.iter();
    values
        .filter(|value| ids.contains(&value.slot.column))
        .collect()
}

/// The known values that show whether the `Option` around an unknown column is `Some`, and the
/// value that the column then needs.
fn group<'r, 'a>(
    rows: &'r Rows<'a>,
    column: &'a Column,
) -> Option<(Vec<&'r Value<'a>>, Option<&'a str>)> {
    let groups = rows.table.groups_of(column.item.id);
    let mut known = groups.iter().map(|group| among(rows, group)).enumerate();
    let (depth, witnesses) = known.find(|(_, witnesses)| !witnesses.is_empty())?;
    Some((witnesses, column.default.as_deref().filter(|_| depth == 0)))
}

/// An unknown column's value in a new row, unless the table's default will do.
fn initial<'a>(
    rows: &Rows<'a>,
    column: &'a Column,
    sent: &dyn Fn(&Value) -> String,
) -> Option<String> {
    let (witnesses, default) = group(rows, column)?;
    let is_some = any(witnesses
        .iter()
        .map(|value| format!("{} IS NOT NULL", sent(value))));
    Some(format!("CASE WHEN {is_some} THEN {} END", default?))
}

fn stored_column(value: &Value, sql: Sql, alias: &str) -> String {
    format!("{alias}{}", sql.name(&value.column.item))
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
        let known =
            (own.values.iter()).filter(|value| self.model.document(value.slot.column).is_none());
        let known = known.map(|value| Assignment {
            column: sql.name(&value.column.item),
            inserted: Some(sent(value)),
            updated: (value.column.role == Role::Value).then(|| sent(value)),
        });
        // An unknown column within a flattened `Option` must be NULL exactly when the rest of that
        // `Option` is.
        let grouped = own.unknown().filter_map(|column| {
            let (witnesses, default) = group(own, column)?;
            let stored = format!("{alias}{}", sql.name(&column.item));
            let is_some = any(witnesses
                .iter()
                .map(|value| format!("{} IS NOT NULL", sent(value))));
            let nulls = witnesses
                .iter()
                .map(|value| format!("{} IS NULL", stored_column(value, sql, alias)));
            let was_none = Vec::from_iter(nulls).join(" AND ");
            let present = match default {
                Some(default) if column.domain.nulls == Nulls::WithGroup => {
                    format!("COALESCE({stored}, {default})")
                }
                Some(default) => {
                    format!("COALESCE({stored}, CASE WHEN {was_none} THEN {default} END)")
                }
                None => stored.clone(),
            };
            Some(Assignment {
                column: sql.name(&column.item),
                inserted: initial(own, column, sent),
                updated: Some(format!(
                    "CASE WHEN {is_some} THEN {present} WHEN {was_none} THEN {stored} END"
                )),
            })
        });
        known.chain(grouped).collect()
    }

    /// The known values of a stored child `c`.
    pub(super) fn seen(&self, list: &Rows) -> Vec<String> {
        Vec::from_iter(
            list.values
                .iter()
                .map(|value| stored_column(value, self.sql, "c.")),
        )
    }
}
