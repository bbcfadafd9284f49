//! The calls to the shipped membership routines.

use std::net::SocketAddr;
use std::time::SystemTime;

use super::table::Write;
use super::{Member, SiloAddress, SiloEntry, SiloStatus, Snapshot, TableVersion, Vote};
use crate::error::{Error, Kind};
use crate::storage::Stored;
use crate::stored::unix_ms;
use crate::{Call, Model};

#[derive(Call)]
#[argentsea(
    postgres(routine = "wtr.orleans_cluster_initialize_v1"),
    sqlserver(routine = "wtr.OrleansClusterInitializeV1"),
    idempotent
)]
pub(super) struct Initialize<'a> {
    pub cluster_id: &'a str,
    pub new_etag: Stored,
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "rdr.orleans_cluster_read_v1"),
    sqlserver(routine = "rdr.OrleansClusterReadV1"),
    returns = Vec<TableRow>,
    idempotent
)]
pub(super) struct ReadTable<'a> {
    cluster_id: &'a str,
    only_ip: Option<String>,
    only_port: Option<i32>,
    only_generation: Option<i64>,
}

impl<'a> ReadTable<'a> {
    pub fn new(cluster_id: &'a str, only: Option<SiloAddress>) -> Self {
        let only = only.map(Key::from);
        Self {
            cluster_id,
            only_port: only.as_ref().map(|key| key.port),
            only_generation: only.as_ref().map(|key| key.generation),
            only_ip: only.map(|key| key.ip),
        }
    }
}

#[derive(Model)]
pub(super) struct Key {
    ip: String,
    port: i32,
    generation: i64,
}

impl From<SiloAddress> for Key {
    fn from(silo: SiloAddress) -> Self {
        Self {
            ip: silo.endpoint().ip().to_string(),
            port: silo.endpoint().port().into(),
            generation: silo.generation(),
        }
    }
}

#[derive(Model)]
pub(super) struct TableRow {
    version: i64,
    table_etag: Stored,
    #[argentsea(flatten)]
    entry: Option<EntryRow>,
    voter: Option<String>,
    voted_at: Option<SystemTime>,
}

#[derive(Model)]
struct EntryRow {
    ip: String,
    port: i32,
    generation: i64,
    status: i16,
    gateway_port: i32,
    silo_name: String,
    host_name: String,
    role_name: Option<String>,
    zone_name: Option<String>,
    started_at: SystemTime,
    heartbeat_at: SystemTime,
    etag: Stored,
}

/// Gathers the rows, in which an entry repeats for each of its votes. Without any, the cluster
/// has no table.
pub(super) fn snapshot_of(rows: Vec<TableRow>) -> Result<Option<Snapshot>, Error> {
    let Some(first) = rows.first() else {
        return Ok(None);
    };
    let version = TableVersion {
        number: first.version.try_into().map_err(|_| damaged("version"))?,
        etag: first.table_etag.0,
    };
    let mut members = Vec::<Member>::new();
    for row in rows {
        let Some(next) = row.entry.map(member_of).transpose()? else {
            continue;
        };
        let same = members.pop_if(|last| last.entry.address == next.entry.address);
        let mut member = same.unwrap_or(next);
        if let Some((voter, at)) = row.voter.zip(row.voted_at) {
            let voter = voter.parse().map_err(|_| damaged("voter"))?;
            member.entry.votes.push(Vote { voter, at });
        }
        members.push(member);
    }
    members.sort_by_key(|member| member.entry.address);
    Ok(Some(Snapshot { version, members }))
}

fn member_of(row: EntryRow) -> Result<Member, Error> {
    let entry = SiloEntry {
        address: address_of(&row.ip, row.port, row.generation)?,
        status: match row.status {
            1 => SiloStatus::Created,
            2 => SiloStatus::Joining,
            3 => SiloStatus::Active,
            4 => SiloStatus::ShuttingDown,
            5 => SiloStatus::Stopping,
            6 => SiloStatus::Dead,
            _ => SiloStatus::Unknown,
        },
        gateway_port: row.gateway_port.try_into().map_err(|_| damaged("port"))?,
        silo_name: row.silo_name,
        host_name: row.host_name,
        role: row.role_name,
        zone: row.zone_name,
        started_at: row.started_at,
        heartbeat_at: row.heartbeat_at,
        votes: Vec::new(),
    };
    let etag = row.etag.0;
    Ok(Member { entry, etag })
}

