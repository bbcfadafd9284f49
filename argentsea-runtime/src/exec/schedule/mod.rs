//! Decides who gets one server's connections. It does no I/O and reads no clock: it is told what
//! happened, and leaves [`Job`]s for its owner to do.
//!
//! A connection belongs to one database, so moving it to another tenant means closing it and
//! opening a new one. That costs as much as hundreds of calls, hence turns.

mod pool;
mod sharing;
#[cfg(test)]
mod tests;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use slab::Slab;
use tokio::sync::oneshot;
use tokio::time::Instant;

use crate::config::EndpointSettings;
use crate::error::{Error, Kind};
pub(super) use pool::{Grant, Held, Reusable, Usage};
use pool::{Idle, Pool};

/// How often lifetimes are checked.
const SWEEP: Duration = Duration::from_secs(1);

pub(super) type PoolId = usize;
pub(super) type Ticket = u64;

/// Each job holds one place in the budget until its end is reported.
pub(super) enum Job<C> {
    /// Ends in [`Schedule::opened`]. The evicted connection is closed first.
    Open { evicted: Option<Held<C>> },
    /// Ends in [`Schedule::closed`].
    Close(Held<C>),
    /// Ends in [`Schedule::release`].
    KeepAlive(Held<C>),
}

pub(super) enum Claim<C> {
    Ready(Held<C>),
    Queued(Ticket, oneshot::Receiver<Grant<C>>),
}

pub(super) struct Schedule<C> {
    pools: Slab<Pool<C>>,
    /// The lowest `MaxServerConnections` of the pools in use.
    budget: usize,
    /// Connections of every kind, with those being opened or closed.
    open: usize,
    idle: usize,
    /// The pools that have any of them.
    holders: Vec<PoolId>,
    /// Pools that wait for their first connection, in order of arrival.
    starved: VecDeque<PoolId>,
    /// Pools that wait for the budget to allow them another.
    growing: VecDeque<PoolId>,
    next_ticket: Ticket,
    next_sweep: Option<Instant>,
    /// When a connection that is wanted elsewhere will have been idle long enough.
    next_eviction: Option<Instant>,
    pub jobs: Vec<(PoolId, Job<C>)>,
}

impl<C: Reusable> Schedule<C> {
    pub fn new() -> Self {
        Self {
            pools: Slab::new(),
            budget: usize::MAX,
            open: 0,
            idle: 0,
            holders: Vec::new(),
            starved: VecDeque::new(),
            growing: VecDeque::new(),
            next_ticket: 0,
            next_sweep: None,
            next_eviction: None,
            jobs: Vec::new(),
        }
    }

    pub fn add(&mut self, settings: Arc<EndpointSettings>) -> PoolId {
        self.budget = (self.budget).min(settings.max_server_connections.unwrap_or(usize::MAX));
        self.pools.insert(Pool::new(settings))
    }

    /// The pool serves the calls that still come, but keeps no connection for later ones.
    pub fn retire(&mut self, id: PoolId, now: Instant) {
        self.pools[id].is_retired = true;
        self.close_idle(id);
        if self.pools[id].settings.max_server_connections == Some(self.budget) {
            let in_use = self.pools.iter().filter(|(_, pool)| !pool.is_retired);
            let limits = in_use.map(|(_, pool)| pool.settings.max_server_connections);
            let lowest = limits.map(|limit| limit.unwrap_or(usize::MAX)).min();
            self.budget = lowest.unwrap_or(self.budget);
        }
        self.share(now);
    }

    /// Forgets a pool that has no calls, as soon as its connections are closed.
    pub fn remove(&mut self, id: PoolId) {
        let pool = &mut self.pools[id];
        (pool.is_retired, pool.is_removed) = (true, true);
        self.close_idle(id);
        self.forget_if_removed(id);
    }

    pub fn usage(&self, id: PoolId) -> Usage {
        self.pools[id].usage()
    }

    /// When [`Self::tick`] is next due.
    pub fn next_tick(&self) -> Option<Instant> {
        self.next_eviction.into_iter().chain(self.next_sweep).min()
    }

    pub fn claim(&mut self, id: PoolId, now: Instant) -> Result<Claim<C>, Error> {
        if self.pools[id].queue.is_empty()
            && let Some(held) = self.take_idle(id)
        {
            return Ok(Claim::Ready(held));
        }
        let pool = &mut self.pools[id];
        let limit = pool.settings.max_waiting_calls;
        if pool.queue.len() >= limit {
            return Err(Error::new(
                Kind::Overloaded,
                format_args!(
                    "{limit} calls are already waiting for a connection (MaxWaitingCalls)"
                ),
            ));
        }
        let (sender, receiver) = oneshot::channel();
        let ticket = self.next_ticket;
        self.next_ticket += 1;
        pool.queue.insert(ticket, sender);
        self.advance(id, now);
        Ok(Claim::Queued(ticket, receiver))
    }

    pub fn withdraw(&mut self, id: PoolId, ticket: Ticket) {
        self.pools[id].queue.remove(&ticket);
    }

    /// Takes back a connection that a call or a job had.
    pub fn release(&mut self, id: PoolId, mut held: Held<C>, now: Instant) {
        if self.open > self.budget || !self.pools[id].may_keep(&held, now) {
            return self.jobs.push((id, Job::Close(held)));
        }
        self.pools[id].busy -= 1;
        match self.successor(id, &mut held, now) {
            Some(successor) => self.switch(id, held, successor, now),
            None => self.park(id, held, now),
        }
        self.advance(id, now);
    }

