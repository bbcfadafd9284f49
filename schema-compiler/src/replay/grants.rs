//! Follows `GRANT`, `DENY`, `REVOKE` and `ALTER DEFAULT PRIVILEGES`. Only `verify` asks for this.

use std::collections::{BTreeSet, HashMap};

use argentsea_catalog::Dialect;

use super::{Replay, postgres};
use crate::diagnostic::Result;
use crate::model::{Database, Namespace, ObjectId, RoutineId};
use crate::syntax::{Cursor, Fragment, Source};

const PUBLIC: &str = "PUBLIC";

/// What a privilege is held on. An id lasts through renames and `OR REPLACE`, as privileges do.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Securable {
    Schema(String),
    Object(ObjectId),
    Routine(RoutineId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Class {
    Schema,
    Table,
    Routine,
}

/// Each privilege with who has it.
type Held = BTreeSet<(String, String)>;

#[derive(Default)]
pub struct Grants {
    held: HashMap<Securable, Held>,
    /// What a new object starts with, in one schema or in all.
    defaults: HashMap<(Class, Option<String>), Held>,
    pub unread_grants: bool,
    pub unread_revokes: bool,
}

/// A statement, less what it applies to.
struct Change<'a> {
    verb: Cursor<'a>,
    /// Each with its columns, if it has any.
    privileges: Vec<(String, Vec<String>)>,
    grantees: Vec<String>,
}

impl Grants {
    pub fn new(dialect: Dialect) -> Self {
        let mut grants = Self::default();
        if dialect == Dialect::Postgres {
            let anyone_may_call = Held::from([("EXECUTE".into(), PUBLIC.into())]);
            (grants.defaults).insert((Class::Routine, None), anyone_may_call);
        }
        grants
    }

    pub fn on(&mut self, database: &Database, securable: Securable) -> &mut Held {
        let defaults = &self.defaults;
        self.held.entry(securable).or_insert_with_key(|securable| {
            let Some((class, schema)) = securable.place(database) else {
                return Held::new();
            };
            let levels = [(class, None), (class, schema)];
            let sets = levels.iter().filter_map(|level| defaults.get(level));
            sets.flatten().cloned().collect()
        })
    }

    /// Notes a statement that starts with `verb` and cannot be followed.
    pub(super) fn note_unread(&mut self, verb: &str) {
        let is = |word: &str| verb.eq_ignore_ascii_case(word);
        self.unread_grants |= is("grant") || is("deny");
        self.unread_revokes |= is("revoke");
    }
}

impl Securable {
    /// Its class and schema, unless it is a type.
    fn place(&self, database: &Database) -> Option<(Class, Option<String>)> {
        Some(match self {
            Self::Schema(_) => (Class::Schema, None),
            Self::Routine(id) => (Class::Routine, database.routine(*id)?.name.schema.clone()),
            Self::Object(id) => {
                let is_relation = database.definition(*id)?.namespace() == Namespace::Relations;
                let schema = database.object(*id)?.name.schema.clone();
                is_relation.then_some((Class::Table, schema))?
            }
        })
    }

    fn all(database: &Database) -> impl Iterator<Item = Self> {
        let schemas = database.schema_names().into_iter().map(Self::Schema);
        let objects = database.objects().map(|(id, _)| Self::Object(id));
        let routines = database.routines().map(|(id, _)| Self::Routine(id));
        schemas.chain(objects).chain(routines)
    }
}

pub(super) fn starts(cursor: Cursor<'_>) -> bool {
    cursor.is_any(&["grant", "deny", "revoke"]) || cursor.is_phrase("alter default privileges")
}

/// Follows a call of the shipped procedure that grants routines to the shipped roles. Any other
/// routine that grants or revokes leaves the privileges partly unknown.
pub(super) fn call(replay: &mut Replay, mut cursor: Cursor<'_>) {
    if replay.grants.is_none() || !cursor.eat_any(&["call", "select", "perform", "exec", "execute"])
    {
        return;
    }
    let Ok(name) = cursor.name() else { return };
    if name.to_string() != "orleans.grant_routines_v1" {
        let called = replay.database.find_routines(&name, &replay.search_path);
        for routine in called.iter().filter_map(|&id| replay.database.routine(id)) {
            for word in routine
                .body
                .text()
                .split(|c: char| !c.is_alphanumeric() && c != '_')
            {
                (replay.grants.iter_mut()).for_each(|grants| grants.note_unread(word));
            }
        }
        return;
    }
    while !cursor.is_empty() {
        let Ok(signature) = cursor.string() else {
            cursor.advance();
            continue;
        };
        let signature = signature.text();
        let readers = if signature.starts_with("rdr.") {
            ", orleans_reader"
        } else {
            ""
        };
        for sql in [
            format!("REVOKE ALL ON ROUTINE {signature} FROM PUBLIC"),
            format!("GRANT EXECUTE ON ROUTINE {signature} TO orleans_writer{readers}"),
        ] {
            if let Ok(tokens) = Fragment::whole(Source::new("", Dialect::Postgres, sql)).tokens() {
                statement(replay, tokens.cursor());
            }
        }
    }
}

