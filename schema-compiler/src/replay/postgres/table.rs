//! Tables and views.

use std::rc::Rc;

use argentsea_catalog::Nullability;

use crate::diagnostic::Result;
use crate::model::{Database, Definition, Field, Object, Query, Table};
use crate::replay::Replay;
use crate::syntax::Cursor;

pub fn create(replay: &mut Replay, mut cursor: Cursor<'_>) -> Result<()> {
    let at = cursor.location();
    cursor.eat("if not exists");
    let name = replay.new_name(&mut cursor)?;
    let mut table = Table::default();
    if !cursor.is("(") {
        return Ok(());
    }
    let mut keys = Vec::new();
    for mut item in cursor.group()?.items() {
        if !item.is_any(&[
            "constraint",
            "primary",
            "unique",
            "check",
            "foreign",
            "like",
        ]) {
            table.fields.push(column(replay, item)?);
        } else if item.seek("primary key") {
            keys = identifiers(&mut item)?;
        }
    }
    for field in table
        .fields
        .iter_mut()
        .filter(|field| keys.contains(&field.name))
    {
        field.nullability = Nullability::NotNull;
    }
    replay.database.put_object(Object {
        name,
        definition: Definition::Table(table),
        at,
    });
    Ok(())
}

fn identifiers(cursor: &mut Cursor<'_>) -> Result<Vec<String>> {
    cursor
        .group()?
        .items()
        .iter_mut()
        .map(Cursor::identifier)
        .collect()
}

pub fn column(replay: &Replay, mut cursor: Cursor<'_>) -> Result<Field> {
    let line = cursor.line();
    let name = cursor.identifier()?;
    let serial = Database::is_serial(&cursor);
    let ty = replay
        .database
        .read_type(&mut cursor, &replay.search_path)?;
    let mut field = Field::new(name, ty, Nullability::Nullable, line);
    if serial
        || ["not null", "primary key", "as identity"]
            .iter()
            .any(|phrase| cursor.contains(phrase))
    {
        field.nullability = Nullability::NotNull;
    }
    field.has_default = serial || cursor.contains("default") || cursor.contains("generated");
    Ok(field)
}

pub fn create_view(replay: &mut Replay, mut cursor: Cursor<'_>) -> Result<()> {
    let at = cursor.location();
    let name = replay.new_name(&mut cursor)?;
    let names = if cursor.is("(") {
        identifiers(&mut cursor)?
    } else {
        Vec::new()
    };
    cursor.seek("as");
    let query = Query {
        text: cursor.fragment(),
        search_path: Rc::clone(&replay.search_path),
        names,
    };
    replay.database.put_object(Object {
        name,
        definition: Definition::Derived(query),
        at,
    });
    Ok(())
}
