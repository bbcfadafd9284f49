//! Reads a journal without its states, for diagnosis.

use std::fmt;

use super::format::{Frame, Splitter};
use super::manager::Directory;
use super::{Entry, Format, JournalId, JournalOptions, JournalReader, JournalStorage, Metadata};
use crate::base::error::Error;

/// An entry as [`inspect`] finds it.
#[non_exhaustive]
pub struct StoredEntry<'a> {
    /// Its place in the journal, from 1, as errors give it.
    pub number: u64,
    /// The byte at which it starts.
    pub offset: u64,
    /// Its stream's id.
    pub stream: u32,
    /// Its state's name. The journal's own streams have none.
    pub state: Option<&'a str>,
    /// The journal's format, or that of its codec's commands.
    pub format: Format,
    /// The array of verb and operands, in JSON or MessagePack.
    pub command: &'a [u8],
}

impl fmt::Debug for StoredEntry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "StoredEntry({} at byte {})", self.number, self.offset)
    }
}

/// Visits a journal's entries in order, and changes nothing.
///
/// It fails where the framing or the directory is damaged. Only a recovery can tell whether the
/// commands suit their states.
pub async fn inspect(
    storage: &dyn JournalStorage,
    id: &JournalId,
    visit: impl FnMut(StoredEntry<'_>) -> Result<(), Error> + Send,
) -> Result<(), Error> {
    inspect_with(storage, id, &JournalOptions::default(), visit).await
}

/// The same for a journal that may be stored by one of the [codecs](super::Codec) of `options`.
pub async fn inspect_with(
    storage: &dyn JournalStorage,
    id: &JournalId,
    options: &JournalOptions,
    visit: impl FnMut(StoredEntry<'_>) -> Result<(), Error> + Send,
) -> Result<(), Error> {
    let mut inspector = Inspector {
        options,
        splitter: options.splitter()?,
        directory: Directory::default(),
        visit,
    };
    storage.open(id).read(&mut inspector).await?;
    inspector.splitter.finish()
}

struct Inspector<'a, F> {
    options: &'a JournalOptions,
    splitter: Splitter,
    directory: Directory,
    visit: F,
}

impl<F: FnMut(StoredEntry<'_>) -> Result<(), Error> + Send> JournalReader for Inspector<'_, F> {
    fn metadata(&mut self, metadata: &Metadata) -> Result<(), Error> {
        self.splitter.use_format_of(metadata, &self.options.codecs)
    }

    fn chunk(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let format = self.splitter.encoding().commands;
        self.splitter
            .feed(bytes, |frame: Frame<'_>, (number, offset)| {
                let entry = Entry::new(format, frame.command)?;
                let state = match Directory::owns(frame.stream) {
                    true => self.directory.replay(frame.stream, &entry).map(|()| None)?,
                    false => Some(self.directory.name(frame.stream)?),
                };
                (self.visit)(StoredEntry {
                    number,
                    offset,
                    stream: frame.stream,
                    state,
                    format,
                    command: frame.command,
                })
            })
    }
}
