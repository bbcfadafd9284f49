//! Encodings of the application's own.

use std::fmt;
use std::sync::Arc;

use super::Format;
use crate::base::error::{Error, ErrorKind};

/// The size of the column that holds a journal's format.
const MAX_NAME: usize = 100;

/// Stores a journal's commands in an encoding of your own, for
/// [`JournalOptions::codec`](crate::journal::JournalOptions::codec).
///
/// It may translate, compress or encrypt. It gets each command whole, with the members that this
/// build does not know, so those are kept as in any format. Its methods must not block.
pub trait Codec: Send + Sync + 'static {
    /// What its journals store as their format: up to 100 visible ASCII characters. A codec that
    /// cannot read what another wrote needs another name.
    fn name(&self) -> &str;

    /// The format of the commands that it takes and gives back. It must never change for a name.
    fn commands(&self) -> Format {
        Format::Binary
    }

    /// Writes the stored form of a command, an array of a verb and its operands, to the empty `out`.
    fn encode(&self, command: &[u8], out: &mut Vec<u8>) -> Result<(), Error>;

    /// Writes the command back to the empty `out`. A write is refused unless this gives the very
    /// bytes that `encode` got.
    fn decode(&self, stored: &[u8], out: &mut Vec<u8>) -> Result<(), Error>;
}

impl fmt::Debug for dyn Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Codec({:?})", self.name())
    }
}

/// A built-in format, or a codec with the format of its commands.
#[derive(Clone, Debug, Default)]
pub(crate) struct Encoding {
    pub commands: Format,
    pub codec: Option<Arc<dyn Codec>>,
}

impl From<Format> for Encoding {
    fn from(commands: Format) -> Self {
        let codec = None;
        Self { commands, codec }
    }
}

impl From<&Arc<dyn Codec>> for Encoding {
    fn from(codec: &Arc<dyn Codec>) -> Self {
        Self {
            commands: codec.commands(),
            codec: Some(codec.clone()),
        }
    }
}

impl Encoding {
    /// Of codecs with one name, the last counts.
    pub fn named(name: &str, codecs: &[Arc<dyn Codec>]) -> Result<Self, Error> {
        let own = || codecs.iter().rfind(|codec| codec.name() == name);
        let found = (Format::named(name).map(Self::from)).or_else(|| own().map(Self::from));
        found.ok_or_else(|| {
            Error::corrupt(format_args!(
                "the format {name:?} is unknown; if it is a codec's, give that to \
                 `JournalOptions::also_read`"
            ))
        })
    }

    /// Its name in a journal's metadata.
    pub fn name(&self) -> &str {
        (self.codec.as_ref()).map_or(self.commands.name(), |codec| codec.name())
    }

    /// The format whose framing it has. A codec's bytes may be any.
    pub fn framing(&self) -> Format {
        match self.codec {
            Some(_) => Format::Binary,
            None => self.commands,
        }
    }
}

pub(crate) fn check_name(codec: &dyn Codec) -> Result<(), Error> {
    let name = codec.name();
    let is_plain =
        (1..=MAX_NAME).contains(&name.len()) && name.bytes().all(|it| it.is_ascii_graphic());
    if is_plain && Format::named(name).is_none() {
        return Ok(());
    }
    let message = format_args!(
        "a codec cannot be named {name:?}: it needs 1 to {MAX_NAME} visible ASCII characters, and \
         no built-in format's name"
    );
    Err(Error::new(ErrorKind::Usage, message))
}

/// The stored form of a command, if it reads back the same.
pub(crate) fn encode_checked(codec: &dyn Codec, command: &[u8]) -> Result<Vec<u8>, Error> {
    let (mut stored, mut read) = (Vec::new(), Vec::new());
    let coded = codec.encode(command, &mut stored);
    let why = match coded.and_then(|()| codec.decode(&stored, &mut read)) {
        Ok(()) if read == command => return Ok(stored),
        Ok(()) => "it would be read back as another".to_owned(),
        Err(cause) => cause.to_string(),
    };
    let message = format_args!("a command cannot be stored as {}: {why}", codec.name());
    Err(Error::new(ErrorKind::InvalidValue, message))
}
