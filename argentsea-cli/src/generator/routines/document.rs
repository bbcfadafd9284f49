//! The JSON of a version whose field has since become `children`, in what both dialects share.
//!
//! A read builds it from the rows. A write checks it, takes it apart into the arrays or tables that a
//! newer version would send, and stores those as any whole list is stored.

use argentsea_catalog::{Family, Size};
use argentsea_schema::__private::generated::{
    Column, Document, Domain, Member, MemberValue, Model, Nulls, Part, Rows, Table, Value, Variant,
    Version, current_numbers,
};

use super::version::VersionSql;
use crate::generator::sql::{Sql, indented};
use crate::generator::types::integer_range;

/// The error of JSON that the rows cannot hold, by dialect.
pub const MISFIT: [&str; 2] = ["AS024", "51024"];

#[derive(Clone, Copy, PartialEq)]
pub enum JsonKind {
    Null,
    String,
    Number,
    Boolean,
    Array,
    Object,
}

/// A member within an element, as a query on the elements has it. All is NULL if it is missing.
pub struct Access {
    pub kind: String,
    /// A string's content, or else its JSON. It is NULL for `null` too.
    pub text: String,
    /// Its JSON, where the server has a type for that.
    pub json: String,
}

/// What each server words in its own way.
pub trait JsonSql {
    fn kind(&self, kind: JsonKind) -> &'static str;

    /// For the member with this position in its level.
    fn access(&self, sql: Sql, level: &Level, spot: usize) -> Access;

    /// The name of a member that an object should not have, or NULL.
    fn stranger(&self, sql: Sql, object: &Access, names: &[&str]) -> String;

    /// The condition that text is not spelled as its type is.
    fn is_misspelled(&self, text: &str, family: Family) -> Option<String>;

    /// The condition that a well-spelled value would not be stored as it is.
    fn would_change(&self, sql: Sql, text: &str, domain: &Domain) -> Option<String>;

    /// The condition that a time has more digits of a second than these, other than zeros.
    fn is_finer(&self, text: &str, digits: u8) -> String;

    /// A value that has been checked, and is no enum, as its column's type.
    fn parsed(&self, sql: Sql, value: &Access, domain: &Domain, digits: u8) -> String;

    /// The JSON of a column that is no enum, or NULL.
    fn written(&self, sql: Sql, stored: &str, domain: &Domain, is_number: bool) -> String;

    /// The JSON that is given as text.
    fn literal(&self, sql: Sql, json: &str) -> String;

    /// Of members that may be NULL.
    fn object(&self, sql: Sql, members: &[(&str, String)]) -> String;

    /// Of the rows of `table`, as `alias`, for which the condition holds.
    fn array(&self, element: &str, table: [&str; 2], condition: &str, order: &str) -> String;
}

/// A document itself, or the elements of one of its lists.
pub struct Level<'a> {
    /// Where the elements go, unless it is the document.
    pub list: Option<&'a Rows<'a>>,
    /// The level that has the list, and the list's position there.
    pub outer: Option<(usize, usize)>,
    /// An element, then each member within it, without those of its lists.
    pub spots: Vec<Spot<'a>>,
}

pub struct Spot<'a> {
    pub member: &'a Member,
    /// The position of the object that it is in, and its name there.
    pub owner: Option<(usize, &'a str)>,
    /// How messages name it.
    path: String,
}

/// The version that is sent only a record's key and the lists of a document.
pub fn version_of(model: &Model, document: &Document) -> Option<Version> {
    let current = model.version(model.current)?;
    let (own, root) = (current.parts.first()?, model.tables.first()?);
    let slots = own.slots.iter();
    let keys = slots.filter(|slot| root.keys().any(|key| key.item.id == slot.column));
    let own = Part {
        slots: keys.cloned().collect(),
        ..own.clone()
    };
    Some(Version {
        parts: [own].into_iter().chain(document.parts.clone()).collect(),
        ..current.clone()
    })
}

impl<'a> VersionSql<'a> {
    /// For each of this version's documents, what `store` makes of its own version and its parameter.
    pub(super) fn each_document(
        &self,
        store: impl Fn(&VersionSql, &Document, &str) -> String,
    ) -> Vec<String> {
        let step = |value: &Value| {
            let document = self.model.document(value.slot.column)?;
            let version = Version {
                number: self.number,
                ..version_of(self.model, document)?
            };
            let own = VersionSql::new(self.sql, self.model, &version)?.with_params(|key| {
                let same = self.keys().filter(|it| it.slot.column == key.slot.column);
                same.map(|it| it.param.as_str()).collect()
            });
            Some(store(&own, document, &value.param))
        };
        self.own.values.iter().filter_map(step).collect()
    }

