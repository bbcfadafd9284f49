//! SQL Server's statements on lists.

use argentsea_catalog::{Family, RowChange};
use argentsea_schema::__private::generated::{Column, Rows, Value};

use crate::generator::routines::sent::{ListStatements, Mode, Need, Parameters};
use crate::generator::routines::version::VersionSql;
use crate::generator::sql::{indented, parenthesized, stacked, wrapped};

/// The runtime numbers the rows of a table-valued parameter in a column with one of these names.
const ORDINALS: [&str; 2] = ["[Ordinal]", "[Position]"];

pub struct SqlServer;

pub fn spare(of: &VersionSql, name: &str) -> String {
    of.sql.ident(&of.spare(name))
}

/// The column that numbers the rows of a list's type, or nothing if its fields leave no name.
pub fn sent_ordinal(list: &Rows) -> &'static str {
    let is_free =
        |name: &&str| !(list.values.iter()).any(|value| value.result.eq_ignore_ascii_case(name));
    ORDINALS.into_iter().find(is_free).unwrap_or_default()
}

/// The parameter of a checked write with what has become of each child, and its ordinal.
pub fn changes_param(of: &VersionSql, list: &Rows) -> String {
    format!("@{}", of.spare(&format!("ChangesTo{}", &list.param[1..])))
}

pub fn batch_param(of: &VersionSql, list: &Rows) -> String {
    format!(
        "@{}",
        of.sql.fitted(&format!("Batch{}", &list.param[1..]), "")
    )
}

/// The rows `x` with a list's changes, and their column that says which each is.
fn changes(of: &VersionSql, list: &Rows, mode: Mode) -> (String, String) {
    match mode {
        Mode::Batch => (
            format!("{} AS x", batch_param(of, list)),
            spare(of, "BatchChange"),
        ),
        _ => (
            format!("{} AS x", changes_param(of, list)),
            "[Change]".to_owned(),
        ),
    }
}

fn joined(of: &VersionSql, list: &Rows, rows: &str, filter: &str) -> String {
    let mut from = format!(
        "FROM {rows}\nJOIN {} AS c ON {}",
        list.name,
        of.same_row(list, "c", "n")
    );
    from.extend((!filter.is_empty()).then(|| format!("\nWHERE {filter}")));
    from
}

impl ListStatements for SqlServer {
    fn parameters(
        &self,
        of: &VersionSql,
        list: &Rows,
        mode: Mode,
        need: Need,
        alias: &str,
    ) -> Parameters {
        let own = |name: &str| format!("{alias}.{name}");
        let single = Parameters {
            rows: format!("{} AS {alias}", list.param),
            joins: String::new(),
            filter: None,
            key: of.key_params(),
            item: None,
            nth: own(sent_ordinal(list)),
            parent_row: String::from_iter(list.parent_row.iter().map(|it| own(&it.result))),
            values: Vec::from_iter(list.values.iter().map(|value| own(&value.result))),
            change: format!("{alias}x.[Change]"),
            place: format!("{alias}x.[Place]"),
        };
        let (item, is_ancestor) = (spare(of, "BatchItem"), need == Need::AsAncestor);
        match mode {
            Mode::Whole => single,
            Mode::Changes if is_ancestor && !need.has_ordinal(list) => single,
            Mode::Changes => Parameters {
                joins: format!(
                    "\nJOIN {} AS {alias}x ON {alias}x.[Ordinal] = {}",
                    changes_param(of, list),
                    single.nth
                ),
                ..single
            },
            Mode::Batch => Parameters {
                rows: format!("{} AS {alias}", batch_param(of, list)),
                joins: match is_ancestor {
                    true => String::new(),
                    false => format!(
                        "\nJOIN @Batch AS k ON k.{item} = {0} JOIN @Claimed AS a ON a.Item = {0}",
                        own(&item)
                    ),
                },
                key: Vec::from_iter(of.keys().map(|key| format!("k.{}", key.result))),
                item: Some(own(&item)),
                nth: own(&spare(of, "BatchOrdinal")),
                change: own(&spare(of, "BatchChange")),
                place: own(&spare(of, "BatchPlace")),
                ..single
            },
        }
    }

