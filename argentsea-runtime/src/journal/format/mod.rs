//! How entries are stored. An entry is a stream id and a command: a verb and its operands.

mod codec;
mod command;
mod context;
mod edits;
mod entry;
mod frame;
mod merge;
mod original;
mod parts;
mod pending;
mod stand_ins;
mod storable;
mod unknown;

use std::fmt;

pub use codec::Codec;
pub(crate) use codec::encode_checked;
pub(super) use codec::{Encoding, check_name};
pub use command::Operands;
pub(super) use command::{assemble, encode};
pub(super) use context::WriteContext;
pub use entry::Entry;
pub(super) use frame::{Frame, Splitter, write_frame};
pub(super) use original::{Original, unknown};
pub use pending::Pending;
pub use storable::Storable;

/// The encoding of a journal. Both can always be read; changing it migrates at the next write.
///
/// For another, see [`Codec`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Format {
    /// A line of JSON for each entry.
    #[default]
    JsonLines,
    /// Length-prefixed MessagePack, with field and variant names.
    Binary,
}

impl Format {
    /// Its name in a journal's [metadata](super::Metadata).
    pub fn name(self) -> &'static str {
        match self {
            Self::JsonLines => "json-lines",
            Self::Binary => "binary",
        }
    }

    fn named(name: &str) -> Option<Self> {
        let is_named = |format: &Self| format.name() == name;
        [Self::JsonLines, Self::Binary].into_iter().find(is_named)
    }
}

impl fmt::Display for Format {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}
