//! The types that both servers and the client compare alike.

use argentsea_catalog::{Base, Family};
use argentsea_schema::__private::generated::Domain;

use crate::generator::sql::Sql;

/// What a value can be compared with.
#[derive(Clone, Copy, PartialEq)]
pub enum Class {
    Bool,
    /// An integer or a decimal.
    Exact,
    Text,
    /// An enum that is stored by number.
    Numbered,
    Bytes,
    Uuid,
    /// A float, a date or a time, which goes only with its own type.
    Ordered(Base),
}

impl Class {
    pub fn of(sql: Sql, domain: &Domain) -> Option<Self> {
        use Base::*;
        Some(match domain.base(sql.dialect)? {
            _ if domain.array || domain.family == Family::Json => return None,
            Bool => Self::Bool,
            TinyInt | SmallInt | Int | BigInt if !domain.variants.is_empty() => Self::Numbered,
            TinyInt | SmallInt | Int | BigInt | Numeric => Self::Exact,
            Text | VarChar | NVarChar => Self::Text,
            VarBinary | Binary => Self::Bytes,
            Uuid => Self::Uuid,
            base @ (Real | Double | Date | Time | Timestamp | TimestampTz) => Self::Ordered(base),
            base @ (DateTime | SmallDateTime) => Self::Ordered(base),
            _ => return None,
        })
    }
}
