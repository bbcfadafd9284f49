//! A state together with the version of it that was read.

use std::borrow::Borrow;
use std::fmt;

#[cfg(feature = "grain")]
use super::contents::Loader;
use super::contents::{Contents, Held, KnownVersion};
use super::etag::Version;
use super::part::{Lands, name_record, send_alone};
use super::provider::Pending;
use super::seen_at::SeenAt;
use super::snapshot::Remembered;
use super::staged::{Sharing, Stager};
#[cfg(feature = "grain")]
use super::staleness::Unseen;
use super::staleness::{Attempt, Staleness};
use super::store::Found;
use super::{GrainState, Storage};
use crate::base::error::{Error, ErrorKind};
use crate::base::etag::Etag;
use crate::base::key::GrainKey;
use crate::unit::{Backoff, Place, Staging};

/// A grain's state in memory, from [`Storage::load`] or [`Setup::persistent`](crate::Setup::persistent).
///
/// Changes stay in memory until [`write`](Self::write). A write or clear succeeds only if nothing
/// else, not even plain SQL, has changed the record since this handle last read or wrote it.
///
/// In a silo's turn, the writes and clears of a state that the grain has declared commit when the
/// turn ends, and the turn's caller gets their errors.
pub struct Persistent<S: GrainState> {
    storage: Storage,
    key: S::Key,
    contents: Held<S>,
    staleness: Staleness,
    /// Present if a silo's turns stage its writes.
    stager: Option<Box<Stager<S>>>,
}

impl Storage {
    /// Reads a state. If there is no record, it does not [exist](Persistent::exists) and has its
    /// initial value.
    pub async fn load<S: GrainState>(&self, key: S::Key) -> Result<Persistent<S>, Error> {
        let contents = Held::new(Contents::read(self, &key).await?);
        Ok(Persistent::new(self.clone(), key, contents))
    }

    /// Reads many states, which may be of several tenants. The handles are in the order of the keys.
    ///
    /// On PostgreSQL, one round trip serves up to 1,000 keys of a database, if the state is
    /// generated or read by a function that only reads.
    pub async fn load_many<S: GrainState<Key: Clone>>(
        &self,
        keys: impl IntoIterator<Item: Borrow<S::Key>>,
    ) -> Result<Vec<Persistent<S>>, Error> {
        let keys = Vec::from_iter(keys.into_iter().map(|key| key.borrow().clone()));
        let seen = SeenAt::now();
        let found = self.read_all::<S>(&keys).await?;
        let handles = keys.into_iter().zip(found);
        let handles = handles.map(|(key, found)| Persistent::of(self.clone(), key, found, seen));
        Ok(handles.collect())
    }

    /// Reads a state by the text of its key, which is how an actor engine names a grain.
    pub async fn load_by_text<S: GrainState>(&self, key: &str) -> Result<Persistent<S>, Error> {
        self.load(S::Key::from_key_text(key)?).await
    }
}

impl<S: GrainState> Persistent<S> {
    /// A handle that is of use once the loader has run.
    #[cfg(feature = "grain")]
    pub(crate) fn declare(storage: Storage, key: S::Key, unseen: Unseen) -> (Self, Loader<S>)
    where
        S::Key: Clone,
    {
        let (contents, loader) = Held::awaiting(storage.clone(), key.clone());
        let mut this = Self::new(storage, key, contents);
        this.staleness = Staleness::reporting_to(unseen);
        (this, loader)
    }

    /// Has a silo's turns stage the writes of a declared state.
    #[cfg(feature = "grain")]
    pub(crate) fn tie_to(&mut self, staging: &Staging, loader: &mut Loader<S>, is_shared: bool)
    where
        S::Key: Clone,
    {
        let sharing = match is_shared {
            true => Sharing::Shared,
            false => Sharing::Own,
        };
        let stager = Stager::new(staging, &self.storage, self.key.clone(), sharing);
        staging.offer_home(|| self.place());
        staging.watch(stager.cached());
        loader.report_to(stager.known().clone());
        self.stager = Some(Box::new(stager));
    }

