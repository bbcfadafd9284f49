//! A field's `fill`. This is a stored format.

use argentsea_catalog::{Condition, Operand};
use serde::{Deserialize, Serialize};

/// What a column holds in rows that were written without it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FillRule {
    /// As the attribute has it.
    pub text: String,
    /// Absent if no row has ever lacked the column, or once a type that it relies on has changed.
    pub formula: Option<Formula>,
}

/// A value that is computed from one row, whose columns are given by their ids.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Formula {
    Null,
    /// A column, a constant or exact arithmetic.
    Operand(Operand),
    /// `||`.
    Joined(Vec<Formula>),
    /// `lower`, `upper` or `trim`.
    Text(String, Box<Formula>),
    Coalesce(Vec<Formula>),
    Case(Vec<(Condition, Formula)>, Box<Formula>),
}

impl Formula {
    /// The columns that it names.
    pub fn columns(&self) -> Vec<u32> {
        match self {
            Self::Null => Vec::new(),
            Self::Operand(operand) => operand.columns(),
            Self::Joined(all) | Self::Coalesce(all) => all.iter().flat_map(Self::columns).collect(),
            Self::Text(_, inner) => inner.columns(),
            Self::Case(arms, otherwise) => {
                let arms = arms.iter();
                let arms = arms.flat_map(|(test, value)| [test.columns(), value.columns()]);
                arms.flatten().chain(otherwise.columns()).collect()
            }
        }
    }
}
