//! The way in: from a configuration to databases and shards, and the calls that run on them.

#[cfg(feature = "journal")]
mod batchable;
mod call;
mod database;
mod directory;
mod endpoint;
#[cfg_attr(
    not(feature = "grain"),
    allow(dead_code, reason = "each service uses a part")
)]
mod extensions;
mod fan_out;
mod handle;
mod health;
#[cfg_attr(
    not(any(feature = "postgres", feature = "sqlserver")),
    allow(dead_code, reason = "only drivers use it")
)]
mod receivers;
mod registry_poll;
mod replies;
mod shard_set;
mod topology;
mod transaction;

pub use call::{Call, Common, RunsOn, Tenant};
pub use database::{Database, Shard};
pub use endpoint::Endpoint;
#[cfg(feature = "testing")]
pub(crate) use extensions::Extensions;
pub use fan_out::PerShard;
pub use handle::Client;
#[cfg(feature = "storage")]
pub(crate) use handle::named;
pub use health::Health;
pub use replies::{Replies, ShardErrors};
pub use shard_set::ShardSet;
pub use transaction::Transaction;
