//! Keeps the changes of a turn that failed out of a later turn's unit of work.
//!
//! A unit would commit some of them, such as the journal's, without the rest. Grains that use no
//! units keep their unwritten changes, and store each state when they choose.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// For the declared states and for the journal, a number for the last change, if it is unwritten.
pub(super) type Unwritten = [Option<u64>; 2];

#[derive(Default)]
pub(super) struct Turns {
    uses_units: AtomicBool,
    /// Whether some of what is unwritten is from a turn that failed.
    holds_failed_changes: AtomicBool,
    /// Whether a handler has had the error of its own commit, and so may answer for it.
    has_seen_failed_commit: AtomicBool,
}

pub(super) fn has_changed(before: Unwritten, after: Unwritten) -> bool {
    let mut changes = after.into_iter().zip(before);
    changes.any(|(after, before)| after.is_some() && after != before)
}

impl Turns {
    pub fn note_failed_commit(&self) {
        self.has_seen_failed_commit.store(true, Relaxed);
    }

    pub fn has_seen_failed_commit(&self) -> bool {
        self.has_seen_failed_commit.load(Relaxed)
    }

    pub fn begin(&self, unwritten: Unwritten) {
        if unwritten == [None; 2] {
            self.holds_failed_changes.store(false, Relaxed);
        }
    }

    /// Notes a turn that failed, and says whether the grain must stop.
    pub fn fail(&self, before: Unwritten, after: Unwritten) -> bool {
        let has_left_some = has_changed(before, after);
        self.holds_failed_changes.fetch_or(has_left_some, Relaxed);
        has_left_some && self.uses_units.load(Relaxed)
    }

    /// Whether the grain may start a unit.
    pub fn admit_unit(&self) -> bool {
        self.uses_units.store(true, Relaxed);
        !self.holds_failed_changes.load(Relaxed)
    }
}
