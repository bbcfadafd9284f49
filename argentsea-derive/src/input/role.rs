//! How a field is stored.

use super::by_dialect::ByDialect;

pub enum Role {
    Value,
    ShardKey { shard_column: bool },
    Flatten,
    Children { prefixes: ByDialect<String> },
    Skipped,
}

impl Role {
    /// The role's name in messages, and the attributes that it allows.
    pub fn vocabulary(&self) -> (&'static str, &'static str) {
        match self {
            Self::Value => (
                "a plain field",
                "key ignore_case rename skip len precision scale sql_type truncate fill default was references",
            ),
            Self::ShardKey { .. } => (
                "a `ShardKey`",
                "key primary shard ignore_case len precision scale sql_type was references",
            ),
            Self::Flatten => ("`flatten`", "flatten prefix default was"),
            Self::Children { .. } => (
                "`children`",
                "children rename prefix key_len len precision scale sql_type truncate default was references",
            ),
            Self::Skipped => ("`skip`", "skip"),
        }
    }
}
