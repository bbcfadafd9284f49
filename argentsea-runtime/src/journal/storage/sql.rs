//! The tables of journals in a tenant's database, through the shipped routines.
//!
//! Every call goes to the write endpoint, since a replica may lack acknowledged writes.

use std::ops::Range;

use argentsea_catalog::Fill;
use uuid::Uuid;

use super::Metadata;
use super::tables::{Chunk, ContentChange, Edit, Head, PropertiesChange};
use crate::backend::Purger;
use crate::base::error::{Error, Reach};
use crate::exec::{Link, Statement};
use crate::journal::JournalId;
use crate::unit::{Place, statement};
use crate::{Call, Endpoint, Model, Tenant};

/// A snapshot is sent in parts of this size, so neither a value's limit nor a time-out bounds it.
const PART: usize = 4 << 20;

#[derive(Clone, Debug)]
pub(super) struct SqlTables(Endpoint<Tenant>, Purger);

impl SqlTables {
    pub fn new(client: &crate::Client, set: &str, shard: i16) -> Result<Self, Error> {
        let writer = client.shard_set(set)?.shard(shard)?.writer();
        Ok(Self(writer, Purger::new(client)))
    }

    pub async fn head(&self, id: &JournalId) -> Result<Head, Error> {
        let journal_id = id.as_str();
        let Some(row) = self.0.query(&ReadHead { journal_id }).await? else {
            return Ok(Head::default());
        };
        let properties = serde_json::from_str(row.properties.as_deref().unwrap_or("{}"))
            .map_err(|_| Error::corrupt("the properties are not a JSON object of strings"))?;
        Ok(Head {
            version: row.version,
            segment: row.segment,
            length: row.content_length,
            snapshot_length: row.snapshot_length,
            appends: row.appends,
            metadata: (row.etag)
                .map(|etag| Metadata::new(row.format, etag.to_string(), properties)),
        })
    }

    pub async fn chunks(
        &self,
        id: &JournalId,
        segment: Uuid,
        starts: Range<i64>,
    ) -> Result<Vec<Chunk>, Error> {
        let read = ReadChunks {
            journal_id: id.as_str(),
            segment,
            from_byte: starts.start,
            before_byte: starts.end,
        };
        self.0.query(&read).await
    }

    pub async fn change(&self, change: ContentChange<'_>, edit: Edit<'_>) -> Result<(), Error> {
        match edit {
            Edit::Append(format, bytes) => {
                let append = Append::new(change, format, bytes);
                let (id, fills) = (append.journal_id, &Appends::FILLS);
                (self.0.execute_batchable::<_, Appends>(&append, id, fills)).await?;
            }
            Edit::Replace(format, bytes) => {
                let (stages, replace) = Replace::in_parts(change, format, bytes);
                for stage in stages {
                    // Staging a part does not change the journal, so a failure here has committed nothing.
                    let staged = self.0.execute(&stage).await;
                    staged.map_err(|error| error.with_reach(Reach::Undone))?;
                }
                self.0.execute(&replace).await?;
            }
            Edit::Delete => self.0.execute(&Delete::new(change)).await?,
        }
        self.purge_if_due();
        Ok(())
    }

    pub fn purge_if_due(&self) {
        self.1.after_write::<PurgeJournals>(&self.0.link);
    }

    pub fn place(&self) -> Place {
        Place::Sql(self.0.link.clone())
    }

    pub async fn relabel(&self, relabel: PropertiesChange<'_>) -> Result<(), Error> {
        let set = SetProperties {
            journal_id: relabel.id.as_str(),
            expected_etag: relabel.expected,
            new_etag: relabel.etag,
            properties: &serde_json::to_string(relabel.properties).map_err(Error::other)?,
        };
        self.0.execute(&set).await
    }

    pub async fn list(&self, prefix: &str) -> Result<Vec<String>, Error> {
        let prefix = prefix.trim_end_matches('/');
        self.0.query(&List { prefix }).await
    }
}

/// The same as [`SqlTables::change`], for a unit of work.
pub(super) fn statements<'a>(
    link: &Link,
    change: ContentChange<'a>,
    edit: Edit<'a>,
) -> Result<Vec<Statement<'a>>, Error> {
    match edit {
        Edit::Append(format, bytes) => {
            Ok(vec![statement(link, Append::new(change, format, bytes))?])
        }
        Edit::Replace(format, bytes) => {
            let (stages, replace) = Replace::in_parts(change, format, bytes);
            let stages = stages.into_iter().map(|stage| statement(link, stage));
            stages.chain([statement(link, replace)]).collect()
        }
        Edit::Delete => Ok(vec![statement(link, Delete::new(change))?]),
    }
}

#[derive(Call)]
#[argentsea(
    tenant,
    idempotent,
    postgres(routine = "rdr.orleans_journal_read_v1"),
    sqlserver(routine = "rdr.OrleansJournalReadV1"),
    returns = Option<HeadRow>
)]
struct ReadHead<'a> {
    journal_id: &'a str,
}

#[derive(Model)]
struct HeadRow {
    version: Option<Uuid>,
    segment: Option<Uuid>,
    content_length: i64,
    snapshot_length: i64,
    appends: i64,
    format: Option<String>,
    etag: Option<Uuid>,
    properties: Option<String>,
}

