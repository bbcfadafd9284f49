//! Derives result shapes from queries.

use std::rc::Rc;

use argentsea_catalog::{Column, Routine};

use crate::diagnostic::Result;
use crate::model::{Database, Query, RoutineId};
use crate::syntax::{Fragment, Source};

/// The columns of the query of a view, of `CREATE TABLE … AS` or of `SELECT … INTO`, or why they
/// are unknown. It may be asked in the middle of a replay.
pub fn query_columns(_database: &Database, query: &Query) -> Result<Vec<Column>, String> {
    Err(format!(
        "the columns of the query at {} are not derived",
        query.text.location()
    ))
}

/// Analyses bodies and statement files against a database that no longer changes.
pub struct Inference<'a> {
    database: &'a Database,
}

impl<'a> Inference<'a> {
    pub fn new(database: &'a Database) -> Self {
        Self { database }
    }

    /// Adds what a routine's body shows to what its header declares: nullability, the result sets
    /// of SQL Server's procedures and inline functions, and `read_only`. An error fails the build.
    pub fn refine(&mut self, _id: RoutineId, _routine: &mut Routine) -> Result<()> {
        Ok(())
    }

    /// Compiles a statement file. `name` is its path in the folder, without the ending.
    pub fn statement_file(&mut self, _name: &str, source: &Rc<Source>) -> Result<Routine> {
        Err(Fragment::whole(Rc::clone(source)).error("statement files are not compiled"))
    }
}
