//! Finds the hand-written SQL that would fail if a table or a column lost its name.

mod scan;
mod sources;

use std::collections::HashSet;

use argentsea_catalog::{Location, QualifiedName, Scope};

use self::scan::{Code, Sought};
use crate::generated::is_generated;
use crate::model::{Database, ObjectId, Returns, RoutineDef, RoutineId, Trigger};
use crate::project::DialectScripts;
use crate::replay::Replay;
use crate::schema::with_deep_stack;
use crate::syntax::{Fragment, Name};

/// A table or a column that is about to be renamed or dropped.
#[derive(Clone, Debug)]
pub struct NameChange {
    /// The table, as the scripts now leave it.
    pub table: QualifiedName,
    /// The column, unless the change is the table's.
    pub column: Option<String>,
    /// The column's earlier names, by which older views know it.
    pub former: Vec<String>,
    /// The new name, unless it is dropped. Only a table's has a schema.
    pub new: Option<QualifiedName>,
}

/// A place that depends on a name.
#[derive(Clone, Debug, PartialEq)]
pub struct Use {
    /// The first such place in the routine, view, trigger or statement file.
    pub at: Location,
    /// What that is, such as "the view `ws.active`".
    pub user: String,
}

impl DialectScripts {
    /// The uses of each name.
    pub fn uses(&self, scope: Scope, changes: &[NameChange]) -> Vec<Vec<Use>> {
        let scripts = self.scripts(scope);
        let uses = with_deep_stack(|| {
            let mut replay = Replay::new(self.dialect, &self.search_path);
            for script in scripts {
                // The build reports a script that cannot be read. The others are still searched.
                _ = replay.script(script.source(self.dialect));
            }
            let ours = scripts.iter().filter(|it| it.shipped || is_generated(it));
            let ours = HashSet::<_>::from_iter(ours.map(|script| script.name.as_str()));
            let files = self.every_statement_file();
            let files = files.map(|(_, file)| Fragment::whole(file.source(self.dialect)));
            let (database, files) = (&replay.database, Vec::from_iter(files));
            let uses_of = |change: &NameChange| {
                let table = database.find_relation(&Name::from(&change.table), &[]);
                let search = table.map(|table| Search {
                    database,
                    table,
                    change,
                });
                let mut uses = search.map_or_else(Vec::new, |it| it.everywhere(&files));
                uses.retain(|it| !ours.contains(it.at.file.as_str()));
                uses
            };
            Ok(changes.iter().map(uses_of).collect())
        });
        uses.unwrap_or_default()
    }
}

struct Search<'a> {
    database: &'a Database,
    table: ObjectId,
    change: &'a NameChange,
}

impl Search<'_> {
    fn everywhere(&self, files: &[Fragment]) -> Vec<Use> {
        let database = self.database;
        let routines = (database.routines()).filter_map(|(id, it)| self.in_routine(id, it));
        let views = database.objects().filter_map(|(id, _)| self.in_view(id));
        let triggers = (database.triggers.iter()).filter_map(|it| self.in_trigger(it));
        let files = files.iter().filter_map(|file| self.in_file(file));
        routines.chain(views).chain(triggers).chain(files).collect()
    }

    fn sought(&self) -> Sought<'_> {
        Sought {
            database: self.database,
            table: self.table,
            columns: Vec::from_iter(self.change.column.clone()),
            new_table: None,
        }
    }

    /// Whether definitions that the server has parsed outlast the change.
    fn is_followed(&self) -> bool {
        self.database.rules.binds_views_early && self.change.new.is_some()
    }

    fn in_routine(&self, id: RoutineId, routine: &RoutineDef) -> Option<Use> {
        let database = self.database;
        let is_row = |ty| database.row_type(ty) == Some(self.table);
        let returns_rows =
            matches!(&routine.returns, Returns::Value(ty) | Returns::SetOf(ty) if is_row(ty));
        let mut code = Code::new(&routine.body, &routine.search_path);
        // A `RETURNS TABLE` names its own columns, which are filled by position.
        code.needs_every_column = self.change.new.is_none() || !database.rules.has_row_types;
        let params = routine.params.iter().filter(|param| is_row(&param.ty));
        code.rows.extend(params.filter_map(|it| it.name.clone()));
        let triggers = database.triggers.iter();
        for trigger in triggers.filter(|it| it.table == self.table && it.function == Some(id)) {
            code.rows.extend(row_names(database, trigger));
        }
        let before = routine.body.source.text().get(..routine.body.span.start);
        let is_parsed = before.is_some_and(|text| !text.is_empty() && !text.ends_with('$'));
        let at = match self.sought().first_in(code) {
            _ if returns_rows && self.change.column.is_some() => routine.at.clone(),
            _ if is_parsed && self.is_followed() => return None,
            found => found?,
        };
        let user = format!("the routine `{}`", routine.name);
        Some(Use { at, user })
    }

    fn in_view(&self, id: ObjectId) -> Option<Use> {
        let view = (self.database.views.get(&id)).filter(|_| !self.is_followed())?;
        let mut sought = self.sought();
        if self.database.rules.binds_views_early {
            sought.columns.extend_from_slice(&self.change.former);
        }
        let mut code = Code::new(&view.query, &view.search_path);
        code.bound = Some(&view.bound);
        Some(Use {
            at: sought.first_in(code)?,
            user: format!("the view `{}`", self.database.object(id)?.name),
        })
    }

    fn in_trigger(&self, trigger: &Trigger) -> Option<Use> {
        let (sought, is_own) = (self.sought(), trigger.table == self.table);
        let table = &self.database.object(trigger.table)?.name;
        let mut code = Code::new(&trigger.definition, &trigger.search_path);
        if is_own {
            code.rows = row_names(self.database, trigger);
        }
        let at = match self.database.rules.binds_views_early {
            false => sought.first_in(code)?,
            true => {
                // Its arguments are text, which a function may take for the names of columns.
                let tokens = trigger.definition.tokens().ok().filter(|_| is_own)?;
                let mut cursor = tokens.cursor();
                if self.is_followed() {
                    cursor.seek("execute");
                }
                sought.first_word(cursor)?
            }
        };
        let user = format!("the trigger `{}` on `{table}`", trigger.name);
        Some(Use { at, user })
    }

    /// Running nodes hold a statement file as it was, so one that has the new name counts too.
    fn in_file(&self, file: &Fragment) -> Option<Use> {
        let code = || Code::new(file, &self.database.search_path);
        let mut sought = self.sought();
        if let Some(at) = sought.first_in(code()) {
            let user = "a statement file".to_owned();
            return Some(Use { at, user });
        }
        let new = self.change.new.as_ref()?;
        match self.change.column {
            Some(_) => sought.columns = vec![new.name.clone()],
            None => sought.new_table = Some(new),
        }
        Some(Use {
            at: sought.first_in(code())?,
            user: "a statement file, whose old text running nodes still send".to_owned(),
        })
    }
}

/// The names under which a trigger's code sees the rows of its table.
fn row_names(database: &Database, trigger: &Trigger) -> Vec<String> {
    if !database.rules.has_row_types {
        return vec!["inserted".into(), "deleted".into()];
    }
    let mut names = vec!["new".into(), "old".into()];
    if let Ok(tokens) = trigger.definition.tokens() {
        let mut cursor = tokens.cursor();
        while cursor.seek("table") {
            cursor.eat("as");
            names.extend(cursor.identifier().ok());
        }
    }
    names
}
