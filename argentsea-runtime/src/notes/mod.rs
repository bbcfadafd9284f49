//! Notes in the common database, which tell silos where there is new work, so that they need not
//! poll every tenant.
//!
//! A writer leaves a note before its commit, and the note stays open for a few seconds. Every silo
//! hears it at each poll while it is open, and once afterwards, so at least once after the commit.
//! Nobody takes a note, so none is lost with a silo. Notes are hints: each service also sweeps.

mod announcement;
mod inbox;
mod listener;
#[cfg(feature = "testing")]
mod memory;
mod note;
mod outbox;
mod sql;

pub(crate) use announcement::Announcement;
pub(crate) use inbox::Heard;
pub(crate) use listener::Listener;
pub(crate) use note::Topic;
