//! PostgreSQL's `infinity` and `-infinity`, in dates and timestamps.
//!
//! As a [`Value`] each is a date or a moment that no other type gives, and that sorts as it should.

use argentsea_catalog::Family;

use crate::mapping::{FromValue, Kind, Moment, Single, SqlValue, Value, ValueError};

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

/// One of the two infinities.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Infinity {
    Negative,
    Positive,
}

impl Infinity {
    pub(super) const UNREADABLE: ValueError = ValueError::Other(
        "is infinite, which its field's type cannot hold; wrap the type in `argentsea::MaybeInfinite`",
    );

    pub(crate) fn date(self) -> Value<'static> {
        Value::Date(match self {
            Self::Negative => i32::MIN,
            Self::Positive => i32::MAX,
        })
    }

    pub(crate) fn moment(self) -> Value<'static> {
        Value::Moment(Moment {
            seconds: match self {
                Self::Negative => i64::MIN,
                Self::Positive => i64::MAX,
            },
            nanos: 0,
            // A `SystemTime` can have those seconds, but has no offset.
            offset: i32::MAX,
        })
    }

    #[inline]
    pub(crate) fn of(value: Value<'_>) -> Option<Self> {
        let is_negative = match value {
            Value::Date(days @ (i32::MIN | i32::MAX)) => days < 0,
            Value::Moment(moment) if moment.offset == i32::MAX => moment.seconds < 0,
            _ => return None,
        };
        Some(match is_negative {
            true => Self::Negative,
            false => Self::Positive,
        })
    }

    pub(super) const fn is_possible(family: Family) -> bool {
        matches!(family, Family::Date | Family::DateAndTime | Family::Instant)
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
