//! Refuses the values that a server would silently cut, pad or round.

use argentsea_catalog::{Base, Dialect, Size};

use super::{Fallback, Infinity, Input, Moment, Numeric, Slot, Span, Value, ValueError, json};
use crate::base::value_hash::Rules;

const NANOS_PER_SECOND: u32 = 1_000_000_000;
const POSTGRES_NAME_BYTES: u32 = 63;

const KEY_TOO_PRECISE: ValueError = ValueError::Other(
    "is a part of a key with a finer time than its column keeps, so it would name another key's record; \
     round it before making the key",
);

/// What a value is bound for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// To be stored, or to name a record.
    #[default]
    Store,
    /// To filter a query.
    Filter,
    /// To be stored by a handle, which reads it back and compares it with what it loaded.
    #[cfg(feature = "storage")]
    Merge,
    /// Only to be compared, so it need not fit.
    Compare,
}

/// What the checks of a value depend on, besides its parameter.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ValueContext {
    pub(crate) purpose: Purpose,
    pub(crate) is_key: bool,
    /// Whether its JSON has been read as its type already.
    pub(crate) is_read_back: bool,
}

/// Returns the value to send: the same one, less any digits that a time is allowed to lose.
#[inline]
pub(crate) fn apply<'a>(
    dialect: Dialect,
    slot: &Slot,
    input: Input,
    care: ValueContext,
    value: Value<'a>,
) -> Result<Value<'a>, ValueError> {
    let nanos = |nanos| whole_steps(dialect, slot.base, input, care, nanos);
    match (value, input.size) {
        _ if care.purpose == Purpose::Compare => {}
        (Value::Fallback(fallback), _) => match care.purpose {
            Purpose::Store => return Err(Fallback::REFUSAL),
            Purpose::Filter => return Ok(fallback.own_value()),
            #[cfg(feature = "storage")]
            Purpose::Merge => {}
            Purpose::Compare => {}
        },
        (Value::Text(text), _) if slot.base == Base::Name => {
            within(text.len(), POSTGRES_NAME_BYTES)?;
        }
        (Value::Text(text), Size::Len(max)) if text.len() > max as usize => {
            within(text_length(dialect, text.as_bytes()), max)?;
        }
        (Value::Char(letter), Size::Len(max)) if dialect == Dialect::SqlServer => {
            within(letter.len_utf16(), max)?;
        }
        (Value::Json(json), size) => {
            let rules = match care.purpose == Purpose::Store && !care.is_read_back {
                true => Rules::UNTYPED_JSON,
                false => Rules::JSON,
            };
            json::check(json, rules, slot.base == Base::Jsonb, |text| match size {
                Size::Len(max) => within(text_length(dialect, text.as_bytes()), max),
                _ => Ok(()),
            })?;
        }
        (Value::Bytes(bytes), Size::Len(expected)) => {
            if slot.base == Base::Binary && bytes.len() != expected as usize {
                return Err(ValueError::WrongLength { expected });
            }
            within(bytes.len(), expected)?;
        }
        (Value::Decimal(number), Size::Digits(precision, scale)) => {
            within_digits(number, precision, scale)?;
        }
        _ if dialect == Dialect::SqlServer && Infinity::of(value).is_some() => {
            return Err(ValueError::Other(
                "is infinite, which SQL Server cannot hold",
            ));
        }
        (Value::Time(time), _) => {
            let fraction = (time % u64::from(NANOS_PER_SECOND)) as u32;
            return Ok(Value::Time(time - u64::from(fraction - nanos(fraction)?)));
        }
        (Value::Moment(moment), _) => {
            let seconds = whole_minutes(slot.base, input, care, moment.seconds)?;
            let nanos = nanos(moment.nanos)?;
            return Ok(Value::Moment(Moment {
                seconds,
                nanos,
                ..moment
            }));
        }
        (Value::Span(span), _) => {
            let nanos = nanos(span.nanos)?;
            return Ok(Value::Span(Span { nanos, ..span }));
        }
        _ => {}
    }
    Ok(value)
}

/// Whether text is so short that [`apply`] would pass it for any type.
#[inline]
pub(super) fn surely_fits(text: &str, input: Input) -> bool {
    let most = match input.size {
        Size::Len(len) => len.min(POSTGRES_NAME_BYTES),
        _ => POSTGRES_NAME_BYTES,
    };
    text.len() <= most as usize
}

fn within(length: usize, max: u32) -> Result<(), ValueError> {
    if length > max as usize {
        return Err(ValueError::TooLong { max });
    }
    Ok(())
}

/// PostgreSQL counts characters, and SQL Server UTF-16 units.
fn text_length(dialect: Dialect, utf8: &[u8]) -> usize {
    let units = |byte: &u8| match byte {
        0x80..0xc0 => 0,
        0xf0.. if dialect == Dialect::SqlServer => 2,
        _ => 1,
    };
    utf8.iter().map(units).sum()
}

/// A precision of 0 is no limit. A negative scale rounds to tens, hundreds and so on.
fn within_digits(number: Numeric, precision: u16, scale: i16) -> Result<(), ValueError> {
    let Numeric {
        coefficient,
        scale: own_scale,
    } = number.normalized();
    let Some(log) = coefficient.unsigned_abs().checked_ilog10() else {
        return Ok(());
    };
    let lost = i64::from(own_scale) - i64::from(scale);
    let step = u32::try_from(lost).map_or(Some(1), |lost| 10_i128.checked_pow(lost));
    if step.is_none_or(|step| coefficient % step != 0) {
        let digits = u32::try_from(scale).unwrap_or(0);
        return Err(ValueError::TooPrecise { digits });
    }
    if precision > 0 && i64::from(log) + 1 - lost > i64::from(precision) {
        return Err(ValueError::OutOfRange);
    }
    Ok(())
}

