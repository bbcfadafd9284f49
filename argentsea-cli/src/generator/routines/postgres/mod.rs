//! PostgreSQL's routines. They are PL/pgSQL, whose plans last for the session.

mod batch;
mod checked;
mod document;
mod finder;
mod function;
mod lists;
mod plain;

use super::routine::RoutineSql;
use super::version::VersionSql;

pub use self::document::move_all;

pub fn routines(of: &VersionSql) -> Vec<RoutineSql> {
    let single = [plain::read(of), plain::write(of), plain::clear(of)];
    let with_etags = checked::routines(of).chain(batch::routines(of));
    single
        .into_iter()
        .chain(with_etags)
        .chain(finder::routines(of))
        .collect()
}
