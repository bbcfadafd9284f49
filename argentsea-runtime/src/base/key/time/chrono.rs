//! The types of `chrono` as key parts.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, TimeDelta, Utc};

use super::{
    DAYS_BEFORE_1970, KeyFault, key_part, read_date, read_instant, read_ticks, write_date,
    write_duration, write_instant,
};

/// chrono counts 0001-01-01 as day 1.
const DAY_OF_1970: i32 = DAYS_BEFORE_1970 as i32 + 1;

key_part!(
    DateTime<Utc> as INSTANT,
    |at, out| write_instant(at.timestamp(), at.timestamp_subsec_nanos(), out),
    |input| read_instant(input, DateTime::from_timestamp)
);

key_part!(
    NaiveDateTime as INSTANT,
    |at, out| at.and_utc().write_part(out),
    |input| Ok(DateTime::<Utc>::read_part(input)?.naive_utc())
);

key_part!(
    NaiveDate as DATE,
    |date, out| write_date((date.num_days_from_ce() - DAY_OF_1970).into(), out),
    |input| read_date(input, |days| NaiveDate::from_num_days_from_ce_opt(
        days + DAY_OF_1970
    ))
);

key_part!(
    TimeDelta as DURATION,
    |delta, out| write_duration(delta.num_seconds(), delta.subsec_nanos().into(), out),
    |input| {
        let (seconds, nanos) = read_ticks(input)?;
        let delta = TimeDelta::new(seconds, nanos);
        Ok(delta.ok_or(KeyFault::Part("the key's duration is out of range"))?)
    }
);
