//! The writes of a state in a silo's turn. Each copies what it sends, and commits when the turn ends.

use std::sync::Arc;

use argentsea_catalog::Dialect;
use futures_util::future::BoxFuture;
use parking_lot::Mutex;

use super::contents::{Contents, Held, KnownVersion};
use super::etag::Version;
use super::part::{Lands, StatePart, name_record, send_alone};
use super::provider::{OwnedPending, Pending};
use super::seen_at::SeenAt;
use super::snapshot::Remembered;
use super::{GrainState, Storage};
use crate::base::error::{Error, ErrorKind};
use crate::unit::{Cached, Change, Deferred, Part, Position, Staging};

/// How a grain came by a state.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sharing {
    /// It declared it under its own key.
    Own,
    /// It declared it under a key that other grains may have too.
    Shared,
    /// It put it in a unit of work.
    Undeclared,
}

/// A handle's tie to the turns of an activation.
pub(super) struct Stager<S: GrainState> {
    pub staging: Staging,
    pub sharing: Sharing,
    record: Arc<Record<S>>,
    /// Its last staged change, until the handle has taken over the outcome.
    last: Option<Awaited>,
    /// A pointer, so that programs without a silo do not compile the function for each state.
    stage: Stage<S>,
}

type Stage<S> = fn(&mut Stager<S>, &mut Contents<S>, bool) -> Result<(), Error>;

struct Record<S: GrainState> {
    storage: Storage,
    key: S::Key,
    known: KnownVersion,
}

struct Awaited {
    /// The version that the change will leave.
    version: Version,
    outcome: Arc<Mutex<Outcome>>,
    /// What the handle was told after the change, and must still know when that has committed.
    is_touched: bool,
    discards_unknown: bool,
}

enum Outcome {
    Open,
    Committed(Version, Remembered),
    Failed,
}

impl<S: GrainState> Stager<S> {
    pub fn new(staging: &Staging, storage: &Storage, key: S::Key, sharing: Sharing) -> Self {
        let (storage, known) = (storage.clone(), KnownVersion::default());
        Self {
            staging: staging.clone(),
            sharing,
            record: Arc::new(Record {
                storage,
                key,
                known,
            }),
            last: None,
            stage: Self::add_change,
        }
    }

    pub fn cached(&self) -> Arc<dyn Cached> {
        self.record.clone()
    }

    pub fn known(&self) -> &KnownVersion {
        &self.record.known
    }

    pub fn takes_writes(&self) -> bool {
        (self.sharing != Sharing::Undeclared || self.last.is_some()) && self.staging.is_current()
    }

    /// A declared state may hold the changes of a turn that was rolled back.
    pub fn admit(&self) -> Result<(), Error> {
        match self.sharing == Sharing::Undeclared && !self.takes_writes() {
            true => Ok(()),
            false => self.staging.admit(),
        }
    }

    /// The version that its staged change leaves, if there is one.
    pub fn version(&self) -> Option<Version> {
        self.last.as_ref().map(|last| last.version)
    }

    pub fn touch(&mut self) {
        self.last.iter_mut().for_each(|it| it.is_touched = true);
    }

    pub fn discard_unknown(&mut self) {
        (self.last.iter_mut()).for_each(|it| it.discards_unknown = true);
    }

    pub fn reloaded(&mut self, version: Version) {
        self.last = None;
        *self.record.known.lock() = Some(version);
    }

    /// Takes over the outcome of the staged change, if it has one. Returns false if it has failed.
    pub fn settle(&mut self, contents: &mut Held<S>) -> bool {
        let has_ended = |last: &mut Awaited| !matches!(*last.outcome.lock(), Outcome::Open);
        let Some(last) = self.last.take_if(has_ended) else {
            return true;
        };
        let outcome = std::mem::replace(&mut *last.outcome.lock(), Outcome::Failed);
        let Outcome::Committed(version, mut remembered) = outcome else {
            return false;
        };
        if last.is_touched {
            remembered.touch();
        }
        if last.discards_unknown {
            remembered.discard_unknown();
        }
        let contents = contents.get_mut();
        (contents.version, contents.remembered) = (version, remembered);
        contents.seen = SeenAt::now();
        true
    }

    pub fn stage(&mut self, contents: &mut Contents<S>, keeps_record: bool) -> Result<(), Error> {
        (self.stage)(self, contents, keeps_record)
    }

