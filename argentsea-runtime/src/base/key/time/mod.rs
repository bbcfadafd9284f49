//! Dates and times as key parts. They count days, or 100 ns ticks, from 0001-01-01.

#[cfg(feature = "chrono")]
mod chrono;
#[cfg(feature = "jiff")]
mod jiff;
#[cfg(feature = "time")]
mod time_crate;

use super::error::KeyFault;
use super::{KeyError, KeyPart, KeyReader, KeyWriter};

const INSTANT: u8 = 11;
const DATE: u8 = 12;
const DURATION: u8 = 15;

const NANOS_PER_TICK: i64 = 100;
const TICKS_PER_SECOND: i64 = 10_000_000;
const SECONDS_PER_DAY: i64 = 86_400;
const DAYS_BEFORE_1970: i64 = 719_162;
const DAYS_BEFORE_10000: i64 = 3_652_059;

const OUT_OF_RANGE: KeyFault =
    KeyFault::Part("a date in a shard key must be in the years 1 to 9999");

/// The days from 0001-01-01 to a day that is counted from 1970.
fn from_year_1(days: i64) -> Result<i32, KeyError> {
    match days.saturating_add(DAYS_BEFORE_1970) {
        days @ 0..DAYS_BEFORE_10000 => Ok(days as i32),
        _ => Err(OUT_OF_RANGE.into()),
    }
}

/// Takes days since 1970.
fn write_date(days: i64, out: &mut KeyWriter) -> Result<(), KeyError> {
    from_year_1(days)?.write_part(out)
}

/// `make` takes days since 1970.
fn read_date<T>(
    input: &mut KeyReader<'_>,
    make: impl FnOnce(i32) -> Option<T>,
) -> Result<T, KeyError> {
    let days = i64::from(i32::read_part(input)?) - DAYS_BEFORE_1970;
    from_year_1(days)?;
    Ok(make(days as i32).ok_or(OUT_OF_RANGE)?)
}

/// Takes seconds since 1970, rounded down, and the nanoseconds after them.
fn write_instant(seconds: i64, nanos: u32, out: &mut KeyWriter) -> Result<(), KeyError> {
    from_year_1(seconds.div_euclid(SECONDS_PER_DAY))?;
    if nanos >= 1_000_000_000 {
        return Err(KeyFault::Part("a time in a shard key cannot be in a leap second").into());
    }
    write_duration(
        seconds + DAYS_BEFORE_1970 * SECONDS_PER_DAY,
        nanos.into(),
        out,
    )
}

/// `make` takes what `write_instant` does.
fn read_instant<T>(
    input: &mut KeyReader<'_>,
    make: impl FnOnce(i64, u32) -> Option<T>,
) -> Result<T, KeyError> {
    let (seconds, nanos) = read_ticks(input)?;
    let seconds = seconds - DAYS_BEFORE_1970 * SECONDS_PER_DAY;
    from_year_1(seconds.div_euclid(SECONDS_PER_DAY))?;
    Ok(make(seconds, nanos).ok_or(OUT_OF_RANGE)?)
}

fn write_duration(seconds: i64, nanos: i64, out: &mut KeyWriter) -> Result<(), KeyError> {
    if nanos % NANOS_PER_TICK != 0 {
        return Err(
            KeyFault::Part("a time in a shard key must be a whole multiple of 100 ns").into(),
        );
    }
    seconds
        .checked_mul(TICKS_PER_SECOND)
        .and_then(|ticks| ticks.checked_add(nanos / NANOS_PER_TICK))
        .ok_or(KeyFault::Part(
            "a duration in a shard key must fit 64 bits of 100 ns ticks",
        ))?
        .write_part(out)
}

/// Whole seconds, and the nanoseconds after them.
fn read_ticks(input: &mut KeyReader<'_>) -> Result<(i64, u32), KeyError> {
    let ticks = i64::read_part(input)?;
    let nanos = ticks.rem_euclid(TICKS_PER_SECOND) * NANOS_PER_TICK;
    Ok((ticks.div_euclid(TICKS_PER_SECOND), nanos as u32))
}

/// Makes a type a key part, by an expression that writes it and one that reads it.
macro_rules! key_part {
    ($ty:ty as $code:ident, |$this:ident, $out:ident| $write:expr, |$input:ident| $read:expr) => {
        impl super::KeyPart for $ty {
            const TYPE_CODE: u8 = super::$code;

            fn write_part(&self, $out: &mut super::KeyWriter) -> Result<(), super::KeyError> {
                let $this = *self;
                $write
            }

            fn read_part($input: &mut super::KeyReader<'_>) -> Result<Self, super::KeyError> {
                $read
            }
        }
    };
}
use key_part;
