//! The condition of a `check` or of a partial index. Generated scripts store it.

use std::cmp::Ordering;

use serde::{Deserialize, Serialize};

/// One value that owns its memory.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Scalar {
    /// SQL's NULL.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer.
    Int(i64),
    /// The digits, and how many of them follow the point.
    Decimal(i128, u32),
    /// The bits of an `f32`.
    F32(u32),
    /// The bits of an `f64`.
    F64(u64),
    /// Text.
    Text(String),
    /// Bytes.
    Bytes(Vec<u8>),
    /// A UUID, in reading order.
    Uuid([u8; 16]),
    /// Days since 1970-01-01.
    Date(i32),
    /// Nanoseconds since midnight.
    Time(u64),
    /// Seconds since 1970-01-01T00:00:00Z, and the nanoseconds after those.
    Moment(i64, u32),
}

/// A test of one row, whose columns are given by their ids. It has no `NOT`: that is applied to the
/// tests within.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Condition {
    /// `AND`.
    All(Vec<Condition>),
    /// `OR`.
    Any(Vec<Condition>),
    /// `IS NULL`.
    IsNull(u32),
    /// `IS NOT NULL`.
    IsNotNull(u32),
    /// `IN`.
    In(u32, Vec<Literal>),
    /// A comparison, whose left side is no literal.
    Compare(Operand, Comparison, Operand),
}

/// One side of a comparison.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Operand {
    /// A column.
    Column(u32),
    /// A constant.
    Literal(Literal),
    /// How many characters a column has.
    Length(u32),
    /// An exact sum, difference or product, with its sign.
    Arithmetic(Box<Operand>, char, Box<Operand>),
}

/// A constant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Literal {
    /// As the script's dialect writes it.
    pub sql: String,
    /// What it is.
    pub value: Scalar,
}

/// A comparison's operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
}

impl Comparison {
    /// Whether it holds for two values in this order.
    pub fn holds(self, order: Ordering) -> bool {
        match self {
            Self::Equal => order.is_eq(),
            Self::NotEqual => order.is_ne(),
            Self::Less => order.is_lt(),
            Self::LessOrEqual => order.is_le(),
            Self::Greater => order.is_gt(),
            Self::GreaterOrEqual => order.is_ge(),
        }
    }
}

impl Condition {
    /// The columns that it names, each once, in the order of their first use.
    pub fn columns(&self) -> Vec<u32> {
        let mut found = Vec::new();
        self.each_column(&mut |id| found.extend((!found.contains(&id)).then_some(id)));
        found
    }

    fn each_column(&self, visit: &mut dyn FnMut(u32)) {
        match self {
            Self::All(all) | Self::Any(all) => all.iter().for_each(|it| it.each_column(visit)),
            Self::IsNull(id) | Self::IsNotNull(id) | Self::In(id, _) => visit(*id),
            Self::Compare(left, _, right) => {
                left.each_column(visit);
                right.each_column(visit);
            }
        }
    }
}

impl Operand {
    /// The columns that it names.
    pub fn columns(&self) -> Vec<u32> {
        let mut found = Vec::new();
        self.each_column(&mut |id| found.push(id));
        found
    }

    fn each_column(&self, visit: &mut dyn FnMut(u32)) {
        match self {
            Self::Column(id) | Self::Length(id) => visit(*id),
            Self::Literal(_) => {}
            Self::Arithmetic(left, _, right) => {
                left.each_column(visit);
                right.each_column(visit);
            }
        }
    }
}
