//! The built-in providers' handle to one journal.

use uuid::Uuid;

use super::backend::Tables;
use super::tables::{ContentChange, Edit, Head};
use super::{JournalHandle, JournalReader, StorageFuture};
use crate::base::error::Error;
use crate::journal::JournalId;
use crate::storage::seen_at::SeenAt;
use crate::unit::Place;

/// How much of a journal one request reads, give or take its last chunk.
const PAGE: i64 = 1 << 20;

/// How many appends and bytes may follow a snapshot before the next.
#[derive(Clone, Copy, Debug)]
pub(super) struct Compaction {
    pub appends: u64,
    pub bytes: u64,
}

impl Default for Compaction {
    fn default() -> Self {
        Self {
            appends: 1_000,
            bytes: 4 << 20,
        }
    }
}

#[derive(Clone)]
pub(in crate::journal) struct Handle {
    pub(super) tables: Tables,
    compaction: Compaction,
    pub(super) id: JournalId,
    /// The journal's head as this handle last read or changed it.
    head: Option<Head>,
    pub(super) seen: SeenAt,
}

impl Handle {
    pub(super) fn new(tables: Tables, compaction: Compaction, id: JournalId) -> Self {
        let head = None;
        Self {
            tables,
            compaction,
            id,
            head,
            seen: SeenAt::now(),
        }
    }

    pub fn place(&self) -> Place {
        self.tables.place()
    }

    pub async fn is_current(&self) -> Result<bool, Error> {
        let stored = self.tables.head(&self.id).await?.version;
        Ok(self.head.as_ref().is_some_and(|own| own.version == stored))
    }

    pub fn id(&self) -> &JournalId {
        &self.id
    }

    async fn read(&mut self, reader: &mut dyn JournalReader) -> Result<(), Error> {
        let tables = &self.tables;
        let mut head = tables.head(&self.id).await?;
        if let Some(metadata) = head.metadata.take() {
            reader.metadata(&metadata)?;
        }
        // Chunks never change, so whatever is appended meanwhile, this is the content of one moment.
        let mut position = 0;
        while let Some(segment) = head.segment.filter(|_| position < head.length) {
            let starts = position..head.length.min(position.saturating_add(PAGE));
            for chunk in tables.chunks(&self.id, segment, starts.clone()).await? {
                if chunk.start_at != position {
                    break;
                }
                reader.chunk(&chunk.bytes)?;
                position += chunk.bytes.len() as i64;
            }
            if position < starts.end || position > head.length {
                return Err(match tables.head(&self.id).await?.segment == head.segment {
                    true => Error::corrupt(format_args!(
                        "its chunks do not add up to {} bytes: they break off at byte {position}",
                        head.length
                    )),
                    false => Error::conflict("it was compacted or deleted while it was being read"),
                });
            }
        }
        (self.head, self.seen) = (Some(head), SeenAt::now());
        Ok(())
    }

    /// The head to change, and the version to give it.
    pub(super) async fn prepare(&mut self) -> Result<(Head, Uuid), Error> {
        let head = match &self.head {
            Some(head) => head.clone(),
            // A deleted journal has a version too.
            None => {
                self.seen = SeenAt::now();
                self.tables.head(&self.id).await?
            }
        };
        if self.head.is_none() && head.segment.is_some() {
            return Err(Error::conflict("the journal has content that was not read"));
        }
        if head.version.is_none() {
            self.seen.vouch_for_absence()?;
        }
        self.head = Some(head.clone());
        Ok((head, Uuid::new_v4()))
    }

    async fn change(&mut self, edit: Edit<'_>) -> Result<(), Error> {
        let (head, version) = self.prepare().await?;
        let mut change = ContentChange {
            id: &self.id,
            expected: head.version,
            version,
        };
        while let Err(error) = self.tables.change(change, edit).await {
            // The tombstone that it expects may have been purged since.
            let expects_tombstone = change.expected.take().is_some() && head.segment.is_none();
            if !expects_tombstone
                || !self.seen.may_retry(&error)
                || !(self.tables.head(&self.id).await).is_ok_and(|now| now.version.is_none())
            {
                return Err(error);
            }
        }
        self.advance(head, version, edit);
        Ok(())
    }

    /// Takes note of a change that has committed.
    pub(super) fn advance(&mut self, before: Head, version: Uuid, edit: Edit<'_>) {
        let version = Some(version);
        self.seen = SeenAt::now();
        self.head = Some(match edit {
            Edit::Append(_, bytes) => Head {
                version,
                segment: before.segment.or(version),
                length: before.length + bytes.len() as i64,
                appends: before.appends + 1,
                ..before
            },
            Edit::Replace(_, bytes) => Head {
                version,
                segment: version,
                length: bytes.len() as i64,
                snapshot_length: bytes.len() as i64,
                ..Head::default()
            },
            Edit::Delete => Head {
                version,
                ..Head::default()
            },
        });
    }
}

impl JournalHandle for Handle {
    fn read<'a>(&'a mut self, reader: &'a mut dyn JournalReader) -> StorageFuture<'a, ()> {
        Box::pin(self.read(reader))
    }

    fn append<'a>(&'a mut self, format: &'a str, bytes: &'a [u8]) -> StorageFuture<'a, ()> {
        Box::pin(self.change(Edit::Append(format, bytes)))
    }

    fn replace<'a>(&'a mut self, format: &'a str, bytes: &'a [u8]) -> StorageFuture<'a, ()> {
        Box::pin(self.change(Edit::Replace(format, bytes)))
    }

    fn delete(&mut self) -> StorageFuture<'_, ()> {
        Box::pin(self.change(Edit::Delete))
    }

    fn wants_compaction(&self) -> bool {
        self.head.as_ref().is_some_and(|head| {
            let appended = head.length - head.snapshot_length;
            let is_past = |count: i64, threshold| count.unsigned_abs() >= threshold;
            // Waiting for as much as the last snapshot keeps the cost of compaction linear.
            appended > head.snapshot_length
                && (is_past(head.appends, self.compaction.appends)
                    || is_past(appended, self.compaction.bytes))
        })
    }
}
