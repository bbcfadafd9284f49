//! Finds the values that were moved, where that looked like an edit.
//!
//! A value that overwrites another takes over its unknown parts, as an edited copy should. If the
//! overwritten value is stored elsewhere in the same write, it was moved and left them behind.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

use super::Format;
use super::parts::Parts;
use super::unknown::Place;

/// A change to a part that has unknown parts. It holds hashes of encoded values.
pub(super) struct Edit {
    place: Place,
    /// What this build knows of the part, before and after.
    old: u64,
    new: u64,
    /// The new part with what is unknown.
    stored: u64,
}

impl Edit {
    pub fn new(place: Place, [old, new, stored]: [&[u8]; 3]) -> Self {
        Self {
            place,
            old: hash(old),
            new: hash(new),
            stored: hash(stored),
        }
    }
}

fn hash(bytes: &[u8]) -> u64 {
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    HASHER.hash_one(bytes)
}

/// The edits since the last capture.
#[derive(Default)]
pub(in crate::journal) struct Edits {
    last_entry: u64,
    /// Each with the number of its entry.
    edits: Vec<(u64, Edit)>,
}

impl Edits {
    /// Notes the edits of one entry, which gets a number if it has none yet.
    pub(super) fn note(&mut self, entry: Option<u64>, edits: Vec<Edit>) -> u64 {
        let entry = entry.unwrap_or_else(|| {
            self.last_entry += 1;
            self.last_entry
        });
        (self.edits).extend(edits.into_iter().map(|edit| (entry, edit)));
        entry
    }

    /// Forgets the edits, and gives the values that the write must not hold, if there are any.
    pub fn take_moved(&mut self) -> Option<Moved> {
        if self.edits.is_empty() {
            return None;
        }
        let edits = std::mem::take(&mut self.edits);
        // Where each old value was, unless it was in several places.
        let mut origins = HashMap::new();
        for (entry, edit) in &edits {
            let own = Some((*entry, edit.place));
            let origin = origins.entry(edit.old).or_insert(own);
            *origin = own.filter(|_| *origin == own);
        }
        let is_moved = |(entry, edit): &&(u64, Edit)| {
            (origins.get(&edit.new)).is_some_and(|origin| *origin != Some((*entry, edit.place)))
        };
        let over_others = edits.iter().filter(is_moved).map(|(_, edit)| edit.stored);
        Some(Moved(over_others.chain(origins.keys().copied()).collect()))
    }
}

/// The hashes of encoded values that were overwritten.
pub(in crate::journal) struct Moved(HashSet<u64>);

impl Moved {
    /// Whether an encoded value is one of them, or holds one.
    pub fn is_in(&self, format: Format, value: &[u8]) -> bool {
        let parts = match Parts::of(format, value) {
            Parts::Single => Vec::new(),
            Parts::Items(items) => items,
            Parts::Members(members) => members.into_iter().map(|(_, value)| value).collect(),
        };
        !parts.is_empty()
            && (self.0.contains(&hash(value)) || parts.iter().any(|it| self.is_in(format, it)))
    }
}
