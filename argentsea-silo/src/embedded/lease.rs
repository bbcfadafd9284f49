//! Keeps an embedded silo the only one of its cluster.
//!
//! The silo renews its lease by updating its row in the membership table, and serves for less than
//! a lease from the start of each update. A successor marks that row dead only if it has stayed the
//! same for a whole lease. Both present the row's etag, so only one of the two can succeed.

use std::collections::HashMap;
use std::time::{Duration, SystemTime};

use argentsea::__engine::misuse;
use argentsea::membership::{Member, MembershipTable, SiloAddress, SiloEntry, SiloStatus};
use argentsea::{Client, Error, ErrorKind, Etag};
use tokio::time::{Instant, sleep, timeout};

use crate::activations::Tenure;

const PAUSE: Duration = Duration::from_millis(100);
/// How long a successor waits for a silo that is shutting down.
const LONGEST_STOP: Duration = Duration::from_mins(5);

pub(super) struct Lease {
    pub client: Client,
    pub silo: SiloAddress,
    pub length: Duration,
}

impl Lease {
    /// Returns false if the silo has been marked dead.
    pub async fn renew(&self, tenure: &Tenure) -> Result<bool, Error> {
        let (table, start) = (self.client.membership_table()?, Instant::now());
        let snapshot = table.read_row(self.silo).await?;
        let is_alive = |own: &&Member| own.entry.status != SiloStatus::Dead;
        let Some(own) = snapshot.get(self.silo).filter(is_alive) else {
            return Ok(false);
        };
        let mut entry = own.entry.clone();
        entry.heartbeat_at = self.client.clock().now();
        table.update(&entry, own.etag, snapshot.version).await?;
        // The rest is for clocks that run at different rates.
        tenure.extend_to(start + self.length.mul_f32(0.95));
        Ok(true)
    }

    /// Renews it until the silo has been marked dead.
    pub async fn keep(&self, tenure: &Tenure) {
        let (beat, silo) = (self.length / 3, self.silo);
        let (mut pause, mut is_failing) = (beat, false);
        loop {
            sleep(pause).await;
            let late = |_| Err(Error::unavailable("no answer came in time", true));
            match (timeout(self.length, self.renew(tenure)).await).unwrap_or_else(late) {
                Ok(true) => (pause, is_failing) = (beat, false),
                Ok(false) => return,
                Err(error) => {
                    if !error.is_conflict() && !std::mem::replace(&mut is_failing, true) {
                        tracing::warn!(%silo, %error, "cannot renew the lease; calls wait once it has lapsed");
                    }
                    pause = PAUSE;
                }
            }
        }
    }
}

/// Waits until no silo that `is_rival` is left, and marks dead those that have crashed. It fails if
/// one stays alive.
#[cfg(feature = "restate")]
pub(crate) async fn await_departure(
    client: &Client,
    lease: Duration,
    is_rival: impl Fn(&SiloEntry) -> bool,
) -> Result<(), Error> {
    await_departure_knowing(client, lease, is_rival, |_| false).await
}

/// What a successor has seen of a row.
struct Sighting {
    signs: (Etag, SystemTime),
    since: Instant,
    has_changed: bool,
}

/// The same, where `has_ended` is true of silos that are known to serve no more.
pub(super) async fn await_departure_knowing(
    client: &Client,
    lease: Duration,
    is_rival: impl Fn(&SiloEntry) -> bool,
    has_ended: impl Fn(SiloAddress) -> bool,
) -> Result<(), Error> {
    let (table, start) = (client.membership_table()?, Instant::now());
    let mut sightings = HashMap::<SiloAddress, Sighting>::new();
    loop {
        let snapshot = table.read_all().await?;
        let is_alive = |it: &&Member| it.entry.status != SiloStatus::Dead && is_rival(&it.entry);
        let rivals = Vec::from_iter(snapshot.members.iter().filter(is_alive));
        if rivals.is_empty() {
            return Ok(());
        }
        for rival in rivals {
            let (silo, signs) = (rival.entry.address, (rival.etag, rival.entry.heartbeat_at));
            let sighting = |has_changed| Sighting {
                signs,
                since: Instant::now(),
                has_changed,
            };
            // A second lease is for clocks that differ.
            let is_long_gone = signs.1.elapsed().is_ok_and(|age| age > 2 * lease);
            let is_gone = is_long_gone || has_ended(silo);
            let seen = sightings.entry(silo).or_insert_with(|| {
                if !is_gone {
                    tracing::warn!(%silo, ?lease, "waiting for another silo to leave, or for its lease to lapse");
                }
                sighting(false)
            });
            if seen.signs != signs {
                *seen = sighting(true);
            }
            let patience = match rival.entry.status {
                SiloStatus::ShuttingDown | SiloStatus::Stopping => LONGEST_STOP,
                _ => lease,
            };
            if is_gone || seen.since.elapsed() >= lease {
                mark_dead(&table, rival, snapshot.version).await?;
            } else if seen.has_changed && seen.since.duration_since(start) >= patience {
                return Err(misuse(format_args!(
                    "the silo {silo} is alive in the cluster `{}`, and an embedded silo must be the \
                     only one; stop one, give it another ClusterId, or run both on Restate",
                    table.cluster_id()
                )));
            }
        }
        sleep(PAUSE).await;
    }
}

/// After a conflict, the next read shows what has become of the row.
async fn mark_dead(
    table: &MembershipTable,
    silo: &Member,
    version: argentsea::membership::TableVersion,
) -> Result<(), Error> {
    let mut entry = silo.entry.clone();
    entry.status = SiloStatus::Dead;
    match table.update(&entry, silo.etag, version).await {
        Err(error) if !matches!(error.kind(), ErrorKind::Conflict | ErrorKind::Unconfirmed) => {
            Err(error)
        }
        _ => Ok(()),
    }
}
