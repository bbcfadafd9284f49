//! SQL Server's procedures, and the table types in which they take lists.

mod batch;
mod checked;
mod document;
mod finder;
mod lists;
mod plain;

use super::routine::RoutineSql;
use super::version::VersionSql;

pub use self::batch::type_names;
pub use self::document::move_all;

pub fn routines(of: &VersionSql) -> Vec<RoutineSql> {
    let types = of.lists.iter().map(|list| plain::list_type(of, list));
    let single = types.chain([plain::read(of), plain::write(of), plain::clear(of)]);
    let with_etags = checked::routines(of).chain(batch::routines(of));
    single
        .chain(with_etags)
        .chain(finder::routines(of))
        .collect()
}
