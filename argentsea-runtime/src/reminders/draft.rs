//! Reminders as they would be stored, each with a new etag.

use std::time::{Duration, SystemTime};

use super::{Cron, MissedTicks, Reminder};
use crate::base::error::{Error, ErrorKind};
use crate::base::time::stored_time;
use crate::{Client, Etag, GrainId};

/// When a grain asks to be reminded.
#[derive(Clone, Copy)]
pub(super) enum Timing<'a> {
    Every { delay: Duration, period: Duration },
    Cron(&'a Cron),
}

impl Timing<'_> {
    /// A reminder that starts by the client's clock, and keeps to its minimum period.
    pub fn draft(
        self,
        client: &Client,
        grain: &GrainId,
        name: &str,
        missed_ticks: MissedTicks,
    ) -> Result<Reminder, Error> {
        let now = client.clock().now();
        let minimum = client.config().cluster().minimum_reminder_period;
        let is_too_frequent = match self {
            Self::Every { period, .. } => period < minimum,
            Self::Cron(cron) => cron.ticks_within(minimum, now),
        };
        if is_too_frequent {
            return Err(invalid(format_args!(
                "a reminder's period must be at least {minimum:?}, \
                 which is Orleans:Reminders:MinimumReminderPeriod"
            )));
        }
        match self {
            Self::Every { delay, period } => {
                let start = now.checked_add(delay);
                let start = start.ok_or_else(|| invalid("a reminder's delay is too long"))?;
                periodic(grain, name, start, period, missed_ticks)
            }
            Self::Cron(cron) => {
                let never = || invalid(format_args!("`{}` never ticks", cron.expression()));
                let start = cron.next_after(now).ok_or_else(never)?;
                let reminder = starting(grain, name, start, missed_ticks)?;
                Ok(Reminder {
                    cron: Some(cron.clone()),
                    ..reminder
                })
            }
        }
    }
}

pub(super) fn periodic(
    grain: &GrainId,
    name: &str,
    start: SystemTime,
    period: Duration,
    missed_ticks: MissedTicks,
) -> Result<Reminder, Error> {
    let Ok(period_ms @ 1..) = i64::try_from(period.as_millis()) else {
        return Err(invalid(
            "a reminder's period must be from 1 to 2^63 - 1 milliseconds",
        ));
    };
    Ok(Reminder {
        period: Duration::from_millis(period_ms.unsigned_abs()),
        ..starting(grain, name, start, missed_ticks)?
    })
}

fn starting(
    grain: &GrainId,
    name: &str,
    start: SystemTime,
    missed_ticks: MissedTicks,
) -> Result<Reminder, Error> {
    if name.is_empty() {
        return Err(invalid("a reminder's name must not be empty"));
    }
    Ok(Reminder {
        grain: grain.clone(),
        name: name.to_owned(),
        start: stored_time("a reminder's start", start)?,
        period: Duration::ZERO,
        cron: None,
        missed_ticks,
        etag: match grain.mimics_shard_key() {
            true => Etag::fresh_for_plain_key(),
            false => Etag::fresh(),
        },
    })
}

fn invalid(message: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::InvalidValue, message)
}
