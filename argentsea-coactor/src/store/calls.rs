//! The calls to the engine's shipped routines.

use argentsea::{Call, Model};

#[derive(Call)]
#[argentsea(
    postgres(routine = "rdr.orleans_engine_lease_read_v1"),
    sqlserver(routine = "rdr.OrleansEngineLeaseReadV1"),
    returns = Vec<LeaseRow>,
    idempotent
)]
pub(super) struct ReadLeases {
    pub cluster_id: String,
    pub only_endpoint: Option<String>,
}

#[derive(Model)]
pub(super) struct LeaseRow {
    pub endpoint: String,
    pub session_id: String,
    pub protocol: i32,
    pub actor_types: String,
    pub actors: i32,
    pub max_actors: i32,
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "wtr.orleans_engine_lease_acquire_v1"),
    sqlserver(routine = "wtr.OrleansEngineLeaseAcquireV1"),
    returns = bool,
    idempotent
)]
pub(super) struct AcquireLease {
    pub cluster_id: String,
    pub endpoint: String,
    pub session_id: String,
    pub protocol: i32,
    pub actor_types: String,
    pub max_actors: i32,
    pub lease_ms: i32,
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "wtr.orleans_engine_lease_renew_v1"),
    sqlserver(routine = "wtr.OrleansEngineLeaseRenewV1"),
    returns = bool,
    idempotent
)]
pub(super) struct RenewLease {
    pub cluster_id: String,
    pub endpoint: String,
    pub session_id: String,
    pub actors: i32,
    pub lease_ms: i32,
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "wtr.orleans_engine_lease_release_v1"),
    sqlserver(routine = "wtr.OrleansEngineLeaseReleaseV1"),
    idempotent
)]
pub(super) struct ReleaseLease {
    pub cluster_id: String,
    pub endpoint: String,
    pub session_id: String,
}

#[derive(Model)]
pub(super) struct Actor {
    pub cluster_id: String,
    pub actor_type: String,
    pub actor_id: String,
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "rdr.orleans_engine_owner_read_v1"),
    sqlserver(routine = "rdr.OrleansEngineOwnerReadV1"),
    returns = Option<OwnerRow>,
    idempotent
)]
pub(super) struct ReadOwner {
    #[argentsea(flatten)]
    pub actor: Actor,
}

#[derive(Model)]
pub(super) struct OwnerRow {
    pub endpoint: String,
    pub session_id: String,
    pub epoch: i64,
    pub revision: String,
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "wtr.orleans_engine_owner_claim_v1"),
    sqlserver(routine = "wtr.OrleansEngineOwnerClaimV1"),
    returns = bool,
    idempotent
)]
pub(super) struct ClaimActor {
    #[argentsea(flatten)]
    pub actor: Actor,
    pub expected_revision: Option<String>,
    pub new_revision: String,
    pub endpoint: String,
    pub session_id: String,
    pub epoch: i64,
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "wtr.orleans_engine_owner_release_v1"),
    sqlserver(routine = "wtr.OrleansEngineOwnerReleaseV1"),
    idempotent
)]
pub(super) struct ReleaseActor {
    #[argentsea(flatten)]
    pub actor: Actor,
    pub expected_revision: String,
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "wtr.orleans_engine_sweep_v1"),
    sqlserver(routine = "wtr.OrleansEngineSweepV1"),
    idempotent
)]
pub(super) struct Sweep {
    pub cluster_id: String,
}
