//! The values that pass between fields and drivers. None owns memory.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering};

use argentsea_catalog::Base;

use super::json::JsonSource;
use super::{Other, ValueError};

/// A value on its way to or from a server.
#[derive(Clone, Copy)]
pub enum Value<'a> {
    /// SQL's NULL.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer of any width.
    Int(i64),
    /// A single-precision float.
    F32(f32),
    /// A double-precision float.
    F64(f64),
    /// Text, an enum's label, or received JSON.
    Text(&'a str),
    /// One character to send. It is received as text.
    Char(char),
    /// Bytes.
    Bytes(&'a [u8]),
    /// An exact decimal, or money.
    Decimal(Numeric),
    /// A UUID, in reading order.
    Uuid([u8; 16]),
    /// Days since 1970-01-01.
    Date(i32),
    /// Nanoseconds since midnight.
    Time(u64),
    /// A timestamp.
    Moment(Moment),
    /// An interval.
    Span(Span),
    /// JSON to send.
    Json(&'a dyn JsonSource),
    /// An `other` variant to send, which may stand for an unknown value. Drivers never see one.
    Fallback(&'static Fallback),
    /// An array or map to send. The binder takes it apart, so drivers never see one.
    List(&'a dyn List),
    /// A received array or map. A map alternates keys and values.
    Items(Items<'a>),
}

impl Value<'_> {
    /// Whether this is NULL.
    #[inline]
    pub fn is_null(&self) -> bool {
        matches!(self, Self::Null)
    }

    /// The error for a field that cannot take a value of this sort.
    #[cold]
    pub fn unexpected(&self) -> ValueError {
        if self.is_null() {
            ValueError::Null
        } else {
            ValueError::WrongType
        }
    }
}

/// The decimal `coefficient / 10^scale`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
// The alignment of `i128` would make every `Value` larger.
#[repr(Rust, packed(8))]
pub struct Numeric {
    /// The digits and the sign.
    pub coefficient: i128,
    /// How many of the digits follow the point.
    pub scale: u32,
}

impl Numeric {
    #[cfg(any(feature = "postgres", feature = "rust_decimal"))]
    pub(crate) const TOO_LONG: ValueError = ValueError::Other(
        "has more digits than a `Decimal` holds; round it in the query, \
         or cast it to text there and read it as a `String`",
    );

    /// The same number without zeros at the end of its fraction.
    pub fn normalized(self) -> Self {
        let (mut coefficient, mut scale) = (self.coefficient, self.scale);
        while scale > 0 && coefficient % 10 == 0 {
            coefficient /= 10;
            scale -= 1;
        }
        Self { coefficient, scale }
    }

    /// The coefficient at another scale, if no digit is lost.
    pub fn coefficient_at(self, scale: u32) -> Result<i128, ValueError> {
        let least = self.normalized();
        let missing = scale
            .checked_sub(least.scale)
            .ok_or(ValueError::TooPrecise { digits: scale })?;
        10_i128
            .checked_pow(missing)
            .and_then(|factor| factor.checked_mul(least.coefficient))
            .ok_or(ValueError::OutOfRange)
    }
}

/// An instant. A zoneless timestamp is taken as UTC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Moment {
    /// Seconds since 1970-01-01T00:00:00Z.
    pub seconds: i64,
    /// Nanoseconds after those. A leap second has a billion or more, and is refused.
    pub nanos: u32,
    /// Seconds east of UTC at which it is shown.
    pub offset: i32,
}

/// A length of time, in parts that do not convert into each other.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    /// Calendar months.
    pub months: i32,
    /// Calendar days.
    pub days: i32,
    /// Seconds, rounded down.
    pub seconds: i64,
    /// Nanoseconds after those.
    pub nanos: u32,
}

/// The elements of an array, or the alternating keys and values of a map.
pub trait List {
    /// How many values `each` gives.
    fn count(&self) -> usize;

    /// Gives each value in turn, stopping at an error.
    fn each<'a>(
        &'a self,
        take: &mut dyn FnMut(Value<'a>) -> Result<(), ValueError>,
    ) -> Result<(), ValueError>;
}

/// Decodes the value at the start of the bytes, and returns it with the bytes after it.
type Decode = for<'a> fn(&'a [u8], (Base, u8)) -> Result<(Value<'a>, &'a [u8]), ValueError>;

/// Values that are still in a driver's encoding.
#[derive(Clone, Copy)]
pub struct Items<'a> {
    /// The encoded values.
    pub(crate) bytes: &'a [u8],
    /// How many there are. The driver makes sure that it is no more than `bytes` could hold.
    pub(crate) count: u32,
    /// What `decode` needs to know of their type: its base, and a scale.
    pub(crate) context: (Base, u8),
    pub(crate) decode: Decode,
}

