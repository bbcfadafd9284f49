//! The engine's leases and owners, in the database of the membership table.

mod calls;
mod holder;

use std::sync::Arc;

use argentsea::__engine::{bad_value, database_of};
use argentsea::membership::MembershipTable;
use argentsea::{Common, Endpoint, Error};
use coactor::ActorAddress;
use coactor::coordination::{
    ActorOwner, ActorOwnerRecord, CoordinationError, CoordinationErrorKind, NodeRecord,
    NodeSessionId, Revision, VersionedActorOwnerRecord,
};
use serde::Deserialize;
use serde::de::value::{self, StringDeserializer};
use tokio::runtime::Handle;
use tokio::sync::Semaphore;
use tokio_util::task::AbortOnDropHandle;

pub(crate) use holder::{Holder, Tenure};

use crate::address;

/// After a failover every caller looks its grain up at once. A renewal must not queue behind them.
const LOOKUPS_AT_ONCE: usize = 8;

/// Every request goes to the write endpoint, since a replica may name a former owner.
#[derive(Clone)]
pub(crate) struct Store {
    endpoint: Endpoint<Common>,
    cluster_id: String,
    runtime: Handle,
    lookups: Arc<Semaphore>,
}

/// A lease that had not lapsed when it was read. Its node's id is its endpoint.
pub(crate) struct Lease {
    pub node: NodeRecord,
    actor_types: String,
}

impl Lease {
    pub fn hosts(&self, actor_type: &str) -> bool {
        self.actor_types.split(',').any(|own| own == actor_type)
    }
}

impl Store {
    pub fn new(table: &MembershipTable) -> Result<Self, Error> {
        Ok(Self {
            endpoint: database_of(table)?.writer(),
            cluster_id: table.cluster_id().to_owned(),
            runtime: Handle::current(),
            lookups: Arc::new(Semaphore::new(LOOKUPS_AT_ONCE)),
        })
    }

    pub async fn leases(&self, only_endpoint: Option<&str>) -> Result<Vec<Lease>, Error> {
        let call = calls::ReadLeases {
            cluster_id: self.cluster_id.clone(),
            only_endpoint: only_endpoint.map(str::to_owned),
        };
        let rows = self.run(|db| async move { db.query(&call).await }).await?;
        rows.into_iter().map(lease_of).collect()
    }

    pub async fn node(&self, endpoint: &str) -> Result<Option<NodeRecord>, Error> {
        let _permit = self.lookups.acquire().await;
        let lease = self.leases(Some(endpoint)).await?.pop();
        Ok(lease.map(|lease| lease.node))
    }

    pub async fn owner(
        &self,
        address: &ActorAddress,
    ) -> Result<Option<VersionedActorOwnerRecord>, Error> {
        // The actor that stands for a silo has no row, and must never be placed elsewhere.
        if let Some(silo) = address::silo_of(address) {
            let node = self.node(&silo.to_string()).await?;
            let absent = || Error::unavailable(format_args!("no silo serves at {silo}"), false);
            let node = node.ok_or_else(absent)?;
            return Ok(Some(owned(node.node_id, node.session_id, 1, "")));
        }
        let _permit = self.lookups.acquire().await;
        let actor = self.actor(address);
        let read =
            |db: Endpoint<Common>| async move { db.query(&calls::ReadOwner { actor }).await };
        let Some(row) = self.run(read).await? else {
            return Ok(None);
        };
        let (session, epoch) = (session_of(row.session_id)?, row.epoch.cast_unsigned());
        Ok(Some(owned(row.endpoint, session, epoch, &row.revision)))
    }

    /// Deletes what silos that are gone have left behind.
    pub async fn sweep(&self) -> Result<(), Error> {
        let cluster_id = self.cluster_id.clone();
        self.endpoint.execute(&calls::Sweep { cluster_id }).await
    }

    fn actor(&self, address: &ActorAddress) -> calls::Actor {
        calls::Actor {
            cluster_id: self.cluster_id.clone(),
            actor_type: address.actor_type().to_owned(),
            actor_id: address.actor_id().to_owned(),
        }
    }

    /// On the application's runtime, because a pooled connection must outlive the engine's own.
    async fn run<T, F>(&self, request: impl FnOnce(Endpoint<Common>) -> F) -> Result<T, Error>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, Error>> + Send + 'static,
    {
        let task = AbortOnDropHandle::new(self.runtime.spawn(request(self.endpoint.clone())));
        task.await
            .map_err(|cause| Error::unavailable(cause, true))?
    }
}

/// The engine passes on no cause, so it is logged here.
pub(crate) fn for_engine(error: Error) -> CoordinationError {
    tracing::warn!(%error, "cannot read or write the cluster's leases and owners");
    CoordinationError::new(CoordinationErrorKind::Unavailable, error)
}

fn lease_of(row: calls::LeaseRow) -> Result<Lease, Error> {
    let count = |count: i32| usize::try_from(count).unwrap_or(0);
    let node = NodeRecord {
        node_id: row.endpoint.clone(),
        session_id: session_of(row.session_id)?,
        advertised_endpoint: row.endpoint,
        protocol_version: row.protocol.cast_unsigned(),
        lease_generation: 0,
        sampled_at_unix_ms: 0,
        active_actor_count: count(row.actors),
        max_actor_count: count(row.max_actors),
        pressured: row.actors >= row.max_actors,
        draining: false,
    };
    let actor_types = row.actor_types;
    Ok(Lease { node, actor_types })
}

/// Serde is the only way to make one from its text.
fn session_of(text: String) -> Result<NodeSessionId, Error> {
    NodeSessionId::deserialize(StringDeserializer::<value::Error>::new(text)).map_err(bad_value)
}

fn owned(
    node_id: String,
    session_id: NodeSessionId,
    ownership_epoch: u64,
    revision: &str,
) -> VersionedActorOwnerRecord {
    let owner = Some(ActorOwner {
        node_id,
        session_id,
    });
    VersionedActorOwnerRecord {
        record: ActorOwnerRecord {
            owner,
            ownership_epoch,
        },
        revision: Revision::new(revision),
    }
}
