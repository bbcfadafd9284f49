//! The value cell.

use std::fmt;

use super::Storable;
use super::collection::{Collection, Replayable};
use crate::error::Error;
use crate::journal::{Capture, Entry, Journal, Pending};

/// One journaled value. Of several assignments, a write stores only the latest.
pub struct DurableValue<T>(Collection<Option<T>>);

impl Journal {
    /// Declares a value.
    pub fn value<T: Storable>(&self, name: &str) -> Result<DurableValue<T>, Error> {
        Collection::declare(self, name).map(DurableValue)
    }
}

impl<T: Storable> DurableValue<T> {
    /// The value, if one was ever assigned.
    pub fn get(&self) -> Option<&T> {
        self.0.get().as_ref()
    }

    /// Assigns the value, and returns the one that it replaces. If it fails, nothing changes.
    pub fn set(&mut self, value: T) -> Result<Option<T>, Error> {
        self.0.change(|cell, pending| {
            let mut latest = Pending::new(pending.format());
            latest.push("set", (&value,))?;
            *pending = latest;
            Ok(cell.replace(value))
        })
    }
}

impl<T: Storable> Replayable for Option<T> {
    fn replay(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        match entry.verb() {
            "set" => entry.operands().map(|(value,)| *self = Some(value)),
            _ => Err(entry.unknown_verb()),
        }
    }

    fn snapshot(&self, capture: &mut Capture<'_>) -> Result<(), Error> {
        (self.iter()).try_for_each(|value| capture.push("set", (value,)))
    }
}

impl<T: fmt::Debug> fmt::Debug for DurableValue<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.get().fmt(f)
    }
}
