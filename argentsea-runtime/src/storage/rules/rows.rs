//! A record in memory as the rows of one of its tables, and the conditions that they meet.

use argentsea_catalog::{Condition, Dialect, Operand, Rules, Scalar};

use super::scalar::{canonical, compare, exact, owned, rescaled};
use crate::mapping::Plan;
use crate::storage::snapshot::Columns;

/// Some columns of one of a record's tables.
pub struct Rows {
    dialect: Dialect,
    /// By id: a value for each child, or one for all.
    columns: Vec<(u32, bool, Vec<Scalar>)>,
    pub count: usize,
}

/// The values of the record's key, which are what its generated read takes.
pub fn key_of(record: &Columns, read: &Plan) -> Vec<Scalar> {
    let params = read.signature.params.iter();
    params.map(|slot| owned(record.value(slot.hash))).collect()
}

impl Rows {
    /// With these columns, and those of the condition.
    pub fn of(
        record: &Columns,
        (rules, dialect): (&Rules, Dialect),
        ids: &[u32],
        condition: Option<&Condition>,
    ) -> Self {
        let tested = condition.map(Condition::columns).unwrap_or_default();
        let (mut columns, mut count) = (Vec::new(), 1);
        for column in ids.iter().chain(&tested).filter_map(|id| rules.column(*id)) {
            let values = match column.is_listed {
                true => Vec::from_iter(record.values(column.hash).map(owned)),
                false => vec![owned(record.value(column.hash))],
            };
            if column.is_listed {
                count = values.len();
            }
            columns.push((column.id, column.is_listed, values));
        }
        Self {
            dialect,
            columns,
            count,
        }
    }

    fn value(&self, id: u32, row: usize) -> &Scalar {
        let column = self.columns.iter().find(|(own, ..)| *own == id);
        let value =
            column.and_then(|(_, is_listed, all)| all.get(if *is_listed { row } else { 0 }));
        value.unwrap_or(&Scalar::Null)
    }

    /// What an index on these columns has of each row that meets the condition.
    pub fn entries(
        &self,
        ids: &[u32],
        ignore_case: bool,
        condition: Option<&Condition>,
    ) -> impl Iterator<Item = Vec<Scalar>> {
        let rows = (0..self.count)
            .filter(move |row| condition.is_none_or(|it| self.meets(it, *row, false)));
        rows.map(move |row| {
            let values = ids.iter().map(|id| self.value(*id, row).clone());
            values.map(|value| canonical(value, ignore_case)).collect()
        })
    }

    /// A comparison with NULL counts as `unknown`. That is enough, as a condition has no `NOT`.
    pub fn meets(&self, condition: &Condition, row: usize, unknown: bool) -> bool {
        let order = |one: &Scalar, other: &Scalar| {
            let is_known = *one != Scalar::Null && *other != Scalar::Null;
            is_known.then(|| compare(self.dialect, one, other))
        };
        match condition {
            Condition::All(all) => all.iter().all(|it| self.meets(it, row, unknown)),
            Condition::Any(any) => any.iter().any(|it| self.meets(it, row, unknown)),
            Condition::IsNull(id) => *self.value(*id, row) == Scalar::Null,
            Condition::IsNotNull(id) => *self.value(*id, row) != Scalar::Null,
            Condition::In(id, literals) => literals.iter().any(|literal| {
                order(self.value(*id, row), &literal.value).map_or(unknown, |it| it.is_eq())
            }),
            Condition::Compare(left, comparison, right) => {
                let order = order(&self.operand(left, row), &self.operand(right, row));
                order.map_or(unknown, |order| comparison.holds(order))
            }
        }
    }

    fn operand(&self, operand: &Operand, row: usize) -> Scalar {
        match operand {
            Operand::Column(id) => self.value(*id, row).clone(),
            Operand::Literal(literal) => literal.value.clone(),
            Operand::Length(id) => match self.value(*id, row) {
                Scalar::Text(text) => Scalar::Int(text.chars().count() as i64),
                _ => Scalar::Null,
            },
            Operand::Arithmetic(left, sign, right) => {
                let (left, right) = (self.operand(left, row), self.operand(right, row));
                calculate(&left, *sign, &right).unwrap_or(Scalar::Null)
            }
        }
    }
}

/// A result of over 38 digits is unknown.
fn calculate(left: &Scalar, sign: char, right: &Scalar) -> Option<Scalar> {
    let (left, right) = (exact(left)?, exact(right)?);
    if sign == '*' {
        return Some(Scalar::Decimal(
            left.0.checked_mul(right.0)?,
            left.1 + right.1,
        ));
    }
    let scale = left.1.max(right.1);
    let (left, right) = (rescaled(left, scale)?, rescaled(right, scale)?);
    let digits = match sign {
        '+' => left.checked_add(right),
        _ => left.checked_sub(right),
    };
    Some(Scalar::Decimal(digits?, scale))
}
