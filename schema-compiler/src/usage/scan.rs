//! Looks in code for a table or one of its columns. A name means a column of the innermost query
//! that has a table with such a column, as it does to the server.

use std::collections::HashMap;

use argentsea_catalog::{Location, QualifiedName};

use super::sources::{Source, inside, sources, statements};
use crate::limits;
use crate::model::{Database, ObjectId};
use crate::syntax::{Cursor, Fragment, Kind, Name};

pub struct Sought<'a> {
    pub database: &'a Database,
    pub table: ObjectId,
    /// The names of the column. Without any, the table itself is sought.
    pub columns: Vec<String>,
    /// A name that counts as the table's, though it does not have it yet.
    pub new_table: Option<&'a QualifiedName>,
}

pub struct Code<'a> {
    text: &'a Fragment,
    path: &'a [String],
    /// The objects that a view's names meant when it was made.
    pub bound: Option<&'a HashMap<Name, ObjectId>>,
    /// The variables and pseudo-tables that hold rows of the table.
    pub rows: Vec<String>,
    /// Whether a result of `SELECT *` depends on the column.
    pub needs_every_column: bool,
}

impl<'a> Code<'a> {
    pub fn new(text: &'a Fragment, path: &'a [String]) -> Self {
        Self {
            text,
            path,
            bound: None,
            rows: Vec::new(),
            needs_every_column: true,
        }
    }
}

impl Sought<'_> {
    pub fn first_in(&self, code: Code<'_>) -> Option<Location> {
        let tokens = code.text.tokens().ok()?;
        let mut scan = Scan {
            sought: self,
            code,
            with_queries: Vec::new(),
            has_star: false,
            is_in_string: false,
            found: None,
        };
        // The first pass learns which variables and subqueries hold whole rows.
        for _ in 0..2 {
            (scan.found, scan.with_queries) = (None, Vec::new());
            scan.walk(tokens.cursor(), &[], true, 0);
        }
        scan.found
    }

    /// The first name or string that is the column's name, whatever it stands for.
    pub fn first_word(&self, mut cursor: Cursor<'_>) -> Option<Location> {
        while !cursor.is_empty() {
            let word = match cursor.kind() {
                Some(Kind::String) => { cursor }.string().map(|it| it.text().to_owned()),
                _ => { cursor }.identifier(),
            };
            if word.is_ok_and(|word| self.is_column(&word)) && !cursor.next().is("(") {
                return Some(cursor.location());
            }
            cursor.advance();
        }
        None
    }

    fn is_column(&self, name: &str) -> bool {
        self.columns.iter().any(|it| self.database.same(it, name))
    }
}

/// A source by the name that qualifies its columns, with its table if that is known.
#[derive(Clone)]
struct Visible {
    name: String,
    table: Option<ObjectId>,
}

struct Scan<'a> {
    sought: &'a Sought<'a>,
    code: Code<'a>,
    /// The names that `WITH` has defined, which hide tables.
    with_queries: Vec<String>,
    /// Whether `*` has passed the table's columns on to a subquery or a variable.
    has_star: bool,
    is_in_string: bool,
    found: Option<Location>,
}

