//! Tells a grain's call whether it left a state out of step with its record.
//!
//! The error cannot say so: the grain may wrap it in a type of its own, or have it from another
//! grain that it called.

use std::cell::Cell;

tokio::task_local! {
    static UNRESOLVED: Cell<u32>;
}

/// Runs `work`, and says whether a write or clear in it met a conflict or had an unknown outcome,
/// with no reload after. A `watch` within it keeps its own count.
pub(crate) async fn watch<T>(work: impl Future<Output = T>) -> (T, bool) {
    let watched = async { (work.await, UNRESOLVED.with(Cell::get) > 0) };
    UNRESOLVED.scope(Cell::new(0), watched).await
}

/// One handle's share of the count.
#[derive(Default)]
pub(super) struct Staleness(u32);

impl Staleness {
    pub fn note(&mut self) {
        self.0 = self.0.saturating_add(1);
        let _ = UNRESOLVED.try_with(|count| count.update(|n| n.saturating_add(1)));
    }

    pub fn resolve(&mut self) {
        let own = std::mem::take(&mut self.0);
        let _ = UNRESOLVED.try_with(|count| count.update(|n| n.saturating_sub(own)));
    }
}
