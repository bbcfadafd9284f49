//! Collects what a grain writes during a silo's turn, and commits it as one unit when the turn ends.

use std::any::Any;
use std::mem::take;
use std::sync::{Arc, OnceLock};

use futures_util::future::{BoxFuture, try_join_all};
use parking_lot::Mutex;
use tokio::sync::SetOnce;
use tokio::time::Instant;

use super::changes::{Change, Changes};
use super::receipt::Receipt;
use super::{Place, Record};
use crate::base::error::{Error, ErrorKind, Reach};
use crate::client::Client;

tokio::task_local! {
    static CURRENT: Staging;
}

/// The outcome of a commit that is under way.
pub(crate) type Written = Arc<SetOnce<Result<(), Error>>>;

/// The grain's journal. Its queue orders the commits of successive turns, and merges those that wait.
pub(crate) trait Log: Send + Sync {
    /// None for storage of the user's own.
    fn place(&self) -> Option<&Place>;

    /// Whether the turn has written to it.
    fn holds_changes(&self) -> bool;

    /// Queues what it holds, to commit with `others`.
    fn release(&self, others: Option<Changes>) -> Result<Written, Error>;

    /// The last operation that is under way. It fails if an earlier one has.
    fn last(&self) -> Result<Option<Written>, Error>;

    /// Drops what it holds, and takes no more writes.
    fn discard(&self, cause: &Error);
}

/// Something that an activation has loaded.
pub(crate) trait Cached: Send + Sync {
    /// Whether the database certainly still has that version.
    fn is_current(&self) -> BoxFuture<'_, Result<bool, Error>>;
}

/// One activation's staged changes.
#[derive(Clone)]
pub(crate) struct Staging(Arc<Inner>);

struct Inner {
    client: Client,
    log: OnceLock<Arc<dyn Log>>,
    state: Mutex<State>,
    /// Held during an early commit, so that a second does not return before the first has ended.
    early: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct State {
    /// The database of the receipts.
    home: Option<Place>,
    cached: Vec<Arc<dyn Cached>>,
    entries: Vec<Entry>,
    /// A receipt for the first commit that does not end the turn. It stops a repeat of the turn.
    marker: Option<Receipt>,
    /// Whether the marker has taken the id of the turn's receipt.
    is_marked: bool,
    /// A row for the turn's first commit, which no other run of its call can store too, and the
    /// time until which that holds.
    gate: Option<(Receipt, Instant)>,
    /// Whether a commit has ended, if only with the marker or the gate.
    has_begun: bool,
    has_committed: bool,
    /// Why the activation's memory is ahead of the database, for good.
    failure: Option<Error>,
}

struct Entry {
    place: Place,
    change: Change,
    /// Tells the changes of one handle from others.
    writer: usize,
}

/// Where a change goes among those before it.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Position {
    Last,
    /// Last, and its writer's earlier change is dropped.
    LastInstead,
    /// In the place of its writer's earlier change.
    Instead,
}

#[derive(Clone, Copy, PartialEq)]
enum Moment {
    Early,
    /// Before a write that may be repeated.
    BeforeIdempotent,
    End,
}

impl Staging {
    pub fn new(client: Client) -> Self {
        Self(Arc::new(Inner {
            client,
            log: OnceLock::new(),
            state: Mutex::default(),
            early: tokio::sync::Mutex::new(()),
        }))
    }

    /// That of the turn which this task is running.
    pub fn current() -> Option<Self> {
        CURRENT.try_with(Self::clone).ok()
    }

    pub fn current_id() -> Option<usize> {
        CURRENT.try_with(Self::id).ok()
    }

    pub fn id(&self) -> usize {
        Arc::as_ptr(&self.0).addr()
    }

    pub fn is_current(&self) -> bool {
        Self::current_id() == Some(self.id())
    }

    /// Makes `turn` the work whose writes are staged.
    pub fn scope<F: Future>(&self, turn: F) -> impl Future<Output = F::Output> + use<F> {
        CURRENT.scope(self.clone(), turn)
    }

    /// The journal's database becomes the home.
    pub fn set_log(&self, log: Arc<dyn Log>) {
        if let Some(place) = log.place() {
            self.0.state.lock().home = Some(place.clone());
        }
        _ = self.0.log.set(log);
    }

    /// Sets the home, unless there is one.
    pub fn offer_home(&self, place: impl FnOnce() -> Result<Place, Error>) {
        let mut state = self.0.state.lock();
        if state.home.is_none() {
            state.home = place().ok();
        }
    }

    pub fn home(&self) -> Result<Option<Place>, Error> {
        let home = self.0.state.lock().home.clone();
        home.map(|it| it.as_seen_by(&self.0.client)).transpose()
    }

    pub fn watch(&self, cached: Arc<dyn Cached>) {
        self.0.state.lock().cached.push(cached);
    }

    pub async fn is_cache_current(&self) -> Result<bool, Error> {
        let cached = self.0.state.lock().cached.clone();
        let answers = try_join_all(cached.iter().map(|it| it.is_current())).await?;
        Ok(!answers.contains(&false))
    }

