//! The task that loads and fires one tenant's reminders. Tenants share nothing that can block.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use futures_util::future::{BoxFuture, OptionFuture};
use tokio::sync::{mpsc, watch};
use tokio::task::JoinSet;

use super::backoff::Backoff;
use super::delivery::{TenantContext, deliver};
use super::reminder::Row;
use super::ring::Hashes;
use super::schedule::{Key, Load, Schedule, Scope, Watch};
use super::{Reminder, ReminderTable};
use crate::base::error::Error;
use crate::base::time::{later, since};
use crate::{Etag, GrainId};

const LONGEST_RELOAD_PAUSE: Duration = Duration::from_secs(60);

/// For the reads that ticks wait for.
const LONGEST_URGENT_PAUSE: Duration = Duration::from_secs(8);

/// A load that starts later than this after its time counts as downtime.
const TIMER_SLACK: Duration = Duration::from_secs(5);

#[derive(Clone)]
pub(super) enum Notice {
    Stored(Reminder),
    Removed(Key),
    ReloadGrain(GrainId),
    /// A note says that some client has written reminders.
    Changed,
    Reload,
}

/// How one tenant's reminders are doing, from [`ReminderService::tenants`](super::ReminderService::tenants).
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TenantStatus {
    /// How many of its reminders are in memory.
    pub scheduled: usize,
    /// How many of its ticks are running.
    pub running: usize,
    /// When the last full reload began, unless this silo's part of the ring has changed since.
    pub loaded_at: Option<SystemTime>,
    /// How many reloads in a row have failed.
    pub failures: u32,
    /// Why the last reload failed, if it did.
    pub error: Option<String>,
}

/// A load's rows, and its cursor unless it read only one grain or nothing.
type Loaded = Result<(Vec<Row>, Option<SystemTime>), Error>;

/// For reminders that are due, the etags that the table has.
type Checked = Result<Vec<Option<Etag>>, Error>;

pub(super) struct TenantTask {
    context: Arc<TenantContext>,
    shard: i16,
    owned: Arc<Hashes>,
    schedule: Schedule,
    /// The latest time seen, so that a clock that is set back repeats no tick.
    now: SystemTime,
    /// Loads run one at a time, so that a slow one cannot undo a later one.
    loading: Option<BoxFuture<'static, (Load, Loaded)>>,
    next_load: SystemTime,
    load_backoff: Backoff,
    grains_to_load: BTreeSet<GrainId>,
    /// When the last full load began, and what held after it.
    previous_load: Option<(SystemTime, Watch)>,
    /// Where the last load of `owned` left off.
    cursor: Option<SystemTime>,
    /// When to read what was written since then, if a note came after that load began.
    next_changes: Option<SystemTime>,
    changes_backoff: Backoff,
    /// Every tick waits for a read of its row, so that a removal anywhere holds from its commit.
    checking: Option<BoxFuture<'static, (Vec<Arc<Reminder>>, Checked)>>,
    next_check: SystemTime,
    check_backoff: Backoff,
    ticks: JoinSet<(Arc<Reminder>, SystemTime)>,
    status: watch::Sender<TenantStatus>,
}

impl TenantTask {
    pub fn new(
        context: Arc<TenantContext>,
        shard: i16,
        status: watch::Sender<TenantStatus>,
    ) -> Self {
        let now = context.clock.now();
        Self {
            shard,
            owned: Arc::default(),
            schedule: Schedule::new(context.options.window),
            now,
            loading: None,
            next_load: now,
            grains_to_load: BTreeSet::new(),
            previous_load: None,
            load_backoff: Backoff::up_to(LONGEST_RELOAD_PAUSE),
            cursor: None,
            next_changes: None,
            changes_backoff: Backoff::up_to(LONGEST_URGENT_PAUSE),
            checking: None,
            next_check: now,
            check_backoff: Backoff::up_to(LONGEST_URGENT_PAUSE),
            ticks: JoinSet::new(),
            status,
            context,
        }
    }

    /// For a tenant that this silo learns of late: reminders that started `since` then still get
    /// their first tick.
    pub fn owe_first_ticks(&mut self, owned: Arc<Hashes>, since: SystemTime) {
        self.previous_load = Some((self.now, Watch { owned, since }));
    }

