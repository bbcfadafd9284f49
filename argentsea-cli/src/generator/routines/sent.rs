//! The children that a write is sent, as relations with the columns of their tables.

use argentsea_catalog::{ORDINAL_STEP, RowChange};
use argentsea_schema::__private::generated::{Role, Rows, Value};

use super::version::VersionSql;
use crate::generator::sql::{indented, wrapped};

/// What a write's lists hold.
#[derive(Clone, Copy, PartialEq)]
pub enum Mode {
    /// Every child of one record.
    Whole,
    /// The children of one record that changed, and their ancestors.
    Changes,
    /// The same for each item of a batch.
    Batch,
}

/// What a statement needs of a list's rows.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Everything,
    /// Their primary keys, and what has become of them.
    Identity,
    /// Only what the children of an inner list copy from them.
    AsAncestor,
}

impl Need {
    pub fn has(self, value: &Value) -> bool {
        self == Self::Everything || value.column.role == Role::ChildKey
    }

    pub fn has_ordinal(self, list: &Rows) -> bool {
        list.table.ordinal().is_some() && (self == Self::Everything || !list.table.is_keyed())
    }
}

/// A list's parameters as rows.
pub struct Parameters {
    /// The rows with their alias, and any joins that complete them.
    pub rows: String,
    pub joins: String,
    /// Which of the rows count.
    pub filter: Option<String>,
    /// The expressions below are of one row. This is the key of its record.
    pub key: Vec<String>,
    /// In a batch, the number of its call.
    pub item: Option<String>,
    /// Its number among the rows of its call.
    pub nth: String,
    pub parent_row: String,
    pub values: Vec<String>,
    /// Unless the list is whole, its [`RowChange`] and its ordinal.
    pub change: String,
    pub place: String,
}

/// The statements on lists that each server words in its own way. `rows` is a relation `n` that
/// has the columns of the table's primary key, and `filter` a condition on it.
pub trait ListStatements {
    fn parameters(
        &self,
        of: &VersionSql,
        list: &Rows,
        mode: Mode,
        need: Need,
        alias: &str,
    ) -> Parameters;

    /// What ends a subquery that the planner must take as it is.
    fn fence(&self) -> &'static str;

    fn delete(&self, of: &VersionSql, list: &Rows, rows: &str, filter: &str) -> String;

    /// The stored row is `c`.
    fn update(
        &self,
        of: &VersionSql,
        list: &Rows,
        rows: &str,
        filter: &str,
        set: &[String],
    ) -> String;

    /// Passes over the rows that are already stored.
    fn insert(&self, of: &VersionSql, list: &Rows, rows: &str, filter: &str) -> String;

    /// Stores all of the rows.
    fn upsert(&self, of: &VersionSql, list: &Rows, rows: &str) -> String;

    /// Runs the statements if the condition holds.
    fn when(&self, condition: &str, statements: &str, otherwise: Option<&str>) -> String;

    /// `codes` has the error's code by dialect.
    fn raise(&self, of: &VersionSql, codes: [&str; 2], message: &str) -> String;

    /// The condition that a list is sent a row with this change, or any row.
    fn has_rows(
        &self,
        of: &VersionSql,
        list: &Rows,
        mode: Mode,
        change: Option<RowChange>,
    ) -> String;

    /// How many of the rows that count have this change.
    fn count(&self, of: &VersionSql, list: &Rows, mode: Mode, change: RowChange) -> String;

    /// The statement that notes how many rows the last one changed, and the variable that has them.
    fn changed_rows(&self, of: &VersionSql) -> (String, String);

    /// A row's known values as they are compared: those of the stored `c`, and of the sent `n`.
    fn comparable(&self, of: &VersionSql, list: &Rows) -> [Vec<String>; 2];
}

