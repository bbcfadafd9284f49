//! Options, references, arrays, bytes and maps.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;

use argentsea_catalog::Family;

use crate::mapping::{FromValue, Kind, List, Single, SqlValue, Value, ValueError};

type Take<'a, 't> = &'t mut dyn FnMut(Value<'a>) -> Result<(), ValueError>;

#[diagnostic::do_not_recommend]
impl<T: SqlValue> SqlValue for Option<T> {
    const KIND: Kind = T::KIND.in_option();

    #[inline]
    fn to_value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null, T::to_value)
    }
}

impl<'r, T: FromValue<'r>> FromValue<'r> for Option<T> {
    #[inline]
    fn from_value(value: Value<'r>) -> Result<Self, ValueError> {
        match value {
            Value::Null => Ok(None),
            _ => T::from_value(value).map(Some),
        }
    }

    #[inline]
    fn refill(&mut self, value: Value<'r>) -> Result<(), ValueError> {
        match self {
            Some(present) if !value.is_null() => present.refill(value),
            _ => Self::from_value(value).map(|received| *self = received),
        }
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<T: SqlValue, $($generics)*> List for $ty {
            fn count(&self) -> usize {
                self.len()
            }

            fn each<'a>(&'a self, take: Take<'a, '_>) -> Result<(), ValueError> {
                self.iter().map(T::to_value).try_for_each(take)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: SqlValue, $($generics)*> SqlValue for $ty {
            const KIND: Kind = T::LIST_KIND;

            fn to_value(&self) -> Value<'_> {
                T::list_to_value(&self[..], self)
            }
        }
    )*};
}
lists!([] Vec<T>, [] &[T], [const N: usize] [T; N]);

impl<'r, T: FromValue<'r>> FromValue<'r> for Vec<T> {
    fn from_value(value: Value<'r>) -> Result<Self, ValueError> {
        let mut list = Vec::new();
        list.refill(value)?;
        Ok(list)
    }

    fn refill(&mut self, value: Value<'r>) -> Result<(), ValueError> {
        T::refill_list(self, value)
    }
}

impl<'r: 'a, 'a> FromValue<'r> for &'a [u8] {
    fn from_value(value: Value<'r>) -> Result<Self, ValueError> {
        match value {
            Value::Bytes(bytes) => Ok(bytes),
            _ => Err(value.unexpected()),
        }
    }
}

impl<const N: usize> FromValue<'_> for [u8; N] {
    fn from_value(value: Value<'_>) -> Result<Self, ValueError> {
        Self::try_from(<&[u8]>::from_value(value)?).map_err(|_| ValueError::WrongLength {
            expected: u32::try_from(N).unwrap_or(u32::MAX),
        })
    }
}

impl<const N: usize> Single for [u8; N] {}

/// What an `hstore` can hold for a key.
pub trait MapValue: for<'r> FromValue<'r> {}
impl MapValue for String {}
impl MapValue for Option<String> {}

macro_rules! maps {
    ($([$($generics:tt)*] $ty:ty),*) => {$(
        impl<V: MapValue, $($generics)*> List for $ty {
            fn count(&self) -> usize {
                2 * self.len()
            }

            fn each<'a>(&'a self, take: Take<'a, '_>) -> Result<(), ValueError> {
                self.iter()
                    .flat_map(|(key, value)| [Value::Text(key), value.to_value()])
                    .try_for_each(take)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<V: MapValue, $($generics)*> SqlValue for $ty {
            const KIND: Kind = Kind::of(Family::Map);

            fn to_value(&self) -> Value<'_> {
                Value::List(self)
            }
        }

        impl<V: MapValue, $($generics)*> FromValue<'_> for $ty {
            fn from_value(value: Value<'_>) -> Result<Self, ValueError> {
                pairs(value)
            }
        }

        impl<V: MapValue, $($generics)*> Single for $ty {}
    )*};
}
maps!([] BTreeMap<String, V>, [S: BuildHasher + Default] HashMap<String, V, S>);

fn pairs<V: MapValue, M: FromIterator<(String, V)>>(value: Value<'_>) -> Result<M, ValueError> {
    let Value::Items(items) = value else {
        return Err(value.unexpected());
    };
    let mut values = items.values();
    std::iter::from_fn(|| Some((values.next()?, values.next()?)))
        .map(|(key, value)| Ok((String::from_value(key?)?, V::from_value(value?)?)))
        .collect()
}
