//! Asks each tenant's server how it is doing.

use std::collections::HashMap;

use super::hosts::SqlHosts;
use super::turn::Turns;
use super::{Manager, TenantInfo};
use crate::base::error::Error;
use crate::config::{ServerSettings, Stage, TenantRecord};
use crate::migrate::registry::Completed;
use crate::migrate::{PerDialect, open_server};

const SIZE: PerDialect = [
    "SELECT pg_catalog.pg_database_size($1::name)::text",
    "SELECT SUM(CAST(size AS bigint)) * 8192 FROM sys.master_files WHERE database_id = DB_ID(@P1)",
];

/// A tenant and the state of its database, from [`Manager::survey`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Survey {
    /// What the registry says.
    pub tenant: TenantInfo,
    /// The size of its database, if its server tells.
    pub bytes: Option<u64>,
    /// The scripts that `migrate` would apply to it. `None` if it was not examined.
    pub pending_scripts: Option<Vec<String>>,
    /// Why it could not be examined, or would not be migrated.
    pub error: Option<Error>,
}

impl Manager {
    /// Every registered tenant, in order of shard. It connects to each one's database, and changes
    /// nothing. [`Registry::list`](super::Registry::list) asks only the common database.
    pub async fn survey(&self) -> Result<Vec<Survey>, Error> {
        let hosts = self.hosts()?;
        let rows = Turns::open(&hosts).await?.rows().await?;
        let mut records = Vec::from_iter(rows.into_values().map(|(record, _)| record));
        let found = match hosts.sql() {
            Some(hosts) => examine(hosts, &records).await?,
            None => Found::default(),
        };
        records.retain(|record| record.stage != Stage::Deleted);
        let survey = |record: TenantRecord| Survey {
            bytes: found.bytes.get(&record.shard).copied(),
            pending_scripts: found.pending.get(&record.shard).cloned(),
            error: found.errors.get(&record.shard).cloned(),
            tenant: record.into(),
        };
        Ok(Vec::from_iter(records.into_iter().map(survey)))
    }
}

/// By shard.
#[derive(Default)]
struct Found {
    bytes: HashMap<i16, u64>,
    pending: HashMap<i16, Vec<String>>,
    errors: HashMap<i16, Error>,
}

async fn examine(hosts: &SqlHosts, records: &[TenantRecord]) -> Result<Found, Error> {
    let (mut completed, mut found) = (Completed::new(&hosts.config), Found::default());
    completed.add(&hosts.set, records.iter());
    let shards = completed
        .registered
        .iter()
        .chain(completed.unreachable.keys());
    let shards = Vec::from_iter(shards.filter_map(|it| it.shard()));
    if !shards.is_empty() {
        let migrator = hosts
            .migrator
            .for_shards(completed, &hosts.set.name, &shards);
        let report = migrator.dry_run(true).run().await?;
        for (shard, outcome) in report
            .outcomes()
            .iter()
            .filter_map(|it| Some((it.shard()?, it)))
        {
            match outcome.error() {
                Some(error) => _ = found.errors.insert(shard, error.clone()),
                None => _ = found.pending.insert(shard, outcome.scripts().to_vec()),
            }
        }
    }
    for server in &hosts.set.servers {
        let tenants = Vec::from_iter(records.iter().filter(|it| it.server == server.key));
        found.bytes.extend(sizes(hosts, server, &tenants).await);
    }
    Ok(found)
}

/// A server that is down has given its tenants errors already.
async fn sizes(
    hosts: &SqlHosts,
    server: &ServerSettings,
    tenants: &[&TenantRecord],
) -> Vec<(i16, u64)> {
    let mut sizes = Vec::new();
    let Some(first) = tenants.first() else {
        return sizes;
    };
    let admin = hosts.admin(&server.of_tenant(first.shard, &first.database).write);
    if let Ok((_turn, mut session)) = open_server(&admin).await {
        for tenant in tenants {
            let rows = session.query(SIZE, &[&tenant.database]).await;
            let bytes = rows.unwrap_or_default().concat().concat().parse::<u64>();
            sizes.extend(bytes.map(|bytes| (tenant.shard, bytes)));
        }
    }
    sizes
}
