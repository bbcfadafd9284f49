//! Configuration: sources are merged into one tree, which is then checked and resolved into an
//! endpoint for reading and one for writing per database.

mod address;
mod builder;
mod connection_string;
mod databases;
mod endpoint;
mod error;
mod formats;
mod one_database;
mod orleans;
mod overlap;
mod parse;
#[cfg_attr(
    not(any(feature = "postgres", feature = "sqlserver")),
    allow(dead_code, reason = "only drivers use it")
)]
mod password;
mod properties;
mod registered;
mod resolved;
mod root;
mod section;
mod section_names;
#[cfg(test)]
mod tests;
mod tree;
mod url;

pub use builder::ConfigBuilder;
pub use error::ConfigError;
#[cfg(feature = "grain")]
pub use orleans::RestateSettings;
pub use password::Login;
pub(crate) use registered::{Stage, TenantRecord, unknown_shard};
#[cfg(feature = "postgres")]
pub(crate) use resolved::ChannelBinding;
#[cfg(feature = "storage")]
pub(crate) use resolved::StorageSettings;
#[cfg(any(feature = "storage", feature = "migrate"))]
pub(crate) use resolved::StorageTarget;
#[cfg(any(feature = "postgres", feature = "sqlserver"))]
pub(crate) use resolved::TlsMode;
#[cfg(any(feature = "sqlserver", all(feature = "postgres", feature = "tls")))]
pub(crate) use resolved::TlsSettings;
pub(crate) use resolved::{
    BreakerSettings, EndpointSettings, HostKind, ShardSetSettings, ShardSettings,
};
pub use root::Config;
#[cfg(feature = "migrate")]
pub(crate) use {password::PasswordSource, resolved::ServerSettings};
