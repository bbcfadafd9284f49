//! What tells a repeat of a call from a new one.
//!
//! Receipts are stored under these ids, so all releases must derive the same.

use std::time::{Duration, UNIX_EPOCH};

use argentsea::__engine::{ReceiptTerms, bad_value, round_of};
use argentsea::jobs::Job;
use argentsea::reminders::Tick;
use argentsea::{Error, GrainId};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

const WEEK: Duration = Duration::from_hours(7 * 24);
/// For ticks and for calls without a key, which come twice only around a failover.
pub(crate) const SHORTEST_LIFETIME: Duration = Duration::from_hours(1);

#[derive(Clone, Deserialize, Serialize)]
pub(crate) struct CallId {
    text: String,
    /// That of its receipt.
    lifetime: Duration,
    is_at_least_once: bool,
    /// Whether it stands for a place among a turn's calls, which another run may fill differently.
    is_nested: bool,
    /// Whether it is from an idempotency key, which an earlier request may have had.
    pub is_of_key: bool,
}

impl CallId {
    #[cfg_attr(
        not(feature = "restate"),
        allow(dead_code, reason = "for Restate only")
    )]
    pub fn random() -> Self {
        Self::from_parts(&[b"random", Uuid::new_v4().as_bytes()], SHORTEST_LIFETIME)
    }

    pub fn of_key(grain: &GrainId, message: &str, key: &str) -> Result<Self, Error> {
        // It is most likely a header that was not sent, and would be shared by all such requests.
        if key.trim().is_empty() {
            return Err(bad_value("an idempotency key must not be blank"));
        }
        let parts = ["key", grain.as_str(), message, key];
        Ok(Self {
            is_of_key: true,
            ..Self::from_parts(&parts.map(str::as_bytes), WEEK)
        })
    }

    /// That of a key, from its [text](Self::as_str).
    pub fn of_stored_key(text: &str) -> Self {
        Self {
            text: text.to_owned(),
            lifetime: WEEK,
            is_at_least_once: false,
            is_nested: false,
            is_of_key: false,
        }
    }

    /// The id of this call's `ordinal`th call with this message to this grain.
    pub fn nested(&self, grain: &GrainId, message: &str, ordinal: u32) -> Self {
        let [own, grain, message] = [&self.text, grain.as_str(), message].map(str::as_bytes);
        let parts = [b"nested", own, grain, message, &ordinal.to_be_bytes()];
        Self {
            is_nested: true,
            ..Self::from_parts(&parts, self.lifetime)
        }
    }

    pub fn of_tick(tick: &Tick) -> Self {
        let due = tick.due.duration_since(UNIX_EPOCH).unwrap_or_default();
        let [grain, name] = [tick.grain.as_str(), &tick.name].map(str::as_bytes);
        let parts = [b"tick", grain, name, &due.as_nanos().to_be_bytes()];
        Self::from_parts(&parts, SHORTEST_LIFETIME).at_least_once()
    }

    /// It leaves out the tenant, so a copy of the tenant knows which of its jobs have run.
    pub fn of_job(job: &Job) -> Self {
        let handle = job.handle.to_string();
        let own = handle.rsplit('/').next().unwrap_or_default();
        let parts = [b"job", own.as_bytes(), &round_of(job).to_be_bytes()];
        Self::from_parts(&parts, WEEK)
    }

    /// The same, for a call that is to run again even if a part of its turn has committed.
    pub fn at_least_once(self) -> Self {
        Self {
            is_at_least_once: true,
            ..self
        }
    }

    fn from_parts(parts: &[&[u8]], lifetime: Duration) -> Self {
        let mut hash = Sha256::new();
        for part in parts {
            hash.update((part.len() as u64).to_be_bytes());
            hash.update(part);
        }
        let number = (hash.finalize().iter().take(16)).fold(0, |n, &it| n << 8 | u128::from(it));
        Self {
            text: format!("{number:032x}"),
            lifetime,
            is_at_least_once: false,
            is_nested: false,
            is_of_key: false,
        }
    }

    /// For a nested call, what follows its reply and so is stored with it: a hash of its arguments.
    pub fn stamp(&self, payload: &[u8]) -> Option<[u8; 8]> {
        let hash = self.is_nested.then(|| Sha256::digest(payload))?;
        hash.first_chunk().copied()
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn terms(&self) -> ReceiptTerms<'_> {
        ReceiptTerms {
            id: &self.text,
            lifetime: self.lifetime,
            is_at_least_once: self.is_at_least_once,
            sent_at: None,
        }
    }
}
