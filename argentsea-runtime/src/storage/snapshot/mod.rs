//! The raw values of one record, by parameter of its state's write.
//!
//! A handle keeps a snapshot of what it loaded or last wrote, so that a write can send only the
//! children that changed, and send back what the struct did not understand. Storage in memory keeps its records in them too.

mod codec;
#[cfg(feature = "testing")]
mod columns;
mod compare;
mod diff;
mod merge;
mod ordinals;
mod outgoing;
mod outline;
mod patch;
mod routines;
mod rows;
mod tree;

use std::iter;

use argentsea_catalog::Base;

#[cfg(feature = "testing")]
pub(super) use columns::Columns;
pub(super) use outgoing::{Outgoing, Remembered};
#[cfg(feature = "testing")]
pub(super) use routines::Recording;
pub(super) use routines::Routines;

use crate::mapping::{Binder, Items, Value, ValueError};

/// For each parameter: its [`Form`], the length of its encoded values, and those.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct Snapshot(Vec<u8>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Unsent,
    One,
    /// An array, a map, or a column of children, with this many values.
    List(usize),
}

/// The values of one parameter.
#[derive(Clone, Copy)]
struct Cell<'a> {
    form: Form,
    bytes: &'a [u8],
}

impl Snapshot {
    fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        let mut rest = &self.0[..];
        iter::from_fn(move || {
            let form = match codec::take_number(&mut rest)? {
                0 => Form::Unsent,
                1 => Form::One,
                count => Form::List(usize::try_from(count - 2).ok()?),
            };
            let bytes = codec::take_bytes(&mut rest)?;
            Some(Cell { form, bytes })
        })
    }

    /// A snapshot of the same form, whose values `put` gives in place of these.
    fn map<'a, E>(
        &'a self,
        mut put: impl FnMut(usize, Value<'a>, &mut Builder) -> Result<(), E>,
    ) -> Result<Self, E> {
        let mut builder = Builder::new(self.cells().count());
        for (slot, cell) in self.cells().enumerate() {
            if let Form::List(_) = cell.form {
                builder.list(slot);
            }
            (cell.values()).try_for_each(|value| put(slot, value, &mut builder))?;
        }
        Ok(builder.finish())
    }

    /// Binds the values as they are.
    fn send<'a>(&'a self, binder: &mut Binder<'a, '_>) {
        for (slot, cell) in self.cells().enumerate() {
            binder.forward_to(slot, |sink| {
                if let Form::List(count) = cell.form {
                    sink.list(slot, count)?;
                }
                cell.values().try_for_each(|value| sink.value(slot, value))
            });
        }
    }
}

impl<'a> Cell<'a> {
    fn values(self) -> Values<'a> {
        Values(self.bytes)
    }

    fn count(self) -> usize {
        match self.form {
            Form::List(count) => count,
            Form::Unsent | Form::One => 0,
        }
    }

    /// The cell as one column of a row.
    fn whole(self) -> Value<'a> {
        let Form::List(count) = self.form else {
            return self.values().next().unwrap_or(Value::Null);
        };
        Value::Items(Items {
            bytes: self.bytes,
            count: count.try_into().unwrap_or(u32::MAX),
            context: (Base::Name, 0),
            decode: |mut bytes, _| {
                let value = codec::take(&mut bytes).ok_or(ValueError::Malformed)?;
                Ok((value, bytes))
            },
        })
    }
}

#[derive(Clone, Copy)]
struct Values<'a>(&'a [u8]);

impl<'a> Iterator for Values<'a> {
    type Item = Value<'a>;

    fn next(&mut self) -> Option<Value<'a>> {
        codec::take(&mut self.0)
    }
}

/// Takes values with their slots in any order, as the columns of children interleave.
struct Builder {
    cells: Vec<CellSize>,
    /// The slot and the length of each run of `bytes`.
    runs: Vec<(usize, usize)>,
    bytes: Vec<u8>,
}

#[derive(Clone, Copy, Default)]
struct CellSize {
    is_list: bool,
    count: usize,
    length: usize,
}

impl Builder {
    fn new(slots: usize) -> Self {
        Self {
            cells: vec![CellSize::default(); slots],
            runs: Vec::with_capacity(2 * slots),
            bytes: Vec::with_capacity(32 * slots),
        }
    }

    fn list(&mut self, slot: usize) {
        if let Some(cell) = self.cells.get_mut(slot) {
            cell.is_list = true;
        }
    }

    fn push(&mut self, slot: usize, value: Value<'_>) -> Result<(), ValueError> {
        let start = self.bytes.len();
        codec::put(value, &mut self.bytes)?;
        self.note(slot, 1, self.bytes.len() - start);
        Ok(())
    }

    fn push_encoded(&mut self, slot: usize, value: &[u8]) {
        self.bytes.extend_from_slice(value);
        self.note(slot, 1, value.len());
    }

    fn copy(&mut self, slot: usize, cell: Cell<'_>) {
        self.bytes.extend_from_slice(cell.bytes);
        let count = cell.count() + usize::from(cell.form == Form::One);
        self.note(slot, count, cell.bytes.len());
        if let Form::List(_) = cell.form {
            self.list(slot);
        }
    }

    fn note(&mut self, slot: usize, count: usize, length: usize) {
        if let Some(cell) = self.cells.get_mut(slot) {
            cell.count += count;
            cell.length += length;
        }
        match self.runs.last_mut() {
            Some((last, run)) if *last == slot => *run += length,
            _ => self.runs.push((slot, length)),
        }
    }

    fn finish(mut self) -> Snapshot {
        let mut out = Vec::with_capacity(self.bytes.len() + 6 * self.cells.len());
        for cell in &mut self.cells {
            codec::put_number(
                (cell.count + 2 * usize::from(cell.is_list)) as i128,
                &mut out,
            );
            codec::put_number(cell.length as i128, &mut out);
            // From here on, `length` is where the cell's next value goes.
            let length = std::mem::replace(&mut cell.length, out.len());
            out.resize(out.len() + length, 0);
        }
        let mut rest = &self.bytes[..];
        for (slot, length) in self.runs {
            let run;
            (run, rest) = rest.split_at(length);
            if let Some(CellSize { length: next, .. }) = self.cells.get_mut(slot) {
                out[*next..*next + length].copy_from_slice(run);
                *next += length;
            }
        }
        Snapshot(out)
    }
}