impl VersionSql<'_> {
    /// A value of the sent row `n`.
    pub(super) fn sent_value(&self, value: &Value) -> String {
        format!("n.{}", self.sql.name(&value.column.item))
    }

    /// The condition that two rows have the same values in the table's primary key.
    pub(super) fn same_row(&self, list: &Rows, one: &str, other: &str) -> String {
        let names = self.sql.names(list.table.primary_key());
        let equal = names
            .iter()
            .map(|name| format!("{one}.{name} = {other}.{name}"));
        Vec::from_iter(equal).join(" AND ")
    }

    /// The relation `n`. Unless the list is whole, it also has the column `change`.
    pub(super) fn sent(
        &self,
        on: &dyn ListStatements,
        list: &Rows,
        mode: Mode,
        need: Need,
    ) -> String {
        let (sql, own) = (self.sql, on.parameters(self, list, mode, need, "s"));
        let mut from = format!("{}{}", own.rows, own.joins);
        let (mut links, mut parent_row) = (Vec::new(), own.parent_row.clone());
        for (outer, depth) in self.ancestors(list).zip(1..) {
            let its = self.as_ancestor(on, outer, mode, &format!("p{depth}"));
            // A child without a parent gets NULLs, which its table refuses.
            from += &format!("\nLEFT JOIN {} ON {} = {parent_row}", its.rows, its.nth);
            from.extend(
                (its.item.iter().zip(&own.item)).map(|(its, own)| format!(" AND {its} = {own}")),
            );
            from += &its.joins;
            let ordinal = Need::AsAncestor
                .has_ordinal(outer)
                .then(|| its.place.clone());
            let key = self
                .values(outer, &its, Need::AsAncestor)
                .map(|(value, _)| value);
            links.splice(..0, key.chain(ordinal));
            parent_row = its.parent_row;
        }
        let names = sql.names(list.table.keys().chain(list.table.links()));
        // As a column of `n`, a parameter would bring the database's collation, which conflicts with the key's.
        let key = (own.key.iter().zip(list.table.keys())).map(|(value, column)| {
            match sql.server.pads_comparisons {
                true => format!("{value}{}", sql.collation(column)),
                false => value.clone(),
            }
        });
        let mut columns = Vec::from_iter(key.chain(links).zip(names));
        columns.extend(
            need.has_ordinal(list)
                .then(|| (ordinal_of(list, &own, mode), self.ordinal(list))),
        );
        columns.extend(self.values(list, &own, need));
        columns.extend((mode != Mode::Whole).then(|| (own.change.clone(), self.helper("change"))));
        let columns = columns
            .into_iter()
            .map(|(value, name)| match value == format!("s.{name}") {
                true => value,
                false => format!("{value} AS {name}"),
            });
        let filter = own
            .filter
            .map(|it| format!("\nWHERE {it}"))
            .unwrap_or_default();
        let select = format!(
            "SELECT {}\nFROM {from}{filter}",
            wrapped(&Vec::from_iter(columns), 7)
        );
        format!("(\n{}{}) AS n", indented(&select, 4), on.fence())
    }

    /// The values that are needed, each with the quoted name of its column.
    fn values(
        &self,
        list: &Rows,
        sent: &Parameters,
        need: Need,
    ) -> impl Iterator<Item = (String, String)> {
        let needed = list
            .values
            .iter()
            .zip(&sent.values)
            .filter(move |(value, _)| need.has(value));
        needed.map(|(Value { column, .. }, sent)| {
            (
                format!("{sent}{}", self.sql.collation(column)),
                self.sql.name(&column.item),
            )
        })
    }

    /// An outer list's rows, whose `place` is their ordinal in any mode.
    fn as_ancestor(
        &self,
        on: &dyn ListStatements,
        list: &Rows,
        mode: Mode,
        alias: &str,
    ) -> Parameters {
        let own = on.parameters(self, list, mode, Need::AsAncestor, alias);
        let place = ordinal_of(list, &own, mode);
        if mode != Mode::Whole || list.parent.is_none() || list.table.is_keyed() {
            return Parameters { place, ..own };
        }
        let name = self.helper("place");
        Parameters {
            rows: format!(
                "(\n    SELECT {}, {}, {place} AS {name}\n    FROM {}) AS {alias}",
                own.nth, own.parent_row, own.rows
            ),
            place: format!("{alias}.{name}"),
            ..own
        }
    }
}

fn ordinal_of(list: &Rows, own: &Parameters, mode: Mode) -> String {
    let place = match list.parent {
        _ if mode != Mode::Whole => return own.place.clone(),
        Some(_) => format!(
            "ROW_NUMBER() OVER (PARTITION BY {} ORDER BY {})",
            own.parent_row, own.nth
        ),
        None => own.nth.clone(),
    };
    match list.table.is_keyed() {
        true => format!("{place} * {ORDINAL_STEP}"),
        false => place,
    }
}
