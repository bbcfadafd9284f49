use std::cmp::Ordering;
use std::fmt;
use std::hash::{Hash, Hasher};
use std::str::FromStr;
use std::sync::Arc;

use twox_hash::XxHash32;

use super::error::KeyFault;
use super::format::MAX_BYTES;
use super::{GrainKey, KeyError, binary, text};

/// Names a grain: its type and the text of its key. It prints as `type/key`, and is cheap to clone.
///
/// ```
/// use argentsea::{GrainId, ShardKey};
///
/// let id = GrainId::of("subscriber", &ShardKey::new(7, 42))?;
/// assert_eq!(id.as_str(), "subscriber/1C720g00000");
/// assert_eq!(id.shard(), Some(7));
/// assert_eq!(id.stable_hash(), 2_608_642_059);
/// # Ok::<(), argentsea::KeyError>(())
/// ```
#[derive(Clone)]
pub struct GrainId {
    text: Arc<str>,
    type_len: usize,
    hash: u32,
    shard: Option<i16>,
}

impl GrainId {
    /// The grain of this type and key. The type must not be empty, nor hold a `/`.
    pub fn of<K: GrainKey>(grain_type: &str, key: &K) -> Result<Self, KeyError> {
        // Journals, reminders and jobs are stored under the id, so an enum in the key must have
        // its numbers written out: no script records them.
        const { super::refuse_unpinned(K::UNPINNED) };
        Self::in_shard(grain_type, &key.to_key_text()?, key.shard_id())
    }

    /// The same from a key's text, which is taken for a shard key if it reads as one.
    ///
    /// Prefer [`of`](Self::of): a few integers and strings have the text of a shard key by chance.
    pub fn new(grain_type: &str, key: &str) -> Result<Self, KeyError> {
        let shard = text::read_text(key, &mut [0; MAX_BYTES]).and_then(binary::shard_of_any);
        Self::in_shard(grain_type, key, shard.ok())
    }

    fn in_shard(grain_type: &str, key: &str, shard: Option<i16>) -> Result<Self, KeyError> {
        if grain_type.is_empty() || grain_type.contains('/') {
            return Err(KeyFault::Part("a grain's type must not be empty, nor hold a `/`").into());
        }
        // Orleans reads the digest in the other byte order.
        let hash = |text: &str| XxHash32::oneshot(0, text.as_bytes()).swap_bytes();
        Ok(Self {
            text: format!("{grain_type}/{key}").into(),
            type_len: grain_type.len(),
            hash: hash(grain_type).wrapping_mul(31).wrapping_add(hash(key)),
            shard,
        })
    }

    /// The grain's type.
    pub fn grain_type(&self) -> &str {
        &self.text[..self.type_len]
    }

    /// The text of the grain's key, for [`GrainKey::from_key_text`].
    pub fn key(&self) -> &str {
        &self.text[self.type_len + 1..]
    }

    /// `type/key`.
    pub fn as_str(&self) -> &str {
        &self.text
    }

    /// The grain's tenant, if its key is a shard key.
    pub fn shard(&self) -> Option<i16> {
        self.shard
    }

    /// The hash that Orleans gives this grain. It is stored, and is the same in every release.
    pub fn stable_hash(&self) -> u32 {
        self.hash
    }

    /// The shard that its text names, and the text that it would have in shard 0.
    #[cfg(feature = "grain")]
    pub(crate) fn without_shard(&self) -> Option<(i16, String)> {
        let mut shard = 0;
        let key = super::StoredForm::Text.reshard(self.key(), |own| {
            shard = own;
            Some(0)
        })?;
        Some((shard, format!("{}/{key}", self.grain_type())))
    }

    /// Whether its key is no shard key, but would be taken for one when it is read from text.
    #[cfg(feature = "cluster")]
    pub(crate) fn mimics_shard_key(&self) -> bool {
        let read = || Self::new(self.grain_type(), self.key());
        self.shard.is_none() && read().is_ok_and(|read| read.shard.is_some())
    }

    /// Corrects an id that was read from `shard`. A key that names another shard only looks like a
    /// shard key by chance.
    #[cfg(feature = "cluster")]
    pub(crate) fn found_in(mut self, shard: i16) -> Self {
        self.shard = self.shard.filter(|own| *own == shard);
        self
    }
}

/// Splits at the first `/`, and goes on as [`GrainId::new`].
impl FromStr for GrainId {
    type Err = KeyError;

    fn from_str(text: &str) -> Result<Self, KeyError> {
        let (grain_type, key) = text.split_once('/').ok_or(KeyFault::Part(
            "a grain id has a `/` between its type and key",
        ))?;
        Self::new(grain_type, key)
    }
}

impl fmt::Display for GrainId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl fmt::Debug for GrainId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("GrainId").field(&self.text).finish()
    }
}

impl PartialEq for GrainId {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Eq for GrainId {}

impl PartialOrd for GrainId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for GrainId {
    fn cmp(&self, other: &Self) -> Ordering {
        self.text.cmp(&other.text)
    }
}

impl Hash for GrainId {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.text.hash(state);
    }
}
