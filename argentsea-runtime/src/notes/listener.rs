//! A silo's side: one poller for all of a client's listeners.

use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::task::AbortHandle;
use tokio::time::{Instant, sleep, sleep_until};

use super::inbox::{Heard, Inbox, Inboxes};
use super::note::Topic;
use super::sql::SqlNotes;
use crate::client::Client;

const POLL_INTERVAL: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_secs(4);

/// The table keeps a closed note's due time for a minute. A longer silence may have missed it.
const LONGEST_SILENCE: Duration = Duration::from_secs(50);

/// Each gap costs a sweep of all tenants.
const GAP_INTERVAL: Duration = Duration::from_secs(60);

/// Hears one topic's notes, from [`Client::listen`].
pub(crate) struct Listener {
    inbox: Arc<Inbox>,
    _poller: Option<Arc<Poller>>,
}

impl Listener {
    /// Waits for notes. What arrives between calls is merged, and cancelling loses nothing.
    pub async fn next(&mut self) -> Heard {
        self.inbox.next().await
    }
}

impl Client {
    /// Hears of each commit that is announced from now on, at least once after that commit.
    ///
    /// It must be called in a runtime, and before the service's first sweep.
    pub(crate) fn listen(&self, topic: Topic) -> Listener {
        let inbox = Inbox::new(&self.config().cluster().service_id, topic);
        self.extensions.shared::<Inboxes>().add(&inbox);
        #[cfg(feature = "testing")]
        if let Some(memory) = self.memory() {
            memory.extensions().shared::<Inboxes>().add(&inbox);
        }
        Listener {
            inbox,
            _poller: Poller::of(self),
        }
    }
}

struct Poller(AbortHandle);

#[derive(Default)]
struct SharedPoller(Mutex<Weak<Poller>>);

impl Poller {
    fn of(client: &Client) -> Option<Arc<Self>> {
        let table = SqlNotes::of(client, &client.config().cluster().service_id)?;
        let shared = client.extensions.shared::<SharedPoller>();
        let mut shared = shared.0.lock();
        // A poller ends with its runtime, which a client may outlive.
        let running = shared.upgrade().filter(|poller| !poller.0.is_finished());
        let poller = running.unwrap_or_else(|| {
            let task = tokio::spawn(poll(table, client.extensions.shared(), Instant::now()));
            Arc::new(Self(task.abort_handle()))
        });
        *shared = Arc::downgrade(&poller);
        Some(poller)
    }
}

impl Drop for Poller {
    fn drop(&mut self) {
        self.0.abort();
    }
}

/// It goes by real time, as the commits that it waits for do.
async fn poll(table: SqlNotes, inboxes: Arc<Inboxes>, mut last_read: Instant) {
    let (mut cursor, mut pause) = (None, POLL_INTERVAL);
    let (mut has_gap, mut next_gap) = (false, last_read);
    loop {
        let began = Instant::now();
        let (read_at, notes) = match table.read(cursor).await {
            Ok(read) => read,
            Err(error) => {
                if pause == POLL_INTERVAL {
                    tracing::warn!(%error, "cannot read notes, so work from other clients may be late");
                }
                has_gap = true;
                sleep(pause).await;
                pause = LONGEST_PAUSE.min(2 * pause);
                continue;
            }
        };
        for note in notes {
            inboxes.tell(table.service_id(), note);
        }
        has_gap |= last_read.elapsed() > LONGEST_SILENCE;
        if has_gap && began >= next_gap {
            inboxes.tell_of_gap();
            (has_gap, next_gap) = (false, began + GAP_INTERVAL);
        }
        (cursor, last_read, pause) = (Some(read_at), began, POLL_INTERVAL);
        sleep_until(began + POLL_INTERVAL).await;
    }
}
