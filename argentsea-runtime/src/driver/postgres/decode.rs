//! Reads binary values in place.

use argentsea_catalog::Base;

use super::wire::{
    EPOCH_DAYS, EPOCH_SECONDS, JSONB_VERSION, MICROS_PER_SECOND, NUMERIC_NEGATIVE, Wire,
};
use crate::mapping::{Infinity, Interval, Items, Moment, Numeric, Value, ValueError};

#[inline]
pub(super) fn value(wire: Wire, bytes: &[u8], money_scale: u8) -> Result<Value<'_>, ValueError> {
    if wire.array {
        array(wire.base, bytes, money_scale)
    } else {
        scalar(wire.base, bytes, money_scale)
    }
}

fn whole<const N: usize>(bytes: &[u8]) -> Result<[u8; N], ValueError> {
    bytes.try_into().map_err(|_| ValueError::Malformed)
}

fn take<const N: usize>(bytes: &mut &[u8]) -> Result<[u8; N], ValueError> {
    let (first, rest) = bytes.split_first_chunk().ok_or(ValueError::Malformed)?;
    *bytes = rest;
    Ok(*first)
}

#[inline]
fn scalar(base: Base, mut bytes: &[u8], money_scale: u8) -> Result<Value<'_>, ValueError> {
    Ok(match base {
        Base::Bool => Value::Bool(whole(bytes)? != [0]),
        Base::ByteChar => Value::Int(i8::from_be_bytes(whole(bytes)?).into()),
        Base::SmallInt => Value::Int(i16::from_be_bytes(whole(bytes)?).into()),
        Base::Int => Value::Int(i32::from_be_bytes(whole(bytes)?).into()),
        Base::Oid => Value::Int(u32::from_be_bytes(whole(bytes)?).into()),
        Base::BigInt => Value::Int(i64::from_be_bytes(whole(bytes)?)),
        Base::Real => Value::F32(f32::from_be_bytes(whole(bytes)?)),
        Base::Double => Value::F64(f64::from_be_bytes(whole(bytes)?)),
        Base::Numeric => Value::Decimal(numeric(bytes)?),
        Base::Money => Value::Decimal(Numeric {
            coefficient: i64::from_be_bytes(whole(bytes)?).into(),
            scale: money_scale.into(),
        }),
        Base::VarBinary => Value::Bytes(bytes),
        Base::Uuid => Value::Uuid(whole(bytes)?),
        Base::Date => match i32::from_be_bytes(whole(bytes)?) {
            i32::MIN => Infinity::Negative.date(),
            i32::MAX => Infinity::Positive.date(),
            days => Value::Date(days.checked_add(EPOCH_DAYS).ok_or(ValueError::OutOfRange)?),
        },
        Base::Time => Value::Time(u64::from_be_bytes(whole(bytes)?).saturating_mul(1000)),
        Base::Timestamp | Base::TimestampTz => match i64::from_be_bytes(whole(bytes)?) {
            i64::MIN => Infinity::Negative.moment(),
            i64::MAX => Infinity::Positive.moment(),
            micros => Value::Moment(Moment {
                seconds: micros.div_euclid(MICROS_PER_SECOND) + EPOCH_SECONDS,
                nanos: micros.rem_euclid(MICROS_PER_SECOND) as u32 * 1000,
                offset: 0,
            }),
        },
        Base::Interval => {
            let interval = Interval {
                microseconds: i64::from_be_bytes(take(&mut bytes)?),
                days: i32::from_be_bytes(take(&mut bytes)?),
                months: i32::from_be_bytes(whole(bytes)?),
            };
            Value::Span(interval.into())
        }
        Base::Hstore => {
            let pairs = u32::from_be_bytes(take(&mut bytes)?);
            return items(Base::Text, bytes, pairs.saturating_mul(2), money_scale);
        }
        Base::Jsonb => text(
            bytes
                .strip_prefix(&[JSONB_VERSION])
                .ok_or(ValueError::Malformed)?,
        )?,
        _ => text(bytes)?,
    })
}

#[inline]
fn text(bytes: &[u8]) -> Result<Value<'_>, ValueError> {
    str::from_utf8(bytes)
        .map(Value::Text)
        .map_err(|_| ValueError::Malformed)
}

