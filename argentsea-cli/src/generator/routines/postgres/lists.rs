//! PostgreSQL's statements on lists.
//!
//! The planner cannot know how many children one record has. So each row is looked up by itself,
//! in a lateral subquery, and no join is left that could take the square of that number.

use argentsea_catalog::{RowChange, Size};
use argentsea_schema::__private::generated::{Rows, Value};

use super::function::{Declared, declared};
use crate::generator::routines::presence::unknown_variants;
use crate::generator::routines::sent::{ListStatements, Mode, Need, Parameters};
use crate::generator::routines::version::VersionSql;
use crate::generator::sql::{indented, parenthesized, stacked, wrapped};

pub struct Postgres;

pub fn spare(of: &VersionSql, name: &str) -> String {
    of.sql.ident(&of.spare(name))
}

fn array(of: &VersionSql, list: &Rows, name: &str, ty: &str) -> Declared {
    let field = list.part.name.trim_end_matches('_');
    (spare(of, &format!("{name}_{field}")), format!("{ty}[]"))
}

/// A list's arrays in every write.
pub fn value_params(of: &VersionSql, list: &Rows) -> Vec<Declared> {
    let parents = (list.parent_row.iter()).map(|it| (it.param.clone(), "integer[]".to_owned()));
    let values = (list.values.iter()).map(|value| declared(of, &value.param, value, true));
    parents.chain(values).collect()
}

/// What has become of each child, and its ordinal.
pub fn change_params(of: &VersionSql, list: &Rows) -> [Declared; 2] {
    [
        array(of, list, "changes_to", "smallint"),
        array(of, list, "ordinals_of", "integer"),
    ]
}

/// In a batch, each child's item and its number among that item's.
pub fn item_params(of: &VersionSql, list: &Rows) -> [Declared; 2] {
    [
        array(of, list, "items_of", "integer"),
        array(of, list, "numbers_of", "integer"),
    ]
}

fn looked_up(of: &VersionSql, list: &Rows, rows: &str) -> String {
    format!(
        "{rows}\nCROSS JOIN LATERAL (\n    SELECT l.ctid FROM {} AS l WHERE {} OFFSET 0) AS l",
        list.name,
        of.same_row(list, "l", "n")
    )
}

fn insert(of: &VersionSql, list: &Rows, rows: &str, filter: &str) -> String {
    let row = of.child_changes(list, &|column| format!("n.{column}"));
    format!(
        "{}\nSELECT {}\nFROM {rows}{filter}\nON CONFLICT ON CONSTRAINT {}",
        parenthesized(&format!("INSERT INTO {} AS c ", list.name), &row.columns, 0),
        wrapped(&row.values, 7),
        of.sql.ident(&of.sql.primary_key(list.table)),
    )
}

impl ListStatements for Postgres {
    fn parameters(
        &self,
        of: &VersionSql,
        list: &Rows,
        mode: Mode,
        need: Need,
        alias: &str,
    ) -> Parameters {
        let [item, nth, parent_row, change, place] =
            ["item", "nth", "parent_row", "change", "place"].map(|name| of.helper(name));
        let values = of.sql.names(list.values.iter().map(|value| value.column));
        let ([changes, places], [items, numbers]) =
            (change_params(of, list), item_params(of, list));
        let (is_whole, is_batch) = (mode == Mode::Whole, mode == Mode::Batch);

        let mut arrays = Vec::from_iter(list.parent_row.iter().map(|it| (&it.param, &parent_row)));
        let needed = list
            .values
            .iter()
            .zip(&values)
            .filter(|(value, _)| need.has(value));
        arrays.extend(needed.map(|(value, name)| (&value.param, name)));
        arrays.extend((!is_whole && need.has_ordinal(list)).then_some((&places.0, &place)));
        arrays.extend((!is_whole && need != Need::AsAncestor).then_some((&changes.0, &change)));
        arrays.extend(
            [(&items.0, &item), (&numbers.0, &nth)]
                .into_iter()
                .filter(|_| is_batch),
        );
        if arrays.is_empty() {
            // Any array shows how many rows there are.
            arrays.extend(
                list.values
                    .first()
                    .map(|value| &value.param)
                    .zip(values.first()),
            );
        }
        let (arrays, mut columns): (Vec<_>, Vec<_>) = (arrays.into_iter())
            .map(|(array, name)| (array.clone(), name.clone()))
            .unzip();
        columns.extend((!is_batch).then(|| nth.clone()));
        let numbered = if is_batch { "" } else { "WITH ORDINALITY " };
        let names = parenthesized(&format!("{numbered}AS {alias} "), &columns, 4);
        let arrays = parenthesized("unnest", &arrays, 0);
        let gap = if arrays.len() + names.len() > 80 {
            "\n    "
        } else {
            " "
        };

        let own = |name: &String| format!("{alias}.{name}");
        let key = of.key_params().into_iter().map(|key| match is_batch {
            true => format!("{key}[{}]", own(&item)),
            false => key,
        });
        Parameters {
            rows: format!("{arrays}{gap}{names}"),
            joins: String::new(),
            filter: is_batch.then(|| format!("{} = ANY ({})", own(&item), spare(of, "claimed"))),
            key: key.collect(),
            item: is_batch.then(|| own(&item)),
            nth: own(&nth),
            parent_row: own(&parent_row),
            values: values.iter().map(own).collect(),
            change: own(&change),
            place: own(&place),
        }
    }

