//! SQL Server's set-based procedures, which take their items in table-valued parameters.

use super::checked::{end_of_write, is_expected, selects, state_argument};
use super::lists::{SqlServer, batch_param, spare};
use super::plain::{list_columns, procedure, table_type, type_column};
use crate::generator::routines::batch::UNBATCHED;
use crate::generator::routines::lists;
use crate::generator::routines::preserve::RowChanges;
use crate::generator::routines::routine::{READER, RoutineSql, WRITER};
use crate::generator::routines::sent::{ListStatements, Mode};
use crate::generator::routines::version::VersionSql;
use crate::generator::sql::{indented, parenthesized, stacked, wrapped};
use crate::generator::triggers::common::WRITING_TABLE;

const SHORT_WAITS: &str = "    SET LOCK_TIMEOUT 100;";

pub fn routines(of: &VersionSql) -> impl Iterator<Item = RoutineSql> {
    let read = of.checked().map(|_| read(of));
    let write = of.has_batch_write().then(|| write(of));
    read.into_iter().chain(write).flatten()
}

/// The table types of the read, the write, and each of the write's lists.
pub fn type_names(of: &VersionSql) -> Vec<String> {
    let lists = (of.lists.iter()).map(|list| format!("{}WriteBatch", &list.param[1..]));
    let names = ["ReadBatch", "WriteBatch"].map(str::to_owned).into_iter();
    let name = |name: String| of.sql.table_type_name(of.model, &name, of.number);
    names.chain(lists).map(name).collect()
}

/// A table type with the item and these columns, and the declaration of a parameter of it.
fn items_type(
    of: &VersionSql,
    name: &str,
    grantees: &'static [&'static str],
    columns: impl Iterator<Item = (String, String)>,
) -> (RoutineSql, String) {
    let item = (spare(of, "BatchItem"), "int NOT NULL".to_owned());
    let columns = [item].into_iter().chain(columns).collect();
    let declared = of.type_name(name) + " READONLY";
    (table_type(of, name.to_owned(), grantees, columns), declared)
}

fn claim_columns(of: &VersionSql) -> [(String, String); 4] {
    (of.claim()).map(|(name, ty)| (of.sql.ident(&name), format!("{ty} NULL")))
}

fn params(items: String) -> Vec<(String, String)> {
    vec![
        ("@Shares".to_owned(), "bit".to_owned()),
        ("@Batch".to_owned(), items),
    ]
}

/// A select runs no code of a user's that could change its transaction, so it ignores `@Shares`.
fn read(of: &VersionSql) -> Vec<RoutineSql> {
    let ([etag_key, ..], readers) = (claim_columns(of), &[READER, WRITER]);
    let columns = of.keys().map(|key| type_column(of, key));
    let columns = columns.chain([etag_key.clone()]);
    let (items, declared) = items_type(of, &type_names(of)[0], readers, columns);
    let each = of.with_params(|value| format!("k.{}", value.result));
    let [etag_key, item] = [etag_key.0, spare(of, "BatchItem")].map(|name| format!("k.{name}"));
    let selects = selects(&each, "@Batch AS k", &etag_key, Some(&item));
    let body = format!("{SHORT_WAITS}\n\n{selects}");
    let read = procedure(of, of.batch_verb(0), params(declared), readers, body);
    vec![items, read]
}

fn write(of: &VersionSql) -> Vec<RoutineSql> {
    let names = type_names(of);
    let own = of.own.values.iter().map(|value| type_column(of, value));
    let (items, declared) = items_type(of, &names[1], &[WRITER], own.chain(claim_columns(of)));
    let (mut all, mut params) = (vec![items], params(declared));

    let each = of.with_params(|value| format!("k.{}", value.result));
    let mut steps = vec![own_rows(&each)];
    for (list, type_name) in of.lists.iter().zip(&names[2..]) {
        let column = |name, ty: &str| (spare(of, name), format!("{ty} NOT NULL"));
        let mut columns = [vec![column("BatchOrdinal", "int")], list_columns(of, list)].concat();
        columns.extend([
            column("BatchChange", "smallint"),
            column("BatchPlace", "int"),
        ]);
        let (children, declared) = items_type(of, type_name, &[WRITER], columns.into_iter());
        all.push(children);
        params.push((batch_param(of, list), declared));
    }
    let count = SqlServer.changed_rows(of).1;
    steps.extend(
        of.lists
            .first()
            .map(|_| format!("    DECLARE {count} int;")),
    );
    let lists = lists::changes(of, &SqlServer, Mode::Batch);
    steps.extend(lists.iter().map(|step| indented(step, 4)));
    steps.push(end_of_write());

    let steps = match of.knows_its_lists() {
        true => steps.join("\n\n"),
        false => UNBATCHED.to_owned(),
    };
    let body = format!(
        "    SET XACT_ABORT ON;\n{SHORT_WAITS}
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);\n{steps}
    SELECT Item FROM @Claimed;"
    );
    all.push(procedure(of, of.batch_verb(1), params, &[WRITER], body));
    all
}

/// Updates the rows that have their expected etags and are not locked, inserts the records that
/// have never been written, and lists both in `@Claimed`.
fn own_rows(of: &VersionSql) -> String {
    let [etag_key, expected, new, existed] = claim_columns(of).map(|(name, _)| format!("k.{name}"));
    let RowChanges {
        columns,
        values,
        updates,
    } = of.row_changes("t.", Some(&new));
    let (table, of_key) = (&of.own.name, of.of_key(&of.own, "t."));
    let (item, (declaration, state)) = (spare(of, "BatchItem"), state_argument(of));
    let unlocked = format!("{table} AS t WITH (ROWLOCK, READPAST, READCOMMITTEDLOCK) ON {of_key}");
    format!(
        "{declaration}    DECLARE @Table nvarchar(600) = {};
    IF @Shares = 0 EXEC orleans.RequireNoUserCodeV2 @Table;
    DECLARE @New wtr.OrleansEtagClaimsV1;
    INSERT INTO @New (Item, GrainKey, NewEtag)
    SELECT k.{item}, {etag_key}, {new} FROM @Batch AS k WHERE {existed} = 0 AND {expected} IS NULL;

    BEGIN TRANSACTION;
    INSERT INTO {WRITING_TABLE} (Spid, Etag) SELECT @@SPID, {new} FROM @Batch AS k;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV2 {state}, @New;
    {}
    SELECT {}
    FROM @Batch AS k
    JOIN @Claimed AS a ON a.Item = k.{item};

    UPDATE t
    SET {}
    FROM @Batch AS k
    JOIN {unlocked}
    WHERE {existed} = 1
        AND {};
    INSERT INTO @Claimed (Item)
    SELECT k.{item}
    FROM @Batch AS k
    JOIN {unlocked}
    WHERE {existed} = 1 AND t.{} = {new};",
        of.sql.text(table),
        parenthesized(&format!("INSERT INTO {table} "), &columns, 4),
        wrapped(&values, 11),
        stacked(&updates, 8),
        is_expected(of, &etag_key, &expected),
        of.etag_column(),
    )
}
