//! The bytes of one write, and how states add to them.

use std::fmt;

use crate::error::Error;
use crate::journal::format::{encode, write_frame};
use crate::journal::{Format, Operands, Pending};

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
    pub bytes: Vec<u8>,
    /// Whether it replaces the journal.
    pub is_snapshot: bool,
}

impl Batch {
    pub fn new(id: WriteId) -> Self {
        Self {
            id,
            bytes: Vec::new(),
            is_snapshot: false,
        }
    }

    pub fn absorb(&mut self, later: Self) {
        if later.is_snapshot {
            *self = later;
        } else {
            self.bytes.extend_from_slice(&later.bytes);
        }
    }

    pub fn stream(&mut self, format: Format, stream: u32) -> Capture<'_> {
        Capture {
            format,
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
        write_frame(
            self.format,
            self.stream,
            &self.command,
            &mut self.batch.bytes,
        )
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
