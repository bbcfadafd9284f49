//! How children without a key keep the values that a version does not know.
//!
//! Each child that is sent takes the row of a stored one with the same known values. If that leaves
//! in doubt whether a child with unknown values was edited or removed, the write is refused.

use argentsea_catalog::{Base, Family};
use argentsea_schema::__private::generated::{Column, Nulls, Rows, Table};

use super::sent::ListStatements;
use super::version::VersionSql;
use crate::generator::rules::print::Printer;
use crate::generator::sql::{Sql, indented, wrapped};

const REFUSED: [&str; 2] = ["AS020", "51020"];

const EXPLANATION: &str = "\
-- The table holds values that this version does not know. A child takes them from the stored one
-- with the same known values, and a write that may have edited such a child is refused.";

/// Deletes the stored children that are not among the sent `rows`, and moves the others to their
/// new places.
pub fn steps(of: &VersionSql, on: &dyn ListStatements, list: &Rows, rows: &str) -> Vec<String> {
    let (sql, ordinal) = (of.sql, of.ordinal(list));
    let owner = sql.names(list.table.keys().chain(list.table.links()));
    let [stored, sent] = on.comparable(of, list);
    let names =
        Vec::from_iter((1..=owner.len() + stored.len()).map(|position| format!("k{position}")));
    let of_owner = |alias: &'static str| owner.iter().map(move |name| format!("{alias}.{name}"));
    let stored =
        (of_owner("c").chain(stored).zip(&names)).map(|(value, name)| format!("{value} AS {name}"));
    let flag = |conditions: Vec<String>| match conditions.is_empty() {
        true => "0".to_owned(),
        false => format!("CASE WHEN {} THEN 1 ELSE 0 END", conditions.join(" OR ")),
    };
    // Where siblings look alike, only their own lists could tell which is which.
    let has_lists = of.children(list).next().is_some();
    let of_own = has_lists.then(|| unknown_values(of, list, "c", false));
    let children = format!(
        "SELECT {},\n       c.{ordinal} AS place, 1 AS had,\n       {} AS newer, {} AS own
FROM {} AS c WHERE {}
UNION ALL
SELECT {}, n.{ordinal}, 0, 0, 0
FROM {rows}",
        wrapped(&Vec::from_iter(stored), 7),
        flag(unknown_values(of, list, "c", true)),
        flag(of_own.unwrap_or_default()),
        list.name,
        of.of_key(list, "c."),
        wrapped(&Vec::from_iter(of_owner("n").chain(sent)), 7),
    );
    let (children, alike) = (
        format!("(\n{}) AS children", indented(&children, 12)),
        names.join(", "),
    );
    let is_in_doubt = format!(
        "EXISTS (
    SELECT 1 FROM (
        SELECT SUM(had) AS had, SUM(1 - had) AS sent, MAX(newer) AS newer, MAX(own) AS own
        FROM {children}
        GROUP BY {alike}) AS alike
    HAVING MAX(CASE WHEN had > 1 AND sent > 0 THEN own END) = 1
        OR MAX(CASE WHEN sent < had THEN newer END) = 1
           AND MAX(CASE WHEN sent > had THEN 1 WHEN sent > 0 AND sent < had THEN newer END) = 1)"
    );
    let place = of.helper("place");
    let of_owner = names
        .iter()
        .zip(&owner)
        .map(|(alias, name)| format!("{alias} AS {name}"));
    let pairs = format!(
        "(
    SELECT {},
           MAX(CASE WHEN had = 1 THEN place END) AS {ordinal}, MAX(CASE WHEN had = 0 THEN place END) AS {place}
    FROM (
        SELECT {alike}, place, had, ROW_NUMBER() OVER (PARTITION BY had, {alike} ORDER BY place) AS nth
        FROM {children}) AS numbered
    GROUP BY {alike}, nth) AS n",
        wrapped(&Vec::from_iter(of_owner), 11),
    );
    let refusal = format!(
        "version {} cannot change a row of {} that holds values which it does not know",
        of.number,
        of.model.show(list.table)
    );
    let has_moved = format!("n.{place} <> n.{ordinal}");
    vec![
        EXPLANATION.to_owned(),
        on.when(&is_in_doubt, &on.raise(of, REFUSED, &refusal), None),
        on.delete(of, list, &pairs, &format!("n.{place} IS NULL")),
        "-- Rows move by way of negative ordinals, so that no two meet.".to_owned(),
        on.update(
            of,
            list,
            &pairs,
            &has_moved,
            &[format!("{ordinal} = -n.{place}")],
        ),
        format!(
            "UPDATE {name} SET {ordinal} = -{name}.{ordinal}\nWHERE {} AND {name}.{ordinal} < 0;",
            of.of_key(list, &format!("{}.", list.name)),
            name = list.name,
        ),
    ]
}

/// Conditions for a stored child that holds something which the version would lose: in its columns,
/// in lists that the version does not know and, if `is_deep`, in the children that it does know.
fn unknown_values(of: &VersionSql, list: &Rows, alias: &str, is_deep: bool) -> Vec<String> {
    let (sql, inner) = (of.sql, format!("{alias}c"));
    let own = (list.unknown()).map(|column| is_not_default(sql, list.table, column, alias));
    let in_list = |table: &Table| {
        let filter = match of.list(table) {
            None => String::new(),
            Some(known) => match &unknown_values(of, known, &inner, true)[..] {
                found @ [_, ..] if is_deep => format!(" AND ({})", found.join(" OR ")),
                _ => return None,
            },
        };
        Some(format!(
            "EXISTS (SELECT 1 FROM {} AS {inner} WHERE {}{filter})",
            sql.qualified(&of.model.schema, &table.item.name),
            of.is_child(table, &inner, list.table, alias),
        ))
    };
    own.chain(of.model.children(list.table).filter_map(in_list))
        .collect()
}

fn is_not_default(sql: Sql, table: &Table, column: &Column, alias: &str) -> String {
    let (stored, domain) = (
        format!("{alias}.{}", sql.name(&column.item)),
        &column.domain,
    );
    if let Some(formula) = table.formula(column) {
        let printer = Printer {
            sql,
            table,
            alias: &format!("{alias}."),
            values: &[],
        };
        // Outside its `Option` or variant, a column is NULL whatever its formula gives.
        let is_absent = match domain.nulls {
            Nulls::WithGroup => format!("{stored} IS NULL OR "),
            _ => String::new(),
        };
        let is_as_filled = printer.is_as_filled(column, formula);
        return format!("CASE WHEN {is_absent}{is_as_filled} THEN 0 ELSE 1 END = 1");
    }
    let lacks_equality = matches!(
        domain.base(sql.dialect),
        None | Some(Base::Json | Base::Xml | Base::CiText)
    );
    let differs = match &column.default {
        None => return format!("{stored} IS NOT NULL"),
        Some(default) if lacks_equality => format!("{stored}::text <> {default}::text"),
        // SQL Server's comparison ignores trailing spaces, and often letter case.
        Some(default)
            if sql.server.pads_comparisons
                && (domain.is_text() || domain.family == Family::Json) =>
        {
            format!("{stored} + N'.' <> {default} + N'.' COLLATE Latin1_General_BIN2")
        }
        Some(default) => format!("{stored} <> {default}"),
    };
    match table.default_of(column).is_some() && domain.nulls == Nulls::Any {
        true => format!("{differs} OR {stored} IS NULL"),
        false => differs,
    }
}
