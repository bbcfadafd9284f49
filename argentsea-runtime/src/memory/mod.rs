//! A stand-in for the databases, for unit tests.
//!
//! ```
//! use argentsea::Client;
//! use argentsea::memory::{Fault, Service};
//!
//! let client = Client::in_memory();
//! let memory = client.memory().unwrap();
//! memory.inject(Fault::after_commit(Service::Journal).on_shard(7).times(1));
//! client.clock().advance(std::time::Duration::from_secs(60));
//! ```

mod fault;
mod store;

pub use fault::{Fault, Service};
pub use store::Memory;
pub(crate) use store::Tables;
