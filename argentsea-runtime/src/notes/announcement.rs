//! A writer's side: the note around one commit.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::inbox::Inboxes;
use super::note::{Note, Topic};
use super::outbox::Outbox;
use crate::base::error::Error;
use crate::client::Client;

/// How long a commit is expected to take. One that outlasts its note leaves another.
const COMMIT_TIME: Duration = Duration::from_secs(1);

/// How long silos look for a commit whose outcome is unknown, and which may still be under way.
const DOUBT: Duration = Duration::from_secs(30);

/// A note that was left for a commit. Dropping it unfinished counts as an unknown outcome.
#[must_use = "call `finish` after the commit"]
pub(crate) struct Announcement {
    client: Client,
    service_id: String,
    note: Note,
    /// `None` without a common database, as in memory.
    outbox: Option<Arc<Outbox>>,
    is_finished: bool,
}

impl Client {
    /// Tells the silos that a commit is about to give `tenant` work which is `due` then.
    ///
    /// It never fails, and waits only briefly. Without a note, the service's sweep finds the work.
    #[cfg(feature = "journal")]
    pub(crate) async fn announce(
        &self,
        topic: Topic,
        tenant: i16,
        due: SystemTime,
    ) -> Announcement {
        let config = self.config();
        (self.announce_to(&config.cluster().service_id, topic, tenant, due)).await
    }

    /// The same for the silos of any service.
    pub(crate) async fn announce_to(
        &self,
        service_id: &str,
        topic: Topic,
        tenant: i16,
        due: SystemTime,
    ) -> Announcement {
        let (note, outbox) = (Note { topic, tenant, due }, Outbox::of(self, service_id));
        if let Some(outbox) = &outbox {
            // Renewed ahead of need, so that a steady writer never waits.
            outbox.post(note, 2 * COMMIT_TIME);
            outbox.leave(note, COMMIT_TIME).await;
        }
        Announcement {
            client: self.clone(),
            service_id: service_id.to_owned(),
            note,
            outbox,
            is_finished: false,
        }
    }
}

impl Announcement {
    /// Takes the commit's error, if it had one. Afterwards the process may exit.
    pub async fn finish(mut self, error: Option<&Error>) {
        match error {
            None => self.confirm(Duration::ZERO).await,
            Some(error) if error.may_have_committed() => self.confirm(DOUBT).await,
            Some(_) => {}
        }
        self.is_finished = true;
    }

    async fn confirm(&self, open_for: Duration) {
        #[cfg(feature = "testing")]
        if let Some(memory) = self.client.memory()
            && super::memory::leave(memory).await
        {
            return self.tell(&memory.extensions().shared());
        }
        self.tell(&self.client.extensions.shared());
        if let Some(outbox) = &self.outbox {
            outbox.leave(self.note, open_for).await;
        }
    }

    fn tell(&self, inboxes: &Inboxes) {
        inboxes.tell(&self.service_id, self.note);
    }
}

impl Drop for Announcement {
    fn drop(&mut self) {
        if self.is_finished {
            return;
        }
        #[cfg(feature = "testing")]
        if let Some(memory) = self.client.memory() {
            self.tell(&memory.extensions().shared());
        }
        if let Some(outbox) = &self.outbox {
            outbox.post(self.note, DOUBT);
        }
    }
}
