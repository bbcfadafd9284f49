//! One endpoint's connections and waiting calls.

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use tokio::sync::oneshot;
use tokio::time::Instant;

use super::Ticket;
use crate::config::EndpointSettings;
use crate::error::Error;

pub(crate) trait Reusable {
    fn is_reusable(&self) -> bool;
}

/// A connection with its times.
pub(crate) struct Held<C> {
    pub connection: C,
    pub last_call: Instant,
    opened: Instant,
    pub(super) turn_start: Instant,
}

impl<C> Held<C> {
    pub(super) fn new(connection: C, now: Instant) -> Self {
        Self {
            connection,
            last_call: now,
            opened: now,
            turn_start: now,
        }
    }
}

pub(super) struct Idle<C> {
    pub held: Held<C>,
    pub since: Instant,
}

pub(crate) type Grant<C> = Result<Held<C>, Error>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Usage {
    pub connections: usize,
    pub idle: usize,
    pub waiting: usize,
}

pub(super) struct Pool<C> {
    pub settings: Arc<EndpointSettings>,
    /// In order of arrival.
    pub queue: BTreeMap<Ticket, oneshot::Sender<Grant<C>>>,
    /// From the longest idle.
    pub idle: VecDeque<Idle<C>>,
    /// In use by a call or a job.
    pub busy: usize,
    pub opening: usize,
    /// After a failure to connect, when to try for another connection.
    pub next_growth: Option<Instant>,
    pub is_in_starved_line: bool,
    pub is_in_growing_line: bool,
    pub is_retired: bool,
    pub is_removed: bool,
}

impl<C: Reusable> Pool<C> {
    pub fn new(settings: Arc<EndpointSettings>) -> Self {
        Self {
            settings,
            queue: BTreeMap::new(),
            idle: VecDeque::new(),
            busy: 0,
            opening: 0,
            next_growth: None,
            is_in_starved_line: false,
            is_in_growing_line: false,
            is_retired: false,
            is_removed: false,
        }
    }

    pub fn size(&self) -> usize {
        self.idle.len() + self.busy + self.opening
    }

    pub fn usage(&self) -> Usage {
        Usage {
            connections: self.size(),
            idle: self.idle.len(),
            waiting: self.queue.len(),
        }
    }

    pub fn is_starved(&self) -> bool {
        self.size() == 0 && !self.queue.is_empty()
    }

    /// Whether it has connections, and calls that would use one more.
    pub fn wants_more(&self, now: Instant) -> bool {
        self.queue.len() > self.opening && (!self.idle.is_empty() || self.may_grow(now))
    }

    pub fn is_below_minimum(&self, now: Instant) -> bool {
        let is_kept = self.settings.pooling && !self.is_retired;
        is_kept && self.size() < self.settings.min_pool_size && self.may_grow(now)
    }

    /// A pool at most doubles at a time, so an endpoint that never answers ties up one place.
    fn may_grow(&self, now: Instant) -> bool {
        self.size() < self.settings.max_pool_size
            && self.opening < self.idle.len() + self.busy
            && self.next_growth.is_none_or(|allowed| now >= allowed)
    }

    pub fn may_keep(&self, held: &Held<C>, now: Instant) -> bool {
        let lifetime = self.settings.connection_lifetime;
        self.settings.pooling
            && !(self.is_retired && self.queue.is_empty())
            && lifetime.is_none_or(|lifetime| now < held.opened + lifetime)
            && held.connection.is_reusable()
    }

    /// Gives a connection to the first call, or returns it if there is none.
    pub fn grant(&mut self, mut held: Held<C>) -> Option<Held<C>> {
        while let Some((_, call)) = self.queue.pop_first() {
            held = call.send(Ok(held)).err()?.ok()?;
        }
        Some(held)
    }

    pub fn refuse_all(&mut self, error: &Error) {
        while let Some((_, call)) = self.queue.pop_first() {
            let _ = call.send(Err(error.clone()));
        }
    }
}
