//! The file that `build.rs` writes and the derives read.
//!
//! Derives run unoptimized on every build, so a routine is decoded only when it is asked for.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::{Dialect, Generated, QualifiedName, Routine, Scope};

/// The variable through which `build.rs` gives the catalog's path to the derives.
pub const CATALOG_ENV: &str = "ARGENTSEA_CATALOG";

const HEADER: &[u8] = b"argentsea catalog 1\n";

/// The routines and statement files of one kind of database in one dialect.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Space {
    /// The dialect.
    pub dialect: Dialect,
    /// The kind of database.
    pub scope: Scope,
    /// The schemas in which a name without one is looked up, in order.
    pub search_path: Vec<String>,
    /// Every routine and statement file. Overloads share a name.
    pub entries: Vec<Entry>,
    /// The tables that generated scripts maintain.
    pub generated: Vec<Generated>,
}

/// A name in a [`Space`].
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The routine's name. A statement file has no schema.
    pub name: QualifiedName,
    /// Where the routine is encoded, or why a statement file does not compile in this scope.
    body: Result<usize, String>,
}

/// Collects routines into the bytes of a catalog.
#[derive(Debug, Default)]
pub struct CatalogWriter {
    spaces: Vec<Space>,
    bodies: Vec<u8>,
}

impl CatalogWriter {
    /// Adds a space. `unusable` pairs each statement file that fails in it with the reason.
    pub fn add_space<'a>(
        &mut self,
        (dialect, scope): (Dialect, Scope),
        search_path: Vec<String>,
        routines: impl IntoIterator<Item = &'a Routine>,
        unusable: impl IntoIterator<Item = (String, String)>,
        generated: Vec<Generated>,
    ) -> Result<(), FormatError> {
        let mut entries = Vec::new();
        for routine in routines {
            entries.push(Entry {
                name: routine.name.clone(),
                body: Ok(self.bodies.len()),
            });
            postcard::to_io(routine, &mut self.bodies).map_err(|_| FormatError)?;
        }
        entries.extend(unusable.into_iter().map(|(name, reason)| Entry {
            name: QualifiedName { schema: None, name },
            body: Err(reason),
        }));
        self.spaces.push(Space {
            dialect,
            scope,
            search_path,
            entries,
            generated,
        });
        Ok(())
    }

    /// The bytes of the file.
    pub fn finish(self) -> Result<Vec<u8>, FormatError> {
        let mut bytes = postcard::to_io(&self.spaces, HEADER.to_vec()).map_err(|_| FormatError)?;
        bytes.extend_from_slice(&self.bodies);
        Ok(bytes)
    }
}

/// A catalog that was read back.
#[derive(Debug)]
pub struct Catalog {
    spaces: Vec<Space>,
    bodies: Vec<u8>,
}

impl Catalog {
    /// Reads the index of a catalog.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        let content = bytes.strip_prefix(HEADER).ok_or(FormatError)?;
        let (spaces, bodies) = postcard::take_from_bytes(content).map_err(|_| FormatError)?;
        Ok(Self {
            spaces,
            bodies: bodies.to_vec(),
        })
    }

    /// The space of a dialect and scope. A dialect that is checked has both scopes.
    pub fn space(&self, dialect: Dialect, scope: Scope) -> Option<&Space> {
        self.spaces
            .iter()
            .find(|space| space.dialect == dialect && space.scope == scope)
    }

    /// Decodes an entry's routine, or says why it cannot be used.
    pub fn routine(&self, entry: &Entry) -> Result<Routine, String> {
        let start = entry.body.clone()?;
        self.bodies
            .get(start..)
            .and_then(|bytes| postcard::from_bytes(bytes).ok())
            .ok_or_else(|| FormatError.to_string())
    }
}

/// The bytes are not a catalog of this version.
#[derive(Debug)]
pub struct FormatError;

impl fmt::Display for FormatError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(
            "the catalog is damaged or of another version; \
             use the same version of `argentsea` and `argentsea-schema`",
        )
    }
}

impl std::error::Error for FormatError {}