    /// Each level before those within it. This is the document's own version.
    pub(super) fn levels<'l>(&'l self, document: &'l Document) -> Vec<Level<'l>> {
        let spots = |member, path| {
            let mut spots = Vec::new();
            add_spots(member, None, path, &mut spots);
            spots
        };
        let mut levels = vec![Level {
            list: None,
            outer: None,
            spots: spots(&document.shape, document.column.item.name.clone()),
        }];
        let mut next = 0;
        while let Some(outer) = levels.get(next) {
            let inner = outer.spots.iter().enumerate().filter_map(|(at, spot)| {
                let Member::List { table, element, .. } = spot.member else {
                    return None;
                };
                Some(Level {
                    list: self.lists.iter().find(|it| it.table.item.id == *table),
                    outer: Some((next, at)),
                    spots: spots(&**element, format!("{}[]", spot.path)),
                })
            });
            let inner = Vec::from_iter(inner);
            levels.extend(inner);
            next += 1;
        }
        levels
    }

    /// What is wrong with an element, or NULL.
    pub(super) fn problem(&self, on: &dyn JsonSql, level: &Level) -> String {
        let cases = (0..level.spots.len()).flat_map(|at| self.problems(on, level, at));
        let cases = cases.map(|(test, message)| format!("WHEN {test}\n    THEN {message}"));
        format!(
            "CASE\n{}\nEND",
            indented(&Vec::from_iter(cases).join("\n"), 4)
        )
    }

    /// Conditions with their messages. Each may rely on those before it.
    fn problems(&self, on: &dyn JsonSql, level: &Level, at: usize) -> Vec<(String, String)> {
        use JsonKind::*;
        let (sql, spot, own) = (self.sql, &level.spots[at], on.access(self.sql, level, at));
        let say = |problem: &str| sql.text(&format!("{} {problem}", spot.path));
        let value = level.value(spot);
        let (mut kinds, is_optional, may_be_missing) = match (spot.member, value) {
            (Member::Value(member), Some(Value { slot, column, .. })) => {
                let is_optional = slot.domain.nulls == Nulls::Any;
                (
                    kinds_of(&slot.domain, member),
                    is_optional,
                    column.default.is_some(),
                )
            }
            (Member::List { may_be_missing, .. }, _) => (vec![Array], false, *may_be_missing),
            (Member::Object { is_optional, .. }, _) => (vec![Object], *is_optional, false),
            (Member::Value(_), None) => return Vec::new(),
        };
        let mut problems = Vec::new();
        if let Some((owner, _)) = spot.owner.filter(|_| !is_optional && !may_be_missing) {
            let owner = on.access(sql, level, owner).kind;
            let test = format!("{owner} = {} AND {} IS NULL", on.kind(Object), own.kind);
            problems.push((
                test,
                say("is missing; give its field a `default`, or make it an `Option`"),
            ));
        }
        if let Some(first) = kinds.first() {
            let expected = match first {
                String => "a string",
                Number => "a number",
                Boolean => "true or false",
                Array => "an array",
                Object | Null => "an object",
            };
            kinds.extend(is_optional.then_some(Null));
            let kinds = Vec::from_iter(kinds.iter().map(|kind| on.kind(*kind))).join(", ");
            problems.push((
                format!("{} NOT IN ({kinds})", own.kind),
                say(&format!("is not {expected}")),
            ));
        }
        match (spot.member, value) {
            (Member::Object { members, .. }, _) => {
                let names = Vec::from_iter(members.iter().map(|it| it.0.as_str()));
                let stranger = on.stranger(sql, &own, &names);
                let message = say("has a member that no field has: ");
                problems.push((
                    format!("{stranger} IS NOT NULL"),
                    format!("CONCAT({message}, {stranger})"),
                ));
                let values = (0..level.spots.len()).filter(|it| level.is_within(*it, at));
                let values =
                    values.filter(|it| matches!(level.spots[*it].member, Member::Value(_)));
                let nulls =
                    values.map(|it| format!(" AND {} IS NULL", on.access(sql, level, it).text));
                let test = format!(
                    "{} = {}{}",
                    own.kind,
                    on.kind(Object),
                    nulls.collect::<std::string::String>()
                );
                problems.extend(
                    is_optional
                        .then(|| (test, say("holds only nulls, and would be read as `None`"))),
                );
            }
            (Member::Value(member), Some(value)) => {
                let misfits = self.misfits(on, &own.text, member, value).into_iter();
                problems.extend(misfits.map(|(test, problem)| (test, say(&problem))));
            }
            _ => {}
        }
        problems
    }

