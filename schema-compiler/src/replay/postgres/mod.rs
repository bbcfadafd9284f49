//! PostgreSQL's statements.

mod routine;
mod split;
mod table;
mod types;

use super::Replay;
use crate::diagnostic::Result;
use crate::syntax::{Cursor, Fragment};

pub fn script(replay: &mut Replay, script: &Fragment) -> Result<()> {
    split::each_statement(script, |cursor| statement(replay, cursor))
}

fn statement(replay: &mut Replay, start: Cursor<'_>) -> Result<()> {
    let mut cursor = start;
    if !cursor.eat("create") {
        return Ok(());
    }
    cursor.eat("or replace");
    cursor.eat_any(&["unlogged", "foreign"]);
    if cursor.is_any(&["function", "procedure"]) {
        routine::create(replay, start, cursor)
    } else if cursor.eat("table") {
        table::create(replay, cursor)
    } else if cursor.eat("type") {
        types::create_type(replay, cursor)
    } else if cursor.eat("domain") {
        types::create_domain(replay, cursor)
    } else if cursor.eat("extension") {
        types::create_extension(replay, cursor)
    } else if cursor.eat("view") {
        table::create_view(replay, cursor)
    } else {
        Ok(())
    }
}
