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
use std::ops::Range;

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
            if let Form::List(count) = cell.form {
                builder.list(slot, count);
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
    cells: Vec<NewCell>,
    /// The values that are in no list, which would each need an allocation.
    single: Vec<u8>,
}

#[derive(Clone)]
enum NewCell {
    Unsent,
    One(Range<usize>),
    List(usize, Vec<u8>),
}

impl Builder {
    fn new(slots: usize) -> Self {
        Self {
            cells: vec![NewCell::Unsent; slots],
            single: Vec::with_capacity(16 * slots),
        }
    }

    /// Comes before the list's values, of which about `count` are expected.
    fn list(&mut self, slot: usize, count: usize) {
        if let Some(cell) = self.cells.get_mut(slot) {
            *cell = NewCell::List(0, Vec::with_capacity(16 * count));
        }
    }

    /// Adds the `count` values that `encode` writes.
    #[inline]
    fn put<T>(&mut self, slot: usize, count: usize, encode: impl FnOnce(&mut Vec<u8>) -> T) -> T {
        let cell = self.cells.get_mut(slot);
        if let Some(NewCell::List(so_far, bytes)) = cell {
            *so_far += count;
            return encode(bytes);
        }
        let (start, outcome) = (self.single.len(), encode(&mut self.single));
        if let Some(cell) = cell {
            *cell = NewCell::One(start..self.single.len());
        }
        outcome
    }

    fn push(&mut self, slot: usize, value: Value<'_>) -> Result<(), ValueError> {
        self.put(slot, 1, |out| codec::put(value, out))
    }

    fn push_encoded(&mut self, slot: usize, value: &[u8]) {
        self.put(slot, 1, |out| out.extend_from_slice(value));
    }

    fn copy(&mut self, slot: usize, cell: Cell<'_>) {
        match cell.form {
            Form::Unsent => return,
            Form::One => {}
            Form::List(_) => self.list(slot, 0),
        }
        self.put(slot, cell.count(), |out| out.extend_from_slice(cell.bytes));
    }

    fn finish(self) -> Snapshot {
        let cells = self.cells.iter().map(|cell| match cell {
            NewCell::Unsent => (0, &[][..]),
            NewCell::One(range) => (1, &self.single[range.clone()]),
            NewCell::List(count, bytes) => (count + 2, &bytes[..]),
        });
        let mut out = Vec::with_capacity(cells.clone().map(|(_, bytes)| bytes.len() + 8).sum());
        for (form, bytes) in cells {
            codec::put_number(form as i128, &mut out);
            codec::put_number(bytes.len() as i128, &mut out);
            out.extend_from_slice(bytes);
        }
        Snapshot(out)
    }
}
