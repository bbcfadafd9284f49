//! The reminder service: it follows the ring, the notes and the tenants, and keeps a task for each tenant.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, Weak};
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{mpsc, watch};
use tokio::task::AbortHandle;

use super::delivery::{Delivery, TenantContext};
use super::ring::Hashes;
use super::tenant::{Notice, TenantTask};
use super::{ReminderOptions, Ring, TenantStatus, TickHandler};
use crate::GrainId;
use crate::base::error::{Error, ErrorKind};
use crate::base::time::later;
use crate::client::Client;
use crate::membership::{Membership, SiloAddress};
use crate::notes::{Heard, Listener, Topic};

/// How often, in real time, the client's list of shards is looked at. It costs no request.
const SHARD_CHECK: Duration = Duration::from_secs(1);

/// The longest that a tenant may have been taking calls before this silo learns of it.
const REGISTRY_LAG: Duration = Duration::from_secs(5);

/// Fires the reminders in one silo's part of the [`Ring`], for as long as the silo is active.
///
/// Dropping it starts no more ticks, and lets the running ones end.
///
/// ```no_run
/// use argentsea::reminders::{ReminderOptions, ReminderService, Tick};
///
/// # async fn run(client: argentsea::Client, membership: argentsea::membership::Membership)
/// # -> Result<(), argentsea::Error> {
/// let handler = |tick: Tick| async move {
///     println!("{} is reminded of {}", tick.grain, tick.name);
///     Ok(())
/// };
/// let service = ReminderService::start(&client, &membership, handler, ReminderOptions::new())?;
/// membership.departed().await;
/// service.stop().await;
/// # Ok(())
/// # }
/// ```
#[must_use = "the service ends when it is dropped"]
pub struct ReminderService {
    shared: Arc<ReminderServiceState>,
    follower: AbortHandle,
}

struct ReminderServiceState {
    context: Arc<TenantContext>,
    membership: Membership,
    on_change: Box<dyn Fn(&GrainId) + Send + Sync>,
    runtime: Handle,
    started_at: SystemTime,
    /// Each tenant's task holds a receiver until its last tick has ended.
    owned: watch::Sender<Arc<Hashes>>,
    /// `None` once the service is stopping.
    tenants: Mutex<Option<BTreeMap<i16, Mailbox>>>,
}

struct Mailbox {
    notices: mpsc::UnboundedSender<Notice>,
    status: watch::Receiver<TenantStatus>,
}

impl ReminderService {
    /// Starts to load every tenant's reminders, without waiting for any.
    pub fn start(
        client: &Client,
        membership: &Membership,
        handler: impl TickHandler,
        options: ReminderOptions,
    ) -> Result<Self, Error> {
        options.check()?;
        let runtime = Handle::try_current().map_err(|cause| Error::new(ErrorKind::Usage, cause))?;
        let handler = Arc::new(handler);
        let observer = handler.clone();
        let deliver = move |tick| -> Delivery {
            let handler = handler.clone();
            Box::pin(async move { handler.on_tick(tick).await })
        };
        let shared = Arc::new(ReminderServiceState {
            context: Arc::new(TenantContext {
                table: client.reminder_table()?,
                clock: client.clock().clone(),
                options,
                deliver: Box::new(deliver),
            }),
            membership: membership.clone(),
            on_change: Box::new(move |grain| observer.on_change(grain)),
            runtime,
            started_at: client.clock().now(),
            owned: watch::Sender::default(),
            tenants: Mutex::new(Some(BTreeMap::new())),
        });
        client.extensions.shared::<LocalServices>().add(&shared);
        let notes = client.listen(Topic::Reminders);
        shared.follow_ring();
        shared.follow_shards();
        let follower = tokio::spawn(follow(shared.clone(), notes)).abort_handle();
        Ok(Self { shared, follower })
    }

    /// The silo that fires a grain's reminders, as this one sees the cluster.
    pub fn owner(&self, grain: &GrainId) -> Option<SiloAddress> {
        Ring::of(&self.shared.membership.snapshot()).owner(grain)
    }

    /// Starts to read one grain's reminders again. An engine can call it on the
    /// [owner](Self::owner) after a change elsewhere, which then takes effect at once.
    pub fn reload_grain(&self, grain: &GrainId) {
        self.shared.tell(grain, &Notice::ReloadGrain(grain.clone()));
    }

    /// Starts to read every tenant's reminders again.
    pub fn reload(&self) {
        self.shared.reload();
    }

    /// How each tenant is doing, by shard.
    pub fn tenants(&self) -> BTreeMap<i16, TenantStatus> {
        let tenants = self.shared.tenants.lock();
        let status = |(shard, mailbox): (&i16, &Mailbox)| (*shard, mailbox.status.borrow().clone());
        tenants.iter().flatten().map(status).collect()
    }