    pub(super) fn of(storage: Storage, key: S::Key, found: Found<S>, seen: SeenAt) -> Self {
        let contents = Held::new(Contents::of(found, &key, seen));
        Self::new(storage, key, contents)
    }

    fn new(storage: Storage, key: S::Key, contents: Held<S>) -> Self {
        Self {
            storage,
            key,
            contents,
            staleness: Staleness::default(),
            stager: None,
        }
    }

    /// The key that it was loaded with.
    pub fn key(&self) -> &S::Key {
        &self.key
    }

    /// The state.
    pub fn state(&self) -> &S {
        &self.contents.get().state
    }

    /// The state, to change.
    pub fn state_mut(&mut self) -> &mut S {
        self.staleness.set_changed(true);
        if let Some(stager) = self.settled_stager() {
            stager.touch();
        }
        let contents = self.contents.get_mut();
        contents.remembered.touch();
        &mut contents.state
    }

    /// Whether [`state_mut`](Self::state_mut) has been called since the last read, write or clear.
    pub fn is_changed(&self) -> bool {
        self.staleness.is_changed()
    }

    /// Gives up the handle for its state.
    pub fn into_state(self) -> S {
        self.contents.into_inner().state
    }

    /// Whether there was a record at the last read, write or clear.
    pub fn exists(&self) -> bool {
        self.version().exists
    }

    /// The version that the next write or clear expects. There is none before the first of those
    /// for this key, or with `etag = false`.
    pub fn etag(&self) -> Option<Etag> {
        self.version().etag
    }

    fn version(&self) -> Version {
        let staged = self.stager.as_ref().and_then(|it| it.version());
        staged.unwrap_or(self.contents.get().version)
    }

    /// Reads the record again, replacing the state. After an error the handle is as it was.
    ///
    /// In a silo's turn that has written it, the turn's writes so far are committed first.
    pub async fn reload(&mut self) -> Result<(), Error> {
        if let Some(stager) = self.settled_stager().filter(|it| it.version().is_some())
            && stager.staging.is_current()
        {
            Box::pin(stager.staging.commit_early()).await?;
        }
        self.contents = Held::new(Contents::read(&self.storage, &self.key).await?);
        if let Some(stager) = &mut self.stager {
            stager.reloaded(self.contents.get().version);
        }
        self.staleness.resolve();
        Ok(())
    }

    /// Lets the next write store the state just as it is, and so drop what this build does not
    /// know: the members that a `Json` field's type lacks, and the values that were
    /// read as an `other` variant. It holds until a write, clear or reload succeeds.
    pub fn discard_unknown(&mut self) {
        if let Some(stager) = self.settled_stager() {
            stager.discard_unknown();
        }
        self.contents.get_mut().remembered.discard_unknown();
    }

    /// Stores the state. Whatever the record holds that this build does not know is kept, or the
    /// write is refused; see [`discard_unknown`](Self::discard_unknown).
    ///
    /// If the error [may have committed](Error::may_have_committed), or the future is dropped
    /// once it has started, the handle refuses to write or clear until it is [reloaded](Self::reload).
    pub async fn write(&mut self) -> Result<(), Error> {
        self.change_now_or_later(true, false).await
    }

    /// Deletes the record, if there is one, and resets the state to its initial value. The handle
    /// can write again. Errors are as for [`write`](Self::write).
    pub async fn clear(&mut self) -> Result<(), Error> {
        self.change_now_or_later(false, false).await
    }

    /// Changes the state and writes it. After a conflict it waits, reloads and runs `change` again,
    /// as [`retry_on_conflict`](crate::retry_on_conflict) does.
    ///
    /// If the write fails, the state is reloaded, so nothing of the change is left. A state that
    /// [is already changed](Self::is_changed) is refused, as a reload would lose that.
    pub async fn update(&mut self, mut change: impl FnMut(&mut S)) -> Result<(), Error> {
        let always = |state: &mut S| {
            change(state);
            Ok(())
        };
        self.try_update(always).await
    }

