//! Changes that own what they send, so that they can be committed after their writers have moved on.

use futures_util::future::BoxFuture;

use super::commit::Commit;
use super::receipt::Receipt;
use super::{Part, Place};
use crate::base::error::Error;
use crate::client::Client;

/// A change whose part borrows from it.
pub(crate) trait Deferred: Send {
    fn part(&mut self) -> Result<Box<dyn Part + '_>, Error>;

    /// Commits it as a single write, which can share a batch and leaves no unit's row.
    fn commit_alone(&mut self) -> BoxFuture<'_, Result<(), Error>>;
}

pub(crate) enum Change {
    Part(Box<dyn Part>),
    Deferred(Box<dyn Deferred>),
}

/// What one transaction is to commit.
pub(crate) struct Changes {
    client: Client,
    list: Vec<Change>,
    receipts: Vec<Receipt>,
}

impl Changes {
    /// Gives none if there is nothing to commit.
    pub fn of(client: &Client, list: Vec<Change>, receipts: Vec<Receipt>) -> Option<Self> {
        (!list.is_empty() || !receipts.is_empty()).then(|| Self {
            client: client.clone(),
            list,
            receipts,
        })
    }

    pub fn absorb(&mut self, later: Self) {
        self.list.extend(later.list);
        self.receipts.extend(later.receipts);
    }

    /// Whether other callers can share its commit without risk of its failure.
    pub fn cannot_be_refused(&self) -> bool {
        let is_sure = |it: &Change| matches!(it, Change::Part(part) if part.cannot_be_refused());
        self.list.iter().all(is_sure)
    }

    pub async fn commit(mut self, place: Place) -> Result<(), Error> {
        if let ([Change::Deferred(only)], []) = (&mut self.list[..], &self.receipts[..]) {
            return only.commit_alone().await;
        }
        Box::pin(self.commit_after(None, place)).await
    }

    pub async fn commit_after(
        self,
        first: Option<Box<dyn Part + '_>>,
        place: Place,
    ) -> Result<(), Error> {
        let mut slots = Vec::from_iter(self.list.into_iter().map(|change| match change {
            Change::Part(part) => (Some(part), None),
            Change::Deferred(deferred) => (None, Some(deferred)),
        }));
        let mut parts = Vec::<Box<dyn Part + '_>>::with_capacity(slots.len() + 1);
        parts.extend(first.map(|part| part as _));
        for (part, deferred) in &mut slots {
            parts.extend(part.take().map(|part| part as _));
            parts.extend(deferred.as_mut().map(|it| it.part()).transpose()?);
        }
        let commit = Commit {
            client: &self.client,
            parts,
            receipts: self.receipts,
        };
        commit.run(Ok(Some(place))).await
    }
}
