//! SQL Server's set-based procedures, which take their items in table-valued parameters.

use argentsea_catalog::Fill;

use super::{as_declared, procedure, table_type, type_column};
use crate::generate::routines::batch::{EXPECTED_ETAG, GRAIN_KEY, NEW_ETAG, STATE_NAME, UNBATCHED};
use crate::generate::routines::{Interface, READER, Routine, Rows, Value, WRITER};
use crate::generate::sql::{parenthesized, stacked, wrapped};

const SHORT_WAITS: &str = "    SET LOCK_TIMEOUT 100;";

pub fn routines(of: &Interface) -> impl Iterator<Item = Routine> {
    let read = of.is_batched.then(|| read(of));
    let write = of.has_batch_write().then(|| write(of));
    read.into_iter().chain(write).flatten()
}

pub fn fills(of: &Interface) -> [Vec<Fill>; 2] {
    let claims = [STATE_NAME, Fill::Item, GRAIN_KEY, EXPECTED_ETAG, NEW_ETAG];
    [
        Vec::from_iter(claims[..3].iter().copied().chain(of.key_fills())),
        Vec::from_iter(claims.into_iter().chain(of.write_fills())),
    ]
}

fn spare(of: &Interface, name: &str) -> String {
    of.sql.ident(&of.spare("", name))
}

/// A table type with the item and these columns, and the declaration of a parameter of it.
fn items_type(
    of: &Interface,
    name: &str,
    grantees: &'static [&'static str],
    extras: &[(&str, &str)],
    values: Vec<&Value>,
) -> (Routine, String) {
    let extras = [("BatchItem", "int NOT NULL")].iter().chain(extras);
    let extras = extras.map(|(name, ty)| (spare(of, name), (*ty).to_owned()));
    let columns = extras.chain(values.into_iter().map(|value| type_column(of, value)));
    let name = of.sql.table_type_name(of.model, name, of.number);
    let declared = of.sql.qualified(&of.model.schema, &name) + " READONLY";
    (table_type(of, name, grantees, columns.collect()), declared)
}

fn params(items: String) -> Vec<(String, String)> {
    vec![
        ("@StateName".to_owned(), "nvarchar(128)".to_owned()),
        ("@Batch".to_owned(), items),
    ]
}

const GRAIN_KEY_COLUMN: (&str, &str) = ("BatchKey", "nvarchar(1500) NOT NULL");

fn read(of: &Interface) -> Vec<Routine> {
    let (keys, readers) = (of.keys().collect(), &[READER, WRITER]);
    let (items, declared) = items_type(of, "ReadBatch", readers, &[GRAIN_KEY_COLUMN], keys);
    let each = of.with_params(|value| format!("k.{}", value.result));
    let [item, key, found, etag, cleared] =
        ["Item", "Key", "Found", "Etag", "Cleared"].map(|name| spare(of, &format!("Batch{name}")));
    let etag_of = format!("OUTER APPLY orleans.EtagOfV1(@StateName, k.{key}) AS e");
    let own = Vec::from_iter(of.returned().iter().map(|it| as_declared(of, it, "t")));
    let mut body = format!(
        "{SHORT_WAITS}
    DECLARE @Before TABLE (Item int NOT NULL PRIMARY KEY, Etag uniqueidentifier NULL, Cleared bit NULL);
    INSERT INTO @Before (Item, Etag, Cleared)
    SELECT k.{item}, e.Etag, e.Cleared
    FROM @Batch AS k
    {etag_of};

    SELECT {},
           k.{item}, CAST(CASE WHEN t.{} IS NULL THEN 0 ELSE 1 END AS bit) AS {found},
           b.Etag AS {etag}, b.Cleared AS {cleared}
    FROM @Batch AS k
    JOIN @Before AS b ON b.Item = k.{item}
    LEFT JOIN {} AS t ON {};",
        wrapped(&own, 11),
        of.witness(),
        of.own.name,
        each.of_key(&of.own, "t."),
    );
    for list in &of.lists {
        let values = list.values.iter().map(|value| as_declared(of, value, "c"));
        body += &format!(
            "\n\n    SELECT {}\n    FROM @Batch AS k\n    JOIN {} AS c ON {}\n    ORDER BY k.{item}, c.{};",
            wrapped(&Vec::from_iter(values.chain([format!("k.{item}")])), 11),
            list.name,
            each.of_key(list, "c."),
            of.ordinal(list)
        );
    }
    body += &format!(
        "\n\n    -- The items that did not change while they were read.
    SELECT k.{item}
    FROM @Batch AS k
    JOIN @Before AS b ON b.Item = k.{item}
    {etag_of}
    WHERE e.Etag = b.Etag OR (e.Etag IS NULL AND b.Etag IS NULL);"
    );
    let read = procedure(of, of.batch_verb(0), params(declared), readers, body);
    vec![items, read]
}

