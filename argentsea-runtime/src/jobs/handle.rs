//! The names of shards and jobs. Both are stored.

use std::fmt;
use std::str::FromStr;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use uuid::Uuid;

use crate::base::error::{Error, ErrorKind};
use crate::base::time::later;

/// What stands in a handle where one of format 1 has its shard.
const NO_SHARD: &str = "job";

/// Names a job shard: one journal, in one tenant's database, for the jobs that one silo runs in one
/// window of time.
///
/// It prints as the tenant, the window's start in seconds since 1970, and a random part.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobShardId {
    tenant: i16,
    /// The window's start is in the name, so that discovery need not open far-off shards.
    start_seconds: u64,
    token: Uuid,
}

impl JobShardId {
    /// The `ShardId` of the database that it is in.
    pub fn tenant(&self) -> i16 {
        self.tenant
    }

    /// When its window starts.
    pub fn window_start(&self) -> SystemTime {
        later(UNIX_EPOCH, Duration::from_secs(self.start_seconds))
    }

    /// The last segment of its journal's id, under `jobs/shards/<ServiceId>`.
    pub(super) fn journal_name(&self) -> String {
        format!("{:012}-{}", self.start_seconds, self.token.simple())
    }

    pub(super) fn fresh(tenant: i16, start_seconds: u64) -> Self {
        let token = Uuid::new_v4();
        Self {
            tenant,
            start_seconds,
            token,
        }
    }

    /// For the handle of a job that began as a row.
    pub(super) fn none(tenant: i16) -> Self {
        Self {
            tenant,
            start_seconds: 0,
            token: Uuid::nil(),
        }
    }

    pub(super) fn from_journal_name(tenant: i16, name: &str) -> Option<Self> {
        let (start, token) = name.split_once('-')?;
        let id = Self {
            tenant,
            start_seconds: start.parse().ok()?,
            token: token.parse().ok()?,
        };
        (id.journal_name() == name).then_some(id)
    }
}

impl fmt::Display for JobShardId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self == Self::none(self.tenant) {
            true => write!(f, "{}/{NO_SHARD}", self.tenant),
            false => write!(f, "{}/{}", self.tenant, self.journal_name()),
        }
    }
}

impl fmt::Debug for JobShardId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JobShardId({self})")
    }
}

/// Names a scheduled job, to [cancel](super::Jobs::cancel) it by.
///
/// It can be kept in a state or sent to another process: it prints, parses and serializes as text
/// of at most 85 characters.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct JobHandle {
    pub(super) shard: JobShardId,
    pub(super) job: Uuid,
}

impl JobHandle {
    pub(super) fn fresh(tenant: i16) -> Self {
        Self {
            shard: JobShardId::none(tenant),
            job: Uuid::new_v4(),
        }
    }

    /// The `ShardId` of the database that the job is in.
    pub fn tenant(&self) -> i16 {
        self.shard.tenant
    }

    /// The shard that a job of format 1 was stored in. For any other job, it names only the tenant.
    pub fn shard(&self) -> JobShardId {
        self.shard
    }

    /// The shard of format 1 that may still hold the job.
    pub(super) fn old_shard(&self) -> Option<JobShardId> {
        Some(self.shard).filter(|shard| *shard != JobShardId::none(shard.tenant))
    }

    /// The job's id, which is the same on every delivery.
    pub fn job_id(&self) -> String {
        self.job.simple().to_string()
    }
}

impl fmt::Display for JobHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.shard, self.job.simple())
    }
}

impl fmt::Debug for JobHandle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "JobHandle({self})")
    }
}

impl FromStr for JobHandle {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let parse = || {
            let (tenant, rest) = text.split_once('/')?;
            let (name, job) = rest.split_once('/')?;
            let (tenant, job) = (tenant.parse().ok()?, job.parse().ok()?);
            let shard = match name {
                NO_SHARD => JobShardId::none(tenant),
                _ => JobShardId::from_journal_name(tenant, name)?,
            };
            Some(Self { shard, job })
        };
        let message = "this is not the text of a job's handle, such as `7/job/` and 32 hex digits";
        parse().ok_or_else(|| Error::new(ErrorKind::InvalidValue, message))
    }
}

impl Serialize for JobHandle {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for JobHandle {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?
            .parse()
            .map_err(de::Error::custom)
    }
}
