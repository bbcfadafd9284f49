//! A stored reminder, and its ticks.

use std::time::{Duration, SystemTime};

use super::Cron;
use crate::base::error::{Error, ErrorKind};
use crate::base::time::{later, since};
use crate::{Etag, GrainId};

/// What becomes of ticks that fell while no silo owned the reminder, or while its handler ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum MissedTicks {
    /// They are dropped.
    #[default]
    Skip,
    /// One late tick stands for them all. This costs a write for every tick.
    DeliverOne,
}

/// A stored reminder. It is also the handle by which to unregister this version of it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Reminder {
    /// Whose it is.
    pub grain: GrainId,
    /// Its name, which is unique within the grain.
    pub name: String,
    /// When its first tick falls.
    pub start: SystemTime,
    /// The time between ticks, or zero if it has a `cron`.
    pub period: Duration,
    /// Its schedule, if that goes by the calendar.
    pub cron: Option<Cron>,
    /// What becomes of missed ticks.
    pub missed_ticks: MissedTicks,
    /// Changes whenever the reminder is registered again.
    pub etag: Etag,
}

impl Reminder {
    pub(super) fn check_owner(&self, grain: &GrainId) -> Result<(), Error> {
        match self.grain == *grain {
            true => Ok(()),
            false => Err(Error::new(
                ErrorKind::Usage,
                "the reminder is another grain's",
            )),
        }
    }

    pub(super) fn replaced(&self) -> Error {
        let name = &self.name;
        let message = format_args!("the reminder `{name}` has been replaced since it was read");
        Error::new(ErrorKind::Conflict, message)
    }

    /// The last tick that falls at or before `time`.
    pub(super) fn last_tick(&self, time: SystemTime) -> Option<SystemTime> {
        let elapsed = time.duration_since(self.start).ok()?.as_nanos();
        if let Some(cron) = &self.cron {
            // The zone's rules may have changed since the start was worked out.
            return cron.last_until(time).max(Some(self.start));
        }
        let excess = elapsed.checked_rem(self.period.as_nanos())?;
        time.checked_sub(Duration::from_nanos_u128(excess))
    }

    /// The first tick that falls after `time`.
    pub(super) fn tick_after(&self, time: SystemTime) -> SystemTime {
        match &self.cron {
            _ if time < self.start => self.start,
            Some(cron) => (cron.next_after(time)).unwrap_or_else(|| later(time, Duration::MAX)),
            None => later(self.last_tick(time).unwrap_or(self.start), self.period),
        }
    }

    /// The tick that fell at `due`, and fires `now`.
    pub(super) fn tick(&self, due: SystemTime, now: SystemTime) -> Tick {
        let period = match self.cron {
            Some(_) => since(self.tick_after(due), due),
            None => self.period,
        };
        Tick {
            start: self.start,
            due,
            ..Tick::new(self.grain.clone(), &self.name, now, period)
        }
    }
}

/// What a unit of work does with a reminder.
#[cfg(feature = "storage")]
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Change {
    Register,
    Ensure,
    Unregister,
}

/// A reminder as the table has it.
#[derive(Clone)]
pub(super) struct Row {
    pub reminder: Reminder,
    /// When its last delivered tick fell. Kept only for [`MissedTicks::DeliverOne`].
    pub ticked_at: Option<SystemTime>,
}

/// What a read of a silo's ranges found.
pub(super) struct Changes {
    pub rows: Vec<Row>,
    /// Given as `since`, it selects what has changed after this read.
    pub cursor: SystemTime,
}

/// One firing of a reminder.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Tick {
    /// The grain to deliver it to.
    pub grain: GrainId,
    /// The reminder's name.
    pub name: String,
    /// When the reminder's first tick fell.
    pub start: SystemTime,
    /// The time between its ticks. With a [`Cron`], that from this tick to the next.
    pub period: Duration,
    /// When this tick fell: `start` and a whole number of periods, or a time of its [`Cron`].
    pub due: SystemTime,
    /// When it was fired.
    pub now: SystemTime,
}

impl Tick {
    /// The first tick of a reminder that starts `now`, for testing a grain without a service.
    pub fn new(grain: GrainId, name: &str, now: SystemTime, period: Duration) -> Self {
        Self {
            grain,
            name: name.to_owned(),
            start: now,
            period,
            due: now,
            now,
        }
    }
}
