//! SQL Server's read, write and clear of one record with its etag.

use super::document;
use super::lists::{SqlServer, changes_param, spare};
use super::plain::{
    as_declared, key_params, list_results, procedure, stored, table_type, write_params,
};
use crate::generator::routines::lists;
use crate::generator::routines::preserve::RowChanges;
use crate::generator::routines::routine::{READER, RoutineSql, WRITER};
use crate::generator::routines::version::VersionSql;
use crate::generator::sql::{indented, parenthesized, stacked, wrapped};
use crate::generator::triggers::common::WRITING_TABLE;

/// The value that stands for NULL where two etags are compared. No write generates it.
pub const NO_ETAG: &str = "CAST(N'00000000-0000-0000-0000-000000000000' AS uniqueidentifier)";

const COMMITTED: &str = "THROW 51001, N'this write has already committed', 1;";
const CHANGED: &str = "THROW 51000, N'the record has changed since it was read', 1;";

pub fn routines(of: &VersionSql) -> impl Iterator<Item = RoutineSql> {
    let all = of.checked().map(|_| [read(of), write(of), clear(of)]);
    let changes = of.checked().and(of.lists.first()).map(|_| changes_type(of));
    changes.into_iter().chain(all.into_iter().flatten())
}

/// What has become of each row of a list's parameter, and its ordinal in the table.
fn changes_type(of: &VersionSql) -> RoutineSql {
    let columns = [
        ("[Ordinal]", "int NOT NULL PRIMARY KEY"),
        ("[Change]", "smallint NOT NULL"),
        ("[Place]", "int NOT NULL"),
    ];
    let columns = columns.map(|(name, ty)| (name.to_owned(), ty.to_owned()));
    let name = of.sql.table_type_name(of.model, "CheckedRows", of.number);
    table_type(of, name, &[WRITER], columns.into())
}

fn claim(of: &VersionSql) -> [(String, String); 4] {
    (of.claim()).map(|(name, ty)| (format!("@{name}"), ty.to_owned()))
}

fn tombstone(of: &VersionSql, etag_key: &str) -> String {
    let state = of.state_name();
    format!("(SELECT e.Etag FROM orleans.EtagOfV1({state}, {etag_key}) AS e)")
}

/// The condition that the row `t` is at the expected version.
pub fn is_expected(of: &VersionSql, etag_key: &str, expected: &str) -> String {
    format!(
        "COALESCE(t.{}, {},\n                     {NO_ETAG})\n            = COALESCE({expected}, {NO_ETAG})",
        of.etag_column(),
        tombstone(of, etag_key)
    )
}

/// The selects of the records of `source`, whose alias is `k`. Each row ends in `item`, if given.
pub fn selects(of: &VersionSql, source: &str, etag_key: &str, item: Option<&str>) -> String {
    let version = [
        format!(
            "CAST(CASE WHEN t.{} IS NULL THEN 0 ELSE 1 END AS bit) AS {}",
            of.witness(),
            spare(of, "RecordExists")
        ),
        format!(
            "COALESCE(t.{}, {}) AS {}",
            of.etag_column(),
            tombstone(of, etag_key),
            spare(of, "RecordEtag")
        ),
    ];
    let select = |values: Vec<String>, from: &str| {
        let values = Vec::from_iter(values.into_iter().chain(item.map(str::to_owned)));
        indented(&format!("SELECT {}\nFROM {from};", wrapped(&values, 7)), 4)
    };
    let root = format!(
        "{source}\nLEFT JOIN {} AS t{} ON {}",
        of.own.name,
        document::row_lock(of),
        of.of_key(&of.own, "t.")
    );
    let own = of.returned().into_iter().map(|it| as_declared(of, it, "t"));
    let mut selects = vec![select(own.chain(version.clone()).collect(), &root)];
    for list in &of.lists {
        let mut values = list_results(of, list);
        let name = spare(of, "RecordOrdinal");
        values.extend(
            list.table
                .ordinal()
                .map(|_| format!("c.{} AS {name}", of.ordinal(list))),
        );
        let from = format!(
            "{}\nORDER BY {}{}",
            stored(of, list, Some(source)),
            item.map(|item| format!("{item}, ")).unwrap_or_default(),
            of.order(list)
        );
        selects.push(select(values, &from));
    }
    if !of.lists.is_empty() {
        let why = "    -- The node reads again if the version has changed since the first select.";
        selects.push(format!("{why}\n{}", select(version.into(), &root)));
    }
    selects.join("\n\n")
}

fn read(of: &VersionSql) -> RoutineSql {
    let [etag_key, ..] = claim(of);
    let body = selects(of, "(SELECT 1 AS One) AS k", &etag_key.0, None);
    let params = [key_params(of), vec![etag_key]].concat();
    let body = format!("\n{body}");
    procedure(of, of.checked_verb(0), params, &[READER, WRITER], body)
}

