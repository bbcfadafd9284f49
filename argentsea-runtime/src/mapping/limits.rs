//! Refuses the values that a server would cut, pad or round without a word.

use std::io;

use argentsea_catalog::{Base, Dialect, Size};

use super::{Input, Moment, Numeric, Slot, Span, Value, ValueError};

const NANOS_PER_SECOND: u32 = 1_000_000_000;
const POSTGRES_NAME_BYTES: u32 = 63;

/// Returns the value to send: the same one, unless the field lets a time be truncated.
#[inline]
pub(crate) fn apply<'a>(
    dialect: Dialect,
    slot: &Slot,
    input: Input,
    value: Value<'a>,
) -> Result<Value<'a>, ValueError> {
    let nanos = |nanos| whole_steps(dialect, slot.base, input, nanos);
    match (value, input.size) {
        (Value::Text(text), _) if slot.base == Base::Name => {
            within(text.len(), POSTGRES_NAME_BYTES)?;
        }
        (Value::Text(text), Size::Len(max)) if text.len() > max as usize => {
            within(text_length(dialect, text.as_bytes()), max)?;
        }
        (Value::Char(letter), Size::Len(max)) if dialect == Dialect::SqlServer => {
            within(letter.len_utf16(), max)?;
        }
        (Value::Json(json), Size::Len(max)) => {
            let mut counter = LengthCounter { dialect, length: 0 };
            json.write_json(&mut counter)?;
            within(counter.length, max)?;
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
        (Value::Time(time), _) => {
            let fraction = (time % u64::from(NANOS_PER_SECOND)) as u32;
            return Ok(Value::Time(time - u64::from(fraction - nanos(fraction)?)));
        }
        (Value::Moment(moment), _) => {
            let seconds = whole_minutes(slot.base, input, moment.seconds)?;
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

struct LengthCounter {
    dialect: Dialect,
    length: usize,
}

impl io::Write for LengthCounter {
    fn write(&mut self, utf8: &[u8]) -> io::Result<usize> {
        self.length += text_length(self.dialect, utf8);
        Ok(utf8.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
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

/// The nanoseconds that a column keeps.
fn whole_steps(dialect: Dialect, base: Base, input: Input, nanos: u32) -> Result<u32, ValueError> {
    if nanos >= NANOS_PER_SECOND {
        return Err(ValueError::Other("is a leap second, which SQL cannot hold"));
    }
    let finest = match (dialect, base) {
        (Dialect::Postgres, _) => 6,
        (_, Base::SmallDateTime) => 0,
        (_, Base::DateTime) => 3,
        _ => 7,
    };
    let digits = match input.size {
        Size::Fraction(digits) => u32::from(digits).min(finest),
        _ => finest,
    };
    let mut kept = nanos - nanos % 10_u32.pow(9 - digits);
    if base == Base::DateTime {
        // Its steps of 1/300 s are written as milliseconds that end in 0, 3 or 7.
        const LOST_MILLIS: [u32; 10] = [0, 1, 2, 0, 1, 2, 3, 0, 1, 2];
        kept -= LOST_MILLIS[(kept / 1_000_000 % 10) as usize] * 1_000_000;
    }
    match (kept == nanos || input.truncate, base) {
        (true, _) => Ok(kept),
        (false, Base::DateTime) => Err(ValueError::Other(
            "is no whole step of a `datetime`, whose milliseconds end in 0, 3 or 7; \
             round it first, or mark the field `#[argentsea(truncate)]`",
        )),
        (false, _) => Err(ValueError::TimeTooPrecise { digits }),
    }
}

fn whole_minutes(base: Base, input: Input, seconds: i64) -> Result<i64, ValueError> {
    match seconds.rem_euclid(60) {
        lost if base != Base::SmallDateTime || lost == 0 => Ok(seconds),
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
