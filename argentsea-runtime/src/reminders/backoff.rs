//! The pause before a failed read is tried again.

use std::time::{Duration, SystemTime};

use crate::base::time::later;

const FIRST_RETRY: Duration = Duration::from_secs(1);

pub(super) struct Backoff {
    pause: Duration,
    longest: Duration,
}

impl Backoff {
    pub fn up_to(longest: Duration) -> Self {
        Self {
            pause: FIRST_RETRY,
            longest,
        }
    }

    /// Counts a failure, and gives the time of the next try.
    pub fn fail(&mut self, now: SystemTime) -> SystemTime {
        let retry = later(now, self.pause);
        self.pause = self.longest.min(2 * self.pause);
        retry
    }

    pub fn reset(&mut self) {
        self.pause = FIRST_RETRY;
    }
}
