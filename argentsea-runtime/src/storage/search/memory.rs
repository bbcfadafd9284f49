//! A finder in memory, which looks at every record.

use std::cmp::Ordering;
use std::ops::Bound;

use argentsea_catalog::Scalar;

use super::cursor::Position;
use super::resolved::Search;
use crate::mapping::Plan;
use crate::storage::GrainState;
use crate::storage::rules::rows::{Rows, key_of};
use crate::storage::rules::scalar::{canonical, compare, compare_all};
use crate::storage::snapshot::Columns;

/// The records of a page, in order. Each comes with a `T` of the caller's.
pub fn find<'r, S: GrainState, T>(
    search: &Search<S>,
    (read, shard): (&Plan, Option<i16>),
    records: impl Iterator<Item = (T, &'r Columns)>,
) -> Vec<(Position, T, &'r Columns)> {
    let (dialect, finder) = (search.dialect, search.finder);
    let folded = |value: &Scalar| canonical(value.clone(), finder.ignore_case);
    let order =
        |one: &[Scalar], other: &[Scalar]| search.directed(compare_all(dialect, one, other));
    let fixed = Vec::from_iter(search.fixed.iter().map(folded));
    let [low, high] = [&search.low, &search.high].map(|bound| bound.as_ref().map(folded));
    let is_within =
        |value: Option<&Scalar>, bound: &Bound<Scalar>, side: Ordering| match (value, bound) {
            (_, Bound::Unbounded) => true,
            (None | Some(Scalar::Null), _) => false,
            (Some(value), Bound::Included(bound)) => {
                compare(dialect, value, bound) != side.reverse()
            }
            (Some(value), Bound::Excluded(bound)) => compare(dialect, value, bound) == side,
        };
    let is_wanted = |terms: &Vec<Scalar>| {
        order(terms, &fixed).is_eq()
            && is_within(terms.get(fixed.len()), &low, Ordering::Greater)
            && is_within(terms.get(fixed.len()), &high, Ordering::Less)
    };
    let mut start = search.start(shard);
    start.values[..fixed.len()].clone_from_slice(&fixed);

    let mut found = Vec::new();
    for (own, record) in records {
        let condition = finder.condition.as_ref();
        let rows = Rows::of(record, (search.rules, dialect), &search.terms, condition);
        let entries = rows.entries(&search.terms, finder.ignore_case, condition);
        let Some(terms) = entries
            .filter(is_wanted)
            .min_by(|one, other| order(one, other))
        else {
            continue;
        };
        let key = key_of(record, read);
        let place = order(&[&terms[..], &key].concat(), &start.values);
        if place.is_gt() || (place.is_eq() && start.is_included) {
            found.push((Position { terms, shard, key }, own, record));
        }
    }
    found.sort_by(|(one, ..), (other, ..)| {
        order(&one.terms, &other.terms).then(order(&one.key, &other.key))
    });
    found.truncate(search.size);
    found
}