impl Scan<'_> {
    fn note(&mut self, at: Cursor<'_>) {
        self.found.get_or_insert_with(|| at.location());
    }

    fn is_among(&self, names: &[String], name: &str) -> bool {
        names.iter().any(|it| self.sought.database.same(it, name))
    }

    fn relation(&self, name: &Name) -> Option<ObjectId> {
        let Sought {
            database, table, ..
        } = self.sought;
        let is_new = |new: &QualifiedName| {
            let schemas = (name.schema.as_ref()).map_or(self.code.path, std::slice::from_ref);
            database.same(&new.name, &name.name)
                && (new.schema.as_ref()).is_some_and(|schema| self.is_among(schemas, schema))
        };
        match self.code.bound.and_then(|bound| bound.get(name)) {
            _ if name.schema.is_none() && self.is_among(&self.with_queries, &name.name) => None,
            _ if self.sought.new_table.is_some_and(is_new) => Some(*table),
            Some(id) => Some(*id),
            None => database.find_relation(name, self.code.path),
        }
    }

    fn is_table(&self, parts: &[String]) -> bool {
        self.relation(&Name::from_parts(parts.to_vec())) == Some(self.sought.table)
    }

    fn visible(&self, source: &Source) -> Visible {
        let name = source.name.as_ref();
        let table = name.and_then(|name| {
            match name.schema.is_none() && self.is_among(&self.code.rows, &name.name) {
                true => Some(self.sought.table),
                false => self.relation(name),
            }
        });
        let name = source.alias.as_ref().or(name.map(|name| &name.name));
        Visible {
            name: name.cloned().unwrap_or_default(),
            table,
        }
    }

    /// `outer` has the sources of the queries around the code, the innermost last.
    fn walk(&mut self, code: Cursor<'_>, outer: &[Vec<Visible>], is_result: bool, depth: usize) {
        let (mut inserted, mut before) = (Vec::new(), code);
        for statement in statements(code)
            .into_iter()
            .filter(|_| depth < limits::NESTING)
        {
            let sources = sources(statement);
            let mut own = Vec::from_iter(sources.iter().map(|source| self.visible(source)));
            if statement.is("insert") {
                inserted.clone_from(&own);
            } else if statement.is("returning") || statement.is_phrase("on conflict") {
                own.clone_from(&inserted);
            } else if statement.is(";") {
                self.with_queries.clear();
            } else if statement.is_phrase("update (") && !self.code.rows.is_empty() {
                // A trigger's test of whether a column was set.
                let (name, table) = (String::new(), Some(self.sought.table));
                own = vec![Visible { name, table }];
            }
            let is_assigned = ends_with(before, "in") || statement.next().next().contains("into");
            let is_result = is_result && !is_assigned;
            let scopes = [outer, &[own]].concat();
            self.statement(statement, &sources, &scopes, is_result, depth);
            before = statement;
        }
    }

    fn statement(
        &mut self,
        statement: Cursor<'_>,
        sources: &[Source],
        scopes: &[Vec<Visible>],
        is_result: bool,
        depth: usize,
    ) {
        let (mut cursor, mut before, mut seen) = (statement, statement, scopes);
        while let [token, ..] = cursor.tokens() {
            let at = cursor;
            if let Some(inside) = inside(cursor) {
                cursor.skip();
                // `EXISTS (SELECT * …)` passes no column on.
                let had_star = self.has_star;
                if before.is("using") {
                    self.joined_by(inside, scopes);
                }
                let is_result =
                    is_result && (before.is("return") || at.tokens() == statement.tokens());
                self.walk(inside, seen, is_result, depth + 1);
                self.has_star &= had_star || !before.is("exists");
            } else if cursor.kind() == Some(Kind::String) {
                let string = cursor.string();
                string.iter().for_each(|it| self.string(it, depth));
            } else if let Some(parts) = parts(&mut cursor) {
                if at.is("values") && statement.is("insert") {
                    seen = &scopes[..scopes.len() - 1];
                } else if at.is("returning") {
                    seen = scopes;
                } else if let Some(body) =
                    with_query(cursor).filter(|_| before.is_any(&["with", "recursive", ","]))
                {
                    self.walk(body, seen, false, depth + 1);
                    self.with_queries.extend(parts);
                    cursor.seek("as");
                    cursor.take_until(|at| at.is("("));
                    cursor.skip();
                    continue;
                }
                let is_source = sources.iter().any(|it| it.start == token.start);
                let place = Place {
                    statement,
                    before,
                    at,
                    after: cursor,
                    is_source,
                    is_result,
                };
                match self.sought.columns.is_empty() {
                    true => self.table(&parts, &place),
                    false => self.column(&parts, &place, seen),
                }
            } else {
                cursor.advance();
            }
            before = at;
        }
    }

    fn table(&mut self, parts: &[String], place: &Place<'_>) {
        let is_type = place.after.is("%");
        let is_named = match parts.len() {
            _ if place.is_source => self.is_table(parts),
            _ if self.is_in_string => false,
            1 => is_type && self.is_table(parts),
            2 if is_type && self.is_table(&parts[..1]) => true,
            count => (2..=count).any(|count| self.is_table(&parts[..count])),
        };
        if is_named {
            self.note(place.at);
        }
    }

    fn column(&mut self, parts: &[String], place: &Place<'_>, scopes: &[Vec<Visible>]) {
        let Some((last, qualifier)) = parts.split_last().filter(|_| !place.is_source) else {
            return;
        };
        let own = scopes.last().map_or(&[][..], Vec::as_slice);
        let is_argument = qualifier.is_empty() && place.after.is_any(&["=>", ":="]);
        if last == "*" {
            let is_of_table = match qualifier {
                [] => own.iter().any(|it| it.table == Some(self.sought.table)),
                _ => self.qualifies(qualifier, scopes) == Some(true),
            };
            let is_listed = !qualifier.is_empty()
                || place
                    .before
                    .is_any(&["select", "distinct", "returning", ","])
                || place.after.is("from");
            self.has_star |= is_of_table && is_listed;
            if is_of_table && is_listed && place.is_result && self.code.needs_every_column {
                self.note(place.at);
            }
        } else if self.is_table(parts) && (parts.len() > 1 || place.after.is("%")) {
            // A variable of the table's row type.
            self.code.rows.extend({ place.before }.identifier().ok());
        } else if self.sought.is_column(last)
            && !place.after.is("(")
            && !is_argument
            && !place.before.is_any(&["as", "::", "into"])
        {
            let is_ours = match qualifier {
                [] => self.is_in_scope(last, place, scopes),
                _ => self.qualifies(qualifier, scopes).unwrap_or(self.has_star),
            };
            if is_ours {
                self.note(place.at);
            }
        }
    }

    /// Whether a qualifier stands for the table, if that can be told.
    fn qualifies(&self, qualifier: &[String], scopes: &[Vec<Visible>]) -> Option<bool> {
        let (database, table) = (self.sought.database, self.sought.table);
        let [name] = qualifier else {
            return Some(self.is_table(qualifier));
        };
        let mut sources = scopes.iter().rev().flatten();
        if let Some(source) = sources.find(|it| database.same(&it.name, name)) {
            return source.table.map(|it| it == table);
        }
        let is_changed_row =
            (["excluded", "inserted", "deleted"].iter()).any(|it| name.eq_ignore_ascii_case(it));
        match scopes.iter().flatten().next().filter(|_| is_changed_row) {
            Some(target) => Some(target.table == Some(table)),
            None if self.is_among(&self.code.rows, name) || self.is_table(qualifier) => Some(true),
            None => ["new", "old"].contains(&name.as_str()).then_some(false),
        }
    }

    fn is_in_scope(&self, name: &str, place: &Place<'_>, scopes: &[Vec<Visible>]) -> bool {
        let (database, table) = (self.sought.database, self.sought.table);
        let has_it = |id: &ObjectId| {
            let fields = database.fields(*id);
            *id == table
                || fields.is_ok_and(|all| all.iter().any(|it| database.same(&it.name, name)))
        };
        let is_assigned = place.statement.is_any(&["update", "merge"])
            && place.before.is_any(&["set", ","])
            && place.after.is("=");
        for scope in scopes.iter().rev() {
            let scope = if is_assigned {
                scope.get(..1).unwrap_or_default()
            } else {
                scope
            };
            if let Some(id) = scope.iter().filter_map(|it| it.table).find(has_it) {
                return id == table;
            }
            if is_assigned {
                return false;
            }
            if self.has_star && scope.iter().any(|it| it.table.is_none()) {
                return true;
            }
        }
        false
    }

    /// The columns of `JOIN … USING (…)` belong to both sides.
    fn joined_by(&mut self, columns: Cursor<'_>, scopes: &[Vec<Visible>]) {
        let mut own = scopes.last().into_iter().flatten();
        if own.any(|it| it.table == Some(self.sought.table)) && !columns.is("select") {
            self.found = self
                .found
                .take()
                .or_else(|| self.sought.first_word(columns));
        }
    }

    /// A string may be dynamic SQL, or the table's name for a function such as `OBJECT_ID`.
    fn string(&mut self, string: &Fragment, depth: usize) {
        let Ok(tokens) = string.tokens() else {
            return;
        };
        let mut cursor = tokens.cursor();
        if let Ok(parts @ [_, _, ..]) = cursor.name_parts().as_deref()
            && cursor.is_empty()
            && self.sought.columns.is_empty()
            && self.is_table(parts)
        {
            self.note(tokens.cursor());
        }
        let was_in_string = std::mem::replace(&mut self.is_in_string, true);
        self.walk(
            tokens.cursor(),
            &[],
            true,
            depth + limits::NESTING / limits::QUOTED_CODE,
        );
        self.is_in_string = was_in_string;
    }
}

