//! Cuts code into statements, and lists the tables that each reads or changes. It reads any text,
//! valid or not.

use crate::limits;
use crate::syntax::{Cursor, Kind, Name};

/// The statements that name tables.
const QUERIES: &[&str] = &[
    "select", "insert", "update", "delete", "merge", "perform", "truncate", "lock", "table",
];

/// The other words that end the statement before them, which on SQL Server needs no semicolon.
const STARTS: &[&str] = &[
    "begin",
    "declare",
    "exec",
    "execute",
    "if",
    "loop",
    "print",
    "raise",
    "return",
    "throw",
    "while",
    "returning",
];

/// The words that end a list of tables.
const CLAUSES: &[&str] = &[
    "where", "group", "order", "having", "set", "values", "output", "limit", "offset", "window",
    "for", "option", "when", "into",
];

/// With those, the words that follow a table and are not its alias.
const NO_ALIASES: &[&str] = &[
    "on",
    "using",
    "join",
    "inner",
    "left",
    "right",
    "full",
    "cross",
    "outer",
    "natural",
    "with",
    "from",
    "union",
    "except",
    "intersect",
    "default",
    "tablesample",
    "end",
    "else",
];

/// A table, subquery or function that a statement takes rows from.
#[derive(Clone)]
pub struct Source {
    /// Absent for a subquery or a function.
    pub name: Option<Name>,
    pub alias: Option<String>,
    /// The offset of its first token.
    pub start: usize,
}

/// The statements and the queries of a set operation. `ON CONFLICT` and `RETURNING` stand alone too,
/// since they belong to an `INSERT` rather than to its query.
pub fn statements(mut cursor: Cursor<'_>) -> Vec<Cursor<'_>> {
    let mut all = Vec::new();
    while !cursor.is_empty() {
        let (start, mut before) = (cursor, cursor);
        cursor.skip();
        while !cursor.is_empty() && !start.is(";") {
            let goes_on = before.is_any(&[".", "truncate", "lock"])
                || (before.is_any(&["for", "do", "key"]) && cursor.is("update"))
                || (start.is("merge") && before.is("then"))
                || (cursor.is("returning") && !start.is("select"));
            let starts = cursor.is_any(QUERIES)
                || cursor.is_any(STARTS)
                || cursor.is_phrase("on conflict")
                || (cursor.is("set") && !start.is_any(&["update", "merge", "on"]));
            if cursor.is(";") || (starts && !goes_on) {
                break;
            }
            before = cursor;
            cursor.skip();
        }
        all.push(start.up_to(&cursor));
    }
    all
}

/// A statement's sources. What it changes comes first.
pub fn sources(statement: Cursor<'_>) -> Vec<Source> {
    let mut found = Vec::new();
    if statement.is_any(QUERIES) {
        let mut cursor = statement.next();
        if cursor.eat("top") {
            cursor.skip();
        }
        let has_target = !statement.is_any(&["select", "perform"]);
        if has_target {
            cursor.eat_any(&["into", "from", "table"]);
        }
        list(cursor, has_target, statement.is("insert"), &mut found, 0);
    }
    // In `UPDATE t … FROM name AS t`, the target is only an alias.
    if let [
        Source {
            name: Some(name), ..
        },
        others @ ..,
    ] = &found[..]
        && name.schema.is_none()
        && statement.is_any(&["update", "delete"])
        && let Some(position) = others.iter().position(|other| {
            (other.alias.as_ref()).is_some_and(|alias| alias.eq_ignore_ascii_case(&name.name))
        })
    {
        found[0] = found.remove(position + 1);
    }
    found
}

fn list(
    mut cursor: Cursor<'_>,
    is_due: bool,
    is_insert: bool,
    found: &mut Vec<Source>,
    depth: usize,
) {
    let (mut is_due, mut is_in_list) = (is_due, is_due);
    while !cursor.is_empty() && depth < limits::NESTING {
        if std::mem::take(&mut is_due) {
            cursor.eat_any(&["only", "lateral"]);
            let start = cursor.tokens().first().map_or(0, |token| token.start);
            let mut name = None;
            if let Some(inside) = inside(cursor) {
                cursor.skip();
                if !inside.is_any(QUERIES) && !inside.is_any(&["with", "values"]) {
                    list(inside, true, false, found, depth + 1);
                    continue;
                }
            } else if cursor.kind() == Some(Kind::Variable) {
                cursor.advance();
            } else if !cursor.is_any(CLAUSES) {
                name = cursor.name().ok();
                if cursor.is("(") && !is_insert && !cursor.next().is("nolock") {
                    name = None;
                    cursor.skip();
                }
            }
            let has_alias =
                cursor.eat("as") || !(cursor.is_any(CLAUSES) || cursor.is_any(NO_ALIASES));
            let alias = has_alias.then(|| cursor.identifier().ok()).flatten();
            found.push(Source { name, alias, start });
        } else if cursor.eat("distinct from") {
        } else if cursor.eat_any(&["from", "join", "apply"])
            || (!lists_columns(cursor.next()) && cursor.eat("using"))
            || (is_in_list && cursor.eat(","))
        {
            (is_due, is_in_list) = (true, true);
        } else {
            is_in_list &= !cursor.is_any(CLAUSES);
            cursor.skip();
        }
    }
}

fn lists_columns(group: Cursor<'_>) -> bool {
    group.is("(") && !group.next().is_any(&["select", "with", "values"])
}

/// What is in the parentheses that start here, if any do.
pub fn inside(mut cursor: Cursor<'_>) -> Option<Cursor<'_>> {
    cursor.is("(").then(|| cursor.group().ok())?
}
