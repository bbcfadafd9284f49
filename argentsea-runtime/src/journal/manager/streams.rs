//! The states of a journal, declared and retired: replays into them and captures from them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;

use super::JournalOptions;
use super::capture::{Batch, WriteId};
use super::directory::{Directory, NAMES, RETIREMENTS};
use crate::base::error::{Error, ErrorKind};
use crate::journal::format::{
    Encoding, Frame, Splitter, WriteContext, encode_checked, unknown, write_frame,
};
use crate::journal::{Entry, JournalId, JournalState, Pending, misuse};

type SharedState = Arc<Mutex<dyn JournalState>>;

/// Where a stored stream's entries go.
enum StreamTarget {
    Declared(SharedState),
    /// The entries, in the format of their commands.
    Retired(Vec<u8>),
}

pub(super) struct Streams {
    /// The format that was asked for.
    wanted: Encoding,
    /// The format of the next write. It is the stored one until a change of format is possible.
    format: Encoding,
    pub context: WriteContext,
    declared: BTreeMap<String, SharedState>,
    directory: Directory,
    targets: BTreeMap<u32, StreamTarget>,
    retirements: Pending,
    /// The custom states that did not read all of an entry, which a snapshot would therefore lose.
    partly_read: BTreeSet<String>,
    /// Whether a change of format or a discard waits for the next write.
    needs_snapshot: bool,
}

impl Streams {
    pub fn new(wanted: Encoding) -> Self {
        Self::sharing(wanted, WriteContext::default())
    }

    fn sharing(wanted: Encoding, context: WriteContext) -> Self {
        context.set_format(wanted.commands);
        Self {
            format: wanted.clone(),
            wanted,
            retirements: Pending::new(context.clone()),
            context,
            declared: BTreeMap::new(),
            directory: Directory::default(),
            targets: BTreeMap::new(),
            partly_read: BTreeSet::new(),
            needs_snapshot: false,
        }
    }

    pub fn new_pending(&self) -> Pending {
        Pending::new(self.context.clone())
    }

    pub fn use_format(&mut self, format: Encoding) {
        self.context.set_format(format.commands);
        self.format = format;
    }

    pub fn is_declared(&self, name: &str) -> bool {
        self.declared.contains_key(name)
    }

    pub fn declare(&mut self, name: &str, state: SharedState) {
        self.declared.insert(name.into(), state);
    }

    pub fn release(&mut self) -> Self {
        let empty = Self::sharing(self.wanted.clone(), self.context.clone());
        std::mem::replace(self, empty)
    }

    /// Returns to an empty journal.
    pub fn reset(&mut self) {
        self.declared = self.release().declared;
        self.context.reset();
        for state in self.declared.values() {
            state.lock().reset();
        }
    }

    pub fn replay(&mut self, frame: &Frame<'_>) -> Result<(), Error> {
        let mut entry = Entry::new(self.format.commands, frame.command)?.replayed_in(&self.context);
        if Directory::owns(frame.stream) {
            return self.directory.replay(frame.stream, &entry);
        }
        let name = self.directory.name(frame.stream)?;
        let target = || match self.declared.get(name) {
            Some(state) => StreamTarget::Declared(state.clone()),
            None => StreamTarget::Retired(Vec::new()),
        };
        match self.targets.entry(frame.stream).or_insert_with(target) {
            StreamTarget::Declared(state) => {
                if self.partly_read.contains(name) {
                    entry.unwatch();
                }
                state.lock().replay(&entry).map_err(in_state(name))?;
                if entry.is_partly_read() {
                    self.partly_read.insert(name.into());
                }
                Ok(())
            }
            StreamTarget::Retired(entries) => {
                entries.extend_from_slice(frame.bytes);
                Ok(())
            }
        }
    }

    /// Retires the stored names that are not declared, and revives those that are.
    pub fn finish_replay(&mut self, id: &JournalId, options: &JournalOptions) -> Result<(), Error> {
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
        for state in &self.partly_read {
            tracing::warn!(
                journal = %id,
                state,
                "the journal is not compacted, as the state has stored members or variants that \
                 this build does not know; to drop them, call the state's `discard_unknown`"
            );
        }
        if self.format.name() != self.wanted.name() {
            let expired = self.expired(options);
            match self.try_wanted_format(&expired) {
                Ok(()) => self.change_format(&expired),
                Err(cause) => tracing::warn!(
                    journal = %id,
                    %cause,
                    "the journal stays in {} for now",
                    self.format.name()
                ),
            }
        }
        Ok(())
    }

    /// Fails unless a snapshot in the wanted format would hold everything.
    fn try_wanted_format(&self, expired: &[u32]) -> Result<(), Error> {
        if let Some(name) = self.partly_read.first() {
            return Err(in_state(name)(unknown("it holds")));
        }
        for (stream, target) in self.targets.iter().filter(|it| !expired.contains(it.0)) {
            let StreamTarget::Retired(entries) = target else {
                continue;
            };
            // Only a state's own code can turn its commands into another format.
            if self.format.commands != self.wanted.commands {
                let name = self.directory.name(*stream)?;
                return Err(misuse(format_args!(
                    "the retired state `{name}` has entries; declare it again, or `discard` it"
                )));
            }
            self.encode(&self.wanted, entries.clone())?;
        }
        self.declared.iter().try_for_each(|(name, state)| {
            let mut trial = Batch::new(WriteId::default(), self.wanted.clone());
            let written = state.lock().write_snapshot(&mut trial.stream(NAMES));
            let encoded = written.and_then(|()| self.encode(&self.wanted, trial.bytes));
            encoded.map(drop).map_err(in_state(name))
        })
    }

