//! Each active grain's queue of calls, and the choice of which grains make room for others.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;
use std::time::Duration;

use argentsea::__engine::{Ending, overloaded};
use argentsea::{Error, GrainId};
use tokio::sync::{Notify, oneshot};
use tokio::task::AbortHandle;
use tokio::time::Instant;

use crate::call_id::CallId;
use crate::request::Request;

const MOST_CALLS_OF_GRAIN: usize = 1000;
/// How many grains may wait for room, and how many waiting calls hold jobs back.
const MOST_WAITING: usize = 10_000;
const MOST_LOOKED_AHEAD: usize = 64;
const PRUNE_INTERVAL: Duration = Duration::from_secs(1);

pub(super) struct Call {
    pub request: Request,
    pub caller: oneshot::Sender<Ending>,
}

/// What a grain's task does next.
#[allow(clippy::large_enum_variant, reason = "a box would cost each call")]
pub(super) enum Next {
    Take(Call),
    Deactivate,
    Wait,
    Exit,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Open,
    Closing,
    Abandoned,
}

pub(super) struct Table {
    entries: HashMap<GrainId, Entry>,
    /// The grains that have nothing to do, by when they came to that.
    idle: BTreeMap<u64, GrainId>,
    last_idle: u64,
    max_grains: usize,
    /// How many entries have been told to make room. The rest keep theirs, or wait for some.
    evicted: usize,
    waiting_calls: usize,
    pruned_at: Instant,
    phase: Phase,
}

struct Entry {
    queue: VecDeque<Call>,
    wake: Arc<Notify>,
    task: AbortHandle,
    idle_since: Option<u64>,
    is_evicted: bool,
}

impl Entry {
    /// Drops the calls whose time is up, and counts them.
    fn prune(&mut self) -> usize {
        let (before, now) = (self.queue.len(), Instant::now());
        self.queue.retain(|call| now < call.request.deadline);
        before - self.queue.len()
    }
}

impl Table {
    pub fn new(max_grains: usize) -> Self {
        Self {
            entries: HashMap::new(),
            idle: BTreeMap::new(),
            last_idle: 0,
            max_grains,
            evicted: 0,
            waiting_calls: 0,
            pruned_at: Instant::now(),
            phase: Phase::Open,
        }
    }

    pub fn admits(&self, request: &Request) -> bool {
        self.phase == Phase::Open || self.phase == Phase::Closing && !request.chain.is_empty()
    }

    /// Queues a call. `spawn` starts the task of a grain that has none.
    pub fn add(
        &mut self,
        call: Call,
        spawn: impl FnOnce(&GrainId, &Arc<Notify>) -> AbortHandle,
    ) -> Result<(), Error> {
        if !self.admits(&call.request) {
            return Err(Error::unavailable("the silo is stopping", false));
        }
        if let Some(entry) = self.entries.get_mut(&call.request.grain) {
            let is_late = |oldest: &Call| oldest.request.deadline <= Instant::now();
            if entry.queue.len() >= MOST_CALLS_OF_GRAIN && entry.queue.front().is_some_and(is_late)
            {
                self.waiting_calls -= entry.prune();
            }
            if entry.queue.len() >= MOST_CALLS_OF_GRAIN {
                let message =
                    format_args!("{MOST_CALLS_OF_GRAIN} calls already wait for the grain");
                return Err(overloaded(message));
            }
            entry.queue.push_back(call);
            if let Some(since) = entry.idle_since.take() {
                self.idle.remove(&since);
                entry.wake.notify_one();
            }
        } else if self.entries.len() >= self.max_grains.saturating_add(MOST_WAITING) {
            let message = format_args!("{MOST_WAITING} grains already wait for room in the silo");
            return Err(overloaded(message));
        } else {
            let (grain, wake) = (call.request.grain.clone(), Arc::default());
            let entry = Entry {
                task: spawn(&grain, &wake),
                queue: VecDeque::from([call]),
                wake,
                idle_since: None,
                is_evicted: false,
            };
            self.entries.insert(grain, entry);
            self.make_room();
        }
        self.waiting_calls += 1;
        Ok(())
    }

    pub fn next(&mut self, grain: &GrainId, is_active: bool) -> Next {
        let must_go = self.lacks_room() || self.phase != Phase::Open;
        let Some(entry) = self.entries.get_mut(grain) else {
            return Next::Exit;
        };
        if let Some(since) = entry.idle_since.take() {
            self.idle.remove(&since);
        }
        if entry.is_evicted && is_active {
            return Next::Deactivate;
        }
        let was_evicted = std::mem::take(&mut entry.is_evicted);
        self.evicted -= usize::from(was_evicted);
        if let Some(call) = entry.queue.pop_front() {
            self.waiting_calls -= 1;
            if was_evicted {
                self.make_room();
            }
            Next::Take(call)
        } else if !is_active {
            self.entries.remove(grain);
            Next::Exit
        } else if must_go {
            entry.is_evicted = true;
            self.evicted += 1;
            Next::Deactivate
        } else {
            self.last_idle += 1;
            entry.idle_since = Some(self.last_idle);
            self.idle.insert(self.last_idle, grain.clone());
            Next::Wait
        }
    }

    /// The ids among a grain's next calls.
    pub fn next_ids(&self, grain: &GrainId) -> Vec<CallId> {
        let calls = self.entries.get(grain).into_iter().flat_map(|it| &it.queue);
        let next = calls.take(MOST_LOOKED_AHEAD);
        next.filter_map(|call| call.request.id.clone()).collect()
    }

    fn lacks_room(&self) -> bool {
        self.entries.len() - self.evicted > self.max_grains
    }

    fn make_room(&mut self) {
        if self.lacks_room() {
            self.evict_one();
        }
    }

    fn evict_one(&mut self) -> Option<()> {
        let (_, grain) = self.idle.pop_first()?;
        let entry = self.entries.get_mut(&grain)?;
        (entry.idle_since, entry.is_evicted) = (None, true);
        entry.wake.notify_one();
        self.evicted += 1;
        Some(())
    }

    pub fn is_overloaded(&mut self) -> bool {
        // Calls behind turns that hang would otherwise count for ever.
        if self.waiting_calls >= MOST_WAITING && self.pruned_at.elapsed() >= PRUNE_INTERVAL {
            self.waiting_calls -= self.entries.values_mut().map(Entry::prune).sum::<usize>();
            self.pruned_at = Instant::now();
        }
        self.lacks_room() || self.waiting_calls >= MOST_WAITING
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// From now on, each grain is deactivated when it has nothing to do.
    pub fn close(&mut self) {
        if self.phase == Phase::Open {
            self.phase = Phase::Closing;
        }
        while self.evict_one().is_some() {}
    }

    /// Drops every call, and gives the grains' tasks.
    pub fn abandon(&mut self) -> Vec<AbortHandle> {
        let old = std::mem::replace(self, Self::new(self.max_grains));
        self.phase = Phase::Abandoned;
        old.entries.into_values().map(|it| it.task).collect()
    }
}
