//! A stored command, as a state replays it.

use std::any::type_name;
use std::borrow::Cow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fmt, io};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::command::{Incoming, decode, serialize};
use super::parts::{Parts, join_items};
use super::{Format, Original, WriteContext};
use crate::base::error::Error;

/// A stored command, as [`JournalState::replay`](crate::journal::JournalState::replay) gets it.
pub struct Entry<'a> {
    format: Format,
    verb: Cow<'a, str>,
    command: &'a [u8],
    /// Whether `operands` skips the search for unknown members and variants.
    is_unwatched: bool,
    is_partly_read: AtomicBool,
    /// Present during a recovery.
    context: Option<&'a WriteContext>,
}

#[derive(Deserialize)]
#[serde(transparent)]
struct Verb<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'a> Entry<'a> {
    pub(crate) fn new(format: Format, command: &'a [u8]) -> Result<Self, Error> {
        let verb = match (format, command) {
            (Format::JsonLines, [b'[', rest @ ..]) => {
                Verb::deserialize(&mut serde_json::Deserializer::from_slice(rest)).ok()
            }
            // An array of 1 to 15 items.
            (Format::Binary, [0x91..=0x9f, rest @ ..]) => rmp_serde::from_slice(rest).ok(),
            _ => None,
        };
        let Verb(verb) = verb.ok_or_else(|| Error::corrupt("the command has no verb"))?;
        Ok(Self {
            format,
            verb,
            command,
            is_unwatched: false,
            is_partly_read: AtomicBool::new(false),
            context: None,
        })
    }

    pub(in crate::journal) fn replayed_in(self, context: &'a WriteContext) -> Self {
        let context = Some(context);
        Self { context, ..self }
    }

    /// The format that it was stored in, which need not be the one that the journal now writes.
    pub fn format(&self) -> Format {
        self.format
    }

    /// What it does.
    pub fn verb(&self) -> &str {
        &self.verb
    }

    /// Decodes its operands as a tuple, such as `(K, V)` or `(T,)`.
    ///
    /// If they hold a member or a variant that `T` does not know, a snapshot of the state would lose
    /// it. The journal is then not compacted, unless the state
    /// [discards](crate::journal::Durable::discard_unknown) it.
    pub fn operands<T: Serialize + DeserializeOwned>(&self) -> Result<T, Error> {
        let operands = self.read()?;
        let is_partly_read =
            !self.is_unwatched && !self.is_exactly(&operands) && self.has_more_than(&operands);
        self.is_partly_read.store(is_partly_read, Ordering::Relaxed);
        Ok(operands)
    }

    fn has_more_than<T: Serialize + DeserializeOwned>(&self, operands: &T) -> bool {
        let Parts::Items(parts) = Parts::of(self.format, self.command) else {
            return true;
        };
        let mut stored = Vec::new();
        join_items(self.format, parts.get(1..).unwrap_or_default(), &mut stored);
        Original::new(self.format, stored).has_more_than(operands)
    }

    /// Spares `operands` the search for what is unknown.
    pub(crate) fn unwatch(&mut self) {
        self.is_unwatched = true;
    }

    /// Whether the last call of `operands` left something out.
    pub(crate) fn is_partly_read(&self) -> bool {
        self.is_partly_read.load(Ordering::Relaxed)
    }

    /// Whether this build would write the same bytes for these operands.
    pub(crate) fn is_exactly(&self, operands: &impl Serialize) -> bool {
        let verb_end = match self.format {
            Format::JsonLines => r#"["","#.len() + self.verb.len(),
            // The markers of the array and of the text, and the length of a longer text.
            Format::Binary => 2 + usize::from(self.verb.len() >= 32) + self.verb.len(),
        };
        let mut comparison = Comparison {
            expected: self.command.get(verb_end..),
            is_past_header: false,
        };
        serialize(self.format, operands, &mut comparison).is_ok()
            && comparison.expected.is_some_and(<[u8]>::is_empty)
    }

    /// An operand as it is stored.
    pub(crate) fn original<T>(&self, index: usize) -> Result<Original<T>, Error>
    where
        T: Serialize + DeserializeOwned,
    {
        let original = Original::in_command(self.format, self.command, index)?;
        Ok(match self.context {
            Some(context) => original.noted_in(context),
            None => original,
        })
    }

    /// Decodes its operands, with the original of one unless this build would write the same.
    pub(crate) fn read_keeping<O, T>(&self, index: usize) -> Result<(O, Option<Original<T>>), Error>
    where
        O: Serialize + DeserializeOwned,
        T: Serialize + DeserializeOwned,
    {
        let operands = self.read()?;
        let original = (!self.is_exactly(&operands)).then(|| self.original(index));
        Ok((operands, original.transpose()?))
    }

    /// Decodes its operands, for a state that keeps what they leave out.
    pub(crate) fn read<T: DeserializeOwned>(&self) -> Result<T, Error> {
        let read = decode::<Incoming<T>>(self.format, self.command);
        read.map(|operands| operands.0).map_err(|cause| {
            let (verb, types) = (self.verb(), type_name::<T>());
            Error::corrupt(format_args!("{verb:?} cannot be read as {types}: {cause}"))
        })
    }

    /// Checks that it has no operands.
    pub fn no_operands(&self) -> Result<(), Error> {
        self.read::<[(); 0]>().map(drop)
    }

    /// The error for a verb that the state does not know.
    pub fn unknown_verb(&self) -> Error {
        let verb = self.verb();
        Error::corrupt(format_args!(
            "the verb {verb:?} is unknown; was the state written as another kind?"
        ))
    }
}

impl fmt::Debug for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut entry = f.debug_struct("Entry");
        entry.field("verb", &self.verb).finish_non_exhaustive()
    }
}

/// Compares an array of operands, as it is written, with what follows a command's verb.
struct Comparison<'a> {
    /// The stored bytes that are still to match, or `None` after a difference.
    expected: Option<&'a [u8]>,
    is_past_header: bool,
}

impl io::Write for Comparison<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let header = usize::from(!self.is_past_header).min(bytes.len());
        self.is_past_header |= header > 0;
        self.expected = (self.expected).and_then(|rest| rest.strip_prefix(&bytes[header..]));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
