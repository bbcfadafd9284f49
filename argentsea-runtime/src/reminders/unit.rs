//! Reminders in a unit of work.

use std::any::Any;
use std::fmt;
use std::time::Duration;

use futures_util::future::BoxFuture;

use super::draft::Timing;
use super::reminder::Change;
use super::service::LocalServices;
use super::tenant::Notice;
use super::{Cron, MissedTicks, Reminder, ReminderTable, sql};
use crate::base::error::Error;
use crate::exec::{Link, Statement};
#[cfg(feature = "testing")]
use crate::memory::{Service, Tables};
use crate::notes::Announcement;
use crate::unit::{Outcome, Part, Place, Record, UnitOfWork};
use crate::{Client, GrainId};

/// Adds changes of one grain's reminders to a unit of work, from [`UnitOfWork::reminders`].
///
/// The methods are those of [`Reminders`](super::Reminders), but their errors surface at the
/// commit. A unit takes one change of each reminder.
///
/// ```
/// # use std::time::Duration;
/// # async fn run(client: argentsea::Client, cart: argentsea::GrainId) -> Result<(), argentsea::Error> {
/// let hour = Duration::from_secs(3600);
/// let mut work = client.unit_of_work();
/// work.reminders(&cart).register("expire", hour, hour);
/// work.commit().await
/// # }
/// ```
pub struct UnitReminders<'w, 'a> {
    work: &'w mut UnitOfWork<'a>,
    grain: GrainId,
    missed_ticks: MissedTicks,
}

impl<'a> UnitOfWork<'a> {
    /// A grain's reminders, to register or unregister with the rest of the unit.
    #[must_use]
    pub fn reminders(&mut self, grain: &GrainId) -> UnitReminders<'_, 'a> {
        UnitReminders {
            work: self,
            grain: grain.clone(),
            missed_ticks: MissedTicks::default(),
        }
    }
}

impl UnitReminders<'_, '_> {
    /// Those registered through the result treat missed ticks in this way.
    #[must_use]
    pub fn with_missed_ticks(self, missed_ticks: MissedTicks) -> Self {
        Self {
            missed_ticks,
            ..self
        }
    }

    /// Ticks after `delay`, counted from this call, and then every `period`, in place of any
    /// reminder of this name.
    pub fn register(&mut self, name: &str, delay: Duration, period: Duration) {
        self.write(Change::Register, name, Timing::Every { delay, period });
    }

    /// Like [`register`](Self::register), but an existing reminder keeps its schedule.
    pub fn ensure(&mut self, name: &str, delay: Duration, period: Duration) {
        self.write(Change::Ensure, name, Timing::Every { delay, period });
    }

    /// Ticks at the times of `cron`, in place of any reminder of this name.
    pub fn register_cron(&mut self, name: &str, cron: &Cron) {
        self.write(Change::Register, name, Timing::Cron(cron));
    }

    /// Like [`register_cron`](Self::register_cron), but an existing reminder keeps its schedule.
    pub fn ensure_cron(&mut self, name: &str, cron: &Cron) {
        self.write(Change::Ensure, name, Timing::Cron(cron));
    }

    /// Removes a reminder, unless it is gone already. If it has been registered again since, the
    /// unit fails with a [conflict](Error::is_conflict).
    pub fn unregister(&mut self, reminder: &Reminder) {
        let own = reminder.check_owner(&self.grain);
        self.add(Change::Unregister, own.map(|()| reminder.clone()));
    }

    fn write(&mut self, change: Change, name: &str, timing: Timing<'_>) {
        let new = timing.draft(self.work.client(), &self.grain, name, self.missed_ticks);
        self.add(change, new);
    }

    fn add(&mut self, change: Change, reminder: Result<Reminder, Error>) {
        let part = reminder.and_then(|it| ReminderPart::new(self.work.client(), change, it));
        self.work.add(part);
    }
}

pub(super) struct ReminderPart {
    client: Client,
    table: ReminderTable,
    pub place: Place,
    pub change: Change,
    pub reminder: Reminder,
    key: String,
    announcement: Option<Announcement>,
}

impl ReminderPart {
    pub fn new(client: &Client, change: Change, reminder: Reminder) -> Result<Self, Error> {
        let (table, config) = (client.reminder_table()?, client.config());
        let shard = table.locate(&reminder.grain, &reminder.name)?;
        Ok(Self {
            client: client.clone(),
            place: Place::of_shard(client, &config.cluster().reminder_shard_set, shard)?,
            table,
            change,
            // Neither can hold a NUL.
            key: format!("{}\0{}", reminder.grain, reminder.name),
            reminder,
            announcement: None,
        })
    }

    /// What a service on this client is to hear once the unit has committed.
    fn notice(&self) -> Notice {
        let Reminder { grain, name, .. } = &self.reminder;
        match self.change {
            Change::Register => Notice::Stored(self.reminder.clone()),
            Change::Ensure => Notice::ReloadGrain(grain.clone()),
            Change::Unregister => Notice::Removed((grain.clone(), name.clone())),
        }
    }
}

impl Part for ReminderPart {
    fn place(&self) -> Option<&Place> {
        Some(&self.place)
    }

    fn record(&self) -> Option<Record<'_>> {
        Some(Record {
            table: "orleans.reminder",
            key: &self.key,
        })
    }

    fn as_any(&self) -> Option<&dyn Any> {
        Some(self)
    }

    fn prepare<'p>(&'p mut self, _: &'p Place) -> BoxFuture<'p, Result<(), Error>> {
        Box::pin(async move {
            // A removal needs no note, since each tick begins with a read of its row.
            if self.change != Change::Unregister {
                self.announcement = Some(self.table.announce(&self.reminder).await?);
            }
            Ok(())
        })
    }

    fn statements(&self, link: &Link) -> Result<Vec<Statement<'_>>, Error> {
        let statement = sql::statement(link, self.table.service_id(), self.change, &self.reminder);
        Ok(vec![statement?])
    }

    #[cfg(feature = "testing")]
    fn service(&self) -> Service {
        Service::Reminders
    }

    #[cfg(feature = "testing")]
    fn check(&self, tables: &mut Tables<'_>) -> Result<(), Error> {
        match self.table.in_memory() {
            Some(table) => table.check(tables, self.change, &self.reminder),
            None => Ok(()),
        }
    }

    #[cfg(feature = "testing")]
    fn apply(&self, tables: &mut Tables<'_>) {
        if let Some(table) = self.table.in_memory() {
            table.apply(tables, self.change, &self.reminder);
        }
    }

    fn blame(&self, error: Error) -> Error {
        let Reminder { grain, name, .. } = &self.reminder;
        let error = error.with_record("reminder", format!("{grain}/{name}"));
        error.within(format_args!("the reminder `{name}`"))
    }

    fn finish<'f>(self: Box<Self>, outcome: Outcome<'f>) -> BoxFuture<'f, ()>
    where
        Self: 'f,
    {
        let (grain, error) = (&self.reminder.grain, outcome.err());
        let services = self.client.extensions.shared::<LocalServices>();
        match error {
            None => services.tell(grain, &self.notice()),
            Some(error) if error.may_have_committed() => {
                services.tell(grain, &Notice::ReloadGrain(grain.clone()));
            }
            Some(_) => {}
        }
        let announcement = self.announcement;
        Box::pin(async move {
            if let Some(announcement) = announcement {
                announcement.finish(error).await;
            }
        })
    }
}

impl fmt::Debug for UnitReminders<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "UnitReminders({})", self.grain)
    }
}
