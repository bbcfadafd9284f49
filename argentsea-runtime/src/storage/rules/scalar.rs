//! Single values, and the order that a generated index gives them.

use std::cmp::Ordering;
use std::iter::repeat;

use argentsea_catalog::{Dialect, Scalar};

use crate::mapping::{Moment, Numeric, Value};

/// The bytes of a UUID as SQL Server compares them, the most significant first.
const SQLSERVER_UUID_ORDER: [usize; 16] = [10, 11, 12, 13, 14, 15, 8, 9, 7, 6, 5, 4, 3, 2, 1, 0];

pub fn owned(value: Value<'_>) -> Scalar {
    match value {
        Value::Null => Scalar::Null,
        Value::Bool(flag) => Scalar::Bool(flag),
        Value::Int(number) => Scalar::Int(number),
        Value::F32(number) => Scalar::F32(number.to_bits()),
        Value::F64(number) => Scalar::F64(number.to_bits()),
        Value::Text(text) => Scalar::Text(text.to_owned()),
        Value::Char(letter) => Scalar::Text(letter.into()),
        Value::Bytes(bytes) => Scalar::Bytes(bytes.to_vec()),
        Value::Decimal(number) => Scalar::Decimal(number.coefficient, number.scale),
        Value::Uuid(bytes) => Scalar::Uuid(bytes),
        Value::Date(days) => Scalar::Date(days),
        Value::Time(nanos) => Scalar::Time(nanos),
        Value::Moment(at) => Scalar::Moment(at.seconds, at.nanos),
        Value::Fallback(fallback) => owned(fallback.own_value()),
        // Only as part of a key does an interval come here.
        Value::Span(span) => {
            Scalar::Moment(span.seconds + i64::from(span.days) * 86_400, span.nanos)
        }
        // A rule can ask of these only whether they are NULL.
        Value::Json(_) | Value::List(_) | Value::Items(_) => Scalar::Bool(true),
    }
}

pub fn borrowed(scalar: &Scalar) -> Value<'_> {
    match *scalar {
        Scalar::Null => Value::Null,
        Scalar::Bool(flag) => Value::Bool(flag),
        Scalar::Int(number) => Value::Int(number),
        Scalar::F32(bits) => Value::F32(f32::from_bits(bits)),
        Scalar::F64(bits) => Value::F64(f64::from_bits(bits)),
        Scalar::Text(ref text) => Value::Text(text),
        Scalar::Bytes(ref bytes) => Value::Bytes(bytes),
        Scalar::Decimal(coefficient, scale) => Value::Decimal(Numeric { coefficient, scale }),
        Scalar::Uuid(bytes) => Value::Uuid(bytes),
        Scalar::Date(days) => Value::Date(days),
        Scalar::Time(nanos) => Value::Time(nanos),
        Scalar::Moment(seconds, nanos) => Value::Moment(Moment {
            seconds,
            nanos,
            offset: 0,
        }),
    }
}

/// The one form of all the values that an index takes for the same.
#[cfg(feature = "testing")]
pub fn canonical(scalar: Scalar, ignore_case: bool) -> Scalar {
    match scalar {
        Scalar::Text(text) if ignore_case => Scalar::Text(text.to_lowercase()),
        Scalar::Decimal(coefficient, scale) => {
            let least = Numeric { coefficient, scale }.normalized();
            Scalar::Decimal(least.coefficient, least.scale)
        }
        Scalar::F32(bits) => Scalar::F32((float(f32::from_bits(bits).into()) as f32).to_bits()),
        Scalar::F64(bits) => Scalar::F64(float(f64::from_bits(bits)).to_bits()),
        other => other,
    }
}

/// To PostgreSQL there is one zero, and one NaN, which is the greatest of all.
fn float(number: f64) -> f64 {
    if number.is_nan() {
        f64::NAN.abs()
    } else {
        number + 0.0
    }
}

/// The digits and the scale of an integer or a decimal.
pub fn exact(scalar: &Scalar) -> Option<(i128, u32)> {
    match *scalar {
        Scalar::Int(number) => Some((number.into(), 0)),
        Scalar::Decimal(coefficient, scale) => Some((coefficient, scale)),
        _ => None,
    }
}

/// The digits of an exact number at a finer scale, unless they overflow.
pub fn rescaled((digits, own): (i128, u32), scale: u32) -> Option<i128> {
    match digits {
        0 => Some(0),
        _ => digits.checked_mul(10_i128.checked_pow(scale - own)?),
    }
}

