//! The types of `chrono`.

use chrono::{
    DateTime, Datelike, FixedOffset, NaiveDate, NaiveDateTime, NaiveTime, TimeDelta, Timelike, Utc,
};

use super::plain_value;
use super::time::floored;
use crate::mapping::{Moment, Span, Value, ValueError};

const DAYS_BEFORE_1970: i32 = 719_163;
const NANOS_PER_SECOND: u64 = 1_000_000_000;

plain_value!(
    NaiveDate as Date,
    |date| Value::Date(date.num_days_from_ce() - DAYS_BEFORE_1970),
    |Value::Date(days)| days
        .checked_add(DAYS_BEFORE_1970)
        .and_then(NaiveDate::from_num_days_from_ce_opt)
        .ok_or(ValueError::OutOfRange)
);

plain_value!(NaiveTime as Time, |time| time_value(time), |Value::Time(
    nanos,
)| time_of(
    nanos
)
.ok_or(ValueError::OutOfRange));

fn time_value(time: NaiveTime) -> Value<'static> {
    let (seconds, nanos) = (time.num_seconds_from_midnight(), time.nanosecond());
    if u64::from(nanos) >= NANOS_PER_SECOND {
        // Added up, a leap second would pass for the next second. This way it is refused.
        return Value::Moment(Moment {
            seconds: seconds.into(),
            nanos,
            offset: 0,
        });
    }
    Value::Time(u64::from(seconds) * NANOS_PER_SECOND + u64::from(nanos))
}

fn time_of(nanos: u64) -> Option<NaiveTime> {
    let seconds = u32::try_from(nanos / NANOS_PER_SECOND).ok()?;
    NaiveTime::from_num_seconds_from_midnight_opt(seconds, (nanos % NANOS_PER_SECOND) as u32)
}

fn moment_value(instant: DateTime<Utc>, offset: i32) -> Value<'static> {
    Value::Moment(Moment {
        seconds: instant.timestamp(),
        nanos: instant.timestamp_subsec_nanos(),
        offset,
    })
}

fn instant_of(moment: Moment) -> Result<DateTime<Utc>, ValueError> {
    DateTime::from_timestamp(moment.seconds, moment.nanos).ok_or(ValueError::OutOfRange)
}

plain_value!(
    DateTime<Utc> as Instant,
    |instant| moment_value(instant, 0),
    |Value::Moment(moment)| instant_of(moment)
);

plain_value!(
    DateTime<FixedOffset> as Instant,
    |instant| moment_value(instant.to_utc(), instant.offset().local_minus_utc()),
    |Value::Moment(moment)| {
        let offset = FixedOffset::east_opt(moment.offset).ok_or(ValueError::OutOfRange)?;
        Ok(instant_of(moment)?.with_timezone(&offset))
    }
);

plain_value!(
    NaiveDateTime as DateAndTime,
    |zoneless| moment_value(zoneless.and_utc(), 0),
    |Value::Moment(moment)| Ok(instant_of(moment)?.naive_utc())
);

plain_value!(
    TimeDelta as Interval,
    |delta| {
        let (seconds, nanos) = floored(delta.num_seconds(), delta.subsec_nanos());
        Value::Span(Span::elapsed(seconds, nanos))
    },
    |Value::Span(span)| TimeDelta::new(span.elapsed_seconds()?, span.nanos)
        .ok_or(ValueError::OutOfRange)
);
