//! What an activation offers its grain.

use std::fmt;
use std::sync::{Arc, OnceLock};

use tokio::sync::watch;

use super::turns::{Turns, Unwritten};
use crate::backend::Tenants;
use crate::jobs::Jobs;
use crate::journal::{Journal, JournalId, JournalOptions, WeakJournal};
use crate::reminders::Reminders;
use crate::storage::staleness::Unseen;
use crate::unit::{Place, Staging};
use crate::{Client, Clock, Error, GrainId, UnitOfWork};

/// Why an activation is to end.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum DeactivationReason {
    /// Its owner stopped or dropped it, or it failed to start.
    Stopped,
    /// [`Context::deactivate`] was called.
    Requested,
    /// A write or clear of a [`Persistent`](crate::Persistent) state met a conflict or had an
    /// unknown outcome, and the state was not reloaded. Either its call failed, or no call saw it.
    /// Or a unit of work failed, and a state in it was neither reloaded nor written after that.
    /// Or the grain uses [`Context::unit_of_work`], and a turn that failed has left changes unwritten.
    StaleState,
    /// A write or delete of its journal failed.
    JournalFenced,
}

/// One activation's identity and services. It is cheap to clone, and a grain may keep it.
#[derive(Clone)]
pub struct Context(Arc<Inner>);

struct Inner {
    id: GrainId,
    client: Client,
    unseen: Unseen,
    turns: Turns,
    /// Present on a silo.
    staging: Option<Staging>,
    /// Weak, because the journal tells the context when it is fenced.
    journal: OnceLock<WeakJournal>,
    deactivation: watch::Sender<Option<DeactivationReason>>,
}

impl Context {
    pub(super) fn new(client: Client, id: GrainId, staging: Option<Staging>) -> Self {
        let deactivation = watch::Sender::new(None);
        Self(Arc::new(Inner {
            id,
            client,
            unseen: Unseen::default(),
            turns: Turns::default(),
            staging,
            journal: OnceLock::new(),
            deactivation,
        }))
    }

    /// The grain's type and key.
    pub fn id(&self) -> &GrainId {
        &self.0.id
    }

    /// The client that the activation was started with.
    pub fn client(&self) -> &Client {
        &self.0.client
    }

    /// The client's clock.
    pub fn clock(&self) -> &Clock {
        self.0.client.clock()
    }

    /// The grain's reminders.
    pub fn reminders(&self) -> Reminders {
        let reminders = self.client().reminders(self.id().clone());
        reminders.staged_in(self.0.staging.clone())
    }

    /// Durable jobs, for this grain's [`id`](Self::id) or another's.
    pub fn jobs(&self) -> Jobs {
        self.client().jobs().staged_in(self.0.staging.clone())
    }

    /// A unit of work that has the changes of the grain's journal in it. Add the turn's other changes.
    ///
    /// If nothing in it names a database, it commits in the grain's tenant's.
    pub fn unit_of_work<'a>(&self) -> UnitOfWork<'a> {
        let client = self.client();
        let mut work = client.unit_of_work();
        if !self.0.turns.admit_unit() {
            self.deactivate_because(DeactivationReason::StaleState);
            let message =
                "this activation holds changes of an earlier turn that failed; start a new one";
            work.refuse(Error::unavailable(message, false));
        }
        if let Some(journal) = self.journal() {
            work.add_journal(&journal, false);
        }
        work.fall_back_on(self.tenant_place());
        work.belong_to(self.0.staging.clone());
        work
    }

    /// In a silo's turn, commits now what the turn has written so far. Elsewhere it does nothing,
    /// since writes are not put off.
    ///
    /// Call it to handle a write's error in the handler, or before something else must see the write.
    /// What it commits stays if the turn then fails. The turn is then never run again, so a
    /// repeat of its call fails. After an error the activation ends, and can write nothing more.
    pub async fn commit(&self) -> Result<(), Error> {
        let Some(staging) = self.staging().filter(|it| it.is_current()) else {
            return Ok(());
        };
        let outcome = staging.commit_early().await;
        outcome.inspect_err(|_| self.0.turns.note_failed_commit())
    }

    pub(super) fn tenant_place(&self) -> Result<Place, Error> {
        let client = self.client();
        let tenant = Tenants::of_cluster(client)?.of_grain(self.id(), "units")?;
        Place::of_shard(client, &client.config().cluster().shard_set, tenant)
    }

    pub(super) fn staging(&self) -> Option<&Staging> {
        self.0.staging.as_ref()
    }

    /// A manager of the grain's own journal with these options and the client's clock, to give to
    /// [`use_journal`](super::Declarations::use_journal) or [`Hooks::with_journal`](super::Hooks::with_journal).
    pub fn new_journal(&self, options: JournalOptions) -> Result<Journal, Error> {
        let (client, id) = (self.client(), self.id());
        let tenant = Tenants::of_cluster(client)?.of_grain(id, "journals")?;
        let storage = client.journals(tenant)?;
        let options = options.clock(self.clock().clone());
        Ok(Journal::with_options(
            storage,
            JournalId::of_grain(id)?,
            options,
        ))
    }

    /// Asks that the activation be stopped. The current call finishes, and later ones are refused.
    pub fn deactivate(&self) {
        self.deactivate_because(DeactivationReason::Requested);
    }

    /// The first reason that there was to end the activation, if there is one yet.
    pub fn deactivation_reason(&self) -> Option<DeactivationReason> {
        *self.0.deactivation.borrow()
    }

    /// Waits until there is a [reason](Self::deactivation_reason) to end the activation.
    pub fn deactivation(&self) -> impl Future<Output = DeactivationReason> + Send + use<> {
        let mut requests = self.0.deactivation.subscribe();
        async move {
            let reason = requests
                .wait_for(Option::is_some)
                .await
                .map(|reason| *reason);
            reason.ok().flatten().unwrap_or(DeactivationReason::Stopped)
        }
    }

    pub(super) fn set_journal(&self, journal: &Journal) {
        self.0.journal.get_or_init(|| journal.downgrade());
        if let Some(staging) = self.staging() {
            journal.tie_to(staging);
        }
    }

    fn journal(&self) -> Option<Journal> {
        self.0.journal.get()?.upgrade()
    }

    pub(super) fn turns(&self) -> &Turns {
        &self.0.turns
    }

    pub(super) fn unwritten(&self) -> Unwritten {
        let of_journal = self.journal().and_then(|it| it.last_unwritten());
        [self.0.unseen.last_unwritten(), of_journal]
    }

    pub(super) fn unseen_staleness(&self) -> &Unseen {
        &self.0.unseen
    }

    pub(super) fn deactivate_because(&self, reason: DeactivationReason) {
        self.0.deactivation.send_modify(|first| {
            first.get_or_insert(reason);
        });
    }
}

impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("grain_type", &self.id().grain_type())
            .field("deactivation_reason", &self.deactivation_reason())
            .finish_non_exhaustive()
    }
}
