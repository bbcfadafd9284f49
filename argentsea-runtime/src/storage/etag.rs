//! The calls to the shipped etag routines, which the common and the tenant script both have.

use std::fmt;

use uuid::Uuid;

use crate::mapping::{FromValue, Kind, SqlValue, Value, ValueError};
use crate::{Call, Model};

/// A version of a record. Every write and clear gives a new one, and none ever comes back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Etag(Uuid);

impl fmt::Display for Etag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

impl Etag {
    /// Stands for none: no write draws it.
    pub(crate) const NIL: Self = Self(Uuid::nil());

    pub(crate) fn fresh() -> Self {
        Self(Uuid::new_v4())
    }
}

/// An etag as a column, which users have no need to map.
#[derive(Clone, Copy)]
pub(crate) struct Stored(pub Etag);

impl SqlValue for Stored {
    const KIND: Kind = Kind::of(argentsea_catalog::Family::Uuid);

    fn to_value(&self) -> Value<'_> {
        Value::Uuid(self.0.0.into_bytes())
    }
}

impl FromValue<'_> for Stored {
    fn from_value(value: Value<'_>) -> Result<Self, ValueError> {
        match value {
            Value::Uuid(bytes) => Ok(Self(Etag(Uuid::from_bytes(bytes)))),
            _ => Err(value.unexpected()),
        }
    }
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "rdr.orleans_etag_read_v1"),
    sqlserver(routine = "rdr.OrleansEtagReadV1"),
    returns = EtagRow
)]
pub(super) struct ReadEtag<'a> {
    pub state_name: &'a str,
    pub grain_key: &'a str,
}

#[derive(Default, Model)]
pub(super) struct EtagRow {
    pub etag: Option<Stored>,
    pub cleared: Option<bool>,
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "wtr.orleans_etag_claim_v1"),
    sqlserver(routine = "wtr.OrleansEtagClaimV1")
)]
pub(super) struct ClaimEtag<'a> {
    pub state_name: &'a str,
    pub grain_key: &'a str,
    pub expected_etag: Option<Stored>,
    pub new_etag: Stored,
    pub clearing: bool,
}