    fn misfits(
        &self,
        on: &dyn JsonSql,
        text: &str,
        member: &MemberValue,
        value: &Value,
    ) -> Vec<(String, String)> {
        let (sql, domain) = (self.sql, &value.slot.domain);
        if !member.variants.is_empty() {
            let names = variants(sql, member, value.column)
                .into_iter()
                .map(|it| sql.text(&it.0));
            let test = format!(
                "{} NOT IN ({})",
                exactly(sql, text),
                Vec::from_iter(names).join(", ")
            );
            return vec![(test, "is no variant of its enum".to_owned())];
        }
        let expected = match domain.family {
            Family::Decimal => "a decimal in plain digits",
            Family::Uuid => "a UUID with its hyphens",
            Family::Date => "a date such as 2030-01-31",
            Family::Time => "a time such as 23:59:00",
            Family::DateAndTime => "a time such as 2030-01-31T23:59:00",
            Family::Instant => "a time in UTC such as 2030-01-31T23:59:00Z",
            _ => "a whole number",
        };
        let digits = fraction_digits(sql, domain);
        let has_seconds = matches!(
            domain.family,
            Family::Time | Family::DateAndTime | Family::Instant
        );
        let tests = [
            (
                on.is_misspelled(text, domain.family),
                format!("is not {expected}"),
            ),
            (
                on.would_change(sql, text, domain),
                format!(
                    "does not fit its field, or would be cut or rounded in {}",
                    sql.ty(domain)
                ),
            ),
            (
                (has_seconds && !member.truncates).then(|| on.is_finer(text, digits)),
                format!(
                    "has more than {digits} digits of a second; give its field `truncate` to cut them"
                ),
            ),
        ];
        let tests = tests.into_iter();
        tests
            .filter_map(|(test, problem)| Some((test?, problem)))
            .collect()
    }

    /// What a checked element holds for each of its list's values.
    pub(super) fn parsed(&self, on: &dyn JsonSql, level: &Level) -> Vec<String> {
        let sql = self.sql;
        let parsed = |value: &Value| {
            let mut spots = level.spots.iter().enumerate();
            let (at, spot, member) = spots.find_map(|(at, spot)| match spot.member {
                Member::Value(it) if it.column == value.slot.column => Some((at, spot, it)),
                _ => None,
            })?;
            let (own, domain) = (on.access(sql, level, at), &value.slot.domain);
            let parsed = match &variants(sql, member, value.column)[..] {
                [] => on.parsed(sql, &own, domain, fraction_digits(sql, domain)),
                all => {
                    let arms = all
                        .iter()
                        .map(|(name, it)| format!(" WHEN {} THEN {it}", sql.text(name)));
                    let case = format!(
                        "CASE {}{} END",
                        exactly(sql, &own.text),
                        String::from_iter(arms)
                    );
                    format!("CAST({case} AS {})", sql.ty(domain))
                }
            };
            let default = value
                .column
                .default
                .as_ref()
                .filter(|_| domain.nulls != Nulls::Any);
            Some(match default.zip(spot.owner) {
                Some((default, (owner, _))) => format!(
                    "CASE WHEN {} = {} AND {} IS NULL THEN {default} ELSE {parsed} END",
                    on.access(sql, level, owner).kind,
                    on.kind(JsonKind::Object),
                    own.kind
                ),
                None => parsed,
            })
        };
        let values = level.list.iter().flat_map(|list| &list.values);
        Vec::from_iter(values.map(|value| parsed(value).unwrap_or_else(|| "NULL".to_owned())))
    }

    /// The JSON of the state's row `alias`, if this value of the version is a document.
    pub(super) fn built(&self, on: &dyn JsonSql, value: &Value, alias: &str) -> Option<String> {
        let document = self.model.document(value.slot.column)?;
        self.built_member(on, &document.shape, self.own.table, alias)
    }

