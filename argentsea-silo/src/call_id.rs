//! What tells a repeat of a call from a new one.
//!
//! Receipts are stored under these ids, so all releases must derive the same. An id is a hash,
//! after the grain's shard and a slash where it has one. A copy of a tenant changes only the shard.

use std::time::{Duration, UNIX_EPOCH};

use argentsea::__engine::{ReceiptTerms, bad_value, round_of, without_shard};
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
        let (shard, grain) = without_shard(grain);
        let parts = ["key", &grain, message, key];
        Ok(Self {
            is_of_key: true,
            ..Self::from_parts(&parts.map(str::as_bytes), WEEK).in_shard(shard)
        })
    }

    /// That of a key, from its [hash](Self::hash).
    pub fn of_stored_key(grain: &GrainId, hash: &str) -> Self {
        Self::of_hash(hash.to_owned(), WEEK).in_shard(without_shard(grain).0)
    }

    /// The id of this call's `ordinal`th call with this message to this grain.
    pub fn nested(&self, grain: &GrainId, message: &str, ordinal: u32) -> Self {
        let (shard, grain) = without_shard(grain);
        let within_shard = shard.and_then(|it| self.text.strip_prefix(&format!("{it}/")));
        let own = within_shard.unwrap_or(&self.text);
        let [own, grain, message] = [own, &grain, message].map(str::as_bytes);
        let parts = [b"nested", own, grain, message, &ordinal.to_be_bytes()];
        Self {
            is_nested: true,
            ..Self::from_parts(&parts, self.lifetime).in_shard(shard)
        }
    }

    pub fn of_tick(tick: &Tick) -> Self {
        let due = tick.due.duration_since(UNIX_EPOCH).unwrap_or_default();
        let (shard, grain) = without_shard(&tick.grain);
        let [grain, name] = [&grain, &tick.name].map(String::as_bytes);
        let parts = [b"tick", grain, name, &due.as_nanos().to_be_bytes()];
        (Self::from_parts(&parts, SHORTEST_LIFETIME).in_shard(shard)).at_least_once()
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
        Self::of_hash(format!("{number:032x}"), lifetime)
    }

    fn of_hash(text: String, lifetime: Duration) -> Self {
        Self {
            text,
            lifetime,
            is_at_least_once: false,
            is_nested: false,
            is_of_key: false,
        }
    }

    fn in_shard(mut self, shard: Option<i16>) -> Self {
        if let Some(shard) = shard {
            self.text = format!("{shard}/{}", self.text);
        }
        self
    }

    /// For a nested call, what follows its reply and so is stored with it: a hash of its arguments.
    pub fn stamp(&self, payload: &[u8]) -> Option<[u8; 8]> {
        let hash = self.is_nested.then(|| Sha256::digest(payload))?;
        hash.first_chunk().copied()
    }

    /// Its text without the shard.
    pub fn hash(&self) -> &str {
        self.text.rsplit('/').next().unwrap_or_default()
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

#[test]
fn ids_differ_between_tenants_and_in_a_copy_only_by_their_shard() {
    let grain = |shard, id| GrainId::of("a", &argentsea::ShardKey::new(shard, id)).unwrap();
    let [one, two] = [1, -2].map(|shard| CallId::of_key(&grain(shard, 5), "m", "k").unwrap());
    assert_eq!(one.text, format!("1/{}", two.hash()));
    assert_eq!(
        CallId::of_stored_key(&grain(-2, 5), one.hash()).text,
        two.text
    );

    let nested = |id: &CallId, shard| id.nested(&grain(shard, 6), "m", 1).text;
    assert_eq!(nested(&one, 1).replace("1/", "-2/"), nested(&two, -2));
    // Two tenants' callers may choose one key, and both turns may call one grain.
    for shard in [1, -2, 3] {
        assert_ne!(nested(&one, shard), nested(&two, shard));
    }
}
