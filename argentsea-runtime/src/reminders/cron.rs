//! A schedule by the calendar, in a time zone.

#[cfg(test)]
mod tests;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use croner::JobType;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};
use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::{AmbiguousOffset, TimeZone, TimeZoneDatabase};

use crate::base::error::{Error, ErrorKind};
use crate::base::text::{MAX_NAME_BYTES, check_text};
use crate::base::time::{since, unix_ms};

/// Enough to show the gaps within an hour and a day of any expression, and those of a year if it
/// ticks daily.
const TICKS_TO_COMPARE: usize = 400;

/// When a reminder ticks by the calendar, for [`Reminders::register_cron`](super::Reminders::register_cron).
///
/// The expression has five fields: minute, hour, day of the month, month and day of the week.
///
/// | When the clocks | Fixed times, as in `30 2 * * *` | With `*` or `/` in the minute or hour |
/// |---|---|---|
/// | skip an hour | one tick as the clocks change | no tick for that hour |
/// | repeat an hour | tick the first time only | tick both times |
///
/// ```
/// let mornings = argentsea::reminders::Cron::new("0 9 * * MON-FRI", "Europe/Berlin")?;
/// assert!(mornings.next_after(std::time::SystemTime::now()).is_some());
/// # Ok::<(), argentsea::Error>(())
/// ```
#[derive(Clone)]
pub struct Cron(Arc<Calendar>);

struct Calendar {
    expression: String,
    zone_name: String,
    pattern: croner::Cron,
    zone: TimeZone,
}

impl Cron {
    /// `time_zone` is an IANA name, such as `America/New_York` or `UTC`. Its rules come from the
    /// system, or else from a copy in the program.
    pub fn new(expression: &str, time_zone: &str) -> Result<Self, Error> {
        check_text("a cron expression", expression, MAX_NAME_BYTES)?;
        check_text("a time zone", time_zone, MAX_NAME_BYTES)?;
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .fixed_time_rule(FixedTimeRule::NoWildcard);
        let pattern = parser.build().parse(expression).map_err(|cause| {
            let message = format_args!("`{expression}` is not a cron expression: {cause}");
            Error::new(ErrorKind::InvalidValue, message)
        })?;
        let zone = TimeZone::get(time_zone).or_else(|_| TimeZoneDatabase::bundled().get(time_zone));
        let Some(zone) = zone.ok().filter(|zone| !zone.is_unknown()) else {
            let message = format_args!(
                "`{time_zone}` is not a time zone; give an IANA name such as `America/Chicago`"
            );
            return Err(Error::new(ErrorKind::InvalidValue, message));
        };
        Ok(Self(Arc::new(Calendar {
            expression: expression.to_owned(),
            zone_name: time_zone.to_owned(),
            pattern,
            zone,
        })))
    }

    /// The expression, as it was given.
    pub fn expression(&self) -> &str {
        &self.0.expression
    }

    /// The time zone's name, as it was given.
    pub fn time_zone(&self) -> &str {
        &self.0.zone_name
    }

    /// The first tick after `time`, unless there is none before the year 5000.
    pub fn next_after(&self, time: SystemTime) -> Option<SystemTime> {
        system_time(self.0.next(whole_second(time)?)?)
    }

    /// The last tick at or before `time`.
    pub(super) fn last_until(&self, time: SystemTime) -> Option<SystemTime> {
        system_time(self.0.last(whole_second(time)?)?)
    }

    /// Whether two of its ticks after `time` are closer than `minimum`, apart from changes of the clocks.
    pub(super) fn ticks_within(&self, minimum: Duration, time: SystemTime) -> bool {
        let Some(time) = whole_second(time).filter(|_| minimum > Duration::from_mins(1)) else {
            return false;
        };
        let ticks = self.0.pattern.iter_after(self.0.zone.to_datetime(time));
        let in_utc = |tick| system_time(TimeZone::UTC.to_timestamp(tick).ok()?);
        let ticks = Vec::from_iter(ticks.take(TICKS_TO_COMPARE).map_while(in_utc));
        (ticks.iter().zip(ticks.iter().skip(1))).any(|(one, next)| since(*next, *one) < minimum)
    }
}

// Fixed times are searched on the wall clock and then placed, because croner drops one that is
// skipped just before midnight if the next day does not match.
impl Calendar {
    fn next(&self, time: Timestamp) -> Option<Timestamp> {
        if self.pattern.determine_job_type() != JobType::FixedTime {
            let time = jiff::ZonedDateTime::new(time, self.zone.clone());
            let tick = self.pattern.find_next_occurrence(&time, false);
            return Some(tick.ok()?.timestamp());
        }
        let ticks = self.pattern.iter_after(self.zone.to_datetime(time));
        (ticks.map_while(|tick| self.place(tick))).find(|tick| *tick > time)
    }

    fn last(&self, time: Timestamp) -> Option<Timestamp> {
        if self.pattern.determine_job_type() != JobType::FixedTime {
            let time = jiff::ZonedDateTime::new(time, self.zone.clone());
            let tick = self.pattern.find_previous_occurrence(&time, true);
            return Some(tick.ok()?.timestamp());
        }
        // In a repeated hour, the clocks may already have shown a later time.
        let shown = self.zone.to_datetime(time);
        let latest = match self.zone.to_ambiguous_timestamp(shown).offset() {
            AmbiguousOffset::Fold { before, .. } => before.to_datetime(time),
            _ => shown,
        };
        let ticks = (self.pattern).iter_from(latest, croner::Direction::Backward);
        (ticks.map_while(|tick| self.place(tick))).find(|tick| *tick <= time)
    }

    /// When the clocks first show this time, or jump over it.
    fn place(&self, shown: DateTime) -> Option<Timestamp> {
        let candidates = self.zone.to_ambiguous_timestamp(shown);
        let is_skipped = matches!(candidates.offset(), AmbiguousOffset::Gap { .. });
        let earlier = candidates.earlier().ok()?;
        match is_skipped {
            true => Some(self.zone.following(earlier).next()?.timestamp()),
            false => Some(earlier),
        }
    }
}

fn whole_second(time: SystemTime) -> Option<Timestamp> {
    Timestamp::from_second((unix_ms(time) / 1000).try_into().ok()?).ok()
}

fn system_time(time: Timestamp) -> Option<SystemTime> {
    UNIX_EPOCH.checked_add(Duration::from_secs(time.as_second().try_into().ok()?))
}

impl PartialEq for Cron {
    fn eq(&self, other: &Self) -> bool {
        (self.expression(), self.time_zone()) == (other.expression(), other.time_zone())
    }
}

impl Eq for Cron {}

impl fmt::Debug for Cron {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Cron({:?}, {:?})", self.expression(), self.time_zone())
    }
}
