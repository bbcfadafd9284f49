//! Actor state in normalized SQL tables, one database per tenant, checked at build time.

mod config;
mod key;
#[cfg(all(feature = "testing", unix))]
pub mod testing;

pub use config::{Config, ConfigBuilder, ConfigError, Login};
pub use key::{GrainKey, KeyError, KeyPart, KeyParts, KeySegment, ShardKey};

/// Support for the derives. It changes without notice.
#[doc(hidden)]
pub mod __private {
    pub use crate::key::{KeyEnumRepr, KeyReader, KeySpelling, KeyWriter, unknown_key_variant};
    pub use crate::{__key_part_enum as key_part_enum, __key_part_newtype as key_part_newtype};
}
