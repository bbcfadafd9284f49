//! Whether a silo can trust the activations that it has.

use std::sync::Arc;

use tokio::sync::watch;
use tokio::time::Instant;

pub(crate) enum Ownership {
    /// No other silo has any grain, while the tenure lasts.
    Sole(Arc<Tenure>),
    /// Any turn may have run on another silo, so each begins with a look at the database.
    #[cfg_attr(
        not(feature = "restate"),
        allow(dead_code, reason = "for Restate only")
    )]
    Shared,
}

impl Ownership {
    /// Waits until the silo may start a turn, or give its result.
    pub async fn held(&self) {
        if let Self::Sole(tenure) = self {
            tenure.held().await;
        }
    }
}

/// The time until which no other silo can start.
pub(crate) struct Tenure(watch::Sender<Instant>);

impl Tenure {
    pub fn lapsed() -> Self {
        Self(watch::Sender::new(Instant::now()))
    }

    pub fn extend_to(&self, end: Instant) {
        self.0.send_replace(end);
    }

    async fn held(&self) {
        let is_held = |end: &Instant| Instant::now() < *end;
        if !is_held(&self.0.borrow()) {
            _ = self.0.subscribe().wait_for(is_held).await;
        }
    }
}
