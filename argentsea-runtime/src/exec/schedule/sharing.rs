//! How pools share a budget that is too small for all of them.

use std::time::Duration;

use tokio::time::Instant;

use super::{Held, PoolId, Reusable, Schedule};

/// How long a connection stays with a tenant while another waits.
pub(super) const TURN: Duration = Duration::from_millis(100);
/// How long, within a turn, an idle connection waits for its tenant's next call. A write usually
/// follows its load at once.
pub(super) const LINGER: Duration = Duration::from_millis(2);
/// A tenant may be using this many connections for each that nobody is using.
const SHARE: usize = 3;

impl<C: Reusable> Schedule<C> {
    /// Whether a pool may use one more connection. A tenant whose calls hang cannot be made to give
    /// any back, so none gets the whole budget, and the last place is kept for one that has none.
    pub(super) fn is_within_share(&self, id: PoolId) -> bool {
        let pool = &self.pools[id];
        let in_use = pool.busy + pool.opening;
        let spare = self.budget.saturating_sub(self.open - self.idle);
        in_use == 0 || self.pools.len() == 1 || (spare > 1 && in_use < spare.saturating_mul(SHARE))
    }

    pub(super) fn enlist(&mut self, id: PoolId, now: Instant) {
        let pool = &mut self.pools[id];
        if pool.is_starved() && !pool.is_in_starved_line {
            pool.is_in_starved_line = true;
            self.starved.push_back(id);
        } else if pool.wants_more(now) && !pool.is_in_growing_line {
            pool.is_in_growing_line = true;
            self.growing.push_back(id);
        }
    }

    /// Gives what is free or idle to the pools in line.
    pub(super) fn share(&mut self, now: Instant) {
        while let Some(id) = self.first_starved() {
            if !self.find_place(id, now) {
                break;
            }
        }
        for _ in 0..self.growing.len() {
            let Some(id) = self.growing.pop_front() else {
                break;
            };
            self.serve(id, now);
            while self.starved.is_empty()
                && self.pools[id].wants_more(now)
                && self.is_within_share(id)
                && self.find_place(id, now)
            {}
            self.pools[id].is_in_growing_line = false;
            self.enlist(id, now);
        }
    }

    /// The pool that takes over a connection whose turn has ended. Without one, a new turn begins.
    pub(super) fn successor(
        &mut self,
        id: PoolId,
        held: &mut Held<C>,
        now: Instant,
    ) -> Option<PoolId> {
        if now < held.turn_start + TURN {
            return None;
        }
        held.turn_start = now;
        self.first_starved().or_else(|| {
            let left = self.pools[id].size();
            self.growing.iter().copied().find(|&other| {
                let pool = &self.pools[other];
                pool.idle.is_empty() && pool.wants_more(now) && pool.size() < left
            })
        })
    }

    /// Replaces a connection that `from` no longer counts with one for `to`.
    pub(super) fn switch(&mut self, from: PoolId, evicted: Held<C>, to: PoolId, now: Instant) {
        self.open_for(to, Some(evicted), now);
        // It cannot be a removed pool, which keeps nothing.
        self.note_loss(from);
        self.enlist(from, now);
    }

    fn first_starved(&mut self) -> Option<PoolId> {
        loop {
            let id = *self.starved.front()?;
            if self.pools[id].is_starved() {
                return Some(id);
            }
            self.pools[id].is_in_starved_line = false;
            self.starved.pop_front();
        }
    }

    /// Opens a connection for a pool in a free place, or in that of an idle connection.
    fn find_place(&mut self, id: PoolId, now: Instant) -> bool {
        if self.open < self.budget {
            self.open_for(id, None, now);
            return true;
        }
        if self.open > self.budget {
            return false;
        }
        let patience = if self.pools[id].is_starved() {
            LINGER
        } else {
            TURN
        };
        let others = self.holders.iter().filter(|&&holder| holder != id);
        let idle =
            others.filter_map(|&holder| Some((self.pools[holder].idle.front()?.since, holder)));
        let Some((since, owner)) = idle.min() else {
            return false;
        };
        let due = since + patience;
        if now < due {
            self.next_eviction = Some(self.next_eviction.map_or(due, |other| other.min(due)));
            return false;
        }
        let Some(evicted) = self.unpark(owner, 0) else {
            return false;
        };
        self.pools[owner].busy -= 1;
        self.switch(owner, evicted, id, now);
        true
    }
}
