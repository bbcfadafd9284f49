//! PostgreSQL's read, write and clear without an etag, and their parts.

use argentsea_schema::__private::generated::{Rows, Value};

use super::document;
use super::function::{Declared, Function, declared};
use super::lists::{Postgres, spare, value_params};
use crate::generator::routines::lists;
use crate::generator::routines::presence::unknown_variants;
use crate::generator::routines::preserve::RowChanges;
use crate::generator::routines::routine::RoutineSql;
use crate::generator::routines::version::VersionSql;
use crate::generator::sql::{indented, parenthesized, stacked, wrapped};

pub fn key_params(of: &VersionSql) -> Vec<Declared> {
    Vec::from_iter(of.keys().map(|key| declared(of, &key.param, key, false)))
}

/// A column as the type that this version declared. The cast has no size, since one would silently
/// cut a longer value.
fn as_declared(of: &VersionSql, value: &Value, alias: &str) -> String {
    let (column, domain) = (of.sql.name(&value.column.item), &value.slot.domain);
    if let Some(json) = of.built(&Postgres, value, alias) {
        return format!("{}::{}", indented(&json, 11).trim_start(), domain.type_name);
    }
    match (
        domain.type_name == value.column.domain.type_name,
        domain.array,
    ) {
        (true, _) => format!("{alias}.{column}"),
        (false, false) => format!("{alias}.{column}::{}", domain.type_name),
        (false, true) => format!("{alias}.{column}::{}[]", domain.type_name),
    }
}

/// What follows `FROM` to give a list's stored rows as `c`, and their parents as `p`.
fn stored(of: &VersionSql, list: &Rows) -> String {
    let Some(parent) = of.parent(list) else {
        return format!("{} AS c WHERE {}", list.name, of.of_key(list, "c."));
    };
    format!(
        "(\n{}) AS p\nCROSS JOIN LATERAL (\n    SELECT * FROM {} AS c WHERE {} OFFSET 0) AS c",
        indented(&of.numbered(parent, &stored(of, parent)), 4),
        list.name,
        of.is_child(list.table, "c", parent.table, "p"),
    )
}

/// A read's result columns, what it selects for them from the row `t`, and its joins for the lists.
/// `version` has more columns with what is selected for them, and the lists' ordinals follow those.
pub fn selection(
    of: &VersionSql,
    version: Option<(Vec<Declared>, String)>,
) -> (Vec<Declared>, Vec<String>, String) {
    let own = of.returned();
    let mut results = Vec::from_iter(
        own.iter()
            .map(|value| declared(of, &value.result, value, false)),
    );
    let own = Vec::from_iter(own.iter().map(|value| as_declared(of, value, "t")));
    let (mut selected, mut joins, mut ordinals) =
        (vec![wrapped(&own, 11)], String::new(), Vec::new());
    let integers = |name: String| (name, "integer[]".to_owned());
    for (list, number) in of.lists.iter().zip(1..) {
        let parents = list
            .parent_row
            .iter()
            .map(|it| (integers(it.result.clone()), of.parent_number(list)));
        let values = list
            .values
            .iter()
            .map(|it| (declared(of, &it.result, it, true), as_declared(of, it, "c")));
        let (declared, mut elements): (Vec<_>, Vec<_>) = parents.chain(values).unzip();
        let array = |position: usize| format!("coalesce(list{number}.a{position}, '{{}}')");
        selected.push(wrapped(
            &Vec::from_iter((1..=declared.len()).map(array)),
            11,
        ));
        results.extend(declared);
        if version.is_some() && list.table.ordinal().is_some() {
            elements.push(format!("c.{}", of.ordinal(list)));
            let name = format!("ordinals_of_{}", list.part.name.trim_end_matches('_'));
            ordinals.push((integers(spare(of, &name)), array(elements.len())));
        }
        // The rows are sorted once, rather than for each array.
        let names = Vec::from_iter((1..=elements.len()).map(|position| format!("a{position}")));
        let arrays = Vec::from_iter(
            names
                .iter()
                .map(|name| format!("array_agg(c.{name}) AS {name}")),
        );
        let sorted = format!(
            "SELECT {}\nFROM {}\nORDER BY {}",
            wrapped(&elements, 7),
            stored(of, list),
            of.order(list)
        );
        joins += &format!(
            "\n    CROSS JOIN LATERAL (\n        SELECT {}\n        FROM (\n{}) AS c ({})) AS list{number}",
            wrapped(&arrays, 15),
            indented(&sorted, 12),
            names.join(", "),
        );
    }
    if let Some((columns, values)) = version {
        let (of_ordinals, arrays): (Vec<_>, Vec<_>) = ordinals.into_iter().unzip();
        results.extend(columns.into_iter().chain(of_ordinals));
        selected.extend([values].into_iter().chain(arrays));
    }
    (results, selected, joins)
}

pub fn read(of: &VersionSql) -> RoutineSql {
    let (results, selected, joins) = selection(of, None);
    let body = format!(
        "    RETURN QUERY\n    SELECT {}\n    FROM {} AS t{joins}\n    WHERE {};",
        stacked(&selected, 11),
        of.own.name,
        of.of_key(&of.own, "t.")
    );
    Function::reading(&key_params(of), &results, body)
        .stable(of)
        .named(of, "Read")
}

pub fn write_params(of: &VersionSql) -> Vec<Declared> {
    let own = of
        .own
        .values
        .iter()
        .map(|value| declared(of, &value.param, value, false));
    Vec::from_iter(own.chain(of.lists.iter().flat_map(|list| value_params(of, list))))
}

pub fn write(of: &VersionSql) -> RoutineSql {
    let body = [
        vec![upsert(of)],
        lists::whole(of, &Postgres),
        document::steps(of),
    ]
    .concat()
    .join("\n\n");
    Function::writing(&write_params(of), indented(&body, 4)).named(of, "Write")
}

fn upsert(of: &VersionSql) -> String {
    let RowChanges {
        columns,
        values,
        updates,
    } = of.row_changes("t.", None);
    let action = match &updates[..] {
        [] => "NOTHING".to_owned(),
        _ => format!("UPDATE\nSET {}", stacked(&updates, 4)),
    };
    let upsert = format!(
        "{}\n{}\nON CONFLICT ON CONSTRAINT {} DO {action};",
        parenthesized(&format!("INSERT INTO {} AS t ", of.own.name), &columns, 0),
        parenthesized("VALUES ", &values, 0),
        of.sql.ident(&of.sql.primary_key(of.own.table)),
    );
    if unknown_variants(&of.own).next().is_none() {
        return upsert;
    }
    // An upsert checks the row that it would insert, in which an unknown variant has no fields.
    format!(
        "UPDATE {} AS t\nSET {}\nWHERE {};\nIF NOT FOUND THEN\n{}\nEND IF;",
        of.own.name,
        stacked(&updates, 4),
        of.of_key(&of.own, "t."),
        indented(&upsert, 4)
    )
}

pub fn clear(of: &VersionSql) -> RoutineSql {
    let body = format!(
        "    DELETE FROM {} AS t WHERE {};",
        of.own.name,
        of.of_key(&of.own, "t.")
    );
    Function::writing(&key_params(of), body).named(of, "Clear")
}
