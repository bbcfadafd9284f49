//! One page of a finder in one database, and its place among those of others.

mod cursor;
#[cfg(feature = "testing")]
pub(super) mod memory;
mod query;
mod resolved;
pub(super) mod sql;
mod steps;

pub(super) use query::{Argument, DEFAULT_LIMIT, Query, Tenants};
pub(super) use resolved::{Entry, KeyReader, Search};
