//! Copies of the values of a batch's calls, which outlive a caller that is dropped.

use std::ops::Range;

use crate::driver::Request;
use crate::mapping::{Binder, Moment, Numeric, ParamSink, Span, Value, ValueError};

/// A larger call gains nothing from a batch, and would hold up the others while it is copied.
const MOST_CALL_BYTES: usize = 32 << 10;
const MOST_BATCH_BYTES: usize = 1 << 20;

pub(crate) struct Calls {
    calls: Vec<Call>,
    cells: Vec<Cell>,
    bytes: Vec<u8>,
}

struct Call {
    cells: Range<usize>,
    key: Option<Range<usize>>,
    is_withdrawn: bool,
}

pub(crate) struct Cell {
    pub slot: u16,
    pub value: Copied,
}

/// A [`Value`] whose text or bytes are in [`Calls::bytes`].
#[derive(Clone)]
pub(crate) enum Copied {
    /// Announces that the slot has this many values.
    List(usize),
    Null,
    Bool(bool),
    Int(i64),
    F32(f32),
    F64(f64),
    Text(Range<usize>),
    Char(char),
    Bytes(Range<usize>),
    Decimal(Numeric),
    Uuid([u8; 16]),
    Date(i32),
    Time(u64),
    Moment(Moment),
    Span(Span),
}

impl Calls {
    pub fn with_room([calls, cells, bytes]: [usize; 3]) -> Self {
        Self {
            calls: Vec::with_capacity(calls),
            cells: Vec::with_capacity(cells),
            bytes: Vec::with_capacity(bytes),
        }
    }

    pub fn room(&self) -> [usize; 3] {
        [self.calls.len(), self.cells.len(), self.bytes.len()].map(|used| used + used / 4)
    }

    pub fn len(&self) -> usize {
        self.calls.len()
    }

    pub fn is_at_size_limit(&self) -> bool {
        self.size() >= MOST_BATCH_BYTES
    }

    fn size(&self) -> usize {
        self.bytes.len() + self.cells.len() * size_of::<Cell>()
    }

    /// Gives the call's index, unless it is too large or has a bad value.
    pub fn record(&mut self, request: Request<'_>, key: Option<&str>) -> Option<usize> {
        let (cells, bytes) = (self.cells.len(), self.bytes.len());
        let most = self.size() + MOST_CALL_BYTES;
        let (step, mut recorder) = (request.step, Recorder { calls: self, most });
        if Binder::run(step.plan, step.params, request.shard, &mut recorder).is_err() {
            self.cells.truncate(cells);
            self.bytes.truncate(bytes);
            return None;
        }
        let key = key.map(|key| self.keep(key.as_bytes()));
        Some(self.add(cells, key))
    }

    /// One call of any size.
    #[cfg(feature = "storage")]
    pub fn of_one(
        step: crate::driver::Step<'_>,
        shard: Option<i16>,
    ) -> Result<Self, crate::base::error::Error> {
        let mut this = Self::with_room([1, 0, 0]);
        let (calls, most) = (&mut this, usize::MAX);
        step.bind(shard, &mut Recorder { calls, most })?;
        this.add(0, None);
        Ok(this)
    }

    #[cfg(test)]
    pub fn record_blank(&mut self) -> usize {
        self.add(self.cells.len(), None)
    }

    fn add(&mut self, first_cell: usize, key: Option<Range<usize>>) -> usize {
        self.calls.push(Call {
            cells: first_cell..self.cells.len(),
            key,
            is_withdrawn: false,
        });
        self.calls.len() - 1
    }

    fn keep(&mut self, bytes: &[u8]) -> Range<usize> {
        self.bytes.extend_from_slice(bytes);
        self.bytes.len() - bytes.len()..self.bytes.len()
    }

    pub fn withdraw(&mut self, index: usize) {
        self.calls[index].is_withdrawn = true;
    }

