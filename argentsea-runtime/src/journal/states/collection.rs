//! What the collections and the value share.

use std::sync::Arc;

use super::contents::{Contents, View};
use crate::error::Error;
use crate::journal::manager::Core;
use crate::journal::{Capture, Durable, Entry, Journal, JournalState, Pending};

/// A standard collection, with the commands that rebuild it.
pub(super) trait Replayable: Default + Send + Sync + 'static {
    fn replay(&mut self, entry: &Entry<'_>) -> Result<(), Error>;

    /// One entry for each item, so that replaying a large state needs no large buffer.
    fn snapshot(&self, capture: &mut Capture<'_>) -> Result<(), Error>;
}

struct Logged<C> {
    contents: Contents<C>,
    pending: Pending,
}

impl<C: Replayable> JournalState for Logged<C> {
    fn reset(&mut self) {
        self.contents.reset();
        self.pending.clear();
    }

    fn replay(&mut self, entry: &Entry<'_>) -> Result<(), Error> {
        self.contents.replaying().replay(entry)
    }

    fn write_pending(&mut self, capture: &mut Capture<'_>) -> Result<(), Error> {
        capture.take(&mut self.pending)
    }

    fn write_snapshot(&self, capture: &mut Capture<'_>) -> Result<(), Error> {
        self.contents.get().snapshot(capture)
    }

    fn on_recovered(&mut self) {
        self.contents.finish_replay();
    }
}

pub(super) struct Collection<C> {
    state: Durable<Logged<C>>,
    view: View<C>,
}

impl<C: Replayable> Collection<C> {
    pub fn declare(journal: &Journal, name: &str) -> Result<Self, Error> {
        let contents = Contents::new();
        let view = contents.view();
        let state = journal.custom(name, |pending| Logged { contents, pending })?;
        Ok(Self { state, view })
    }

    pub fn clear(&mut self) -> Result<(), Error> {
        self.change(|contents, pending| {
            pending.push("clear", ())?;
            *contents = C::default();
            Ok(())
        })
    }
}

impl<C> Collection<C> {
    pub fn get(&self) -> &C {
        self.view.get()
    }

    /// For a change in several steps, which no capture may split.
    pub fn core(&self) -> Arc<Core> {
        self.state.core.clone()
    }

    pub fn change<R>(
        &mut self,
        change: impl FnOnce(&mut C, &mut Pending) -> Result<R, Error>,
    ) -> Result<R, Error> {
        self.state.update(|Logged { contents, pending }| {
            (self.view).change(contents, |contents| change(contents, pending))
        })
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
