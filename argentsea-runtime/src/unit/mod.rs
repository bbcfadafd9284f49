//! Units of work: changes of several services that commit in one transaction.
//!
//! This module knows no service. Each adds its own `impl UnitOfWork` block, which puts a [`Part`]
//! in the unit.

mod call;
#[cfg_attr(not(feature = "grain"), allow(dead_code))]
mod changes;
mod commit;
mod locks;
#[cfg(feature = "testing")]
mod memory;
mod part;
mod place;
#[cfg_attr(not(feature = "grain"), allow(dead_code))]
mod receipt;
#[cfg(feature = "testing")]
mod receipt_table;
mod retry;
#[cfg_attr(not(feature = "grain"), allow(dead_code))]
mod staging;
mod work;

#[cfg(feature = "journal")]
pub(crate) use changes::Changes;
pub(crate) use changes::{Change, Deferred};
pub(crate) use part::{Outcome, Part, Record, statement};
pub use place::DatabaseId;
pub(crate) use place::Place;
#[cfg(feature = "grain")]
pub(crate) use receipt::Receipt;
pub(crate) use retry::Backoff;
pub use retry::retry_on_conflict;
pub(crate) use staging::{Cached, Position, Staging};
#[cfg(feature = "grain")]
pub(crate) use staging::{Log, Written, wait_for};
pub(crate) use work::Handle;
pub use work::UnitOfWork;