    /// Runs until `notices` is closed, and then until its ticks have ended.
    pub async fn run(
        mut self,
        mut owned: watch::Receiver<Arc<Hashes>>,
        mut notices: mpsc::UnboundedReceiver<Notice>,
    ) {
        owned.mark_changed();
        while !notices.is_closed() {
            let timer =
                OptionFuture::from(self.wake_at().map(|at| self.context.clock.sleep_until(at)));
            let mut checked = None;
            tokio::select! {
                biased;
                Ok(()) = owned.changed() => self.set_owned(owned.borrow_and_update().clone()),
                notice = notices.recv() => notice.into_iter().for_each(|notice| self.handle_notice(notice)),
                Some((load, rows)) = OptionFuture::from(self.loading.as_mut()) => self.finish_load(load, rows),
                Some(check) = OptionFuture::from(self.checking.as_mut()) => {
                    (self.checking, checked) = (None, Some(check));
                }
                Some(Ok((reminder, ended))) = self.ticks.join_next() => {
                    let now = self.now();
                    self.schedule.finish(&reminder, ended, now);
                }
                Some(()) = timer => {}
            }
            // Notices and ring changes that arrived before a tick was due are handled before it fires.
            let now = self.now();
            if owned.has_changed().unwrap_or_default() {
                continue;
            }
            for _ in 0..notices.len() {
                notices
                    .try_recv()
                    .into_iter()
                    .for_each(|notice| self.handle_notice(notice));
            }
            if !notices.is_closed() {
                if let Some((due, etags)) = checked {
                    self.fire(due, etags, now);
                }
                self.report();
                self.begin_check(now);
                self.begin_load(now);
            }
        }
        (self.loading, self.checking) = (None, None);
        while self.ticks.join_next().await.is_some() {}
    }

    fn wake_at(&self) -> Option<SystemTime> {
        let can_check = self.checking.is_none() && self.room() > 0;
        let tick = self.schedule.next_due().filter(|_| can_check);
        let changes = self.cursor.and(self.next_changes);
        let loads = changes.into_iter().chain([self.next_load]);
        let loads = loads.filter(|_| self.loading.is_none());
        loads.chain(tick.map(|due| due.max(self.next_check))).min()
    }

    fn room(&self) -> usize {
        self.context.options.max_concurrent - self.schedule.running()
    }

    fn now(&mut self) -> SystemTime {
        self.now = self.now.max(self.context.clock.now());
        self.now
    }

    fn set_owned(&mut self, owned: Arc<Hashes>) {
        self.schedule.keep_only(|(grain, _)| owned.holds(grain));
        self.schedule.cancel_load();
        (self.owned, self.loading, self.next_load) = (owned, None, self.now());
        self.cursor = None;
        self.status.send_modify(|status| status.loaded_at = None);
    }

    fn handle_notice(&mut self, notice: Notice) {
        let now = self.now();
        match notice {
            Notice::Stored(reminder) if self.owned.holds(&reminder.grain) => {
                self.schedule.register(reminder, now);
            }
            Notice::ReloadGrain(grain) if self.owned.holds(&grain) => {
                self.grains_to_load.insert(grain);
            }
            Notice::Removed(key) => self.schedule.unregister(&key),
            Notice::Changed => self.next_changes = Some(now),
            Notice::Reload => self.next_load = self.next_load.min(now),
            Notice::Stored(_) | Notice::ReloadGrain(_) => {}
        }
    }

    fn report(&self) {
        self.status.send_modify(|status| {
            (status.scheduled, status.running) = (self.schedule.len(), self.schedule.running());
        });
    }

    fn begin_check(&mut self, now: SystemTime) {
        if self.checking.is_some() || now < self.next_check {
            return;
        }
        let due = self.schedule.due(now, self.room());
        if !due.is_empty() {
            let (table, shard) = (self.context.table.clone(), self.shard);
            self.checking = Some(Box::pin(async move {
                let etags = table.etags(shard, &due).await;
                (due, etags)
            }));
        }
    }

