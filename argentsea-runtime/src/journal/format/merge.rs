//! Carries the unknown parts of a stored value over to the value that replaces it.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet, VecDeque};

use super::command::decode;
use super::edits::Edit;
use super::parts::{EncodedMember, Parts, join_items, join_members};
use super::unknown::{Place, Prober, Unwritten, only_in};

pub(super) struct Merger<'a> {
    prober: Prober<'a>,
    /// Whether unknown parts go with what is removed or overwritten, and wherever they are in doubt.
    drops: bool,
    pub edits: Vec<Edit>,
}

impl<'a> Merger<'a> {
    pub fn new(prober: Prober<'a>, drops: bool) -> Self {
        let edits = Vec::new();
        Self {
            prober,
            drops,
            edits,
        }
    }

    /// `new` with what `stored` has beyond `known`, or nothing if some of that would be lost.
    pub fn merge(
        &mut self,
        place: Place,
        stored: &'a [u8],
        known: &[u8],
        new: &'a [u8],
    ) -> Option<Cow<'a, [u8]>> {
        if !self.prober.has_unknown(place, stored, known) {
            return Some(new.into());
        }
        if known == new {
            return Some(stored.into());
        }
        let format = self.prober.format;
        let parts = |bytes| Parts::of(format, bytes);
        let merged = match (parts(stored), Parts::of(format, known), parts(new)) {
            (Parts::Members(stored), Parts::Members(known), Parts::Members(new)) => {
                self.members(place, &stored, &known, &new)
            }
            (Parts::Items(stored), Parts::Items(known), Parts::Items(new)) => {
                self.items(place, &stored, &known, &new)
            }
            _ => None,
        };
        let Some(merged) = merged.filter(|merged| merged != new) else {
            return self.drops.then(|| new.into());
        };
        self.edits.push(Edit::new(place, [known, new, &merged]));
        Some(merged.into())
    }

    fn members(
        &mut self,
        place: Place,
        stored: &[EncodedMember<'a>],
        known: &[EncodedMember<'_>],
        new: &[EncodedMember<'a>],
    ) -> Option<Vec<u8>> {
        let in_stored: HashMap<_, _> = stored.iter().copied().collect();
        let in_known: HashMap<_, _> = known.iter().copied().collect();
        let in_new: HashMap<_, _> = new.iter().copied().collect();
        let mut merged = Vec::new();
        for &(key, new) in new {
            merged.push(match (in_stored.get(key), in_known.get(key)) {
                (Some(stored), Some(known)) => {
                    (key, self.merge(place.then(key), stored, known, new)?)
                }
                _ => (key, new.into()),
            });
        }
        let (prober, drops) = (&mut self.prober, self.drops);
        let mut removed = known.iter().filter(|(key, _)| !in_new.contains_key(key));
        let had_unknown = |&(key, known): &EncodedMember<'_>| {
            (in_stored.get(key)).is_some_and(|it| prober.has_unknown(place.then(key), it, known))
        };
        if !drops && removed.any(had_unknown) {
            return None;
        }
        let renamed = only_in(known, stored);
        for &(key, value) in stored.iter().filter(|(key, _)| !in_known.contains_key(key)) {
            match prober.unwritten(place, (key, value), &renamed) {
                Unwritten::Ignored if !in_new.contains_key(key) => merged.push((key, value.into())),
                Unwritten::Ignored | Unwritten::PartlyRead if !drops => return None,
                _ => {}
            }
        }

        // An internally tagged enum starts with its tag. One variant's members do not suit another.
        if let (Some(&(key, tag)), Some(&(new_key, new_tag))) = (known.first(), new.first())
            && merged.len() > new.len()
            && key == new_key
            && tag != new_tag
            && decode::<String>(prober.format, tag).is_ok()
        {
            let has_same_keys = known.len() == new.len() && only_in(new, known).is_empty();
            if !has_same_keys || in_stored.get(key).is_some_and(|&stored| stored != tag) {
                return None;
            }
        }
        Some(join_members(prober.format, &merged))
    }

    /// An item has no identity but its value. So one with unknown parts can move within its list, but
    /// cannot change: that looks the same as its replacement by another.
    fn items(
        &mut self,
        place: Place,
        stored: &[&'a [u8]],
        known: &[&[u8]],
        new: &[&'a [u8]],
    ) -> Option<Vec<u8>> {
        if stored.len() != known.len() {
            return None;
        }
        let mut unclaimed: HashMap<&[u8], (bool, VecDeque<usize>)> = HashMap::new();
        for (index, item) in known.iter().enumerate() {
            unclaimed.entry(item).or_default().1.push_back(index);
        }
        let (prober, drops) = (&mut self.prober, self.drops);
        let mut is_lossy = |index: usize| {
            prober.has_unknown(place.item(index, known.len()), stored[index], known[index])
        };
        let mut merged = Vec::new();
        for &item in new {
            let claim = unclaimed.get_mut(item).and_then(|(has_lossy, twins)| {
                let index = twins.pop_front()?;
                let is_kept = is_lossy(index);
                *has_lossy |= is_kept;
                Some(if is_kept { stored[index] } else { item })
            });
            merged.push(claim.unwrap_or(item));
        }
        let remaining: HashSet<_> = new.iter().copied().collect();
        for (item, (has_lossy, removed)) in unclaimed.iter().filter(|(_, it)| !it.1.is_empty()) {
            // Of several that look the same, it is unclear which was removed.
            let has_twin = remaining.contains(item);
            if *has_lossy || ((!drops || has_twin) && removed.iter().any(|&it| is_lossy(it))) {
                return None;
            }
        }
        let mut out = Vec::new();
        join_items(prober.format, &merged, &mut out);
        Some(out)
    }
}