/// NULL comes first.
pub fn compare(dialect: Dialect, one: &Scalar, other: &Scalar) -> Ordering {
    use Scalar::*;
    let is_padded = dialect == Dialect::SqlServer;
    match (one, other) {
        (Bool(one), Bool(other)) => one.cmp(other),
        (F32(one), F32(other)) => {
            let [one, other] = [one, other].map(|bits| float(f32::from_bits(*bits).into()));
            one.total_cmp(&other)
        }
        (F64(one), F64(other)) => {
            float(f64::from_bits(*one)).total_cmp(&float(f64::from_bits(*other)))
        }
        // The index holds UTF-16 with U+0001 appended, and the server pads the shorter with spaces.
        (Text(one), Text(other)) if is_padded => {
            let units = |text: &str| Vec::from_iter(text.encode_utf16().chain([1]));
            padded(&units(one), &units(other), 0x20)
        }
        (Text(one), Text(other)) => one.cmp(other),
        (Bytes(one), Bytes(other)) if is_padded => padded(one, other, 0),
        (Bytes(one), Bytes(other)) => one.cmp(other),
        (Uuid(one), Uuid(other)) if is_padded => {
            let [one, other] = [one, other].map(|it| SQLSERVER_UUID_ORDER.map(|at| it[at]));
            one.cmp(&other)
        }
        (Uuid(one), Uuid(other)) => one.cmp(other),
        (Date(one), Date(other)) => one.cmp(other),
        (Time(one), Time(other)) => one.cmp(other),
        (Moment(seconds, nanos), Moment(its_seconds, its_nanos)) => {
            (seconds, nanos).cmp(&(its_seconds, its_nanos))
        }
        _ => match exact(one).zip(exact(other)) {
            Some((one, other)) => {
                let scale = one.1.max(other.1);
                match (rescaled(one, scale), rescaled(other, scale)) {
                    (Some(one), Some(other)) => one.cmp(&other),
                    (None, _) => one.0.cmp(&0),
                    (_, None) => 0.cmp(&other.0),
                }
            }
            None => (*one != Null).cmp(&(*other != Null)),
        },
    }
}

/// Compares as many values as both have.
pub fn compare_all(dialect: Dialect, one: &[Scalar], other: &[Scalar]) -> Ordering {
    let mut orders = one
        .iter()
        .zip(other)
        .map(|(one, other)| compare(dialect, one, other));
    orders
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}

fn padded<T: Copy + Ord>(one: &[T], other: &[T], padding: T) -> Ordering {
    let length = one.len().max(other.len());
    let [one, other] =
        [one, other].map(|it| it.iter().copied().chain(repeat(padding)).take(length));
    one.cmp(other)
}

#[test]
fn each_server_has_its_own_order() {
    let is_sorted =
        |dialect, all: &[Scalar]| all.is_sorted_by(|a, b| compare(dialect, a, b).is_lt());
    let texts = |all: &[&str]| Vec::from_iter(all.iter().map(|it| Scalar::Text((*it).to_owned())));
    let common = ["", " ", "B", "a", "a\t", "a ", "a b", "ab", "é"];
    for (dialect, last) in [
        (Dialect::Postgres, ["\u{ff5e}", "😀"]),
        (Dialect::SqlServer, ["😀", "\u{ff5e}"]),
    ] {
        assert!(is_sorted(dialect, &texts(&[&common[..], &last].concat())));
        let huge = i128::MAX / 2;
        let numbers = [(-huge, 0), (-1, 28), (0, 0), (15, 1), (2, 0), (huge, 0)];
        let numbers = numbers.map(|(digits, scale)| Scalar::Decimal(digits, scale));
        assert!(is_sorted(
            dialect,
            &[&[Scalar::Null], &numbers[..]].concat()
        ));
    }
    let floats = [f64::NEG_INFINITY, -0.0, f64::INFINITY, -f64::NAN].map(f64::to_bits);
    assert!(is_sorted(Dialect::Postgres, &floats.map(Scalar::F64)));
    let with_byte = |at: usize| Scalar::Uuid((1_u128 << (8 * (15 - at))).to_be_bytes());
    assert!(is_sorted(
        Dialect::SqlServer,
        &[0, 3, 4, 5, 6, 7, 9, 8, 15, 10].map(with_byte)
    ));
}
