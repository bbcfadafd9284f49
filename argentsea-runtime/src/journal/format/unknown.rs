//! Finds what a type does not read of a stored value: members that it has no field for, and
//! variants that it reads as `#[serde(other)]`.
//!
//! Serde does not report these, least of all inside flattened, tagged and untagged types. So the
//! *stored* bytes are compared with the *known* ones, which are the decoded value encoded again.
//! They also differ where the type has an alias, converts a value or leaves out a default. A probe
//! tells the cases apart: a part is unknown if nonsense in its place is read as the same value.

use std::collections::{HashMap, HashSet};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Format;
use super::command::decode;
use super::parts::{EncodedMember, Parts};
use crate::base::value_hash::fingerprint;

/// Each probe decodes the whole value, so their number is bounded. Later parts count as unknown.
const MIN_PROBES: usize = 16;
const PROBED_BYTES: usize = 1 << 20;

/// A longer array is no tuple, so its items have one type.
const MAX_TUPLE: usize = 16;

/// Where a part is in its value. Parts at one place have one type, and share their probes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(super) struct Place(u64);

impl Place {
    pub fn then(self, step: impl Hash) -> Self {
        Self(BuildHasherDefault::<DefaultHasher>::new().hash_one((self.0, step)))
    }

    pub fn item(self, index: usize, count: usize) -> Self {
        self.then((count <= MAX_TUPLE).then_some(index))
    }
}

/// What a type makes of a stored member that it does not write.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Unwritten {
    /// The type reads the whole member, by an alias or as a default.
    Known,
    /// The type skips the member.
    Ignored,
    /// The type reads the member under another key, and loses the key or a part of the value.
    PartlyRead,
}

/// Probes the parts of one stored value, and caches the results.
pub(super) struct Prober<'a> {
    pub format: Format,
    whole: &'a [u8],
    read: fn(Format, &[u8]) -> Option<u64>,
    /// The fingerprint of the value, unless a default makes it differ from one read to the next.
    value: Option<Option<u64>>,
    probes_left: usize,
    probed: HashMap<Place, bool>,
}

impl<'a> Prober<'a> {
    pub fn new<T: Serialize + DeserializeOwned>(format: Format, whole: &'a [u8]) -> Self {
        Self {
            format,
            whole,
            read: |format, bytes| fingerprint(&decode::<T>(format, bytes).ok()?).ok(),
            value: None,
            probes_left: MIN_PROBES + PROBED_BYTES / whole.len().max(1),
            probed: HashMap::new(),
        }
    }

    /// Whether writing `known` in place of `stored`, a slice of the whole, would lose something.
    pub fn has_unknown(&mut self, place: Place, stored: &'a [u8], known: &[u8]) -> bool {
        if stored == known {
            return false;
        }
        let format = self.format;
        match (Parts::of(format, stored), Parts::of(format, known)) {
            (Parts::Members(stored), Parts::Members(known)) => {
                let renamed = only_in(&known, &stored);
                let known: HashMap<_, _> = known.into_iter().collect();
                stored.iter().any(|&(key, value)| match known.get(key) {
                    Some(known) => self.has_unknown(place.then(key), value, known),
                    None => self.unwritten(place, (key, value), &renamed) != Unwritten::Known,
                })
            }
            (Parts::Items(stored), Parts::Items(known)) => {
                self.items_have_unknown(place, &stored, &known)
            }
            _ => self.is_any_value(place, stored, known),
        }
    }

