//! The types of `jiff` as key parts.

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::{
    SECONDS_PER_DAY, key_part, read_date, read_instant, read_ticks, write_date, write_duration,
    write_instant,
};

const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

fn after_epoch(seconds: i64, nanos: u32) -> Option<DateTime> {
    (EPOCH.checked_add(SignedDuration::new(seconds, nanos as i32))).ok()
}

key_part!(
    DateTime as INSTANT,
    |at, out| {
        let nanos = at.subsec_nanosecond();
        let whole = at.duration_since(EPOCH) - SignedDuration::new(0, nanos);
        write_instant(whole.as_secs(), nanos as u32, out)
    },
    |input| read_instant(input, after_epoch)
);

key_part!(
    Timestamp as INSTANT,
    |at, out| Offset::UTC.to_datetime(at).write_part(out),
    |input| read_instant(input, |seconds, nanos| Timestamp::new(
        seconds,
        nanos as i32
    )
    .ok())
);

key_part!(
    Date as DATE,
    |date, out| write_date(
        date.duration_since(EPOCH.date()).as_secs() / SECONDS_PER_DAY,
        out
    ),
    |input| read_date(input, |days| {
        after_epoch(i64::from(days) * SECONDS_PER_DAY, 0).map(DateTime::date)
    })
);

key_part!(
    SignedDuration as DURATION,
    |duration, out| write_duration(duration.as_secs(), duration.subsec_nanos().into(), out),
    |input| read_ticks(input).map(|(seconds, nanos)| SignedDuration::new(seconds, nanos as i32))
);
