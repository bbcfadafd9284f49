//! What one silo does to the table, and what it has last seen of it.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, SystemTime};

use tokio::sync::watch;

use super::{Departure, Member, MembershipTable, SiloOptions, Snapshot, Vote, votes};
use super::{SiloAddress, SiloEntry, SiloStatus};
use crate::base::clock::Clock;
use crate::base::error::{Error, ErrorKind};
use crate::base::time::unix_ms;

/// How often one write is retried. Each conflict means that another silo's write succeeded, so only
/// a very large cluster comes near this.
const MAX_CONFLICTS: u64 = 500;

#[derive(Clone)]
pub(super) struct ClusterView {
    pub snapshot: Arc<Snapshot>,
    pub departure: Option<Departure>,
}

pub(super) struct LocalSilo {
    pub table: MembershipTable,
    pub address: SiloAddress,
    pub options: SiloOptions,
    pub clock: Clock,
    pub view: watch::Sender<ClusterView>,
    /// Whether the silo has begun to mark itself dead, so that finding itself dead is no surprise.
    is_leaving: AtomicBool,
}

impl LocalSilo {
    /// Adds a `Joining` entry, in a later generation than any at its endpoint.
    pub async fn join(
        table: MembershipTable,
        options: SiloOptions,
        clock: Clock,
    ) -> Result<Self, Error> {
        table.initialize().await?;
        let mut conflicts = 0;
        let address = loop {
            let snapshot = table.read_all().await?;
            let is_alive = |it: &Member| it.entry.status != SiloStatus::Dead;
            if options.joins_alone && snapshot.members.iter().any(is_alive) {
                return Err(Error::conflict("another silo has joined the cluster"));
            }
            let entry = first_entry(&snapshot, &options, &clock);
            let outcome = table.insert(&entry, snapshot.version).await;
            if is_settled(outcome, &mut conflicts).await? {
                break entry.address;
            }
        };
        let view = watch::Sender::new(ClusterView {
            snapshot: Arc::new(table.read_all().await?),
            departure: None,
        });
        Ok(Self {
            table,
            address,
            options,
            clock,
            view,
            is_leaving: AtomicBool::new(false),
        })
    }

    /// Marks dead the earlier runs at this endpoint, which cannot be listening any more.
    pub async fn mark_predecessors_dead(&self) -> Result<(), Error> {
        let is_earlier = |other: SiloAddress| {
            other.endpoint() == self.address.endpoint() && other < self.address
        };
        for member in &self.snapshot().members {
            if is_earlier(member.entry.address) && member.entry.status != SiloStatus::Dead {
                let mark_dead = |entry: &mut SiloEntry, _: &Snapshot, _| {
                    entry.status = SiloStatus::Dead;
                    Ok(true)
                };
                self.update_entry(member.entry.address, mark_dead).await?;
            }
        }
        Ok(())
    }

    pub fn snapshot(&self) -> Arc<Snapshot> {
        self.view.borrow().snapshot.clone()
    }

    /// Reads the table, and departs if it no longer has this silo alive.
    pub async fn refresh(&self) -> Result<Arc<Snapshot>, Error> {
        let snapshot = Arc::new(self.table.read_all().await?);
        let own = snapshot.get(self.address);
        let is_dead = own.is_none_or(|own| own.entry.status == SiloStatus::Dead);
        self.view.send_if_modified(|view| {
            // Reads can finish out of order, so an older version is ignored, unless the cluster was deleted.
            let is_news = snapshot.version.number >= view.snapshot.version.number || own.is_none();
            if is_news {
                view.snapshot = snapshot.clone();
            }
            is_news
        });
        if is_dead {
            self.depart(match self.is_leaving.load(Ordering::SeqCst) {
                true => Departure::Left,
                false => Departure::DeclaredDead,
            });
        }
        Ok(snapshot)
    }

    /// Records that the silo has departed. Only the first reason is kept.
    pub fn depart(&self, reason: Departure) {
        let is_first = self.view.send_if_modified(|view| {
            let is_first = view.departure.is_none();
            view.departure.get_or_insert(reason);
            is_first
        });
        match reason {
            _ if !is_first => {}
            Departure::DeclaredDead => tracing::error!(silo = %self.address, "declared dead"),
            _ => tracing::info!(silo = %self.address, ?reason, "no longer in the cluster"),
        }
    }

