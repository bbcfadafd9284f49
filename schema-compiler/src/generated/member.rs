//! How the JSON that older versions know maps to the rows that now hold it. This is a stored format.

use serde::{Deserialize, Serialize};

/// One place in a JSON document. Columns and tables are given by their ids.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Member {
    Value(MemberValue),
    /// A child, or a model within one.
    Object {
        members: Vec<(String, Member)>,
        is_optional: bool,
    },
    List {
        table: u32,
        element: Box<Member>,
        may_be_missing: bool,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct MemberValue {
    pub column: u32,
    /// For an enum, each variant's name in JSON, and what is stored for it as a SQL literal.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub variants: Vec<(String, String)>,
    /// Whether a decimal is written as a number rather than as a string.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_number: bool,
    /// Whether a time may lose the digits that its column does not keep.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub truncates: bool,
}

impl Member {
    /// The columns of the row that it is in, without those of its lists.
    pub fn columns(&self) -> Vec<u32> {
        match self {
            Self::Value(value) => vec![value.column],
            Self::Object { members, .. } => members.iter().flat_map(|it| it.1.columns()).collect(),
            Self::List { .. } => Vec::new(),
        }
    }
}
