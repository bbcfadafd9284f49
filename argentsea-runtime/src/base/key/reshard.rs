//! Gives a key of any type another shard, for a database that was copied for another tenant.

use super::format::MAX_BYTES;
use super::{binary, text};

/// The two forms in which a shard key is stored as text.
#[derive(Clone, Copy)]
pub(crate) enum StoredForm {
    Text,
    #[cfg(feature = "migrate")]
    External,
}

impl StoredForm {
    /// The key in the shard that `to` gives for its own. It is `None` if that gives none, or if
    /// this is no shard key.
    pub fn reshard(self, key: &str, to: impl FnOnce(i16) -> Option<i16>) -> Option<String> {
        let mut buffer = [0; MAX_BYTES];
        let bytes = match self {
            Self::Text => text::read_text(key, &mut buffer),
            #[cfg(feature = "migrate")]
            Self::External => text::read_external(key, &mut buffer),
        };
        let bytes = &mut reshard_bytes(bytes.ok()?, to)?;
        let mut out = vec![0; key.len()];
        let written = match self {
            Self::Text => text::write_text(bytes, &mut out),
            #[cfg(feature = "migrate")]
            Self::External => text::write_external(bytes, &mut out),
        };
        written.ok().map(Into::into)
    }
}

/// The same for the binary form.
pub(crate) fn reshard_bytes(key: &[u8], to: impl FnOnce(i16) -> Option<i16>) -> Option<Vec<u8>> {
    let shard = to(binary::shard_of_any(key).ok()?)?;
    let mut bytes = key.to_vec();
    // The header's first byte counts those of the type codes, which the shard follows.
    let start = 1 + usize::from(bytes.first()? & 3);
    (bytes.get_mut(start..start + 2)?).copy_from_slice(&shard.to_le_bytes());
    Some(bytes)
}
