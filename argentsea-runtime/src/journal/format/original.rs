//! An operand as it is stored, which may hold more than its type reads.

use std::marker::PhantomData;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::command::{decode, encode, serialize};
use super::merge::Merger;
use super::parts::Parts;
use super::stand_ins::{self, StandIn};
use super::unknown::{Place, Prober};
use super::{Format, WriteContext};
use crate::base::error::{Error, ErrorKind};
use crate::base::value_hash::fingerprint;

/// The stored bytes of a `T`.
///
/// A replay keeps them wherever this build would write others, and a snapshot repeats them. Only a
/// change to the value, or of the format, has to find out whether the difference matters.
pub(crate) struct Original<T> {
    format: Format,
    bytes: Box<[u8]>,
    /// The number that its entry has among the [edits](super::edits), once it has been edited.
    entry: Option<u64>,
    stand_ins: Box<[StandIn]>,
    of: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned> Original<T> {
    pub(super) fn new(format: Format, bytes: impl Into<Box<[u8]>>) -> Self {
        Self {
            format,
            bytes: bytes.into(),
            entry: None,
            stand_ins: Box::default(),
            of: PhantomData,
        }
    }

    /// What this build writes for `value`. It fails unless that reads back the same.
    pub fn of(format: Format, value: &T) -> Result<Self, Error> {
        let mut command = Vec::new();
        encode(format, "set", &(value,), &mut command)?;
        Self::in_command(format, &command, 0)
    }

    pub(super) fn in_command(format: Format, command: &[u8], index: usize) -> Result<Self, Error> {
        match Parts::of(format, command) {
            Parts::Items(parts) if index + 1 < parts.len() => {
                Ok(Self::new(format, parts[index + 1]))
            }
            _ => Err(Error::corrupt("the command lacks an operand")),
        }
    }

    pub fn format(&self) -> Format {
        self.format
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn read(&self) -> Result<T, Error> {
        decode(self.format, &self.bytes).map_err(Error::corrupt)
    }

    /// Tells the journal of the strings that `T` reads as an `other` variant, for as long as this is kept.
    pub(super) fn noted_in(mut self, context: &WriteContext) -> Self {
        let (mut known, mut held) = (Vec::new(), Vec::new());
        if (self.read()).is_ok_and(|value| serialize(self.format, &value, &mut known).is_ok()) {
            let mut prober = Prober::new::<T>(self.format, &self.bytes);
            let mut note = |variant: &[u8], stored: &[u8]| {
                held.push(context.stand_ins().note(variant, stored));
            };
            stand_ins::find(
                &mut prober,
                Place::default(),
                (&self.bytes, &known),
                &mut note,
            );
        }
        self.stand_ins = held.into();
        self
    }

    /// Refuses to store it if one of its `other` variants may be a copy of one that was read elsewhere.
    pub(super) fn refuse_copies(&self, context: &WriteContext) -> Result<(), Error> {
        let (all, mut prober) = (
            context.stand_ins(),
            Prober::new::<T>(self.format, &self.bytes),
        );
        let is_in_doubt = self.stand_ins.iter().any(|variant| all.count(variant) > 1)
            || all.is_named_in(&mut prober, Place::default(), &self.bytes);
        if !is_in_doubt || context.drops_unknown() {
            return Ok(());
        }
        let message = "the value has a `#[serde(other)]` variant that may be a copy of a stored variant \
            which this build does not know; keep the string in a last variant such as \
            `#[serde(untagged)] Unknown(String)`, or make the change within `Journal::dropping_unknown`";
        Err(Error::new(ErrorKind::InvalidValue, message))
    }

    /// Whether it holds something that `T` does not read.
    pub fn has_unknown(&self) -> bool {
        self.read().is_ok_and(|value| self.has_more_than(&value))
    }

    /// The same, given what it was read as.
    pub fn has_more_than(&self, value: &T) -> bool {
        let mut known = Vec::new();
        serialize(self.format, value, &mut known).is_err()
            || Prober::new::<T>(self.format, &self.bytes).has_unknown(
                Place::default(),
                &self.bytes,
                &known,
            )
    }

    /// Its bytes for a snapshot in `format`, or nothing if the value is to be encoded anew.
    ///
    /// Unknown parts cannot change their format: how a map's keys or a wide integer are encoded
    /// depends on the type.
    pub fn in_format(&self, format: Format) -> Result<Option<&[u8]>, Error> {
        match self.format == format {
            true => Ok(Some(&self.bytes)),
            false if self.has_unknown() => Err(unknown("it holds")),
            false => Ok(None),
        }
    }

    /// What to store when `new` replaces `old`, which this was read as. It is nothing if `new`
    /// alone will do.
    pub(super) fn carry(
        &self,
        context: &WriteContext,
        old: &T,
        new: &T,
    ) -> Result<Option<Self>, Error> {
        let (format, drops) = (context.format(), context.drops_unknown());
        let (encoded, mut known) = (Self::of(format, new)?, Vec::new());
        let alone = || encoded.refuse_copies(context).map(|()| None);
        // The format changes only when nothing is unknown.
        if format != self.format {
            return alone();
        }
        let mut merger = Merger::new(Prober::new::<T>(format, &self.bytes), drops);
        let merged = (serialize(format, old, &mut known).ok())
            .and_then(|()| merger.merge(Place::default(), &self.bytes, &known, &encoded.bytes));
        if merged.as_deref() == Some(encoded.bytes()) {
            return alone();
        }
        let reads_as_new = |merged: &Self| {
            (merged.read()).is_ok_and(|read| fingerprint(&read).ok() == fingerprint(new).ok())
        };
        match merged.map(|it| Self::new(format, it)).filter(reads_as_new) {
            Some(merged) => {
                let merged = merged.noted_in(context);
                merged.refuse_copies(context)?;
                let entry = Some(context.edits().note(self.entry, merger.edits));
                Ok(Some(Self { entry, ..merged }))
            }
            None if drops => Ok(None),
            None => Err(would_lose()),
        }
    }
}

impl<T> Clone for Original<T> {
    fn clone(&self) -> Self {
        Self {
            bytes: self.bytes.clone(),
            stand_ins: self.stand_ins.clone(),
            ..*self
        }
    }
}

pub(super) fn would_lose() -> Error {
    let message = "this change would lose stored members or variants that this build does not know; \
        to drop them, make it within `Journal::dropping_unknown`, or call the state's `discard_unknown`";
    Error::new(ErrorKind::InvalidValue, message)
}

/// `what` is the start of a sentence, such as "it holds".
pub(crate) fn unknown(what: &str) -> Error {
    let message = format_args!(
        "{what} stored members or variants that this build does not know; \
         to drop them, call the state's `discard_unknown`"
    );
    Error::new(ErrorKind::InvalidValue, message)
}