pub(super) fn statement(replay: &mut Replay, cursor: Cursor<'_>) {
    let Some(mut grants) = replay.grants.take() else {
        return;
    };
    if follow(replay, &mut grants, cursor).is_err() {
        grants.unread_grants = true;
        grants.unread_revokes = true;
    }
    replay.grants = Some(grants);
}

fn follow(replay: &Replay, grants: &mut Grants, mut cursor: Cursor<'_>) -> Result<()> {
    let database = &replay.database;
    let mut preamble = cursor.take_until(|at| at.is_any(&["grant", "deny", "revoke"]));
    let verb = cursor;
    cursor.advance();
    let privileges = cursor.take_until(|at| at.is("on"));
    // Without `ON`, it is about a role or the whole database.
    if privileges.is_phrase("grant option for") || !cursor.eat("on") {
        return Ok(());
    }
    let mut on = cursor.take_until(|at| at.is_any(&["to", "from"]));
    let grantees = cursor.next().items().into_iter().map(grantee);
    let privileges = privileges.items().into_iter().map(privilege);
    let mut change = Change {
        verb,
        privileges: privileges.collect::<Result<_>>()?,
        grantees: grantees
            .filter_map(Result::transpose)
            .collect::<Result<_>>()?,
    };

    if preamble.is_empty() {
        let securables = match database.dialect {
            Dialect::Postgres => postgres_securables(replay, on)?,
            Dialect::SqlServer => sqlserver_securables(replay, &mut on, &mut change)?,
        };
        for securable in securables {
            let class = securable.place(database).map(|(class, _)| class);
            change.apply(class, grants.on(database, securable));
        }
    } else if let Some(class) = class_of_all(on) {
        // What exists keeps the defaults that it was made with.
        for securable in Securable::all(database) {
            grants.on(database, securable);
        }
        let schemas = if preamble.seek("in schema") {
            Vec::from_iter(identifiers(preamble)?.into_iter().map(Some))
        } else {
            vec![None]
        };
        for schema in schemas {
            let defaults = grants.defaults.entry((class, schema)).or_default();
            change.apply(Some(class), defaults);
        }
    }
    Ok(())
}

fn identifiers(list: Cursor<'_>) -> Result<Vec<String>> {
    let items = list.items().into_iter();
    items.map(|mut item| item.identifier()).collect()
}

/// Nobody for the role that runs the script, which owns what it makes.
fn grantee(mut item: Cursor<'_>) -> Result<Option<String>> {
    if item.is_any(&["current_user", "current_role", "session_user"]) {
        return Ok(None);
    }
    item.eat("group");
    let name = item.identifier()?;
    let is_public = name.eq_ignore_ascii_case(PUBLIC);
    Ok(Some(if is_public { PUBLIC.into() } else { name }))
}

fn privilege(mut item: Cursor<'_>) -> Result<(String, Vec<String>)> {
    let words = item.take_until(|at| at.is("(")).fragment();
    let words = Vec::from_iter(words.text().split_whitespace()).join(" ");
    let name = match &*words.to_ascii_uppercase() {
        "EXEC" => "EXECUTE".to_owned(),
        "ALL PRIVILEGES" => "ALL".to_owned(),
        other => other.to_owned(),
    };
    let columns = item.group().map_or(Ok(Vec::new()), identifiers)?;
    Ok((name, columns))
}

fn class_of_all(plural: Cursor<'_>) -> Option<Class> {
    if plural.is_any(&["functions", "procedures", "routines"]) {
        Some(Class::Routine)
    } else if plural.is("schemas") {
        Some(Class::Schema)
    } else {
        plural.is("tables").then_some(Class::Table)
    }
}

