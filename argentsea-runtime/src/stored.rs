//! What the membership and reminder tables accept, decided once for every back end.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::error::{Error, Kind};

/// The longest cluster or service id, in bytes.
pub(crate) const MAX_ID_BYTES: usize = 150;

/// The longest name or label, in bytes.
pub(crate) const MAX_NAME_BYTES: usize = 255;

/// The end of the year 9999, where SQL Server's times stop.
const LAST_MILLISECOND: u64 = 253_402_300_799_999;

/// Refuses text that a database would cut short or reject. `what` starts the message.
pub(crate) fn check_text(what: &str, text: &str, max_bytes: usize) -> Result<(), Error> {
    let problem = match text.len() {
        len if len > max_bytes => format!("has {len} bytes, and the limit is {max_bytes}"),
        _ if text.contains('\0') => "must not hold a NUL character".to_owned(),
        _ => return Ok(()),
    };
    Err(Error::new(Kind::Value, format_args!("{what} {problem}")))
}

/// Whole milliseconds since 1970, or 0 before it.
pub(crate) fn unix_ms(time: SystemTime) -> u64 {
    let elapsed = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    elapsed.as_millis().try_into().unwrap_or(u64::MAX)
}

/// A time as it is stored: rounded down to the millisecond.
pub(crate) fn stored_time(what: &str, time: SystemTime) -> Result<SystemTime, Error> {
    if time < UNIX_EPOCH || unix_ms(time) > LAST_MILLISECOND {
        let message = format_args!("{what} must be in the years 1970 to 9999");
        return Err(Error::new(Kind::Value, message));
    }
    Ok(UNIX_EPOCH + Duration::from_millis(unix_ms(time)))
}

/// Saturates at the last time that can be stored, which for a deadline means never.
pub(crate) fn later(time: SystemTime, by: Duration) -> SystemTime {
    time.checked_add(by)
        .unwrap_or(UNIX_EPOCH + Duration::from_millis(LAST_MILLISECOND))
}

/// How long ago `then` was, or zero if it is yet to come.
pub(crate) fn since(now: SystemTime, then: SystemTime) -> Duration {
    now.duration_since(then).unwrap_or_default()
}
