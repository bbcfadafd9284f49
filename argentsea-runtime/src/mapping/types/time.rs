//! Intervals, and the standard library's times.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::plain_value;
use crate::mapping::{Moment, Span, Value, ValueError};

const MICROS_PER_SECOND: i64 = 1_000_000;
pub(super) const SECONDS_PER_DAY: i64 = 86_400;

/// A PostgreSQL `interval`, whole.
///
/// Months and days have no fixed length, so the three parts are kept apart. Use a `Duration` or a
/// `TimeDelta` instead where a column never holds months.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Interval {
    /// Calendar months.
    pub months: i32,
    /// Calendar days.
    pub days: i32,
    /// Microseconds.
    pub microseconds: i64,
}

plain_value!(
    Interval as Interval,
    |interval| Value::Span(interval.into()),
    |Value::Span(span)| span.try_into()
);

impl From<Interval> for Span {
    fn from(interval: Interval) -> Self {
        Self {
            months: interval.months,
            days: interval.days,
            seconds: interval.microseconds.div_euclid(MICROS_PER_SECOND),
            nanos: interval.microseconds.rem_euclid(MICROS_PER_SECOND) as u32 * 1000,
        }
    }
}

impl TryFrom<Span> for Interval {
    type Error = ValueError;

    fn try_from(span: Span) -> Result<Self, ValueError> {
        let micros = i128::from(span.seconds) * i128::from(MICROS_PER_SECOND)
            + i128::from(span.nanos / 1000);
        Ok(Self {
            months: span.months,
            days: span.days,
            microseconds: micros.try_into().map_err(|_| ValueError::OutOfRange)?,
        })
    }
}

impl Span {
    pub(super) fn elapsed(seconds: i64, nanos: u32) -> Self {
        Self {
            months: 0,
            days: 0,
            seconds,
            nanos,
        }
    }

    /// The whole seconds, with a day as 24 hours, as PostgreSQL has it when it subtracts times.
    pub(super) fn elapsed_seconds(self) -> Result<i64, ValueError> {
        if self.months != 0 {
            return Err(ValueError::Other(
                "has months, which have no fixed length; read it as an `Interval`",
            ));
        }
        self.seconds
            .checked_add(i64::from(self.days) * SECONDS_PER_DAY)
            .ok_or(ValueError::OutOfRange)
    }
}

/// Seconds and nanoseconds of one sign, as seconds that are rounded down and the nanoseconds after.
#[cfg(any(feature = "chrono", feature = "jiff", feature = "time"))]
pub(super) fn floored(seconds: i64, nanos: i32) -> (i64, u32) {
    let seconds = seconds.saturating_sub((nanos < 0).into());
    (seconds, nanos.rem_euclid(1_000_000_000) as u32)
}

/// Saturates. No server holds so many seconds, so the driver then refuses the value.
fn whole_seconds(duration: Duration) -> i64 {
    duration.as_secs().try_into().unwrap_or(i64::MAX)
}

plain_value!(
    Duration as Interval,
    |duration| Value::Span(Span::elapsed(
        whole_seconds(duration),
        duration.subsec_nanos()
    )),
    |Value::Span(span)| match u64::try_from(span.elapsed_seconds()?) {
        Ok(seconds) => Ok(Duration::new(seconds, span.nanos)),
        Err(_) => Err(ValueError::OutOfRange),
    }
);

plain_value!(
    SystemTime as Instant,
    |time| Value::Moment(moment_of(time)),
    |Value::Moment(moment)| system_time_of(moment).ok_or(ValueError::OutOfRange)
);

fn moment_of(time: SystemTime) -> Moment {
    let (seconds, nanos) = match time.duration_since(UNIX_EPOCH).map_err(|e| e.duration()) {
        Ok(after) => (whole_seconds(after), after.subsec_nanos()),
        Err(before) if before.subsec_nanos() == 0 => (-whole_seconds(before), 0),
        Err(before) => (
            -whole_seconds(before) - 1,
            1_000_000_000 - before.subsec_nanos(),
        ),
    };
    Moment {
        seconds,
        nanos,
        offset: 0,
    }
}

fn system_time_of(moment: Moment) -> Option<SystemTime> {
    let seconds = Duration::from_secs(moment.seconds.unsigned_abs());
    let whole = if moment.seconds < 0 {
        UNIX_EPOCH.checked_sub(seconds)
    } else {
        UNIX_EPOCH.checked_add(seconds)
    };
    whole?.checked_add(Duration::from_nanos(moment.nanos.into()))
}
