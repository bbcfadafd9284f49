//! A job as its row and its shard's journal hold it. This is a stored format.

use std::collections::BTreeMap;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};
use uuid::Uuid;

use super::job::Round;
use super::{Job, JobHandle, JobShardId};
use crate::backend::Tenants;
use crate::base::error::{Error, ErrorKind};
use crate::base::key::GrainId;
use crate::base::text::{MAX_NAME_BYTES, check_text};
use crate::base::time::{later, stored_time};

/// For the grain's id and the metadata together.
const MAX_JOB_BYTES: usize = 64 << 10;

/// Seconds and nanoseconds since 1970.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub(super) struct Time(u64, u32);

impl From<SystemTime> for Time {
    fn from(time: SystemTime) -> Self {
        let elapsed = time.duration_since(UNIX_EPOCH).unwrap_or_default();
        Self(elapsed.as_secs(), elapsed.subsec_nanos())
    }
}

impl From<Time> for SystemTime {
    fn from(Time(seconds, nanos): Time) -> Self {
        let elapsed =
            Duration::from_secs(seconds).saturating_add(Duration::from_nanos(nanos.into()));
        later(UNIX_EPOCH, elapsed)
    }
}

#[derive(Clone, Deserialize, Serialize)]
pub(super) struct StoredJob {
    pub grain: String,
    /// Set only where the grain's key would otherwise be taken for a shard key.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_plain_key: bool,
    pub name: String,
    pub due: Time,
    pub metadata: BTreeMap<String, String>,
    pub failures: u32,
    /// Only in a shard of format 1. A row has the time in a column.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub retry_at: Option<Time>,
    /// How many silos in a row have died while they ran it.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub crashes: u32,
    /// How often a handler has asked for it again.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub round: u32,
    /// Why its last attempt failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The shard of format 1 that it came from, which its handle names.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_shard: Option<String>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

impl StoredJob {
    pub fn new(
        grain: &GrainId,
        name: &str,
        due: SystemTime,
        metadata: &[(&str, &str)],
    ) -> Result<Self, Error> {
        let refuse =
            |message: &dyn std::fmt::Display| Err(Error::new(ErrorKind::InvalidValue, message));
        check_text("a job's name", name, MAX_NAME_BYTES)?;
        stored_time("a job's due time", due)?;
        if name.is_empty() {
            return refuse(&"a job's name must not be empty");
        }
        let sizes = metadata.iter().map(|(key, value)| key.len() + value.len());
        let bytes = sizes.fold(grain.as_str().len(), usize::saturating_add);
        if bytes > MAX_JOB_BYTES {
            return refuse(&format_args!(
                "a job's grain id and metadata have {bytes} bytes, and the limit is {MAX_JOB_BYTES}"
            ));
        }
        let pairs = metadata
            .iter()
            .map(|&(key, value)| (key.to_owned(), value.to_owned()));
        let pairs: BTreeMap<_, _> = pairs.collect();
        if pairs.len() < metadata.len() {
            return refuse(&"a job's metadata has the same key twice");
        }
        Ok(Self {
            grain: grain.to_string(),
            has_plain_key: grain.mimics_shard_key(),
            name: name.to_owned(),
            due: due.into(),
            metadata: pairs,
            failures: 0,
            retry_at: None,
            crashes: 0,
            round: 0,
            error: None,
            first_shard: None,
        })
    }

    pub fn from_json(text: &str) -> Result<Self, Error> {
        // The parser's message may quote the metadata.
        serde_json::from_str(text).map_err(|_| Error::corrupt("a job's row is malformed"))
    }

    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("it has only strings and numbers")
    }

    /// Takes it out of a shard of format 1, and gives the time of its next attempt.
    pub fn leave_old_shard(&mut self, shard: JobShardId) -> SystemTime {
        self.first_shard = Some(shard.journal_name());
        self.retry_at.take().unwrap_or(self.due).into()
    }

    /// Refuses the job of another tenant's grain.
    pub fn check_tenant(&self, tenants: &Tenants, tenant: i16) -> Result<(), Error> {
        match self.grain.parse() {
            Ok(grain) if !self.has_plain_key => tenants.check_stored(&grain, tenant),
            _ => Ok(()),
        }
    }

    pub fn next_attempt(&self, tenant: i16, job: Uuid) -> Result<Job, Error> {
        let first_shard = self.first_shard.as_deref();
        let shard = first_shard.and_then(|name| JobShardId::from_journal_name(tenant, name));
        Ok(Job {
            handle: JobHandle {
                shard: shard.unwrap_or(JobShardId::none(tenant)),
                job,
            },
            grain: self.grain.parse::<GrainId>()?.found_in(tenant),
            name: self.name.clone(),
            due: self.due.into(),
            metadata: self.metadata.clone(),
            attempt: self.failures.saturating_add(1),
            round: Round(self.round),
        })
    }
}
