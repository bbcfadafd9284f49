//! Hands a struct the values of a row in order, from positions fixed at build time.

mod lists;

use argentsea_catalog::Family;

pub(super) use self::lists::{make_room, read_element};
use super::{
    FromValue, Kind, Layout, Place, Plan, Record, Row, RowSets, Source, Value, ValueError,
};

/// A [`Record`] that can be read from a row that lives for `'r`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be read from a row",
    note = "a model that borrows can be read only with `for_each`"
)]
pub trait Hydrate<'r>: Record {
    /// Takes its values in order.
    fn hydrate(reader: &mut Reader<'r, '_>) -> Result<Self, ValueError>;

    /// Replaces its values, reusing their memory.
    fn rehydrate(&mut self, reader: &mut Reader<'r, '_>) -> Result<(), ValueError>;

    /// Replaces a list with a part of a reply.
    fn rehydrate_rows(list: &mut Vec<Self>, reader: &mut Reader<'r, '_>) -> Result<(), ValueError> {
        reader.rows(list)
    }
}

#[diagnostic::do_not_recommend]
impl<'r, T: FromValue<'r>> Hydrate<'r> for T {
    #[inline]
    fn hydrate(reader: &mut Reader<'r, '_>) -> Result<Self, ValueError> {
        T::from_value(reader.value()?)
    }

    #[inline]
    fn rehydrate(&mut self, reader: &mut Reader<'r, '_>) -> Result<(), ValueError> {
        self.refill(reader.value()?)
    }

    fn rehydrate_rows(list: &mut Vec<Self>, reader: &mut Reader<'r, '_>) -> Result<(), ValueError> {
        if !reader.next_is_one_list() {
            return reader.rows(list);
        }
        reader.enter_only_row()?;
        T::refill_list(list, reader.value()?)
    }
}

struct NoRow;

impl Row for NoRow {
    fn value(&self, _: usize) -> Result<Value<'_>, ValueError> {
        Err(ValueError::NoRow)
    }
}

/// The key that a state was asked for. It fills the key fields, whether the read returns them or not.
#[derive(Clone, Copy)]
pub(crate) struct RequestedKey<'r> {
    /// The values not yet read.
    pub values: &'r [Value<'r>],
    /// Whether a returned value names the same record as a requested one.
    pub matches: &'r dyn Fn(Value<'_>, Value<'_>) -> bool,
}

/// What generated code reads from.
pub struct Reader<'r, 'c> {
    plan: &'static Plan,
    places: &'static [Place],
    next: usize,
    row: &'r dyn Row,
    /// The result set that `row` is of.
    set: u16,
    sets: &'r dyn RowSets,
    /// The shard that answered.
    shard: Option<i16>,
    key: Option<RequestedKey<'r>>,
    /// While a list is read from arrays: its first position, and how far each array is read.
    cursors: Option<(usize, &'c mut [u32])>,
    /// While a list that holds lists is read: its first position, and how many children of each
    /// have been read.
    rows_read: Option<(usize, &'c mut [u32])>,
    /// The number of the child that is being read, from 1, among all of its list's.
    row_number: usize,
}

impl<'r> Reader<'r, '_> {
    #[inline]
    pub(crate) fn new(plan: &'static Plan, sets: &'r dyn RowSets, shard: Option<i16>) -> Self {
        Self {
            plan,
            places: plan.places,
            next: 0,
            row: &NoRow,
            set: 0,
            sets,
            shard,
            key: None,
            cursors: None,
            rows_read: None,
            row_number: 0,
        }
    }

    #[cfg(feature = "storage")]
    pub(crate) fn with_key(mut self, key: Option<RequestedKey<'r>>) -> Self {
        self.key = key;
        self
    }

    /// After an error, where it arose.
    #[inline]
    pub(crate) fn last_place(&self) -> Place {
        self.place(self.next.wrapping_sub(1))
    }

    /// Reads the next value for a field of this kind, which is a constant.
    #[inline(always)]
    pub(super) fn value_for(&mut self, kind: Kind) -> Result<Value<'r>, ValueError> {
        use Family::*;
        let (row, column) = (self.row, usize::from(self.place(self.next).column));
        // These give `None` for an array, so children that are read from arrays go to `value`.
        let quick = match kind.family {
            Bool => row.bool(column).map(Value::Bool),
            I16 | I32 | I64 => row.int(column).map(Value::Int),
            F64 => row.double(column).map(Value::F64),
            Text | Label => row.text(column).map(Value::Text),
            Uuid => row.uuid(column).copied().map(Value::Uuid),
            _ => None,
        };
        match quick {
            Some(value) => {
                self.next += 1;
                Ok(value)
            }
            None => self.value(),
        }
    }

