//! Dates and timestamps that may be infinite.

use argentsea_catalog::Family;

use crate::mapping::{FromValue, Infinity, Kind, Single, SqlValue, Value, ValueError};

/// A date or a timestamp that may be PostgreSQL's `infinity` or `-infinity`.
///
/// It is stored as `T` is, and ordered as the server orders it. SQL Server has neither infinity, so
/// there they are refused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub enum MaybeInfinite<T> {
    /// `-infinity`, before every other value.
    NegativeInfinity,
    /// An ordinary date or timestamp.
    Finite(T),
    /// `infinity`, after every other value.
    Infinity,
}

impl<T> MaybeInfinite<T> {
    /// The value, unless it is infinite.
    pub fn finite(self) -> Option<T> {
        match self {
            Self::Finite(value) => Some(value),
            Self::NegativeInfinity | Self::Infinity => None,
        }
    }
}

impl<T> From<T> for MaybeInfinite<T> {
    fn from(value: T) -> Self {
        Self::Finite(value)
    }
}

impl<T: Default> Default for MaybeInfinite<T> {
    fn default() -> Self {
        Self::Finite(T::default())
    }
}

#[diagnostic::do_not_recommend]
impl<T: SqlValue> SqlValue for MaybeInfinite<T> {
    const KIND: Kind = match T::KIND {
        kind if Infinity::is_possible(kind.family) && !kind.nullable && !kind.array => kind,
        kind => Kind {
            flaw: Some(
                "`MaybeInfinite` holds one date or timestamp\nhelp: put an `Option` or a `Vec` around it",
            ),
            ..kind
        },
    };

    fn to_value(&self) -> Value<'_> {
        let infinity = match self {
            Self::NegativeInfinity => Infinity::Negative,
            Self::Finite(value) => return value.to_value(),
            Self::Infinity => Infinity::Positive,
        };
        match T::KIND.family {
            Family::Date => infinity.date(),
            _ => infinity.moment(),
        }
    }
}

impl<'r, T: FromValue<'r>> FromValue<'r> for MaybeInfinite<T> {
    fn from_value(value: Value<'r>) -> Result<Self, ValueError> {
        match Infinity::of(value) {
            Some(Infinity::Negative) => Ok(Self::NegativeInfinity),
            None => T::from_value(value).map(Self::Finite),
            Some(Infinity::Positive) => Ok(Self::Infinity),
        }
    }
}

impl<T> Single for MaybeInfinite<T> {}