    /// Starts no more ticks, and waits for those that are running.
    pub async fn stop(&self) {
        self.close();
        self.shared.owned.closed().await;
    }

    fn close(&self) {
        self.follower.abort();
        self.shared.tenants.lock().take();
    }
}

impl Drop for ReminderService {
    fn drop(&mut self) {
        self.close();
    }
}

async fn follow(shared: Arc<ReminderServiceState>, mut notes: Listener) {
    let follow_cluster = async {
        let mut changes = shared.membership.changes();
        while shared.membership.departure().is_none() {
            let _ = tokio::time::timeout(SHARD_CHECK, changes.next()).await;
            shared.follow_ring();
            shared.follow_shards();
        }
        shared.follow_ring();
    };
    let follow_notes = async {
        loop {
            match notes.next().await {
                Heard::Tenants(tenants) => shared.look_at(tenants),
                Heard::Gap => shared.reload(),
            }
        }
    };
    tokio::select! {
        () = follow_cluster => {}
        () = follow_notes => {}
    }
}

impl ReminderServiceState {
    fn reload(&self) {
        self.follow_shards();
        for mailbox in self.tenants.lock().iter().flat_map(BTreeMap::values) {
            let _ = mailbox.notices.send(Notice::Reload);
        }
    }

    /// What is due beyond the window is left to a reload.
    fn look_at(&self, mut noted: BTreeMap<i16, SystemTime>) {
        let horizon = later(self.context.clock.now(), self.context.options.window);
        noted.retain(|_, due| *due <= horizon);
        let has_all = |tenants: &BTreeMap<_, _>| noted.keys().all(|it| tenants.contains_key(it));
        if !self.tenants.lock().as_ref().is_none_or(has_all) {
            self.follow_shards();
        }
        if let Some(tenants) = &mut *self.tenants.lock() {
            for shard in noted.into_keys() {
                if let Some(mailbox) = tenants.get(&shard) {
                    let _ = mailbox.notices.send(Notice::Changed);
                }
            }
        }
    }

    fn follow_ring(&self) {
        let mut hashes = Hashes::default();
        if self.membership.departure().is_none() {
            let ring = Ring::of(&self.membership.snapshot());
            hashes = Hashes::of(ring.ranges(self.membership.address()));
        }
        self.owned.send_if_modified(|owned| {
            let is_new = **owned != hashes;
            *owned = Arc::new(hashes);
            is_new
        });
    }

    fn follow_shards(&self) {
        if let Some(tenants) = &mut *self.tenants.lock() {
            let shards = self.context.table.running_shards().unwrap_or_default();
            tenants.retain(|shard, _| shards.binary_search(shard).is_ok());
            for shard in shards {
                tenants.entry(shard).or_insert_with(|| self.spawn(shard));
            }
        }
    }

    fn tell(&self, grain: &GrainId, notice: &Notice) {
        let Ok(shard) = self.context.table.shard_of(grain) else {
            return;
        };
        if let Some(tenants) = &mut *self.tenants.lock() {
            let mailbox = tenants.entry(shard).or_insert_with(|| self.spawn(shard));
            let _ = mailbox.notices.send(notice.clone());
        }
    }

    fn spawn(&self, shard: i16) -> Mailbox {
        let (notices, inbox) = mpsc::unbounded_channel();
        let (report, status) = watch::channel(TenantStatus::default());
        let mut tenant = TenantTask::new(self.context.clone(), shard, report);
        let now = self.context.clock.now();
        if now > self.started_at {
            let lagging = now.checked_sub(REGISTRY_LAG).unwrap_or(now);
            tenant.owe_first_ticks(self.owned.borrow().clone(), lagging.max(self.started_at));
        }
        self.runtime
            .spawn(tenant.run(self.owned.subscribe(), inbox));
        Mailbox { notices, status }
    }
}

/// The services that run on one client and its clones.
#[derive(Default)]
pub(super) struct LocalServices(Mutex<Vec<Weak<ReminderServiceState>>>);

impl LocalServices {
    fn add(&self, service: &Arc<ReminderServiceState>) {
        let mut services = self.0.lock();
        services.retain(|service| service.strong_count() > 0);
        services.push(Arc::downgrade(service));
    }

    pub(super) fn tell(&self, grain: &GrainId, notice: &Notice) {
        let services = self.0.lock().clone();
        for service in services.iter().filter_map(Weak::upgrade) {
            service.tell(grain, notice);
            (service.on_change)(grain);
        }
    }
}

impl fmt::Debug for ReminderService {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ReminderService({})", self.shared.membership.address())
    }
}