    pub async fn departed(&self) -> Departure {
        let mut view = self.view.subscribe();
        let view = view.wait_for(|view| view.departure.is_some()).await;
        let departure = view.ok().and_then(|view| view.departure);
        departure.unwrap_or(Departure::Abandoned)
    }

    pub async fn set_status(&self, status: SiloStatus) -> Result<(), Error> {
        let advance = |own: &mut SiloEntry, _: &Snapshot, now| {
            let old = std::mem::replace(&mut own.status, status);
            if status < old {
                let message = format_args!("a silo cannot go back from {old:?} to {status:?}");
                return Err(Error::new(ErrorKind::Usage, message));
            }
            own.heartbeat_at = now;
            self.is_leaving
                .fetch_or(status == SiloStatus::Dead, Ordering::SeqCst);
            Ok(status != old)
        };
        self.update_entry(self.address, advance).await
    }

    /// With `only_if_stale`, a heartbeat that arrives meanwhile calls the vote off.
    pub async fn vote(&self, target: SiloAddress, only_if_stale: bool) -> Result<(), Error> {
        let vote = |entry: &mut SiloEntry, table: &Snapshot, now| {
            if only_if_stale && !votes::is_stale(entry, &self.options, now) {
                return Ok(false);
            }
            votes::cast(Vote::new(self.address, now), entry, table, &self.options);
            let (voter, status) = (self.address, entry.status);
            tracing::warn!(%voter, %target, ?status, "voting against a silo");
            Ok(true)
        };
        self.update_entry(target, vote).await
    }

    /// Reads, edits and updates an entry until there is no conflict. `edit` says whether it changed
    /// anything. A dead entry is not changed, and a silo that has departed changes none.
    async fn update_entry(
        &self,
        target: SiloAddress,
        edit: impl Fn(&mut SiloEntry, &Snapshot, SystemTime) -> Result<bool, Error>,
    ) -> Result<(), Error> {
        let mut conflicts = 0;
        loop {
            // Taken first, so that a slow read makes no heartbeat look older than it is.
            let now = self.clock.now();
            let table = self.refresh().await?;
            if let Some(reason) = self.view.borrow().departure {
                let message = format_args!("the silo {} {reason}", self.address);
                return Err(Error::new(ErrorKind::Usage, message));
            }
            let Some(member) = table.get(target) else {
                return Ok(());
            };
            let mut entry = member.entry.clone();
            if entry.status == SiloStatus::Dead || !edit(&mut entry, &table, now)? {
                return Ok(());
            }
            let outcome = self.table.update(&entry, member.etag, table.version).await;
            if is_settled(outcome, &mut conflicts).await? {
                return self.refresh().await.map(drop);
            }
        }
    }
}

fn first_entry(table: &Snapshot, options: &SiloOptions, clock: &Clock) -> SiloEntry {
    let now = clock.now();
    let generation = (table.members.iter())
        .map(|member| member.entry.address)
        .filter(|other| other.endpoint() == options.endpoint)
        .map(|earlier| earlier.generation().saturating_add(1))
        .fold(unix_ms(now).cast_signed(), i64::max);
    let address = SiloAddress::new(options.endpoint, generation);
    SiloEntry {
        gateway_port: options.gateway_port,
        silo_name: options.silo_name.clone(),
        host_name: options.host_name.clone(),
        role: options.role.clone(),
        zone: options.zone.clone(),
        ..SiloEntry::new(address, SiloStatus::Joining, now)
    }
}

/// Whether a write succeeded. After a conflict it pauses, in real time, so that racers spread out.
///
/// A retry that met a conflict cannot tell whether its first attempt landed. Reading again does.
async fn is_settled<T>(outcome: Result<T, Error>, conflicts: &mut u64) -> Result<bool, Error> {
    match outcome {
        Err(error)
            if matches!(error.kind(), ErrorKind::Conflict | ErrorKind::Unconfirmed)
                && *conflicts < MAX_CONFLICTS =>
        {
            *conflicts += 1;
            let pause = fastrand::u64(..=(*conflicts * 5).min(100));
            tokio::time::sleep(Duration::from_millis(pause)).await;
            Ok(false)
        }
        outcome => outcome.map(|_| true),
    }
}
