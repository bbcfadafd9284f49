//! Which silo fires which reminders.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use twox_hash::XxHash32;

use crate::GrainId;
use crate::membership::{SiloAddress, Snapshot};

/// Silos of different releases must agree on this, and on how points are placed.
const POINTS_PER_SILO: u32 = 30;

/// A consistent-hash ring. Each silo has 30 points, and owns the hashes that lead up to them, so
/// only a joining or leaving silo's share changes hands.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ring(BTreeMap<u32, SiloAddress>);

impl Ring {
    /// The ring of these silos, in whatever order they come.
    pub fn new(silos: impl IntoIterator<Item = SiloAddress>) -> Self {
        let mut points = BTreeMap::new();
        for silo in silos {
            for index in 0..POINTS_PER_SILO {
                let point = XxHash32::oneshot(0, format!("{silo}#{index}").as_bytes());
                let owner = points.entry(point).or_insert(silo);
                *owner = silo.min(*owner);
            }
        }
        Self(points)
    }

    /// The ring of a table's active silos.
    pub fn of(table: &Snapshot) -> Self {
        Self::new(table.active().map(|entry| entry.address))
    }

    /// The silo that fires a grain's reminders, unless the ring is empty.
    pub fn owner(&self, grain: &GrainId) -> Option<SiloAddress> {
        let mut onward = self.0.range(grain.stable_hash()..).chain(&self.0);
        onward.next().map(|(_, silo)| *silo)
    }

    /// A silo's ranges, as [`ReminderTable::read_range`](super::ReminderTable::read_range) takes them.
    pub fn ranges(&self, silo: SiloAddress) -> Vec<(u32, u32)> {
        let previous = self.0.keys().next_back().into_iter().chain(self.0.keys());
        (previous.zip(&self.0))
            .filter(|(_, (_, owner))| **owner == silo)
            .map(|(begin, (end, _))| (*begin, *end))
            .collect()
    }
}

/// A set of hashes, as ranges that ascend and neither wrap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Hashes(Vec<RangeInclusive<u32>>);

impl Hashes {
    /// From ranges that leave out their beginning, may wrap, and do not overlap.
    pub fn of(ranges: impl IntoIterator<Item = (u32, u32)>) -> Self {
        let mut plain = Vec::new();
        for (begin, end) in ranges {
            if begin < end {
                plain.push(begin + 1..=end);
            } else {
                plain.push(0..=end);
                plain.extend(begin.checked_add(1).map(|low| low..=u32::MAX));
            }
        }
        plain.sort_by_key(|range| *range.start());
        plain.dedup_by(|next, previous| {
            let touches = previous.end().checked_add(1) == Some(*next.start());
            if touches {
                *previous = *previous.start()..=*next.end();
            }
            touches
        });
        Self(plain)
    }

    pub fn ranges(&self) -> &[RangeInclusive<u32>] {
        &self.0
    }

    pub fn holds(&self, grain: &GrainId) -> bool {
        let hash = grain.stable_hash();
        let index = self.0.partition_point(|range| *range.end() < hash);
        self.0.get(index).is_some_and(|range| range.contains(&hash))
    }
}
