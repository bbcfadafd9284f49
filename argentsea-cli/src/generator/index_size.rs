//! Refuses a key or an index whose entries can be too long. SQL Server would create it, and later
//! refuse the rows.

use argentsea_catalog::{Base, Size};
use argentsea_schema::__private::generated::{Column, Table};

use super::sql::Sql;

const MOST_IN_KEY: u32 = 900;
const MOST_IN_INDEX: u32 = 1700;

pub fn check(sql: Sql, table: &Table) -> Result<(), String> {
    let key = Vec::from_iter(table.primary_key());
    let indexes = table.indexes.iter().map(|ids| {
        let columns = Vec::from_iter(ids.iter().filter_map(|id| table.column(*id)));
        (columns, MOST_IN_INDEX)
    });
    let mut all = [(key, MOST_IN_KEY)].into_iter().chain(indexes);
    all.try_for_each(|(columns, most)| fits(sql, &columns, 0, most))
}

/// For a finder's index, which has one more character for each text.
pub fn check_finder(sql: Sql, columns: &[&Column]) -> Result<(), String> {
    let widening = |column: &&Column| match column.domain.base(sql.dialect) {
        Some(Base::VarChar) => bytes(sql, column) + 2,
        _ => 2 * u32::from(column.domain.is_text()),
    };
    match sql.server.limits_index_size {
        true => fits(
            sql,
            columns,
            columns.iter().map(widening).sum(),
            MOST_IN_INDEX,
        ),
        false => Ok(()),
    }
}

fn fits(sql: Sql, columns: &[&Column], more: u32, most: u32) -> Result<(), String> {
    let bytes = more + columns.iter().map(|column| bytes(sql, column)).sum::<u32>();
    if bytes <= most {
        return Ok(());
    }
    let names = Vec::from_iter(columns.iter().map(|column| column.item.name.as_str()));
    Err(format!(
        "({}) can take {bytes} bytes, and SQL Server indexes {most}; lower `len`",
        names.join(", ")
    ))
}

/// The most bytes that a value of the column takes in an index.
fn bytes(sql: Sql, column: &Column) -> u32 {
    match (column.domain.base(sql.dialect), column.domain.size) {
        (Some(Base::NVarChar | Base::NChar), Size::Len(len)) => 2 * len,
        (_, Size::Len(len)) => len,
        (Some(Base::Bool | Base::TinyInt), _) => 1,
        (Some(Base::SmallInt), _) => 2,
        (Some(Base::Int | Base::Real | Base::Date), _) => 4,
        (Some(Base::Uuid | Base::Numeric | Base::TimestampTz), _) => 17,
        _ => 8,
    }
}
