//! Finds the `other` variants that may have been copied over one another.
//!
//! A variant with no field is the same whatever it was read from, so such a copy changes nothing
//! that a write can see.

use std::collections::HashMap;

use super::align::Alignment;
use crate::mapping::Fallback;
use crate::storage::snapshot::Snapshot;
use crate::storage::snapshot::tree::TreeNode;

/// A slot whose variant this process has read from different values, in any records.
pub(super) fn in_columns(fallbacks: &[Option<&Fallback>]) -> Option<usize> {
    (fallbacks.iter()).position(|it| it.is_some_and(Fallback::stands_for_several))
}

/// A slot in which the variant would be stored as itself, though it may stand for an unknown value.
pub(super) fn under_own_name(fallbacks: &[Option<&Fallback>], merged: &Snapshot) -> Option<usize> {
    (fallbacks.iter().zip(merged.cells())).position(|(fallback, cell)| {
        let own = fallback.map(|it| TreeNode::sql(it.own_value()).hash);
        own.is_some_and(|own| cell.values().any(|it| TreeNode::sql(it).hash == own))
    })
}

/// A slot that still has a `#[serde(other)]` variant which the record's JSON has for different strings.
pub(super) fn in_json(aligned: &Alignment<'_, '_>, new: &TreeNode<'_>) -> Option<usize> {
    // By the hash of a stand-in: that of its first stored string, and whether another differs.
    let mut stand_ins = HashMap::new();
    visit(aligned, &mut |node, stored| {
        if node.is_stand_in {
            stand_ins.insert(node.understood.hash, (stored, false));
        }
    });
    visit(aligned, &mut |node, stored| {
        if let Some((first, differs)) = stand_ins.get_mut(&node.understood.hash) {
            *differs |= *first != stored;
        }
    });
    stand_ins.retain(|_, (_, differs)| *differs);
    (!stand_ins.is_empty()).then(|| slot_of(new, None, &|hash| stand_ins.contains_key(&hash)))?
}

/// Visits each stored node, with the hash of what is stored.
fn visit(aligned: &Alignment<'_, '_>, each: &mut impl FnMut(&Alignment<'_, '_>, u64)) {
    if let Some(stored) = aligned.stored.filter(|it| it.is_json()) {
        each(aligned, stored.hash);
    }
    aligned.parts.iter().for_each(|part| visit(part, each));
}

fn slot_of(
    node: &TreeNode<'_>,
    slot: Option<usize>,
    is_wanted: &dyn Fn(u64) -> bool,
) -> Option<usize> {
    let slot = node.slot.or(slot);
    match is_wanted(node.hash) {
        true => slot,
        false => node.parts().find_map(|part| slot_of(part, slot, is_wanted)),
    }
}