    fn fence(&self) -> &'static str {
        " OFFSET 0"
    }

    fn delete(&self, of: &VersionSql, list: &Rows, rows: &str, filter: &str) -> String {
        let mut found = format!("SELECT l.ctid FROM {}", looked_up(of, list, rows));
        found.extend((!filter.is_empty()).then(|| format!("\nWHERE {filter}")));
        format!(
            "DELETE FROM {} AS c WHERE c.ctid = ANY (ARRAY(\n{}));",
            list.name,
            indented(&found, 4)
        )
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
            "UPDATE {} AS c\nSET {}\nFROM {}\nWHERE {filter} AND c.ctid = l.ctid;",
            list.name,
            stacked(set, 4),
            looked_up(of, list, rows)
        )
    }

    fn insert(&self, of: &VersionSql, list: &Rows, rows: &str, filter: &str) -> String {
        insert(of, list, rows, &format!("\nWHERE {filter}")) + " DO NOTHING;"
    }

    fn upsert(&self, of: &VersionSql, list: &Rows, rows: &str) -> String {
        // An upsert checks the row that it would insert, in which an unknown variant has no fields.
        if unknown_variants(list).next().is_some() {
            let set = of
                .child_changes(list, &|column| format!("n.{column}"))
                .updates;
            let same_row = of.same_row(list, "l", "n");
            let is_new = format!(
                "NOT EXISTS (SELECT FROM {} AS l WHERE {same_row} OFFSET 0)",
                list.name
            );
            let update =
                (!set.is_empty()).then(|| self.update(of, list, rows, "true", &set) + "\n");
            return update.unwrap_or_default() + &self.insert(of, list, rows, &is_new);
        }
        let action = match &of
            .child_changes(list, &|column| format!("excluded.{column}"))
            .updates[..]
        {
            [] => "NOTHING".to_owned(),
            set => format!("UPDATE\nSET {}", stacked(set, 4)),
        };
        format!("{} DO {action};", insert(of, list, rows, ""))
    }

    fn when(&self, condition: &str, statements: &str, otherwise: Option<&str>) -> String {
        let otherwise = otherwise.map(|it| format!("\nELSE\n{}", indented(it, 4)));
        let (statements, otherwise) = (indented(statements, 4), otherwise.unwrap_or_default());
        format!("IF {condition} THEN\n{statements}{otherwise}\nEND IF;")
    }

    fn raise(&self, of: &VersionSql, [code, _]: [&str; 2], message: &str) -> String {
        format!(
            "RAISE EXCEPTION USING ERRCODE = '{code}', MESSAGE = {};",
            of.sql.text(message)
        )
    }

    fn has_rows(&self, of: &VersionSql, list: &Rows, _: Mode, change: Option<RowChange>) -> String {
        let [(changes, _), _] = change_params(of, list);
        match change {
            Some(change) => format!("{} = ANY ({changes})", change as u8),
            None => format!("cardinality({changes}) > 0"),
        }
    }

    fn count(&self, of: &VersionSql, list: &Rows, mode: Mode, change: RowChange) -> String {
        let ([(changes, _), _], [(items, _), _]) = (change_params(of, list), item_params(of, list));
        let positions = format!("array_positions({changes}, {}::smallint)", change as u8);
        match mode {
            Mode::Batch => format!(
                "(\n    SELECT count(*) FROM unnest({positions}) AS s (at)\n    WHERE {items}[s.at] = ANY ({}))",
                spare(of, "claimed")
            ),
            _ => format!("cardinality({positions})"),
        }
    }

    fn changed_rows(&self, of: &VersionSql) -> (String, String) {
        let variable = spare(of, "changed_rows");
        (format!("GET DIAGNOSTICS {variable} = ROW_COUNT;"), variable)
    }

    /// As text, NULLs are equal and every type can be compared. A column pads numbers to its scale.
    fn comparable(&self, of: &VersionSql, list: &Rows) -> [Vec<String>; 2] {
        let as_stored = |value: &Value| match value.column.domain.size {
            Size::Digits(..) => format!(
                "{}::{}",
                of.sent_value(value),
                of.sql.ty(&value.column.domain)
            ),
            _ => of.sent_value(value),
        };
        let as_text = |values: Vec<String>| vec![format!("ROW({})::text", values.join(", "))];
        [of.seen(list), list.values.iter().map(as_stored).collect()].map(as_text)
    }
}