#[derive(Call)]
#[argentsea(
    tenant,
    idempotent,
    postgres(routine = "rdr.orleans_journal_read_chunks_v1"),
    sqlserver(routine = "rdr.OrleansJournalReadChunksV1"),
    returns = Vec<Chunk>
)]
struct ReadChunks<'a> {
    journal_id: &'a str,
    segment: Uuid,
    from_byte: i64,
    before_byte: i64,
}

#[derive(Call)]
#[argentsea(
    tenant,
    idempotent,
    postgres(routine = "rdr.orleans_journal_list_v1"),
    sqlserver(routine = "rdr.OrleansJournalListV1"),
    returns = Vec<String>
)]
struct List<'a> {
    prefix: &'a str,
}

#[derive(Call)]
#[argentsea(
    tenant,
    idempotent,
    postgres(routine = "wtr.orleans_journal_append_v1"),
    sqlserver(routine = "wtr.OrleansJournalAppendV1")
)]
struct Append<'a> {
    journal_id: &'a str,
    expected_version: Option<Uuid>,
    new_version: Uuid,
    format: &'a str,
    bytes: &'a [u8],
}

impl<'a> Append<'a> {
    fn new(change: ContentChange<'a>, format: &'a str, bytes: &'a [u8]) -> Self {
        Self {
            journal_id: change.id.as_str(),
            expected_version: change.expected,
            new_version: change.version,
            format,
            bytes,
        }
    }
}

/// Never constructed. It has the build check the set-based routine, whose parameters batches fill.
#[derive(Call)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_journal_append_batch_v1"),
    sqlserver(routine = "wtr.OrleansJournalAppendBatchV1"),
    returns = Vec<i32>
)]
struct Appends {
    #[argentsea(children)]
    appends: Vec<BatchedAppend>,
}

#[derive(Model)]
struct BatchedAppend {
    item: i32,
    journal_id: String,
    expected_version: Option<Uuid>,
    new_version: Uuid,
    format: String,
    bytes: Vec<u8>,
}

impl Appends {
    /// After the item, its parameters are in the order of a single append's.
    const FILLS: [Fill; 6] = {
        use Fill::{Item, Value};
        [Item, Value(0), Value(1), Value(2), Value(3), Value(4)]
    };
}

#[derive(Call)]
#[argentsea(
    tenant,
    idempotent,
    postgres(routine = "wtr.orleans_journal_stage_v1"),
    sqlserver(routine = "wtr.OrleansJournalStageV1")
)]
struct Stage<'a> {
    journal_id: &'a str,
    expected_version: Option<Uuid>,
    new_version: Uuid,
    start_at: i64,
    bytes: &'a [u8],
}

#[derive(Call)]
#[argentsea(
    tenant,
    idempotent,
    postgres(routine = "wtr.orleans_journal_replace_v1"),
    sqlserver(routine = "wtr.OrleansJournalReplaceV1")
)]
struct Replace<'a> {
    journal_id: &'a str,
    expected_version: Option<Uuid>,
    new_version: Uuid,
    format: &'a str,
    start_at: i64,
    bytes: &'a [u8],
}

impl<'a> Replace<'a> {
    /// It takes the last part of the bytes. The others are staged before it.
    fn in_parts(
        change: ContentChange<'a>,
        format: &'a str,
        bytes: &'a [u8],
    ) -> (Vec<Stage<'a>>, Self) {
        let mut parts = bytes.chunks(PART);
        let last = parts.next_back().unwrap_or_default();
        let stages = parts
            .zip((0..).step_by(PART))
            .map(|(part, start_at)| Stage {
                journal_id: change.id.as_str(),
                expected_version: change.expected,
                new_version: change.version,
                start_at,
                bytes: part,
            });
        let replace = Self {
            journal_id: change.id.as_str(),
            expected_version: change.expected,
            new_version: change.version,
            format,
            start_at: (bytes.len() - last.len()) as i64,
            bytes: last,
        };
        (stages.collect(), replace)
    }
}

#[derive(Call)]
#[argentsea(
    tenant,
    idempotent,
    postgres(routine = "wtr.orleans_journal_delete_v1"),
    sqlserver(routine = "wtr.OrleansJournalDeleteV1")
)]
struct Delete<'a> {
    journal_id: &'a str,
    expected_version: Option<Uuid>,
    new_version: Uuid,
}

impl<'a> Delete<'a> {
    fn new(change: ContentChange<'a>) -> Self {
        Self {
            journal_id: change.id.as_str(),
            expected_version: change.expected,
            new_version: change.version,
        }
    }
}

#[derive(Call)]
#[argentsea(
    tenant,
    idempotent,
    postgres(routine = "wtr.orleans_journal_set_properties_v1"),
    sqlserver(routine = "wtr.OrleansJournalSetPropertiesV1")
)]
struct SetProperties<'a> {
    journal_id: &'a str,
    expected_etag: Option<Uuid>,
    new_etag: Uuid,
    properties: &'a str,
}

/// Deletes the old tombstones among the next slice of journals, and says whether more slices follow.
#[derive(Call, Default)]
#[argentsea(
    tenant,
    postgres(routine = "wtr.orleans_journal_purge_slice_v1"),
    sqlserver(routine = "wtr.OrleansJournalPurgeSliceV1"),
    returns = bool
)]
struct PurgeJournals;
