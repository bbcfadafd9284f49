//! Where one entry ends and the next begins.

use std::sync::Arc;

use serde::de::IgnoredAny;

use super::{Codec, Encoding, Format};
use crate::base::error::{Error, ErrorKind};
use crate::journal::Metadata;

const VERSION: u8 = 1;
/// The size of a binary entry's header: its version and its length.
const HEADER: usize = 5;

/// One stored entry.
pub(crate) struct Frame<'a> {
    pub stream: u32,
    pub command: &'a [u8],
    /// All of it, as the format of its command stores it.
    pub bytes: &'a [u8],
}

/// Adds an entry to `out`.
pub(crate) fn write_frame(
    format: Format,
    stream: u32,
    command: &[u8],
    out: &mut Vec<u8>,
) -> Result<(), Error> {
    match format {
        Format::JsonLines => {
            out.push(b'[');
            serde_json::to_writer(&mut *out, &stream).map_err(Error::corrupt)?;
            out.push(b',');
            out.extend_from_slice(command);
            out.extend_from_slice(b"]\n");
        }
        Format::Binary => {
            let length = u32::try_from(command.len() + 4)
                .map_err(|_| Error::new(ErrorKind::InvalidValue, "an entry has more than 4 GiB"))?;
            out.push(VERSION);
            out.extend_from_slice(&length.to_le_bytes());
            out.extend_from_slice(&stream.to_le_bytes());
            out.extend_from_slice(command);
        }
    }
    Ok(())
}

/// Finds whole entries in chunks that may end anywhere.
///
/// It keeps only the bytes that have arrived of an unfinished entry, so a damaged length field
/// cannot make it allocate.
pub(crate) struct Splitter {
    encoding: Encoding,
    unfinished: Vec<u8>,
    entries: u64,
    offset: u64,
}

impl Splitter {
    pub fn new(encoding: Encoding) -> Self {
        Self {
            encoding,
            unfinished: Vec::new(),
            entries: 0,
            offset: 0,
        }
    }

    pub fn encoding(&self) -> &Encoding {
        &self.encoding
    }

    /// Adopts the stored format, if there is one.
    pub fn use_format_of(
        &mut self,
        metadata: &Metadata,
        codecs: &[Arc<dyn Codec>],
    ) -> Result<(), Error> {
        if let Some(name) = metadata.format() {
            self.encoding = Encoding::named(name, codecs)?;
        }
        Ok(())
    }

    /// Visits each entry that `chunk` completes, with its number and its offset.
    pub fn feed(
        &mut self,
        mut chunk: &[u8],
        mut visit: impl FnMut(Frame<'_>, (u64, u64)) -> Result<(), Error>,
    ) -> Result<(), Error> {
        while !chunk.is_empty() {
            let missing = self.missing(chunk).map_err(|error| self.locate(error))?;
            let Some((mut bytes, rest)) = missing.and_then(|count| chunk.split_at_checked(count))
            else {
                self.unfinished.extend_from_slice(chunk);
                break;
            };
            chunk = rest;
            if !self.unfinished.is_empty() {
                self.unfinished.extend_from_slice(bytes);
                bytes = &self.unfinished;
            }
            let mut decoded = Vec::new();
            let frame = match &self.encoding.codec {
                None => parse(self.encoding.commands, bytes),
                Some(codec) => decode(&**codec, self.encoding.commands, bytes, &mut decoded),
            };
            let place = (self.entries + 1, self.offset);
            (frame.and_then(|frame| visit(frame, place))).map_err(|error| self.locate(error))?;
            self.entries += 1;
            self.offset += bytes.len() as u64;
            self.unfinished.clear();
        }
        Ok(())
    }

    pub fn finish(&self) -> Result<(), Error> {
        match self.unfinished.len() {
            0 => Ok(()),
            count => Err(self.locate(Error::corrupt(format_args!(
                "the last entry is cut short after {count} bytes"
            )))),
        }
    }

    /// How many more bytes the current entry takes, if `chunk` tells.
    fn missing(&self, chunk: &[u8]) -> Result<Option<usize>, Error> {
        if self.encoding.framing() == Format::JsonLines {
            let end = chunk.iter().position(|&byte| byte == b'\n');
            return Ok(end.map(|end| end + 1));
        }
        let mut known = self.unfinished.iter().chain(chunk).copied();
        if let Some(version) = known.next().filter(|&version| version != VERSION) {
            let message = format_args!("the entry has the unknown version {version}");
            return Err(Error::corrupt(message));
        }
        let mut length = || Some([known.next()?, known.next()?, known.next()?, known.next()?]);
        let Some(length) = length().map(u32::from_le_bytes) else {
            return Ok(None);
        };
        if length < 4 {
            let message = format_args!("the entry's length of {length} is below 4");
            return Err(Error::corrupt(message));
        }
        let whole = (length as usize).saturating_add(HEADER);
        Ok(Some(whole - self.unfinished.len()))
    }

    fn locate(&self, error: Error) -> Error {
        let (entry, offset) = (self.entries + 1, self.offset);
        error.within(format_args!("entry {entry}, at byte {offset}"))
    }
}

fn parse(format: Format, bytes: &[u8]) -> Result<Frame<'_>, Error> {
    match format {
        Format::JsonLines => line(bytes),
        Format::Binary => record(bytes),
    }
}

/// Turns a codec's entry into one of the format of its commands, in `out`.
fn decode<'a>(
    codec: &dyn Codec,
    commands: Format,
    bytes: &[u8],
    out: &'a mut Vec<u8>,
) -> Result<Frame<'a>, Error> {
    let (stored, mut command) = (record(bytes)?, Vec::new());
    codec
        .decode(stored.command, &mut command)
        .map_err(|cause| {
            Error::corrupt(format_args!(
                "it cannot be read as {}: {cause}",
                codec.name()
            ))
        })?;
    write_frame(commands, stored.stream, &command, out)?;
    parse(commands, out)
}

fn record(bytes: &[u8]) -> Result<Frame<'_>, Error> {
    let parts = bytes.get(HEADER..).and_then(<[u8]>::split_first_chunk);
    let (stream, command) = parts.ok_or_else(|| Error::corrupt("the entry has no stream id"))?;
    Ok(Frame {
        stream: u32::from_le_bytes(*stream),
        command,
        bytes,
    })
}

fn line(bytes: &[u8]) -> Result<Frame<'_>, Error> {
    let text = str::from_utf8(bytes).map_err(|_| Error::corrupt("the line is not UTF-8"))?;
    if text.starts_with('\u{feff}') {
        return Err(Error::corrupt("the line starts with a byte order mark"));
    }
    let text = text.trim_ascii();
    if text.is_empty() {
        return Err(Error::corrupt("the line is blank"));
    }
    let parse = || {
        let (stream, command) = text.strip_prefix('[')?.strip_suffix(']')?.split_once(',')?;
        serde_json::from_str::<IgnoredAny>(command).ok()?;
        Some(Frame {
            stream: serde_json::from_str(stream).ok()?,
            command: command.trim_ascii().as_bytes(),
            bytes,
        })
    };
    parse().ok_or_else(|| Error::corrupt("the line is not a JSON array of stream id and command"))
}
