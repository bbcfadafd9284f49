//! The types that a shard key can hold, and their bytes.

use super::error::KeyFault;
use super::format::MAX_STRING_BYTES;
use super::{KeyError, KeyReader, KeyWriter};

/// One part of a [`ShardKey`](crate::ShardKey).
///
/// Implemented for `u8`, `i16`, `i32`, `i64`, `u64`, `char` and `String`; with their features, for
/// `Uuid`, `Decimal`, and the dates, instants and durations of `chrono`, `jiff` and `time`. Deriving `SqlValue`
/// implements it for a newtype of one of these, and for an enum with `u8`, `i16`, `i32` or `i64` as its
/// `repr`. It cannot be implemented by hand.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be part of a `ShardKey`",
    label = "the key format has no encoding for this type",
    note = "a part is `u8`, `i16`, `i32`, `i64`, `u64`, `char` or `String`; `Uuid`, `Decimal` and dates need argentsea's feature `uuid`, `rust_decimal`, `chrono`, `jiff` or `time`",
    note = "for a newtype, or an enum with `#[repr(u8)]`, `i16`, `i32` or `i64`, derive `SqlValue`"
)]
pub trait KeyPart {
    #[doc(hidden)]
    const TYPE_CODE: u8;

    /// The build error to give if it holds an enum whose numbers are not written out.
    #[doc(hidden)]
    const UNPINNED: Option<&'static str> = None;

    #[doc(hidden)]
    fn write_part(&self, out: &mut KeyWriter) -> Result<(), KeyError>;

    #[doc(hidden)]
    fn read_part(input: &mut KeyReader<'_>) -> Result<Self, KeyError>
    where
        Self: Sized;
}

/// The id in a [`ShardKey`](crate::ShardKey): a [`KeyPart`], or a tuple of two to four.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be the id of a `ShardKey`",
    label = "expected one key part, or a tuple of two to four",
    note = "a part is `u8`, `i16`, `i32`, `i64`, `u64`, `char` or `String`; `Uuid`, `Decimal` and dates need argentsea's feature `uuid`, `rust_decimal`, `chrono`, `jiff` or `time`",
    note = "for a newtype, or an enum with `#[repr(u8)]`, `i16`, `i32` or `i64`, derive `SqlValue`"
)]
pub trait KeyParts {
    #[doc(hidden)]
    const TYPE_CODES: [u8; 4];

    /// The build error to give if it holds an enum whose numbers are not written out.
    #[doc(hidden)]
    const UNPINNED: Option<&'static str>;

    #[doc(hidden)]
    fn write_parts(&self, out: &mut KeyWriter) -> Result<(), KeyError>;

    #[doc(hidden)]
    fn read_parts(input: &mut KeyReader<'_>) -> Result<Self, KeyError>
    where
        Self: Sized;
}

#[diagnostic::do_not_recommend]
impl<T: KeyPart> KeyParts for T {
    const TYPE_CODES: [u8; 4] = [T::TYPE_CODE, 0, 0, 0];
    const UNPINNED: Option<&'static str> = T::UNPINNED;

    fn write_parts(&self, out: &mut KeyWriter) -> Result<(), KeyError> {
        self.write_part(out)
    }

    fn read_parts(input: &mut KeyReader<'_>) -> Result<Self, KeyError> {
        T::read_part(input)
    }
}

macro_rules! tuple_parts {
    ($($part:ident $index:tt),+) => {
        impl<$($part: KeyPart),+> KeyParts for ($($part,)+) {
            const TYPE_CODES: [u8; 4] = {
                let mut codes = [0; 4];
                $(codes[$index] = $part::TYPE_CODE;)+
                codes
            };
            const UNPINNED: Option<&'static str> = {
                let mut found = None;
                $(if $part::UNPINNED.is_some() { found = $part::UNPINNED; })+
                found
            };

            fn write_parts(&self, out: &mut KeyWriter) -> Result<(), KeyError> {
                $(self.$index.write_part(out)?;)+
                Ok(())
            }

            fn read_parts(input: &mut KeyReader<'_>) -> Result<Self, KeyError> {
                Ok(($($part::read_part(input)?,)+))
            }
        }
    };
}

tuple_parts!(A 0, B 1);
tuple_parts!(A 0, B 1, C 2);
tuple_parts!(A 0, B 1, C 2, D 3);

macro_rules! integer_parts {
    ($($integer:ty = $code:literal),+) => {$(
        impl KeyPart for $integer {
            const TYPE_CODE: u8 = $code;

            fn write_part(&self, out: &mut KeyWriter) -> Result<(), KeyError> {
                out.put(&self.to_le_bytes())
            }

            fn read_part(input: &mut KeyReader<'_>) -> Result<Self, KeyError> {
                input.array().map(Self::from_le_bytes)
            }
        }
    )+};
}