/// Removes the etags that the session noted for the triggers, and commits. `READPAST` skips other
/// sessions' rows, which are locked.
pub fn end_of_write() -> String {
    format!(
        "    DELETE FROM {WRITING_TABLE} WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) WHERE Spid = @@SPID;
    COMMIT TRANSACTION;"
    )
}

fn write(of: &VersionSql) -> RoutineSql {
    let mut params = [write_params(of), claim(of).into()].concat();
    let is_whole = format!("@{}", of.spare("WholeLists"));
    let changes = of.type_name(&changes_type(of).name) + " READONLY";
    params.extend(
        of.lists
            .first()
            .map(|_| (is_whole.clone(), "bit".to_owned())),
    );
    params.extend(
        of.lists
            .iter()
            .map(|list| (changes_param(of, list), changes.clone())),
    );
    let [etag_key, expected, new, existed] = claim(of).map(|(name, _)| name);
    let (table, of_key) = (&of.own.name, of.of_key(&of.own, "t."));
    let RowChanges {
        columns,
        values,
        updates,
    } = of.row_changes("t.", Some(&new));
    let count = format!("@{}", of.spare("ChangedRows"));
    let own = format!(
        "    SET XACT_ABORT ON;
    DECLARE {count} int;
    BEGIN TRANSACTION;
    INSERT INTO {WRITING_TABLE} (Spid, Etag) VALUES (@@SPID, {new});

    IF {existed} = 1
    BEGIN
        UPDATE t
        SET {}
        FROM {table} AS t
        WHERE {of_key}
        AND {};
        SET {count} = @@ROWCOUNT;
    END
    ELSE
    BEGIN
        EXEC orleans.EtagClaimNewV2 {}, {etag_key}, {expected}, {new};
        {}
        SELECT {}
        WHERE NOT EXISTS (SELECT 1 FROM {table} AS t WITH (READCOMMITTEDLOCK) WHERE {of_key});
        SET {count} = @@ROWCOUNT;
    END;
    IF {count} = 0
    BEGIN
        IF EXISTS (SELECT 1 FROM {table} AS t WHERE {of_key} AND t.{} = {new})
            {COMMITTED}
        {CHANGED}
    END;",
        stacked(&updates, 12),
        is_expected(of, &etag_key, &expected),
        state_argument(of).1,
        parenthesized(&format!("INSERT INTO {table} "), &columns, 8),
        wrapped(&values, 15),
        of.etag_column(),
    );
    let lists = lists::checked(of, &SqlServer, &format!("{is_whole} = 1"));
    let lists = [lists, document::steps(of)].concat();
    let steps = [state_argument(of).0 + &own]
        .into_iter()
        .chain(lists.iter().map(|step| indented(step, 4)));
    let body = Vec::from_iter(steps.chain([end_of_write()])).join("\n\n");
    procedure(of, of.checked_verb(1), params, &[WRITER], body)
}

/// The declaration of a variable with the state's name, and that variable: an argument cannot be an expression.
pub fn state_argument(of: &VersionSql) -> (String, String) {
    let variable = format!("@{}", of.spare("StateName"));
    let declaration = format!(
        "    DECLARE {variable} nvarchar(128) = {};\n",
        of.state_name()
    );
    (declaration, variable)
}

fn clear(of: &VersionSql) -> RoutineSql {
    let params = [key_params(of), claim(of).into()].concat();
    let [etag_key, expected, new, existed] = claim(of).map(|(name, _)| name);
    let (table, of_key) = (&of.own.name, of.of_key(&of.own, "t."));
    let (declaration, state) = state_argument(of);
    let tombstone = tombstone(of, &etag_key);
    let body = format!(
        "{declaration}    SET XACT_ABORT ON;
    BEGIN TRANSACTION;

    IF {existed} = 1
    BEGIN
        DELETE t FROM {table} AS t
        WHERE {of_key}
        AND {};
        IF @@ROWCOUNT = 0
        BEGIN
            IF {tombstone} = {new}
                {COMMITTED}
            {CHANGED}
        END;
        SET {expected} = {tombstone};
    END;
    EXEC wtr.OrleansEtagClaimV2 {state}, {etag_key}, NULL, NULL, {expected}, {new}, 1;
    IF {existed} = 0 AND EXISTS (SELECT 1 FROM {table} AS t WHERE {of_key})
        {CHANGED}

    COMMIT TRANSACTION;",
        is_expected(of, &etag_key, &expected),
    );
    procedure(of, of.checked_verb(2), params, &[WRITER], body)
}