fn write(of: &Interface) -> Vec<Routine> {
    let claim = [
        GRAIN_KEY_COLUMN,
        ("BatchExpectedEtag", "uniqueidentifier NULL"),
        ("BatchNewEtag", "uniqueidentifier NOT NULL"),
    ];
    let own = of.own.values.iter().collect();
    let (items, declared) = items_type(of, "WriteBatch", &[WRITER], &claim, own);
    let (mut all, mut params) = (vec![items], params(declared));

    let item = spare(of, "BatchItem");
    let each = of.with_params(|value| format!("k.{}", value.result));
    let claimed = format!("@Batch AS k\n    JOIN @Claimed AS a ON a.Item = k.{item}");
    let mut steps = vec![upsert(&each, &claimed)];
    for list in &of.lists {
        let (name, ordinal) = (&list.param[1..], [("BatchOrdinal", "int NOT NULL")]);
        let (type_name, values) = (format!("{name}WriteBatch"), list.values.iter().collect());
        let (children, declared) = items_type(of, &type_name, &[WRITER], &ordinal, values);
        let param = format!("@{}", of.sql.fitted(&format!("Batch{name}"), ""));
        steps.push(replace_list(&each, list, &param, &claimed));
        all.push(children);
        params.push((param, declared));
    }

    let claim = claim.map(|(name, _)| format!("k.{}", spare(of, name)));
    let steps = match of.knows_its_lists() {
        false => UNBATCHED.to_owned(),
        true => format!(
            "    DECLARE @Claims wtr.OrleansEtagClaimsV1;
    INSERT INTO @Claims (Item, GrainKey, ExpectedEtag, NewEtag)
    SELECT k.{item}, {} FROM @Batch AS k;

    BEGIN TRANSACTION;
    INSERT INTO @Claimed (Item) EXEC orleans.EtagClaimBatchV1 @StateName, @Claims;

{}

    COMMIT TRANSACTION;",
            claim.join(", "),
            steps.join("\n\n")
        ),
    };
    let body = format!(
        "    SET XACT_ABORT ON;\n{SHORT_WAITS}
    DECLARE @Claimed TABLE (Item int NOT NULL PRIMARY KEY);\n{steps}
    SELECT Item FROM @Claimed;"
    );
    all.push(procedure(of, of.batch_verb(1), params, &[WRITER], body));
    all
}

fn upsert(of: &Interface, claimed: &str) -> String {
    let (mut columns, mut values, mut updates) = (Vec::new(), Vec::new(), Vec::new());
    for assignment in of.assignments("t.") {
        let column = assignment.column;
        updates.extend((assignment.updated).map(|value| format!("{column} = {value}")));
        columns.extend(assignment.inserted.is_some().then_some(column));
        values.extend(assignment.inserted);
    }
    let (name, of_key) = (&of.own.name, of.of_key(&of.own, "t."));
    let update = match updates.is_empty() {
        true => String::new(),
        false => format!(
            "    UPDATE t\n    SET {}\n    FROM {claimed}\n    JOIN {name} AS t ON {of_key};\n",
            stacked(&updates, 8)
        ),
    };
    format!(
        "{update}    {}\n    SELECT {}\n    FROM {claimed}
    WHERE NOT EXISTS (SELECT 1 FROM {name} AS t WHERE {of_key});",
        parenthesized(&format!("INSERT INTO {name} "), &columns, 4),
        wrapped(&values, 11),
    )
}

fn replace_list(of: &Interface, list: &Rows, param: &str, claimed: &str) -> String {
    let (name, item) = (&list.name, spare(of, "BatchItem"));
    let columns = list.table.keys().chain(list.table.ordinal());
    let columns = (of.sql).names(columns.chain(list.values.iter().map(|value| value.column)));
    let sent = list.values.iter().map(|value| value.result.clone());
    let sent = [spare(of, "BatchOrdinal")].into_iter().chain(sent);
    let values = (of.key_params().into_iter()).chain(sent.map(|column| format!("n.{column}")));
    format!(
        "    DELETE c\n    FROM {claimed}\n    JOIN {name} AS c ON {};
    {}\n    SELECT {}\n    FROM {claimed}\n    JOIN {param} AS n ON n.{item} = k.{item};",
        of.of_key(list, "c."),
        parenthesized(&format!("INSERT INTO {name} "), &columns, 4),
        wrapped(&Vec::from_iter(values), 11),
    )
}
