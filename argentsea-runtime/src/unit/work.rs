//! A unit of work, while it is being filled.

use std::fmt;
use std::time::Duration;

use futures_util::future::{BoxFuture, join_all};
use serde::Serialize;

use super::call::CallPart;
use super::changes::Change;
use super::commit::{Commit, at_position};
use super::receipt::{self, Receipt};
use super::staging::Staging;
use super::{DatabaseId, Part, Place};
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
    /// The turns of the grain that it belongs to, on a silo.
    staging: Option<Staging>,
}

/// What a unit borrows until it commits. A unit that owned something with both a lifetime and a
/// destructor could not borrow what is declared after it.
pub(crate) trait Handle: Send {
    /// Its write, or its clear.
    fn part(&mut self, keeps_record: bool) -> Result<Box<dyn Part + '_>, Error>;

    /// The running turn, if that stages its writes.
    fn staging(&mut self) -> Option<Staging>;

    /// Adds its write or its clear to a turn's changes.
    fn stage(&mut self, keeps_record: bool, staging: &Staging) -> Result<(), Error>;

    /// Runs last, if the unit has failed.
    fn abandon<'h>(&'h mut self, error: &'h Error) -> BoxFuture<'h, ()>;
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
            staging: None,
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
    ///
    /// In a silo's turn, a unit of the grain that has no receipt joins the turn's other writes. It
    /// commits when the turn ends, and the turn's caller gets its errors.
    pub async fn commit(mut self) -> Result<(), Error> {
        if let Some(staging) = self.staging.take().filter(Staging::is_current) {
            match Box::pin(self.join_turn(&staging)).await {
                Ok(true) => return Ok(()),
                Ok(false) => {}
                Err(error) => self.refuse(error),
            }
        }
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
            receipts: Vec::from_iter(self.receipt),
        };
        let place = match self.refusal {
            Some(refusal) => Err(refusal),
            None => {
                let named = commit.parts.iter().filter_map(|part| part.place());
                let is_empty = commit.parts.is_empty() && commit.receipts.is_empty();
                only_place(
                    &self.client,
                    self.place.iter().chain(named),
                    &self.fallback,
                    is_empty,
                )
            }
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

    /// Returns false if the unit must commit by itself.
    async fn join_turn(&mut self, staging: &Staging) -> Result<bool, Error> {
        if let Some(refusal) = self.refusal.take() {
            return Err(refusal);
        }
        // Its caller must learn of a duplicate now. Its own receipt keeps it from being repeated.
        if self.receipt.is_some() {
            staging.commit_before_idempotent_write().await?;
            return Ok(false);
        }
        let named = self.owned_parts().filter_map(|part| part.place());
        let (places, is_empty) = (self.place.iter().chain(named), self.entries.is_empty());
        let Some(place) = only_place(&self.client, places, &self.fallback, is_empty)? else {
            return Ok(true);
        };
        let is_staged = |part: &dyn Part| part.record().is_some_and(|it| staging.has_record(it));
        if self.owned_parts().any(is_staged) {
            staging.commit_early().await?;
        }
        staging.admit()?;
        for (index, entry) in self.entries.iter_mut().enumerate() {
            let keep = |part| staging.add(place.clone(), Change::Part(part));
            let staged = match entry {
                Entry::Handle(handle, keeps_record) => handle.stage(*keeps_record, staging),
                Entry::Call(call) => call.copy(&place).map(keep),
                Entry::Owned(part) => part.take().map_or(Ok(()), |mut part| {
                    let is_kept = part.join_turn(staging.id(), &place)?;
                    is_kept.then_some(part).map(keep);
                    Ok(())
                }),
            };
            // Its earlier changes are staged, and must not commit without this one.
            let staged = staged.map_err(|error| at_position(index, error));
            staged.inspect_err(|error| staging.roll_back(error))?;
        }
        Ok(true)
    }

    fn owned_parts(&self) -> impl Iterator<Item = &dyn Part> {
        self.entries.iter().filter_map(|entry| match entry {
            Entry::Owned(Some(part)) => Some(&**part as _),
            _ => None,
        })
    }
}

/// The one database of all changes. A unit with nothing in it needs none.
fn only_place<'p>(
    client: &Client,
    mut places: impl Iterator<Item = &'p Place>,
    fallback: &Option<Result<Place, Error>>,
    is_empty: bool,
) -> Result<Option<Place>, Error> {
    match (places.next(), fallback) {
        (Some(first), _) => {
            places.try_for_each(|other| first.require_same(other))?;
            first.require_of(client)?;
            Ok(Some(first.clone()))
        }
        (None, Some(fallback)) => fallback.clone().map(Some),
        (None, None) if is_empty => Ok(None),
        (None, None) => Err(Error::new(
            ErrorKind::Usage,
            "nothing in this unit of work names its database; start it with `unit_of_work_in`",
        )),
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
        self.belong_to(handle.staging());
        self.entries.push(Entry::Handle(handle, keeps_record));
    }

    /// Has it join a turn, if it is committed in one of these.
    pub(crate) fn belong_to(&mut self, staging: Option<Staging>) {
        self.staging = staging.or(self.staging.take());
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
