//! The reminder routines of one tenant, in memory.

use std::collections::HashMap;
use std::time::SystemTime;

use super::Reminder;
use super::reminder::Row;
use crate::{Error, Etag, GrainId};

/// By service, grain and name.
#[derive(Default)]
pub(super) struct Rows(HashMap<String, HashMap<GrainId, HashMap<String, Row>>>);

impl Rows {
    pub fn write(&mut self, service: &str, new: &Reminder, keep_existing: bool) -> Reminder {
        let grains = self.0.entry(service.to_owned()).or_default();
        let named = grains.entry(new.grain.clone()).or_default();
        if let Some(row) = named.get(&new.name).filter(|_| keep_existing) {
            return row.reminder.clone();
        }
        let row = Row {
            reminder: new.clone(),
            ticked_at: None,
        };
        named.insert(new.name.clone(), row);
        new.clone()
    }

    pub fn remove(&mut self, service: &str, grain: &GrainId, name: &str, etag: Etag) -> bool {
        let matches = |row: &Row| row.reminder.etag == etag;
        self.named(service, grain)
            .filter(|named| named.get(name).is_some_and(matches))
            .is_some_and(|named| named.remove(name).is_some())
    }

    pub fn ticked(&mut self, service: &str, of: &Reminder, due: SystemTime) -> Result<(), Error> {
        let row = (self.named(service, &of.grain)).and_then(|named| named.get_mut(&of.name));
        if let Some(row) = row.filter(|row| row.reminder.etag == of.etag) {
            row.ticked_at = row.ticked_at.max(Some(due));
        }
        Ok(())
    }

    pub fn clear(&mut self, service: &str) -> Result<(), Error> {
        self.0.remove(service);
        Ok(())
    }

    pub fn of_grain(&self, service: &str, grain: &GrainId, only_name: Option<&str>) -> Vec<Row> {
        let named = self.0.get(service).and_then(|grains| grains.get(grain));
        let is_wanted = |row: &&Row| only_name.is_none_or(|name| name == row.reminder.name);
        let rows = named.into_iter().flat_map(HashMap::values);
        rows.filter(is_wanted).cloned().collect()
    }

    pub fn of_service(&self, service: &str) -> impl Iterator<Item = &Row> {
        let grains = self.0.get(service).into_iter().flat_map(HashMap::values);
        grains.flat_map(HashMap::values)
    }

    fn named(&mut self, service: &str, grain: &GrainId) -> Option<&mut HashMap<String, Row>> {
        self.0.get_mut(service)?.get_mut(grain)
    }
}
