//! The set.

use std::borrow::Borrow;
use std::collections::BTreeSet;

use super::Storable;
use super::collection::{Collection, Replayable, reads_as};
use crate::error::Error;
use crate::journal::{Capture, Entry, Journal, Pending};

/// A journaled set, which reads as a [`BTreeSet`].
///
/// A change shows at once, and is durable after [`Journal::write`]. One that fails changes nothing.
pub struct DurableSet<T>(Collection<BTreeSet<T>>);

reads_as!(DurableSet<T>, BTreeSet<T>);

impl Journal {
    /// Declares a set.
    pub fn set<T: Storable + Ord>(&self, name: &str) -> Result<DurableSet<T>, Error> {
        Collection::declare(self, name).map(DurableSet)
    }
}

impl<T: Storable + Ord> DurableSet<T> {
    /// Adds an item, and returns whether it is new.
    pub fn add(&mut self, item: T) -> Result<bool, Error> {
        self.0.change(|set, pending| {
            if !set.contains(&item) {
                push_add(pending, &item)?;
            }
            Ok(set.insert(item))
        })
    }

    /// Removes an item, and returns whether it was there.
    pub fn remove<Q: Ord + ?Sized>(&mut self, item: &Q) -> Result<bool, Error>
    where
        T: Borrow<Q>,
    {
        self.0.change(|set, pending| {
            if let Some(present) = set.get(item) {
                pending.push("remove", (present,))?;
            }
            Ok(set.remove(item))
        })
    }

    /// Removes every item.
    pub fn clear(&mut self) -> Result<(), Error> {
        self.0.clear()
    }

    /// Adds each item. If one fails, those before it stay.
    pub fn union_with(&mut self, items: impl IntoIterator<Item = T>) -> Result<(), Error> {
        let core = self.0.core();
        let _turn = core.turn();
        (items.into_iter()).try_for_each(|item| self.add(item).map(drop))
    }

    /// Removes each item. If one fails, those before it stay removed.
    pub fn difference_with(
        &mut self,
        items: impl IntoIterator<Item: Borrow<T>>,
    ) -> Result<(), Error> {
        let core = self.0.core();
        let _turn = core.turn();
        (items.into_iter()).try_for_each(|item| self.remove::<T>(item.borrow()).map(drop))
    }

    /// Keeps only the items that are among `items`.
    pub fn intersect_with(
        &mut self,
        items: impl IntoIterator<Item: Borrow<T>>,
    ) -> Result<(), Error> {
        let items = Vec::from_iter(items);
        let kept: BTreeSet<&T> = items.iter().map(Borrow::borrow).collect();
        self.0.change(|set, pending| {
            let mut others = set.iter().filter(|item| !kept.contains(item));
            pending.all_or_none(|pending| {
                others.try_for_each(|item| pending.push("remove", (item,)))
            })?;
            set.retain(|item| kept.contains(item));
            Ok(())
        })
    }

    /// Removes those of `items` that it has, and adds the others.
    pub fn symmetric_difference_with(
        &mut self,
        items: impl IntoIterator<Item = T>,
    ) -> Result<(), Error> {
        let items = BTreeSet::from_iter(items);
        self.0.change(|set, pending| {
            pending.all_or_none(|pending| {
                items.iter().try_for_each(|item| match set.get(item) {
                    Some(present) => pending.push("remove", (present,)),
                    None => push_add(pending, item),
                })
            })?;
            for item in items {
                if !set.remove(&item) {
                    set.insert(item);
                }
            }
            Ok(())
        })
    }
}

fn push_add<T: Storable + Ord>(pending: &mut Pending, item: &T) -> Result<(), Error> {
    pending.push_checked("add", (item,), |(read,)| read == *item)
}

impl<T: Storable + Ord> Replayable for BTreeSet<T> {
    fn replay(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        match entry.verb() {
            "add" => _ = self.insert(entry.operands::<(T,)>()?.0),
            "remove" => _ = self.remove(&entry.operands::<(T,)>()?.0),
            "clear" => entry.no_operands().map(|()| self.clear())?,
            _ => return Err(entry.unknown_verb()),
        }
        Ok(())
    }

    fn snapshot(&self, capture: &mut Capture<'_>) -> Result<(), Error> {
        (self.iter()).try_for_each(|item| capture.push("add", (item,)))
    }
}