fn address_of(ip: &str, port: i32, generation: i64) -> Result<SiloAddress, Error> {
    let ip = ip.parse().map_err(|_| damaged("IP address"))?;
    let port = port.try_into().map_err(|_| damaged("port"))?;
    Ok(SiloAddress::new(SocketAddr::new(ip, port), generation))
}

fn damaged(what: &str) -> Error {
    let message = format_args!("the membership table holds a malformed {what}");
    Error::new(Kind::Value, message)
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "wtr.orleans_cluster_write_v1"),
    sqlserver(routine = "wtr.OrleansClusterWriteV1"),
    idempotent
)]
pub(super) struct WriteEntry<'a> {
    cluster_id: &'a str,
    expected_table_etag: Stored,
    expected_row_etag: Option<Stored>,
    new_etag: Stored,
    #[argentsea(flatten)]
    key: Key,
    status: i16,
    gateway_port: i32,
    silo_name: &'a str,
    host_name: &'a str,
    role_name: Option<&'a str>,
    zone_name: Option<&'a str>,
    started_at: SystemTime,
    heartbeat_at: SystemTime,
    votes: String,
}

impl<'a> WriteEntry<'a> {
    pub fn new(cluster_id: &'a str, write: &'a Write) -> Self {
        let entry = &write.entry;
        // An address holds nothing that JSON would escape.
        let votes = entry.votes.iter().enumerate().map(|(ordinal, vote)| {
            let (voter, at) = (vote.voter, unix_ms(vote.at));
            format!(r#"{{"ordinal":{ordinal},"voter":"{voter}","unix_ms":{at}}}"#)
        });
        Self {
            cluster_id,
            expected_table_etag: Stored(write.table_etag),
            expected_row_etag: write.row_etag.map(Stored),
            new_etag: Stored(write.new_etag),
            key: entry.address.into(),
            status: entry.status as i16,
            gateway_port: entry.gateway_port.into(),
            silo_name: &entry.silo_name,
            host_name: &entry.host_name,
            role_name: entry.role.as_deref(),
            zone_name: entry.zone.as_deref(),
            started_at: entry.started_at,
            heartbeat_at: entry.heartbeat_at,
            votes: format!("[{}]", Vec::from_iter(votes).join(",")),
        }
    }
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "wtr.orleans_cluster_heartbeat_v1"),
    sqlserver(routine = "wtr.OrleansClusterHeartbeatV1"),
    idempotent
)]
pub(super) struct Heartbeat<'a> {
    pub cluster_id: &'a str,
    #[argentsea(flatten)]
    pub key: Key,
    pub heartbeat_at: SystemTime,
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "wtr.orleans_cluster_cleanup_v1"),
    sqlserver(routine = "wtr.OrleansClusterCleanupV1"),
    returns = i64,
    idempotent
)]
pub(super) struct Cleanup<'a> {
    pub cluster_id: &'a str,
    pub cutoff: SystemTime,
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "wtr.orleans_cluster_delete_v1"),
    sqlserver(routine = "wtr.OrleansClusterDeleteV1")
)]
pub(super) struct DeleteCluster<'a> {
    pub cluster_id: &'a str,
}

#[derive(Call)]
#[argentsea(
    postgres(routine = "rdr.orleans_cluster_gateway_list_v1"),
    sqlserver(routine = "rdr.OrleansClusterGatewayListV1"),
    returns = Vec<GatewayRow>
)]
pub(super) struct ListGateways<'a> {
    pub cluster_id: &'a str,
}

#[derive(Model)]
pub(super) struct GatewayRow {
    ip: String,
    gateway_port: i32,
    generation: i64,
}

impl GatewayRow {
    pub fn address(&self) -> Result<SiloAddress, Error> {
        address_of(&self.ip, self.gateway_port, self.generation)
    }
}
