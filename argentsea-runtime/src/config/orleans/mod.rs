//! The cluster's ids, and the providers of storage, clustering and reminders.

mod provider_type;
mod providers;
mod read;
mod restate;

pub(super) use providers::Orleans;
#[cfg(feature = "grain")]
pub use restate::RestateSettings;