    /// The indexes of the calls to send: the first for each key, in the order of the keys, so that
    /// two batches never lock them in opposite orders.
    pub fn chosen(&self) -> Vec<usize> {
        let key = |index: usize| (self.calls[index].key.clone()).map(|key| &self.bytes[key]);
        let mut chosen = Vec::with_capacity(self.len());
        chosen.extend((0..self.len()).filter(|index| !self.calls[*index].is_withdrawn));
        chosen.sort_unstable_by_key(|index| (key(*index), *index));
        chosen.dedup_by(|next, last| key(*next).is_some() && key(*next) == key(*last));
        chosen
    }

    pub fn cells(&self, index: usize) -> &[Cell] {
        &self.cells[self.calls[index].cells.clone()]
    }

    pub fn value(&self, kept: &Copied) -> Result<Value<'_>, ValueError> {
        Ok(match kept.clone() {
            Copied::List(_) => return Err(ValueError::WrongType),
            Copied::Null => Value::Null,
            Copied::Bool(flag) => Value::Bool(flag),
            Copied::Int(number) => Value::Int(number),
            Copied::F32(number) => Value::F32(number),
            Copied::F64(number) => Value::F64(number),
            Copied::Text(text) => {
                Value::Text(str::from_utf8(&self.bytes[text]).map_err(|_| ValueError::Malformed)?)
            }
            Copied::Char(letter) => Value::Char(letter),
            Copied::Bytes(bytes) => Value::Bytes(&self.bytes[bytes]),
            Copied::Decimal(number) => Value::Decimal(number),
            Copied::Uuid(bytes) => Value::Uuid(bytes),
            Copied::Date(days) => Value::Date(days),
            Copied::Time(nanos) => Value::Time(nanos),
            Copied::Moment(moment) => Value::Moment(moment),
            Copied::Span(span) => Value::Span(span),
        })
    }
}

struct Recorder<'c> {
    calls: &'c mut Calls,
    /// The size that the batch may reach with this call.
    most: usize,
}

impl Recorder<'_> {
    fn make_room(&self, bytes: usize) -> Result<(), ValueError> {
        let fits = self.calls.size() + bytes <= self.most;
        fits.then_some(()).ok_or(ValueError::OutOfRange)
    }

    fn keep(&mut self, bytes: &[u8]) -> Result<Range<usize>, ValueError> {
        self.make_room(bytes.len())?;
        Ok(self.calls.keep(bytes))
    }

    fn push(&mut self, slot: usize, value: Copied) -> Result<(), ValueError> {
        self.make_room(0)?;
        self.calls.cells.push(Cell {
            slot: slot.try_into().map_err(|_| ValueError::OutOfRange)?,
            value,
        });
        Ok(())
    }
}

impl std::io::Write for Recorder<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let kept = self.keep(bytes);
        Ok(kept.map_err(|_| std::io::ErrorKind::StorageFull)?.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

impl<'a> ParamSink<'a> for Recorder<'_> {
    fn list(&mut self, slot: usize, count: usize) -> Result<(), ValueError> {
        self.push(slot, Copied::List(count))
    }

    fn value(&mut self, slot: usize, value: Value<'a>) -> Result<(), ValueError> {
        let kept = match value {
            Value::Null => Copied::Null,
            Value::Bool(flag) => Copied::Bool(flag),
            Value::Int(number) => Copied::Int(number),
            Value::F32(number) => Copied::F32(number),
            Value::F64(number) => Copied::F64(number),
            Value::Text(text) => Copied::Text(self.keep(text.as_bytes())?),
            Value::Char(letter) => Copied::Char(letter),
            Value::Bytes(bytes) => Copied::Bytes(self.keep(bytes)?),
            Value::Decimal(number) => Copied::Decimal(number),
            Value::Uuid(bytes) => Copied::Uuid(bytes),
            Value::Date(days) => Copied::Date(days),
            Value::Time(nanos) => Copied::Time(nanos),
            Value::Moment(moment) => Copied::Moment(moment),
            Value::Span(span) => Copied::Span(span),
            Value::Json(json) => {
                let start = self.calls.bytes.len();
                json.write_json(self)?;
                Copied::Text(start..self.calls.bytes.len())
            }
            Value::Fallback(_) | Value::List(_) | Value::Items(_) => {
                return Err(ValueError::WrongType);
            }
        };
        self.push(slot, kept)
    }
}
