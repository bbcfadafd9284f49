//! SQL types and values, as the protocol carries them.

use bytes::{Buf, BufMut};

use crate::wire::{from_utf16, take, to_utf16};

/// `SQL_Latin1_General_CP1_CI_AS`.
const COLLATION: [u8; 5] = [0x09, 0x04, 0xd0, 0x00, 0x34];
const MAX: u16 = u16::MAX;

/// The type of a parameter or column. Lengths are in bytes, and `None` is `max`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "the variants are SQL's own names")]
pub enum Type {
    /// The type of a NULL that was sent without one.
    Untyped,
    Bit,
    TinyInt,
    SmallInt,
    Int,
    BigInt,
    Real,
    Float,
    SmallMoney,
    Money,
    /// With its precision and scale.
    Decimal(u8, u8),
    UniqueIdentifier,
    SmallDateTime,
    DateTime,
    Date,
    Time(u8),
    DateTime2(u8),
    DateTimeOffset(u8),
    Char(u16),
    VarChar(Option<u16>),
    NChar(u16),
    NVarChar(Option<u16>),
    Binary(u16),
    VarBinary(Option<u16>),
}

/// A value.
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    /// NULL.
    Null,
    /// A bit, an integer, or the digits of money or a decimal at its type's scale.
    Int(i128),
    /// A `real` or `float`.
    Float(f64),
    /// Text. In a `char` or `varchar`, each character is one byte of Latin-1.
    Text(String),
    /// Binary data, or a `uniqueidentifier` in the server's byte order.
    Bytes(Vec<u8>),
    /// A date, a time or both. The parts that the type lacks are 0.
    Moment {
        /// Since 0001-01-01; for `datetime` and `smalldatetime`, since 1900-01-01.
        days: i32,
        /// Since midnight, in the type's own steps. In UTC where there is an offset.
        ticks: u64,
        /// Minutes east of UTC.
        offset: i16,
    },
}

impl From<&str> for Data {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

/// Types with a code and a size, in that order on the wire.
const SIZED: [(Type, u8, u8); 12] = [
    (Type::Bit, 0x68, 1),
    (Type::TinyInt, 0x26, 1),
    (Type::SmallInt, 0x26, 2),
    (Type::Int, 0x26, 4),
    (Type::BigInt, 0x26, 8),
    (Type::Real, 0x6d, 4),
    (Type::Float, 0x6d, 8),
    (Type::SmallMoney, 0x6e, 4),
    (Type::Money, 0x6e, 8),
    (Type::SmallDateTime, 0x6f, 4),
    (Type::DateTime, 0x6f, 8),
    (Type::UniqueIdentifier, 0x24, 16),
];

impl Type {
    pub(crate) fn get(input: &mut &[u8]) -> Self {
        match input.get_u8() {
            0x1f => Self::Untyped,
            0x28 => Self::Date,
            0x29 => Self::Time(input.get_u8()),
            0x2a => Self::DateTime2(input.get_u8()),
            0x2b => Self::DateTimeOffset(input.get_u8()),
            0x6a | 0x6c => {
                input.advance(1);
                let (precision, scale) = (input.get_u8(), input.get_u8());
                assert!(precision <= 38 && scale <= precision, "an invalid decimal");
                Self::Decimal(precision, scale)
            }
            code @ (0xa5 | 0xa7 | 0xad | 0xaf | 0xe7 | 0xef) => {
                let length = input.get_u16_le();
                let limit = (length != MAX).then_some(length);
                if !matches!(code, 0xa5 | 0xad) {
                    input.advance(COLLATION.len());
                }
                match code {
                    0xa5 => Self::VarBinary(limit),
                    0xa7 => Self::VarChar(limit),
                    0xad => Self::Binary(length),
                    0xaf => Self::Char(length),
                    0xe7 => Self::NVarChar(limit),
                    _ => Self::NChar(length),
                }
            }
            code => {
                let size = input.get_u8();
                let known = SIZED.iter().find(|ty| (ty.1, ty.2) == (code, size));
                known.unwrap_or_else(|| panic!("unknown type {code:#x}")).0
            }
        }
    }

