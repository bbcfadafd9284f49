//! Notes in memory. They go straight to the listeners after the commit, so nothing polls.

use super::outbox::PATIENCE;
use crate::memory::{Memory, Service};

/// Whether a note gets past the injected faults.
pub(super) async fn leave(memory: &Memory) -> bool {
    let request = memory.write(Service::Notes, None, |(): &mut ()| Ok(()));
    let outcome = tokio::time::timeout(PATIENCE, request).await;
    outcome.is_ok_and(|outcome| outcome.err().is_none_or(|error| error.may_have_committed()))
}
