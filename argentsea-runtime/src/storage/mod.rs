//! Grain storage: each state in its own tables, through its own routines, guarded by an etag.

mod change;
mod contents;
mod digest;
mod etag;
mod finder;
mod generated;
mod hand_written;
mod joined_params;
mod key_equality;
mod lists;
mod many;
#[cfg(feature = "testing")]
mod memory;
mod part;
mod persistent;
mod protocol;
mod provider;
mod rules;
mod search;
pub(crate) mod seen_at;
mod snapshot;
mod sql;
#[cfg_attr(not(feature = "grain"), allow(dead_code))]
mod staged;
pub(crate) mod staleness;
mod state;
mod state_rules;
mod store;
mod unit;

#[cfg(feature = "grain")]
pub(crate) use contents::Loader;
pub use finder::{Comparable, End, Finder, Page, Tenants, Unique, finder, read_key};
pub use lists::Lists;
pub use persistent::Persistent;
pub use protocol::{Checked, Protocol};
pub use provider::Storage;
pub use state::{GrainState, Init, Missing, StateInfo};
pub use state_rules::StateRules;
