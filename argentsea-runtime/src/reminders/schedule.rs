//! Which of one tenant's reminders fire when. It does no waiting, and is told the time.

#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use super::reminder::Row;
use super::ring::Hashes;
use super::{MissedTicks, Reminder};
use crate::base::time::later;
use crate::{Etag, GrainId};

/// How long after its start a reminder may be committed, and still get its first tick.
const COMMIT_LAG: Duration = Duration::from_secs(60);

pub(super) type Key = (GrainId, String);

fn key_of(reminder: &Reminder) -> Key {
    (reminder.grain.clone(), reminder.name.clone())
}

#[derive(Clone)]
pub(super) enum Scope {
    /// All that this silo owns.
    All,
    /// What was written of that since an earlier read.
    Since(SystemTime),
    Grain(GrainId),
}

/// Since when this silo has fired some hashes without a break.
#[derive(Clone)]
pub(super) struct Watch {
    pub owned: Arc<Hashes>,
    /// A reminder that starts from here on is among those that fired, or else has never ticked.
    pub since: SystemTime,
}

/// What one read of the table covers, and when it began.
#[derive(Clone)]
pub(super) struct Load {
    pub scope: Scope,
    pub owned: Arc<Hashes>,
    pub began: SystemTime,
    /// Ticks from here on are on time. It precedes `began` if the load's own timer was late.
    pub from: SystemTime,
    pub until: SystemTime,
    /// As of the last full load, if that was recent.
    pub previous: Option<Watch>,
}

impl Load {
    /// The row's next tick after the one that was last `fired`, if it falls within the window.
    pub fn next_tick(&self, row: &Row, fired: Option<SystemTime>) -> Option<SystemTime> {
        let (reminder, done) = (&row.reminder, fired.max(row.ticked_at));
        // Registered on another silo since the last load, so its first tick had no chance to fire.
        let is_new = (self.previous.as_ref()).is_some_and(|watch| {
            reminder.start >= watch.since && watch.owned.holds(&reminder.grain)
        });
        let is_owed = |last: &SystemTime| {
            let asks_for_it = reminder.missed_ticks == MissedTicks::DeliverOne;
            Some(*last) > done && (*last >= self.from || asks_for_it || is_new && done.is_none())
        };
        let owed = reminder.last_tick(self.began).filter(is_owed);
        let after = done.map_or(self.began, |done| done.max(self.began));
        Some(owed.unwrap_or_else(|| reminder.tick_after(after))).filter(|due| *due <= self.until)
    }

    /// What holds once this load, a full one, has ended.
    pub fn watch(&self) -> Watch {
        let unbroken = self.previous.as_ref().filter(|it| it.owned == self.owned);
        let lagging = self.began.checked_sub(COMMIT_LAG).unwrap_or(self.began);
        Watch {
            owned: self.owned.clone(),
            since: unbroken.map_or(self.began, |watch| watch.since.max(lagging)),
        }
    }
}

struct Scheduled {
    reminder: Arc<Reminder>,
    due: SystemTime,
}

pub(super) struct Schedule {
    window: Duration,
    entries: HashMap<Key, Scheduled>,
    /// The entries by their next tick, less those that wait for a running one.
    queue: BTreeSet<(SystemTime, Key)>,
    running: HashSet<Key>,
    /// Each reminder's last tick, kept for as long as a load could mistake it for a missed one.
    fired: HashMap<Key, (Etag, SystemTime)>,
    /// What changed here since the load in flight began, and so is newer than its rows.
    changed: Option<HashSet<Key>>,
}

