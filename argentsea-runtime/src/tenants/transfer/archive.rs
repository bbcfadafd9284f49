//! A tenant's archive. This is a stored format: later releases must read all that is written here.
//!
//! After the line `ArgentSea tenant archive 1` come frames: a length, that many bytes and a checksum.
//! Both numbers are 32 bits, big-endian. The checksum is xxHash32 of the bytes, seeded with the one
//! before it or with 0. The first frame is JSON, the last is empty, and those between are the dump.

use std::io;

use argentsea_catalog::Dialect;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use twox_hash::XxHash32;

use crate::base::error::{Error, ErrorKind};
use crate::migrate::errors::refusal;

const MAGIC: &[u8] = b"ArgentSea tenant archive ";
const FORMAT: &[u8] = b"1\n";

pub(crate) type Output<'a> = &'a mut (dyn AsyncWrite + Send + Unpin);
pub(crate) type Input<'a> = &'a mut (dyn AsyncRead + Send + Unpin);

#[derive(Serialize, Deserialize)]
struct Header<T> {
    /// It is random, and tells one archive from another.
    id: String,
    dialect: String,
    /// The release that wrote it, for people to read.
    release: String,
    /// What the dump leaves out. Its form is the dialect's.
    database: T,
}

pub(crate) struct Writer<'a> {
    output: Output<'a>,
    checksum: u32,
}

pub(crate) struct Reader<'a> {
    input: Input<'a>,
    checksum: u32,
    frame: Vec<u8>,
    id: String,
    database: serde_json::Value,
}

impl<'a> Writer<'a> {
    pub fn new(output: Output<'a>) -> Self {
        Self {
            output,
            checksum: 0,
        }
    }

    pub async fn begin(&mut self, dialect: Dialect, database: impl Serialize) -> Result<(), Error> {
        let header = serde_json::to_vec(&Header {
            id: uuid::Uuid::new_v4().to_string(),
            dialect: dialect.keyword().to_owned(),
            release: env!("CARGO_PKG_VERSION").to_owned(),
            database,
        });
        let start = [MAGIC, FORMAT].concat();
        self.output.write_all(&start).await.map_err(unwritten)?;
        self.write(&header.map_err(Error::other)?).await
    }

    pub async fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        match bytes {
            [] => Ok(()),
            bytes => self.frame(bytes).await.map_err(unwritten),
        }
    }

    /// Without this, the archive reads as cut short.
    pub async fn finish(mut self) -> Result<(), Error> {
        self.frame(&[]).await.map_err(unwritten)?;
        self.output.flush().await.map_err(unwritten)
    }

    async fn frame(&mut self, bytes: &[u8]) -> io::Result<()> {
        let length = u32::try_from(bytes.len()).map_err(io::Error::other)?;
        self.checksum = XxHash32::oneshot(self.checksum, bytes);
        let frame = [&length.to_be_bytes(), bytes, &self.checksum.to_be_bytes()].concat();
        self.output.write_all(&frame).await
    }
}

impl<'a> Reader<'a> {
    /// Reads the header.
    pub async fn open(input: Input<'a>, dialect: Dialect) -> Result<Self, Error> {
        let mut start = [0; MAGIC.len() + FORMAT.len()];
        input.read_exact(&mut start).await.map_err(unread)?;
        match start.strip_prefix(MAGIC) {
            Some(FORMAT) => {}
            Some(_) => {
                return Err(refusal(
                    "the archive was written by a newer release of ArgentSea; use that release",
                ));
            }
            None => return Err(damaged("this is no archive of a tenant")),
        }
        let mut reader = Self {
            input,
            checksum: 0,
            frame: Vec::new(),
            id: String::new(),
            database: serde_json::Value::Null,
        };
        let frame = reader.next().await?.unwrap_or_default();
        let header: Header<serde_json::Value> = serde_json::from_slice(frame).map_err(unknown)?;
        if header.dialect != dialect.keyword() {
            return Err(refusal(format_args!(
                "the archive is of `{}`, and the server is {dialect}",
                header.dialect
            )));
        }
        (reader.id, reader.database) = (header.id, header.database);
        Ok(reader)
    }

    pub fn id(&self) -> &str {
        &self.id
    }

    /// What [`Writer::begin`] was given.
    pub fn header<T: DeserializeOwned>(&self) -> Result<T, Error> {
        T::deserialize(&self.database).map_err(unknown)
    }

    /// The next part of the dump, which has been checked. `None` means that all of it has come.
    pub async fn next(&mut self) -> Result<Option<&[u8]>, Error> {
        let length = self.input.read_u32().await.map_err(unread)?;
        self.frame.clear();
        // It grows as bytes arrive, since a damaged length may be huge.
        let mut frame = (&mut *self.input).take(length.into());
        frame.read_to_end(&mut self.frame).await.map_err(unread)?;
        self.checksum = XxHash32::oneshot(self.checksum, &self.frame);
        if self.input.read_u32().await.map_err(unread)? != self.checksum {
            return Err(damaged("the archive is damaged: a checksum is wrong"));
        }
        Ok((length > 0).then_some(&self.frame))
    }
}

fn damaged(message: &str) -> Error {
    Error::new(ErrorKind::Unreadable, message)
}

fn unknown(_: serde_json::Error) -> Error {
    damaged("the archive's header has an unknown form")
}

fn unread(error: io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => damaged("the archive is cut short"),
        _ => Error::other(error).within("cannot read the archive"),
    }
}

fn unwritten(error: io::Error) -> Error {
    Error::other(error).within("cannot write the archive")
}

#[cfg(test)]
mod tests {
    use super::*;

    async fn read(mut bytes: &[u8]) -> Result<(u8, Vec<u8>), Error> {
        let mut reader = Reader::open(&mut bytes, Dialect::Postgres).await?;
        let (header, mut dump) = (reader.header()?, Vec::new());
        while let Some(part) = reader.next().await? {
            dump.extend(part);
        }
        Ok((header, dump))
    }

    #[tokio::test]
    async fn every_cut_and_every_changed_byte_is_noticed() {
        let mut bytes = Vec::new();
        let mut writer = Writer::new(&mut bytes);
        writer.begin(Dialect::Postgres, 7).await.unwrap();
        for part in ["one", "", "two"] {
            writer.write(part.as_bytes()).await.unwrap();
        }
        writer.finish().await.unwrap();
        assert_eq!(read(&bytes).await.unwrap(), (7, b"onetwo".to_vec()));
        for place in 0..bytes.len() {
            let cut = read(&bytes[..place]).await.unwrap_err();
            assert_eq!(cut.to_string(), "the archive is cut short");
            let mut changed = bytes.clone();
            changed[place] ^= 1;
            assert!(read(&changed).await.is_err(), "{place}");
        }
    }
}
