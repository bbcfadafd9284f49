//! The types of `jiff`. `Zoned` is not among them, since no column keeps its time zone.

use jiff::civil::{Date, DateTime, Time};
use jiff::{SignedDuration, Timestamp};

use super::plain_value;
use super::time::{SECONDS_PER_DAY, floored};
use crate::mapping::{Moment, Span, Value, ValueError};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

fn parts(duration: SignedDuration) -> (i64, u32) {
    floored(duration.as_secs(), duration.subsec_nanos())
}

fn duration_of(seconds: i64, nanos: u32) -> Result<SignedDuration, ValueError> {
    let nanos = SignedDuration::from_nanos(nanos.into());
    (SignedDuration::from_secs(seconds).checked_add(nanos)).ok_or(ValueError::OutOfRange)
}

fn moment_value(since_epoch: SignedDuration) -> Value<'static> {
    let (seconds, nanos) = parts(since_epoch);
    Value::Moment(Moment {
        seconds,
        nanos,
        offset: 0,
    })
}

fn civil_of(seconds: i64, nanos: u32) -> Result<DateTime, ValueError> {
    (EPOCH.checked_add(duration_of(seconds, nanos)?)).map_err(|_| ValueError::OutOfRange)
}

plain_value!(
    Timestamp as Instant,
    |instant| moment_value(instant.as_duration()),
    |Value::Moment(moment)| Timestamp::from_duration(duration_of(moment.seconds, moment.nanos)?)
        .map_err(|_| ValueError::OutOfRange)
);

plain_value!(
    DateTime as DateAndTime,
    |zoneless| moment_value(zoneless.duration_since(EPOCH)),
    |Value::Moment(moment)| civil_of(moment.seconds, moment.nanos)
);

plain_value!(
    Date as Date,
    |date| Value::Date((date.duration_since(EPOCH.date()).as_secs() / SECONDS_PER_DAY) as i32),
    |Value::Date(days)| Ok(civil_of(i64::from(days) * SECONDS_PER_DAY, 0)?.date())
);

plain_value!(
    Time as Time,
    |time| Value::Time(time.duration_since(Time::midnight()).as_nanos() as u64),
    |Value::Time(nanos)| Time::midnight()
        .checked_add(std::time::Duration::from_nanos(nanos))
        .map_err(|_| ValueError::OutOfRange)
);

plain_value!(
    SignedDuration as Interval,
    |duration| {
        let (seconds, nanos) = parts(duration);
        Value::Span(Span::elapsed(seconds, nanos))
    },
    |Value::Span(span)| duration_of(span.elapsed_seconds()?, span.nanos)
);
