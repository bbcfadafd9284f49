//! The states of a simulated grain, and their plain counterparts.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use argentsea::{
    DurableList, DurableMap, DurablePromise, DurableQueue, DurableRecord, DurableSet, DurableValue,
    Error, Journal,
};
use fastrand::Rng;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Model {
    /// The number of the last change.
    pub stamp: u32,
    map: BTreeMap<u8, u8>,
    list: Vec<u8>,
    queue: VecDeque<u8>,
    set: BTreeSet<u8>,
    record: u8,
    is_settled: bool,
    /// Some managers do not declare this one.
    pub extra: Vec<u8>,
}

pub struct States {
    stamp: DurableValue<String>,
    map: DurableMap<u8, u8>,
    list: DurableList<u8>,
    queue: DurableQueue<u8>,
    set: DurableSet<u8>,
    record: DurableRecord<u8>,
    promise: DurablePromise<u8>,
    pub extra: Option<DurableList<u8>>,
}

/// The last change in the bytes of a write. A stamp is spelled the same in both formats.
pub fn stamp_in(bytes: &[u8]) -> Option<u32> {
    let text = String::from_utf8_lossy(bytes);
    let (_, rest) = text.rsplit_once("stamp#")?;
    Some(rest[..4].parse().unwrap())
}

impl States {
    pub fn declare(journal: &Journal, with_extra: bool) -> Result<Self, Error> {
        Ok(Self {
            stamp: journal.value("last")?,
            map: journal.map("map")?,
            list: journal.list("list")?,
            queue: journal.queue("queue")?,
            set: journal.set("set")?,
            record: journal.record("record")?,
            promise: journal.promise("promise")?,
            extra: with_extra.then(|| journal.list("extra")).transpose()?,
        })
    }

    #[track_caller]
    pub fn assert_is(&self, model: &Model) {
        let found = Model {
            stamp: (self.stamp.get()).map_or(0, |stamp| stamp_in(stamp.as_bytes()).unwrap()),
            map: self.map.clone(),
            list: self.list.clone(),
            queue: self.queue.clone(),
            set: self.set.clone(),
            record: *self.record.state(),
            is_settled: self.promise.is_settled(),
            extra: self.extra.as_deref().unwrap_or(&model.extra).clone(),
        };
        assert_eq!(found, *model, "the states differ from the model");
    }

    /// Makes the same change, to two states and the stamp, here and in `model`.
    pub fn change(&mut self, model: &mut Model, stamp: u32, random: &mut Rng) -> Result<(), Error> {
        self.stamp.set(format!("stamp#{stamp:04}"))?;
        model.stamp = stamp;
        for _ in 0..2 {
            let (item, index) = (random.u8(..4), random.usize(..=model.list.len()));
            match random.u8(..13) {
                0 => assert_eq!(
                    self.map.set(item, stamp as u8)?,
                    model.map.insert(item, stamp as u8)
                ),
                1 => assert_eq!(self.map.remove(&item)?, model.map.remove(&item)),
                2 | 3 => {
                    (self.list.insert(index, item)).map(|()| model.list.insert(index, item))?
                }
                4 if index < model.list.len() => {
                    assert_eq!(self.list.remove(index)?, model.list.remove(index));
                }
                4 => self.list.clear().map(|()| model.list.clear())?,
                5 | 6 => (self.queue.enqueue(item)).map(|()| model.queue.push_back(item))?,
                7 => assert_eq!(self.queue.dequeue()?, model.queue.pop_front()),
                8 => {
                    self.set.symmetric_difference_with([item, 0])?;
                    model.set = &model.set ^ &BTreeSet::from([item, 0]);
                }
                9 => self.record.set(item).map(|()| model.record = item)?,
                10 => {
                    assert_eq!(self.promise.resolve(item)?, !model.is_settled);
                    model.is_settled = true;
                }
                _ => {
                    if let Some(extra) = &mut self.extra {
                        extra.push(item).map(|()| model.extra.push(item))?;
                    }
                }
            }
        }
        Ok(())
    }
}