fn array(base: Base, mut bytes: &[u8], money_scale: u8) -> Result<Value<'_>, ValueError> {
    let dimensions = u32::from_be_bytes(take(&mut bytes)?);
    let _flags_and_element_type: [u8; 8] = take(&mut bytes)?;
    let count = match dimensions {
        0 => 0,
        1 => {
            let count = u32::from_be_bytes(take(&mut bytes)?);
            let _lower_bound: [u8; 4] = take(&mut bytes)?;
            count
        }
        _ => {
            return Err(ValueError::Other(
                "has several dimensions, and a `Vec` has one",
            ));
        }
    };
    items(base, bytes, count, money_scale)
}

fn items(base: Base, bytes: &[u8], count: u32, money_scale: u8) -> Result<Value<'_>, ValueError> {
    // Each element takes four bytes or more, so a larger count is malformed and must not be allocated.
    if count as usize > bytes.len() / 4 {
        return Err(ValueError::Malformed);
    }
    Ok(Value::Items(Items {
        bytes,
        count,
        context: (base, money_scale),
        decode: element,
    }))
}

fn element(
    mut bytes: &[u8],
    (base, money_scale): (Base, u8),
) -> Result<(Value<'_>, &[u8]), ValueError> {
    let Ok(length) = usize::try_from(i32::from_be_bytes(take(&mut bytes)?)) else {
        return Ok((Value::Null, bytes));
    };
    let (own, rest) = bytes
        .split_at_checked(length)
        .ok_or(ValueError::Malformed)?;
    Ok((scalar(base, own, money_scale)?, rest))
}

fn numeric(mut bytes: &[u8]) -> Result<Numeric, ValueError> {
    let count = u16::from_be_bytes(take(&mut bytes)?);
    let weight = i16::from_be_bytes(take(&mut bytes)?);
    let sign = match u16::from_be_bytes(take(&mut bytes)?) {
        0 => 1,
        NUMERIC_NEGATIVE => -1,
        _ => {
            return Err(ValueError::Other(
                "is NaN or infinite, which a `Decimal` cannot be",
            ));
        }
    };
    let shown_scale = u32::from(u16::from_be_bytes(take(&mut bytes)?));

    let mut coefficient = 0_i128;
    for _ in 0..count {
        let group = u16::from_be_bytes(take(&mut bytes)?);
        let shifted = coefficient.checked_mul(10_000);
        coefficient = shifted
            .and_then(|n| n.checked_add(group.into()))
            .ok_or(Numeric::TOO_LONG)?;
    }
    let exponent = 4 * (i32::from(weight) + 1 - i32::from(count));
    let factor = 10_i128.checked_pow(exponent.max(0).unsigned_abs());
    let number = Numeric {
        coefficient: factor
            .and_then(|factor| factor.checked_mul(sign * coefficient))
            .ok_or(Numeric::TOO_LONG)?,
        scale: exponent.min(0).unsigned_abs(),
    };
    // The scale that was stored is kept, unless only its zeros would overflow.
    Ok(match number.coefficient_at(shown_scale) {
        Ok(coefficient) => Numeric {
            coefficient,
            scale: shown_scale,
        },
        Err(_) => number.normalized(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn random_bytes_decode_or_fail_without_a_panic() {
        use Base::*;
        let bases = [
            Bool,
            Int,
            Numeric,
            Money,
            Date,
            Time,
            TimestampTz,
            Interval,
            Hstore,
            Jsonb,
            Text,
        ];
        let mut random = fastrand::Rng::with_seed(7);
        let (mut decoded, mut refused) = (0, 0);
        for _ in 0..50_000 {
            let bytes: Vec<u8> = (0..4 * random.usize(..9))
                .map(|_| {
                    if random.u8(..4) == 0 {
                        random.u8(..)
                    } else {
                        random.u8(..2) * random.u8(..2)
                    }
                })
                .collect();
            let wire = Wire {
                base: bases[random.usize(..bases.len())],
                array: random.bool(),
            };
            match value(wire, &bytes, 2) {
                Ok(Value::Items(items)) => {
                    assert!(items.values().count() <= bytes.len() / 4);
                    decoded += 1;
                }
                Ok(_) => decoded += 1,
                Err(_) => refused += 1,
            }
        }
        assert!(
            decoded > 1000 && refused > 1000,
            "{decoded} decoded, {refused} refused"
        );
    }
}
