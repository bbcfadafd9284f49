//! What listeners have yet to hear.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};
use std::time::SystemTime;

use parking_lot::Mutex;
use tokio::sync::Notify;

use super::note::{Note, Topic};

#[derive(Debug)]
pub(crate) enum Heard {
    /// Tenants that may have new work, each with the earliest time at which that is due.
    Tenants(BTreeMap<i16, SystemTime>),
    /// Notes may have been lost, so any tenant may have new work.
    Gap,
}

pub(super) struct Inbox {
    service_id: String,
    topic: Topic,
    unheard: Mutex<Unheard>,
    arrived: Notify,
}

#[derive(Default)]
struct Unheard {
    tenants: BTreeMap<i16, SystemTime>,
    has_gap: bool,
}

impl Inbox {
    pub fn new(service_id: &str, topic: Topic) -> Arc<Self> {
        Arc::new(Self {
            service_id: service_id.to_owned(),
            topic,
            unheard: Mutex::default(),
            arrived: Notify::new(),
        })
    }

    pub async fn next(&self) -> Heard {
        loop {
            if let Some(heard) = self.take() {
                return heard;
            }
            self.arrived.notified().await;
        }
    }

    fn take(&self) -> Option<Heard> {
        let mut unheard = self.unheard.lock();
        if std::mem::take(&mut unheard.has_gap) {
            return Some(Heard::Gap);
        }
        let tenants = std::mem::take(&mut unheard.tenants);
        (!tenants.is_empty()).then_some(Heard::Tenants(tenants))
    }
}

/// The inboxes of one client, or of all clients of one memory.
#[derive(Default)]
pub(super) struct Inboxes(Mutex<Vec<Weak<Inbox>>>);

impl Inboxes {
    pub fn add(&self, inbox: &Arc<Inbox>) {
        let mut inboxes = self.0.lock();
        inboxes.retain(|inbox| inbox.strong_count() > 0);
        inboxes.push(Arc::downgrade(inbox));
    }

    pub fn tell(&self, service_id: &str, note: Note) {
        let is_for =
            |inbox: &Arc<Inbox>| inbox.topic == note.topic && inbox.service_id == service_id;
        for inbox in self
            .0
            .lock()
            .iter()
            .filter_map(Weak::upgrade)
            .filter(is_for)
        {
            let mut unheard = inbox.unheard.lock();
            let due = unheard.tenants.entry(note.tenant).or_insert(note.due);
            *due = note.due.min(*due);
            inbox.arrived.notify_one();
        }
    }

    pub fn tell_of_gap(&self) {
        for inbox in self.0.lock().iter().filter_map(Weak::upgrade) {
            inbox.unheard.lock().has_gap = true;
            inbox.arrived.notify_one();
        }
    }
}
