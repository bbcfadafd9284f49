//! The value cell.

use std::fmt;

use super::collection::{Collection, Replayable};
use super::contents::Copier;
use crate::base::error::Error;
use crate::journal::format::Original;
use crate::journal::{Capture, Entry, Journal, Storable};

/// One journaled value. Of several assignments, a write stores only the latest.
pub struct DurableValue<T>(Collection<Option<T>, Option<Original<T>>>);

impl Journal {
    /// Declares a value.
    pub fn value<T: Storable>(&self, name: &str) -> Result<DurableValue<T>, Error> {
        Collection::declare(self, name, DurableValue, |it| it.0.release())
    }
}

impl<T: Storable> DurableValue<T> {
    /// The value, if one was ever assigned.
    pub fn get(&self) -> Option<&T> {
        self.0.get().as_ref()
    }

    /// Assigns the value, and returns the one that it replaces. If it fails, nothing changes.
    pub fn set(&mut self, value: T) -> Result<Option<T>, Error> {
        self.0.change(|cell, kept, pending| {
            let carried = pending.carry(cell.as_ref().zip(kept.as_ref()), &value)?;
            let mut latest = pending.another();
            match &carried {
                Some(carried) => latest.push_encoded("set", &[carried.bytes()]),
                None => latest.push("set", (&value,))?,
            }
            (*pending, *kept) = (latest, carried);
            Ok(cell.replace(value))
        })
    }

    /// Drops the stored members and variants that this build does not know, which are otherwise
    /// kept. If there are any, the journal's next write is a compaction.
    pub fn discard_unknown(&mut self) -> Result<(), Error> {
        self.0.discard_unknown()
    }
}

impl<T: Storable> Replayable<Option<Original<T>>> for Option<T> {
    fn replay(&mut self, kept: &mut Option<Original<T>>, entry: &Entry<'_>) -> Result<(), Error> {
        match entry.verb() {
            "set" => (entry.read_keeping(0))
                .map(|((value,), original)| (*self, *kept) = (Some(value), original)),
            _ => Err(entry.unknown_verb()),
        }
    }

    fn copy(&self, copier: &mut Copier) -> Result<Self, Error> {
        self.as_ref().map(|value| copier.copy(value)).transpose()
    }

    fn snapshot(&self, kept: &Option<Original<T>>, capture: &mut Capture<'_>) -> Result<(), Error> {
        (self.iter()).try_for_each(|value| capture.push_kept("set", value, kept.as_ref()))
    }
}

impl<T: fmt::Debug> fmt::Debug for DurableValue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.get().fmt(f)
    }
}