    pub(crate) fn put(self, out: &mut Vec<u8>) {
        match (self, self.string()) {
            (_, Some((code, length))) => {
                out.put_u8(code);
                out.put_u16_le(length);
                if !matches!(self, Self::Binary(_) | Self::VarBinary(_)) {
                    out.extend(COLLATION);
                }
            }
            (Self::Date, _) => out.put_u8(0x28),
            (Self::Time(scale), _) => out.extend([0x29, scale]),
            (Self::DateTime2(scale), _) => out.extend([0x2a, scale]),
            (Self::DateTimeOffset(scale), _) => out.extend([0x2b, scale]),
            (Self::Decimal(precision, scale), _) => out.extend([0x6a, 17, precision, scale]),
            _ => out.extend([self.sized().0, self.sized().1]),
        }
    }

    fn sized(self) -> (u8, u8) {
        let (_, code, size) = SIZED.iter().find(|ty| ty.0 == self).expect("a sized type");
        (*code, *size)
    }

    /// The code and length of a type of text or bytes.
    fn string(self) -> Option<(u8, u16)> {
        Some(match self {
            Self::VarBinary(limit) => (0xa5, limit.unwrap_or(MAX)),
            Self::VarChar(limit) => (0xa7, limit.unwrap_or(MAX)),
            Self::Binary(length) => (0xad, length),
            Self::Char(length) => (0xaf, length),
            Self::NVarChar(limit) => (0xe7, limit.unwrap_or(MAX)),
            Self::NChar(length) => (0xef, length),
            _ => return None,
        })
    }

    /// The bytes of a moment's ticks, days and offset.
    fn moment_widths(self) -> (usize, usize, usize) {
        let ticks = |scale: u8| [3, 3, 3, 4, 4, 5, 5, 5][usize::from(scale)];
        match self {
            Self::Date => (0, 3, 0),
            Self::Time(scale) => (ticks(scale), 0, 0),
            Self::DateTime2(scale) => (ticks(scale), 3, 0),
            Self::DateTimeOffset(scale) => (ticks(scale), 3, 2),
            _ => panic!("{self:?} is no date or time"),
        }
    }
}

impl Data {
    /// A date, a time or both, with no offset.
    pub fn moment(days: i32, ticks: u64) -> Self {
        Self::Moment {
            days,
            ticks,
            offset: 0,
        }
    }

    pub(crate) fn get(ty: Type, input: &mut &[u8]) -> Self {
        let bytes = match ty.string() {
            _ if ty == Type::Untyped => None,
            Some((_, MAX)) => (input.get_u64_le() != u64::MAX).then(|| {
                let mut bytes = Vec::new();
                while let length @ 1.. = input.get_u32_le() {
                    bytes.extend(take(input, length as usize));
                }
                bytes
            }),
            Some(_) => match input.get_u16_le() {
                MAX => None,
                length => Some(take(input, length.into()).to_vec()),
            },
            None => match input.get_u8() {
                0 => None,
                length => Some(take(input, length.into()).to_vec()),
            },
        };
        bytes.map_or(Self::Null, |bytes| Self::decode(ty, &bytes))
    }

