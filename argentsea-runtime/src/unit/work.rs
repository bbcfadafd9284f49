//! A unit of work, while it is being filled.

use std::fmt;
use std::time::Duration;

use futures_util::future::join_all;
use serde::Serialize;

use super::call::CallPart;
use super::commit::{Commit, at_position};
use super::receipt::{self, Receipt};
use super::{DatabaseId, Handle, Part, Place};
use crate::base::error::{Error, ErrorKind};
use crate::client::{Client, RunsOn};

/// Changes that commit in one transaction of one database, or not at all. It comes from
/// [`Client::unit_of_work`].
///
/// Nothing is sent before [`commit`](Self::commit), where every error surfaces. The changes then
/// run in the order in which they were added.
#[must_use = "nothing is stored unless it is committed"]
pub struct UnitOfWork<'a> {
    client: Client,
    /// The database that was asked for, or that its states are in.
    place: Option<Place>,
    /// Its database if no change names one.
    fallback: Option<Result<Place, Error>>,
    entries: Vec<Entry<'a>>,
    /// The addresses of what may be added more than once, and joins once.
    #[cfg(feature = "journal")]
    joined: std::collections::BTreeSet<usize>,
    receipt: Option<Receipt>,
    /// The first error so far.
    refusal: Option<Error>,
}

enum Entry<'a> {
    /// With whether it keeps its record.
    Handle(&'a mut dyn Handle, bool),
    Call(CallPart<'a>),
    /// Taken by the commit.
    Owned(Option<Box<dyn Part>>),
}

impl Client {
    /// An empty unit of work. It commits in the database of its states, journals, jobs and reminders.
    pub fn unit_of_work<'a>(&self) -> UnitOfWork<'a> {
        UnitOfWork {
            client: self.clone(),
            place: None,
            fallback: None,
            entries: Vec::new(),
            #[cfg(feature = "journal")]
            joined: Default::default(),
            receipt: None,
            refusal: None,
        }
    }

    /// An empty unit of work in this database. One that has only calls or a receipt needs it.
    pub fn unit_of_work_in<'a>(&self, database: impl Into<DatabaseId>) -> UnitOfWork<'a> {
        let mut work = self.unit_of_work();
        work.require(Place::of(self, &database.into()));
        work
    }
}

impl<'a> UnitOfWork<'a> {
    /// Runs a call, and discards its reply. The call is borrowed until the commit, so it needs a `let`.
    ///
    /// To the unit's states, what it changes is an outside change: a write after it conflicts,
    /// and after a write before it, that state's next write does.
    pub fn execute<C: RunsOn<Scope>, Scope: 'static>(&mut self, call: &'a C) {
        self.entries.push(Entry::Call(CallPart::new(call)));
    }

    /// Makes the unit idempotent. For 7 days, another unit of its database with this `id` changes
    /// nothing and fails as a [duplicate](Error::is_duplicate), and [`Client::receipt`] gives `reply`.
    ///
    /// An id has at most 255 bytes, and a reply 4 MiB as JSON. A unit has one receipt.
    pub fn receipt<T: Serialize + ?Sized>(&mut self, id: &str, reply: &T) {
        self.receipt_for(id, reply, receipt::LIFETIME);
    }

    /// A [receipt](Self::receipt) with another lifetime.
    pub fn receipt_for<T: Serialize + ?Sized>(&mut self, id: &str, reply: &T, lifetime: Duration) {
        let receipt = match self.receipt {
            Some(_) => Err(Error::new(
                ErrorKind::Usage,
                "a unit of work has only one receipt",
            )),
            None => Receipt::new(id, &reply, lifetime),
        };
        self.receipt = self.unless_refused(receipt);
    }

    /// Commits every change, or none.
    ///
    /// | After | The states | A journal that had changes |
    /// |---|---|---|
    /// | success | are at their new versions | has written them |
    /// | a [duplicate](Error::is_duplicate) | have been reloaded | is fenced |
    /// | an error that [may have committed](Error::may_have_committed), or a dropped future | refuse to write until they are reloaded | is fenced |
    /// | any other error | are as they were, with their changes | is fenced |
    ///
    /// A conflict [names its record](Error::record).
    pub async fn commit(mut self) -> Result<(), Error> {
        let mut parts = Vec::<Box<dyn Part + '_>>::with_capacity(self.entries.len());
        for (index, entry) in self.entries.iter_mut().enumerate() {
            match entry {
                Entry::Handle(handle, keeps_record) => match handle.part(*keeps_record) {
                    Ok(part) => parts.push(part),
                    Err(error) => _ = self.refusal.get_or_insert(at_position(index, error)),
                },
                Entry::Call(call) => parts.push(Box::new(*call)),
                Entry::Owned(part) => parts.extend(part.take().map(|part| part as _)),
            }
        }
        let commit = Commit {
            client: &self.client,
            parts,
            receipt: self.receipt,
        };
        let place = match self.refusal {
            Some(refusal) => Err(refusal),
            None => commit.place(self.place, self.fallback),
        };
        let outcome = commit.run(place).await;
        if let Err(error) = &outcome {
            let mut abandoned = Vec::new();
            for entry in &mut self.entries {
                if let Entry::Handle(handle, _) = entry {
                    abandoned.push(handle.abandon(error));
                }
            }
            join_all(abandoned).await;
        }
        outcome
    }
}

/// For the services' own methods.
impl<'a> UnitOfWork<'a> {
    #[allow(dead_code, reason = "only some services use it")]
    pub(crate) fn client(&self) -> &Client {
        &self.client
    }

    /// Adds a part, or keeps its error for the commit.
    #[allow(dead_code, reason = "only some services use it")]
    pub(crate) fn add(&mut self, part: Result<impl Part + 'static, Error>) {
        if let Some(part) = self.unless_refused(part) {
            self.entries.push(Entry::Owned(Some(Box::new(part))));
        }
    }

    #[cfg(feature = "journal")]
    pub(crate) fn add_once(&mut self, address: usize, part: impl Part + 'static) {
        if self.joined.insert(address) {
            self.add(Ok(part));
        }
    }

    pub(crate) fn add_handle(&mut self, handle: &'a mut dyn Handle, keeps_record: bool) {
        self.entries.push(Entry::Handle(handle, keeps_record));
    }

    #[cfg(feature = "grain")]
    pub(crate) fn fall_back_on(&mut self, place: Result<Place, Error>) {
        self.fallback = Some(place);
    }

    /// Refuses the unit unless all of it is for this database.
    pub(crate) fn require(&mut self, place: Result<Place, Error>) {
        let agreed = place.and_then(|place| match &self.place {
            Some(first) => first.require_same(&place),
            None => {
                self.place = Some(place);
                Ok(())
            }
        });
        self.unless_refused(agreed);
    }

    pub(crate) fn refuse(&mut self, error: Error) {
        self.refusal.get_or_insert(error);
    }

    fn unless_refused<T>(&mut self, result: Result<T, Error>) -> Option<T> {
        result.map_err(|error| self.refuse(error)).ok()
    }
}

impl fmt::Debug for UnitOfWork<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("UnitOfWork")
            .field("changes", &self.entries.len())
            .field("has_receipt", &self.receipt.is_some())
            .finish_non_exhaustive()
    }
}
