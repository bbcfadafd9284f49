//! The stored form of the entries of a map or a set.
//!
//! Stored keys that differ only in what this build does not know are one key here. Whether they
//! are one key to a newer build cannot be told. So the last command for each is kept, in order,
//! which every build replays to what the whole journal gave it.

use std::collections::BTreeMap;

use super::collection::Kept;
use crate::base::error::Error;
use crate::journal::format::{Original, unknown};
use crate::journal::{Capture, Entry, Format, Pending, Storable};

const REMOVE: &str = "remove";

struct Command<K, V> {
    key: Original<K>,
    /// `None` in a set, whose entries have only keys.
    value: Option<Original<V>>,
    is_removal: bool,
}

impl<K: Storable, V: Storable> Command<K, V> {
    fn store(format: Format, key: &K, value: Option<&V>) -> Result<Self, Error> {
        Ok(Self {
            key: Original::of(format, key)?,
            value: value.map(|value| Original::of(format, value)).transpose()?,
            is_removal: false,
        })
    }

    fn operands(&self) -> Vec<&[u8]> {
        let value = self.value.as_ref().map(Original::bytes);
        std::iter::once(self.key.bytes()).chain(value).collect()
    }

    fn has_unknown_value(&self) -> bool {
        self.value.as_ref().is_some_and(Original::has_unknown)
    }
}

/// A command with its place in the order of the entries.
type Numbered<K, V> = (u64, Command<K, V>);

/// The commands for the stored keys that this build reads as one key.
struct KeyHistory<K, V> {
    /// The command that decides what this build sees.
    last: Command<K, V>,
    /// Earlier commands by their stored key, numbered in order.
    earlier: BTreeMap<Box<[u8]>, Numbered<K, V>>,
    next_number: u64,
}

impl<K: Storable, V: Storable> KeyHistory<K, V> {
    fn new(last: Command<K, V>) -> Self {
        Self {
            last,
            earlier: BTreeMap::new(),
            next_number: 0,
        }
    }

    fn record(&mut self, command: Command<K, V>) {
        self.earlier.remove(command.key.bytes());
        let before = std::mem::replace(&mut self.last, command);
        let removes_nothing = before.is_removal && self.earlier.is_empty();
        if before.key.bytes() != self.last.key.bytes() && !removes_nothing {
            self.next_number += 1;
            (self.earlier).insert(before.key.bytes().into(), (self.next_number, before));
        }
    }

    fn earlier(&self) -> impl Iterator<Item = &Command<K, V>> {
        self.earlier.values().map(|(_, command)| command)
    }

    fn has_unknown_key(&self) -> bool {
        (self.last.key.has_unknown()) || self.earlier().any(|command| command.key.has_unknown())
    }

    /// Whether a newer build may see an entry besides that of the last command.
    fn hides_entries(&self) -> bool {
        self.earlier().any(|command| !command.is_removal) && self.has_unknown_key()
    }

    fn has_unknown(&self) -> bool {
        let Self { last, .. } = self;
        self.hides_entries()
            || (!last.is_removal && (last.key.has_unknown() || last.has_unknown_value()))
    }

    fn snapshot(&self, capture: &mut Capture<'_>, verb: &str) -> Result<(), Error> {
        let mut commands = Vec::new();
        if self.hides_entries() {
            commands.extend(
                self.earlier
                    .values()
                    .map(|(number, command)| (*number, command)),
            );
            commands.sort_unstable_by_key(|(number, _)| *number);
        }
        commands.push((self.next_number, &self.last));
        let commands = commands.into_iter().map(|(_, command)| command);
        (commands.skip_while(|command| command.is_removal)).try_for_each(|command| {
            let verb = if command.is_removal { REMOVE } else { verb };
            capture.push_encoded(verb, &command.operands())
        })
    }
}

/// A history for each key that has a command which this build would write otherwise.
pub(super) struct KeyOriginals<K, V>(BTreeMap<K, KeyHistory<K, V>>);