    /// An [`update`](Self::update) whose `change` has a reply, or can refuse. After a refusal nothing
    /// is written, and the state is reloaded.
    pub async fn try_update<T, E: From<Error>>(
        &mut self,
        mut change: impl FnMut(&mut S) -> Result<T, E>,
    ) -> Result<T, E> {
        self.admit()?;
        if self.is_changed() {
            let message = format_args!(
                "this `{}` has changes that are not written; write or reload it before `update`",
                S::SHAPE.name
            );
            return Err(Error::new(ErrorKind::Usage, message).into());
        }
        // Others write a shared record, so only a write that is sent now can be tried again.
        let is_shared = |it: &&Stager<S>| it.sharing == Sharing::Shared && it.staging.is_current();
        let shared = self.stager.as_deref().filter(is_shared);
        let turn = shared.map(|it| it.staging.clone());
        let mut backoff = Backoff::default();
        let failure = loop {
            let reply = match change(self.state_mut()) {
                Ok(reply) => reply,
                Err(refusal) => break refusal,
            };
            if let Some(turn) = &turn {
                Box::pin(turn.commit_before_write()).await?;
            }
            match self.change_now_or_later(true, turn.is_some()).await {
                Ok(()) => return Ok(reply),
                Err(error) if error.may_have_committed() => return Err(error.into()),
                Err(error) if backoff.waits_after(&error).await => self.undo().await?,
                Err(error) => break error.into(),
            }
        };
        // If this fails, the handle refuses to write.
        _ = self.undo().await;
        Err(failure)
    }

    pub(super) fn place(&self) -> Result<Place, Error> {
        self.storage.place::<S>(&self.key)
    }

    /// Drops changes that must never be stored.
    async fn undo(&mut self) -> Result<(), Error> {
        self.staleness.is_uncertain = true;
        self.staleness.set_unseen(true);
        self.reload().await
    }

    /// A grain must not store its part of the unit with a later turn's write, and nobody should store
    /// the changes of a request that was served before.
    pub(super) async fn after_failed_unit(&mut self, is_duplicate: bool) {
        match is_duplicate {
            true => drop(self.undo().await),
            false => self.staleness.set_unseen(true),
        }
    }

    async fn change_now_or_later(&mut self, keeps_record: bool, now: bool) -> Result<(), Error> {
        if !now && self.staging().is_some() {
            return self.stage(keeps_record);
        }
        let (pending, landing) = self.begin(keeps_record)?;
        send_alone(pending, landing).await
    }

    /// Its stager, once the outcome of a staged change has been taken over.
    fn settled_stager(&mut self) -> Option<&mut Stager<S>> {
        let stager = self.stager.as_deref_mut()?;
        self.staleness.is_uncertain |= !stager.settle(&mut self.contents);
        Some(stager)
    }

    /// The turn that this task is running, if that stages its writes.
    pub(super) fn staging(&mut self) -> Option<Staging> {
        let stager = self.settled_stager().filter(|it| it.takes_writes())?;
        Some(stager.staging.clone())
    }

    /// Stages a change of any state, whether or not the grain has declared it.
    pub(super) fn stage_in(&mut self, staging: &Staging, keeps_record: bool) -> Result<(), Error> {
        if self.staging().is_none() {
            self.refuse_if_staged()?;
            let key = S::Key::from_key_text(&self.key.to_key_text()?)?;
            let stager = Stager::new(staging, &self.storage, key, Sharing::Undeclared);
            self.stager = Some(Box::new(stager));
        }
        self.stage(keeps_record)
    }

    fn stage(&mut self, keeps_record: bool) -> Result<(), Error> {
        self.admit()?;
        self.check_key()?;
        if let Some(stager) = &mut self.stager {
            stager.stage(self.contents.get_mut(), keeps_record)?;
            self.staleness.resolve();
        }
        Ok(())
    }

