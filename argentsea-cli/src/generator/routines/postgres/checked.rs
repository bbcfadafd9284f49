//! PostgreSQL's read, write and clear of one record with its etag.

use super::document;
use super::function::{Declared, Function};
use super::lists::{Postgres, change_params, spare};
use super::plain::{key_params, selection, write_params};
use crate::generator::routines::lists;
use crate::generator::routines::preserve::RowChanges;
use crate::generator::routines::routine::RoutineSql;
use crate::generator::routines::version::VersionSql;
use crate::generator::sql::{indented, parenthesized, stacked};
use crate::generator::triggers::common::WRITING;

pub fn routines(of: &VersionSql) -> impl Iterator<Item = RoutineSql> {
    let all = of.checked().map(|_| [read(of), write(of), clear(of)]);
    all.into_iter().flatten()
}

pub fn claim(of: &VersionSql) -> [Declared; 4] {
    (of.claim()).map(|(name, ty)| (of.sql.ident(&name), ty.to_owned()))
}

/// The version of the record whose row, if it has one, is `alias`.
pub fn version(of: &VersionSql, alias: &str, etag_key: &str) -> String {
    let (column, state) = (of.etag_column(), of.state_name());
    format!("coalesce({alias}.{column}, orleans.etag_of_v2({state}, {etag_key}))")
}

/// As `selection`, with whether the record exists, its version and its lists' ordinals.
pub fn versioned(of: &VersionSql, etag_key: &str) -> (Vec<Declared>, Vec<String>, String) {
    let columns = vec![
        (spare(of, "record_exists"), "boolean".to_owned()),
        (spare(of, "record_etag"), "uuid".to_owned()),
    ];
    let values = format!(
        "t.{} IS NOT NULL, {}",
        of.witness(),
        version(of, "t", etag_key)
    );
    selection(of, Some((columns, values)))
}

/// The declarations of the variables that every write with an etag has.
pub fn variables(of: &VersionSql) -> String {
    let count = of
        .lists
        .first()
        .map(|_| format!("\n    {} bigint;", spare(of, "changed_rows")));
    format!(
        "    {} text;{}",
        spare(of, "writing"),
        count.unwrap_or_default()
    )
}

/// Tells the triggers which etags are being written, as an assignment, which is quicker than `PERFORM`.
pub fn announce(of: &VersionSql, etags: &str) -> String {
    let variable = spare(of, "writing");
    format!("    {variable} := set_config('{WRITING}', {etags}, true);")
}

fn read(of: &VersionSql) -> RoutineSql {
    let [etag_key, ..] = claim(of);
    let (results, selected, joins) = versioned(of, &etag_key.0);
    let body = format!(
        "    RETURN QUERY\n    SELECT {}\n    FROM (SELECT) AS k\n    LEFT JOIN {} AS t ON {}{joins};",
        stacked(&selected, 11),
        of.own.name,
        of.of_key(&of.own, "t.")
    );
    let params = [key_params(of), vec![etag_key]].concat();
    Function::reading(&params, &results, body).named(of, of.checked_verb(0))
}

fn write(of: &VersionSql) -> RoutineSql {
    let mut params = [write_params(of), claim(of).into()].concat();
    let is_whole = spare(of, "whole_lists");
    params.extend(
        of.lists
            .first()
            .map(|_| (is_whole.clone(), "boolean".to_owned())),
    );
    params.extend(of.lists.iter().flat_map(|list| change_params(of, list)));
    let [etag_key, expected, new, existed] = claim(of).map(|(name, _)| name);
    let (table, column, state) = (&of.own.name, of.etag_column(), of.state_name());
    let (of_key, version) = (of.of_key(&of.own, "t."), version(of, "t", &etag_key));
    let RowChanges {
        columns,
        values,
        updates,
    } = of.row_changes("t.", Some(&new));
    let own = format!(
        "    IF {existed} THEN
        UPDATE {table} AS t
        SET {}
        WHERE {of_key}
          AND {version} IS NOT DISTINCT FROM {expected};
    ELSE
        PERFORM wtr.orleans_etag_claim_v2(
            {state}, {etag_key}, NULL, NULL, {expected}, orleans.etag_beneath_v2({new}), true, NULL);
        {}
        {}
        ON CONFLICT ON CONSTRAINT {} DO NOTHING;
    END IF;
    IF NOT FOUND THEN
        PERFORM orleans.etag_refuse_v2({state}, EXISTS (
            SELECT FROM {table} AS t WHERE {of_key} AND t.{column} = {new}));
    END IF;",
        stacked(&updates, 12),
        parenthesized(&format!("INSERT INTO {table} "), &columns, 8),
        parenthesized("VALUES ", &values, 8),
        of.sql.ident(&of.sql.primary_key(of.own.table)),
    );
    let first = [announce(of, &format!("{new}::text")), own];
    let lists = [
        lists::checked(of, &Postgres, &is_whole),
        document::steps(of),
    ]
    .concat();
    let steps = first
        .into_iter()
        .chain(lists.iter().map(|step| indented(step, 4)));
    let body = Vec::from_iter(steps.chain([announce(of, "''")])).join("\n\n");
    let function = Function {
        variables: variables(of),
        ..Function::writing(&params, body)
    };
    function.named(of, of.checked_verb(1))
}

fn clear(of: &VersionSql) -> RoutineSql {
    let params = [key_params(of), claim(of).into()].concat();
    let [etag_key, expected, new, existed] = claim(of).map(|(name, _)| name);
    let (table, state) = (&of.own.name, of.state_name());
    let (of_key, version) = (of.of_key(&of.own, "t."), version(of, "t", &etag_key));
    let body = format!(
        "    IF NOT {existed} THEN
        PERFORM wtr.orleans_etag_claim_v2({state}, {etag_key}, NULL, NULL, {expected}, {new}, true, NULL);
        PERFORM orleans.etag_refuse_v2({state}, false) FROM {table} AS t WHERE {of_key};
        RETURN;
    END IF;

    PERFORM FROM {table} AS t
    WHERE {of_key}
      AND {version} IS NOT DISTINCT FROM {expected}
    FOR UPDATE;
    IF NOT FOUND THEN
        PERFORM orleans.etag_refuse_v2({state}, orleans.etag_of_v2({state}, {etag_key}) = {new});
    END IF;
    PERFORM orleans.etag_bury_v2({state}, {etag_key}, {new});
    DELETE FROM {table} AS t WHERE {of_key};"
    );
    Function::writing(&params, body).named(of, of.checked_verb(2))
}
