//! SQL Server's read, write and clear without an etag, and their parts.

use argentsea_schema::__private::generated::{Nulls, Rows, Value};

use super::document;
use super::lists::{SqlServer, sent_ordinal};
use crate::generator::routines::lists;
use crate::generator::routines::preserve::RowChanges;
use crate::generator::routines::routine::{READER, RoutineSql, WRITER};
use crate::generator::routines::version::VersionSql;
use crate::generator::sql::{aligned, indented, parenthesized, stacked, wrapped};

impl VersionSql<'_> {
    /// The quoted name of one of this version's table types.
    pub(super) fn type_name(&self, name: &str) -> String {
        self.sql.qualified(self.model.home(self.number).0, name)
    }

    /// A list whose fields leave its table type no name for the ordinal.
    pub fn list_without_ordinal(&self) -> Option<&str> {
        let list = self
            .lists
            .iter()
            .find(|list| !self.sql.dialect.has_arrays() && sent_ordinal(list).is_empty());
        Some(&list?.part.name)
    }
}

fn type_name(of: &VersionSql, list: &Rows) -> (String, String) {
    let name = of
        .sql
        .table_type_name(of.model, &list.param[1..], of.number);
    let quoted = of.type_name(&name);
    (name, quoted)
}

pub fn list_type(of: &VersionSql, list: &Rows) -> RoutineSql {
    // Inner lists look their parents up by this.
    let key = of.children(list).next().map_or("", |_| " PRIMARY KEY");
    let ordinal = (sent_ordinal(list).to_owned(), format!("int NOT NULL{key}"));
    let columns = [ordinal]
        .into_iter()
        .chain(list_columns(of, list))
        .collect();
    table_type(of, type_name(of, list).0, &[WRITER], columns)
}

/// The columns in which a list is sent, after the one that numbers its rows.
pub fn list_columns(of: &VersionSql, list: &Rows) -> Vec<(String, String)> {
    let parents = (list.parent_row.iter()).map(|it| (it.result.clone(), "int NOT NULL".to_owned()));
    Vec::from_iter(parents.chain(list.values.iter().map(|value| type_column(of, value))))
}

pub fn type_column(of: &VersionSql, value: &Value) -> (String, String) {
    let domain = &value.slot.domain;
    let nulls = match domain.nulls {
        Nulls::Never => "NOT NULL",
        _ => "NULL",
    };
    let (ty, collation) = (of.sql.ty(domain), of.sql.collation(value.column));
    (value.result.clone(), format!("{ty}{collation} {nulls}"))
}

pub fn table_type(
    of: &VersionSql,
    name: String,
    grantees: &'static [&'static str],
    columns: Vec<(String, String)>,
) -> RoutineSql {
    let quoted = of.type_name(&name);
    RoutineSql {
        name,
        securable: format!("TYPE::{quoted}"),
        grantees,
        create: format!(
            "CREATE TYPE {quoted} AS TABLE (\n    {}\n);\nGO",
            stacked(&aligned(columns), 4)
        ),
        replace: String::new(),
        drop: format!("DROP TYPE {quoted};"),
    }
}

pub fn procedure(
    of: &VersionSql,
    verb: &str,
    params: Vec<(String, String)>,
    grantees: &'static [&'static str],
    body: String,
) -> RoutineSql {
    procedure_called(of.routine_name(verb), params, grantees, body)
}

/// Takes its own name, and that with its schema and quotes.
pub fn procedure_called(
    (name, quoted): (String, String),
    params: Vec<(String, String)>,
    grantees: &'static [&'static str],
    body: String,
) -> RoutineSql {
    let definition = format!(
        "PROCEDURE {quoted}\n    {}\nAS\nBEGIN\n    SET NOCOUNT ON;\n{body}\nEND;\nGO",
        stacked(&aligned(params), 4)
    );
    RoutineSql {
        name,
        grantees,
        create: format!("CREATE {definition}"),
        replace: format!("ALTER {definition}"),
        drop: format!("DROP PROCEDURE {quoted};"),
        securable: quoted,
    }
}

fn param(of: &VersionSql, value: &Value) -> (String, String) {
    (value.param.clone(), of.sql.ty(&value.slot.domain))
}

/// A column as the type that this version declared. Only numbers are cast: one that does not fit
/// fails, while text would silently be cut.
pub fn as_declared(of: &VersionSql, value: &Value, alias: &str) -> String {
    let (column, domain) = (of.sql.name(&value.column.item), &value.slot.domain);
    if let Some(json) = of.built(&SqlServer, value, alias) {
        return format!("{} AS {}", indented(&json, 7).trim_start(), value.result);
    }
    let is_widened = domain.base(of.sql.dialect) != value.column.domain.base(of.sql.dialect);
    match (is_widened, column == value.result) {
        (true, _) => format!(
            "CAST({alias}.{column} AS {}) AS {}",
            domain.type_name, value.result
        ),
        (false, true) => format!("{alias}.{column}"),
        (false, false) => format!("{alias}.{column} AS {}", value.result),
    }
}