    fn decode(ty: Type, mut bytes: &[u8]) -> Self {
        let value = match ty {
            Type::NChar(_) | Type::NVarChar(_) => return Self::Text(from_utf16(bytes)),
            Type::Char(_) | Type::VarChar(_) => {
                return Self::Text(bytes.iter().copied().map(char::from).collect());
            }
            Type::Binary(_) | Type::VarBinary(_) | Type::UniqueIdentifier => {
                return Self::Bytes(bytes.to_vec());
            }
            Type::Decimal(..) => {
                let digits = bytes[1..].iter().rev();
                let digits = digits.fold(0, |sum, byte| sum << 8 | i128::from(*byte));
                return Self::Int(if bytes[0] == 0 { -digits } else { digits });
            }
            Type::Bit | Type::TinyInt => Self::Int(bytes.get_u8().into()),
            Type::SmallInt | Type::Int | Type::BigInt | Type::SmallMoney => {
                Self::Int(bytes.get_int_le(ty.sized().1.into()).into())
            }
            Type::Money => {
                Self::Int(i128::from(bytes.get_i32_le()) << 32 | i128::from(bytes.get_u32_le()))
            }
            Type::Real => Self::Float(bytes.get_f32_le().into()),
            Type::Float => Self::Float(bytes.get_f64_le()),
            Type::SmallDateTime => Self::moment(bytes.get_u16_le().into(), bytes.get_uint_le(2)),
            Type::DateTime => Self::moment(bytes.get_i32_le(), bytes.get_uint_le(4)),
            _ => {
                let (ticks, days, offset) = ty.moment_widths();
                Self::Moment {
                    ticks: bytes.get_uint_le(ticks),
                    days: bytes.get_uint_le(days) as i32,
                    offset: bytes.get_uint_le(offset) as i16,
                }
            }
        };
        assert!(bytes.is_empty(), "a value is longer than {ty:?}");
        value
    }

    pub(crate) fn put(&self, ty: Type, out: &mut Vec<u8>) {
        match (ty.string(), self.encode(ty)) {
            (Some((_, MAX)), None) => out.put_u64_le(u64::MAX),
            (Some((_, MAX)), Some(bytes)) => {
                out.put_u64_le(bytes.len() as u64);
                for chunk in bytes.chunks(8000).chain([&[][..]]) {
                    out.put_u32_le(chunk.len() as u32);
                    out.extend(chunk);
                }
            }
            (Some(_), None) => out.put_u16_le(MAX),
            (Some(_), Some(bytes)) => {
                out.put_u16_le(bytes.len() as u16);
                out.extend(bytes);
            }
            (None, bytes) => {
                let bytes = bytes.unwrap_or_default();
                out.put_u8(bytes.len() as u8);
                out.extend(bytes);
            }
        }
    }

    fn encode(&self, ty: Type) -> Option<Vec<u8>> {
        let mut out = Vec::new();
        match (self, ty) {
            (Self::Null, _) => return None,
            (Self::Text(text), Type::NChar(_) | Type::NVarChar(_)) => out = to_utf16(text),
            (Self::Text(text), _) => out.extend(text.chars().map(|letter| letter as u8)),
            (Self::Bytes(bytes), _) => out.extend(bytes),
            (&Self::Int(digits), Type::Decimal(..)) => {
                out.put_u8(u8::from(digits >= 0));
                out.put_u128_le(digits.unsigned_abs());
            }
            (&Self::Int(digits), Type::Money) => {
                out.put_i32_le((digits >> 32) as i32);
                out.put_u32_le(digits as u32);
            }
            (&Self::Int(number), _) => out.put_int_le(number as i64, ty.sized().1.into()),
            (&Self::Float(number), Type::Real) => out.put_f32_le(number as f32),
            (&Self::Float(number), _) => out.put_f64_le(number),
            (&Self::Moment { days, ticks, .. }, Type::SmallDateTime | Type::DateTime) => {
                let half = usize::from(ty.sized().1 / 2);
                out.put_int_le(days.into(), half);
                out.put_uint_le(ticks, half);
            }
            (
                &Self::Moment {
                    days,
                    ticks,
                    offset,
                },
                _,
            ) => {
                let widths = ty.moment_widths();
                out.put_uint_le(ticks, widths.0);
                out.put_int_le(days.into(), widths.1);
                out.put_int_le(offset.into(), widths.2);
            }
        }
        Some(out)
    }
}
