//! `DROP`, and what `CASCADE` takes along.

use std::collections::{HashMap, HashSet};

use super::{routine, types};
use crate::diagnostic::Result;
use crate::model::{Definition, ObjectId, Returns, RoutineId, TypeRef};
use crate::replay::Replay;
use crate::syntax::Cursor;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Node {
    Object(ObjectId),
    Routine(RoutineId),
}

/// What needs what.
#[derive(Default)]
pub struct Dependencies {
    needs: HashMap<Node, HashSet<Node>>,
    users: HashMap<Node, HashSet<Node>>,
}

impl Dependencies {
    /// Replaces all that `user` needs.
    pub fn set(&mut self, user: Node, needs: HashSet<Node>) {
        for old in self.needs.remove(&user).unwrap_or_default() {
            self.users.entry(old).or_default().remove(&user);
        }
        for &needed in &needs {
            self.users.entry(needed).or_default().insert(user);
        }
        self.needs.insert(user, needs);
    }

    pub fn users(&self, needed: Node) -> impl Iterator<Item = Node> {
        self.users.get(&needed).into_iter().flatten().copied()
    }
}

fn defining<'a>(replay: &Replay, types: impl Iterator<Item = &'a TypeRef>) -> HashSet<Node> {
    types
        .filter_map(|ty| replay.database.defining(ty))
        .map(Node::Object)
        .collect()
}

/// Records the types and parents that a table or type needs.
pub fn note_object(replay: &mut Replay, id: ObjectId) {
    let Some(definition) = replay.database.definition(id) else {
        return;
    };
    let mut needs = defining(
        replay,
        definition
            .fields()
            .into_iter()
            .flatten()
            .map(|field| &field.ty),
    );
    match definition {
        Definition::Table(table) => needs.extend(table.parents.iter().copied().map(Node::Object)),
        Definition::Domain { over, .. } => needs = defining(replay, [over].into_iter()),
        _ => {}
    }
    replay.dependencies.set(Node::Object(id), needs);
}

/// The same after a change of columns, which leaves what a view needs as it was.
pub fn note_columns(replay: &mut Replay, id: ObjectId) {
    if matches!(
        replay.database.definition(id),
        Some(Definition::Table(_) | Definition::Composite(_))
    ) {
        note_object(replay, id);
    }
}

/// Records the types of a routine's header. The server sees into a body only if it is no string.
pub fn note_routine(replay: &mut Replay, id: RoutineId, mut options: Cursor<'_>) {
    let Some(routine) = replay.database.routine(id) else {
        return;
    };
    let mut needs = defining(replay, routine.params.iter().map(|param| &param.ty));
    needs.extend(match &routine.returns {
        Returns::Value(ty) | Returns::SetOf(ty) => defining(replay, [ty].into_iter()),
        Returns::Table(fields) => defining(replay, fields.iter().map(|field| &field.ty)),
        Returns::Procedure | Returns::InlineTable => HashSet::new(),
    });
    if options.seek("begin atomic") || options.seek("return") {
        needs.extend(named_in(replay, options));
    }
    replay.dependencies.set(Node::Routine(id), needs);
}

/// The tables, types and routines that a query names.
pub fn named_in(replay: &Replay, mut query: Cursor<'_>) -> HashSet<Node> {
    let (database, path) = (&replay.database, &replay.search_path);
    let (mut named, mut in_from, mut before) = (HashSet::new(), false, query);
    while !query.is_empty() {
        let at = query;
        if !at.is_identifier() {
            query.advance();
        } else if at.is_any(&[
            "from", "join", "select", "where", "group", "order", "having",
        ]) {
            in_from = at.is_any(&["from", "join"]);
            query.advance();
        } else if let Ok(name) = query.name() {
            if query.is("(")
                && let [only] = database.find_routines(&name, path)[..]
            {
                named.insert(Node::Routine(only));
            } else if before.is_any(&["::", "from", "join", "only", "into", "update"])
                || (in_from && before.is_any(&[",", "("]))
            {
                named.extend(database.find_type(&name, path).map(Node::Object));
            }
        }
        before = at;
    }
    named
}

pub fn statement(replay: &mut Replay, mut cursor: Cursor<'_>) -> Result<()> {
    cursor.eat_any(&["foreign", "materialized"]);
    let kind = cursor;
    let routines = cursor.eat_any(&["function", "procedure", "routine"]);
    if !routines && !cursor.eat_any(&["table", "view", "type", "domain", "schema", "extension"]) {
        return Ok(());
    }
    cursor.eat("if exists");
    let (mut doomed, mut cascade) = (Vec::new(), false);
    for mut item in cursor.items() {
        if routines {
            doomed.extend(routine::find(replay, &mut item)?.map(Node::Routine));
        } else {
            let name = match item.name() {
                Ok(name) => name,
                Err(error) => return replay.tolerate(Err(error)),
            };
            if kind.is("schema") {
                let (objects, routines) = replay.database.remove_schema(&name.name);
                doomed.extend(
                    objects
                        .into_iter()
                        .map(Node::Object)
                        .chain(routines.into_iter().map(Node::Routine)),
                );
            } else if kind.is("extension") {
                doomed.extend(
                    types::of_extension(replay, &name.name)
                        .into_iter()
                        .map(Node::Object),
                );
            } else {
                doomed.extend(
                    replay
                        .database
                        .find_type(&name, &replay.search_path)
                        .map(Node::Object),
                );
            }
        }
        cascade = item.is("cascade");
    }
    while let Some(node) = doomed.pop() {
        remove(replay, node, cascade, &mut doomed);
    }
    Ok(())
}

fn remove(replay: &mut Replay, node: Node, cascade: bool, doomed: &mut Vec<Node>) {
    let users: Vec<Node> = replay.dependencies.users(node).collect();
    for user in users {
        let (Node::Object(needed), Node::Object(id)) = (node, user) else {
            doomed.extend(cascade.then_some(user));
            continue;
        };
        match replay.database.definition(id) {
            // A partition goes with its table even without `CASCADE`.
            Some(Definition::Table(table)) if table.parents.contains(&needed) => doomed.push(user),
            _ if !cascade => {}
            Some(holder @ (Definition::Table(_) | Definition::Composite(_))) => {
                let mut kept = holder.fields().cloned().unwrap_or_default();
                kept.retain(|field| replay.database.defining(&field.ty) != Some(needed));
                if let Some(fields) = replay
                    .database
                    .definition_mut(id)
                    .and_then(Definition::fields_mut)
                {
                    *fields = kept;
                }
            }
            _ => doomed.push(user),
        }
    }
    replay.dependencies.set(node, HashSet::new());
    replay.dependencies.users.remove(&node);
    match node {
        Node::Object(id) => drop(replay.database.remove_object(id)),
        Node::Routine(id) => drop(replay.database.remove_routine(id)),
    }
}
