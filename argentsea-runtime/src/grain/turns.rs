//! Keeps the changes of a turn that failed out of a later turn's unit of work.
//!
//! A unit would commit some of them, such as the journal's, without the rest. Grains that use no
//! units keep their unwritten changes, and store each state when they choose.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use super::{Context, DeactivationReason};

/// For the declared states and for the journal, a number for the last change, if it is unwritten.
pub(super) type Unwritten = [Option<u64>; 2];

#[derive(Default)]
pub(super) struct Turns {
    uses_units: AtomicBool,
    /// Whether some of what is unwritten is from a turn that failed.
    holds_failed_changes: AtomicBool,
}

impl Turns {
    /// Whether the grain may start a unit.
    pub fn admit_unit(&self) -> bool {
        self.uses_units.store(true, Relaxed);
        !self.holds_failed_changes.load(Relaxed)
    }
}

/// A turn under way. It has failed unless it is told that it has succeeded.
pub(super) struct Turn<'c> {
    cx: &'c Context,
    before: Unwritten,
    pub has_succeeded: bool,
}

impl<'c> Turn<'c> {
    pub fn begin(cx: &'c Context) -> Self {
        let before = cx.unwritten();
        if before == [None; 2] {
            cx.turns().holds_failed_changes.store(false, Relaxed);
        }
        Self {
            cx,
            before,
            has_succeeded: false,
        }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        if self.has_succeeded {
            return;
        }
        let mut changes = self.cx.unwritten().into_iter().zip(self.before);
        if changes.any(|(after, before)| after.is_some() && after != before) {
            let turns = self.cx.turns();
            turns.holds_failed_changes.store(true, Relaxed);
            if turns.uses_units.load(Relaxed) {
                self.cx.deactivate_because(DeactivationReason::StaleState);
            }
        }
    }
}
