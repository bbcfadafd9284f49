//! Receipts in memory.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, SystemTime};

/// The name of a database or a shard set, and an id.
type Key = (String, String);

#[derive(Default)]
pub(super) struct Receipts {
    replies: HashMap<Key, (String, SystemTime)>,
    by_expiry: BTreeSet<(SystemTime, Key)>,
}

impl Receipts {
    pub fn reply(&self, name: &str, id: &str, now: SystemTime) -> Option<&String> {
        let (reply, expiry) = self.replies.get(&(name.to_owned(), id.to_owned()))?;
        (now < *expiry).then_some(reply)
    }

    pub fn add(&mut self, key: Key, reply: String, now: SystemTime, lifetime: Duration) {
        while self.by_expiry.first().is_some_and(|first| first.0 <= now)
            && let Some((_, key)) = self.by_expiry.pop_first()
        {
            self.replies.remove(&key);
        }
        let expiry = now + lifetime;
        self.by_expiry.insert((expiry, key.clone()));
        self.replies.insert(key, (reply, expiry));
    }
}
