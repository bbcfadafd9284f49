//! Running work again after a conflict.

use std::time::Duration;

use crate::base::error::Error;

const MOST_ATTEMPTS: u32 = 100;
const LONGEST_DELAY: Duration = Duration::from_millis(250);

/// Runs `work` again, after a growing random delay, for as long as it ends in a
/// [conflict](Error::is_conflict). After 100 attempts, which take about 12 seconds, it returns the
/// last conflict. It also stops at a journal that is already fenced.
///
/// `work` loads what it needs, and commits once, as its last step. For one state that is already
/// loaded, there is [`Persistent::update`](crate::Persistent::update).
// With `AsyncFnMut`, the compiler could not prove that the future is `Send`.
pub async fn retry_on_conflict<T, F>(mut work: impl FnMut() -> F) -> Result<T, Error>
where
    F: Future<Output = Result<T, Error>>,
{
    let mut backoff = Backoff::default();
    loop {
        match work().await {
            Err(error) if backoff.waits_after(&error).await => {}
            outcome => return outcome,
        }
    }
}

/// The delays between attempts. They are in real time, as those of connections are.
#[derive(Default)]
pub(crate) struct Backoff {
    conflicts: u32,
}

impl Backoff {
    /// Waits, if another attempt should follow this error.
    pub async fn waits_after(&mut self, error: &Error) -> bool {
        self.conflicts += 1;
        if !error.is_conflict() || error.is_repeated() || self.conflicts >= MOST_ATTEMPTS {
            return false;
        }
        let longest = Duration::from_millis(1 << self.conflicts.min(10)).min(LONGEST_DELAY);
        tokio::time::sleep(longest.mul_f64(fastrand::f64())).await;
        true
    }
}

#[cfg(test)]
#[tokio::test(start_paused = true)]
async fn only_conflicts_are_retried_and_not_for_ever() {
    let (conflict, lost) = (Error::conflict("stale"), Error::unavailable("lost", true));
    for (error, expected) in [(conflict, MOST_ATTEMPTS), (lost, 1)] {
        let mut attempts = 0;
        let outcome = retry_on_conflict(|| {
            attempts += 1;
            std::future::ready(Err::<(), _>(error.clone()))
        });
        assert_eq!(outcome.await.unwrap_err().kind(), error.kind());
        assert_eq!(attempts, expected);
    }
}
