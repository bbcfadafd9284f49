//! Learns when tenants have jobs: at once from notes, and slowly by scanning each tenant. A scan
//! also claims the shards that have no live owner.

use std::collections::{BTreeMap, BTreeSet};
use std::pin::pin;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use futures_util::StreamExt;
use futures_util::future::OptionFuture;
use futures_util::stream::FuturesUnordered;
use tokio::sync::Semaphore;
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::Instant;

use super::claim::{Claim, try_claim};
use super::runner::Runners;
use super::state::JobServiceState;
use super::table::Table;
use super::{JobHealth, shard_journal};
use crate::backend::Tenants;
use crate::base::error::{Error, ErrorKind};
use crate::base::time::later;
use crate::membership::{Departure, SiloStatus};
use crate::notes::{Heard, Topic};

/// Scans go a few at a time, so that a round of all tenants leaves connections for other calls.
const CONCURRENT_SCANS: usize = 8;

/// A scan that takes longer gives up its place, so that tenants which hang hold up no others.
const SLOW_SCAN: Duration = Duration::from_millis(250);

/// How long the jobs that a starting silo hears of have the servers to themselves. Opening a
/// connection to each of many tenants would make them late.
const NOTES_FIRST: Duration = Duration::from_secs(2);
const MANY_TENANTS: usize = 64;

struct Discovery {
    service: Arc<JobServiceState>,
    runners: Runners,
    claims: AtomicU64,
    places: Semaphore,
    scans_wait_until: OnceLock<Instant>,
}

/// Each tenant is scanned on its own, so that one that is down delays no other.
pub(super) async fn run(
    service: Arc<JobServiceState>,
    mut rescans: UnboundedReceiver<(i16, SystemTime)>,
) {
    let (clock, options) = (service.client.clock(), &service.options);
    let discovery = Discovery {
        service: service.clone(),
        runners: Runners::default(),
        claims: AtomicU64::new(0),
        places: Semaphore::new(CONCURRENT_SCANS),
        scans_wait_until: OnceLock::new(),
    };
    let notes_first_until = Instant::now() + NOTES_FIRST;
    let mut notes = service.client.listen(Topic::Jobs);
    // Its first item is the present statuses, which starts the first round.
    let mut changes = service.membership.changes();
    let mut next_round = later(service.started_at, options.discovery_interval);
    let mut queue = ScanQueue::default();
    let mut scans = FuturesUnordered::new();
    let tenants = || Tenants::of_cluster(&service.client).map_or(Vec::new(), |it| it.running());
    let mut registry = Tenants::of_cluster(&service.client)
        .map(|it| it.changes())
        .ok();
    let mut running = tenants();
    loop {
        let now = clock.now();
        for tenant in queue.take_due(now) {
            let discovery = &discovery;
            scans.push(async move { (tenant, now, discovery.scan(tenant).await) });
        }
        let next_scan = queue.next().map(|time| clock.sleep_until(time));
        tokio::select! {
            () = service.stopping() => break,
            heard = notes.next() => match heard {
                Heard::Tenants(due) => {
                    if Instant::now() < notes_first_until && tenants().len() > MANY_TENANTS {
                        discovery.scans_wait_until.get_or_init(|| notes_first_until);
                    }
                    for (tenant, at) in due {
                        discovery.runners.wake(&service, tenant, at);
                    }
                }
                Heard::Gap => queue.add_all(tenants()),
            },
            change = changes.next() => {
                let Some(change) = change else {
                    break;
                };
                let me = service.membership.address();
                let matters = |&(silo, status): &_| silo == me || status == SiloStatus::Dead;
                if change.snapshot.status(me) == SiloStatus::Active
                    && change.statuses.iter().any(matters)
                {
                    queue.add_all(tenants());
                }
            }
            Some(Ok(())) = OptionFuture::from(registry.as_mut().map(|it| it.changed())) => {
                let before = std::mem::replace(&mut running, tenants());
                let mut added = running.clone();
                added.retain(|it| before.binary_search(it).is_err());
                queue.add_all(added);
            }
            // Each scan plans its tenant's next, so this is for tenants that have none planned.
            () = clock.sleep_until(next_round) => {
                next_round = later(clock.now(), options.discovery_interval);
                let mut unknown = tenants();
                unknown.retain(|it| !queue.at.contains_key(it) && !queue.scanning.contains(it));
                queue.add_all(unknown);
            }
            Some((tenant, at)) = rescans.recv() => queue.add(tenant, at),
            Some((tenant, began, again_after)) = scans.next() => {
                queue.scanning.remove(&tenant);
                if let Some(delay) = again_after {
                    queue.add(tenant, later(began, delay));
                }
            }
            Some(()) = OptionFuture::from(next_scan) => {}
        }
    }
    match service.membership.departure() {
        None | Some(Departure::Left) => service.begin_stopping(),
        Some(_) => service.cut_off(),
    }
    // A claim that is under way is seen through, so that its jobs reach the table.
    while scans.next().await.is_some() {}
}

