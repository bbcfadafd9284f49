//! What the collections and the value share.

use std::sync::Arc;

use super::contents::{Contents, Copier, View};
use crate::base::error::Error;
use crate::journal::format::Original;
use crate::journal::manager::Core;
use crate::journal::{Capture, Durable, Entry, Journal, JournalState, Pending, Storable};

/// A standard collection, with the commands that rebuild it.
pub(super) trait Replayable<K>: Default + Send + Sync + 'static {
    fn replay(&mut self, kept: &mut K, entry: &Entry<'_>) -> Result<(), Error>;

    /// One entry for each item, so that replaying a large state needs no large buffer.
    fn snapshot(&self, kept: &K, capture: &mut Capture<'_>) -> Result<(), Error>;

    fn copy(&self, copier: &mut Copier) -> Result<Self, Error>;
}

/// The stored form of those items that this build would write otherwise.
pub(super) trait Kept: Default + Send + 'static {
    fn has_unknown(&self) -> bool;

    /// Forgets it all, and says whether any of it was unknown.
    fn discard(&mut self) -> bool {
        std::mem::take(self).has_unknown()
    }
}

impl<T: Storable> Kept for Option<Original<T>> {
    fn has_unknown(&self) -> bool {
        self.as_ref().is_some_and(Original::has_unknown)
    }
}

struct Logged<C, K> {
    contents: Contents<C>,
    kept: K,
    pending: Pending,
}

impl<C: Replayable<K>, K: Kept> JournalState for Logged<C, K> {
    fn reset(&mut self) {
        self.contents.reset();
        self.kept = K::default();
        self.pending.clear();
    }

    fn replay(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        self.contents.replaying().replay(&mut self.kept, entry)
    }

    fn write_pending(&mut self, capture: &mut Capture<'_>) -> Result<(), Error> {
        capture.take(&mut self.pending)
    }

    fn write_snapshot(&self, capture: &mut Capture<'_>) -> Result<(), Error> {
        self.contents.get().snapshot(&self.kept, capture)
    }

    fn on_recovered(&mut self) {
        self.contents.finish_replay();
    }
}

pub(super) struct Collection<C, K> {
    state: Durable<Logged<C, K>>,
    view: View<C>,
}

impl<C: Replayable<K>, K: Kept> Collection<C, K> {
    /// `wrap` makes the public handle, and `release` calls [`release`](Self::release) on one.
    pub fn declare<T: Send + 'static>(
        journal: &Journal,
        name: &str,
        wrap: fn(Self) -> T,
        release: fn(&mut T),
    ) -> Result<T, Error> {
        let contents = Contents::new();
        let view = contents.viewer();
        let make = |pending| Logged {
            contents,
            kept: K::default(),
            pending,
        };
        let handle = move |state| {
            wrap(Self {
                state,
                view: view(),
            })
        };
        journal.declare(name, make, handle, release)
    }

    pub fn change<R>(
        &mut self,
        change: impl FnOnce(&mut C, &mut K, &mut Pending) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.state.change(|logged| {
            let copy = (logged.pending.format(), C::copy);
            self.view.change(&mut logged.contents, copy, |contents| {
                change(contents, &mut logged.kept, &mut logged.pending)
            })
        })
    }

    pub fn clear(&mut self) -> Result<(), Error> {
        self.change(|contents, kept, pending| {
            pending.admit_removal(|| kept.has_unknown())?;
            pending.push("clear", ())?;
            (*contents, *kept) = Default::default();
            Ok(())
        })
    }

    pub fn discard_unknown(&mut self) -> Result<(), Error> {
        self.state.discard_kept(|logged| logged.kept.discard())
    }
}

impl<C, K> Collection<C, K> {
    pub fn get(&self) -> &C {
        self.view.get()
    }

    /// For a change in several steps, which no capture may split.
    pub fn core(&self) -> Arc<Core> {
        self.state.core.clone()
    }

    pub fn release(&mut self) {
        self.view.release();
    }
}

/// Makes a durable collection read as the standard one.
macro_rules! reads_as {
    ($durable:ident<$($param:ident),*>, $standard:ty) => {
        impl<$($param),*> std::ops::Deref for $durable<$($param),*> {
            type Target = $standard;

            fn deref(&self) -> &$standard {
                self.0.get()
            }
        }

        impl<'a, $($param),*> IntoIterator for &'a $durable<$($param),*> {
            type Item = <&'a $standard as IntoIterator>::Item;
            type IntoIter = <&'a $standard as IntoIterator>::IntoIter;

            fn into_iter(self) -> Self::IntoIter {
                self.0.get().iter()
            }
        }

        impl<$($param: std::fmt::Debug),*> std::fmt::Debug for $durable<$($param),*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.0.get().fmt(f)
            }
        }
    };
}
pub(super) use reads_as;
