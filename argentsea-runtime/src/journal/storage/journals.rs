//! The built-in providers.

use uuid::Uuid;

use super::handle::Handle;
use super::metadata::check_names;
use super::sql::SqlTables;
use super::tables::{Relabel, Tables};
use super::{JournalHandle, JournalStorage, Metadata, MetadataUpdate, Properties, StorageFuture};
use crate::client::Client;
use crate::error::Error;
use crate::journal::JournalId;

/// The journals of one tenant: on PostgreSQL, on SQL Server or in memory, as its client is.
#[derive(Clone, Debug)]
pub struct Journals {
    pub(super) tables: Tables,
    pub(super) compaction: Compaction,
}

/// How much may follow a snapshot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Compaction {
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

impl Client {
    /// The journals in a shard of the cluster's shard set.
    pub fn journals(&self, shard: i16) -> Result<Journals, Error> {
        let compaction = self.journal_compaction();
        #[cfg(feature = "testing")]
        if let Some(memory) = self.memory().cloned() {
            let tables = Tables::Memory(super::memory::MemoryTables { memory, shard });
            return Ok(Journals { tables, compaction });
        }
        let shards = self.shard_set(&self.config().cluster().shard_set)?;
        let tables = Tables::Sql(SqlTables(shards.shard(shard)?.writer()));
        Ok(Journals { tables, compaction })
    }
}

impl Journals {
    /// Asks for a compaction once so many appends, or so many bytes, follow the last snapshot; but
    /// never before they outweigh that snapshot. The defaults are 1,000 and 4 MiB.
    #[must_use]
    pub fn compact_after(self, appends: u64, bytes: u64) -> Self {
        Self {
            compaction: Compaction { appends, bytes },
            ..self
        }
    }

    /// The new etag, or `None` if the journal did not have the expected one.
    async fn relabel(
        &self,
        id: &JournalId,
        expected: Option<Uuid>,
        properties: &Properties,
    ) -> Result<Option<Uuid>, Error> {
        let etag = Uuid::new_v4();
        let relabel = Relabel {
            id,
            expected,
            etag,
            properties,
        };
        match self.tables.relabel(relabel).await {
            Err(error) if error.is_conflict() => Ok(None),
            outcome => outcome.map(|()| Some(etag)),
        }
    }
}

impl JournalStorage for Journals {
    fn open(&self, id: &JournalId) -> Box<dyn JournalHandle> {
        Box::new(Handle::new(self.clone(), id.clone()))
    }

    fn get_metadata<'a>(&'a self, id: &'a JournalId) -> StorageFuture<'a, Option<Metadata>> {
        Box::pin(async move { Ok(self.tables.head(id).await?.metadata) })
    }

    fn create_if_absent<'a>(
        &'a self,
        id: &'a JournalId,
        properties: &'a Properties,
    ) -> StorageFuture<'a, bool> {
        Box::pin(async move {
            check_names(properties.keys())?;
            Ok(self.relabel(id, None, properties).await?.is_some())
        })
    }

    fn update_metadata<'a>(
        &'a self,
        id: &'a JournalId,
        update: &'a MetadataUpdate,
    ) -> StorageFuture<'a, Option<Metadata>> {
        Box::pin(async move {
            // Each further round means that another update has succeeded.
            loop {
                let current = self.get_metadata(id).await?;
                let (Some(properties), Some(current)) = (update.apply(current.as_ref())?, current)
                else {
                    return Ok(None);
                };
                let expected = current.etag().parse().map_err(Error::corrupt)?;
                if let Some(etag) = self.relabel(id, Some(expected), &properties).await? {
                    let format = current.format().map(Into::into);
                    return Ok(Some(Metadata::new(format, etag.to_string(), properties)));
                }
            }
        })
    }

    fn list<'a>(&'a self, prefix: Option<&'a JournalId>) -> StorageFuture<'a, Vec<JournalId>> {
        Box::pin(async move {
            let found = self.tables.list(prefix.map_or("", JournalId::as_str));
            let ids = found.await?.into_iter().map(JournalId::new);
            let mut ids = ids.collect::<Result<Vec<_>, _>>()?;
            ids.retain(|id| prefix.is_none_or(|prefix| id.starts_with(prefix)));
            ids.sort_unstable();
            Ok(ids)
        })
    }
}
