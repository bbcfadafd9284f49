//! The queue.

use std::collections::VecDeque;

use super::collection::{Collection, Replayable, reads_as};
use super::contents::Copier;
use super::items::ItemOriginals;
use crate::base::error::Error;
use crate::journal::{Capture, Entry, Journal, Storable};

/// A journaled first-in, first-out queue, which reads as a [`VecDeque`].
///
/// A change shows at once, and is durable after [`Journal::write`]. One that fails changes nothing.
/// Removing what has stored parts that this build does not know needs [`Journal::dropping_unknown`].
pub struct DurableQueue<T>(Collection<VecDeque<T>, ItemOriginals<T>>);

reads_as!(DurableQueue<T>, VecDeque<T>);

impl Journal {
    /// Declares a queue.
    pub fn queue<T: Storable>(&self, name: &str) -> Result<DurableQueue<T>, Error> {
        Collection::declare(self, name, DurableQueue, |it| it.0.release())
    }
}

impl<T: Storable> DurableQueue<T> {
    /// Adds an item at the back.
    pub fn enqueue(&mut self, item: T) -> Result<(), Error> {
        self.0.change(|queue, _, pending| {
            pending.admit_new(&item)?;
            pending.push("enqueue", (&item,))?;
            queue.push_back(item);
            Ok(())
        })
    }

    /// Removes the item at the front, and returns it.
    pub fn dequeue(&mut self) -> Result<Option<T>, Error> {
        self.0.change(|queue, kept, pending| {
            if !queue.is_empty() {
                kept.admit_removal(0, pending)?;
                pending.push("dequeue", ())?;
            }
            kept.remove(0);
            Ok(queue.pop_front())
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

impl<T: Storable> Replayable<ItemOriginals<T>> for VecDeque<T> {
    fn replay(&mut self, kept: &mut ItemOriginals<T>, entry: &Entry<'_>) -> Result<(), Error> {
        match entry.verb() {
            "enqueue" => entry.read_keeping(0).map(|((item,), original)| {
                kept.set(self.len(), original);
                self.push_back(item);
            }),
            "dequeue" => {
                entry.no_operands()?;
                kept.remove(0);
                let front = self.pop_front().map(drop);
                front.ok_or_else(|| Error::corrupt("an empty queue is dequeued"))
            }
            "clear" => (entry.no_operands()).map(|()| (*self, *kept) = Default::default()),
            _ => Err(entry.unknown_verb()),
        }
    }

    fn copy(&self, copier: &mut Copier) -> Result<Self, Error> {
        self.iter().map(|item| copier.copy(item)).collect()
    }

    fn snapshot(&self, kept: &ItemOriginals<T>, capture: &mut Capture<'_>) -> Result<(), Error> {
        kept.snapshot(capture, "enqueue", self)
    }
}
