//! PostgreSQL's `infinity` and `-infinity`, in dates and timestamps.
//!
//! As a [`Value`] each is a date or a moment that no other type gives, and that sorts as it should.

use argentsea_catalog::Family;

use super::{Moment, Value, ValueError};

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