    /// Reads the next value.
    pub fn value(&mut self) -> Result<Value<'r>, ValueError> {
        let position = self.next;
        self.next += 1;
        let value = self.row.value(usize::from(self.place(position).column));
        match &mut self.cursors {
            None => value,
            Some((first, cursors)) => element(value?, cursors.get_mut(position - *first)),
        }
    }

    /// Reads the next value of a state's own key.
    pub(super) fn key_value(&mut self) -> Result<Value<'r>, ValueError> {
        let Some(key) = self.key else {
            return self.value();
        };
        let (&requested, values) = key.values.split_first().ok_or(ValueError::Malformed)?;
        self.key = Some(RequestedKey { values, ..key });
        if self.skips() {
            return Ok(requested);
        }
        let returned = self.value()?;
        if returned.is_null() || (key.matches)(requested, returned) {
            return Ok(requested);
        }
        Err(ValueError::Other(
            "is not the key that was asked for; if the table ignores letter case, \
             mark the key `#[argentsea(ignore_case)]`",
        ))
    }

    /// Reads a model within a state. If it is a state too, its key is an ordinary field.
    pub(super) fn without_key<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        let key = self.key.take();
        let model = read(self);
        self.key = key;
        model
    }

    /// Passes over the next value if it is not read in this dialect.
    pub fn skips(&mut self) -> bool {
        let absent = self.place(self.next).column == Place::ABSENT;
        self.next += usize::from(absent);
        absent
    }

    pub(super) fn shard(&self) -> Result<i16, ValueError> {
        self.shard.ok_or(ValueError::Other(
            "holds a `ShardKey` but did not come from a shard; give the field `shard = \"...\"`",
        ))
    }

    /// Passes over the next `width` values if all but the first `ignored` of them are NULL.
    pub(super) fn skips_nulls(&mut self, ignored: usize, width: usize) -> Result<bool, ValueError> {
        let (first, end) = (self.next, self.next + width);
        for position in first + ignored..end {
            if !self.peek(position)?.is_null() {
                return Ok(false);
            }
        }
        while self.next < end {
            if !self.skips() {
                self.value()?;
            }
        }
        Ok(true)
    }

    fn peek(&self, position: usize) -> Result<Value<'r>, ValueError> {
        let place = self.place(position);
        if !place.is_column() {
            return Ok(Value::Null);
        }
        let value = self.row.value(usize::from(place.column))?;
        match &self.cursors {
            None => Ok(value),
            Some((first, cursors)) => {
                element(value, cursors.get(position - first).copied().as_mut())
            }
        }
    }

    /// Starts a part of the reply that has at most one row, and says whether it has one.
    pub(crate) fn enter_single(&mut self) -> Result<bool, ValueError> {
        self.set = self.header().set;
        let set = usize::from(self.set);
        if self.sets.count(set) > 1 {
            return Err(ValueError::SeveralRows);
        }
        let row = self.sets.row(set, 0);
        self.row = row.unwrap_or(&NoRow);
        Ok(row.is_some())
    }

    /// Starts a part of the reply that has exactly one row.
    pub(super) fn enter_only_row(&mut self) -> Result<(), ValueError> {
        self.enter_single()?.then_some(()).ok_or(ValueError::NoRow)
    }

    pub(super) fn next_is_null(&self) -> Result<bool, ValueError> {
        Ok(self.peek(self.next)?.is_null())
    }

    /// Whether the next part, a `Vec`, is one array or byte string and not a column of rows.
    fn next_is_one_list(&self) -> bool {
        self.place(self.next).column == Place::ARRAYS
    }

    /// Whether the row just entered is how a function or procedure says that it found nothing.
    #[inline]
    pub(crate) fn found_nothing(&self, width: usize) -> bool {
        let own_set = self.place(self.next - 1).set;
        let source = self.plan.signature.sets.get(usize::from(own_set));
        source.is_some_and(|set| set.source != Source::Query) && self.is_empty_row(own_set, width)
    }

    fn is_empty_row(&self, own_set: u16, width: usize) -> bool {
        (self.next..self.next + width).all(|position| match self.place(position).set {
            set if set != own_set && self.place(position).column != Place::ABSENT => {
                self.sets.count(usize::from(set)) == 0
            }
            _ => match self.peek(position) {
                Ok(Value::Items(items)) => items.count == 0,
                value => value.is_ok_and(|value| value.is_null()),
            },
        })
    }

    pub(super) fn pass(&mut self, width: usize) {
        self.next += width;
    }

    /// Starts one row of a reply that is a single `Vec`, and says whether it is an element.
    #[inline]
    pub(crate) fn enter_streamed<T: Hydrate<'r>>(
        &mut self,
        row: &'r dyn Row,
    ) -> Result<bool, ValueError> {
        let header = self.header();
        if header.column == Place::ARRAYS {
            return Err(ValueError::Other(
                "is one array and not rows, so it needs `query`",
            ));
        }
        (self.row, self.set) = (row, header.set);
        Ok(!self.is_no_element::<T>())
    }

    fn is_no_element<T: Hydrate<'r>>(&self) -> bool {
        let wants_null = matches!(T::LAYOUT, Layout::Scalar(kind) if kind.nullable);
        !wants_null && self.found_nothing(T::LAYOUT.width())
    }

    #[inline]
    fn header(&mut self) -> Place {
        self.next += 1;
        self.last_place()
    }

    #[inline]
    fn place(&self, position: usize) -> Place {
        self.places.get(position).copied().unwrap_or(Place::NOWHERE)
    }
}

fn element<'r>(array: Value<'r>, cursor: Option<&mut u32>) -> Result<Value<'r>, ValueError> {
    match (array, cursor) {
        (Value::Items(items), Some(cursor)) => items.take(cursor),
        _ => Err(ValueError::Malformed),
    }
}
