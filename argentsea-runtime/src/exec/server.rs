//! One server's schedule, behind the lock that all its endpoints share.
//!
//! Connections are opened and closed in tasks of their own, so that the budget stays exact even if
//! the call that caused the work is dropped.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

#[cfg(feature = "storage")]
use super::congestion::Congestion;
use super::locations::ShardLocations;
use super::schedule::{PoolId, Schedule, Task};
use super::spawn;
use super::target::{Pooled, Target};
use super::tasks::{self, TaskEnd};
use crate::base::error::{Error, ErrorKind};
use crate::config::{EndpointSettings, HostKind};

/// A client's servers.
#[derive(Default)]
pub(crate) struct Servers {
    /// By the first host, its port and instance, and whether a standby is sought from there on.
    known: HashMap<(String, u16, Option<String>, bool), Weak<Server>>,
    pub(super) locations: Arc<ShardLocations>,
}

impl Servers {
    pub(super) fn of(&mut self, settings: &EndpointSettings) -> Arc<Server> {
        let instance = settings.sql_server.instance.as_deref();
        let seeks_standby = matches!(
            settings.host_kind,
            HostKind::Standby | HostKind::PreferStandby | HostKind::ReadOnly
        );
        let address = (
            settings.host.to_lowercase(),
            settings.port,
            instance.map(str::to_lowercase),
            seeks_standby && !settings.other_hosts.is_empty(),
        );
        let known = self.known.entry(address).or_default();
        known.upgrade().unwrap_or_else(|| {
            let server = Arc::new(Server {
                state: Mutex::new(State {
                    schedule: Schedule::new(),
                    targets: Vec::new(),
                    alarm: None,
                }),
                #[cfg(feature = "storage")]
                congestion: Congestion::default(),
            });
            *known = Arc::downgrade(&server);
            server
        })
    }
}

pub(super) struct Server {
    state: Mutex<State>,
    #[cfg(feature = "storage")]
    pub congestion: Congestion,
}

struct State {
    schedule: Schedule<Pooled>,
    /// By pool.
    targets: Vec<Arc<Target>>,
    /// When a task will call `tick`. It ends early if the sender is dropped.
    alarm: Option<(Instant, oneshot::Sender<()>)>,
}

impl Server {
    pub fn add(&self, target: Arc<Target>) -> PoolId {
        let mut state = self.state.lock();
        let id = state.schedule.add(target.settings.clone());
        match state.targets.get_mut(id) {
            Some(vacant) => *vacant = target,
            None => state.targets.push(target),
        }
        id
    }

    /// Tells the schedule something, and starts the tasks that follow from it.
    pub fn update<T>(self: &Arc<Self>, change: impl FnOnce(&mut Schedule<Pooled>) -> T) -> T {
        let mut guard = self.state.lock();
        let state = &mut *guard;
        let result = change(&mut state.schedule);
        let due = state.schedule.next_tick();
        let alarm = due.filter(|&due| state.alarm.as_ref().is_none_or(|set| due < set.0));
        if alarm.is_none() && state.schedule.tasks.is_empty() {
            return result;
        }
        let alarm = alarm.map(|due| {
            let (sender, called_off) = oneshot::channel();
            state.alarm = Some((due, sender));
            (due, called_off)
        });
        let wanted = state.schedule.tasks.drain(..);
        let wanted = wanted.map(|(id, task)| (id, state.targets[id].clone(), task));
        let wanted = Vec::from_iter(wanted);
        drop(guard);

        for (id, target, task) in wanted {
            self.start(id, target, task);
        }
        if let Some((due, called_off)) = alarm {
            self.set_alarm(due, called_off);
        }
        result
    }

    fn start(self: &Arc<Self>, pool: PoolId, target: Arc<Target>, task: Task<Pooled>) {
        match task {
            Task::Open { evicted, survey } => {
                let open = tasks::open(target, evicted, survey);
                self.spawn(pool, TaskEnd::NeverOpened, open);
            }
            Task::Close(held) => self.spawn(pool, TaskEnd::Closed, tasks::close(held)),
            Task::KeepAlive(held) => self.spawn(pool, TaskEnd::Closed, tasks::keep_alive(held)),
            Task::Count(held) => self.spawn(pool, TaskEnd::Closed, tasks::count(target, held)),
            Task::Probe => self.spawn(
                pool,
                TaskEnd::Probed { is_full: false },
                tasks::probe(target),
            ),
        }
    }

    /// Runs `task` and tells the schedule its end, or `if_stopped` if it is dropped before that.
    pub fn spawn(
        self: &Arc<Self>,
        pool: PoolId,
        if_stopped: TaskEnd,
        task: impl Future<Output = TaskEnd> + Send + 'static,
    ) {
        let report = Report {
            server: self.clone(),
            pool,
            end: Some(if_stopped),
        };
        spawn(async move {
            let end = task.await;
            report.send(end);
        });
    }

    fn set_alarm(self: &Arc<Self>, due: Instant, called_off: oneshot::Receiver<()>) {
        let alarm = Alarm {
            server: Arc::downgrade(self),
            due,
        };
        spawn(async move {
            _ = timeout_at(due, called_off).await;
            if let Some(server) = alarm.clear() {
                server.update(|schedule| schedule.tick(Instant::now()));
            }
        });
    }
}

/// Tells the schedule the end of a task when dropped, so that no place in the budget is lost.
struct Report {
    server: Arc<Server>,
    pool: PoolId,
    end: Option<TaskEnd>,
}

impl Report {
    fn send(mut self, end: TaskEnd) {
        self.end = Some(end);
    }
}

impl Drop for Report {
    fn drop(&mut self) {
        let (id, end, now) = (self.pool, self.end.take(), Instant::now());
        self.server.update(|schedule| match end {
            Some(TaskEnd::Opened(outcome)) => schedule.opened(id, outcome, now),
            Some(TaskEnd::Released(held)) => schedule.release(id, held, now),
            Some(TaskEnd::Counted(held, occupancy)) => {
                schedule.counted(id, occupancy, now);
                schedule.release(id, held, now);
            }
            Some(TaskEnd::Probed { is_full: true }) => schedule.found_full(),
            Some(TaskEnd::Probed { is_full: false }) => {}
            Some(TaskEnd::NeverOpened) => {
                // Calls on other runtimes retry, and open connections there.
                let cause = "the task that was opening a connection was stopped";
                let error = Error::new(ErrorKind::Unavailable, cause).with_transient(true);
                schedule.refuse_all(&error);
                schedule.opened(id, Err(error), now);
            }
            Some(TaskEnd::Closed) | None => schedule.closed(id, now),
        });
    }
}

/// A pending call of the schedule's `tick`.
struct Alarm {
    server: Weak<Server>,
    due: Instant,
}

impl Alarm {
    /// The server, unless it is gone or an earlier alarm has replaced this one.
    fn clear(&self) -> Option<Arc<Server>> {
        let server = self.server.upgrade()?;
        let cleared = server.state.lock().alarm.take_if(|set| set.0 == self.due);
        cleared.map(|_| server)
    }
}

// A client can outlive the runtime that it was first used on. The next call then sets a new alarm.
impl Drop for Alarm {
    fn drop(&mut self) {
        self.clear();
    }
}