integer_parts!(i32 = 3, u8 = 4, i16 = 5, i64 = 6);

/// The format has no unsigned type this wide, so it is a decimal without places, as in its column.
impl KeyPart for u64 {
    const TYPE_CODE: u8 = 8;

    fn write_part(&self, out: &mut KeyWriter) -> Result<(), KeyError> {
        out.put(&u128::from(*self).to_le_bytes())
    }

    fn read_part(input: &mut KeyReader<'_>) -> Result<Self, KeyError> {
        let number = Self::try_from(u128::from_le_bytes(input.array()?));
        Ok(number.map_err(|_| KeyFault::Part("the key's decimal is not a `u64`"))?)
    }
}

impl KeyPart for char {
    const TYPE_CODE: u8 = 7;

    fn write_part(&self, out: &mut KeyWriter) -> Result<(), KeyError> {
        let unit = u16::try_from(out.spelling.fold(*self))
            .map_err(|_| KeyFault::Part("a char in a shard key cannot be above U+FFFF"))?;
        out.put(&unit.to_le_bytes())
    }

    fn read_part(input: &mut KeyReader<'_>) -> Result<Self, KeyError> {
        let unit = u16::from_le_bytes(input.array()?);
        Ok(Self::from_u32(unit.into())
            .ok_or(KeyFault::Part("the key's char is half of a surrogate pair"))?)
    }
}

impl KeyPart for String {
    const TYPE_CODE: u8 = 13;

    fn write_part(&self, out: &mut KeyWriter) -> Result<(), KeyError> {
        if self.len() > MAX_STRING_BYTES {
            return Err(KeyFault::StringTooLong { bytes: self.len() }.into());
        }
        let spelling = out.spelling;
        let mut letters = self.chars().map(|letter| spelling.fold(letter));
        match letters.clone().map(char::len_utf8).sum::<usize>() {
            len @ ..=MAX_STRING_BYTES => out.put(&[2 * len as u8 + 1])?,
            // Only lower-casing makes it this long. An exact key's length byte is odd, so this
            // collides with none.
            len => out.put(&[0, len as u8])?,
        }
        letters.try_for_each(|letter| out.put(letter.encode_utf8(&mut [0; 4]).as_bytes()))
    }

    fn read_part(input: &mut KeyReader<'_>) -> Result<Self, KeyError> {
        let [length_byte] = input.array()?;
        if length_byte % 2 == 0 {
            return Err(KeyFault::Part("the key's string has a malformed length").into());
        }
        let text = str::from_utf8(input.slice(usize::from(length_byte / 2))?)
            .map_err(|_| KeyFault::Part("the key's string is not UTF-8"))?;
        Ok(text.to_owned())
    }
}

#[cfg(feature = "uuid")]
impl KeyPart for uuid::Uuid {
    const TYPE_CODE: u8 = 1;

    fn write_part(&self, out: &mut KeyWriter) -> Result<(), KeyError> {
        out.put(&self.to_bytes_le())
    }

    fn read_part(input: &mut KeyReader<'_>) -> Result<Self, KeyError> {
        input.array().map(Self::from_bytes_le)
    }
}

#[cfg(feature = "rust_decimal")]
impl KeyPart for rust_decimal::Decimal {
    const TYPE_CODE: u8 = 8;

    fn write_part(&self, out: &mut KeyWriter) -> Result<(), KeyError> {
        let value = match out.spelling {
            super::KeySpelling::Exact => *self,
            super::KeySpelling::Canonical { .. } => self.normalize(),
        };
        if value.scale() > Self::MAX_SCALE {
            return Err(KeyFault::Part("a decimal in a shard key has at most 28 places").into());
        }
        let mut bytes = value.mantissa().unsigned_abs().to_le_bytes();
        bytes[14] = value.scale() as u8;
        bytes[15] = if value.is_sign_negative() { 0x80 } else { 0 };
        out.put(&bytes)
    }

    fn read_part(input: &mut KeyReader<'_>) -> Result<Self, KeyError> {
        let mut word = || input.array().map(u32::from_le_bytes);
        let (low, middle, high) = (word()?, word()?, word()?);
        let [0, 0, scale @ 0..=28, sign @ (0 | 0x80)] = input.array()? else {
            return Err(KeyFault::Part("the key's decimal has a malformed scale or sign").into());
        };
        // The sign is set separately, because `from_parts` drops that of a zero.
        let mut value = Self::from_parts(low, middle, high, false, scale.into());
        value.set_sign_negative(sign != 0);
        Ok(value)
    }
}

/// Fails the build with the message of an enum whose stored numbers could change their meaning.
#[track_caller]
pub(crate) const fn refuse_unpinned(message: Option<&str>) {
    if let Some(message) = message {
        panic!("{}", message);
    }
}