impl<'a> Items<'a> {
    /// Decodes the value at `offset`, and moves `offset` past it.
    pub(crate) fn take(&self, offset: &mut u32) -> Result<Value<'a>, ValueError> {
        let bytes = self.bytes.get(*offset as usize..);
        let (value, rest) = (self.decode)(bytes.ok_or(ValueError::Malformed)?, self.context)?;
        *offset =
            u32::try_from(self.bytes.len() - rest.len()).map_err(|_| ValueError::Malformed)?;
        Ok(value)
    }

    pub(crate) fn values(self) -> impl ExactSizeIterator<Item = Result<Value<'a>, ValueError>> {
        let mut offset = 0;
        (0..self.count).map(move |_| self.take(&mut offset))
    }
}

/// An enum's `other` variant with no field, which forgets the value that it was read from. Each
/// enum that has such a variant has one static of this type.
#[derive(Debug)]
pub struct Fallback {
    stored_as: Other,
    /// The hash of the unknown value that has been read as the variant, [`NONE`](Self::NONE) or
    /// [`SEVERAL`](Self::SEVERAL). Until there is one, sending the variant loses nothing.
    stands_for: AtomicU64,
}

impl Fallback {
    const NONE: u64 = 0;
    const SEVERAL: u64 = 1;

    pub(crate) const REFUSAL: ValueError = ValueError::Other(
        "is its enum's `other` variant, which may stand for a value that this build does not know; \
         give the variant a field that keeps the value, as in `Unknown(String)`",
    );

    /// Takes the variant's own label or number.
    pub const fn new(stored_as: Other) -> Self {
        Self {
            stored_as,
            stands_for: AtomicU64::new(Self::NONE),
        }
    }

    /// Notes that an unknown value was read as the variant.
    pub fn stand_in(&self, stored: impl Hash) {
        let own = BuildHasherDefault::<DefaultHasher>::new().hash_one(stored);
        let own = own.max(Self::SEVERAL + 1);
        let next = |known| match known {
            Self::NONE => Some(own),
            _ => (known != own && known != Self::SEVERAL).then_some(Self::SEVERAL),
        };
        // Whatever hands the variant to another thread also orders this store before its load.
        let _ = (self.stands_for).fetch_update(Ordering::Relaxed, Ordering::Relaxed, next);
    }

    /// Whether different unknown values have been read as the variant.
    #[cfg(feature = "storage")]
    pub(crate) fn stands_for_several(&self) -> bool {
        self.stands_for.load(Ordering::Relaxed) == Self::SEVERAL
    }

    /// The variant, to send.
    pub fn to_value(&'static self) -> Value<'static> {
        match self.stands_for.load(Ordering::Relaxed) != Self::NONE {
            true => Value::Fallback(self),
            false => self.own_value(),
        }
    }

    /// The variant's own label or number.
    pub(crate) fn own_value(&self) -> Value<'static> {
        match self.stored_as {
            Other::Label(label) => Value::Text(label),
            Other::Number(number) => Value::Int(number),
            Other::None | Other::Keeps => Value::Null,
        }
    }
}
