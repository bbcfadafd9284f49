//! Which silos a caller may use: the gateway list, and the leases behind it.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use argentsea::Error;
use argentsea::membership::MembershipTable;
use async_trait::async_trait;
use coactor::coordination::{
    ActorOwnerReader, CoordinationError, CoordinationErrorKind, NodeDirectory, NodeRecord,
    NodeSessionId, VersionedActorOwnerRecord,
};
use coactor::{ActorAddress, P2cPlacement, PlacementContext, PlacementStrategy};
use tokio::sync::{Notify, watch};
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use crate::store::{Lease, Store, for_engine};

/// How old a view may be. It is read only while calls are being made.
const FRESH: Duration = Duration::from_millis(500);
/// How often whoever waits for a silo looks at the view.
pub(super) const CHECK_INTERVAL: Duration = Duration::from_millis(125);
const LEAST_PAUSE: Duration = Duration::from_millis(50);

pub(super) struct View {
    read_at: Instant,
    leases: Vec<Lease>,
    gateways: Vec<String>,
}

impl View {
    pub fn sessions(&self) -> Vec<NodeSessionId> {
        let leases = self.leases.iter();
        leases.map(|lease| lease.node.session_id.clone()).collect()
    }
}

type Reading = Option<Result<Arc<View>, Error>>;

#[derive(Clone)]
pub(super) struct Directory(Arc<Inner>);

struct Inner {
    store: Store,
    /// A silo that is leaving is no gateway, but its last turns may still need new grains.
    own_silo: Option<String>,
    latest: watch::Receiver<Reading>,
    wanted: Arc<Notify>,
    placement: P2cPlacement,
    _reader: AbortOnDropHandle<()>,
}

impl Directory {
    pub fn start(table: MembershipTable, own_silo: Option<SocketAddr>) -> Result<Self, Error> {
        let (store, wanted) = (Store::new(&table)?, Arc::new(Notify::new()));
        let (readings, latest) = watch::channel(None);
        let reader = read_when_wanted(table, store.clone(), wanted.clone(), readings);
        Ok(Self(Arc::new(Inner {
            store,
            own_silo: own_silo.map(|silo| silo.to_string()),
            latest,
            wanted,
            placement: P2cPlacement::new(),
            _reader: AbortOnDropHandle::new(tokio::spawn(reader)),
        })))
    }

    fn latest(&self) -> Option<Arc<View>> {
        self.0.latest.borrow().clone()?.ok()
    }

    pub async fn fresh(&self) -> Result<Arc<View>, Error> {
        match self.latest().filter(|view| view.read_at.elapsed() < FRESH) {
            Some(view) => Ok(view),
            None => self.next().await,
        }
    }

    async fn next(&self) -> Result<Arc<View>, Error> {
        let mut readings = self.0.latest.clone();
        readings.mark_unchanged();
        self.0.wanted.notify_one();
        let _ = readings.changed().await;
        let reading = readings.borrow().clone();
        reading.unwrap_or_else(|| Err(Error::unavailable("the runtime is shutting down", false)))
    }

    /// Whether a lease that was held at `since` is known to have ended. It does not wait.
    pub fn has_ended(&self, session: &NodeSessionId, since: Instant) -> bool {
        let view = self.latest();
        if (view.as_ref()).is_none_or(|view| view.read_at.elapsed() >= FRESH) {
            self.0.wanted.notify_one();
        }
        let is_held = |lease: &Lease| lease.node.session_id == *session;
        view.is_some_and(|view| view.read_at > since && !view.leases.iter().any(is_held))
    }

    /// Waits until one of these leases, which were held at `since`, has ended.
    pub async fn end_of_any(&self, sessions: &[NodeSessionId], since: Instant) {
        loop {
            sleep(CHECK_INTERVAL).await;
            if sessions.iter().any(|one| self.has_ended(one, since)) {
                return;
            }
        }
    }

    /// Whether silos are serving, and none of them has the type.
    pub async fn lacks(&self, actor_type: &str) -> Result<bool, Error> {
        let lacks = |view: Arc<View>| {
            !view.leases.is_empty() && !view.leases.iter().any(|lease| lease.hosts(actor_type))
        };
        Ok(lacks(self.fresh().await?) && lacks(self.next().await?))
    }
}

async fn read_when_wanted(
    table: MembershipTable,
    store: Store,
    wanted: Arc<Notify>,
    readings: watch::Sender<Reading>,
) {
    loop {
        wanted.notified().await;
        let read_at = Instant::now();
        let read = tokio::try_join!(store.leases(None), table.gateways());
        // Whoever asked meanwhile is served by this reading.
        let _ = futures_util::FutureExt::now_or_never(wanted.notified());
        readings.send_replace(Some(read.map(|(leases, gateways)| {
            let gateways = gateways.iter().map(|silo| silo.endpoint().to_string());
            Arc::new(View {
                read_at,
                leases,
                gateways: gateways.collect(),
            })
        })));
        sleep(LEAST_PAUSE).await;
    }
}

#[async_trait]
impl NodeDirectory for Directory {
    async fn read_node(&self, node_id: &str) -> Result<Option<NodeRecord>, CoordinationError> {
        self.0.store.node(node_id).await.map_err(for_engine)
    }

    async fn list_nodes(&self) -> Result<Vec<NodeRecord>, CoordinationError> {
        let view = self.next().await.map_err(for_engine)?;
        match view.leases.as_slice() {
            // The engine would go on believing an empty list for three seconds.
            [] => Err(CoordinationError::from_kind(
                CoordinationErrorKind::Unavailable,
            )),
            leases => Ok(leases.iter().map(|lease| lease.node.clone()).collect()),
        }
    }
}

#[async_trait]
impl ActorOwnerReader for Directory {
    async fn read_actor_owner(
        &self,
        address: &ActorAddress,
    ) -> Result<Option<VersionedActorOwnerRecord>, CoordinationError> {
        self.0.store.owner(address).await.map_err(for_engine)
    }
}

/// The engine's own strategy, among the gateways that have the type and still hold their lease.
impl PlacementStrategy for Directory {
    fn candidates(&self, address: &ActorAddress, all: &PlacementContext) -> Vec<String> {
        let Some(view) = self.latest() else {
            return Vec::new();
        };
        let is_able = |endpoint: &String| {
            let mut leases = view.leases.iter();
            leases.any(|lease| lease.node.node_id == *endpoint && lease.hosts(address.actor_type()))
        };
        let mut candidates = all.candidates.clone();
        candidates.retain(|silo| view.gateways.contains(&silo.endpoint) && is_able(&silo.endpoint));
        let mut chosen = (self.0.placement).candidates(address, &PlacementContext { candidates });
        chosen.extend(self.0.own_silo.clone().filter(is_able));
        chosen
    }

    fn on_placement_failed(&self, endpoint: &str) {
        self.0.placement.on_placement_failed(endpoint);
    }
}
