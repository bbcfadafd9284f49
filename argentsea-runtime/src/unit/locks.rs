//! The locks that a unit takes before its first change.
//!
//! Its changes run in the order in which they were added, which foreign keys may need. Two units
//! that add the same records in different orders would then deadlock. So each first takes a named
//! lock for each record, in one fixed order.

use std::collections::BTreeSet;

use twox_hash::XxHash32;

use super::Record;

/// PostgreSQL has room for about 64 locks a connection. A unit with more records takes one lock
/// that keeps out the others.
const MOST_LOCKS: usize = 32;

#[derive(Debug, Default, PartialEq)]
pub(super) struct Locks {
    /// Eight hexadecimal digits for each, in order. All releases must agree on them.
    pub names: String,
    pub is_exclusive: bool,
}

impl Locks {
    pub fn of<'r>(records: impl Iterator<Item = Record<'r>>) -> Self {
        let hash = |Record { table, key }| {
            XxHash32::oneshot(XxHash32::oneshot(0, table.as_bytes()), key.as_bytes())
        };
        let hashes = BTreeSet::from_iter(records.map(hash));
        match hashes.len() {
            // A unit that holds one record waits for no other.
            0 | 1 => Self::default(),
            ..=MOST_LOCKS => Self {
                names: hashes.iter().map(|hash| format!("{hash:08x}")).collect(),
                is_exclusive: false,
            },
            _ => Self {
                names: String::new(),
                is_exclusive: true,
            },
        }
    }
}

#[test]
fn locks_do_not_depend_on_order_and_are_few() {
    let of = |keys: &[String]| Locks::of(keys.iter().map(|key| Record { table: "t", key }));
    let mut keys = Vec::from_iter((0..=MOST_LOCKS).map(|it| it.to_string()));
    assert!(of(&keys).is_exclusive);
    keys.pop();
    let forwards = of(&keys);
    keys.reverse();
    assert_eq!(forwards, of(&keys));
    assert_eq!(forwards.names.len(), 8 * MOST_LOCKS);
    assert_eq!(of(&keys[..1]), Locks::default());
}
