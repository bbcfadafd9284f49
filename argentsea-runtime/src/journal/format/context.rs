//! What the states of one journal share while they encode their changes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Mutex, MutexGuard};

use super::Format;
use super::edits::Edits;
use super::stand_ins::StandIns;

/// It is read and set only under the journal's lock.
#[derive(Clone, Default)]
pub(in crate::journal) struct WriteContext(Arc<Inner>);

#[derive(Default)]
struct Inner {
    is_binary: AtomicBool,
    drops_unknown: AtomicBool,
    edits: Mutex<Edits>,
    stand_ins: Mutex<StandIns>,
}

impl WriteContext {
    /// The format of the commands. Recovery may hold it at the stored one.
    pub fn format(&self) -> Format {
        match self.0.is_binary.load(Ordering::Relaxed) {
            true => Format::Binary,
            false => Format::JsonLines,
        }
    }

    pub fn set_format(&self, format: Format) {
        (self.0.is_binary).store(format == Format::Binary, Ordering::Relaxed);
    }

    /// Whether a change may drop what this build does not know.
    pub fn drops_unknown(&self) -> bool {
        self.0.drops_unknown.load(Ordering::Relaxed)
    }

    /// Returns the former setting.
    pub fn set_drops_unknown(&self, drops: bool) -> bool {
        self.0.drops_unknown.swap(drops, Ordering::Relaxed)
    }

    pub fn stand_ins(&self) -> MutexGuard<'_, StandIns> {
        self.0.stand_ins.lock()
    }

    /// Forgets what it knows of the states' contents.
    pub fn reset(&self) {
        *self.edits() = Edits::default();
        *self.stand_ins() = StandIns::default();
    }

    pub fn edits(&self) -> MutexGuard<'_, Edits> {
        self.0.edits.lock()
    }
}
