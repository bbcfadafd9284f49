//! PostgreSQL's wording of JSON that is stored as rows.

use argentsea_catalog::{Base, Family, Size};
use argentsea_schema::__private::generated::{Document, Domain, Nulls};

use super::lists::{Postgres, spare, value_params};
use crate::generator::routines::document::{Access, JsonKind, JsonSql, Level, MISFIT};
use crate::generator::routines::lists;
use crate::generator::routines::version::VersionSql;
use crate::generator::sql::{Sql, aligned, dollar_quoted, indented, stacked};
use crate::generator::types::integer_range;

const DATE: &str = "[0-9]{4}-[0-9]{2}-[0-9]{2}";
const TIME: &str = "([01][0-9]|2[0-3]):[0-5][0-9]:[0-5][0-9]([.][0-9]+)?";

/// The steps of a write that store its documents.
pub fn steps(of: &VersionSql) -> Vec<String> {
    of.each_document(|own, document, param| block(own, document, param, "''"))
}

/// Stores the document of every record.
pub fn move_all(of: &VersionSql, document: &Document) -> String {
    let (sql, column) = (of.sql, &document.column);
    let (keys, json) = (of.key_params(), spare(of, "document"));
    let variables = of
        .keys()
        .map(|key| (key.param.clone(), sql.ty(&key.column.domain) + ";"));
    let variables = aligned(variables.chain([(json.clone(), "jsonb;".to_owned())]));
    let stored = sql.names(of.own.table.keys().chain([column]));
    let record = format!("', in the record ' || ROW({})::text", keys.join(", "));
    let body = format!(
        "#variable_conflict use_variable
DECLARE
    {}
BEGIN
    -- The plans are made while the new tables are empty, and must not scan them as they grow.
    PERFORM set_config('enable_seqscan', 'off', true), set_config('jit', 'off', true),
            set_config('plan_cache_mode', 'force_generic_plan', true);
    FOR {}, {json} IN SELECT t.{}::jsonb FROM {} AS t LOOP
{}
    END LOOP;
END",
        variables.join("\n    "),
        keys.join(", "),
        stored.join(", t."),
        of.own.name,
        indented(&block(of, document, &json, &record), 8)
    );
    format!("DO {};", dollar_quoted(&body))
}

/// `ending` is what a message ends in.
fn block(of: &VersionSql, document: &Document, param: &str, ending: &str) -> String {
    let (sql, levels, problem) = (of.sql, of.levels(document), spare(of, "json_problem"));
    let elements = |level: usize| spare(of, &format!("json_elements{level}"));
    let mut variables = vec![(problem.clone(), "text".to_owned())];
    let mut statements = vec![format!("{} := ARRAY[{param}::jsonb];", elements(0))];
    for (number, level) in levels.iter().enumerate() {
        let own = elements(number);
        variables.push((own.clone(), "jsonb[]".to_owned()));
        if let Some(((outer, spot), list)) = level.outer.zip(level.list) {
            variables.extend(value_params(of, list));
            let (mut arrays, mut targets) = (vec!["array_agg(c.v ORDER BY e.n, c.n)"], vec![&*own]);
            arrays.extend(
                list.parent_row
                    .iter()
                    .map(|_| "array_agg(e.n ORDER BY e.n, c.n)"),
            );
            targets.extend(list.parent_row.iter().map(|it| &*it.param));
            statements.push(format!(
                "SELECT {} INTO {}\nFROM unnest({}) WITH ORDINALITY AS e (v, n)\n\
                 CROSS JOIN jsonb_array_elements({}) WITH ORDINALITY AS c (v, n);",
                arrays.join(", "),
                targets.join(", "),
                elements(outer),
                Postgres.access(sql, &levels[outer], spot).json
            ));
        }
        statements.push(format!(
            "SELECT min({}) INTO {problem} FROM unnest({own}) AS e (v);
IF {problem} IS NOT NULL THEN
    RAISE EXCEPTION USING ERRCODE = '{}',
        MESSAGE = {} || {problem} || {ending};
END IF;",
            of.problem(&Postgres, level),
            MISFIT[0],
            sql.text(&of.misfit_lead())
        ));
        if let Some(list) = level.list.filter(|list| !list.values.is_empty()) {
            let arrays = of.parsed(&Postgres, level).into_iter();
            let arrays = Vec::from_iter(arrays.map(|it| format!("array_agg({it} ORDER BY e.n)")));
            statements.push(format!(
                "SELECT {}\nINTO {}\nFROM unnest({own}) WITH ORDINALITY AS e (v, n);",
                stacked(&arrays, 7),
                Vec::from_iter(list.values.iter().map(|it| &*it.param)).join(", ")
            ));
        }
    }
    statements.extend(lists::whole(of, &Postgres));
    format!(
        "-- `{}` is JSON to older versions, and is stored as rows.\nDECLARE\n    {};\nBEGIN\n{}\nEND;",
        document.column.item.name,
        aligned(variables).join(";\n    "),
        indented(&statements.join("\n"), 4)
    )
}