impl Schedule {
    pub fn new(window: Duration) -> Self {
        Self {
            window,
            entries: HashMap::new(),
            queue: BTreeSet::new(),
            running: HashSet::new(),
            fired: HashMap::new(),
            changed: None,
        }
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn running(&self) -> usize {
        self.running.len()
    }

    pub fn next_due(&self) -> Option<SystemTime> {
        self.queue.first().map(|(due, _)| *due)
    }

    /// Takes in a reminder that was just registered. Its first tick fires however late it is.
    pub fn register(&mut self, reminder: Reminder, now: SystemTime) {
        let key = key_of(&reminder);
        self.note_change(&key);
        // A load may already have read this version of the reminder.
        if !self.has(&key, reminder.etag) {
            let fired = self.last_fired(&key, reminder.etag);
            let due = fired.map_or(reminder.start, |fired| reminder.tick_after(fired));
            self.place(key, Arc::new(reminder), due, now);
        }
    }

    pub fn unregister(&mut self, key: &Key) {
        self.note_change(key);
        self.take(key);
    }

    pub fn keep_only(&mut self, keep: impl Fn(&Key) -> bool) {
        self.entries.retain(|key, _| keep(key));
        self.queue.retain(|(_, key)| keep(key));
    }

    pub fn begin_load(&mut self) {
        self.changed = Some(HashSet::new());
    }

    pub fn cancel_load(&mut self) {
        self.changed = None;
    }

    /// `rows` are those for which the load found a next tick.
    ///
    /// Returns the grains to read again: a row that differs from a change made here may be the newer.
    pub fn finish_load(&mut self, load: &Load, rows: Vec<Row>, now: SystemTime) -> Vec<GrainId> {
        let mut current = self.changed.take().unwrap_or_default();
        let (mut unrecorded, mut doubtful) = (HashSet::new(), Vec::new());
        for row in rows {
            let (key, etag) = (key_of(&row.reminder), row.reminder.etag);
            let fired = self.last_fired(&key, etag);
            if row.reminder.missed_ticks == MissedTicks::DeliverOne && fired > row.ticked_at {
                unrecorded.insert(key.clone());
            }
            let is_changed_here = !current.insert(key.clone());
            if self.has(&key, etag) {
                continue;
            }
            if is_changed_here {
                doubtful.extend(fired.is_none().then_some(key.0));
                continue;
            }
            match load.next_tick(&row, fired) {
                Some(due) => self.place(key, Arc::new(row.reminder), due, now),
                None => drop(self.take(&key)),
            }
        }
        match &load.scope {
            Scope::All => {
                self.keep_only(|key| current.contains(key));
                let from = load.from.min(load.watch().since);
                (self.fired).retain(|key, (_, due)| *due >= from || unrecorded.contains(key));
            }
            Scope::Grain(grain) => self.keep_only(|key| key.0 != *grain || current.contains(key)),
            Scope::Since(_) => {}
        }
        doubtful
    }

    /// The first reminders that are due and can fire, `limit` at most.
    pub fn due(&mut self, now: SystemTime, limit: usize) -> Vec<Arc<Reminder>> {
        let (mut ready, mut waiting) = (Vec::new(), Vec::new());
        for queued @ (due, key) in &self.queue {
            if *due > now || ready.len() == limit {
                break;
            }
            match self.entries.get(key) {
                Some(entry) if !self.running.contains(key) => ready.push(entry.reminder.clone()),
                // Its earlier version still runs, and `finish` puts it back.
                _ => waiting.push(queued.clone()),
            }
        }
        for queued in waiting {
            self.queue.remove(&queued);
        }
        ready
    }

    /// Marks a reminder that was due as running and gives its tick, unless it has changed since.
    pub fn fire(&mut self, reminder: &Reminder, now: SystemTime) -> Option<SystemTime> {
        let key = key_of(reminder);
        let entry = (self.entries.get_mut(&key))
            .filter(|entry| entry.reminder.etag == reminder.etag && entry.due <= now)?;
        self.queue.remove(&(entry.due, key.clone()));
        let due = reminder.last_tick(now).unwrap_or(entry.due).max(entry.due);
        entry.due = reminder.tick_after(due);
        self.running.insert(key.clone());
        self.fired.insert(key, (reminder.etag, due));
        Some(due)
    }

    /// Drops a version of a reminder that the table no longer has.
    pub fn discard(&mut self, reminder: &Reminder) {
        let key = key_of(reminder);
        if self.has(&key, reminder.etag) {
            self.take(&key);
        }
    }

    /// Lets a reminder fire again, now that its handler returned at `ended`.
    pub fn finish(&mut self, ran: &Reminder, ended: SystemTime, now: SystemTime) {
        let key = key_of(ran);
        self.running.remove(&key);
        let Some(Scheduled { reminder, mut due }) = self.take(&key) else {
            return;
        };
        if due < ended && reminder.etag == ran.etag && ran.missed_ticks == MissedTicks::Skip {
            let exact = ran.last_tick(ended).filter(|last| *last == ended);
            due = exact.unwrap_or_else(|| ran.tick_after(ended));
        }
        self.place(key, reminder, due, now);
    }

    fn place(&mut self, key: Key, reminder: Arc<Reminder>, due: SystemTime, now: SystemTime) {
        self.take(&key);
        if due <= later(now, self.window) {
            self.queue.insert((due, key.clone()));
            self.entries.insert(key, Scheduled { reminder, due });
        }
    }

    fn take(&mut self, key: &Key) -> Option<Scheduled> {
        let (key, entry) = self.entries.remove_entry(key)?;
        self.queue.remove(&(entry.due, key));
        Some(entry)
    }

    fn has(&self, key: &Key, etag: Etag) -> bool {
        (self.entries.get(key)).is_some_and(|entry| entry.reminder.etag == etag)
    }

    fn last_fired(&self, key: &Key, etag: Etag) -> Option<SystemTime> {
        let (fired_etag, due) = self.fired.get(key)?;
        (*fired_etag == etag).then_some(*due)
    }

    fn note_change(&mut self, key: &Key) {
        if let Some(changed) = &mut self.changed {
            changed.insert(key.clone());
        }
    }
}