    fn built_member(
        &self,
        on: &dyn JsonSql,
        member: &Member,
        table: &Table,
        alias: &str,
    ) -> Option<String> {
        let sql = self.sql;
        let stored = |column: &Column| format!("{alias}.{}", sql.name(&column.item));
        Some(match member {
            Member::Value(member) => {
                let column = table.column(member.column)?;
                let arms = variants(sql, member, column).into_iter().map(|(name, it)| {
                    let name = serde_json::Value::from(name).to_string();
                    format!(" WHEN {it} THEN {}", on.literal(sql, &name))
                });
                let exact = if column.domain.is_text() {
                    exactly(sql, &stored(column))
                } else {
                    stored(column)
                };
                match String::from_iter(arms) {
                    arms if arms.is_empty() => {
                        on.written(sql, &stored(column), &column.domain, member.is_number)
                    }
                    arms => format!("CASE {exact}{arms} END"),
                }
            }
            Member::Object {
                members,
                is_optional,
            } => {
                let members = members
                    .iter()
                    .map(|(name, it)| Some((&**name, self.built_member(on, it, table, alias)?)));
                let object = on.object(sql, &members.collect::<Option<Vec<_>>>()?);
                let columns = member
                    .columns()
                    .into_iter()
                    .filter_map(|id| table.column(id));
                let is_some =
                    Vec::from_iter(columns.map(|it| format!("{} IS NOT NULL", stored(it))));
                match is_optional {
                    true => format!("CASE WHEN {} THEN {object} END", is_some.join(" OR ")),
                    false => object,
                }
            }
            Member::List {
                table: id, element, ..
            } => {
                let (list, own) = (self.model.table(*id)?, format!("j{id}"));
                on.array(
                    &self.built_member(on, element, list, &own)?,
                    [&sql.qualified(&self.model.schema, &list.item.name), &own],
                    &self.is_child(list, &own, table, alias),
                    &format!("{own}.{}", sql.name(&list.ordinal()?.item)),
                )
            }
        })
    }

    /// How a message about a document starts.
    pub(super) fn misfit_lead(&self) -> String {
        let table = self.lists.first().map(|list| self.model.show(list.table));
        format!("JSON cannot become rows of {}: ", table.unwrap_or_default())
    }
}

fn add_spots<'a>(
    member: &'a Member,
    owner: Option<(usize, &'a str)>,
    path: String,
    spots: &mut Vec<Spot<'a>>,
) {
    let at = spots.len();
    spots.push(Spot {
        member,
        owner,
        path: path.clone(),
    });
    if let Member::Object { members, .. } = member {
        for (name, inner) in members {
            add_spots(inner, Some((at, name)), format!("{path}.{name}"), spots);
        }
    }
}

impl Level<'_> {
    fn value(&self, spot: &Spot) -> Option<&Value<'_>> {
        let Member::Value(member) = spot.member else {
            return None;
        };
        self.list?
            .values
            .iter()
            .find(|it| it.slot.column == member.column)
    }

    fn is_within(&self, spot: usize, object: usize) -> bool {
        let owner = |at: &usize| Some(self.spots[*at].owner?.0);
        std::iter::successors(owner(&spot), owner).any(|it| it == object)
    }
}

/// The kinds of JSON that a value may be, or none if it may be any.
fn kinds_of(domain: &Domain, member: &MemberValue) -> Vec<JsonKind> {
    match domain.family {
        _ if !member.variants.is_empty() => vec![JsonKind::String],
        Family::Json => Vec::new(),
        Family::Bool => vec![JsonKind::Boolean],
        Family::Decimal => vec![JsonKind::String, JsonKind::Number],
        Family::F32 | Family::F64 => vec![JsonKind::Number],
        family if integer_range(family).is_some() => vec![JsonKind::Number],
        _ => vec![JsonKind::String],
    }
}

/// An enum's variants. One that was added later goes by its label or its name, which an older
/// type's `other` variant reads and gives back.
fn variants(sql: Sql, member: &MemberValue, column: &Column) -> Vec<(String, String)> {
    let labels = column.domain.variants.iter().filter_map(|it| match it {
        Variant::Label(label) => Some((label.clone(), sql.text(label))),
        Variant::Number(_) => None,
    });
    let numbers = current_numbers(column).map(|(number, name)| (name.clone(), number.to_string()));
    let mut all = member.variants.clone();
    for (mut name, stored) in labels
        .chain(numbers)
        .filter(|_| !member.variants.is_empty())
    {
        if all.iter().all(|it| it.1 != stored) {
            while all.iter().any(|it| it.0 == name) {
                name.push('_');
            }
            all.push((name, stored));
        }
    }
    all
}

fn exactly(sql: Sql, text: &str) -> String {
    match sql.server.pads_comparisons {
        true => format!("{text}{}", sql.server.exact_collation),
        false => text.to_owned(),
    }
}

fn fraction_digits(sql: Sql, domain: &Domain) -> u8 {
    match domain.size {
        Size::Fraction(digits) => digits,
        _ => sql.server.max_fraction,
    }
}
