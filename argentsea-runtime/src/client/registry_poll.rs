//! Reads a shard set's registry each second, and sooner when a call asks.

use std::sync::{Arc, Weak};
use std::time::Duration;

use argentsea_derive::{Call, Model};
use tokio::sync::{Notify, watch};
use tokio::time::{sleep, timeout};

use super::Database;
use crate::base::error::{Error, Reach};
use crate::config::{Stage, TenantRecord};
use crate::exec::spawn;

const INTERVAL: Duration = Duration::from_secs(1);

/// However many calls ask, a set's reads are this far apart.
const LEAST_GAP: Duration = Duration::from_millis(50);

/// What keeps the rows.
pub(super) trait Follower: Send + Sync + 'static {
    /// The common database and the set's name, unless a reload has taken the set's servers away.
    fn source(&self) -> Option<(Database, String)>;

    /// `is_all` means that there are no other rows.
    fn take(&self, rows: Vec<TenantRecord>, is_all: bool);

    /// No more rows come until the next call, as when the task's runtime has stopped.
    fn lose_touch(&self);
}

#[derive(Default)]
pub(super) struct Poller {
    progress: watch::Sender<Progress>,
    wanted: Notify,
}

#[derive(Default)]
struct Progress {
    is_running: bool,
    /// How many reads have begun, and the number of the last that ended.
    begun: u64,
    ended: u64,
    failure: Option<Error>,
}

impl Poller {
    pub fn start(self: &Arc<Self>, follower: &Weak<impl Follower>) {
        let start = |progress: &mut Progress| !std::mem::replace(&mut progress.is_running, true);
        if !self.progress.borrow().is_running && self.progress.send_if_modified(start) {
            spawn(Task(self.clone(), follower.clone()).run());
        }
    }

    pub fn is_failing(&self) -> bool {
        self.progress.borrow().failure.is_some()
    }

    /// Waits for a read that begins after this call. Concurrent callers share it.
    pub async fn refresh(self: &Arc<Self>, follower: &Weak<impl Follower>) -> Result<(), Error> {
        let mut progress = self.progress.subscribe();
        let before = progress.borrow().begun;
        self.wanted.notify_one();
        loop {
            self.start(follower);
            let next = progress.wait_for(|it| it.ended > before || !it.is_running);
            match next.await.as_deref() {
                Ok(it) if it.ended > before => return it.failure.clone().map_or(Ok(()), Err),
                _ => {}
            }
            // Outside a runtime the task ends at once, and only a time-out ends this loop.
            tokio::task::yield_now().await;
        }
    }
}

struct Task<F: Follower>(Arc<Poller>, Weak<F>);

impl<F: Follower> Task<F> {
    async fn run(self) {
        let (poller, mut since) = (&self.0, 0);
        while let Some((database, set)) = self.1.upgrade().and_then(|it| it.source()) {
            poller.progress.send_modify(|progress| progress.begun += 1);
            let mut rows = read(&database, &set, since).await;
            // No row is ever removed, so the database has been restored or replaced.
            if since > 0 && rows.as_ref().is_ok_and(Vec::is_empty) {
                since = 0;
                rows = read(&database, &set, since).await;
            }
            drop(database);
            let failure = rows.map(|rows| self.deliver(rows, &mut since)).err();
            if let Some(error) = failure.as_ref().filter(|_| !poller.is_failing()) {
                tracing::warn!(target: "argentsea", set, %error, "cannot read the registry of tenants");
            }
            (poller.progress).send_modify(|it| (it.ended, it.failure) = (it.begun, failure));
            sleep(LEAST_GAP).await;
            _ = timeout(INTERVAL - LEAST_GAP, poller.wanted.notified()).await;
        }
    }

    fn deliver(&self, mut rows: Vec<Row>, since: &mut i64) {
        let is_all = *since == 0;
        rows.retain(|row| row.version > *since);
        *since = rows.iter().map(|row| row.version).fold(*since, i64::max);
        if let Some(follower) = self.1.upgrade() {
            follower.take(Vec::from_iter(rows.into_iter().map(Row::record)), is_all);
        }
    }
}

impl<F: Follower> Drop for Task<F> {
    fn drop(&mut self) {
        self.1.upgrade().inspect(|it| it.lose_touch());
        (self.0.progress).send_modify(|progress| progress.is_running = false);
    }
}

/// A replica could still name a database that a move has left.
async fn read(database: &Database, shard_set: &str, since: i64) -> Result<Vec<Row>, Error> {
    let call = ReadTenants { shard_set, since };
    let rows = database.writer().query(&call).await;
    rows.map_err(|error| {
        let message = format!("cannot read the registry of tenants: {error}");
        (Error::new(error.kind(), message).with_transient(error.is_transient()))
            .with_reach(Reach::Unsent)
    })
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "rdr.orleans_tenant_read_v1"),
    sqlserver(routine = "rdr.OrleansTenantReadV1"),
    returns = Vec<Row>,
    ignore = ["work"],
    idempotent
)]
struct ReadTenants<'a> {
    shard_set: &'a str,
    since: i64,
}

#[derive(Model)]
struct Row {
    shard_id: i16,
    name: String,
    server_key: String,
    database_name: String,
    status: String,
    is_held: bool,
    is_paused: bool,
    version: i64,
}

impl Row {
    fn record(self) -> TenantRecord {
        TenantRecord {
            shard: self.shard_id,
            name: self.name,
            server: self.server_key,
            database: self.database_name,
            stage: Stage::of_word(&self.status),
            is_held: self.is_held,
            is_paused: self.is_paused,
        }
    }
}