    fn refuse_if_staged(&self) -> Result<(), Error> {
        match self.stager.as_ref().and_then(|it| it.version()) {
            Some(_) => Err(Error::new(
                ErrorKind::Usage,
                format_args!(
                    "a turn has written this `{}`, and has yet to commit",
                    S::SHAPE.name
                ),
            )),
            None => Ok(()),
        }
    }

    fn check_key(&self) -> Result<(), Error> {
        if self.storage.validates_keys() && !self.state().has_key(&self.key) {
            let message = format_args!(
                "this `{}` carries another key than the one it was loaded with",
                S::SHAPE.name
            );
            return Err(Error::new(ErrorKind::InvalidKey, message));
        }
        Ok(())
    }

    fn admit(&mut self) -> Result<(), Error> {
        if let Some(stager) = self.settled_stager() {
            stager.admit()?;
        }
        let name = S::SHAPE.name;
        if !self.contents.has_arrived() {
            let message =
                format_args!("this `{name}` is not loaded until its grain's states are set up");
            return Err(Error::new(ErrorKind::Usage, message));
        }
        if self.staleness.is_uncertain {
            self.staleness.note();
            return Err(Error::new(
                ErrorKind::Usage,
                format_args!(
                    "an earlier write or clear of this `{name}` may have committed, or could not be undone; reload it first"
                ),
            ));
        }
        Ok(())
    }

    /// Makes a write or a clear ready. Its outcome is unknown until the landing is told.
    pub(super) fn begin(
        &mut self,
        keeps_record: bool,
    ) -> Result<(Pending<'_, S>, Landing<'_, S>), Error> {
        self.admit()?;
        self.refuse_if_staged()?;
        self.check_key()?;
        let Contents {
            state,
            version,
            seen,
            remembered,
        } = self.contents.get_mut();
        let (written, cleared) = match keeps_record {
            true => (Some((&*state, &*remembered)), None),
            false => (None, Some(state)),
        };
        let pending = self.storage.change(&self.key, written, (*version, *seen));
        let landing = Landing {
            key: &self.key,
            cleared,
            version,
            seen,
            remembered,
            known: self.stager.as_ref().map(|it| it.known()),
            attempt: self.staleness.attempt(),
        };
        match pending {
            Ok(pending) => Ok((pending, landing)),
            Err(error) => {
                let error = landing.name_record(error);
                landing.fail(&error);
                Err(error)
            }
        }
    }
}

/// The parts of a handle that the outcome of its write or clear changes.
pub(super) struct Landing<'h, S: GrainState> {
    key: &'h S::Key,
    /// The state, for a clear to reset.
    cleared: Option<&'h mut S>,
    version: &'h mut Version,
    seen: &'h mut SeenAt,
    remembered: &'h mut Remembered,
    known: Option<&'h KnownVersion>,
    attempt: Attempt<'h>,
}

impl<S: GrainState> Lands for Landing<'_, S> {
    fn succeed(self, (version, remembered): (Version, Remembered)) {
        (*self.version, *self.remembered) = (version, remembered);
        *self.seen = SeenAt::now();
        if let Some(known) = self.known {
            *known.lock() = Some(version);
        }
        if let Some(state) = self.cleared {
            *state = S::missing(self.key);
            self.remembered.touch();
        }
        self.attempt.end(None);
    }

    fn fail(self, error: &Error) {
        self.attempt.end(Some(error));
    }

    fn name_record(&self, error: Error) -> Error {
        name_record::<S>(error, self.key, self.cleared.is_some())
    }
}

// The key and the state stay out, as they do from errors and logs.
impl<S: GrainState> fmt::Debug for Persistent<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Persistent")
            .field("name", &S::info().name)
            .field("exists", &self.exists())
            .field("etag", &self.etag())
            .finish_non_exhaustive()
    }
}