/// What follows `FROM` to give a list's stored rows as `c`, and their parents as `p`. With `source`,
/// they are those of each of its records.
pub fn stored(of: &VersionSql, list: &Rows, source: Option<&str>) -> String {
    let (name, of_key) = (&list.name, of.of_key(list, "c."));
    let Some(parent) = of.parent(list) else {
        return match source {
            Some(source) => format!("{source}\nJOIN {name} AS c ON {of_key}"),
            None => format!("{name} AS c\nWHERE {of_key}"),
        };
    };
    format!(
        "{}(\n{}) AS p\nJOIN {name} AS c ON {}",
        source
            .map(|source| format!("{source}\nCROSS APPLY "))
            .unwrap_or_default(),
        indented(&of.numbered(parent, &stored(of, parent, None)), 4),
        of.is_child(list.table, "c", parent.table, "p"),
    )
}

/// What a read selects for a list.
pub fn list_results(of: &VersionSql, list: &Rows) -> Vec<String> {
    let parents =
        (list.parent_row.iter()).map(|it| format!("{} AS {}", of.parent_number(list), it.result));
    Vec::from_iter(parents.chain(list.values.iter().map(|value| as_declared(of, value, "c"))))
}

pub fn read(of: &VersionSql) -> RoutineSql {
    let own = Vec::from_iter(
        of.returned()
            .iter()
            .map(|value| as_declared(of, value, "t")),
    );
    let mut body = format!(
        "\n    SELECT {}\n    FROM {} AS t{}\n    WHERE {};",
        wrapped(&own, 11),
        of.own.name,
        document::row_lock(of),
        of.of_key(&of.own, "t.")
    );
    for list in &of.lists {
        let (values, from) = (wrapped(&list_results(of, list), 7), stored(of, list, None));
        let select = format!("SELECT {values}\nFROM {from}\nORDER BY {};", of.order(list));
        body += &format!("\n\n{}", indented(&select, 4));
    }
    procedure(of, "Read", key_params(of), &[READER, WRITER], body)
}

pub fn key_params(of: &VersionSql) -> Vec<(String, String)> {
    of.keys().map(|key| param(of, key)).collect()
}

pub fn write_params(of: &VersionSql) -> Vec<(String, String)> {
    let own = of.own.values.iter().map(|value| param(of, value));
    let lists = of.lists.iter();
    let lists = lists.map(|list| (list.param.clone(), type_name(of, list).1 + " READONLY"));
    own.chain(lists).collect()
}

pub fn write(of: &VersionSql) -> RoutineSql {
    let lists = [lists::whole(of, &SqlServer), document::steps(of)]
        .concat()
        .into_iter()
        .map(|step| indented(&step, 4));
    let steps = Vec::from_iter([upsert(of)].into_iter().chain(lists)).join("\n\n");
    let body = format!(
        "    SET XACT_ABORT ON;\n    BEGIN TRANSACTION;\n\n{steps}\n\n    COMMIT TRANSACTION;"
    );
    procedure(of, "Write", write_params(of), &[WRITER], body)
}

/// Updates or inserts the state's own row. If two sessions insert one key at once, the primary key
/// refuses one.
fn upsert(of: &VersionSql) -> String {
    let RowChanges {
        columns,
        values,
        updates,
    } = of.row_changes("", None);
    let (name, of_key) = (&of.own.name, of.of_key(&of.own, ""));
    let is_missing = match updates.is_empty() {
        true => format!("IF NOT EXISTS (SELECT 1 FROM {name} WHERE {of_key})"),
        false => format!(
            "UPDATE {name}\n    SET {}\n    WHERE {of_key};\n    IF @@ROWCOUNT = 0",
            stacked(&updates, 8)
        ),
    };
    format!(
        "    {is_missing}\n        {}\n        {};",
        parenthesized(&format!("INSERT INTO {name} "), &columns, 8),
        parenthesized("VALUES ", &values, 8)
    )
}

pub fn clear(of: &VersionSql) -> RoutineSql {
    let body = format!(
        "    DELETE FROM {} WHERE {};",
        of.own.name,
        of.of_key(&of.own, "")
    );
    procedure(of, "Clear", key_params(of), &[WRITER], body)
}
