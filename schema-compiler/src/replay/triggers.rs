//! Follows which triggers each table has.

use std::rc::Rc;

use super::state::Replay;
use crate::model::Trigger;
use crate::syntax::Cursor;

/// Notes the trigger that a statement creates, renames or drops.
pub fn note(replay: &mut Replay, mut cursor: Cursor<'_>) -> Option<()> {
    let drops = cursor.eat("drop");
    (drops || cursor.eat_any(&["create or replace", "create or alter", "create", "alter"]))
        .then_some(())?;
    cursor.eat("constraint");
    cursor.eat("trigger").then_some(())?;
    cursor.eat("if exists");
    let (database, path) = (&mut replay.database, &replay.search_path);
    let name = database.key(&cursor.name().ok()?.name).into_owned();
    // SQL Server's `DROP` names no table.
    let table = match cursor.seek("on") {
        true => Some(database.find_relation(&cursor.name().ok()?, path)?),
        false => None,
    };
    let is_it = |it: &Trigger| it.name == name && table.is_none_or(|table| table == it.table);
    if cursor.eat("rename to") {
        let trigger = database.triggers.iter_mut().find(|it| is_it(it))?;
        trigger.name = cursor.identifier().ok()?;
        return Some(());
    }
    database.triggers.retain(|it| !is_it(it));
    let mut call = cursor;
    let function = (call.seek("execute function") || call.seek("execute procedure"))
        .then(|| call.name().ok())
        .flatten();
    let trigger = Trigger {
        name,
        table: table.filter(|_| !drops)?,
        definition: cursor.fragment(),
        search_path: Rc::clone(path),
        function: function.and_then(|name| database.find_routines(&name, path).first().copied()),
    };
    database.triggers.push(trigger);
    Some(())
}
