//! The `#[serde(other)]` variants that stand for stored strings in a journal.
//!
//! Such a variant does not show what it was read from. A copy of it would be stored under the
//! variant's own name, and a copy over another would change nothing.

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Weak};

use super::Format;
use super::parts::Parts;
use super::unknown::{Place, Prober};

/// A stored string counts for as long as an entry holds one of these for it.
pub(super) type StandIn = Arc<[u8]>;

/// By a variant's encoded name, the stored strings that are read as it.
#[derive(Default)]
pub(in crate::journal) struct StandIns(HashMap<Box<[u8]>, ByStored>);

type ByStored = HashMap<Box<[u8]>, Weak<[u8]>>;

impl StandIns {
    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What it returns holds the variant's name.
    pub(super) fn note(&mut self, variant: &[u8], stored: &[u8]) -> StandIn {
        let strings = self.0.entry(variant.into()).or_default();
        let held = strings.get(stored).and_then(Weak::upgrade);
        let held = held.unwrap_or_else(|| variant.into());
        strings.insert(stored.into(), Arc::downgrade(&held));
        held
    }

    /// How many strings the variant stands for, up to two.
    pub(super) fn count(&self, variant: &[u8]) -> usize {
        let strings = self.0.get(variant).into_iter().flat_map(HashMap::values);
        strings.filter(|it| it.strong_count() > 0).take(2).count()
    }

    /// Whether `value`, a slice of the prober's whole, has such a variant under its own name.
    pub(super) fn is_named_in<'a>(
        &self,
        prober: &mut Prober<'a>,
        place: Place,
        value: &'a [u8],
    ) -> bool {
        match Parts::of(prober.format, value) {
            Parts::Single => self.count(value) > 0 && prober.is_other_variant(place, value, value),
            Parts::Items(items) => (items.iter().enumerate()).any(|(index, item)| {
                self.is_named_in(prober, place.item(index, items.len()), item)
            }),
            Parts::Members(members) => (members.iter())
                .any(|(key, value)| self.is_named_in(prober, place.then(key), value)),
        }
    }
}

/// Visits each stored string that is read as an `other` variant, after that variant's name.
pub(super) fn find<'a>(
    prober: &mut Prober<'a>,
    place: Place,
    (stored, known): (&'a [u8], &[u8]),
    found: &mut dyn FnMut(&[u8], &[u8]),
) {
    if stored == known {
        return;
    }
    let format = prober.format;
    match (Parts::of(format, stored), Parts::of(format, known)) {
        (Parts::Members(stored), Parts::Members(known)) => {
            let known: HashMap<_, _> = known.into_iter().collect();
            for (key, value) in stored {
                if let Some(known) = known.get(key) {
                    find(prober, place.then(key), (value, known), found);
                }
            }
        }
        (Parts::Items(stored), Parts::Items(known)) => {
            // A set may write its items in another order.
            let in_known: HashSet<_> = known.iter().collect();
            for (index, (item, own)) in stored.iter().zip(&known).enumerate() {
                if !in_known.contains(item) {
                    find(prober, place.item(index, stored.len()), (item, own), found);
                }
            }
        }
        _ if is_name(format, known) && prober.is_other_variant(place, stored, known) => {
            found(known, stored);
        }
        _ => {}
    }
}

/// Times and ids are often respelled, and are not worth a probe.
fn is_name(format: Format, value: &[u8]) -> bool {
    matches!(
        (format, value),
        (Format::JsonLines, [b'"', first, ..]) | (Format::Binary, [0xa1..=0xbf, first, ..] | [0xd9, _, first, ..])
            if first.is_ascii_alphabetic()
    )
}
