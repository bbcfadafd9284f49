//! Tables and views.

use std::rc::Rc;

use argentsea_catalog::Nullability;

use super::drop::{self, Node};
use crate::diagnostic::Result;
use crate::model::{Database, Definition, Field, ObjectId, Query, SearchPath, Table};
use crate::replay::columns::{self, Change, identifiers};
use crate::replay::{Create, Replay};
use crate::syntax::Cursor;

pub fn create(replay: &mut Replay, how: Create, mut cursor: Cursor<'_>) -> Result<()> {
    let at = cursor.location();
    let how = how.or_if_missing(&mut cursor);
    let name = replay.new_name(&mut cursor)?;
    let definition = if cursor.contains("as") {
        read_query(replay, &mut cursor).map(|query| copied(replay, query))
    } else {
        read_table(&replay.database, &replay.search_path, cursor).map(Definition::Table)
    };
    let definition = definition.unwrap_or_else(|error| columns::unreadable(&error));
    if let Some(id) = replay.define(how, name, definition, at) {
        drop::note_object(replay, id);
    }
    Ok(())
}

pub fn read_table(database: &Database, path: &SearchPath, mut cursor: Cursor<'_>) -> Result<Table> {
    let start = cursor;
    let (mut changes, mut parents) = (Vec::new(), Vec::new());
    let typed = cursor.eat_any(&["partition of", "of"]);
    if typed {
        parents.push(copy_columns(database, path, &mut cursor, &mut changes)?);
    }
    let items = if typed && !cursor.is("(") {
        Vec::new()
    } else {
        cursor.group()?.items()
    };
    if cursor.eat("inherits") {
        for mut parent in cursor.group()?.items() {
            parents.push(copy_columns(database, path, &mut parent, &mut changes)?);
        }
    }
    for mut item in items {
        if item.eat("like") {
            copy_columns(database, path, &mut item, &mut changes)?;
        } else if is_constraint(item) {
            changes.extend(constraint(item)?);
        } else {
            let name = { item }.identifier()?;
            if forbids_null(item) {
                changes.push(Change::Nullability(name, Nullability::NotNull));
            }
            if !typed {
                changes.push(Change::Add(column(database, path, item)?));
            }
        }
    }
    Ok(Table {
        fields: columns::build(database, &changes, start)?,
        parents,
    })
}

/// Takes the name of a table or type, and adds its columns.
fn copy_columns(
    database: &Database,
    path: &SearchPath,
    cursor: &mut Cursor<'_>,
    changes: &mut Vec<Change>,
) -> Result<ObjectId> {
    let at = *cursor;
    let name = cursor.name()?;
    let id = database.find_type(&name, path);
    let id = id.ok_or_else(|| at.error(format!("no script before this defines `{name}`")))?;
    let fields = database
        .fields(id)
        .map_err(|_| at.error(format!("the columns of `{name}` are unknown")))?;
    changes.extend(fields.iter().cloned().map(Change::Add));
    Ok(id)
}

pub fn is_constraint(item: Cursor<'_>) -> bool {
    item.is_any(&["constraint", "primary", "unique", "check", "foreign", "not"])
        || (item.is("exclude") && item.next().is_any(&["using", "("]))
}

pub fn constraint(mut item: Cursor<'_>) -> Result<Vec<Change>> {
    if item.seek("primary key") && item.is("(") {
        Change::primary_key(&mut item)
    } else if item.seek("not null") && item.is_identifier() {
        Ok(vec![Change::Nullability(
            item.identifier()?,
            Nullability::NotNull,
        )])
    } else {
        Ok(Vec::new())
    }
}

fn forbids_null(mut options: Cursor<'_>) -> bool {
    let found = options.take_until(|at| {
        at.is_any(&["not", "primary", "identity"]) && at.next().is_any(&["null", "key"])
    });
    !options.is_empty() || found.contains("as identity")
}

pub fn column(database: &Database, path: &SearchPath, mut cursor: Cursor<'_>) -> Result<Field> {
    let line = cursor.line();
    let name = cursor.identifier()?;
    let serial = Database::is_serial(&cursor);
    let ty = database.read_type(&mut cursor, path)?;
    let nullability = if serial || forbids_null(cursor) {
        Nullability::NotNull
    } else {
        Nullability::Nullable
    };
    let has_default = serial || cursor.contains("default") || cursor.contains("generated");
    Ok(Field {
        has_default,
        ..Field::new(name, ty, nullability, line)
    })
}

/// Takes `[(names)] … AS query`, without what may follow the query.
fn read_query(replay: &Replay, cursor: &mut Cursor<'_>) -> Result<Query> {
    let names = if cursor.is("(") {
        identifiers(cursor)?
    } else {
        Vec::new()
    };
    if !cursor.seek("as") {
        return Err(cursor.expected("`AS` and a query"));
    }
    let endings = [
        "with data",
        "with no data",
        "with check option",
        "with cascaded check",
        "with local check",
    ];
    let query = cursor.take_until(|at| at.is("with") && { *at }.eat_any(&endings));
    Ok(Query {
        text: query.fragment(),
        search_path: Rc::clone(&replay.search_path),
        names,
    })
}

/// A table that is made from a query has its columns, and no constraint.
fn copied(replay: &Replay, query: Query) -> Definition {
    let Ok(mut fields) = replay.database.query_fields(&query) else {
        return Definition::Derived(query);
    };
    for field in fields
        .iter_mut()
        .filter(|field| field.nullability == Nullability::NotNull)
    {
        field.nullability = Nullability::Unknown;
    }
    Definition::Table(Table {
        fields,
        parents: Vec::new(),
    })
}

pub fn select_into(replay: &mut Replay, statement: Cursor<'_>) -> Result<()> {
    let mut cursor = statement;
    if !cursor.seek("into") || cursor.is_any(&["temp", "temporary", "local", "global"]) {
        return Ok(());
    }
    cursor.eat("unlogged");
    cursor.eat("table");
    let name = replay.new_name(&mut cursor)?;
    let query = Query {
        text: statement.fragment(),
        search_path: Rc::clone(&replay.search_path),
        names: Vec::new(),
    };
    replay.define(
        Create::Plain,
        name,
        copied(replay, query),
        statement.location(),
    );
    Ok(())
}

pub fn create_view(replay: &mut Replay, how: Create, mut cursor: Cursor<'_>) -> Result<()> {
    let at = cursor.location();
    let how = how.or_if_missing(&mut cursor);
    let name = replay.new_name(&mut cursor)?;
    let used = drop::named_in(replay, cursor);
    let query = read_query(replay, &mut cursor)?;
    let definition = match replay.database.query_fields(&query) {
        Ok(fields) => Definition::View(fields),
        Err(_) => Definition::Derived(query),
    };
    if let Some(id) = replay.define(how, name, definition, at) {
        replay.dependencies.set(Node::Object(id), used);
    }
    Ok(())
}