impl<K, V> Default for KeyOriginals<K, V> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Storable + Ord, V: Storable> KeyOriginals<K, V> {
    /// Notes a command for `key` before it is applied. `present` looks up the entry until now.
    pub fn replay<'a>(
        &mut self,
        entry: &Entry<'_>,
        is_exact: bool,
        key: &K,
        present: impl FnOnce() -> Option<(&'a K, Option<&'a V>)>,
    ) -> Result<(), Error> {
        let history = self.0.get_mut(key);
        if is_exact && history.is_none() {
            return Ok(());
        }
        let command = Command {
            key: entry.original(0)?,
            value: entry.original(1).ok(),
            is_removal: entry.verb() == REMOVE,
        };
        let is_needed = |history: &KeyHistory<K, V>| {
            !(history.earlier.is_empty() && (is_exact || history.last.is_removal))
        };
        if let Some(history) = history {
            history.record(command);
            if !is_needed(history) {
                self.0.remove(key);
            }
            return Ok(());
        }
        let owned = command.key.read()?;
        let history = match present() {
            // With no history it was stored as this build writes it.
            Some((key, value)) => {
                let mut history = KeyHistory::new(Command::store(entry.format(), key, value)?);
                history.record(command);
                history
            }
            None => KeyHistory::new(command),
        };
        if is_needed(&history) {
            self.0.insert(owned, history);
        }
        Ok(())
    }

    /// Pushes the command that stores an entry. A map gives its `old` value and the new one.
    ///
    /// `ordinary` pushes the command for a key with no history, and so checks the key and the value.
    pub fn store<'a>(
        &mut self,
        pending: &mut Pending,
        (verb, key): (&str, &K),
        (old, value): (impl FnOnce() -> Option<&'a V>, Option<&'a V>),
        ordinary: impl FnOnce(&mut Pending) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let format = pending.format();
        let admit_new = |pending: &Pending| {
            pending.admit_new(key)?;
            value.map_or(Ok(()), |value| pending.admit_new(value))
        };
        let history = self.0.get_mut(key);
        let Some(history) = history.filter(|history| history.last.key.format() == format) else {
            admit_new(pending)?;
            ordinary(pending)?;
            self.0.remove(key);
            return Ok(());
        };
        ordinary(&mut pending.another())?;
        let mut command = Command::store(format, key, value)?;
        if history.hides_entries() {
            let replaced = history.earlier.get(command.key.bytes());
            if !history.last.is_removal || replaced.is_some_and(|(_, it)| it.has_unknown_value()) {
                return Err(merged_keys());
            }
            admit_new(pending)?;
            pending.push_encoded(verb, &command.operands());
            history.record(command);
            return Ok(());
        }
        let last = &history.last;
        let mut is_ordinary = true;
        if let Some(new) = value
            && let Some(carried) = pending.carry(old().zip(last.value.as_ref()), new)?
        {
            (command.value, is_ordinary) = (Some(carried), false);
        }
        if !last.is_removal && last.key.has_unknown() {
            (command.key, is_ordinary) = (last.key.clone(), false);
        }
        pending.push_encoded(verb, &command.operands());
        *history = KeyHistory::new(command);
        if is_ordinary {
            self.0.remove(key);
        }
        Ok(())
    }

    /// Pushes the command that removes a key which is present. Then [`forget`](Self::forget) it.
    pub fn push_removal(&self, pending: &mut Pending, key: &K) -> Result<(), Error> {
        let history = self.0.get(key);
        if history.is_some_and(KeyHistory::hides_entries) {
            return Err(merged_keys());
        }
        pending.admit_removal(|| history.is_some_and(KeyHistory::has_unknown))?;
        match history {
            Some(KeyHistory { last, .. }) if last.key.has_unknown() => {
                pending.push_encoded(REMOVE, &[last.key.bytes()]);
                Ok(())
            }
            _ => pending.push(REMOVE, (key,)),
        }
    }

    pub fn forget(&mut self, key: &K) {
        self.0.remove(key);
    }

    /// Writes the entries that have a history, and returns a test for the keys of the others.
    pub fn snapshot(
        &self,
        capture: &mut Capture<'_>,
        verb: &str,
    ) -> Result<impl Fn(&K) -> bool + use<'_, K, V>, Error> {
        let format = capture.format();
        let is_current = move |history: &KeyHistory<K, V>| history.last.key.format() == format;
        for history in self.0.values() {
            if is_current(history) {
                history.snapshot(capture, verb)?;
            } else if history.has_unknown() {
                return Err(unknown("it holds"));
            }
        }
        Ok(move |key: &K| !self.0.get(key).is_some_and(is_current))
    }
}

fn merged_keys() -> Error {
    unknown("this key stands for several stored keys, which differ in")
}

impl<K: Storable + Ord, V: Storable> Kept for KeyOriginals<K, V> {
    fn has_unknown(&self) -> bool {
        self.0.values().any(KeyHistory::has_unknown)
    }
}
