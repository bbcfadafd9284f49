//! Keys, in the formats that ArgentSea for .NET reads and writes.

mod binary;
mod cursor;
mod error;
mod format;
mod grain_id;
mod grain_key;
mod lists;
mod macros;
mod part;
#[cfg(any(feature = "grain", feature = "migrate"))]
mod reshard;
mod segment;
#[cfg(feature = "serde")]
mod serde;
mod shard_key;
mod spelling;
mod text;
#[cfg(any(feature = "chrono", feature = "jiff", feature = "time"))]
mod time;

pub use cursor::{KeyReader, KeyWriter};
pub use error::KeyError;
pub use grain_id::GrainId;
pub use grain_key::GrainKey;
pub use macros::{KeyEnumRepr, unknown_key_variant};
pub(crate) use part::refuse_unpinned;
pub use part::{KeyPart, KeyParts};
#[cfg(any(feature = "grain", feature = "migrate"))]
pub(crate) use reshard::StoredForm;
#[cfg(feature = "migrate")]
pub(crate) use reshard::reshard_bytes;
pub use segment::KeySegment;
pub use shard_key::ShardKey;
pub use spelling::KeySpelling;
#[cfg(feature = "storage")]
pub(crate) use spelling::fold_letter;
