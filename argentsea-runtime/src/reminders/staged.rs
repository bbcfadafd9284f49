//! A grain's reminders as a silo's turn sees them: the stored ones, and its own changes over those.

use std::collections::BTreeMap;

use super::Reminder;
use super::reminder::Change;
use super::unit::ReminderPart;
use crate::base::error::Error;
use crate::unit::{self, Part, Staging};
use crate::{Client, GrainId};

pub(super) struct StagedReminders<'r> {
    pub staging: &'r Staging,
    pub client: &'r Client,
    pub grain: &'r GrainId,
}

impl StagedReminders<'_> {
    pub async fn get(&self, name: &str) -> Result<Option<Reminder>, Error> {
        Ok(self.with_changes(self.stored(name).await?).remove(name))
    }

    pub async fn list(&self) -> Result<Vec<Reminder>, Error> {
        let stored = self.client.reminder_table()?.read_grain(self.grain).await?;
        Ok(self.with_changes(stored).into_values().collect())
    }

    pub async fn write(&self, new: Reminder, keep_existing: bool) -> Result<Reminder, Error> {
        let mut change = Change::Register;
        if keep_existing {
            let stored = self.stored(&new.name).await?;
            if stored.is_none() {
                change = Change::Ensure;
            }
            if let Some(existing) = self.with_changes(stored).remove(&new.name) {
                return Ok(existing);
            }
        }
        let part = self.drop_earlier(change, new.clone())?;
        self.add(part);
        Ok(new)
    }

    pub async fn unregister(&self, reminder: &Reminder) -> Result<(), Error> {
        let stored = self.stored(&reminder.name).await?;
        match self.with_changes(stored.clone()).get(&reminder.name) {
            None => return Ok(()),
            Some(present) if present.etag != reminder.etag => return Err(reminder.replaced()),
            Some(_) => {}
        }
        let is_stored = stored.is_some();
        let removed = stored.unwrap_or_else(|| reminder.clone());
        let part = self.drop_earlier(Change::Unregister, removed)?;
        if is_stored {
            self.add(part);
        }
        Ok(())
    }

    async fn stored(&self, name: &str) -> Result<Option<Reminder>, Error> {
        let table = self.client.reminder_table()?;
        table.read_row(self.grain, name).await
    }

    fn with_changes(
        &self,
        stored: impl IntoIterator<Item = Reminder>,
    ) -> BTreeMap<String, Reminder> {
        let mut all = BTreeMap::from_iter(stored.into_iter().map(|it| (it.name.clone(), it)));
        self.staging.each_part(|part: &ReminderPart| {
            let (name, reminder) = (part.reminder.name.clone(), part.reminder.clone());
            match part.change {
                _ if reminder.grain != *self.grain => {}
                Change::Register => _ = all.insert(name, reminder),
                Change::Ensure => _ = all.entry(name).or_insert(reminder),
                Change::Unregister => _ = all.remove(&name),
            }
        });
        all
    }

    /// Makes a part, and drops the turn's earlier change of that reminder. A unit takes only one.
    fn drop_earlier(&self, change: Change, reminder: Reminder) -> Result<ReminderPart, Error> {
        self.staging.admit()?;
        let part = ReminderPart::new(self.client, change, reminder)?;
        if let Some(record) = part.record() {
            self.staging.remove_record(record);
        }
        Ok(part)
    }

    fn add(&self, part: ReminderPart) {
        (self.staging).add(part.place.clone(), unit::Change::Part(Box::new(part)));
    }
}
