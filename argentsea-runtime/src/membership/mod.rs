//! Which silos make up a cluster, as recorded in the common database.

mod entry;
mod snapshot;

pub use entry::{SiloAddress, SiloEntry, SiloStatus, Vote};
pub use snapshot::{Member, Snapshot, TableVersion};
