//! The constants in a condition.

use argentsea_catalog::{Family, Literal, Scalar};
use argentsea_schema::__private::generated::Column;
use chrono::{NaiveDate, NaiveDateTime, NaiveTime, Timelike};

use super::comparable::Class;
use crate::generator::default_value;
use crate::generator::sql::Sql;

/// A constant as it was written.
pub enum Constant {
    Number(String),
    Text(String),
    Bool(bool),
}

impl std::fmt::Display for Constant {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Number(number) => f.write_str(number),
            Self::Text(text) => write!(f, "'{}'", text.replace('\'', "''")),
            Self::Bool(flag) => write!(f, "{flag}"),
        }
    }
}

/// An integer or a decimal.
pub fn exact(constant: &Constant) -> Result<Literal, String> {
    let parse = || {
        let Constant::Number(text) = constant else {
            return None;
        };
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let digits: i128 = format!("{whole}{fraction}").parse().ok()?;
        let value = match (i64::try_from(digits), fraction.len()) {
            _ if digits.unsigned_abs() >= 10_u128.pow(28) || fraction.len() > 28 => return None,
            (Ok(number), 0) => Scalar::Int(number),
            (_, scale) => Scalar::Decimal(digits, scale as u32),
        };
        let sql = text.clone();
        Some(Literal { sql, value })
    };
    parse().ok_or_else(|| format!("{constant} is not a number of up to 28 plain digits"))
}

/// A constant that is compared with a column. An error is what was expected instead.
pub fn for_column(
    sql: Sql,
    (column, class): (&Column, Class),
    constant: &Constant,
) -> Result<Literal, String> {
    let domain = &column.domain;
    // The rules for a `default` also suit a constant: it is a value that the column can hold.
    let held = |value: Option<Scalar>, expected: &str| {
        let text = default_value::literal(sql, domain, &constant.to_string()).ok();
        let literal = text.zip(value).map(|(sql, value)| Literal { sql, value });
        literal.ok_or_else(|| expected.to_owned())
    };
    let text = match constant {
        Constant::Text(text) => Some(text.as_str()),
        _ => None,
    };
    match (class, constant) {
        (Class::Bool, Constant::Bool(flag)) => held(Some(Scalar::Bool(*flag)), ""),
        (Class::Bool, _) => Err("`true` or `false`".to_owned()),
        (Class::Exact, _) => {
            let is_decimal = domain.family == Family::Decimal;
            match exact(constant) {
                Ok(literal) if is_decimal => held(Some(literal.value), "a number that it can hold"),
                Ok(literal) => held(Some(literal.value), "a whole number that it can hold"),
                Err(_) => Err("a number in plain digits".to_owned()),
            }
        }
        (Class::Numbered, _) => variant(column, constant),
        (Class::Text, _) => {
            let expected = match domain.variants.is_empty() {
                true => "text in single quotes that it can hold".to_owned(),
                false => format!("one of {}", sql.variants(domain)),
            };
            held(text.map(|text| Scalar::Text(text.to_owned())), &expected)
        }
        (Class::Uuid, _) => held(text.and_then(uuid), "a UUID in single quotes"),
        (Class::Bytes, _) => Err("no constant; test it with `IS NULL`".to_owned()),
        (Class::Ordered(_), Constant::Number(number)) => {
            let value = match domain.family {
                Family::F32 => number.parse().ok().map(f32::to_bits).map(Scalar::F32),
                Family::F64 => number.parse().ok().map(f64::to_bits).map(Scalar::F64),
                _ => None,
            };
            held(value, example(domain.family))
        }
        (Class::Ordered(_), _) => {
            let value = text.and_then(|text| time(domain.family, text));
            held(value, example(domain.family))
        }
    }
}

fn variant(column: &Column, constant: &Constant) -> Result<Literal, String> {
    let is_it = |(number, name): &&(i64, String)| match constant {
        Constant::Text(text) => text == name,
        Constant::Number(text) => text.parse() == Ok(*number),
        Constant::Bool(_) => false,
    };
    let Some((number, _)) = column.numbers.iter().find(is_it) else {
        let names = Vec::from_iter(column.numbers.iter().map(|(_, name)| format!("'{name}'")));
        return Err(format!("one of {}", names.join(", ")));
    };
    Ok(Literal {
        sql: number.to_string(),
        value: Scalar::Int(*number),
    })
}

fn uuid(text: &str) -> Option<Scalar> {
    let number = u128::from_str_radix(&text.replace('-', ""), 16).ok()?;
    Some(Scalar::Uuid(number.to_be_bytes()))
}

/// A fraction of a second is refused, since each column would round it in its own way.
fn time(family: Family, text: &str) -> Option<Scalar> {
    let moment = |format| {
        let moment = NaiveDateTime::parse_from_str(text, format).ok()?;
        Some(Scalar::Moment(moment.and_utc().timestamp(), 0))
    };
    match family {
        Family::Date => {
            let date = NaiveDate::parse_from_str(text, "%Y-%m-%d").ok()?;
            let days = (date - NaiveDate::default()).num_days();
            Some(Scalar::Date(days.try_into().ok()?))
        }
        Family::Time => {
            let time = NaiveTime::parse_from_str(text, "%H:%M:%S").ok()?;
            let seconds = u64::from(time.num_seconds_from_midnight());
            Some(Scalar::Time(seconds * 1_000_000_000))
        }
        Family::DateAndTime => moment("%Y-%m-%dT%H:%M:%S"),
        Family::Instant => moment("%Y-%m-%dT%H:%M:%SZ"),
        _ => None,
    }
}

fn example(family: Family) -> &'static str {
    match family {
        Family::Date => "a date such as '2030-01-31'",
        Family::Time => "a time such as '23:59:00'",
        Family::DateAndTime => "a time such as '2030-01-31T23:59:00'",
        Family::Instant => "a time in UTC such as '2030-01-31T23:59:00Z'",
        _ => "a finite number",
    }
}