    pub fn begin(&self, marker: Option<Receipt>, gate: Option<(Receipt, Instant)>) {
        let mut state = self.0.state.lock();
        (state.marker, state.gate) = (marker, gate);
        (state.is_marked, state.has_begun, state.has_committed) = (false, false, false);
    }

    /// The id of a receipt whose own id has gone to a marker.
    pub fn id_after_marker(id: &str) -> String {
        format!("{id}/end")
    }

    /// Ends the turn if another run of its call has taken the gate.
    pub async fn check_gate(&self) -> Result<(), Error> {
        let gate = || Some(self.0.state.lock().gate.as_ref()?.0.id.clone());
        let Some(id) = gate() else {
            return Ok(());
        };
        let found = self.0.client.read_receipt(self.required_home()?, &id);
        // The turn itself may have committed meanwhile.
        if Box::pin(found).await?.is_none() || gate().is_none() {
            return Ok(());
        }
        let error = Error::new(ErrorKind::Duplicate, "another run has ended this call");
        self.roll_back(&error);
        Err(error)
    }

    /// Refuses writes once a turn has been rolled back.
    pub fn admit(&self) -> Result<(), Error> {
        match self.0.state.lock().failure {
            Some(_) => Err(Error::unavailable(
                "this activation holds changes of a turn that failed, so it cannot write",
                false,
            )),
            None => Ok(()),
        }
    }

    pub fn failure(&self) -> Option<Error> {
        self.0.state.lock().failure.clone()
    }

    pub fn add(&self, place: Place, change: Change) {
        self.add_at(Position::Last, 0, place, change);
    }

    pub fn add_at(&self, position: Position, writer: usize, place: Place, change: Change) {
        let entries = &mut self.0.state.lock().entries;
        let earlier = || entries.iter().rposition(|it| it.writer == writer);
        let earlier = (position != Position::Last).then(earlier).flatten();
        let entry = Entry {
            place,
            change,
            writer,
        };
        match earlier {
            Some(index) if position == Position::Instead => entries[index] = entry,
            Some(index) => {
                entries.remove(index);
                entries.push(entry);
            }
            None => entries.push(entry),
        }
    }

    pub fn has_record(&self, record: Record<'_>) -> bool {
        let state = self.0.state.lock();
        state.entries.iter().any(|it| it.is_of(record))
    }

    pub fn remove_record(&self, record: Record<'_>) {
        self.0.state.lock().entries.retain(|it| !it.is_of(record));
    }

    /// Shows `visit` the staged parts of one type, in order.
    pub fn each_part<P: Any>(&self, mut visit: impl FnMut(&P)) {
        for entry in &self.0.state.lock().entries {
            if let Change::Part(part) = &entry.change
                && let Some(part) = part.as_any().and_then(|it| it.downcast_ref())
            {
                visit(part);
            }
        }
    }

    pub fn has_staged(&self) -> bool {
        let has_entries = !self.0.state.lock().entries.is_empty();
        has_entries || self.log_with_changes().is_some()
    }

    pub fn has_committed(&self) -> bool {
        self.0.state.lock().has_committed
    }

    pub fn has_begun(&self) -> bool {
        self.0.state.lock().has_begun
    }

    fn note_commit(&self) {
        self.0.state.lock().has_committed = true;
    }

    fn log_with_changes(&self) -> Option<&Arc<dyn Log>> {
        self.0.log.get().filter(|log| log.holds_changes())
    }

    /// The commit of earlier turns, if it is still under way.
    pub fn earlier_commit(&self) -> Result<Option<Written>, Error> {
        self.0.log.get().map_or(Ok(None), |log| log.last())
    }

    pub async fn earlier_commits_ended(&self) -> Result<(), Error> {
        wait_for(self.earlier_commit()?).await
    }

    /// Drops what is staged. The activation's memory still has it, so it can never write again.
    pub fn roll_back(&self, cause: &Error) {
        let entries = {
            let mut state = self.0.state.lock();
            state.failure.get_or_insert_with(|| cause.clone());
            take(&mut state.entries)
        };
        drop(entries);
        if let Some(log) = self.0.log.get() {
            log.discard(cause);
        }
    }

    /// Commits what is staged before the turn has ended.
    pub async fn commit_early(&self) -> Result<(), Error> {
        let _only = self.0.early.lock().await;
        match self.has_staged() {
            true => wait_for(self.commit(None, Moment::Early).await?).await,
            false => self.admit().and(self.earlier_commits_ended().await),
        }
    }

    /// The same, before a write that cannot be staged and must not be repeated.
    pub async fn commit_before_write(&self) -> Result<(), Error> {
        self.commit_before(Moment::Early).await
    }

    /// The same, before one that may be repeated.
    pub async fn commit_before_idempotent_write(&self) -> Result<(), Error> {
        self.commit_before(Moment::BeforeIdempotent).await
    }

    async fn commit_before(&self, moment: Moment) -> Result<(), Error> {
        let _only = self.0.early.lock().await;
        wait_for(self.commit(None, moment).await?).await?;
        self.note_commit();
        Ok(())
    }