    fn fence(&self) -> &'static str {
        ""
    }

    fn delete(&self, of: &VersionSql, list: &Rows, rows: &str, filter: &str) -> String {
        format!("DELETE c\n{};", joined(of, list, rows, filter))
    }

    fn update(
        &self,
        of: &VersionSql,
        list: &Rows,
        rows: &str,
        filter: &str,
        set: &[String],
    ) -> String {
        format!(
            "UPDATE c\nSET {}\n{};",
            stacked(set, 4),
            joined(of, list, rows, filter)
        )
    }

    fn insert(&self, of: &VersionSql, list: &Rows, rows: &str, filter: &str) -> String {
        let row = of.child_changes(list, &|column| format!("n.{column}"));
        format!(
            "{}\nSELECT {}\nFROM {rows}\nWHERE {filter}{}NOT EXISTS (SELECT 1 FROM {} AS c WHERE {});",
            parenthesized(&format!("INSERT INTO {} ", list.name), &row.columns, 0),
            wrapped(&row.values, 7),
            if filter.is_empty() { "" } else { " AND " },
            list.name,
            of.same_row(list, "c", "n"),
        )
    }

    fn upsert(&self, of: &VersionSql, list: &Rows, rows: &str) -> String {
        let set = of
            .child_changes(list, &|column| format!("n.{column}"))
            .updates;
        let mut statements =
            Vec::from_iter((!set.is_empty()).then(|| self.update(of, list, rows, "", &set)));
        // `=` ignores trailing spaces and zero bytes, so a key that changes in those keeps its row.
        let is_padded = |key: &&Column| matches!(key.domain.family, Family::Text | Family::Bytes);
        for key in of.sql.names(list.table.child_key().filter(is_padded)) {
            let differs = format!("DATALENGTH(c.{key}) <> DATALENGTH(n.{key})");
            statements.push(self.update(of, list, rows, &differs, &[format!("{key} = n.{key}")]));
        }
        statements.push(self.insert(of, list, rows, ""));
        statements.join("\n")
    }

    fn when(&self, condition: &str, statements: &str, otherwise: Option<&str>) -> String {
        let block = |statements| format!("BEGIN\n{}\nEND", indented(statements, 4));
        match otherwise {
            Some(other) => format!(
                "IF {condition}\n{}\nELSE\n{};",
                block(statements),
                block(other)
            ),
            None if statements.contains('\n') => format!("IF {condition}\n{};", block(statements)),
            None => format!("IF {condition}\n    {statements}"),
        }
    }

    /// `THROW` takes one literal, in which `%` is reserved.
    fn raise(&self, of: &VersionSql, [_, code]: [&str; 2], message: &str) -> String {
        format!(
            "THROW {code}, {}, 1;",
            of.sql.text(&message.replace('%', "%%"))
        )
    }

    fn has_rows(
        &self,
        of: &VersionSql,
        list: &Rows,
        mode: Mode,
        change: Option<RowChange>,
    ) -> String {
        let (rows, column) = changes(of, list, mode);
        let filter = change.map(|change| format!(" WHERE x.{column} = {}", change as u8));
        format!(
            "EXISTS (SELECT 1 FROM {rows}{})",
            filter.unwrap_or_default()
        )
    }

    fn count(&self, of: &VersionSql, list: &Rows, mode: Mode, change: RowChange) -> String {
        let (mut rows, column) = changes(of, list, mode);
        if mode == Mode::Batch {
            rows += &format!(
                " JOIN @Claimed AS a ON a.Item = x.{}",
                spare(of, "BatchItem")
            );
        }
        format!(
            "(SELECT COUNT(*) FROM {rows} WHERE x.{column} = {})",
            change as u8
        )
    }

    fn changed_rows(&self, of: &VersionSql) -> (String, String) {
        let variable = format!("@{}", of.spare("ChangedRows"));
        (format!("SET {variable} = @@ROWCOUNT;"), variable)
    }

    /// Children that differ only in letter case are different children.
    fn comparable(&self, of: &VersionSql, list: &Rows) -> [Vec<String>; 2] {
        let collate = |(text, value): (String, &Value)| match value
            .column
            .domain
            .type_name
            .contains("char")
        {
            true => format!("{text} COLLATE Latin1_General_BIN2"),
            false => text,
        };
        let sent = Vec::from_iter(list.values.iter().map(|value| of.sent_value(value)));
        [of.seen(list), sent].map(|all| all.into_iter().zip(&list.values).map(collate).collect())
    }
}
