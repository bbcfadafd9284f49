//! Commands that wait for a write.

use std::fmt;

use super::original::{Original, would_lose};
use super::{Format, Operands, Storable, WriteContext, assemble, encode};
use crate::base::error::{Error, ErrorKind};

/// A state's encoded commands that no write has captured yet.
pub struct Pending {
    context: WriteContext,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

impl Pending {
    pub(in crate::journal) fn new(context: WriteContext) -> Self {
        Self {
            context,
            bytes: Vec::new(),
            ends: Vec::new(),
        }
    }

    /// An empty buffer for the same journal.
    pub(crate) fn another(&self) -> Self {
        Self::new(self.context.clone())
    }

    /// The format that the journal writes. While a change of format waits, that is the stored one.
    /// With a [`Codec`](super::Codec), it is the format of that one's commands.
    pub fn format(&self) -> Format {
        self.context.format()
    }

    /// Refuses the removal of what `has_unknown` parts, unless they are dropped on purpose. The
    /// caller may store the value again, and would have only what its type knows.
    pub(crate) fn admit_removal(&self, has_unknown: impl FnOnce() -> bool) -> Result<(), Error> {
        match !self.context.drops_unknown() && has_unknown() {
            true => Err(would_lose()),
            false => Ok(()),
        }
    }

    /// Refuses a value with an `other` variant that may be a copy of an unknown one.
    pub(crate) fn admit_new<T: Storable>(&self, value: &T) -> Result<(), Error> {
        if self.context.stand_ins().is_empty() {
            return Ok(());
        }
        Original::of(self.format(), value)?.refuse_copies(&self.context)
    }

    /// What to store for `new` in place of a value with its stored form, unless `new` alone will do.
    pub(crate) fn carry<T: Storable>(
        &self,
        old: Option<(&T, &Original<T>)>,
        new: &T,
    ) -> Result<Option<Original<T>>, Error> {
        match old {
            Some((old, original)) => original.carry(&self.context, old, new),
            None => self.admit_new(new).map(|()| None),
        }
    }

    /// Encodes a command. It fails, and adds nothing, unless the operands read back the same.
    pub fn push(&mut self, verb: &str, operands: impl Operands) -> Result<(), Error> {
        self.push_checked(verb, operands, |_| true)
    }

    /// The same for a command with a key, whose `Eq` may see more of it than serde does.
    pub(crate) fn push_checked<O: Operands>(
        &mut self,
        verb: &str,
        operands: O,
        has_same_key: impl FnOnce(O::Owned) -> bool,
    ) -> Result<(), Error> {
        self.all_or_none(|this| {
            if !has_same_key(encode(this.format(), verb, &operands, &mut this.bytes)?) {
                let message = "the key cannot be stored: it would be read back as another key";
                return Err(Error::new(ErrorKind::InvalidValue, message));
            }
            this.ends.push(this.bytes.len());
            Ok(())
        })
    }

    /// Adds a command whose operands are already encoded.
    pub(crate) fn push_encoded(&mut self, verb: &str, operands: &[&[u8]]) {
        assemble(self.format(), verb, operands, &mut self.bytes);
        self.ends.push(self.bytes.len());
    }

    /// Takes back what `push` added if it fails.
    pub fn all_or_none<T>(
        &mut self,
        push: impl FnOnce(&mut Self) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (bytes, ends) = (self.bytes.len(), self.ends.len());
        push(self).inspect_err(|_| {
            self.bytes.truncate(bytes);
            self.ends.truncate(ends);
        })
    }

    /// Whether it holds no command.
    pub fn is_empty(&self) -> bool {
        self.ends.is_empty()
    }

    /// Discards every command.
    pub fn clear(&mut self) {
        // One bulk load should not pin its memory for the life of the grain.
        const KEPT: usize = 4096;
        self.bytes.clear();
        self.bytes.shrink_to(KEPT);
        self.ends.clear();
        self.ends.shrink_to(KEPT / size_of::<usize>());
    }

    pub(crate) fn commands(&self) -> impl Iterator<Item = &[u8]> {
        let starts = std::iter::once(&0).chain(&self.ends);
        (starts.zip(&self.ends)).map(|(&start, &end)| &self.bytes[start..end])
    }
}

impl fmt::Debug for Pending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Pending({} in {})", self.ends.len(), self.format())
    }
}
