//! What a finder is asked for.

use std::ops::Bound;

use argentsea_catalog::Scalar;

pub const DEFAULT_LIMIT: usize = 50;
pub const MAX_LIMIT: usize = 1000;

#[derive(Clone)]
pub struct Query {
    /// The finder's.
    pub name: &'static str,
    /// What each of the leading fields equals.
    pub fixed: Vec<Argument>,
    /// The range of the next.
    pub low: Bound<Scalar>,
    pub high: Bound<Scalar>,
    pub is_descending: bool,
    pub limit: usize,
    pub cursor: Option<String>,
}

/// What a field is compared with. It has no values for NULL.
#[derive(Clone, Default)]
pub struct Argument {
    /// That of a `ShardKey`, whose field may have no column for it.
    pub shard: Option<i16>,
    /// An enum with data gives its fields too, of which only the tag counts.
    pub values: Vec<Scalar>,
}

/// Where a finder looks.
#[derive(Clone, Copy, serde::Serialize)]
pub enum Tenants {
    /// In a single database.
    None,
    One(i16),
    All,
}
