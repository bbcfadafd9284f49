//! One write or clear of one record in a database, alone or in a unit of work.

use super::GrainState;
use super::digest::Digest;
use super::etag::Version;
use super::key_equality::KeyParams;
use super::seen_at::SeenAt;
use super::snapshot::{Outgoing, Remembered};
use super::store::Store;
use crate::base::error::{Error, Reach};
use crate::base::etag::Etag;
use crate::driver::{Sets, Step};
use crate::exec::{Repeat, Statement};

/// The root table gained a row, so the record's own may have been deleted under the write.
const MAYBE_DELETED: &str = "AS003";

pub(super) struct Change<'k, S: GrainState> {
    pub store: Store<'k, S>,
    /// What a write sends.
    pub state: Option<Outgoing<'k, S>>,
    pub expected: Version,
    seen: SeenAt,
    /// Every attempt sends the same, by which a retry knows its own commit.
    pub etag: Etag,
    /// Whether the server is to look out for a row that was deleted under the write.
    pub watches_root: bool,
    /// Whether an earlier change in its transaction has compared the record.
    pub follows: bool,
}

/// A [`Change`] that borrows neither the key nor the state.
pub(super) struct OwnedChange<S: GrainState> {
    state: Option<Outgoing<'static, S>>,
    expected: Version,
    seen: SeenAt,
    etag: Etag,
    follows: bool,
}

impl<S: GrainState> OwnedChange<S> {
    pub fn in_store(self, store: Store<'_, S>) -> Change<'_, S> {
        Change {
            store,
            state: self.state,
            expected: self.expected,
            seen: self.seen,
            etag: self.etag,
            watches_root: !self.follows,
            follows: self.follows,
        }
    }
}

impl<'k, S: GrainState> Change<'k, S> {
    /// A write of `state`, or a clear if there is none.
    pub fn new(
        store: Store<'k, S>,
        state: Option<(&'k S, &Remembered)>,
        (expected, seen): (Version, SeenAt),
    ) -> Result<Self, Error> {
        let locate = |error: Error| error.with_context(&store.link.destination);
        if store.address.is_some() && !expected.exists && expected.etag.is_none() {
            seen.vouch_for_absence().map_err(locate)?;
        }
        let state = state
            .map(|(state, known)| Outgoing::new(&store.routines, state, known, store.checked()));
        Ok(Self {
            state: state.transpose().map_err(locate)?,
            store,
            expected,
            seen,
            etag: Etag::fresh(),
            watches_root: true,
            follows: false,
        })
    }

    pub fn into_owned(self, follows: bool) -> Result<OwnedChange<S>, Error> {
        let state = self.state.map(|it| it.into_owned(&self.store.routines));
        let locate = |error: Error| error.with_context(&self.store.link.destination);
        Ok(OwnedChange {
            state: state.transpose().map_err(locate)?,
            expected: self.expected,
            seen: self.seen,
            etag: self.etag,
            follows,
        })
    }

    /// The version that it leaves, but for the digest.
    pub fn version(&self) -> Version {
        let etag = self.store.address.as_ref().map(|_| self.etag);
        Version::new(etag, self.state.is_some())
    }

    /// The call of the plain write or clear routine.
    pub fn step(&self) -> Result<Step<'_>, Error> {
        match &self.state {
            Some(fields) => self.store.step(&S::info().write, fields),
            None => self.store.step(&S::info().clear, self.key()),
        }
    }

    pub fn key(&self) -> &KeyParams<'k, S> {
        &self.store.key
    }

    /// Whether it is worth sending again after this error, as it now is. Each reason holds once.
    pub fn adjusts_after(&mut self, error: &Error) -> bool {
        if error.code() == Some(MAYBE_DELETED) {
            // The next comparison sees the delete, if there was one.
            return std::mem::take(&mut self.watches_root);
        }
        // The tombstone that it expects may have been purged since.
        if !self.expected.exists && self.seen.may_retry(error) {
            return self.expected.etag.take().is_some();
        }
        (self.state.as_mut()).is_some_and(|state| state.changes_form_after(error))
    }

    /// Commits it alone, and returns the digest of what it has left.
    pub async fn send(&mut self) -> Result<Digest, Error> {
        let mut may_have_committed = false;
        loop {
            let mut error = match self.send_once().await {
                Ok(digest) => return Ok(digest),
                Err(error) => error,
            };
            may_have_committed |= error.may_have_committed();
            if may_have_committed {
                if error.is_already_applied() {
                    return Ok(Box::pin(self.digest_in(None)).await);
                }
                error = error.with_reach(Reach::Unknown);
            }
            if !self.adjusts_after(&error) {
                return Err(error);
            }
        }
    }

    async fn send_once(&self) -> Result<Digest, Error> {
        let store = &self.store;
        // The rarer paths are boxed, so that they do not make the future of a generated write larger.
        match (&store.address, &store.protocol.checked) {
            (Some(address), Some(checked)) => self.send_checked(address, checked).await?,
            (Some(address), None) => return Box::pin(self.send_compared(address)).await,
            (None, _) => {
                let once = Repeat {
                    is_safe: false,
                    may_write: true,
                };
                Box::pin(store.link.fetch(store.request(self.step()?), once, None)).await?;
            }
        }
        Ok(Digest::UNKNOWN)
    }

    /// Its statements in a unit of work.
    pub fn statements(&self) -> Result<Vec<Statement<'_>>, Error> {
        match (&self.store.address, &self.store.protocol.checked) {
            (Some(address), Some(checked)) => {
                let (plan, params) = self.checked_call(address, checked)?;
                Ok(vec![Statement::new(plan, params)])
            }
            (Some(address), None) if self.follows => self.following_statements(address),
            (Some(address), None) => self.compared_statements(address),
            (None, _) => (self.step()).map(|step| vec![Statement::new(step.plan, step)]),
        }
    }

    /// The digest of what it has left, from the rows of its statements if those have arrived.
    pub async fn digest_in(&self, rows: Option<&[Sets]>) -> Digest {
        match (&self.store.address, &self.store.protocol.checked, rows) {
            (Some(address), None, Some([.., last])) if self.follows => {
                (self.store.digest_of_read(address, last)).unwrap_or(Digest::UNKNOWN)
            }
            (Some(_), None, Some(rows)) => self.compared_digest(rows).unwrap_or(Digest::UNKNOWN),
            (Some(address), None, None) => self.recover_digest(address).await,
            _ => Digest::UNKNOWN,
        }
    }

    /// Once it has committed: the new version, and what the handle is to remember.
    pub fn into_result(self, digest: Digest) -> (Version, Remembered) {
        let version = Version {
            digest,
            ..self.version()
        };
        let remembered = self.state.map(Outgoing::into_remembered);
        (version, remembered.unwrap_or_default())
    }
}