    fn add_change(&mut self, contents: &mut Contents<S>, keeps_record: bool) -> Result<(), Error> {
        let Record { storage, key, .. } = &*self.record;
        let (position, follows) = match self.version() {
            None => (Position::Last, None),
            Some(earlier) if !storage.replaces_records::<S>(key)? => {
                (Position::Last, Some(earlier))
            }
            // Records that were written in between may reference a new one, or be referenced by an old one.
            Some(_) if keeps_record && !contents.version.exists => (Position::Instead, None),
            Some(_) => (Position::LastInstead, None),
        };
        let expected = (follows.unwrap_or(contents.version), contents.seen);
        let state = keeps_record.then_some((&contents.state, &contents.remembered));
        let pending = storage.change(key, state, expected);
        let (version, pending) = (pending.and_then(|it| it.into_owned(follows.is_some())))
            .map_err(|error| name_record::<S>(error, key, !keeps_record))?;

        let outcome = Arc::new(Mutex::new(Outcome::Open));
        let change = Change::Deferred(Box::new(StagedChange {
            record: self.record.clone(),
            pending: Some(pending),
            outcome: outcome.clone(),
            is_clear: !keeps_record,
        }));
        let writer = Arc::as_ptr(&self.record).addr();
        (self.staging).add_at(position, writer, storage.place::<S>(key)?, change);
        if !keeps_record {
            contents.state = S::missing(key);
            contents.remembered.touch();
            contents.remembered.discard_unknown();
        }
        self.last = Some(Awaited {
            version,
            outcome,
            is_touched: !keeps_record,
            discards_unknown: false,
        });
        Ok(())
    }
}

impl<S: GrainState> Cached for Record<S> {
    fn is_current(&self) -> BoxFuture<'_, Result<bool, Error>> {
        Box::pin(async {
            let info = S::info();
            let has_no_etag = |it: Dialect| info.read.plan(it).is_some() && !info.etag[it as usize];
            if Dialect::ALL.into_iter().any(has_no_etag) {
                return Ok(false);
            }
            let stored = self.storage.read::<S>(&self.key).await?.version;
            Ok(*self.known.lock() == Some(stored))
        })
    }
}

struct StagedChange<S: GrainState> {
    record: Arc<Record<S>>,
    /// Taken by the commit.
    pending: Option<OwnedPending<S>>,
    outcome: Arc<Mutex<Outcome>>,
    is_clear: bool,
}

impl<S: GrainState> StagedChange<S> {
    fn resume(&mut self) -> Result<(Pending<'_, S>, Landing<'_, S>), Error> {
        let twice = || Error::new(ErrorKind::Usage, "a staged change was committed twice");
        let (pending, record) = (self.pending.take().ok_or_else(twice)?, &*self.record);
        let landing = Landing {
            record,
            outcome: &self.outcome,
            is_clear: self.is_clear,
        };
        Ok((record.storage.resume(&record.key, pending)?, landing))
    }
}

impl<S: GrainState> Deferred for StagedChange<S> {
    fn part(&mut self) -> Result<Box<dyn Part + '_>, Error> {
        let (pending, landing) = self.resume()?;
        Ok(Box::new(StatePart::new(pending, landing)))
    }

    fn commit_alone(&mut self) -> BoxFuture<'_, Result<(), Error>> {
        Box::pin(async {
            let (pending, landing) = self.resume()?;
            send_alone(pending, landing).await
        })
    }
}

impl<S: GrainState> Drop for StagedChange<S> {
    fn drop(&mut self) {
        let mut outcome = self.outcome.lock();
        if matches!(*outcome, Outcome::Open) {
            *outcome = Outcome::Failed;
        }
    }
}

struct Landing<'c, S: GrainState> {
    record: &'c Record<S>,
    outcome: &'c Mutex<Outcome>,
    is_clear: bool,
}

impl<S: GrainState> Lands for Landing<'_, S> {
    fn succeed(self, (version, remembered): (Version, Remembered)) {
        *self.record.known.lock() = Some(version);
        *self.outcome.lock() = Outcome::Committed(version, remembered);
    }

    fn fail(self, _: &Error) {
        *self.outcome.lock() = Outcome::Failed;
    }

    fn name_record(&self, error: Error) -> Error {
        name_record::<S>(error, &self.record.key, self.is_clear)
    }
}
