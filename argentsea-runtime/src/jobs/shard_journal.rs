//! The contents of a shard's journal. This is a stored format.

use uuid::Uuid;

use super::JobShardId;
use super::stored::StoredJob;
use crate::Client;
use crate::base::error::Error;
use crate::journal::{
    DurableMap, DurableValue, Format, Journal, JournalId, JournalOptions, JournalStorage,
};
use crate::membership::SiloAddress;

/// The prefix of the ids of shards' journals. It has the service id, because services may share
/// databases and must not run each other's jobs.
fn prefix(client: &Client) -> Result<JournalId, Error> {
    JournalId::from_segments(["jobs", "shards", &client.config().cluster().service_id])
}

pub(super) fn journal_id(client: &Client, shard: JobShardId) -> Result<JournalId, Error> {
    JournalId::new(format!("{}/{}", prefix(client)?, shard.journal_name()))
}

/// A tenant's shards, in order of window.
pub(super) async fn list(client: &Client, tenant: i16) -> Result<Vec<JobShardId>, Error> {
    let journals = client.journals(tenant)?;
    let ids = journals.list(Some(&prefix(client)?)).await?;
    let shards = ids.iter().filter_map(|id| {
        let name = id.as_str().rsplit('/').next();
        let shard = name.and_then(|name| JobShardId::from_journal_name(tenant, name));
        if shard.is_none() {
            tracing::warn!(tenant, journal = %id, "a journal among the job shards is not one");
        }
        shard
    });
    Ok(shards.collect())
}

pub(super) struct ShardJournal {
    pub journal: Journal,
    jobs: DurableMap<String, StoredJob>,
    claimer: DurableValue<String>,
}

impl ShardJournal {
    pub async fn open(client: &Client, shard: JobShardId) -> Result<Self, Error> {
        let options = JournalOptions::default()
            .format(Format::JsonLines)
            .clock(client.clock().clone());
        let journal = Journal::with_options(
            client.journals(shard.tenant())?,
            journal_id(client, shard)?,
            options,
        );
        let (jobs, claimer) = (journal.map("jobs")?, journal.value("claimer")?);
        journal.initialize().await?;
        Ok(Self {
            journal,
            jobs,
            claimer,
        })
    }

    /// Opens a shard that its owner may be compacting or deleting.
    pub async fn read(client: &Client, shard: JobShardId) -> Result<Self, Error> {
        loop {
            match Self::open(client, shard).await {
                Err(error) if error.is_conflict() => {}
                outcome => return outcome,
            }
        }
    }

    /// Gives the next write an entry, so that any write from before conflicts if it arrives later.
    pub fn fence(&mut self, claimer: SiloAddress) -> Result<(), Error> {
        self.claimer.set(claimer.to_string()).map(drop)
    }

    pub fn jobs(&self) -> impl Iterator<Item = Result<(Uuid, StoredJob), Error>> {
        self.jobs.iter().map(|(text, job)| {
            let id = text.parse().ok().filter(|id| key(*id) == *text);
            let id = id.ok_or_else(|| Error::corrupt("a job's id is malformed"))?;
            Ok((id, job.clone()))
        })
    }

    pub fn is_empty(&self) -> bool {
        self.jobs.is_empty()
    }

    pub fn holds(&self, id: Uuid) -> bool {
        self.jobs.contains_key(&key(id))
    }

    pub fn put(&mut self, id: Uuid, job: StoredJob) -> Result<(), Error> {
        self.jobs.set(key(id), job).map(drop)
    }

    pub fn remove(&mut self, id: Uuid) -> Result<(), Error> {
        (self.journal).dropping_unknown(|| self.jobs.remove(&key(id)).map(drop))
    }
}

fn key(id: Uuid) -> String {
    id.simple().to_string()
}
