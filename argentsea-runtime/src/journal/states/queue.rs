//! The queue.

use std::collections::VecDeque;

use super::Storable;
use super::collection::{Collection, Replayable, reads_as};
use crate::error::Error;
use crate::journal::{Capture, Entry, Journal};

/// A journaled first-in, first-out queue, which reads as a [`VecDeque`].
///
/// A change shows at once, and is durable after [`Journal::write`]. One that fails changes nothing.
pub struct DurableQueue<T>(Collection<VecDeque<T>>);

reads_as!(DurableQueue<T>, VecDeque<T>);

impl Journal {
    /// Declares a queue.
    pub fn queue<T: Storable>(&self, name: &str) -> Result<DurableQueue<T>, Error> {
        Collection::declare(self, name).map(DurableQueue)
    }
}

impl<T: Storable> DurableQueue<T> {
    /// Adds an item at the back.
    pub fn enqueue(&mut self, item: T) -> Result<(), Error> {
        self.0.change(|queue, pending| {
            pending.push("enqueue", (&item,))?;
            queue.push_back(item);
            Ok(())
        })
    }

    /// Removes the item at the front, and returns it.
    pub fn dequeue(&mut self) -> Result<Option<T>, Error> {
        self.0.change(|queue, pending| {
            if !queue.is_empty() {
                pending.push("dequeue", ())?;
            }
            Ok(queue.pop_front())
        })
    }

    /// Removes every item.
    pub fn clear(&mut self) -> Result<(), Error> {
        self.0.clear()
    }
}

impl<T: Storable> Replayable for VecDeque<T> {
    fn replay(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        match entry.verb() {
            "enqueue" => entry.operands().map(|(item,)| self.push_back(item)),
            "dequeue" => {
                entry.no_operands()?;
                let front = self.pop_front().map(drop);
                front.ok_or_else(|| Error::corrupt("an empty queue is dequeued"))
            }
            "clear" => entry.no_operands().map(|()| self.clear()),
            _ => Err(entry.unknown_verb()),
        }
    }

    fn snapshot(&self, capture: &mut Capture<'_>) -> Result<(), Error> {
        (self.iter()).try_for_each(|item| capture.push("enqueue", (item,)))
    }
}