/// The nanoseconds that a column keeps. Digits finer than the server can ever store are dropped
/// even without `truncate`, except from a key, which would then name another record.
fn whole_steps(
    dialect: Dialect,
    base: Base,
    input: Input,
    care: ValueContext,
    nanos: u32,
) -> Result<u32, ValueError> {
    if nanos >= NANOS_PER_SECOND {
        return Err(ValueError::Other("is a leap second, which SQL cannot hold"));
    }
    let finest = match dialect {
        Dialect::Postgres => 6,
        Dialect::SqlServer => 7,
    };
    let digits = match (base, input.size) {
        (Base::SmallDateTime, _) => 0,
        (Base::DateTime, _) => 3,
        (_, Size::Fraction(digits)) => u32::from(digits).min(finest),
        _ => finest,
    };
    let cut = |digits: u32| nanos - nanos % 10_u32.pow(9 - digits);
    let mut kept = cut(digits);
    if base == Base::DateTime {
        // Its steps of 1/300 s are written as milliseconds that end in 0, 3 or 7.
        const LOST_MILLIS: [u32; 10] = [0, 1, 2, 0, 1, 2, 3, 0, 1, 2];
        kept -= LOST_MILLIS[(kept / 1_000_000 % 10) as usize] * 1_000_000;
    }
    if care.is_key && kept != nanos {
        return Err(KEY_TOO_PRECISE);
    }
    match (kept == cut(finest) || input.truncate, base) {
        (true, _) => Ok(kept),
        (false, Base::DateTime) => Err(ValueError::Other(
            "is no whole step of a `datetime`, whose milliseconds end in 0, 3 or 7; \
             round it first, or mark the field `#[argentsea(truncate)]`",
        )),
        (false, _) => Err(ValueError::TimeTooPrecise { digits }),
    }
}

fn whole_minutes(
    base: Base,
    input: Input,
    care: ValueContext,
    seconds: i64,
) -> Result<i64, ValueError> {
    match seconds.rem_euclid(60) {
        lost if base != Base::SmallDateTime || lost == 0 => Ok(seconds),
        _ if care.is_key => Err(KEY_TOO_PRECISE),
        lost if input.truncate => Ok(seconds.saturating_sub(lost)),
        _ => Err(ValueError::Other(
            "has seconds, which a `smalldatetime` does not keep; \
             round it first, or mark the field `#[argentsea(truncate)]`",
        )),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals_fit_by_value_and_not_by_spelling() {
        let fits = |coefficient, own_scale, precision, scale| {
            let number = Numeric {
                coefficient,
                scale: own_scale,
            };
            within_digits(number, precision, scale)
        };
        assert_eq!(fits(99_999_000, 5, 5, 2), Ok(()));
        assert_eq!(fits(0, 28, 1, 0), Ok(()));
        assert_eq!(fits(1200, 0, 2, -2), Ok(()));
        assert_eq!(fits(12, 5, 2, 5), Ok(()));
        assert_eq!(fits(i128::MAX, 2, 0, 2), Ok(()));
        assert_eq!(fits(-1000, 0, 5, 2), Err(ValueError::OutOfRange));
        assert_eq!(
            fits(1001, 3, 5, 2),
            Err(ValueError::TooPrecise { digits: 2 })
        );
        assert_eq!(
            fits(1210, 0, 4, -2),
            Err(ValueError::TooPrecise { digits: 0 })
        );
    }

    #[test]
    fn text_is_measured_as_each_server_measures_it() {
        assert_eq!(text_length(Dialect::Postgres, "aé€😀".as_bytes()), 4);
        assert_eq!(text_length(Dialect::SqlServer, "aé€😀".as_bytes()), 5);
    }

    #[test]
    fn only_a_key_or_a_coarser_column_refuses_a_fine_time() {
        let kept = |dialect, size, is_key| {
            let input = Input {
                size,
                ..Input::UNSENT
            };
            let care = ValueContext {
                is_key,
                ..ValueContext::default()
            };
            whole_steps(dialect, Base::Timestamp, input, care, 123_456_789)
        };
        let (postgres, sqlserver) = (Dialect::Postgres, Dialect::SqlServer);
        assert_eq!(kept(postgres, Size::Any, false), Ok(123_456_000));
        assert_eq!(kept(postgres, Size::Fraction(6), false), Ok(123_456_000));
        assert_eq!(kept(sqlserver, Size::Any, false), Ok(123_456_700));
        assert_eq!(kept(sqlserver, Size::Fraction(7), false), Ok(123_456_700));
        assert_eq!(
            kept(sqlserver, Size::Fraction(6), false),
            Err(ValueError::TimeTooPrecise { digits: 6 })
        );
        assert_eq!(kept(sqlserver, Size::Any, true), Err(KEY_TOO_PRECISE));
    }

    #[test]
    fn datetime_keeps_only_its_own_steps() {
        let kept = |millis: u32, truncate| {
            let input = Input {
                truncate,
                ..Input::UNSENT
            };
            whole_steps(
                Dialect::SqlServer,
                Base::DateTime,
                input,
                ValueContext::default(),
                millis * 1_000_000,
            )
            .ok()
        };
        assert_eq!(kept(997, false), Some(997_000_000));
        assert_eq!(kept(999, false), None);
        assert_eq!(kept(999, true), Some(997_000_000));
        assert_eq!(kept(6, true), Some(3_000_000));
    }
}