    pub fn opened(&mut self, id: PoolId, outcome: Result<C, Error>, now: Instant) {
        let pool = &mut self.pools[id];
        pool.opening -= 1;
        match outcome {
            // Whatever its lifetime or turn, a new connection serves one call.
            Ok(connection) => {
                pool.busy += 1;
                let held = Held::new(connection, now);
                if let Some(unwanted) = pool.grant(held) {
                    return self.release(id, unwanted, now);
                }
            }
            Err(error) => {
                self.open -= 1;
                if pool.size() == 0 {
                    pool.refuse_all(&error);
                }
                // The server may just be full, and the pool's other connections still work.
                pool.next_growth = Some(now + SWEEP);
                if self.note_loss(id) {
                    return self.share(now);
                }
            }
        }
        self.advance(id, now);
    }

    pub fn closed(&mut self, id: PoolId, now: Instant) {
        self.pools[id].busy -= 1;
        self.open -= 1;
        if self.note_loss(id) {
            self.share(now);
        } else {
            self.advance(id, now);
        }
    }

    /// Sends every waiting call away.
    pub fn refuse_all(&mut self, error: &Error) {
        for (_, pool) in &mut self.pools {
            pool.refuse_all(error);
        }
    }

    pub fn close_idle(&mut self, id: PoolId) {
        while let Some(held) = self.unpark(id, 0) {
            self.jobs.push((id, Job::Close(held)));
        }
    }

    pub fn tick(&mut self, now: Instant) {
        self.next_eviction = None;
        if self.next_sweep.is_some_and(|due| now >= due) {
            self.next_sweep = (self.open > 0).then(|| now + SWEEP);
            for id in self.holders.clone() {
                self.sweep(id, now);
                self.serve(id, now);
            }
        }
        self.share(now);
    }

    /// Closes what is dead or too old, keeps the rest alive, and tops up to `MinPoolSize`.
    fn sweep(&mut self, id: PoolId, now: Instant) {
        let settings = self.pools[id].settings.clone();
        let has_passed = |limit: Option<Duration>, since| limit.is_some_and(|it| now >= since + it);
        let mut surplus = self.pools[id].size().saturating_sub(settings.min_pool_size);
        let mut over_budget = self.open.saturating_sub(self.budget);
        let mut index = 0;
        while let Some(Idle { held, since }) = self.pools[id].idle.get(index) {
            let is_unused = surplus > 0 && has_passed(settings.idle_lifetime, held.last_call);
            let job = if is_unused || over_budget > 0 || !self.pools[id].may_keep(held, now) {
                surplus = surplus.saturating_sub(1);
                over_budget = over_budget.saturating_sub(1);
                Job::Close
            } else if has_passed(settings.postgres.keep_alive_query, *since) {
                Job::KeepAlive
            } else {
                index += 1;
                continue;
            };
            let held = self.unpark(id, index);
            self.jobs.extend(held.map(|held| (id, job(held))));
        }
        while self.pools[id].is_below_minimum(now) && self.open < self.budget {
            self.open_for(id, None, now);
        }
    }

    fn advance(&mut self, id: PoolId, now: Instant) {
        self.serve(id, now);
        if !(self.starved.is_empty() && self.growing.is_empty()) {
            self.share(now);
        }
    }

    /// Gives a pool's idle connections to its calls, and puts it in line if it needs more.
    fn serve(&mut self, id: PoolId, now: Instant) {
        while !self.pools[id].queue.is_empty()
            && let Some(held) = self.take_idle(id)
        {
            if let Some(unwanted) = self.pools[id].grant(held) {
                self.pools[id].busy -= 1;
                self.park(id, unwanted, now);
            }
        }
        self.enlist(id, now);
    }

    fn take_idle(&mut self, id: PoolId) -> Option<Held<C>> {
        while self.is_within_share(id) {
            // The most recent, so that the surplus ages and is closed.
            let held = self.unpark(id, self.pools[id].idle.len().checked_sub(1)?)?;
            if held.connection.is_reusable() {
                return Some(held);
            }
            self.jobs.push((id, Job::Close(held)));
        }
        None
    }

    fn park(&mut self, id: PoolId, held: Held<C>, since: Instant) {
        self.pools[id].idle.push_back(Idle { held, since });
        self.idle += 1;
    }

    /// Makes an idle connection busy.
    fn unpark(&mut self, id: PoolId, index: usize) -> Option<Held<C>> {
        let pool = &mut self.pools[id];
        let idle = pool.idle.remove(index)?;
        pool.busy += 1;
        self.idle -= 1;
        Some(idle.held)
    }

    fn open_for(&mut self, id: PoolId, evicted: Option<Held<C>>, now: Instant) {
        let pool = &mut self.pools[id];
        if pool.size() == 0 {
            self.holders.push(id);
        }
        pool.opening += 1;
        self.open += usize::from(evicted.is_none());
        self.next_sweep.get_or_insert(now + SWEEP);
        self.jobs.push((id, Job::Open { evicted }));
    }

    /// For a pool that has one connection fewer. Returns whether the pool is gone.
    fn note_loss(&mut self, id: PoolId) -> bool {
        if self.pools[id].size() == 0 {
            self.holders.retain(|&holder| holder != id);
        }
        self.forget_if_removed(id)
    }

    fn forget_if_removed(&mut self, id: PoolId) -> bool {
        let is_gone = self.pools[id].is_removed && self.pools[id].size() == 0;
        if is_gone {
            self.pools.remove(id);
            self.starved.retain(|&other| other != id);
            self.growing.retain(|&other| other != id);
        }
        is_gone
    }
}
