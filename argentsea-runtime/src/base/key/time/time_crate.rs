//! The types of `time` as key parts. `OffsetDateTime` is not among them, since a key has no offset.

use ::time::{Date, Duration, PrimitiveDateTime, Timestamp, UtcDateTime};

use super::{
    key_part, read_date, read_instant, read_ticks, write_date, write_duration, write_instant,
};

const JULIAN_DAY_OF_1970: i32 = 2_440_588;

key_part!(
    UtcDateTime as INSTANT,
    |at, out| write_instant(at.unix_timestamp(), at.nanosecond(), out),
    |input| Ok(Timestamp::read_part(input)?.to_utc())
);

key_part!(
    Timestamp as INSTANT,
    |at, out| at.to_utc().write_part(out),
    |input| read_instant(input, |seconds, nanos| Timestamp::new(seconds, nanos).ok())
);

key_part!(
    PrimitiveDateTime as INSTANT,
    |at, out| at.as_utc().write_part(out),
    |input| UtcDateTime::read_part(input).map(|at| PrimitiveDateTime::new(at.date(), at.time()))
);

key_part!(
    Date as DATE,
    |date, out| write_date((date.to_julian_day() - JULIAN_DAY_OF_1970).into(), out),
    |input| read_date(input, |days| Date::from_julian_day(
        days + JULIAN_DAY_OF_1970
    )
    .ok())
);

key_part!(
    Duration as DURATION,
    |duration, out| write_duration(
        duration.whole_seconds(),
        duration.subsec_nanoseconds().into(),
        out
    ),
    |input| read_ticks(input).map(|(seconds, nanos)| Duration::new(seconds, nanos as i32))
);
