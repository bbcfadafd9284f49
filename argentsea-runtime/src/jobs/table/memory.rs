//! The table of jobs in a [`Memory`].

use std::collections::BTreeMap;
use std::time::{SystemTime, UNIX_EPOCH};

use uuid::Uuid;

use super::row::{Change, Edit, Reservation, Reserved, Row, Status, Summary};
use crate::base::error::Error;
use crate::memory::{Memory, Service, Tables};

#[derive(Clone, Debug)]
pub struct MemoryTable {
    memory: Memory,
    set: String,
    service_id: String,
    tenant: i16,
}

struct Entry {
    service_id: String,
    status: Status,
    shard: Option<String>,
    row: Row,
}

#[derive(Default)]
struct Entries(BTreeMap<Uuid, Entry>);

impl MemoryTable {
    pub fn new(memory: &Memory, set: &str, service_id: &str, tenant: i16) -> Self {
        Self {
            memory: memory.clone(),
            set: set.to_owned(),
            service_id: service_id.to_owned(),
            tenant,
        }
    }

    async fn read<R>(&self, read: impl FnOnce(&Entries, &str) -> R) -> Result<R, Error> {
        let read = |entries: &Entries| Ok(read(entries, &self.service_id));
        self.memory.check_shard(&self.set, self.tenant)?;
        (self.memory.read(Service::Journal, Some(self.tenant), read)).await
    }

    async fn write<R>(&self, write: impl FnOnce(&mut Entries, &str) -> R) -> Result<R, Error> {
        let write = |entries: &mut Entries| Ok(write(entries, &self.service_id));
        self.memory.check_shard(&self.set, self.tenant)?;
        (self
            .memory
            .write(Service::Journal, Some(self.tenant), write))
        .await
    }

    pub async fn summary(&self) -> Result<Summary, Error> {
        self.read(|entries, service_id| Summary {
            next_at: entries.next_at(service_id),
            failed: entries.with(service_id, Status::Failed).count() as u64,
            poisoned: entries.with(service_id, Status::Poisoned).count() as u64,
        })
        .await
    }

    pub async fn list(&self, status: Status, limit: usize) -> Result<Vec<Row>, Error> {
        (self.read(|entries, service_id| earliest(entries.with(service_id, status), limit))).await
    }

    pub async fn cancel(&self, id: Uuid, is_in_old_shard: bool) -> Result<bool, Error> {
        (self.write(|entries, service_id| entries.cancel(service_id, id, is_in_old_shard))).await
    }

    pub async fn retry(&self, id: Uuid, at: SystemTime) -> Result<bool, Error> {
        self.write(|entries, service_id| {
            let entry = entries.0.get_mut(&id).filter(|entry| {
                entry.service_id == service_id
                    && matches!(entry.status, Status::Failed | Status::Poisoned)
            });
            let revived = entry.map(|entry| (entry.status, entry.row.at) = (Status::Waiting, at));
            revived.is_some()
        })
        .await
    }

    pub async fn reserve(&self, reservation: &Reservation) -> Result<Reserved, Error> {
        self.write(|entries, service_id| {
            let waiting = entries.with(service_id, Status::Waiting);
            let due = waiting.filter(|row| row.at <= reservation.due_by);
            let rows = earliest(due, reservation.limit);
            for row in &rows {
                entries.0.entry(row.id).and_modify(|entry| {
                    entry.shard = Some(reservation.shard.clone());
                    entry.row.at = reservation.until;
                });
            }
            let next_at = entries.next_at(service_id);
            Reserved { rows, next_at }
        })
        .await
    }
}

impl Edit {
    pub fn check(&self, tables: &mut Tables<'_>) -> Result<(), Error> {
        let Self::Change { shard, changes } = self else {
            return Ok(());
        };
        let entries = tables.get::<Entries>();
        let mut starts = (changes.iter()).filter(|change| change.status == Some(Status::Running));
        match starts.all(|change| entries.held_by(shard, change.id).is_some()) {
            true => Ok(()),
            false => Err(Error::conflict("a job is no longer reserved")),
        }
    }

    pub fn apply(&self, tables: &mut Tables<'_>, service_id: &str) {
        let entries = tables.get::<Entries>();
        match self {
            Self::Add(row) => match entries.0.get(&row.id).map(|entry| entry.status) {
                None => entries.insert(service_id, Status::Waiting, row.clone()),
                Some(Status::Cancelled) => drop(entries.0.remove(&row.id)),
                Some(_) => {}
            },
            Self::Cancel {
                id,
                is_in_old_shard,
            } => _ = entries.cancel(service_id, *id, *is_in_old_shard),
            Self::Change { shard, changes } => {
                for change in changes {
                    entries.change(shard, change);
                }
            }
        }
    }
}

fn earliest<'a>(rows: impl Iterator<Item = &'a Row>, limit: usize) -> Vec<Row> {
    let mut rows = Vec::from_iter(rows);
    rows.sort_by_key(|row| row.at);
    rows.into_iter().take(limit).cloned().collect()
}

impl Entries {
    fn with(&self, service_id: &str, status: Status) -> impl Iterator<Item = &Row> {
        let is_wanted = move |it: &&Entry| it.status == status && it.service_id == service_id;
        self.0.values().filter(is_wanted).map(|entry| &entry.row)
    }

    fn next_at(&self, service_id: &str) -> Option<SystemTime> {
        let waiting = self.with(service_id, Status::Waiting);
        waiting.map(|row| row.at).min()
    }

    fn insert(&mut self, service_id: &str, status: Status, row: Row) {
        let entry = Entry {
            service_id: service_id.to_owned(),
            status,
            shard: None,
            row,
        };
        self.0.insert(entry.row.id, entry);
    }

    fn cancel(&mut self, service_id: &str, id: Uuid, is_in_old_shard: bool) -> bool {
        match self.0.get(&id) {
            Some(entry) if entry.service_id == service_id && entry.status != Status::Cancelled => {
                self.0.remove(&id);
            }
            None if is_in_old_shard => {
                let (at, job) = (UNIX_EPOCH, String::new());
                self.insert(service_id, Status::Cancelled, Row { id, at, job });
            }
            _ => return false,
        }
        true
    }

    fn held_by(&mut self, shard: &str, id: Uuid) -> Option<&mut Entry> {
        (self.0.get_mut(&id)).filter(|entry| entry.shard.as_deref() == Some(shard))
    }

    fn change(&mut self, shard: &str, change: &Change) {
        match (self.held_by(shard, change.id), change.status) {
            (None, _) => {}
            (Some(_), None) => drop(self.0.remove(&change.id)),
            (Some(entry), Some(status)) => {
                (entry.status, entry.row.at) = (status, change.at);
                entry.shard.take_if(|_| status != Status::Running);
                if let Some(job) = &change.job {
                    entry.row.job.clone_from(job);
                }
            }
        }
    }
}
