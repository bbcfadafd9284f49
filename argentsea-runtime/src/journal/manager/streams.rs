//! The states of a journal, declared and retired: replays into them and captures from them.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::JournalOptions;
use super::capture::{Batch, WriteId};
use super::directory::{Directory, NAMES, RETIREMENTS};
use crate::error::Error;
use crate::journal::format::Frame;
use crate::journal::{Entry, Format, JournalState, Pending, misuse};

type State = Arc<Mutex<dyn JournalState>>;

/// Where a stored stream's entries go.
enum Target {
    Declared(State),
    /// The entries as they are stored.
    Retired(Vec<u8>),
}

pub(super) struct Streams {
    format: Format,
    declared: BTreeMap<String, State>,
    directory: Directory,
    targets: BTreeMap<u32, Target>,
    /// The format of the retired entries.
    stored_format: Format,
    retirements: Pending,
}

impl Streams {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            declared: BTreeMap::new(),
            directory: Directory::default(),
            targets: BTreeMap::new(),
            stored_format: format,
            retirements: Pending::new(format),
        }
    }

    pub fn is_declared(&self, name: &str) -> bool {
        self.declared.contains_key(name)
    }

    pub fn declare(&mut self, name: &str, state: State) {
        self.declared.insert(name.into(), state);
    }

    pub fn release(&mut self) -> Self {
        std::mem::replace(self, Self::new(self.format))
    }

    /// Returns to an empty journal.
    pub fn reset(&mut self) {
        self.declared = self.release().declared;
        for state in self.declared.values() {
            state.lock().reset();
        }
    }

    pub fn replay(&mut self, format: Format, frame: &Frame<'_>) -> Result<(), Error> {
        let entry = Entry::new(format, frame.command)?;
        if Directory::owns(frame.stream) {
            return self.directory.replay(frame.stream, &entry);
        }
        let name = self.directory.name(frame.stream)?;
        let target = || match self.declared.get(name) {
            Some(state) => Target::Declared(state.clone()),
            None => Target::Retired(Vec::new()),
        };
        match self.targets.entry(frame.stream).or_insert_with(target) {
            Target::Declared(state) => state.lock().replay(&entry).map_err(in_state(name)),
            Target::Retired(entries) => {
                self.stored_format = format;
                entries.extend_from_slice(frame.bytes);
                Ok(())
            }
        }
    }

    /// Retires the stored names that are not declared, and revives those that are.
    pub fn finish_replay(&mut self, options: &JournalOptions) -> Result<(), Error> {
        let Directory {
            ids, retired_at, ..
        } = &mut self.directory;
        for name in ids.keys() {
            let is_retired = retired_at.contains_key(name);
            if self.declared.contains_key(name) && is_retired {
                retired_at.remove(name);
                self.retirements.push("remove", (name,))?;
            } else if !self.declared.contains_key(name) && !is_retired {
                let now = milliseconds(options);
                retired_at.insert(name.clone(), now);
                self.retirements.push("set", (name, &now))?;
            }
        }
        for state in self.declared.values() {
            state.lock().on_recovered();
        }
        Ok(())
    }

    pub fn capture_pending(&mut self, id: WriteId) -> Result<Batch, Error> {
        let mut batch = Batch::new(id);
        (batch.stream(self.format, RETIREMENTS)).take(&mut self.retirements)?;
        for (name, state) in &self.declared {
            let known = self.directory.ids.get(name).copied();
            let stream = known.unwrap_or_else(|| self.directory.unused_id());
            let start = batch.bytes.len();
            let mut capture = batch.stream(self.format, stream);
            (state.lock().write_pending(&mut capture)).map_err(in_state(name))?;
            // A name enters the directory with its first entry, so an unused journal stays missing.
            if known.is_none() && batch.bytes.len() > start {
                let entries = batch.bytes.split_off(start);
                (batch.stream(self.format, NAMES)).push("set", (name, &stream))?;
                batch.bytes.extend(entries);
                self.directory.insert(name.clone(), stream);
            }
        }
        Ok(batch)
    }

    pub fn capture_snapshot(
        &mut self,
        id: WriteId,
        options: &JournalOptions,
    ) -> Result<Batch, Error> {
        self.remove_expired(options);
        self.refuse_to_migrate_retired()?;
        // The snapshot holds the effect of these, so they must not be appended after it.
        self.capture_pending(id)?;
        for name in self.declared.keys() {
            if !self.directory.ids.contains_key(name) {
                (self.directory).insert(name.clone(), self.directory.unused_id());
            }
        }

        let mut batch = Batch::new(id);
        batch.is_snapshot = true;
        for (stream, name) in &self.directory.names {
            (batch.stream(self.format, NAMES)).push("set", (name, stream))?;
        }
        for (name, time) in &self.directory.retired_at {
            (batch.stream(self.format, RETIREMENTS)).push("set", (name, time))?;
        }
        for (stream, name) in &self.directory.names {
            if let Some(state) = self.declared.get(name) {
                let mut capture = batch.stream(self.format, *stream);
                (state.lock().write_snapshot(&mut capture)).map_err(in_state(name))?;
            } else if let Some(Target::Retired(entries)) = self.targets.get(stream) {
                batch.bytes.extend_from_slice(entries);
            }
        }
        Ok(batch)
    }

    fn remove_expired(&mut self, options: &JournalOptions) {
        let now = milliseconds(options);
        let mut expired = Vec::new();
        for (name, &since) in &self.directory.retired_at {
            if Duration::from_millis(now.saturating_sub(since)) >= options.retirement_grace {
                expired.extend(self.directory.ids.get(name).copied());
            }
        }
        for stream in expired {
            self.directory.remove(stream);
            self.targets.remove(&stream);
        }
    }

    /// Only a state's own code can turn its entries into another format.
    fn refuse_to_migrate_retired(&self) -> Result<(), Error> {
        let (from, to) = (self.stored_format, self.format);
        let is_retired = |(_, target): &(&u32, &Target)| matches!(target, Target::Retired(_));
        match self.targets.iter().find(is_retired) {
            Some((&stream, _)) if from != to => Err(misuse(format_args!(
                "it cannot change from {from} to {to} while the retired state `{}` has entries; \
                 declare that state again, `discard` it, or keep the format {from}",
                self.directory.name(stream)?
            ))),
            _ => Ok(()),
        }
    }

    pub fn complete(&mut self, id: WriteId) {
        for state in self.declared.values() {
            state.lock().on_write_completed(id);
        }
    }
}

fn in_state(name: &str) -> impl Fn(Error) -> Error {
    move |error| error.within(format_args!("state `{name}`"))
}

fn milliseconds(options: &JournalOptions) -> u64 {
    let since_1970 = options.clock.now().duration_since(SystemTime::UNIX_EPOCH);
    u64::try_from(since_1970.unwrap_or_default().as_millis()).unwrap_or(u64::MAX)
}
