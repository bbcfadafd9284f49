//! A grain's own reminders.

use std::fmt;
use std::time::Duration;

use super::draft::Timing;
use super::service::LocalServices;
#[cfg(feature = "grain")]
use super::staged::StagedReminders;
use super::tenant::Notice;
use super::{Cron, MissedTicks, Reminder};
use crate::GrainId;
use crate::base::error::Error;
use crate::client::Client;

/// One grain's reminders, from its context or from [`Client::reminders`].
///
/// The silo that owns the grain follows a change within two seconds, whichever client made it.
#[derive(Clone)]
pub struct Reminders {
    client: Client,
    grain: GrainId,
    missed_ticks: MissedTicks,
    #[cfg(feature = "grain")]
    staging: Option<crate::unit::Staging>,
}

impl Client {
    /// The reminders of a grain.
    pub fn reminders(&self, grain: GrainId) -> Reminders {
        Reminders {
            client: self.clone(),
            grain,
            missed_ticks: MissedTicks::default(),
            #[cfg(feature = "grain")]
            staging: None,
        }
    }
}

#[cfg(feature = "grain")]
impl Reminders {
    /// The same, changed with the other writes of these turns.
    pub(crate) fn staged_in(self, staging: Option<crate::unit::Staging>) -> Self {
        Self { staging, ..self }
    }

    fn in_turn(&self) -> Option<StagedReminders<'_>> {
        Some(StagedReminders {
            staging: self.staging.as_ref().filter(|it| it.is_current())?,
            client: &self.client,
            grain: &self.grain,
        })
    }
}

impl Reminders {
    /// The same reminders. Those registered through the result treat missed ticks in this way.
    #[must_use]
    pub fn with_missed_ticks(&self, missed_ticks: MissedTicks) -> Self {
        Self {
            missed_ticks,
            ..self.clone()
        }
    }

    /// Ticks after `delay` and then every `period`, in place of any reminder of this name.
    ///
    /// The period must be at least `MinimumReminderPeriod`, by default a minute.
    pub async fn register(
        &self,
        name: &str,
        delay: Duration,
        period: Duration,
    ) -> Result<Reminder, Error> {
        self.write(name, Timing::Every { delay, period }, false)
            .await
    }

    /// Like [`register`](Self::register), but an existing reminder keeps its schedule.
    pub async fn ensure(
        &self,
        name: &str,
        delay: Duration,
        period: Duration,
    ) -> Result<Reminder, Error> {
        self.write(name, Timing::Every { delay, period }, true)
            .await
    }

    /// Ticks at the times of `cron`, in place of any reminder of this name.
    pub async fn register_cron(&self, name: &str, cron: &Cron) -> Result<Reminder, Error> {
        self.write(name, Timing::Cron(cron), false).await
    }

    /// Like [`register_cron`](Self::register_cron), but an existing reminder keeps its schedule.
    pub async fn ensure_cron(&self, name: &str, cron: &Cron) -> Result<Reminder, Error> {
        self.write(name, Timing::Cron(cron), true).await
    }

    async fn write(
        &self,
        name: &str,
        timing: Timing<'_>,
        keep_existing: bool,
    ) -> Result<Reminder, Error> {
        let new = timing.draft(&self.client, &self.grain, name, self.missed_ticks)?;
        #[cfg(feature = "grain")]
        if let Some(turn) = self.in_turn() {
            return Box::pin(turn.write(new, keep_existing)).await;
        }
        let table = self.client.reminder_table()?;
        let announcement = table.announce(&new).await?;
        let written = table.write(&new, keep_existing).await;
        match &written {
            Ok(stored) if stored.etag == new.etag => self.tell(Notice::Stored(new)),
            Ok(_) => {}
            Err(error) => self.recheck_after(error),
        }
        announcement.finish(written.as_ref().err()).await;
        written
    }

    /// The reminder of this name, if there is one.
    pub async fn get(&self, name: &str) -> Result<Option<Reminder>, Error> {
        #[cfg(feature = "grain")]
        if let Some(turn) = self.in_turn() {
            return Box::pin(turn.get(name)).await;
        }
        let table = self.client.reminder_table()?;
        table.read_row(&self.grain, name).await
    }

    /// All of them, in order of name.
    pub async fn list(&self) -> Result<Vec<Reminder>, Error> {
        #[cfg(feature = "grain")]
        if let Some(turn) = self.in_turn() {
            return Box::pin(turn.list()).await;
        }
        self.client.reminder_table()?.read_grain(&self.grain).await
    }

    /// Removes a reminder, after which no tick of it begins on any silo.
    ///
    /// It succeeds if the reminder is gone already, and fails with a
    /// [conflict](Error::is_conflict) if it has been registered again since.
    pub async fn unregister(&self, reminder: &Reminder) -> Result<(), Error> {
        let Reminder { name, etag, .. } = reminder;
        reminder.check_owner(&self.grain)?;
        #[cfg(feature = "grain")]
        if let Some(turn) = self.in_turn() {
            return Box::pin(turn.unregister(reminder)).await;
        }
        let table = self.client.reminder_table()?;
        let removed = table.remove(&self.grain, name, *etag).await;
        let removed = removed.inspect_err(|error| self.recheck_after(error))?;
        if !removed && table.read_row(&self.grain, name).await?.is_some() {
            return Err(reminder.replaced());
        }
        self.tell(Notice::Removed((self.grain.clone(), name.clone())));
        Ok(())
    }

    fn recheck_after(&self, error: &Error) {
        if error.may_have_committed() {
            self.tell(Notice::ReloadGrain(self.grain.clone()));
        }
    }

    fn tell(&self, notice: Notice) {
        let services = self.client.extensions.shared::<LocalServices>();
        services.tell(&self.grain, &notice);
    }
}

impl fmt::Debug for Reminders {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Reminders({})", self.grain)
    }
}