fn postgres_securables(replay: &Replay, mut on: Cursor<'_>) -> Result<Vec<Securable>> {
    let database = &replay.database;
    if on.eat("all") {
        let plural = on;
        on.seek("in schema");
        let schemas = identifiers(on)?;
        let is_meant = |securable: &Securable| {
            let other_sort = match securable {
                Securable::Routine(id) if database.routine(*id)?.is_procedure() => "functions",
                _ => "procedures",
            };
            let (class, schema) = securable.place(database)?;
            let fits = Some(class) == class_of_all(plural) && !plural.is(other_sort);
            Some(fits && schemas.contains(&schema?))
        };
        let all = Securable::all(database);
        return Ok(Vec::from_iter(all.filter(|it| is_meant(it) == Some(true))));
    }
    if on.eat("schema") {
        let schemas = identifiers(on)?.into_iter();
        return Ok(schemas.map(Securable::Schema).collect());
    }
    let routines = on.eat_any(&["function", "procedure", "routine"]);
    on.eat("table");
    let mut found = Vec::new();
    for mut item in on.items() {
        if routines {
            found.extend(postgres::find_routine(replay, &mut item)?.map(Securable::Routine));
            continue;
        }
        let name = item.name()?;
        // A word before the name makes it a sequence, a type or the like.
        if !item.is_empty() {
            break;
        }
        let table = database.find_relation(&name, &replay.search_path);
        found.extend(table.map(Securable::Object));
    }
    Ok(found)
}

fn sqlserver_securables(
    replay: &Replay,
    on: &mut Cursor<'_>,
    change: &mut Change<'_>,
) -> Result<Vec<Securable>> {
    let (database, path) = (&replay.database, &replay.search_path);
    if on.eat("schema ::") {
        let schema = database.key(&on.identifier()?).into_owned();
        return Ok(vec![Securable::Schema(schema)]);
    }
    if on.eat("type ::") {
        let found = database.find_type(&on.name()?, path);
        return Ok(Vec::from_iter(found.map(Securable::Object)));
    }
    on.eat("object ::");
    if on.contains("::") {
        return Ok(Vec::new());
    }
    let name = on.name()?;
    if let Ok(list) = on.group() {
        for (_, columns) in &mut change.privileges {
            *columns = identifiers(list)?;
        }
    }
    let routines = database.find_routines(&name, path).into_iter();
    let table = database.find_relation(&name, path).map(Securable::Object);
    Ok(routines.map(Securable::Routine).chain(table).collect())
}

impl Change<'_> {
    fn apply(&self, class: Option<Class>, held: &mut Held) {
        let sqlserver = self.verb.dialect() == Dialect::SqlServer;
        let same = |a: &str, b: &str| a == b || (sqlserver && a.eq_ignore_ascii_case(b));
        for privilege in self.spelt_out(class) {
            for grantee in &self.grantees {
                let on_a_column = format!("{privilege} (");
                held.retain(|(old, holder)| {
                    let old = old.trim_start_matches("DENY ");
                    let is_replaced = same(old, &privilege)
                        || (self.verb.is("revoke") && old.starts_with(&on_a_column));
                    !(is_replaced && same(holder, grantee))
                });
                if self.verb.is("grant") {
                    held.insert((privilege.clone(), grantee.clone()));
                } else if self.verb.is("deny") {
                    held.insert((format!("DENY {privilege}"), grantee.clone()));
                }
            }
        }
    }

    /// The privileges one by one, as a server lists them.
    fn spelt_out(&self, class: Option<Class>) -> Vec<String> {
        let mut all = Vec::new();
        for (name, columns) in &self.privileges {
            let names = match (&**name, class, self.verb.dialect()) {
                ("ALL", Some(Class::Schema), _) => "USAGE,CREATE",
                ("ALL", Some(Class::Routine), _) => "EXECUTE",
                ("ALL", ..) if !columns.is_empty() => "SELECT,INSERT,UPDATE,REFERENCES",
                ("ALL", _, Dialect::SqlServer) => "SELECT,INSERT,UPDATE,REFERENCES,DELETE",
                ("ALL", ..) => "SELECT,INSERT,UPDATE,REFERENCES,DELETE,TRUNCATE,TRIGGER",
                (name, ..) => name,
            };
            for name in names.split(',') {
                all.extend(columns.is_empty().then(|| name.to_owned()));
                all.extend(columns.iter().map(|column| format!("{name} ({column})")));
            }
        }
        all
    }
}
