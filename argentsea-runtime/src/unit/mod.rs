//! Units of work: changes of several services that commit in one transaction.
//!
//! This module knows no service. Each adds its own `impl UnitOfWork` block, which puts a [`Part`]
//! in the unit.

mod call;
mod commit;
mod locks;
#[cfg(feature = "testing")]
mod memory;
mod part;
mod place;
mod receipt;
#[cfg(feature = "testing")]
mod receipt_table;
mod retry;
mod work;

pub(crate) use part::{Handle, Outcome, Part, Record, statement};
pub use place::DatabaseId;
pub(crate) use place::Place;
pub(crate) use retry::Backoff;
pub use retry::retry_on_conflict;
pub use work::UnitOfWork;
