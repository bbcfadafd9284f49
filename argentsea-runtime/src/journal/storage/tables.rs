//! The two tables of journals, in a database or in memory.
//!
//! A *head* says which *segment* of chunks is a journal's content, and how long it is. An append
//! adds a chunk at the end; a replacement starts a new segment. Each change draws a new *version*,
//! by which a retry knows its own commit. A deleted journal's head stays, as its tombstone.

use uuid::Uuid;

use super::{Metadata, Properties};
use crate::journal::JournalId;

#[derive(Clone, Default)]
pub(super) struct Head {
    pub version: Option<Uuid>,
    /// `None` while there is no content.
    pub segment: Option<Uuid>,
    pub length: i64,
    pub snapshot_length: i64,
    pub appends: i64,
    /// `None` if the journal does not exist.
    pub metadata: Option<Metadata>,
}

#[derive(crate::Model)]
pub(super) struct Chunk {
    pub start_at: i64,
    pub bytes: Vec<u8>,
}

/// A conditional change of content.
#[derive(Clone, Copy)]
pub(super) struct ContentChange<'a> {
    pub id: &'a JournalId,
    pub expected: Option<Uuid>,
    pub version: Uuid,
}

/// What a change does to the content, with the format and the bytes that it stores.
#[derive(Clone, Copy)]
pub(in crate::journal) enum Edit<'a> {
    Append(&'a str, &'a [u8]),
    Replace(&'a str, &'a [u8]),
    Delete,
}

/// A conditional change of properties. With no expected etag, it creates the journal.
pub(super) struct PropertiesChange<'a> {
    pub id: &'a JournalId,
    pub expected: Option<Uuid>,
    pub etag: Uuid,
    pub properties: &'a Properties,
}
