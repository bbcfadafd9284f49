//! The traits of types that fill one parameter or column.

use super::{Kind, List, Value, ValueError};

/// A type that fills one parameter or column.
///
/// Derive it for an enum or a newtype; see [the derive](macro@crate::SqlValue).
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be sent as one parameter",
    label = "no SQL type maps to this",
    note = "mark a `Model` with `#[argentsea(flatten)]`, a list of them with `#[argentsea(children)]` \
            and a `ShardKey` with `#[argentsea(key = \"...\")]`",
    note = "derive `SqlValue` for an enum or a newtype; \
            types from `chrono`, `jiff`, `time`, `uuid`, `rust_decimal` and `serde_json` need the feature of that name"
)]
pub trait SqlValue: Sized {
    #[doc(hidden)]
    const KIND: Kind;

    // A list of `u8` is bytes and a list of anything else is an array, so the element decides.
    #[doc(hidden)]
    const LIST_KIND: Kind = Self::KIND.in_array();

    #[doc(hidden)]
    fn to_value(&self) -> Value<'_>;

    #[doc(hidden)]
    fn list_to_value<'a>(_elements: &'a [Self], list: &'a dyn List) -> Value<'a> {
        Value::List(list)
    }
}

/// A [`SqlValue`] that can be read from a row that lives for `'r`.
pub trait FromValue<'r>: SqlValue {
    /// Converts a received value.
    fn from_value(value: Value<'r>) -> Result<Self, ValueError>;

    /// Replaces `self`, reusing its memory.
    #[inline]
    fn refill(&mut self, value: Value<'r>) -> Result<(), ValueError> {
        *self = Self::from_value(value)?;
        Ok(())
    }

    /// Replaces the elements of a list, reusing their memory.
    fn refill_list(list: &mut Vec<Self>, value: Value<'r>) -> Result<(), ValueError> {
        refill_from_items(list, value)
    }
}

pub(super) fn refill_from_items<'r, T: FromValue<'r>>(
    list: &mut Vec<T>,
    value: Value<'r>,
) -> Result<(), ValueError> {
    let Value::Items(items) = value else {
        return Err(value.unexpected());
    };
    let values = items.values();
    list.truncate(values.len());
    list.reserve_exact(values.len() - list.len());
    for (index, value) in values.enumerate() {
        match list.get_mut(index) {
            Some(element) => element.refill(value?)?,
            None => list.push(T::from_value(value?)?),
        }
    }
    Ok(())
}
