//! Maps a list's fields to the members that serde writes for them, and refuses what has no certain form.

use argentsea_catalog::{Base, Dialect, Family};
use argentsea_schema::__private::generated::{Column, Member, MemberValue, Model, Part};

use super::serde_names::Notes;
use crate::generator::description::{Description, Field};
use crate::generator::layout::WantedTable;
use crate::generator::locate::field_at;
use crate::generator::sql::Sql;

const AS_JSON: &str = "make it a `Json` field of the child";

/// Types of a time that serde does not write as plain text in UTC.
const OTHER_TIMES: [&str; 6] = [
    "FixedOffset",
    "MaybeInfinite",
    "OffsetDateTime",
    "PrimitiveDateTime",
    "SystemTime",
    "UtcDateTime",
];

/// The modules that write a decimal as a number. `rust_decimal::serde::str` is the usual string.
const AS_NUMBER: [&str; 2] = ["float", "arbitrary_precision"];

pub struct Mapper<'a> {
    pub sql: Sql,
    pub model: &'a Model,
    pub wanted: &'a [WantedTable],
    pub parts: &'a [Part],
}

/// A field, with its path and the position of the wanted table that it is in.
#[derive(Clone, Copy)]
struct Place<'a> {
    field: &'a Field,
    path: &'a str,
    table: usize,
}

impl Mapper<'_> {
    /// The whole document, which is the list at this position.
    pub fn document(&self, description: &Description, list: usize) -> Result<Member, String> {
        let path = &self.wanted[list].path;
        let field = field_at(description, path).ok_or_else(|| format!("`{path}` is no field"))?;
        self.list(field, path, true)
    }

    fn list(&self, field: &Field, path: &str, may_be_missing: bool) -> Result<Member, String> {
        let table = self.wanted.iter().position(|it| it.path == path);
        let table = table.filter(|at| self.wanted[*at].within.is_empty());
        let Some(table) = table.filter(|_| !field.is_set && field.map_key.is_none()) else {
            return Err(format!(
                "`{path}`: JSON becomes only a `Vec` outside any `Option`, since that alone keeps each \
                 element and their order; use one or, within a child, {AS_JSON}"
            ));
        };
        let place = Place { field, path, table };
        let element = match &field.value {
            Some(value) if value.family == Family::Json => {
                return Err(format!(
                    "`{path}`: its elements would still be JSON; leave it as it is"
                ));
            }
            Some(_) => self.value(place, None)?,
            None => self.object(place, false)?,
        };
        Ok(Member::List {
            table: self.parts[table].table,
            element: element.into(),
            may_be_missing,
        })
    }

    fn object(&self, place: Place, is_optional: bool) -> Result<Member, String> {
        let (notes, path) = (Notes(&place.field.serde), place.path);
        if place.field.fields.iter().any(|it| it.tag) {
            return Err(format!(
                "`{path}`: the JSON of an enum with data cannot become columns; {AS_JSON}"
            ));
        }
        if let Some(key) = notes.unknown("", &[]) {
            return Err(unknown(path, key));
        }
        let mut members = Vec::new();
        for field in &place.field.fields {
            let (name, is_list) = (field.rust_name(), field.list_prefix.is_some());
            let path = &format!("{path}.{name}");
            let has = |key| notes.get(name, key).is_some();
            let own = Place {
                field,
                path,
                ..place
            };
            let member = match (
                is_list,
                &field.value,
                notes.unknown(name, &["with", "flatten"]),
            ) {
                (_, _, Some(key)) => return Err(unknown(path, key)),
                (false, Some(_), _) if !has("flatten") => {
                    self.value(own, notes.get(name, "with"))?
                }
                _ if has("with") => return Err(unknown(path, "with")),
                (false, None, _) => self.object(own, field.optional)?,
                _ if has("flatten") => return Err(unknown(path, "flatten")),
                _ => self.list(
                    field,
                    path,
                    has("default") || notes.get("", "default").is_some(),
                )?,
            };
            match member {
                Member::Object {
                    members: inner,
                    is_optional: false,
                } if has("flatten") => members.extend(inner),
                _ if has("flatten") => return Err(unknown(path, "flatten")),
                member => members.push((notes.field_name(name), member)),
            }
        }
        Ok(Member::Object {
            members,
            is_optional,
        })
    }

    fn column(&self, place: Place) -> Option<&Column> {
        let part = &self.parts[place.table];
        let columns = self.wanted[place.table].columns.iter();
        let [wanted] = Vec::from_iter(columns.filter(|it| it.path == place.path))[..] else {
            return None;
        };
        let slot = part.slots.iter().find(|it| it.name == wanted.slot_name)?;
        self.model.table(part.table)?.column(slot.column)
    }

    /// `with` is the module that serde writes it by.
    fn value(&self, place: Place, with: Option<&str>) -> Result<Member, String> {
        let (sql, Place { field, path, .. }) = (self.sql, place);
        let written_type = field.label.split_once(": ").map_or("", |it| it.1);
        let is_plain = |column: &&Column| {
            self.has_plain_form(column)
                && !OTHER_TIMES
                    .iter()
                    .chain(&["ShardKey"])
                    .any(|it| written_type.contains(it) && column.domain.family != Family::Json)
        };
        let (Some(column), Some(value)) = (self.column(place).filter(is_plain), &field.value)
        else {
            return Err(format!(
                "`{path}`: on {}, JSON cannot become a `{written_type}` in its SQL type without loss; \
                 use another type, or {AS_JSON}",
                sql.dialect
            ));
        };
        let module = with.map(|with| {
            with.trim_end_matches("_option")
                .split_once("rust_decimal::serde::")
        });
        let is_number = match module {
            None | Some(Some((_, "str"))) => false,
            Some(Some((_, module))) if AS_NUMBER.contains(&module) => true,
            Some(_) => return Err(unknown(path, "with")),
        };

        let notes = Notes(&value.serde);
        let labels = value
            .labels
            .iter()
            .map(|label| (notes.variant(label), sql.text(label)));
        let numbers = value.names.iter().zip(&value.numbers);
        let variants =
            Vec::from_iter(labels.chain(numbers.map(|(name, it)| (&**name, it.to_string()))));
        let mut owners = variants.iter().map(|it| it.0).chain([""]);
        if let Some(key) = owners.find_map(|owner| notes.unknown(owner, &[])) {
            return Err(unknown(path, key));
        }
        let variants = variants
            .into_iter()
            .map(|(name, stored)| (notes.variant_name(name), stored));
        Ok(Member::Value(MemberValue {
            column: column.item.id,
            variants: variants.collect(),
            is_number,
            truncates: value.truncate,
        }))
    }

    fn has_plain_form(&self, column: &Column) -> bool {
        use Base::*;
        let (dialect, domain) = (self.sql.dialect, &column.domain);
        match domain.base(dialect) {
            // SQL Server could not tell whether a number is rounded on its way into a `real`.
            None | Some(Text | VarChar | CiText | Json | Jsonb | Real) => {
                dialect == Dialect::Postgres
            }
            Some(Bool | TinyInt | SmallInt | Int | BigInt | Numeric | Double | NVarChar) => true,
            Some(Uuid | Date | Time | Timestamp | TimestampTz) => true,
            _ => false,
        }
    }
}

fn unknown(path: &str, key: &str) -> String {
    format!(
        "`{path}`: with `#[serde({key})]` its JSON is not known; {AS_JSON}, \
         or copy the elements in a script of your own"
    )
}
