//! The store as one run of the engine's server uses it.

use std::time::Duration;

use argentsea::__engine::misuse;
use async_trait::async_trait;
use coactor::ActorAddress;
use coactor::coordination::{
    ActorOwnerReader, ActorOwnerRecord, ActorOwnerStore, CoordinationError, MutationOutcome,
    NodeDirectory, NodeLeaseStore, NodeRecord, NodeSessionId, Revision, VersionedActorOwnerRecord,
};
use tokio::sync::watch;
use tokio::time::Instant;

use super::{Store, calls, for_engine};
use crate::address::SILO_TYPE;

type Outcome<T> = Result<MutationOutcome<T>, CoordinationError>;

/// The lease of one run, as this process can vouch for it: counted from before each request, it
/// ends no later than it does in the database.
#[derive(Clone, Default)]
pub(crate) struct Tenure(watch::Sender<Option<(NodeSessionId, Instant)>>);

impl Tenure {
    /// The lease's session, until it lapses.
    pub fn session(&self) -> Option<NodeSessionId> {
        let (session, end) = self.0.borrow().clone()?;
        (Instant::now() < end).then_some(session)
    }

    pub fn is_held(&self) -> bool {
        self.session().is_some()
    }

    pub async fn begun(&self) {
        let _ = self.0.subscribe().wait_for(Option::is_some).await;
    }

    pub fn end(&self) {
        self.0.send_replace(None);
    }
}

/// A lease has one writer, so its revision is simply its session.
pub(crate) struct Holder {
    pub store: Store,
    pub tenure: Tenure,
    pub actor_types: Vec<&'static str>,
}

impl Holder {
    fn leased(&self, is_held: bool, node: NodeRecord, until: Instant) -> Outcome<Revision> {
        if !is_held {
            self.tenure.end();
            return Ok(MutationOutcome::Conflict);
        }
        let revision = Revision::new(node.session_id.as_str());
        self.tenure.0.send_replace(Some((node.session_id, until)));
        Ok(MutationOutcome::Applied(revision))
    }
}

fn capped(number: impl TryInto<i32>) -> i32 {
    number.try_into().unwrap_or(i32::MAX)
}

fn in_ms(lease: Duration) -> i32 {
    capped(lease.as_nanos().div_ceil(1_000_000))
}

#[async_trait]
impl NodeDirectory for Holder {
    async fn read_node(&self, node_id: &str) -> Result<Option<NodeRecord>, CoordinationError> {
        self.store.node(node_id).await.map_err(for_engine)
    }

    async fn list_nodes(&self) -> Result<Vec<NodeRecord>, CoordinationError> {
        let leases = self.store.leases(None).await.map_err(for_engine)?;
        Ok(leases.into_iter().map(|lease| lease.node).collect())
    }
}

// No outcome here is `Indeterminate`, at which the engine gives up at once. After an error it tries
// again, and both requests can be repeated.
#[async_trait]
impl NodeLeaseStore for Holder {
    async fn read_node_lease(
        &self,
        node_id: &str,
    ) -> Result<Option<(NodeRecord, Revision)>, CoordinationError> {
        let revised = |node: NodeRecord| (node.clone(), Revision::new(node.session_id.as_str()));
        Ok(self.read_node(node_id).await?.map(revised))
    }

    async fn acquire_node(&self, node: NodeRecord, ttl: Duration) -> Outcome<Revision> {
        let until = Instant::now() + ttl;
        let call = calls::AcquireLease {
            cluster_id: self.store.cluster_id.clone(),
            endpoint: node.node_id.clone(),
            session_id: node.session_id.to_string(),
            protocol: node.protocol_version.cast_signed(),
            actor_types: self.actor_types.join(","),
            max_actors: capped(node.max_actor_count),
            lease_ms: in_ms(ttl),
        };
        let acquired = self.store.run(|db| async move { db.query(&call).await });
        self.leased(acquired.await.map_err(for_engine)?, node, until)
    }

    async fn renew_node(&self, node: NodeRecord, ttl: Duration, _: &Revision) -> Outcome<Revision> {
        let until = Instant::now() + ttl;
        let call = calls::RenewLease {
            cluster_id: self.store.cluster_id.clone(),
            endpoint: node.node_id.clone(),
            session_id: node.session_id.to_string(),
            actors: capped(node.active_actor_count),
            lease_ms: in_ms(ttl),
        };
        let renewed = self.store.run(|db| async move { db.query(&call).await });
        self.leased(renewed.await.map_err(for_engine)?, node, until)
    }

    async fn release_node(&self, node_id: &str, revision: &Revision) -> Outcome<()> {
        self.tenure.end();
        let call = calls::ReleaseLease {
            cluster_id: self.store.cluster_id.clone(),
            endpoint: node_id.to_owned(),
            session_id: revision.as_str().to_owned(),
        };
        let released = self.store.run(|db| async move { db.execute(&call).await });
        released.await.map_err(for_engine)?;
        Ok(MutationOutcome::Applied(()))
    }
}

#[async_trait]
impl ActorOwnerReader for Holder {
    async fn read_actor_owner(
        &self,
        address: &ActorAddress,
    ) -> Result<Option<VersionedActorOwnerRecord>, CoordinationError> {
        self.store.owner(address).await.map_err(for_engine)
    }
}

#[async_trait]
impl ActorOwnerStore for Holder {
    async fn compare_exchange_actor_owner(
        &self,
        address: &ActorAddress,
        record: ActorOwnerRecord,
        revision: Option<&Revision>,
    ) -> Outcome<Revision> {
        // The engine claims an actor before it looks whether it has the type, and would keep it.
        let actor_type = address.actor_type();
        let Some(owner) = record
            .owner
            .filter(|_| self.actor_types.contains(&actor_type))
        else {
            let message = format_args!("this silo cannot own an actor of type `{actor_type}`");
            return Err(for_engine(misuse(message)));
        };
        let new_revision = Revision::new(NodeSessionId::generate().as_str());
        let call = calls::ClaimActor {
            actor: self.store.actor(address),
            expected_revision: revision.map(|revision| revision.as_str().to_owned()),
            new_revision: new_revision.as_str().to_owned(),
            endpoint: owner.node_id,
            session_id: owner.session_id.to_string(),
            epoch: record.ownership_epoch.cast_signed(),
        };
        let _permit = self.store.lookups.acquire().await;
        let claimed = self.store.run(|db| async move { db.query(&call).await });
        match claimed.await {
            Ok(true) => Ok(MutationOutcome::Applied(new_revision)),
            Ok(false) => Ok(MutationOutcome::Conflict),
            Err(error) if error.may_have_committed() => {
                Ok(MutationOutcome::Indeterminate(for_engine(error)))
            }
            Err(error) => Err(for_engine(error)),
        }
    }

    /// Deletes the row, so that the table holds active grains only. No revision ever comes back.
    async fn release_actor_owner(
        &self,
        address: &ActorAddress,
        current: &VersionedActorOwnerRecord,
    ) -> Outcome<Revision> {
        if address.actor_type() != SILO_TYPE {
            let call = calls::ReleaseActor {
                actor: self.store.actor(address),
                expected_revision: current.revision.as_str().to_owned(),
            };
            let _permit = self.store.lookups.acquire().await;
            let released = self.store.run(|db| async move { db.execute(&call).await });
            released.await.map_err(for_engine)?;
        }
        Ok(MutationOutcome::Applied(current.revision.clone()))
    }
}
