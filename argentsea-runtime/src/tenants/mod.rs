//! The registry of a shard set's tenants, and the operations on them that `argentsea tenant` runs.
//!
//! A set has a registry if its configuration has `Servers`. Every client follows it.
//!
//! ```no_run
//! use argentsea::{Client, Error};
//!
//! async fn shard_of(client: &Client, name: &str) -> Result<i16, Error> {
//!     Ok(client.tenants("Default")?.find(name).await?.shard)
//! }
//! ```

#[cfg(feature = "migrate")]
mod create;
#[cfg(feature = "migrate")]
mod delete;
#[cfg(feature = "migrate")]
mod export;
#[cfg(feature = "migrate")]
mod hosts;
#[cfg(feature = "migrate")]
mod import;
mod info;
#[cfg(feature = "migrate")]
mod manager;
#[cfg(feature = "migrate")]
mod progress;
#[cfg(feature = "migrate")]
mod register;
mod registry;
#[cfg(feature = "migrate")]
mod relocate;
#[cfg(feature = "migrate")]
mod staging;
#[cfg(feature = "migrate")]
mod survey;
#[cfg(feature = "migrate")]
mod suspend;
#[cfg(feature = "migrate")]
mod transfer;
#[cfg(feature = "migrate")]
mod turn;

#[cfg(feature = "migrate")]
pub use create::NewTenant;
pub use info::{Status, TenantInfo};
#[cfg(feature = "migrate")]
pub use manager::Manager;
#[cfg(feature = "migrate")]
pub use progress::{Forecast, Progress, Step};
pub use registry::Registry;
#[cfg(feature = "migrate")]
pub use relocate::MoveTo;
#[cfg(feature = "migrate")]
pub use survey::Survey;