impl JsonSql for Postgres {
    fn kind(&self, kind: JsonKind) -> &'static str {
        match kind {
            JsonKind::Null => "'null'",
            JsonKind::String => "'string'",
            JsonKind::Number => "'number'",
            JsonKind::Boolean => "'boolean'",
            JsonKind::Array => "'array'",
            JsonKind::Object => "'object'",
        }
    }

    fn access(&self, sql: Sql, level: &Level, spot: usize) -> Access {
        let (json, text) = match level.spots[spot].owner {
            None => ("e.v".to_owned(), "(e.v #>> '{}')".to_owned()),
            Some((owner, name)) => {
                let (owner, name) = (self.access(sql, level, owner).json, sql.text(name));
                (
                    format!("{owner} -> {name}"),
                    format!("({owner} ->> {name})"),
                )
            }
        };
        Access {
            kind: format!("jsonb_typeof({json})"),
            text,
            json,
        }
    }

    fn stranger(&self, sql: Sql, object: &Access, names: &[&str]) -> String {
        let names = Vec::from_iter(names.iter().map(|name| sql.text(name))).join(", ");
        let others = format!("nullif({}, 'null') - ARRAY[{names}]::text[]", object.json);
        format!("(SELECT min(k.name) FROM jsonb_object_keys({others}) AS k (name))")
    }

    fn is_misspelled(&self, text: &str, family: Family) -> Option<String> {
        let pattern = match family {
            Family::Decimal => "-?[0-9]+([.][0-9]+)?".to_owned(),
            Family::Uuid => "[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}".to_owned(),
            Family::Date => DATE.to_owned(),
            Family::Time => TIME.to_owned(),
            Family::DateAndTime => format!("{DATE}T{TIME}"),
            Family::Instant => format!("{DATE}T{TIME}(Z|[+]00:00)"),
            _ => integer_range(family).map(|_| "-?[0-9]+".to_owned())?,
        };
        Some(format!("{text} !~ '^{pattern}$'"))
    }

    fn would_change(&self, _: Sql, text: &str, domain: &Domain) -> Option<String> {
        let number = format!("{text}::numeric");
        Some(
            match (domain.family, domain.size, integer_range(domain.family)) {
                (_, _, Some(range)) => {
                    format!("{number} NOT BETWEEN {} AND {}", range.start(), range.end())
                }
                (Family::Decimal, Size::Digits(precision, scale), _) => format!(
                    "{number} <> round({number}, {scale}) OR abs({number}) >= 1e{}",
                    i32::from(precision) - i32::from(scale)
                ),
                // A float is written in the fewest digits that read back as it, or as its `f64` is.
                (Family::F32, ..) => {
                    format!(
                        "{number} NOT IN ({text}::real::text::numeric, {text}::real::float8::text::numeric)"
                    )
                }
                (Family::F64, ..) => format!("{number} <> {text}::float8::text::numeric"),
                (Family::Char, ..) => format!("char_length({text}) <> 1"),
                (Family::Text | Family::Json, Size::Len(len), _) => {
                    format!("char_length({text}) > {len}")
                }
                _ => return None,
            },
        )
    }

    fn is_finer(&self, text: &str, digits: u8) -> String {
        format!("{text} ~ '[.][0-9]{{{digits}}}0*[1-9]'")
    }

    fn parsed(&self, sql: Sql, value: &Access, domain: &Domain, digits: u8) -> String {
        let (text, ty) = (&value.text, sql.ty(domain));
        // The server would round.
        let cut = |before: u8| {
            format!("rtrim(substring({text} FROM '^.{{{before}}}[.]?[0-9]{{0,{digits}}}'), '.')")
        };
        match domain.family {
            Family::Json if domain.nulls == Nulls::Any => {
                format!("nullif({}, 'null')::{ty}", value.json)
            }
            Family::Json => format!("({})::{ty}", value.json),
            Family::Time => format!("{}::{ty}", cut(8)),
            Family::Instant if domain.base(sql.dialect) == Some(Base::TimestampTz) => {
                format!("({} || 'Z')::{ty}", cut(19))
            }
            Family::DateAndTime | Family::Instant => format!("{}::{ty}", cut(19)),
            _ => format!("{text}::{ty}"),
        }
    }

    fn written(&self, sql: Sql, stored: &str, domain: &Domain, is_number: bool) -> String {
        match (domain.family, domain.base(sql.dialect)) {
            (Family::Json, _) => format!("{stored}::jsonb"),
            (Family::Decimal, _) if !is_number => format!("to_jsonb({stored}::text)"),
            (Family::Instant, base) => {
                let zone = if base == Some(Base::TimestampTz) {
                    " AT TIME ZONE 'UTC'"
                } else {
                    ""
                };
                format!("to_jsonb((to_jsonb({stored}{zone}) #>> '{{}}') || 'Z')")
            }
            (Family::Text | Family::Char, _) => format!("to_jsonb({stored}::text)"),
            _ => format!("to_jsonb({stored})"),
        }
    }

    fn literal(&self, sql: Sql, json: &str) -> String {
        format!("{}::jsonb", sql.text(json))
    }

    fn object(&self, sql: Sql, members: &[(&str, String)]) -> String {
        let pairs = Vec::from_iter(
            members
                .iter()
                .map(|(name, it)| format!("{}, {it}", sql.text(name))),
        );
        // A function takes at most 100 arguments.
        let objects = pairs
            .chunks(50)
            .map(|pairs| format!("jsonb_build_object(\n{})", indented(&pairs.join(",\n"), 4)));
        Vec::from_iter(objects).join(" || ")
    }

    fn array(
        &self,
        element: &str,
        [table, alias]: [&str; 2],
        condition: &str,
        order: &str,
    ) -> String {
        let select = format!(
            "SELECT coalesce(jsonb_agg({element} ORDER BY {order}), '[]')\nFROM {table} AS {alias} WHERE {condition}"
        );
        format!("(\n{})", indented(&select, 4))
    }
}
