//! The stored form of the items of a list or a queue.

use std::collections::VecDeque;

use super::collection::Kept;
use crate::base::error::Error;
use crate::journal::format::Original;
use crate::journal::{Capture, Pending, Storable};

/// Each item's stored bytes by index, up to the last item that needs them.
pub(super) struct ItemOriginals<T>(VecDeque<Option<Original<T>>>);

impl<T> Default for ItemOriginals<T> {
    fn default() -> Self {
        Self(VecDeque::new())
    }
}

impl<T: Storable> ItemOriginals<T> {
    /// Refuses to drop the unknown parts of an item, unless that is on purpose.
    pub fn admit_removal(&self, index: usize, pending: &Pending) -> Result<(), Error> {
        pending.admit_removal(|| self.get(index).is_some_and(Original::has_unknown))
    }

    fn get(&self, index: usize) -> Option<&Original<T>> {
        self.0.get(index)?.as_ref()
    }

    pub fn set(&mut self, index: usize, original: Option<Original<T>>) {
        if original.is_some() && index >= self.0.len() {
            self.0.resize_with(index + 1, || None);
        }
        if let Some(slot) = self.0.get_mut(index) {
            *slot = original;
        }
    }

    pub fn insert(&mut self, index: usize, original: Option<Original<T>>) {
        if index < self.0.len() {
            self.0.insert(index, None);
        }
        self.set(index, original);
    }

    pub fn remove(&mut self, index: usize) {
        self.0.remove(index);
    }

    pub fn snapshot<'a>(
        &self,
        capture: &mut Capture<'_>,
        verb: &str,
        items: impl IntoIterator<Item = &'a T>,
    ) -> Result<(), Error> {
        let mut items = items.into_iter().enumerate();
        items.try_for_each(|(index, item)| capture.push_kept(verb, item, self.get(index)))
    }
}

impl<T: Storable> Kept for ItemOriginals<T> {
    fn has_unknown(&self) -> bool {
        self.0.iter().flatten().any(Original::has_unknown)
    }
}
