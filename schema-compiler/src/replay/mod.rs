//! Applies scripts to a [`Database`]. What cannot change a signature or a column is skipped.

mod postgres;

use std::rc::Rc;

use argentsea_catalog::{Dialect, QualifiedName};

use crate::diagnostic::{Diagnostic, Result};
use crate::model::{Database, SearchPath};
use crate::syntax::{Cursor, Fragment, Name, Source};

/// A database, and the state of the session that runs scripts on it.
pub struct Replay {
    pub database: Database,
    pub warnings: Vec<Diagnostic>,
    search_path: SearchPath,
}

impl Replay {
    pub fn new(database: Database) -> Self {
        Self {
            search_path: Rc::clone(&database.search_path),
            warnings: Vec::new(),
            database,
        }
    }

    /// Runs a script in a session of its own.
    pub fn script(&mut self, source: Rc<Source>) -> Result<()> {
        self.search_path = Rc::clone(&self.database.search_path);
        let script = Fragment::whole(source);
        match self.database.dialect {
            Dialect::Postgres => postgres::script(self, &script),
            Dialect::SqlServer => Err(script.error("T-SQL scripts are not read")),
        }
    }

    /// Takes the name of something new, which goes to the first schema of the path that exists.
    fn new_name(&self, cursor: &mut Cursor<'_>) -> Result<QualifiedName> {
        let start = *cursor;
        let Name { schema, name } = cursor.name()?;
        let existing = self
            .search_path
            .iter()
            .find(|schema| self.database.has_schema(schema));
        match schema.or_else(|| existing.or(self.search_path.first()).cloned()) {
            None => Err(start.error(format!(
                "`{name}` has no schema, and the search path is empty"
            ))),
            schema => Ok(QualifiedName { schema, name }),
        }
    }
}
