//! Compares what the server says of some columns with what the scripts say.

use argentsea_catalog::Base;
use tiberius::{Column, ColumnType};

use crate::mapping::Slot;

/// Columns that no field reads, and those after the expected ones, may be anything.
pub(super) fn check_result(
    expected: &[Slot],
    read: &[bool],
    actual: &[Column],
) -> Result<(), String> {
    let mut wanted = expected
        .iter()
        .enumerate()
        .filter(|(index, _)| read[*index]);
    wanted.try_for_each(|(index, slot)| check(slot, actual.get(index)))
}

pub(super) fn check_table(expected: &[Slot], actual: &[Column]) -> Result<(), String> {
    if let Some(extra) = actual.get(expected.len()) {
        return Err(format!("column `{}` is new", extra.name()));
    }
    let mut wanted = expected.iter().enumerate();
    wanted.try_for_each(|(index, slot)| check(slot, actual.get(index)))
}

fn check(slot: &Slot, actual: Option<&Column>) -> Result<(), String> {
    let Slot { name, spelling, .. } = slot;
    let what = || {
        if name.is_empty() {
            "the result".to_owned()
        } else {
            format!("column `{name}`")
        }
    };
    let Some(actual) = actual else {
        return Err(format!("{} is missing", what()));
    };
    if !name.is_empty() && !is_same_name(name, actual.name()) {
        return Err(format!(
            "column `{}` stands where `{name}` should",
            actual.name()
        ));
    }
    let (found, readable_as) = describe(actual.column_type());
    if !readable_as.contains(&slot.base) {
        return Err(format!("{} is `{found}`, not `{spelling}`", what()));
    }
    Ok(())
}

fn is_same_name(ours: &str, theirs: &str) -> bool {
    let folded = |name| str::chars(name).flat_map(char::to_lowercase);
    folded(ours).eq(folded(theirs))
}

/// A type's name, and the scripted types that its values can be read as without loss.
fn describe(ty: ColumnType) -> (&'static str, &'static [Base]) {
    use Base::*;
    const TEXT: &[Base] = &[Char, VarChar, Text, NChar, NVarChar, NText, Json, Xml];
    const BYTES: &[Base] = &[Binary, VarBinary, RowVersion];
    const EXACT: &[Base] = &[Numeric, Money, SmallMoney];
    match ty {
        ColumnType::Bit | ColumnType::Bitn => ("bit", &[Bool]),
        ColumnType::Int1 => ("tinyint", &[TinyInt]),
        ColumnType::Int2 => ("smallint", &[SmallInt]),
        ColumnType::Int4 => ("int", &[Int]),
        ColumnType::Int8 => ("bigint", &[BigInt]),
        ColumnType::Float4 => ("real", &[Real]),
        ColumnType::Float8 => ("float", &[Double]),
        ColumnType::Decimaln | ColumnType::Numericn => ("decimal", EXACT),
        ColumnType::Money | ColumnType::Money4 => ("money", EXACT),
        ColumnType::Guid => ("uniqueidentifier", &[Uuid]),
        ColumnType::Datetime | ColumnType::Datetime4 | ColumnType::Datetimen => {
            ("datetime", &[DateTime, SmallDateTime])
        }
        ColumnType::Daten => ("date", &[Date]),
        ColumnType::Timen => ("time", &[Time]),
        ColumnType::Datetime2 => ("datetime2", &[Timestamp]),
        ColumnType::DatetimeOffsetn => ("datetimeoffset", &[TimestampTz]),
        ColumnType::BigBinary | ColumnType::BigVarBin | ColumnType::Image => ("varbinary", BYTES),
        ColumnType::BigChar | ColumnType::BigVarChar | ColumnType::Text => ("varchar", TEXT),
        ColumnType::NChar | ColumnType::NVarchar | ColumnType::NText => ("nvarchar", TEXT),
        ColumnType::Xml => ("xml", TEXT),
        ColumnType::SSVariant => ("sql_variant", &[]),
        ColumnType::Udt | ColumnType::Null | ColumnType::Intn | ColumnType::Floatn => {
            ("another type", &[])
        }
    }
}