    /// Commits the turn. It may return before the commit has ended, with what to wait for.
    pub async fn end(&self, receipt: Option<Receipt>) -> Result<Option<Written>, Error> {
        self.commit(receipt, Moment::End).await
    }

    async fn commit(
        &self,
        receipt: Option<Receipt>,
        moment: Moment,
    ) -> Result<Option<Written>, Error> {
        self.admit()?;
        let mut unfinished = RollBackOnDrop(Some(self));
        let outcome = self.send(receipt, moment).await;
        unfinished.0 = None;
        outcome.map_err(|mut error| {
            if self.has_committed() && !error.may_have_committed() {
                let error_of_part = error.within("after a part of the turn had committed");
                error = error_of_part.with_reach(Reach::Unknown);
            }
            self.roll_back(&error);
            error
        })
    }

    /// One transaction has what is for the home. Other databases follow, and then the receipt.
    async fn send(
        &self,
        mut receipt: Option<Receipt>,
        moment: Moment,
    ) -> Result<Option<Written>, Error> {
        let client = &self.0.client;
        let needs_marker = moment != Moment::BeforeIdempotent || self.has_staged();
        let log = self.log_with_changes();
        let own_log = log.filter(|log| log.place().is_some());
        let foreign_log = log.filter(|log| log.place().is_none());
        let (at_home, foreign) = self.take_by_database();
        let is_whole = moment == Moment::End && foreign.is_empty() && foreign_log.is_none();
        let mut rows = Vec::new();
        {
            let mut state = self.0.state.lock();
            if let Some(marker) = state.marker.take_if(|_| !is_whole && needs_marker) {
                rows.push(marker);
                state.is_marked = true;
            }
            if let Some(receipt) = receipt.as_mut().filter(|_| state.is_marked) {
                receipt.id = Self::id_after_marker(&receipt.id);
            }
            rows.extend(receipt.take_if(|_| is_whole));
            if let Some((gate, end)) = state.gate.take_if(|_| !is_whole || !rows.is_empty()) {
                if Instant::now() > end {
                    let message = "the turn took so long that another run's receipt may be gone";
                    return Err(Error::unavailable(message, true));
                }
                rows.push(gate);
            }
        }
        let has_changes = !at_home.is_empty() || own_log.is_some();
        let changes = Changes::of(client, at_home, rows);

        let is_shared = changes.as_ref().is_none_or(Changes::cannot_be_refused);
        match (own_log, changes) {
            (Some(log), changes) if is_whole && is_shared => return log.release(changes).map(Some),
            (None, None) if is_whole => return self.earlier_commit(),
            (log, changes) => {
                self.earlier_commits_ended().await?;
                match (log, changes) {
                    (Some(log), changes) => wait_for(Some(log.release(changes)?)).await?,
                    (None, Some(changes)) => changes.commit(self.required_home()?).await?,
                    (None, None) => {}
                }
            }
        }
        {
            let mut state = self.0.state.lock();
            state.has_begun = true;
            state.has_committed |= has_changes;
        }

        if let Some(log) = foreign_log {
            wait_for(Some(log.release(None)?)).await?;
            self.note_commit();
        }
        for (place, list) in foreign {
            if let Some(changes) = Changes::of(client, list, Vec::new()) {
                Box::pin(changes.commit(place)).await?;
                self.note_commit();
            }
        }
        if let Some(changes) = Changes::of(client, Vec::new(), Vec::from_iter(receipt)) {
            Box::pin(changes.commit(self.required_home()?)).await?;
        }
        Ok(None)
    }

    fn required_home(&self) -> Result<Place, Error> {
        self.home()?.ok_or_else(|| {
            let message = "the grain has no database for the receipt of this call: it has no \
                           state, and neither a tenant nor a `DefaultShardId`";
            Error::new(ErrorKind::Config, message)
        })
    }

    fn take_by_database(&self) -> (Vec<Change>, Vec<(Place, Vec<Change>)>) {
        let mut state = self.0.state.lock();
        let (mut at_home, mut foreign) = (Vec::new(), Vec::<(Place, Vec<_>)>::new());
        for Entry { place, change, .. } in take(&mut state.entries) {
            let is_there = |other: &Place| other.has_name_of(&place);
            if state.home.as_ref().is_some_and(is_there) {
                at_home.push(change);
            } else if let Some((_, list)) = foreign.iter_mut().find(|it| is_there(&it.0)) {
                list.push(change);
            } else {
                foreign.push((place, vec![change]));
            }
        }
        (at_home, foreign)
    }
}

impl Entry {
    fn is_of(&self, record: Record<'_>) -> bool {
        matches!(&self.change, Change::Part(part) if part.record() == Some(record))
    }
}

pub(crate) async fn wait_for(written: Option<Written>) -> Result<(), Error> {
    match written {
        Some(written) => written.wait().await.clone(),
        None => Ok(()),
    }
}

struct RollBackOnDrop<'s>(Option<&'s Staging>);

impl Drop for RollBackOnDrop<'_> {
    fn drop(&mut self) {
        if let Some(staging) = self.0 {
            staging.roll_back(&Error::unavailable("the turn's commit was dropped", true));
        }
    }
}
