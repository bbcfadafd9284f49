//! Runs requests on endpoints. From the outside in:
//!
//! - A [`Link`] is what handles hold. It retries, and leads to whatever route is configured or
//!   registered now.
//! - A [`Route`] is one endpoint's settings, with its breaker and its pool. A database's two
//!   routes share the pool if their settings are the same.
//!   It also has the queues in which concurrent calls gather into batches and pipelines.
//! - A [`Server`](server::Server) shares one budget of connections among the pools of its routes.

#[cfg(feature = "storage")]
mod batch;
#[cfg(feature = "storage")]
mod batch_sender;
mod breaker;
#[cfg(feature = "storage")]
mod congestion;
#[cfg(feature = "storage")]
mod fetch;
mod health;
mod lease;
mod link;
mod locations;
#[cfg(feature = "storage")]
mod pipeline;
#[cfg(feature = "storage")]
mod riders;
mod route;
mod routing;
mod schedule;
#[cfg(feature = "storage")]
mod sequence;
mod server;
mod target;
mod tasks;
mod telemetry;
mod transaction;

use std::fmt;
use std::time::Duration;

use tokio::runtime::Handle;

#[cfg(feature = "storage")]
pub(crate) use batch::{Batchable, Method};
#[cfg(feature = "storage")]
pub(crate) use batch::{Calls, Replay};
pub use breaker::BreakerState;
#[cfg(feature = "storage")]
pub(crate) use fetch::Reply;
pub use health::EndpointHealth;
pub(crate) use link::Link;
pub(crate) use route::Route;
pub(crate) use routing::{Locator, Routes};
#[cfg(feature = "storage")]
pub(crate) use sequence::{Statement, Title};
pub(crate) use server::Servers;
pub(crate) use transaction::OpenTransaction;

/// What running a request twice would do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Repeat {
    /// Whether it may be sent again once it may have arrived.
    pub is_safe: bool,
    /// Whether it can change anything, and so can have committed.
    pub may_write: bool,
}

#[cfg(feature = "storage")]
impl Repeat {
    pub const READ: Self = Self {
        is_safe: true,
        may_write: false,
    };

    /// For a change whose retry knows its own commit.
    pub const SAFE_WRITE: Self = Self {
        is_safe: true,
        may_write: true,
    };
}

/// Which database a link leads to.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Destination {
    Database(String),
    Shard { set: String, id: i16 },
}

impl Destination {
    /// The database's key, or the shard set's name.
    pub fn name(&self) -> &str {
        let (Self::Database(name) | Self::Shard { set: name, .. }) = self;
        name
    }

    pub fn shard(&self) -> Option<i16> {
        match *self {
            Self::Database(_) => None,
            Self::Shard { id, .. } => Some(id),
        }
    }
}

impl fmt::Display for Destination {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Database(key) => write!(f, "database `{key}`"),
            Self::Shard { set, id } => write!(f, "shard {id} of `{set}`"),
        }
    }
}

/// The output of `work`, or `None` if the limit passes first.
async fn within<T>(limit: Option<Duration>, work: impl Future<Output = T>) -> Option<T> {
    match limit {
        Some(limit) => tokio::time::timeout(limit, work).await.ok(),
        None => Some(work.await),
    }
}

/// Outside a runtime the task is dropped, as it is when its runtime stops.
pub(crate) fn spawn(task: impl Future<Output = ()> + Send + 'static) {
    if let Ok(runtime) = Handle::try_current() {
        runtime.spawn(task);
    }
}
