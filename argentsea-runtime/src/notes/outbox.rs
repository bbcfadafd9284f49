//! The notes that a client has left, and those it has yet to. One task writes them, in batches.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep, timeout_at};

use super::note::{Note, Topic};
use super::sql::SqlNotes;
use crate::client::Client;

/// How long a writer waits for its note.
pub(super) const PATIENCE: Duration = Duration::from_secs(1);

/// A write that takes longer counts as an outage, so that a unit's many notes do not each wait.
const SLOW_WRITE: Duration = Duration::from_secs(2);

/// How much longer a note stays open than was asked, so that later commits can share it.
const SPARE: Duration = Duration::from_secs(1);
const SHORTEST_OPENING: Duration = Duration::from_secs(3);

const FIRST_RETRY: Duration = Duration::from_millis(500);
const LONGEST_RETRY: Duration = Duration::from_secs(8);

/// By then the sweeps have found the work.
const GIVE_UP_AFTER: Duration = Duration::from_mins(10);

type Key = (Topic, i16);

/// Announces work that is `due` then or later, and commits by `until`.
#[derive(Clone, Copy)]
struct Opening {
    due: SystemTime,
    until: Instant,
}

impl Opening {
    fn covers(self, other: Self) -> bool {
        self.due <= other.due && self.until >= other.until
    }

    fn merge(&mut self, other: Self) {
        (self.due, self.until) = (self.due.min(other.due), self.until.max(other.until));
    }
}

/// A client's outboxes, by service id.
#[derive(Default)]
struct Outboxes(Mutex<HashMap<String, Arc<Outbox>>>);

pub(super) struct Outbox {
    table: SqlNotes,
    state: Mutex<OutboxState>,
    /// Changes whenever a write has ended.
    written: watch::Sender<()>,
}

#[derive(Default)]
struct OutboxState {
    left: HashMap<Key, Opening>,
    wanted: BTreeMap<Key, Opening>,
    writer: Option<JoinHandle<()>>,
    /// When the write in flight began.
    sent: Option<Instant>,
    /// The last write failed or was slow, so nobody waits for the next.
    is_down: bool,
}

impl OutboxState {
    fn has_left(&self, key: Key, opening: Opening) -> bool {
        self.left.get(&key).is_some_and(|left| left.covers(opening))
    }

    fn want(&mut self, key: Key, opening: Opening) {
        self.wanted.entry(key).or_insert(opening).merge(opening);
    }
}

impl Outbox {
    /// `None` if the client has no common database.
    pub fn of(client: &Client, service_id: &str) -> Option<Arc<Self>> {
        let outboxes = client.extensions.shared::<Outboxes>();
        let mut outboxes = outboxes.0.lock();
        if !outboxes.contains_key(service_id) {
            let outbox = Self {
                table: SqlNotes::of(client, service_id)?,
                state: Mutex::default(),
                written: watch::Sender::default(),
            };
            outboxes.insert(service_id.to_owned(), Arc::new(outbox));
        }
        outboxes.get(service_id).cloned()
    }

    /// Sees to it that the note is open for so long from now, and waits a little for that.
    pub async fn leave(self: &Arc<Self>, note: Note, open_for: Duration) {
        let mut written = self.written.subscribe();
        let (key, opening) = self.request(note, open_for);
        let is_settled = || {
            let state = self.state.lock();
            state.is_down || state.has_left(key, opening)
        };
        if is_settled() {
            return;
        }
        let settled = async { while written.changed().await.is_ok() && !is_settled() {} };
        let now = Instant::now();
        let outage = self.state.lock().sent.unwrap_or(now) + SLOW_WRITE;
        if now < outage {
            let _ = timeout_at(outage.min(now + PATIENCE), settled).await;
        }
    }

    /// The same without waiting.
    pub fn post(self: &Arc<Self>, note: Note, open_for: Duration) {
        self.request(note, open_for);
    }

    fn request(self: &Arc<Self>, note: Note, open_for: Duration) -> (Key, Opening) {
        let key = (note.topic, note.tenant);
        let opening = Opening {
            due: note.due,
            until: Instant::now() + open_for,
        };
        let mut state = self.state.lock();
        if !state.has_left(key, opening) {
            state.want(key, opening);
            // A writer ends with its runtime, which a client may outlive.
            if state.writer.as_ref().is_none_or(JoinHandle::is_finished)
                && let Ok(runtime) = Handle::try_current()
            {
                state.sent = None;
                state.writer = Some(runtime.spawn(self.clone().write_all()));
            }
        }
        (key, opening)
    }

    async fn write_all(self: Arc<Self>) {
        let (mut retry, mut lag) = (FIRST_RETRY, Duration::ZERO);
        while let Some(batch) = self.next_batch() {
            let sent = Instant::now();
            let open_for = move |opening: &Opening| {
                SHORTEST_OPENING.max(opening.until - sent + SPARE) + 2 * lag
            };
            let notes = batch.iter().map(|(&(topic, tenant), opening)| {
                let due = opening.due;
                (Note { topic, tenant, due }, open_for(opening))
            });
            let outcome = self.table.leave(notes).await;
            let now = Instant::now();
            lag = LONGEST_RETRY.min(now - sent);
            {
                let mut state = self.state.lock();
                state.sent = None;
                state.is_down = outcome.is_err() || now - sent > SLOW_WRITE;
                for (key, mut opening) in batch {
                    let until = sent + open_for(&opening);
                    // A note that was closed by the time it committed may have fallen between polls.
                    if outcome.is_err() || until < now {
                        state.want(key, opening);
                        continue;
                    }
                    opening.until = until;
                    // The table merges a note with one that is still open.
                    if let Some(earlier) = state.left.get(&key).filter(|it| it.until >= now) {
                        opening.merge(*earlier);
                    }
                    state.left.insert(key, opening);
                }
            }
            self.written.send_replace(());
            let Err(error) = outcome else {
                retry = FIRST_RETRY;
                continue;
            };
            if retry == FIRST_RETRY {
                tracing::warn!(%error, "cannot leave notes, so new jobs and reminders may be late");
            }
            sleep(retry).await;
            retry = LONGEST_RETRY.min(2 * retry);
        }
    }

    /// `None` ends the writer.
    fn next_batch(&self) -> Option<BTreeMap<Key, Opening>> {
        let mut state = self.state.lock();
        let mut batch = std::mem::take(&mut state.wanted);
        batch.retain(|key, it| !state.has_left(*key, *it) && it.until.elapsed() < GIVE_UP_AFTER);
        if batch.is_empty() {
            (state.writer, state.is_down) = (None, false);
            return None;
        }
        state.sent = Some(Instant::now());
        Some(batch)
    }
}
