//! The bytes of one write, and how states add to them.

use std::fmt;

use crate::base::error::Error;
use crate::journal::format::{Encoding, Original, assemble, encode, write_frame};
use crate::journal::storage::Edit;
use crate::journal::{Format, Operands, Pending, Storable};

/// Names one write of a manager. Later writes have greater ids.
///
/// A write may be captured several times before it starts, and a later one may be captured
/// before it is acknowledged. So a state that acts on acknowledgement remembers the id.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WriteId(u64);

impl WriteId {
    pub(super) fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

pub(super) struct Batch {
    pub id: WriteId,
    /// The id of the first write that it has absorbed, or else its own.
    first_id: WriteId,
    pub format: Encoding,
    pub bytes: Vec<u8>,
    /// Whether it replaces the journal.
    pub is_snapshot: bool,
}

impl Batch {
    pub fn new(id: WriteId, format: Encoding) -> Self {
        Self {
            id,
            first_id: id,
            format,
            bytes: Vec::new(),
            is_snapshot: false,
        }
    }

    pub fn absorb(&mut self, later: Self) {
        if later.is_snapshot {
            let first_id = self.first_id;
            *self = Self { first_id, ..later };
        } else {
            self.id = later.id;
            self.bytes.extend_from_slice(&later.bytes);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.bytes.is_empty() && !self.is_snapshot
    }

    pub fn ids(&self) -> impl Iterator<Item = WriteId> {
        (self.first_id.0..=self.id.0).map(WriteId)
    }

    pub fn edit(&self) -> Edit<'_> {
        match self.is_snapshot {
            true => Edit::Replace(self.format.name(), &self.bytes),
            false => Edit::Append(self.format.name(), &self.bytes),
        }
    }

    pub fn stream(&mut self, stream: u32) -> Capture<'_> {
        Capture {
            format: self.format.commands,
            stream,
            batch: self,
            command: Vec::new(),
        }
    }
}

/// Takes one state's entries for a write.
pub struct Capture<'a> {
    format: Format,
    stream: u32,
    batch: &'a mut Batch,
    command: Vec<u8>,
}

impl Capture<'_> {
    /// The write that will hold the entries.
    pub fn write_id(&self) -> WriteId {
        self.batch.id
    }

    /// Adds a command. It fails, and adds nothing, unless the operands read back the same.
    pub fn push(&mut self, verb: &str, operands: impl Operands) -> Result<(), Error> {
        self.command.clear();
        encode(self.format, verb, &operands, &mut self.command)?;
        self.frame_command()
    }

    /// Adds a command with one operand, as it was stored if that is kept.
    pub(crate) fn push_kept<T: Storable>(
        &mut self,
        verb: &str,
        value: &T,
        original: Option<&Original<T>>,
    ) -> Result<(), Error> {
        match original.map_or(Ok(None), |original| original.in_format(self.format))? {
            Some(bytes) => self.push_encoded(verb, &[bytes]),
            None => self.push(verb, (value,)),
        }
    }

    /// Adds a command whose operands are already encoded.
    pub(crate) fn push_encoded(&mut self, verb: &str, operands: &[&[u8]]) -> Result<(), Error> {
        self.command.clear();
        assemble(self.format, verb, operands, &mut self.command);
        self.frame_command()
    }

    pub(crate) fn format(&self) -> Format {
        self.format
    }

    fn frame_command(&mut self) -> Result<(), Error> {
        let out = &mut self.batch.bytes;
        write_frame(self.format, self.stream, &self.command, out)
    }

    /// Adds the commands of `pending`, and empties it.
    pub fn take(&mut self, pending: &mut Pending) -> Result<(), Error> {
        if pending.format() != self.format {
            let message = "the pending commands belong to a journal of another format";
            return Err(crate::journal::misuse(message));
        }
        for command in pending.commands() {
            write_frame(self.format, self.stream, command, &mut self.batch.bytes)?;
        }
        pending.clear();
        Ok(())
    }
}

impl fmt::Debug for Capture<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Capture({:?})", self.batch.id)
    }
}
