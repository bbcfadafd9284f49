//! The tables of journals in a [`Memory`].

use std::collections::BTreeMap;
use std::ops::Range;

use uuid::Uuid;

use super::tables::{Chunk, ContentChange, Edit, Head, PropertiesChange};
use super::{Metadata, Properties};
use crate::base::error::Error;
use crate::journal::JournalId;
use crate::memory::{Memory, Service};
use crate::unit::Place;

#[derive(Clone, Debug)]
pub(super) struct MemoryTables {
    memory: Memory,
    set: String,
    shard: i16,
}

#[derive(Default)]
pub(super) struct Stored {
    head: Head,
    content: Vec<u8>,
}

type Table = BTreeMap<JournalId, Stored>;

impl MemoryTables {
    pub fn new(memory: &Memory, set: &str, shard: i16) -> Self {
        Self {
            memory: memory.clone(),
            set: set.to_owned(),
            shard,
        }
    }

    async fn read<R>(&self, read: impl FnOnce(&Table) -> R) -> Result<R, Error> {
        let read = |table: &Table| Ok(read(table));
        self.memory.check_shard(&self.set, self.shard)?;
        (self.memory.read(Service::Journal, Some(self.shard), read)).await
    }

    async fn write(
        &self,
        write: impl FnOnce(&mut Table) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.memory.check_shard(&self.set, self.shard)?;
        (self.memory.write(Service::Journal, Some(self.shard), write)).await
    }

    pub fn place(&self) -> Place {
        Place::in_memory(&self.memory, &self.set, Some(self.shard))
    }

    pub async fn head(&self, id: &JournalId) -> Result<Head, Error> {
        let head = |table: &Table| table.get(id).map(|stored| stored.head.clone());
        Ok(self.read(head).await?.unwrap_or_default())
    }

    pub async fn chunks(
        &self,
        id: &JournalId,
        segment: Uuid,
        starts: Range<i64>,
    ) -> Result<Vec<Chunk>, Error> {
        let chunk = |table: &Table| {
            let stored = (table.get(id)).filter(|stored| stored.head.segment == Some(segment))?;
            let bytes = (stored.content).get(starts.start as usize..starts.end as usize)?;
            Some(Chunk {
                start_at: starts.start,
                bytes: bytes.to_vec(),
            })
        };
        self.read(chunk).await.map(Vec::from_iter)
    }

    pub async fn change(&self, change: ContentChange<'_>, edit: Edit<'_>) -> Result<(), Error> {
        let write = |table: &mut Table| check(table, change).map(|()| apply(table, change, edit));
        self.write(write).await
    }

    pub async fn relabel(&self, relabel: PropertiesChange<'_>) -> Result<(), Error> {
        let expected = relabel.expected.map(|etag| etag.to_string());
        self.write(|table| {
            let head = &mut table.entry(relabel.id.clone()).or_default().head;
            if head.metadata.as_ref().map(Metadata::etag) != expected.as_deref() {
                return Err(changed());
            }
            let format = head.metadata.as_ref().and_then(Metadata::format);
            let (etag, properties) = (relabel.etag.to_string(), relabel.properties.clone());
            head.metadata = Some(Metadata::new(format.map(Into::into), etag, properties));
            Ok(())
        })
        .await
    }

    pub async fn list(&self, _: &str) -> Result<Vec<String>, Error> {
        self.read(|table| {
            let existing = (table.iter()).filter(|(_, stored)| stored.head.metadata.is_some());
            existing.map(|(id, _)| id.to_string()).collect()
        })
        .await
    }
}

fn changed() -> Error {
    Error::conflict("the journal has changed since it was read")
}

pub(super) fn check(table: &Table, change: ContentChange<'_>) -> Result<(), Error> {
    let version = table.get(change.id).and_then(|stored| stored.head.version);
    (version == change.expected)
        .then_some(())
        .ok_or_else(changed)
}

pub(super) fn apply(table: &mut Table, change: ContentChange<'_>, edit: Edit<'_>) {
    let Stored { head, content } = table.entry(change.id.clone()).or_default();
    match edit {
        Edit::Append(format, bytes) => {
            content.extend_from_slice(bytes);
            head.segment.get_or_insert(change.version);
            head.appends += 1;
            if head.metadata.as_ref().and_then(Metadata::format).is_none() {
                set_format(head, format, change.version);
            }
        }
        Edit::Replace(format, bytes) => {
            *content = bytes.to_vec();
            head.segment = Some(change.version);
            (head.snapshot_length, head.appends) = (bytes.len() as i64, 0);
            set_format(head, format, change.version);
        }
        Edit::Delete => (*head, *content) = Default::default(),
    }
    head.version = Some(change.version);
    head.length = content.len() as i64;
}

fn set_format(head: &mut Head, format: &str, first_etag: Uuid) {
    let (etag, properties) = match &head.metadata {
        Some(metadata) => (metadata.etag().into(), metadata.properties().clone()),
        None => (first_etag.to_string(), Properties::new()),
    };
    head.metadata = Some(Metadata::new(Some(format.into()), etag, properties));
}