    fn fire(&mut self, due: Vec<Arc<Reminder>>, etags: Checked, now: SystemTime) {
        let etags = match etags {
            Ok(etags) => etags,
            Err(error) => {
                tracing::warn!(shard = self.shard, %error, "cannot check reminders, so their ticks wait");
                self.next_check = self.check_backoff.fail(now);
                return;
            }
        };
        self.check_backoff.reset();
        let mut ticks = Vec::new();
        for (reminder, etag) in due.into_iter().zip(etags) {
            if etag == Some(reminder.etag) {
                ticks.extend(
                    self.schedule
                        .fire(&reminder, now)
                        .map(|due| (reminder, due)),
                );
            } else {
                self.schedule.discard(&reminder);
                // The note of its replacement may have been lost.
                self.grains_to_load
                    .extend(etag.map(|_| reminder.grain.clone()));
            }
        }
        // The status is updated first, so that a handler finds its own tick counted.
        self.report();
        for (reminder, due) in ticks {
            self.ticks
                .spawn(deliver(self.context.clone(), reminder, due, now));
        }
    }

    fn begin_load(&mut self, now: SystemTime) {
        let options = &self.context.options;
        let has_changes = self.next_changes.is_some_and(|at| at <= now);
        let (scope, from) = if self.loading.is_some() {
            return;
        } else if self.next_load <= now {
            let planned =
                std::mem::replace(&mut self.next_load, later(now, options.reload_interval));
            self.grains_to_load.clear();
            self.next_changes = None;
            let is_on_time = since(now, planned) <= TIMER_SLACK;
            (Scope::All, if is_on_time { planned } else { now })
        } else if let Some(cursor) = self.cursor.filter(|_| has_changes) {
            self.next_changes = None;
            (Scope::Since(cursor), now)
        } else if let Some(grain) = self.grains_to_load.pop_first() {
            (Scope::Grain(grain), now)
        } else {
            return;
        };
        let is_recent =
            |(began, _): &(SystemTime, _)| since(now, *began) / 2 <= options.reload_interval;
        let load = Load {
            scope,
            owned: self.owned.clone(),
            began: now,
            from,
            until: later(now, options.window),
            previous: (self.previous_load.clone().filter(is_recent)).map(|(_, watch)| watch),
        };
        self.schedule.begin_load();
        let (table, shard) = (self.context.table.clone(), self.shard);
        self.loading = Some(Box::pin(async move {
            let rows = read(&table, shard, &load).await;
            (load, rows)
        }));
    }

    fn finish_load(&mut self, load: Load, rows: Loaded) {
        let now = self.now();
        self.loading = None;
        let (rows, cursor) = match rows {
            Ok(read) => read,
            Err(error) => return self.retry_load(&load, &error, now),
        };
        self.cursor = cursor.or(self.cursor);
        self.changes_backoff.reset();
        self.grains_to_load
            .extend(self.schedule.finish_load(&load, rows, now));
        if let Scope::All = load.scope {
            self.load_backoff.reset();
            self.previous_load = Some((load.began, load.watch()));
            self.status.send_modify(|status| {
                (status.scheduled, status.loaded_at) = (self.schedule.len(), Some(load.began));
                (status.failures, status.error) = (0, None);
            });
        }
    }

    fn retry_load(&mut self, load: &Load, error: &Error, now: SystemTime) {
        tracing::warn!(shard = self.shard, %error, "cannot load reminders");
        self.schedule.cancel_load();
        if let Scope::Since(_) = load.scope {
            self.next_changes = Some(self.changes_backoff.fail(now));
            return;
        }
        self.next_load = self.next_load.min(self.load_backoff.fail(now));
        self.status.send_modify(|status| {
            status.failures = status.failures.saturating_add(1);
            status.error = Some(error.to_string());
        });
    }
}

async fn read(table: &ReminderTable, shard: i16, load: &Load) -> Loaded {
    let since = match &load.scope {
        Scope::Grain(grain) if load.owned.holds(grain) => {
            return Ok((table.rows_of(grain, None).await?, None));
        }
        Scope::All if !load.owned.ranges().is_empty() => None,
        Scope::Since(cursor) => Some(*cursor),
        Scope::Grain(_) | Scope::All => return Ok((Vec::new(), None)),
    };
    let is_near = |row: &Row| load.next_tick(row, None).is_some();
    let changes = table.changes(shard, &load.owned, since, is_near).await?;
    Ok((changes.rows, Some(changes.cursor)))
}
