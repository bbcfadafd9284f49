//! The journal that an activation owns.

use super::failing_storage::FailingStorage;
use super::{Context, DeactivationReason, Declarations, Participant, Stage};
use crate::base::error::{Error, ErrorKind};
use crate::base::key::GrainId;
use crate::journal::{
    Durable, DurableList, DurableMap, DurablePromise, DurableQueue, DurableRecord, DurableSet,
    DurableValue, Journal, JournalId, JournalOptions, JournalState, Pending, Storable,
};

impl JournalId {
    /// The id of a grain's journal: the segments `grains`, its type and its key.
    ///
    /// A key that is blank, `.` or `..` cannot be a segment, and becomes `key` and itself in quotes.
    pub fn of_grain(grain: &GrainId) -> Result<Self, Error> {
        let (grain_type, key) = (grain.grain_type(), grain.key());
        if key.trim().is_empty() || matches!(key, "." | "..") {
            return Self::from_segments(["grains", grain_type, "key", &format!("'{key}'")]);
        }
        Self::from_segments(["grains", grain_type, key])
    }
}

/// The durable states. Each is recovered at [`Stage::SETUP_STATE`]. Its name is stored, and must
/// be unique within the grain.
impl Declarations {
    /// The grain's one journal, which the first call creates. A grain that never asks for it, or
    /// for a state in it, has none.
    ///
    /// When it is fenced, the activation asks to be stopped.
    pub fn journal(&mut self) -> Journal {
        if let Some(journal) = &self.journal {
            return journal.clone();
        }
        let journal = match &self.make_journal {
            Some(make) => make(&self.context),
            None => self.context.new_journal(JournalOptions::default()),
        };
        self.attach(journal.unwrap_or_else(FailingStorage::journal))
    }

    /// Makes `journal` the grain's, in place of the usual one. It fails if the grain already has one.
    ///
    /// See [`Context::new_journal`] for one with other options.
    pub fn use_journal(&mut self, journal: Journal) -> Result<Journal, Error> {
        if self.journal.is_some() {
            let message = "the grain already has a journal; call `use_journal` once, before any state is declared";
            return Err(Error::new(ErrorKind::Usage, message));
        }
        Ok(self.attach(journal))
    }

    fn attach(&mut self, journal: Journal) -> Journal {
        let context = self.context.clone();
        context.set_journal(&journal);
        journal.on_fence(move |_| context.deactivate_because(DeactivationReason::JournalFenced));
        self.subscribe(Stage::SETUP_STATE, OwnedJournal(journal.clone()));
        self.journal.insert(journal).clone()
    }

    /// Declares a map.
    pub fn map<K: Storable + Ord, V: Storable>(
        &mut self,
        name: &str,
    ) -> Result<DurableMap<K, V>, Error> {
        self.journal().map(name)
    }

    /// Declares a list.
    pub fn list<T: Storable>(&mut self, name: &str) -> Result<DurableList<T>, Error> {
        self.journal().list(name)
    }

    /// Declares a queue.
    pub fn queue<T: Storable>(&mut self, name: &str) -> Result<DurableQueue<T>, Error> {
        self.journal().queue(name)
    }

    /// Declares a set.
    pub fn set<T: Storable + Ord>(&mut self, name: &str) -> Result<DurableSet<T>, Error> {
        self.journal().set(name)
    }

    /// Declares a value.
    pub fn value<T: Storable>(&mut self, name: &str) -> Result<DurableValue<T>, Error> {
        self.journal().value(name)
    }

    /// Declares a record.
    pub fn record<T: Storable + Default>(&mut self, name: &str) -> Result<DurableRecord<T>, Error> {
        self.journal().record(name)
    }

    /// Declares a promise.
    pub fn promise<T: Storable>(&mut self, name: &str) -> Result<DurablePromise<T>, Error> {
        self.journal().promise(name)
    }

    /// Declares a state of your own type, as [`Journal::custom`] does.
    pub fn custom<S: JournalState>(
        &mut self,
        name: &str,
        make: impl FnOnce(Pending) -> S,
    ) -> Result<Durable<S>, Error> {
        self.journal().custom(name, make)
    }

    /// Ignores the stored state of this name, and erases it at the next compaction.
    pub fn discard(&mut self, name: &str) -> Result<(), Error> {
        self.journal().discard(name)
    }
}

/// A standalone journal that is subscribed is initialized and shut down with the activation. Its
/// failures do not stop the grain.
impl Participant for Journal {
    async fn on_start(&mut self, _: &Context) -> Result<(), Error> {
        self.initialize().await
    }

    async fn on_stop(&mut self, _: &Context) -> Result<(), Error> {
        self.shutdown().await;
        Ok(())
    }
}

/// Ends the grain's journal with the activation, whoever else holds a clone of it.
struct OwnedJournal(Journal);

impl Participant for OwnedJournal {
    async fn on_start(&mut self, cx: &Context) -> Result<(), Error> {
        self.0.on_start(cx).await
    }

    async fn on_stop(&mut self, cx: &Context) -> Result<(), Error> {
        self.0.on_stop(cx).await
    }
}

impl Drop for OwnedJournal {
    fn drop(&mut self) {
        self.0.abort();
    }
}
