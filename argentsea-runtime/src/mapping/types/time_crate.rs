//! The types of `time`.

use ::time::{
    Date, Duration, OffsetDateTime, PrimitiveDateTime, Time, Timestamp, UtcDateTime, UtcOffset,
};

use super::plain_value;
use super::time::{SECONDS_PER_DAY, floored};
use crate::mapping::{Moment, Span, Value, ValueError};

const JULIAN_DAY_OF_1970: i32 = 2_440_588;
const NANOS_PER_SECOND: u64 = 1_000_000_000;

fn moment_value(instant: OffsetDateTime) -> Value<'static> {
    Value::Moment(Moment {
        seconds: instant.unix_timestamp(),
        nanos: instant.nanosecond(),
        offset: instant.offset().whole_seconds(),
    })
}

fn utc_of(moment: Moment) -> Result<UtcDateTime, ValueError> {
    UtcDateTime::from_unix_timestamp(moment.seconds)
        .and_then(|whole| whole.replace_nanosecond(moment.nanos))
        .map_err(|_| ValueError::OutOfRange)
}

plain_value!(
    OffsetDateTime as Instant,
    |instant| moment_value(instant),
    |Value::Moment(moment)| {
        let (utc, offset) = (
            utc_of(moment)?,
            UtcOffset::from_whole_seconds(moment.offset),
        );
        let instant = offset.ok().and_then(|offset| utc.checked_to_offset(offset));
        instant.ok_or(ValueError::OutOfRange)
    }
);

plain_value!(
    UtcDateTime as Instant,
    |instant| moment_value(instant.into()),
    |Value::Moment(moment)| utc_of(moment)
);

plain_value!(
    Timestamp as Instant,
    |instant| moment_value(instant.to_utc().into()),
    |Value::Moment(moment)| Timestamp::new(moment.seconds, moment.nanos)
        .map_err(|_| ValueError::OutOfRange)
);

plain_value!(
    PrimitiveDateTime as DateAndTime,
    |zoneless| moment_value(zoneless.assume_utc()),
    |Value::Moment(moment)| utc_of(moment).map(|at| PrimitiveDateTime::new(at.date(), at.time()))
);

plain_value!(
    Date as Date,
    |date| Value::Date(date.to_julian_day() - JULIAN_DAY_OF_1970),
    |Value::Date(days)| Date::from_julian_day(days.saturating_add(JULIAN_DAY_OF_1970))
        .map_err(|_| ValueError::OutOfRange)
);

plain_value!(
    Time as Time,
    |time| Value::Time((time - Time::MIDNIGHT).whole_nanoseconds() as u64),
    |Value::Time(nanos)| match nanos / NANOS_PER_SECOND < SECONDS_PER_DAY as u64 {
        true => Ok(Time::MIDNIGHT + std::time::Duration::from_nanos(nanos)),
        // PostgreSQL has 24:00, which the addition would turn into 00:00.
        false => Err(ValueError::OutOfRange),
    }
);

plain_value!(
    Duration as Interval,
    |duration| {
        let (seconds, nanos) = floored(duration.whole_seconds(), duration.subsec_nanoseconds());
        Value::Span(Span::elapsed(seconds, nanos))
    },
    |Value::Span(span)| Duration::seconds(span.elapsed_seconds()?)
        .checked_add(Duration::nanoseconds(span.nanos.into()))
        .ok_or(ValueError::OutOfRange)
);
