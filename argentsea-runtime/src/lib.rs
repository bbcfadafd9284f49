//! Actor state in normalized SQL tables, one database per tenant, checked at build time.
//!
// The examples need scripts, so a crate that has them runs them as tests.
#![cfg_attr(not(doctest), doc = include_str!("../docs/crate.md"))]

// The derives name the crate, and it uses them on its own calls.
extern crate self as argentsea;

// In layers: each module uses only those above it.
mod base;

mod config;
mod mapping;

#[cfg_attr(
    not(any(feature = "postgres", feature = "sqlserver")),
    allow(dead_code, unused, reason = "it has no connections then")
)]
mod driver;

mod exec;

mod client;

#[cfg(feature = "testing")]
pub mod memory;

#[cfg(any(feature = "storage", feature = "cluster"))]
mod backend;

#[cfg(feature = "cluster")]
mod notes;

#[cfg(feature = "storage")]
mod unit;

#[cfg(all(feature = "journal", feature = "cluster"))]
pub mod jobs;
#[cfg(feature = "journal")]
pub mod journal;
#[cfg(feature = "cluster")]
pub mod membership;
#[cfg(feature = "migrate")]
pub mod migrate;
#[cfg(feature = "cluster")]
pub mod reminders;
#[cfg(feature = "storage")]
mod storage;

pub mod tenants;

#[cfg(feature = "grain")]
pub mod grain;

#[cfg(feature = "grain")]
#[doc(hidden)]
pub mod __engine;
#[doc(hidden)]
pub mod __private;
#[cfg(all(feature = "testing", unix))]
pub mod testing;

#[cfg_attr(not(doctest), doc = include_str!("../docs/derive_call.md"))]
pub use argentsea_derive::Call;
#[cfg(feature = "storage")]
#[cfg_attr(not(doctest), doc = include_str!("../docs/derive_grain_state.md"))]
pub use argentsea_derive::GrainState;
#[cfg_attr(not(doctest), doc = include_str!("../docs/derive_model.md"))]
pub use argentsea_derive::Model;
#[cfg_attr(not(doctest), doc = include_str!("../docs/derive_sql_value.md"))]
pub use argentsea_derive::SqlValue;
pub use base::clock::Clock;
pub use base::error::{Error, ErrorKind};
#[cfg(any(feature = "storage", feature = "cluster"))]
pub use base::etag::Etag;
pub use base::key::{GrainId, GrainKey, KeyError, KeyPart, KeyParts, KeySegment, ShardKey};
pub use client::{
    Call, Client, Common, Database, Endpoint, Health, PerShard, Replies, RunsOn, Shard,
    ShardErrors, ShardSet, Tenant, Transaction,
};
pub use config::{Config, ConfigBuilder, ConfigError, Login};
pub use driver::Isolation;
#[cfg(feature = "postgres")]
pub use driver::PostgresError;
pub use exec::{BreakerState, EndpointHealth};
#[cfg(feature = "grain")]
#[doc(no_inline)]
pub use grain::{Activation, Context, Grain, Setup};
#[cfg(feature = "journal")]
#[doc(no_inline)]
pub use journal::{
    DurableList, DurableMap, DurablePromise, DurableQueue, DurableRecord, DurableSet, DurableValue,
    Journal, JournalId, JournalState, JournalStorage,
};
#[cfg(feature = "serde_json")]
pub use mapping::Json;
pub use mapping::{
    Interval, MaybeInfinite, Model, OwnedReply, Returns, RowList, SqlValue, TableState,
};
#[cfg(feature = "storage")]
pub use storage::{Comparable, Finder, GrainState, Page, Persistent, Storage, Tenants};
#[cfg(feature = "storage")]
pub use unit::{DatabaseId, UnitOfWork, retry_on_conflict};
