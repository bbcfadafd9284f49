//! Lets one run decide a call that several silos may be running. This is a stored format.
//!
//! A call's gates are receipts, numbered from 0. A run finds the first free one. It stores that with
//! its first commit, or alone if it has nothing to commit, and either way the other runs that found
//! the same gate cannot commit. A retry that was sent later finds the next.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tokio::time::Instant;

use crate::Client;
use crate::base::error::{Error, Reach};
use crate::unit::{Changes, Place, Receipt};

/// When its run was sent, in nanoseconds, and whether it or an earlier run has committed anything.
type Row = (u64, bool);

/// A call's first free gate.
pub(super) struct Gate {
    client: Client,
    home: Place,
    id: String,
    lifetime: Duration,
    sent_at: u64,
    /// The gate before it.
    last: Option<Row>,
    found_at: Instant,
}

impl Gate {
    pub async fn find(
        client: &Client,
        home: &Place,
        receipt: &Receipt,
        sent_at: SystemTime,
    ) -> Result<Self, Error> {
        let (found_at, id) = (Instant::now(), |number| format!("{}/{number}", receipt.id));
        let (mut taken, mut free, mut last) = (0_u64, None, None);
        while free != Some(taken) {
            let number = free.map_or(2 * taken, |free| taken.midpoint(free));
            match client.read_receipt(home.clone(), &id(number)).await? {
                Some(row) => (taken, last) = (number + 1, Some(row)),
                None => free = Some(number),
            }
        }
        let last = last.map(|row| serde_json::from_str(&row)).transpose();
        let sent_at = sent_at.duration_since(UNIX_EPOCH).unwrap_or_default();
        Ok(Self {
            client: client.clone(),
            home: home.clone(),
            id: id(taken),
            lifetime: receipt.lifetime,
            sent_at: sent_at.as_nanos().try_into().unwrap_or(u64::MAX),
            last: last.map_err(|_| unreadable())?,
            found_at,
        })
    }

    /// Whether this run, or one that was sent later, has taken a gate.
    pub fn is_superseded(&self) -> bool {
        (self.last).is_some_and(|(sent_at, _)| sent_at >= self.sent_at)
    }

    pub fn follows_commit(&self) -> bool {
        self.last.is_some_and(|(_, has_committed)| has_committed)
    }

    /// The row for a run's first commit, and a time at which another run's cannot have expired.
    pub fn for_commit(&self) -> (Receipt, Instant) {
        (self.row(true), self.found_at + self.lifetime / 2)
    }

    /// Takes the gate for a run that commits nothing. It is a duplicate if another run has it.
    pub async fn close(&self) -> Result<(), Error> {
        let rows = vec![self.row(self.follows_commit())];
        match Changes::of(&self.client, Vec::new(), rows) {
            Some(changes) => changes.commit(self.home.as_seen_by(&self.client)?).await,
            None => Ok(()),
        }
    }

    fn row(&self, has_committed: bool) -> Receipt {
        Receipt {
            id: self.id.clone(),
            reply: format!("[{},{has_committed}]", self.sent_at),
            lifetime: self.lifetime,
        }
    }
}

pub(super) fn unreadable() -> Error {
    Error::corrupt("this release cannot read the call's receipt").with_reach(Reach::Unknown)
}
