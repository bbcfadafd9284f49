//! Tells whether a grain's call left a handle stale: its write conflicted, or has an unknown outcome.
//!
//! The error cannot say so: the grain may wrap it in a type of its own, or have it from another
//! grain that it called.

use std::cell::Cell;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use crate::base::error::Error;

tokio::task_local! {
    static UNRESOLVED: Cell<u32>;
}

/// Runs `work`, and says whether a write or clear in it met a conflict or had an unknown outcome,
/// with no reload after. A `watch` within it keeps its own count.
#[cfg(feature = "grain")]
pub(crate) async fn watch<T>(work: impl Future<Output = T>) -> (T, bool) {
    let watched = async { (work.await, UNRESOLVED.with(Cell::get) > 0) };
    UNRESOLVED.scope(Cell::new(0), watched).await
}

/// How many of an activation's declared states fell out of step where no call saw it: outside any
/// call, or in a write whose future was dropped. So do those that hold part of a unit of work that failed.
#[derive(Clone, Default)]
pub(crate) struct Unseen(Arc<Counts>);

#[derive(Default)]
struct Counts {
    unseen: AtomicU32,
    /// How many of the states have unwritten changes.
    changed: AtomicU32,
    /// How often any has been changed.
    changes: AtomicU64,
}

impl Unseen {
    #[cfg(feature = "grain")]
    pub fn any(&self) -> bool {
        self.0.unseen.load(Ordering::Relaxed) > 0
    }

    /// A number for the last change, if any state has an unwritten one.
    #[cfg(feature = "grain")]
    pub fn last_unwritten(&self) -> Option<u64> {
        let is_any_changed = self.0.changed.load(Ordering::Relaxed) > 0;
        is_any_changed.then(|| self.0.changes.load(Ordering::Relaxed))
    }
}

/// Whether one handle is in step with its record, and its share of the counts.
#[derive(Default)]
pub(super) struct Staleness {
    /// Set before a change is sent, and cleared when its outcome is known.
    pub is_uncertain: bool,
    noted: u32,
    activation: Option<Unseen>,
    is_unseen: bool,
    is_changed: bool,
}

impl Staleness {
    #[cfg(feature = "grain")]
    pub fn reporting_to(activation: Unseen) -> Self {
        Self {
            is_uncertain: false,
            noted: 0,
            activation: Some(activation),
            is_unseen: false,
            is_changed: false,
        }
    }

    pub fn note(&mut self) {
        self.noted = self.noted.saturating_add(1);
        let counted = UNRESOLVED.try_with(|count| count.update(|n| n.saturating_add(1)));
        if counted.is_err() {
            self.set_unseen(true);
        }
    }

    pub fn resolve(&mut self) {
        if let own @ 1.. = std::mem::take(&mut self.noted) {
            let _ = UNRESOLVED.try_with(|count| count.update(|n| n.saturating_sub(own)));
        }
        self.is_uncertain = false;
        self.set_changed(false);
        self.set_unseen(false);
    }

    pub fn attempt(&mut self) -> Attempt<'_> {
        self.is_uncertain = true;
        Attempt(Some(self))
    }

    pub fn set_unseen(&mut self, is_unseen: bool) {
        if let Some(Unseen(counts)) = &self.activation {
            recount(&counts.unseen, self.is_unseen, is_unseen);
        }
        self.is_unseen = is_unseen;
    }

    pub fn is_changed(&self) -> bool {
        self.is_changed
    }

    pub fn set_changed(&mut self, is_changed: bool) {
        if let Some(Unseen(counts)) = &self.activation {
            recount(&counts.changed, self.is_changed, is_changed);
            (counts.changes).fetch_add(is_changed.into(), Ordering::Relaxed);
        }
        self.is_changed = is_changed;
    }
}

fn recount(count: &AtomicU32, was_counted: bool, counts: bool) {
    match (was_counted, counts) {
        (false, true) => _ = count.fetch_add(1, Ordering::Relaxed),
        (true, false) => _ = count.fetch_sub(1, Ordering::Relaxed),
        _ => {}
    }
}

impl Drop for Staleness {
    fn drop(&mut self) {
        self.set_unseen(false);
        self.set_changed(false);
    }
}

/// A write or clear under way. If it is dropped before it ends, its outcome is unknown.
pub(super) struct Attempt<'a>(Option<&'a mut Staleness>);

impl Attempt<'_> {
    pub fn end(mut self, error: Option<&Error>) {
        let Some(staleness) = self.0.take() else {
            return;
        };
        let Some(error) = error else {
            return staleness.resolve();
        };
        staleness.is_uncertain = error.may_have_committed();
        if staleness.is_uncertain || error.is_conflict() {
            staleness.note();
        }
    }
}

impl Drop for Attempt<'_> {
    fn drop(&mut self) {
        if let Some(staleness) = &mut self.0 {
            staleness.note();
            staleness.set_unseen(true);
        }
    }
}
