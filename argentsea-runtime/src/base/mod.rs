//! What every layer needs, and which needs none of them.

pub mod clock;
pub mod error;
#[cfg(any(feature = "storage", feature = "cluster"))]
pub mod etag;
pub mod key;
pub mod routine_name;
#[cfg(any(feature = "storage", feature = "cluster"))]
pub mod text;
#[cfg(feature = "cluster")]
pub mod time;
pub mod value_hash;
