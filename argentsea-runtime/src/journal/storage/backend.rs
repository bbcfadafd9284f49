//! The requests that the tables of journals take, in a database or in memory.

use uuid::Uuid;

use super::tables::{Chunk, ContentChange, Edit, Head, PropertiesChange};
use crate::backend::backend;
use crate::journal::JournalId;
use crate::unit::Place;

backend! {
    pub(super) enum Tables(super::sql::SqlTables, super::memory::MemoryTables);
    fn new(set: &str, shard: i16);

    async fn head(id: &JournalId) -> Head;
    /// The chunks that start in a range of positions, in order.
    async fn chunks(id: &JournalId, segment: Uuid, starts: std::ops::Range<i64>) -> Vec<Chunk>;
    async fn change(change: ContentChange<'_>, edit: Edit<'_>) -> ();
    async fn relabel(relabel: PropertiesChange<'_>) -> ();
    /// At least the ids at or below a prefix, in any order.
    async fn list(prefix: &str) -> Vec<String>;
}

impl Tables {
    pub fn place(&self) -> Place {
        match self {
            Self::Sql(tables) => tables.place(),
            #[cfg(feature = "testing")]
            Self::Memory(tables) => tables.place(),
        }
    }
}
