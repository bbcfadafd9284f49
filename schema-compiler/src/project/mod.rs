//! Finds a crate's scripts and compiles them.

mod discover;
mod script;

use std::path::{Path, PathBuf};

use argentsea_catalog::{CatalogWriter, Dialect, Scope};

pub use script::Script;

use crate::compile;
use crate::diagnostic::{Diagnostic, Result};
use crate::infer::Inference;
use crate::model::Database;
use crate::replay::Replay;

/// The scripts of a crate.
#[derive(Debug, Default)]
pub struct Project {
    /// One for each dialect that is checked.
    pub dialects: Vec<DialectScripts>,
    /// The files and folders whose change may change the project. Each exists.
    pub watched: Vec<PathBuf>,
}

/// The scripts of one dialect.
#[derive(Debug)]
pub struct DialectScripts {
    pub dialect: Dialect,
    pub search_path: Vec<String>,
    /// By scope, in the order in which they run.
    scripts: [Vec<Script>; 2],
    /// Statement files, with their names.
    statements: Vec<(String, Script)>,
}

impl Project {
    /// The shipped scripts alone.
    pub fn shipped() -> Self {
        let dialects = Dialect::ALL.into_iter().map(DialectScripts::shipped);
        Self {
            dialects: dialects
                .filter(|dialect| !dialect.scripts[0].is_empty())
                .collect(),
            watched: Vec::new(),
        }
    }

    /// Reads the scripts of the crate in the folder `root`.
    pub fn load(root: &Path) -> Result<Self> {
        let mut project = Self::default();
        for dialect in Dialect::ALL {
            let folder = root.join("sql").join(dialect.keyword());
            if !folder.is_dir() {
                continue;
            }
            let mut scripts = DialectScripts::shipped(dialect);
            for scope in Scope::ALL {
                for path in discover::scripts(&folder.join(scope.keyword()))? {
                    scripts.scripts[scope as usize]
                        .push(Script::read(&path, discover::shown(&path, root))?);
                }
            }
            let folder = folder.join("statements");
            for path in discover::scripts(&folder)? {
                let name = discover::shown(&path.with_extension(""), &folder);
                scripts
                    .statements
                    .push((name, Script::read(&path, discover::shown(&path, root))?));
            }
            project.dialects.push(scripts);
        }
        if project.dialects.is_empty() {
            return Err(Diagnostic::new(
                "the crate has no `sql/postgres` or `sql/sqlserver` folder",
            )
            .help("put scripts in `sql/postgres/common`, `sql/postgres/tenant` or the like"));
        }
        project.watched.push(root.join("sql"));
        Ok(project)
    }

    /// The bytes of the catalog.
    pub fn catalog(&self, warnings: &mut Vec<Diagnostic>) -> Result<Vec<u8>> {
        let mut writer = CatalogWriter::default();
        for dialect in &self.dialects {
            dialect.write(&mut writer, warnings)?;
        }
        writer
            .finish()
            .map_err(|error| Diagnostic::new(error.to_string()))
    }
}

impl DialectScripts {
    fn shipped(dialect: Dialect) -> Self {
        Self {
            dialect,
            search_path: Vec::new(),
            scripts: Scope::ALL.map(|scope| Script::shipped(dialect, scope).into_iter().collect()),
            statements: Vec::new(),
        }
    }

    fn replay(&self, scope: Scope, warnings: &mut Vec<Diagnostic>) -> Result<Database> {
        let mut replay = Replay::new(Database::new(self.dialect, &self.search_path));
        for script in &self.scripts[scope as usize] {
            replay.script(script.source(self.dialect))?;
        }
        warnings.append(&mut replay.warnings);
        Ok(replay.database)
    }

    fn write(&self, writer: &mut CatalogWriter, warnings: &mut Vec<Diagnostic>) -> Result<()> {
        let mut first_failures: Vec<Option<Diagnostic>> = vec![None; self.statements.len()];
        for scope in Scope::ALL {
            let database = self.replay(scope, warnings)?;
            let mut inference = Inference::new(&database);
            let mut routines = compile::routines(&database, &mut inference)?;
            let mut unusable = Vec::new();
            for ((name, script), first_failure) in self.statements.iter().zip(&mut first_failures) {
                match inference.statement_file(name, &script.source(self.dialect)) {
                    Ok(routine) => routines.push(routine),
                    Err(error) if first_failure.is_some() => return Err(error),
                    Err(error) => {
                        unusable.push((name.clone(), error.summary()));
                        *first_failure = Some(error);
                    }
                }
            }
            writer
                .add_space(
                    (self.dialect, scope),
                    database.search_path.to_vec(),
                    &routines,
                    unusable,
                )
                .map_err(|error| Diagnostic::new(error.to_string()))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use argentsea_catalog::Catalog;

    use super::*;

    #[test]
    fn shipped_scripts_compile() {
        let bytes = Project::shipped().catalog(&mut Vec::new()).unwrap();
        let catalog = Catalog::from_bytes(&bytes).unwrap();
        for scope in Scope::ALL {
            let entries = &catalog.space(Dialect::Postgres, scope).unwrap().entries;
            let claim = entries
                .iter()
                .find(|entry| entry.name.name == "orleans_etag_claim_v1");
            assert_eq!(catalog.routine(claim.unwrap()).unwrap().params.len(), 5);
        }
    }
}
