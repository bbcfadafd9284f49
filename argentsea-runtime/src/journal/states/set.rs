//! The set.

use std::borrow::Borrow;
use std::collections::BTreeSet;

use super::collection::{Collection, Replayable, reads_as};
use super::contents::Copier;
use super::keys::KeyOriginals;
use crate::base::error::Error;
use crate::journal::{Capture, Entry, Journal, Pending, Storable};

/// A journaled set, which reads as a [`BTreeSet`].
///
/// A change shows at once, and is durable after [`Journal::write`]. One that fails changes nothing.
/// Removing what has stored parts that this build does not know needs [`Journal::dropping_unknown`].
pub struct DurableSet<T>(Collection<BTreeSet<T>, KeyOriginals<T, ()>>);

reads_as!(DurableSet<T>, BTreeSet<T>);

impl Journal {
    /// Declares a set.
    pub fn set<T: Storable + Ord>(&self, name: &str) -> Result<DurableSet<T>, Error> {
        Collection::declare(self, name, DurableSet, |it| it.0.release())
    }
}

impl<T: Storable + Ord> DurableSet<T> {
    /// Adds an item, and returns whether it is new.
    pub fn add(&mut self, item: T) -> Result<bool, Error> {
        self.0.change(|set, kept, pending| {
            if !set.contains(&item) {
                add(kept, pending, &item)?;
            }
            Ok(set.insert(item))
        })
    }

    /// Removes an item, and returns whether it was there.
    pub fn remove<Q: Ord + ?Sized>(&mut self, item: &Q) -> Result<bool, Error>
    where
        T: Borrow<Q>,
    {
        self.0.change(|set, kept, pending| {
            if let Some(present) = set.get(item) {
                kept.push_removal(pending, present)?;
                kept.forget(present);
            }
            Ok(set.remove(item))
        })
    }

    /// Removes every item.
    pub fn clear(&mut self) -> Result<(), Error> {
        self.0.clear()
    }

    /// Drops the stored members and variants that this build does not know, which are otherwise
    /// kept. If there are any, the journal's next write is a compaction.
    pub fn discard_unknown(&mut self) -> Result<(), Error> {
        self.0.discard_unknown()
    }

    /// Adds each item. If one fails, those before it stay.
    pub fn union_with(&mut self, items: impl IntoIterator<Item = T>) -> Result<(), Error> {
        let core = self.0.core();
        let _guard = core.lock();
        (items.into_iter()).try_for_each(|item| self.add(item).map(drop))
    }

    /// Removes each item. If one fails, those before it stay removed.
    pub fn difference_with(
        &mut self,
        items: impl IntoIterator<Item: Borrow<T>>,
    ) -> Result<(), Error> {
        let core = self.0.core();
        let _guard = core.lock();
        (items.into_iter()).try_for_each(|item| self.remove::<T>(item.borrow()).map(drop))
    }

    /// Keeps only the items that are among `items`.
    pub fn intersect_with(
        &mut self,
        items: impl IntoIterator<Item: Borrow<T>>,
    ) -> Result<(), Error> {
        let items = Vec::from_iter(items);
        let wanted: BTreeSet<&T> = items.iter().map(Borrow::borrow).collect();
        self.0.change(|set, kept, pending| {
            let others = || set.iter().filter(|item| !wanted.contains(item));
            pending.all_or_none(|pending| {
                others().try_for_each(|item| kept.push_removal(pending, item))
            })?;
            others().for_each(|item| kept.forget(item));
            set.retain(|item| wanted.contains(item));
            Ok(())
        })
    }

    /// Removes those of `items` that it has, and adds the others.
    pub fn symmetric_difference_with(
        &mut self,
        items: impl IntoIterator<Item = T>,
    ) -> Result<(), Error> {
        let items = BTreeSet::from_iter(items);
        self.0.change(|set, kept, pending| {
            pending.all_or_none(|pending| {
                items.iter().try_for_each(|item| match set.get(item) {
                    Some(present) => kept.push_removal(pending, present),
                    None => pending
                        .admit_new(item)
                        .and_then(|()| push_add(pending, item)),
                })
            })?;
            for item in items {
                if set.remove(&item) {
                    kept.forget(&item);
                } else {
                    // The command was pushed above. This only updates `kept`, so it cannot fail now.
                    add(kept, &mut pending.another(), &item)?;
                    set.insert(item);
                }
            }
            Ok(())
        })
    }
}

fn add<T: Storable + Ord>(
    kept: &mut KeyOriginals<T, ()>,
    pending: &mut Pending,
    item: &T,
) -> Result<(), Error> {
    let ordinary = |pending: &mut Pending| push_add(pending, item);
    kept.store(pending, ("add", item), (|| None, None), ordinary)
}

fn push_add<T: Storable + Ord>(pending: &mut Pending, item: &T) -> Result<(), Error> {
    pending.push_checked("add", (item,), |(read,)| read == *item)
}

impl<T: Storable + Ord> Replayable<KeyOriginals<T, ()>> for BTreeSet<T> {
    fn replay(&mut self, kept: &mut KeyOriginals<T, ()>, entry: &Entry<'_>) -> Result<(), Error> {
        let is_added = match entry.verb() {
            "add" => true,
            "remove" => false,
            "clear" => return (entry.no_operands()).map(|()| (*self, *kept) = Default::default()),
            _ => return Err(entry.unknown_verb()),
        };
        let (item,): (T,) = entry.read()?;
        let present = || self.get(&item).map(|item| (item, None));
        kept.replay(entry, entry.is_exactly(&(&item,)), &item, present)?;
        match is_added {
            true => self.insert(item),
            false => self.remove(&item),
        };
        Ok(())
    }

    fn copy(&self, copier: &mut Copier) -> Result<Self, Error> {
        self.iter().map(|item| copier.copy(item)).collect()
    }

    fn snapshot(&self, kept: &KeyOriginals<T, ()>, capture: &mut Capture<'_>) -> Result<(), Error> {
        let is_ordinary = kept.snapshot(capture, "add")?;
        let mut others = self.iter().filter(|item| is_ordinary(item));
        others.try_for_each(|item| capture.push("add", (item,)))
    }
}
