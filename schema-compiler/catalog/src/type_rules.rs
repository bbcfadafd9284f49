//! Which Rust types go with which SQL types.

use crate::{Base, Dialect};

/// Rust types that are stored alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "format", derive(serde::Serialize, serde::Deserialize))]
pub enum Family {
    /// `bool`.
    Bool,
    /// `u8`.
    U8,
    /// `i8`.
    I8,
    /// `i16`.
    I16,
    /// `u16`.
    U16,
    /// `i32`.
    I32,
    /// `u32`.
    U32,
    /// `i64`.
    I64,
    /// `u64`.
    U64,
    /// `f32`.
    F32,
    /// `f64`.
    F64,
    /// `String` and its relatives.
    Text,
    /// `char`.
    Char,
    /// An enum that is stored by name.
    Label,
    /// `Vec<u8>` and its relatives.
    Bytes,
    /// `Decimal`.
    Decimal,
    /// `Uuid`.
    Uuid,
    /// `NaiveDate`.
    Date,
    /// `NaiveTime`.
    Time,
    /// `NaiveDateTime`.
    DateAndTime,
    /// `DateTime` and `SystemTime`.
    Instant,
    /// `Interval` and durations.
    Interval,
    /// JSON values.
    Json,
    /// Maps from text to text.
    Map,
}

impl Family {
    /// The SQL types that the family maps to. Widths must match: a field that is wider than its
    /// column fails on some write, and one that is narrower fails on some read.
    pub const fn bases(self) -> &'static [Base] {
        use Base::*;
        match self {
            Self::Bool => &[Bool],
            Self::U8 => &[TinyInt, SmallInt],
            Self::I8 => &[SmallInt, ByteChar],
            Self::I16 => &[SmallInt],
            Self::U16 | Self::I32 => &[Int],
            Self::U32 => &[BigInt, Oid],
            Self::I64 => &[BigInt],
            Self::U64 => &[Numeric],
            Self::F32 => &[Real],
            Self::F64 => &[Double],
            Self::Text => &[
                Text, VarChar, Char, Name, CiText, Xml, NText, NVarChar, NChar, Enum, Json, Jsonb,
            ],
            Self::Char => &[Text, VarChar, Char, CiText, NVarChar, NChar],
            Self::Label => &[Text, VarChar, Char, CiText, NVarChar, NChar, Enum],
            Self::Bytes => &[VarBinary, Binary, RowVersion],
            Self::Decimal => &[Numeric, Money, SmallMoney],
            Self::Uuid => &[Uuid],
            Self::Date => &[Date],
            Self::Time => &[Time],
            Self::DateAndTime => &[Timestamp, DateTime, SmallDateTime],
            Self::Instant => &[TimestampTz, Timestamp, DateTime, SmallDateTime],
            Self::Interval => &[Interval],
            Self::Json => &[Json, Jsonb, Text, VarChar, NText, NVarChar],
            Self::Map => &[Hstore],
        }
    }

    /// The usual SQL type for the family, without a size, if the dialect has one.
    pub const fn usual_sql_type(self, dialect: Dialect) -> Option<&'static str> {
        let (postgres, sqlserver) = match self {
            Self::Bool => ("boolean", Some("bit")),
            Self::U8 => ("smallint", Some("tinyint")),
            Self::I8 | Self::I16 => ("smallint", Some("smallint")),
            Self::U16 | Self::I32 => ("integer", Some("int")),
            Self::U32 | Self::I64 => ("bigint", Some("bigint")),
            Self::F32 => ("real", Some("real")),
            Self::F64 => ("double precision", Some("float")),
            Self::Text | Self::Char | Self::Label => ("text", Some("nvarchar")),
            Self::Bytes => ("bytea", Some("varbinary")),
            Self::U64 | Self::Decimal => ("numeric", Some("decimal")),
            Self::Uuid => ("uuid", Some("uniqueidentifier")),
            Self::Date => ("date", Some("date")),
            Self::Time => ("time", Some("time")),
            Self::DateAndTime => ("timestamp", Some("datetime2")),
            Self::Instant => ("timestamptz", Some("datetimeoffset")),
            Self::Interval => ("interval", None),
            Self::Json => ("jsonb", Some("nvarchar")),
            Self::Map => ("hstore", None),
        };
        match dialect {
            Dialect::Postgres => Some(postgres),
            Dialect::SqlServer => sqlserver,
        }
    }
}

impl Base {
    /// The Rust type to suggest for the base, if any maps to it.
    pub const fn usual_rust_type(self) -> Option<&'static str> {
        use Base::*;
        Some(match self {
            Bool => "bool",
            TinyInt => "u8",
            SmallInt => "i16",
            Int => "i32",
            BigInt => "i64",
            Oid => "u32",
            ByteChar => "i8",
            Real => "f32",
            Double => "f64",
            Numeric | Money | SmallMoney => "Decimal",
            Text | VarChar | Char | Name | CiText | Xml | NText | NVarChar | NChar | Enum => {
                "String"
            }
            VarBinary | Binary | RowVersion => "Vec<u8>",
            Uuid => "Uuid",
            Date => "NaiveDate",
            Time => "NaiveTime",
            Timestamp | TimestampTz | DateTime | SmallDateTime => "DateTime<Utc>",
            Interval => "Interval",
            Json | Jsonb => "Json<T>",
            Hstore => "HashMap<String, Option<String>>",
            Table | Other => return None,
        })
    }
}
