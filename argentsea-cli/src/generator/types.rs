//! The SQL type of a field.

use std::ops::RangeInclusive;

use argentsea_catalog::{Base, Dialect, Family, Size};
use argentsea_schema::__private::generated::{Domain, Nulls, Variant};

use super::description::DescribedValue;
use super::sql::Sql;

/// SQL Server's keys and enums need a length, and its decimals a precision.
const KEY_LEN: u32 = 200;
const LABEL_LEN: u32 = 100;
const DECIMAL: (u16, i16) = (38, 10);
const U64_DIGITS: u16 = 20;

pub fn domain(
    sql: Sql,
    value: &DescribedValue,
    nulls: Nulls,
    is_key: bool,
) -> Result<Domain, String> {
    let (dialect, server, family) = (sql.dialect, sql.server, value.family);
    if let Some(flaw) = &value.flaw {
        return Err(flaw.clone());
    }
    if value.array && !dialect.has_arrays() {
        return Err("SQL Server has no arrays; mark it `children` to store it in a table".into());
    }
    let size = declared_size(value)?;
    let is_text = matches!(family, Family::Text | Family::Char | Family::Label);
    let name = match (value.sql_type.as_str(), family.usual_sql_type(dialect)) {
        ("", _)
            if server.has_text_type && is_text && (size != Size::Any || family == Family::Char) =>
        {
            "varchar"
        }
        ("", Some(usual)) => usual,
        ("", None) => {
            return Err(format!(
                "{dialect} has no such type; store it as a number or as `Json`, or mark it `sqlserver(skip)`"
            ));
        }
        (written, _) => written,
    };
    let base = Base::named(dialect, name);
    let is_users_type = base.is_none() && server.has_enum_types && is_text;
    if !is_users_type && !base.is_some_and(|base| family.bases().contains(&base)) {
        return Err(format!(
            "it cannot be stored as `{name}` on {dialect}; correct `sql_type`, or wrap it in the dialect that it is for"
        ));
    }
    if base.is_some_and(|base| server.unsupported_types.contains(&base)) {
        return Err(format!(
            "`{name}` needs hand-written routines; remove `sql_type`"
        ));
    }
    if is_key && (nulls != Nulls::Never || matches!(base, None | Some(Base::CiText))) {
        return Err("a generated key is never NULL, and has a type that compares exactly; remove the `Option` or `sql_type`".into());
    }

    let longest_label = value.labels.iter().map(|label| length(sql, label)).max();
    let size = match (base, size) {
        (Some(Base::VarChar | Base::NVarChar | Base::VarBinary), Size::Any) => match family {
            Family::Char => Size::Len(if server.counts_utf16 { 2 } else { 1 }),
            _ if !server.needs_sizes => Size::Any,
            Family::Label => Size::Len(LABEL_LEN.max(longest_label.unwrap_or(0))),
            _ if is_key => Size::Len(KEY_LEN),
            _ => Size::Any,
        },
        (Some(Base::Numeric), _) if family == Family::U64 => Size::Digits(U64_DIGITS, 0),
        (Some(Base::Numeric), Size::Any) if server.needs_sizes => {
            Size::Digits(DECIMAL.0, DECIMAL.1)
        }
        (Some(Base::Numeric), Size::Digits(0, scale)) => Size::Digits(DECIMAL.0, scale),
        (Some(Base::VarBinary), _) if !server.has_sized_bytes => Size::Any,
        // A longer limit than the type can state is still enforced when the value is sent.
        (Some(Base::NVarChar), Size::Len(4001..)) => Size::Any,
        (Some(Base::VarChar | Base::VarBinary), Size::Len(len))
            if server.max_length.is_some_and(|most| len > most) =>
        {
            Size::Any
        }
        (Some(Base::VarChar | Base::NVarChar | Base::Char | Base::NChar), _)
        | (Some(Base::VarBinary | Base::Binary | Base::Numeric), _)
        | (Some(Base::Time | Base::Timestamp | Base::TimestampTz | Base::Interval), _) => size,
        _ => Size::Any,
    };
    match size {
        Size::Digits(precision, scale)
            if precision > server.max_precision
                || !(0..=precision.cast_signed()).contains(&scale) =>
        {
            return Err(format!(
                "{dialect} has no `{name}({precision}, {scale})`; lower `precision`, and keep `scale` between 0 and that"
            ));
        }
        Size::Fraction(digits) if digits > server.max_fraction => {
            return Err(format!(
                "{dialect} keeps fewer than {digits} digits of a second; lower `precision`"
            ));
        }
        Size::Any if is_key && server.needs_sizes && name.contains("var") => {
            return Err("SQL Server cannot index a key that long; lower `len`".into());
        }
        Size::Len(len)
            if let Some(most) = server.max_length
                && len
                    > if base == Some(Base::NChar) {
                        most / 2
                    } else {
                        most
                    } =>
        {
            return Err(format!(
                "{dialect} has no `{name}({len})`; lower `len`, or remove `sql_type`"
            ));
        }
        Size::Len(len) if longest_label.is_some_and(|longest| longest > len) => {
            return Err(format!(
                "a variant's name is longer than {len}; raise `len`"
            ));
        }
        _ => {}
    }

    let labels = value.labels.iter().cloned().map(Variant::Label);
    let numbers = value.numbers.iter().copied().map(Variant::Number);
    let mut variants = Vec::from_iter(labels.chain(numbers));
    variants.sort();
    let type_name = match (dialect, base) {
        // The short names are used, because the long ones take their size in the middle.
        (Dialect::Postgres, Some(Base::Time)) => "time",
        (Dialect::Postgres, Some(Base::Timestamp)) => "timestamp",
        (Dialect::Postgres, Some(Base::TimestampTz)) => "timestamptz",
        _ => name,
    };
    Ok(Domain {
        family,
        type_name: type_name.to_owned(),
        size,
        array: value.array,
        nulls,
        variants,
        other: value.other.clone(),
        open: value.open,
    })
}

fn declared_size(value: &DescribedValue) -> Result<Size, String> {
    use Family::*;
    match (value.family, value.size) {
        (_, Size::Any)
        | (Text | Char | Label | Bytes | Json, Size::Len(_))
        | (Decimal, Size::Digits(..))
        | (Time | DateAndTime | Instant | Interval, Size::Fraction(_)) => Ok(value.size),
        (Time | DateAndTime | Instant | Interval, Size::Digits(digits @ 0..=9, 0)) => {
            Ok(Size::Fraction(digits as u8))
        }
        _ => Err("its type has no such size; remove `len`, `precision` or `scale`".into()),
    }
}

/// The length of text, as the server counts it.
pub fn length(sql: Sql, text: &str) -> u32 {
    let length = match sql.server.counts_utf16 {
        true => text.encode_utf16().count(),
        false => text.chars().count(),
    };
    u32::try_from(length).unwrap_or(u32::MAX)
}

pub fn integer_range(family: Family) -> Option<RangeInclusive<i128>> {
    Some(match family {
        Family::U8 => 0..=u8::MAX.into(),
        Family::I8 => i8::MIN.into()..=i8::MAX.into(),
        Family::I16 => i16::MIN.into()..=i16::MAX.into(),
        Family::U16 => 0..=u16::MAX.into(),
        Family::I32 => i32::MIN.into()..=i32::MAX.into(),
        Family::U32 => 0..=u32::MAX.into(),
        Family::I64 => i64::MIN.into()..=i64::MAX.into(),
        Family::U64 => 0..=u64::MAX.into(),
        _ => return None,
    })
}