    /// A set may write its items in another order, and merges those that it cannot tell apart.
    fn items_have_unknown(&mut self, place: Place, stored: &[&'a [u8]], known: &[&[u8]]) -> bool {
        let (in_stored, in_known): (HashSet<_>, HashSet<_>) =
            (stored.iter().collect(), known.iter().collect());
        let mut rewritten = known.iter().filter(|item| !in_stored.contains(item));
        let mut differing = (stored.iter().enumerate()).filter(|(_, it)| !in_known.contains(it));
        differing.any(|(index, item)| {
            let next = rewritten.next();
            match next.or(known.get(index).filter(|_| known.len() == stored.len())) {
                Some(known) => self.has_unknown(place.item(index, stored.len()), item, known),
                None => true,
            }
        })
    }

    /// `renamed` are the known members that are not stored, of which it may be one by an alias.
    pub fn unwritten(
        &mut self,
        place: Place,
        (key, value): EncodedMember<'a>,
        renamed: &[&[u8]],
    ) -> Unwritten {
        let (place, text) = (place.then(key), self.nonsense_text());
        if self.reads_the_same(place.then(0), &[(value, text)]) {
            return Unwritten::Ignored;
        }
        // A struct skips a strange key with any value. A map with an `other` key reads the value.
        let is_any_key = self.reads_the_same(place.then(1), &[(key, text)])
            && !self.reads_the_same(place.then(2), &[(key, text), (value, text)]);
        let mut alike = renamed.iter().filter(|known| {
            let kind = |bytes| std::mem::discriminant(&Parts::of(self.format, bytes));
            kind(known) == kind(value)
        });
        let partner = alike.next().filter(|_| !renamed.contains(&value));
        match is_any_key || partner.is_some_and(|known| self.has_unknown(place, value, known)) {
            true => Unwritten::PartlyRead,
            false => Unwritten::Known,
        }
    }

    /// Whether the type reads `stored` as it does any value that it does not know.
    fn is_any_value(&mut self, place: Place, stored: &'a [u8], known: &[u8]) -> bool {
        let number = |bytes| decode::<f64>(self.format, bytes).ok();
        let nonsense: &[u8] = match (number(stored), self.format) {
            (None, _) => self.nonsense_text(),
            (same, _) if same == number(known) => return false,
            // These fit every integer type.
            (Some(113.0), Format::JsonLines) => b"109",
            (Some(113.0), Format::Binary) => &[109],
            (Some(_), Format::JsonLines) => b"113",
            (Some(_), Format::Binary) => &[113],
        };
        self.reads_the_same(place.then((known, nonsense)), &[(stored, nonsense)])
    }

    /// Whether any other string in place of `stored` is read as the variant `known` too.
    pub fn is_other_variant(&mut self, place: Place, stored: &'a [u8], known: &[u8]) -> bool {
        let nonsense = self.nonsense_text();
        let probe = place.then((known, nonsense));
        (self.probes_left > 0 || self.probed.contains_key(&probe))
            && self.reads_the_same(probe, &[(stored, nonsense)])
    }

    fn nonsense_text(&self) -> &'static [u8] {
        match self.format {
            Format::JsonLines => br#""?no such?""#,
            Format::Binary => b"\xa9?no such?",
        }
    }

    /// Decodes the whole with each of some slices of it, in their order, replaced.
    fn reads_the_same(&mut self, probe: Place, changes: &[(&[u8], &[u8])]) -> bool {
        if let Some(&answer) = self.probed.get(&probe) {
            return answer;
        }
        let Some(left) = self.probes_left.checked_sub(1) else {
            return true;
        };
        self.probes_left = left;
        let (mut changed, mut copied) = (Vec::with_capacity(self.whole.len()), 0);
        for (part, replacement) in changes {
            let start = part.as_ptr().addr() - self.whole.as_ptr().addr();
            changed.extend_from_slice(&self.whole[copied..start]);
            changed.extend_from_slice(replacement);
            copied = start + part.len();
        }
        changed.extend_from_slice(&self.whole[copied..]);

        let read = |bytes| (self.read)(self.format, bytes);
        let steady = || read(self.whole).filter(|&first| read(self.whole) == Some(first));
        let value = self.value.unwrap_or_else(steady);
        let answer = read(&changed).is_some_and(|read| value.is_none_or(|value| value == read));
        self.value = Some(value);
        self.probed.insert(probe, answer);
        answer
    }
}

/// The values of those of `members` whose keys `others` lack.
pub(super) fn only_in<'a>(
    members: &[EncodedMember<'a>],
    others: &[EncodedMember<'_>],
) -> Vec<&'a [u8]> {
    let keys: HashSet<_> = others.iter().map(|(key, _)| *key).collect();
    let own = members.iter().filter(|(key, _)| !keys.contains(key));
    own.map(|(_, value)| *value).collect()
}