    /// Passes entries through the codec, if there is one.
    fn encode(&self, format: &Encoding, entries: Vec<u8>) -> Result<Vec<u8>, Error> {
        let Some(codec) = &format.codec else {
            return Ok(entries);
        };
        let mut out = Vec::new();
        self.visit(format, &entries, |frame| {
            let stored = encode_checked(&**codec, frame.command)?;
            write_frame(format.framing(), frame.stream, &stored, &mut out)
        })?;
        Ok(out)
    }

    /// Visits entries that no codec has encoded yet. An error names the state.
    fn visit(
        &self,
        format: &Encoding,
        entries: &[u8],
        mut visit: impl FnMut(&Frame<'_>) -> Result<(), Error>,
    ) -> Result<(), Error> {
        Splitter::new(format.commands.into()).feed(entries, |frame, _| {
            visit(&frame).map_err(|error| match self.directory.name(frame.stream) {
                Ok(name) => in_state(name)(error),
                Err(_) => error,
            })
        })
    }

    /// Refuses a write that stores a value whose unknown parts have passed to another.
    fn refuse_moves(&self, batch: &Batch) -> Result<(), Error> {
        const REFUSAL: &str = "this write stores a value that was overwritten elsewhere, and the \
            members or variants that this build does not know would not move with it. Remove the \
            value within `Journal::dropping_unknown` before you store another in its place, or call \
            that state's `discard_unknown`. If the two are only equal by chance, write each by itself";
        let Some(moved) = self.context.edits().take_moved() else {
            return Ok(());
        };
        self.visit(&batch.format, &batch.bytes, |frame| {
            match moved.is_in(batch.format.commands, frame.command) {
                true => Err(Error::new(ErrorKind::InvalidValue, REFUSAL)),
                false => Ok(()),
            }
        })
    }

    fn change_format(&mut self, expired: &[u32]) {
        // Now, because the clock may go back before the snapshot is captured.
        self.remove(expired);
        self.use_format(self.wanted.clone());
        self.needs_snapshot = true;
    }

    pub fn discard_unknown(&mut self, name: &str, had_unknown: bool) {
        self.needs_snapshot |= self.partly_read.remove(name) || had_unknown;
    }

    /// Captures a write. It is a snapshot if one is due and would lose nothing.
    pub fn capture(
        &mut self,
        id: WriteId,
        wants_snapshot: bool,
        options: &JournalOptions,
    ) -> Result<Batch, Error> {
        let is_snapshot = (wants_snapshot || self.needs_snapshot) && self.partly_read.is_empty();
        let mut batch = match is_snapshot {
            true => self.capture_snapshot(id, options)?,
            false => self.capture_pending(id)?,
        };
        batch.bytes = self.encode(&batch.format, batch.bytes)?;
        Ok(batch)
    }

    /// Empties the states' pending entries, and says whether there were any.
    pub fn drop_pending(&mut self, id: WriteId) -> bool {
        let mut batch = Batch::new(id, self.format.clone());
        let mut states = self.declared.values();
        states.any(|state| {
            state
                .lock()
                .write_pending(&mut batch.stream(NAMES))
                .is_err()
        }) || !batch.bytes.is_empty()
    }

    fn capture_pending(&mut self, id: WriteId) -> Result<Batch, Error> {
        let mut batch = Batch::new(id, self.format.clone());
        batch.stream(RETIREMENTS).take(&mut self.retirements)?;
        for (name, state) in &self.declared {
            let known = self.directory.ids.get(name).copied();
            let stream = known.unwrap_or_else(|| self.directory.unused_id());
            let start = batch.bytes.len();
            let mut capture = batch.stream(stream);
            (state.lock().write_pending(&mut capture)).map_err(in_state(name))?;
            // A name enters the directory with its first entry, so an unused journal stays missing.
            if known.is_none() && batch.bytes.len() > start {
                let entries = batch.bytes.split_off(start);
                batch.stream(NAMES).push("set", (name, &stream))?;
                batch.bytes.extend(entries);
                self.directory.insert(name.clone(), stream);
            }
        }
        self.refuse_moves(&batch)?;
        Ok(batch)
    }

    fn capture_snapshot(&mut self, id: WriteId, options: &JournalOptions) -> Result<Batch, Error> {
        self.remove(&self.expired(options));
        self.needs_snapshot = false;
        // The snapshot holds the effect of these, so they must not be appended after it.
        self.capture_pending(id)?;
        for name in self.declared.keys() {
            if !self.directory.ids.contains_key(name) {
                (self.directory).insert(name.clone(), self.directory.unused_id());
            }
        }

        let mut batch = Batch::new(id, self.format.clone());
        batch.is_snapshot = true;
        for (stream, name) in &self.directory.names {
            batch.stream(NAMES).push("set", (name, stream))?;
        }
        for (name, time) in &self.directory.retired_at {
            batch.stream(RETIREMENTS).push("set", (name, time))?;
        }
        for (stream, name) in &self.directory.names {
            if let Some(state) = self.declared.get(name) {
                let mut capture = batch.stream(*stream);
                (state.lock().write_snapshot(&mut capture)).map_err(in_state(name))?;
            } else if let Some(StreamTarget::Retired(entries)) = self.targets.get(stream) {
                batch.bytes.extend_from_slice(entries);
            }
        }
        Ok(batch)
    }

    /// The retired streams whose grace has passed.
    fn expired(&self, options: &JournalOptions) -> Vec<u32> {
        let now = milliseconds(options);
        let mut expired = Vec::new();
        for (name, &since) in &self.directory.retired_at {
            if Duration::from_millis(now.saturating_sub(since)) >= options.retirement_grace {
                expired.extend(self.directory.ids.get(name).copied());
            }
        }
        expired
    }

    fn remove(&mut self, streams: &[u32]) {
        for &stream in streams {
            self.directory.remove(stream);
            self.targets.remove(&stream);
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
