//! Tells which element of a changed list is which of those that were loaded.

use std::collections::HashMap;

use super::align::{Alignment, sole};
use super::refusal::Refusal;
use crate::storage::snapshot::tree::{Content, TreeNode, hash};

struct Pairing<'p, 't, 'a> {
    old: &'p [Alignment<'t, 'a>],
    new: &'p [TreeNode<'a>],
    /// For each new element, the old one that it is.
    origins: Vec<Option<usize>>,
    is_taken: Vec<bool>,
}

/// For each new element, the old one that it is, changed or not.
pub(super) fn origins<'a>(
    old: &[Alignment<'_, 'a>],
    new: &[TreeNode<'a>],
) -> Result<Vec<Option<usize>>, Refusal> {
    if new.first().is_some_and(|child| child.key().is_some()) {
        let keys = old.iter().map(|child| child.understood.key());
        let by_key = HashMap::<_, _>::from_iter(keys.zip(0..));
        return Ok(new
            .iter()
            .map(|it| by_key.get(&it.key()).copied())
            .collect());
    }
    let mut pairing = Pairing {
        old,
        new,
        origins: vec![None; new.len()],
        is_taken: vec![false; old.len()],
    };
    let look_alikes = pairing.pair_equal()?;
    pairing.pair_by(|node| node.loose_hash);
    pairing.pair_by(first_value);
    pairing.pair_in_place();

    if let Some(slot) = look_alikes.filter(|_| !pairing.origins.iter().flatten().is_sorted()) {
        return Err(Refusal::InDoubt(slot));
    }
    // A removed element and an added one may be the same element, edited.
    let has_newcomer =
        (0..new.len()).any(|at| pairing.origins[at].is_none() && new[at].is_container());
    let gone = pairing.gone().find(|at| old[*at].has_unread);
    match gone.and_then(|at| old[at].unknown).filter(|_| has_newcomer) {
        Some(slot) => Err(Refusal::InDoubt(slot)),
        None => Ok(pairing.origins),
    }
}

impl Pairing<'_, '_, '_> {
    fn pair(&mut self, old: usize, new: usize) {
        if !self.is_taken[old] && self.origins[new].is_none() {
            (self.is_taken[old], self.origins[new]) = (true, Some(old));
        }
    }

    fn gone(&self) -> impl Iterator<Item = usize> {
        (0..self.old.len()).filter(|at| !self.is_taken[*at])
    }

    /// The indexes of the old and of the new elements that share each key.
    fn classes(
        &self,
        key: fn(&TreeNode<'_>) -> u64,
    ) -> impl Iterator<Item = [Vec<usize>; 2]> + use<> {
        let mut classes = HashMap::<u64, [Vec<usize>; 2]>::new();
        for (at, aligned) in self.old.iter().enumerate() {
            classes.entry(key(aligned.understood)).or_default()[0].push(at);
        }
        for (at, node) in self.new.iter().enumerate() {
            classes.entry(key(node)).or_default()[1].push(at);
        }
        classes.into_values()
    }

    /// Pairs the elements that are unchanged. Gives the slot in which some of them differ only by
    /// what is unknown, if any do: those can be told apart only by their order.
    fn pair_equal(&mut self) -> Result<Option<usize>, Refusal> {
        let mut look_alikes = None;
        for [old, new] in self.classes(|node| node.hash) {
            if old.is_empty() || new.is_empty() {
                continue;
            }
            let stored = |at: &usize| self.old[*at].stored.map(|it| it.hash);
            let unknown = old.iter().find_map(|at| self.old[*at].unknown);
            let mixed = unknown.filter(|_| old.iter().any(|at| stored(at) != stored(&old[0])));
            let stays = Vec::from_iter(
                old.iter()
                    .copied()
                    .filter(|at| new.binary_search(at).is_ok()),
            );
            let is_in_place = stays.len() == old.len().min(new.len());
            let doubt = match new.len() {
                count if count == old.len() => None,
                count if count > old.len() => mixed.or(unknown.filter(|_| !is_in_place)),
                _ => mixed.filter(|_| !is_in_place || self.old.len() != self.new.len()),
            };
            if let Some(slot) = doubt {
                return Err(Refusal::InDoubt(slot));
            }
            look_alikes = look_alikes.or(mixed);
            match is_in_place {
                true => stays.into_iter().for_each(|at| self.pair(at, at)),
                false => (old.into_iter().zip(new)).for_each(|(old, new)| self.pair(old, new)),
            }
        }
        Ok(look_alikes)
    }

    /// Pairs the elements whose key is unique in both lists.
    fn pair_by(&mut self, key: fn(&TreeNode<'_>) -> u64) {
        for [old, new] in self.classes(key) {
            if let ([old], [new]) = (&old[..], &new[..]) {
                self.pair(*old, *new);
            }
        }
    }

    /// If nothing has moved, pairs the remaining elements by position. One that hides something
    /// unknown is paired only if no other remaining one does, and the parts that hide it are
    /// unchanged.
    fn pair_in_place(&mut self) {
        let has_moved = |(at, origin): (usize, &Option<usize>)| origin.is_some_and(|it| it != at);
        if self.old.len() != self.new.len() || self.origins.iter().enumerate().any(has_moved) {
            return;
        }
        let only = sole(self.gone().filter(|at| self.old[*at].unknown.is_some()));
        for at in Vec::from_iter(self.gone()) {
            let (old, new) = (&self.old[at], &self.new[at]);
            if old.unknown.is_none() || only == Some(at) && keeps_unknown_parts(old, new) {
                self.pair(at, at);
            }
        }
    }
}

fn keeps_unknown_parts(old: &Alignment<'_, '_>, new: &TreeNode<'_>) -> bool {
    let is_kept = |(old, new): (&Alignment<'_, '_>, &TreeNode<'_>)| {
        old.unknown.is_none() || old.understood.hash == new.hash
    };
    matches!(new.content, Content::Object(_))
        && old.extras.is_empty()
        && old.parts.len() == new.parts().count()
        && old.parts.iter().zip(new.parts()).all(is_kept)
}

/// An element's first value, which is where a struct has its id if it has one.
pub(super) fn first_value(node: &TreeNode<'_>) -> u64 {
    match &node.content {
        Content::Object(members) => {
            hash(members.first().map(|it| (&it.name, first_value(&it.value))))
        }
        Content::Array(elements) => hash(elements.first().map(first_value)),
        Content::Sql(_) | Content::Atom => node.hash,
    }
}
