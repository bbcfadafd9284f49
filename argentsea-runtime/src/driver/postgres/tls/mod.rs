//! Encryption, with or without the feature `tls`.

#[cfg(not(feature = "tls"))]
mod disabled;
#[cfg(feature = "tls")]
mod enabled;

#[cfg(not(feature = "tls"))]
pub(super) use disabled::{Tls, attempts, failure};
#[cfg(feature = "tls")]
pub(super) use enabled::{Tls, attempts, failure};
