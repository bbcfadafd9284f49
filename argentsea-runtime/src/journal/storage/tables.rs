//! The two tables of journals, in a database or in memory.
//!
//! A *head* says which *segment* of chunks is a journal's content, and how long it is. An append
//! adds a chunk at the end; a replacement starts a new segment. Each change draws a new *version*,
//! by which a retry knows its own commit. A deleted journal's head stays, as its tombstone.

use uuid::Uuid;

use super::{Metadata, Properties};
use crate::error::Error;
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
pub(super) struct Change<'a> {
    pub id: &'a JournalId,
    pub expected: Option<Uuid>,
    pub version: Uuid,
}

/// A conditional change of properties. With no expected etag, it creates the journal.
pub(super) struct Relabel<'a> {
    pub id: &'a JournalId,
    pub expected: Option<Uuid>,
    pub etag: Uuid,
    pub properties: &'a Properties,
}

#[derive(Clone, Debug)]
pub(super) enum Tables {
    Sql(super::sql::SqlTables),
    #[cfg(feature = "testing")]
    Memory(super::memory::MemoryTables),
}

macro_rules! requests {
    ($($(#[$doc:meta])* fn $name:ident($($argument:ident: $ty:ty),*) -> $reply:ty;)*) => {
        impl Tables {$(
            $(#[$doc])*
            pub async fn $name(&self, $($argument: $ty),*) -> Result<$reply, Error> {
                match self {
                    Self::Sql(tables) => tables.$name($($argument),*).await,
                    #[cfg(feature = "testing")]
                    Self::Memory(tables) => tables.$name($($argument),*).await,
                }
            }
        )*}
    };
}

requests! {
    fn head(id: &JournalId) -> Head;
    /// The chunks that start in a range of positions, in order.
    fn chunks(id: &JournalId, segment: Uuid, starts: std::ops::Range<i64>) -> Vec<Chunk>;
    fn append(change: Change<'_>, format: &str, bytes: &[u8]) -> ();
    fn replace(change: Change<'_>, format: &str, bytes: &[u8]) -> ();
    fn delete(change: Change<'_>) -> ();
    fn relabel(relabel: Relabel<'_>) -> ();
    /// At least the ids at or below a prefix, in any order.
    fn list(prefix: &str) -> Vec<String>;
}
