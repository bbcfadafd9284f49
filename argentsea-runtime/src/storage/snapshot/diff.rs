//! Tells which child of a state is which stored one, and what has become of each.

use argentsea_catalog::{ORDINAL_STEP, RowChange};

use super::ordinals;
use super::rows::Rows;

/// What has become of one list.
pub(super) struct Diff {
    /// For each child, the stored one that it is.
    pub origins: Vec<Option<usize>>,
    pub changes: Vec<RowChange>,
    /// Each child's ordinal, or 0 in a map or a set.
    pub ordinals: Vec<i32>,
    /// The stored children that are gone though their parent stays, each with that parent's index.
    pub removed: Vec<(usize, usize)>,
}

impl Diff {
    /// `parents` has the origins of the outer list. Gives nothing if two children have one key.
    pub fn new(
        (old, old_ordinals): (&Rows<'_, '_>, &[i32]),
        new: &Rows<'_, '_>,
        parents: &[Option<usize>],
    ) -> Option<Self> {
        let list = new.list;
        let is_same = |slot: &usize| old.cells.all(*slot) == new.cells.all(*slot);
        let is_in_place = old.count == new.count
            && list.parent_row.iter().chain(&list.key).all(is_same)
            && (parents.iter().enumerate()).all(|(at, origin)| *origin == Some(at));
        if is_in_place {
            let mut changes = vec![RowChange::Unchanged; new.count];
            for slot in list.values.iter().filter(|slot| !is_same(slot)) {
                (new.cells)
                    .each_difference(old.cells, *slot, |row| changes[row] = RowChange::Edited);
            }
            return Some(Self {
                origins: (0..new.count).map(Some).collect(),
                changes,
                ordinals: old_ordinals.to_vec(),
                removed: Vec::new(),
            });
        }

        let (origins, removed) = pair(old, new, parents)?;
        let ordinals = number(new, |row| old_ordinals.get(origins[row]?).copied());
        let change = |(origin, ordinal): (&Option<usize>, &i32)| match origin {
            None => RowChange::Added,
            Some(origin) if old_ordinals.get(*origin) != Some(ordinal) => RowChange::Edited,
            Some(_) => RowChange::Unchanged,
        };
        let mut changes = Vec::from_iter(origins.iter().zip(&ordinals).map(change));
        for &slot in &list.values {
            for (row, (origin, change)) in origins.iter().zip(&mut changes).enumerate() {
                if origin.is_some_and(|it| old.cells.get(slot, it) != new.cells.get(slot, row)) {
                    *change = RowChange::Edited;
                }
            }
        }
        Some(Self {
            origins,
            changes,
            ordinals,
            removed,
        })
    }
}

type Pairs = (Vec<Option<usize>>, Vec<(usize, usize)>);

/// The origins and the removed children, by key or else by place.
fn pair(old: &Rows<'_, '_>, new: &Rows<'_, '_>, parents: &[Option<usize>]) -> Option<Pairs> {
    let by_identity = match new.list.key.is_empty() {
        true => None,
        false => Some(new.by_identity()?),
    };
    let (mut origins, mut removed) = (vec![None; new.count], Vec::new());
    for (parent, origin) in parents.iter().enumerate() {
        let mut in_turn = new.children_of(parent);
        for stored in origin.map_or(0..0, |origin| old.children_of(origin)) {
            let row = match &by_identity {
                Some(rows) => rows.get(&old.identity(parent, stored)).copied(),
                None => in_turn.next(),
            };
            match row {
                Some(row) => origins[row] = Some(stored),
                None => removed.push((parent, stored)),
            }
        }
    }
    Some((origins, removed))
}

fn number(rows: &Rows<'_, '_>, stored: impl Fn(usize) -> Option<i32>) -> Vec<i32> {
    let mut all = Vec::with_capacity(rows.count);
    for (_, children) in rows.families() {
        match (rows.list.is_ordered, rows.list.key.is_empty()) {
            (false, _) => all.extend(children.map(|_| 0)),
            (true, false) => all.extend(ordinals::place(&Vec::from_iter(children.map(&stored)))),
            (true, true) => all.extend(children.scan(0_i32, |last, row| {
                *last = stored(row).unwrap_or(last.saturating_add(1));
                Some(*last)
            })),
        }
    }
    all
}

/// The ordinals that a routine gives a list which is sent whole.
pub(super) fn whole_ordinals(rows: &Rows<'_, '_>) -> impl Iterator<Item = i32> {
    let step = match (rows.list.is_ordered, rows.list.key.is_empty()) {
        (false, _) => 0,
        (true, false) => ORDINAL_STEP,
        (true, true) => 1,
    };
    let places = rows
        .families()
        .flat_map(|(_, children)| 1..=children.len() as i64);
    places.map(move |place| i32::try_from(place * step).unwrap_or(i32::MAX))
}
