//! Types, domains and the types that extensions bring.

use argentsea_catalog::{Nullability, QualifiedName};

use super::table;
use crate::diagnostic::Result;
use crate::model::{Definition, Field, Object};
use crate::replay::Replay;
use crate::syntax::Cursor;

/// The types of common extensions. Knowing their schema lets a cast name them on any search path.
const EXTENSION_TYPES: &[(&str, &[&str])] = &[
    ("citext", &["citext"]),
    ("cube", &["cube"]),
    ("hstore", &["hstore"]),
    (
        "isn",
        &[
            "ean13", "isbn", "isbn13", "ismn", "ismn13", "issn", "issn13", "upc",
        ],
    ),
    ("ltree", &["ltree", "lquery", "ltxtquery"]),
    ("postgis", &["geometry", "geography", "box2d", "box3d"]),
    ("seg", &["seg"]),
    ("vector", &["vector", "halfvec", "sparsevec"]),
];

pub fn create_type(replay: &mut Replay, mut cursor: Cursor<'_>) -> Result<()> {
    let at = cursor.location();
    let name = replay.new_name(&mut cursor)?;
    let definition = if cursor.eat("as enum") {
        let labels = cursor
            .group()?
            .items()
            .into_iter()
            .map(|mut item| label(&mut item));
        Definition::Enum(labels.collect::<Result<_>>()?)
    } else if cursor.eat("as") && cursor.is("(") {
        let attributes = cursor
            .group()?
            .items()
            .into_iter()
            .map(|item| attribute(replay, item));
        Definition::Composite(attributes.collect::<Result<_>>()?)
    } else {
        Definition::Opaque
    };
    replay.database.put_object(Object {
        name,
        definition,
        at,
    });
    Ok(())
}

fn label(cursor: &mut Cursor<'_>) -> Result<String> {
    cursor.string().map(|label| label.text().to_owned())
}

/// An attribute cannot be declared `NOT NULL`, so its declaration says nothing of NULLs.
fn attribute(replay: &Replay, cursor: Cursor<'_>) -> Result<Field> {
    let field = table::column(replay, cursor)?;
    Ok(Field {
        nullability: Nullability::Unknown,
        ..field
    })
}

pub fn create_domain(replay: &mut Replay, mut cursor: Cursor<'_>) -> Result<()> {
    let at = cursor.location();
    let name = replay.new_name(&mut cursor)?;
    cursor.eat("as");
    let over = replay
        .database
        .read_type(&mut cursor, &replay.search_path)?;
    let definition = Definition::Domain {
        over,
        not_null: cursor.contains("not null"),
    };
    replay.database.put_object(Object {
        name,
        definition,
        at,
    });
    Ok(())
}

pub fn create_extension(replay: &mut Replay, mut cursor: Cursor<'_>) -> Result<()> {
    let at = cursor.location();
    cursor.eat("if not exists");
    let QualifiedName { mut schema, name } = match replay.new_name(&mut { cursor }) {
        Ok(name) => name,
        Err(_) => QualifiedName {
            schema: None,
            name: cursor.identifier()?,
        },
    };
    if cursor.seek("schema") {
        schema = Some(cursor.identifier()?);
    }
    let known = EXTENSION_TYPES
        .iter()
        .filter(|(extension, _)| *extension == name && schema.is_some());
    for &ty in known.flat_map(|(_, types)| *types) {
        let name = QualifiedName {
            schema: schema.clone(),
            name: ty.into(),
        };
        replay.database.put_object(Object {
            name,
            definition: Definition::Opaque,
            at: at.clone(),
        });
    }
    Ok(())
}