/// When each tenant is next to be scanned, and which are being scanned.
#[derive(Default)]
struct ScanQueue {
    at: BTreeMap<i16, SystemTime>,
    scanning: BTreeSet<i16>,
}

impl ScanQueue {
    fn add(&mut self, tenant: i16, time: SystemTime) {
        let earliest = self.at.entry(tenant).or_insert(time);
        *earliest = time.min(*earliest);
    }

    fn add_all(&mut self, tenants: Vec<i16>) {
        (self.at).extend(tenants.into_iter().map(|tenant| (tenant, UNIX_EPOCH)));
    }

    fn take_due(&mut self, now: SystemTime) -> Vec<i16> {
        let is_due =
            |tenant: &i16, at: &mut SystemTime| *at <= now && self.scanning.insert(*tenant);
        self.at
            .extract_if(.., is_due)
            .map(|(tenant, _)| tenant)
            .collect()
    }

    fn next(&self) -> Option<SystemTime> {
        let idle = self
            .at
            .iter()
            .filter(|(tenant, _)| !self.scanning.contains(tenant));
        idle.map(|(_, at)| *at).min()
    }
}

impl Discovery {
    /// Gives how soon to scan the tenant again, unless it is gone or its jobs are held.
    async fn scan(&self, tenant: i16) -> Option<Duration> {
        let options = &self.service.options;
        let place = self.places.acquire().await;
        if let Some(&until) = self.scans_wait_until.get() {
            _ = tokio::time::timeout_at(until, self.service.stopping()).await;
        }
        if self.service.is_stopping() {
            return None;
        }
        let mut scan = pin!(self.try_scan(tenant));
        let prompt = tokio::time::timeout(SLOW_SCAN, &mut scan).await;
        drop(place);
        let outcome = match prompt {
            Ok(outcome) => outcome,
            Err(_) => scan.await,
        };
        match outcome {
            // Anywhere in the interval's second half, so that the scans of many tenants spread out.
            Ok(true) => Some(options.discovery_interval / 2000 * fastrand::u32(1000..=2000)),
            Ok(false) => Some(options.recheck_interval),
            Err(error)
                if matches!(
                    error.kind(),
                    ErrorKind::UnknownTenant | ErrorKind::Suspended
                ) =>
            {
                None
            }
            Err(error) => {
                tracing::warn!(tenant, %error, "a tenant's jobs could not be looked for");
                self.service.note_failure(&error);
                Some(options.recheck_interval)
            }
        }
    }

    /// Returns false if the scan should be repeated soon.
    async fn try_scan(&self, tenant: i16) -> Result<bool, Error> {
        let (service, client) = (&self.service, &self.service.client);
        Tenants::of_cluster(client)?.check_running(tenant).await?;
        let table = Table::of(client, tenant)?;
        let look = async || {
            let summary = table.summary().await?;
            if let Some(at) = summary.next_at {
                self.runners.wake(service, tenant, at);
            }
            Ok::<_, Error>(summary)
        };
        let mut summary = look().await?;

        let horizon = later(client.clock().now(), service.options.lookahead);
        let mut shards = shard_journal::list(client, tenant).await?;
        shards.retain(|it| it.window_start() <= horizon && !service.shards.lock().contains_key(it));
        let (mut is_complete, mut poisoned_shards) = (true, Vec::new());
        for &shard in &shards {
            if service.is_stopping() {
                return Ok(true);
            }
            match try_claim(service, &self.claims, shard).await {
                Ok(Claim::Settled) => {}
                Ok(Claim::Postponed) => is_complete = false,
                Ok(Claim::Poisoned) => poisoned_shards.push(shard),
                Err(error) => {
                    tracing::warn!(%shard, %error, "a job shard could not be claimed");
                    service.note_failure(&error);
                    is_complete &= error.kind() == ErrorKind::Unreadable;
                }
            }
        }
        if !shards.is_empty() {
            summary = look().await?;
        }
        let health = JobHealth {
            tenant,
            failed: summary.failed,
            poisoned: summary.poisoned,
            poisoned_shards,
        };
        health.publish(client);
        Ok(is_complete)
    }
}
