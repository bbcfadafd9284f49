//! Whether a record holds the values that were sent, in whatever form its server returns them.

use argentsea_catalog::{Base, Family};

use super::outline::{Column, Outline};
use super::tree::TreeNode;
use super::{Cell, Form, Routines, Snapshot};
use crate::mapping::Value;
use crate::storage::GrainState;

impl<S: GrainState> Routines<'_, S> {
    /// Whether two snapshots of the record have equal values, its own key aside.
    pub fn are_equal(&self, left: &Snapshot, right: &Snapshot) -> bool {
        let outline = Outline::new(S::SHAPE, self.write.inputs, self.lists());
        let (Ok(left), Ok(right)) = (self.sorted(left), self.sorted(right)) else {
            return false;
        };
        let [left, right] = [&left, &right].map(|it| Vec::from_iter(it.cells()));
        let differs = |column: &Column| {
            let (left, right) = (left[column.slot], right[column.slot]);
            let written = self.write.signature.params[column.slot].base;
            let has = |base| written == base || self.read_base(column.slot) == Some(base);
            let text = match column.is_json() || has(Base::Jsonb) {
                true => TextComparison::Json,
                false if has(Base::Char) || has(Base::NChar) => TextComparison::Padded,
                false => TextComparison::Exact,
            };
            !column.is_own_key && !cells_are_equal(column, text, left, right)
        };
        outline.find(&differs).is_none()
    }
}

#[derive(Clone, Copy)]
enum TextComparison {
    Exact,
    Padded,
    Json,
}

fn cells_are_equal(column: &Column, text: TextComparison, left: Cell<'_>, right: Cell<'_>) -> bool {
    // For no children, a read may return NULL in place of an empty array.
    if column.is_child && left.count() == 0 && right.count() == 0 {
        return true;
    }
    if left.form != right.form {
        return false;
    }
    if column.kind.family == Family::Map && left.form != Form::One {
        return entries(left) == entries(right);
    }
    (left.values().zip(right.values())).all(|(left, right)| are_equal(text, left, right))
}

fn entries(map: Cell<'_>) -> Vec<[Option<&str>; 2]> {
    let mut texts = map.values().map(|value| match value {
        Value::Text(text) => Some(text),
        _ => None,
    });
    let mut entries = Vec::from_iter(std::iter::from_fn(|| Some([texts.next()?, texts.next()?])));
    entries.sort_unstable();
    entries
}

fn are_equal(text: TextComparison, left: Value<'_>, right: Value<'_>) -> bool {
    match (left, right) {
        (Value::Text(left), Value::Text(right)) => match text {
            TextComparison::Exact => left == right,
            TextComparison::Padded => left.trim_end_matches(' ') == right.trim_end_matches(' '),
            TextComparison::Json => {
                TreeNode::parse(left, false).is_equivalent(&TreeNode::parse(right, false))
            }
        },
        (Value::Decimal(left), Value::Decimal(right)) => left.normalized() == right.normalized(),
        (Value::Moment(left), Value::Moment(right)) => {
            (left.seconds, left.nanos) == (right.seconds, right.nanos)
        }
        (Value::F32(left), Value::F32(right)) if left == right => true,
        (Value::F64(left), Value::F64(right)) if left == right => true,
        _ => TreeNode::sql(left).hash == TreeNode::sql(right).hash,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::mapping::{Moment, Numeric};

    #[test]
    fn what_a_server_respells_is_equal() {
        let decimal = |coefficient, scale| Value::Decimal(Numeric { coefficient, scale });
        let moment = |nanos, offset| {
            Value::Moment(Moment {
                seconds: 5,
                nanos,
                offset,
            })
        };
        assert!(are_equal(
            TextComparison::Exact,
            decimal(15, 1),
            decimal(1500, 3)
        ));
        assert!(are_equal(
            TextComparison::Exact,
            moment(0, 3600),
            moment(0, 0)
        ));
        assert!(are_equal(
            TextComparison::Exact,
            Value::F64(f64::NAN),
            Value::F64(f64::NAN)
        ));
        assert!(are_equal(
            TextComparison::Padded,
            Value::Text("a"),
            Value::Text("a  ")
        ));
        assert!(are_equal(
            TextComparison::Json,
            Value::Text("[1,2]"),
            Value::Text("[1, 2]")
        ));
        assert!(!are_equal(
            TextComparison::Exact,
            Value::Text("a"),
            Value::Text("a  ")
        ));
        assert!(!are_equal(
            TextComparison::Exact,
            moment(1000, 0),
            moment(0, 0)
        ));
        assert!(!are_equal(
            TextComparison::Exact,
            Value::Null,
            Value::Int(0)
        ));
    }
}
