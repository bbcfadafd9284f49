//! A query, with the types of the fields that it has not used yet.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, RangeBounds};

use argentsea_catalog::Scalar;

use super::argument::Comparable;
use crate::mapping::{Indexed, KeyColumns, Record, Value, ValueError};
use crate::storage::GrainState;
use crate::storage::search::{Argument, DEFAULT_LIMIT, KeyReader, Query};

/// A query by an `index` or a `unique` of a generated table.
///
/// A state has a function for each: `Order::by_customer_and_placed()` for `index(customer, placed)`.
/// Give the leading fields with [`eq`](Self::eq), and perhaps a [`range`](Self::range) of the next.
/// Then run it with [`Storage::find`](crate::Storage::find) or [`Tenants::find`](crate::Tenants::find).
///
/// Records come in the order of the index's fields, and then of their keys. `None` comes first, and
/// text is in the order of its code points.
#[must_use = "it finds nothing by itself"]
pub struct Finder<S: GrainState, Fields> {
    pub(super) query: Query,
    pub(super) read_key: KeyReader<S>,
    fields: PhantomData<fn() -> Fields>,
}

/// No field is left.
pub struct End;

/// Every field of a `unique` has been given.
pub struct Unique;

/// The query for all that a finder's index has.
pub fn finder<S: GrainState, Fields>(
    name: &'static str,
    read_key: KeyReader<S>,
) -> Finder<S, Fields> {
    let query = Query {
        name,
        fixed: Vec::new(),
        low: Bound::Unbounded,
        high: Bound::Unbounded,
        is_descending: false,
        limit: DEFAULT_LIMIT,
        cursor: None,
    };
    Finder {
        query,
        read_key,
        fields: PhantomData,
    }
}

/// Reads a key field, or the id of a `ShardKey`.
pub fn read_key<'v, K: KeyColumns<'v>>(
    next: &mut dyn FnMut() -> Value<'v>,
) -> Result<K, ValueError> {
    K::read(&mut || Ok(next()))
}

impl<S: GrainState, Field: Indexed, Rest> Finder<S, (Field, Rest)> {
    /// Finds the records whose next field has this value. Of an enum with data, only the variant
    /// counts.
    pub fn eq(mut self, value: impl Comparable<Field::Value>) -> Finder<S, Rest> {
        self.query.fixed.push(value.argument());
        self.with_fields()
    }

    /// Finds the records whose next field is `None`, or is within something that is.
    pub fn none(mut self) -> Finder<S, Rest> {
        self.query.fixed.push(Argument::default());
        self.with_fields()
    }

    /// Finds the records whose next field is in this range. `None` is in no range that has an end.
    pub fn range<V: Comparable<Field::Value> + Record>(
        mut self,
        range: impl RangeBounds<V>,
    ) -> Finder<S, End> {
        let first = |value: &V| {
            value
                .argument()
                .values
                .into_iter()
                .next()
                .unwrap_or(Scalar::Null)
        };
        self.query.low = range.start_bound().map(first);
        self.query.high = range.end_bound().map(first);
        self.with_fields()
    }
}

impl<S: GrainState, Fields> Finder<S, Fields> {
    /// Reverses the order.
    pub fn descending(mut self) -> Self {
        self.query.is_descending = true;
        self
    }

    /// Sets the most records of a page, from 1 to 1,000. The default is 50.
    pub fn limit(mut self, records: usize) -> Self {
        self.query.limit = records;
        self
    }

    /// Goes on after the page whose [`next`](crate::Page::next) this is, or starts with `None`. Only
    /// the limit may differ from that page's query.
    pub fn after<'c>(mut self, cursor: impl Into<Option<&'c str>>) -> Self {
        self.query.cursor = cursor.into().map(str::to_owned);
        self
    }

    fn with_fields<Rest>(self) -> Finder<S, Rest> {
        Finder {
            query: self.query,
            read_key: self.read_key,
            fields: PhantomData,
        }
    }
}

impl<S: GrainState, Fields> Clone for Finder<S, Fields> {
    fn clone(&self) -> Self {
        Self {
            query: self.query.clone(),
            ..*self
        }
    }
}

// The values stay out, as they do from errors and logs.
impl<S: GrainState, Fields> fmt::Debug for Finder<S, Fields> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Finder({}::{})", S::SHAPE.name, self.query.name)
    }
}