/// Where a name stands.
struct Place<'a> {
    statement: Cursor<'a>,
    before: Cursor<'a>,
    at: Cursor<'a>,
    after: Cursor<'a>,
    is_source: bool,
    /// Whether the statement's columns are returned or stored.
    is_result: bool,
}

/// Takes names with dots between them. The last, or the only one, may be `*`.
fn parts(cursor: &mut Cursor<'_>) -> Option<Vec<String>> {
    let mut parts = Vec::new();
    loop {
        if cursor.eat("*") {
            parts.push("*".to_owned());
            return Some(parts);
        }
        if !cursor.is_identifier() {
            return (!parts.is_empty()).then_some(parts);
        }
        parts.extend(cursor.identifier().ok());
        if !cursor.eat(".") {
            return Some(parts);
        }
    }
}

/// The query, if what follows a name is `[(columns)] AS (query)`.
fn with_query(mut cursor: Cursor<'_>) -> Option<Cursor<'_>> {
    if cursor.is("(") {
        cursor.skip();
    }
    cursor.eat("as").then_some(())?;
    cursor.eat_any(&["not materialized", "materialized"]);
    inside(cursor)
}

fn ends_with(mut cursor: Cursor<'_>, word: &str) -> bool {
    while cursor.tokens().len() > 1 {
        cursor.advance();
    }
    cursor.is(word)
}
