//! The list.

use super::collection::{Collection, Replayable, reads_as};
use super::contents::Copier;
use super::items::ItemOriginals;
use crate::base::error::{Error, ErrorKind};
use crate::journal::{Capture, Entry, Journal, Storable};

/// A journaled list, which reads as a [`Vec`].
///
/// A change shows at once, and is durable after [`Journal::write`]. One that fails changes nothing.
/// Removing what has stored parts that this build does not know needs [`Journal::dropping_unknown`].
pub struct DurableList<T>(Collection<Vec<T>, ItemOriginals<T>>);

reads_as!(DurableList<T>, Vec<T>);

impl Journal {
    /// Declares a list.
    pub fn list<T: Storable>(&self, name: &str) -> Result<DurableList<T>, Error> {
        Collection::declare(self, name, DurableList, |it| it.0.release())
    }
}

impl<T: Storable> DurableList<T> {
    /// Adds an item at the end.
    pub fn push(&mut self, item: T) -> Result<(), Error> {
        self.0.change(|list, _, pending| {
            pending.admit_new(&item)?;
            pending.push("push", (&item,))?;
            list.push(item);
            Ok(())
        })
    }

    /// Pushes each item. If one fails, those before it stay.
    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) -> Result<(), Error> {
        let core = self.0.core();
        let _guard = core.lock();
        items.into_iter().try_for_each(|item| self.push(item))
    }

    /// Replaces the item at `index`, and returns the old one.
    ///
    /// It counts as removing the old one, because the new one may be the same item changed, or another.
    pub fn set(&mut self, index: usize, item: T) -> Result<T, Error> {
        self.0.change(|list, kept, pending| {
            check(index, list.len(), list)?;
            kept.admit_removal(index, pending)?;
            pending.admit_new(&item)?;
            pending.push("set", (&index, &item))?;
            kept.set(index, None);
            Ok(std::mem::replace(&mut list[index], item))
        })
    }

    /// Inserts an item before the one at `index`, or at the end if that is the length.
    pub fn insert(&mut self, index: usize, item: T) -> Result<(), Error> {
        self.0.change(|list, kept, pending| {
            check(index, list.len() + 1, list)?;
            pending.admit_new(&item)?;
            pending.push("insert", (&index, &item))?;
            kept.insert(index, None);
            list.insert(index, item);
            Ok(())
        })
    }

    /// Removes the item at `index`, and returns it.
    pub fn remove(&mut self, index: usize) -> Result<T, Error> {
        self.0.change(|list, kept, pending| {
            check(index, list.len(), list)?;
            kept.admit_removal(index, pending)?;
            pending.push("remove", (&index,))?;
            kept.remove(index);
            Ok(list.remove(index))
        })
    }

    /// Removes the first item that equals `item`, and returns whether there was one.
    pub fn remove_item<Q: ?Sized>(&mut self, item: &Q) -> Result<bool, Error>
    where
        T: PartialEq<Q>,
    {
        self.0.change(|list, kept, pending| {
            let Some(index) = list.iter().position(|present| present == item) else {
                return Ok(false);
            };
            kept.admit_removal(index, pending)?;
            pending.push("remove", (&index,))?;
            kept.remove(index);
            list.remove(index);
            Ok(true)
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
}

fn check<T>(index: usize, limit: usize, list: &[T]) -> Result<(), Error> {
    if index < limit {
        return Ok(());
    }
    let message = format_args!("the index {index} is outside a list of {}", list.len());
    Err(Error::new(ErrorKind::InvalidValue, message))
}

impl<T: Storable> Replayable<ItemOriginals<T>> for Vec<T> {
    fn replay(&mut self, kept: &mut ItemOriginals<T>, entry: &Entry<'_>) -> Result<(), Error> {
        match entry.verb() {
            "push" => {
                let ((item,), original) = entry.read_keeping(0)?;
                kept.set(self.len(), original);
                self.push(item);
            }
            "set" => {
                let ((index, item), original) = entry.read_keeping(1)?;
                check(index, self.len(), self)?;
                kept.set(index, original);
                self[index] = item;
            }
            "insert" => {
                let ((index, item), original) = entry.read_keeping(1)?;
                check(index, self.len() + 1, self)?;
                kept.insert(index, original);
                self.insert(index, item);
            }
            "remove" => {
                let (index,) = entry.read()?;
                check(index, self.len(), self)?;
                kept.remove(index);
                self.remove(index);
            }
            "clear" => (entry.no_operands()).map(|()| (*self, *kept) = Default::default())?,
            _ => return Err(entry.unknown_verb()),
        }
        Ok(())
    }

    fn copy(&self, copier: &mut Copier) -> Result<Self, Error> {
        self.iter().map(|item| copier.copy(item)).collect()
    }

    fn snapshot(&self, kept: &ItemOriginals<T>, capture: &mut Capture<'_>) -> Result<(), Error> {
        kept.snapshot(capture, "push", self)
    }
}
