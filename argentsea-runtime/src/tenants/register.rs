//! Takes a shard that the configuration lists into the registry.

use super::create::{IN_MEMORY, fresh, id_taken, name_taken};
use super::hosts::{SqlHosts, identity, is_same_server};
use super::info::stored_name;
use super::turn::{Named, Turns, Work};
use super::{Manager, TenantInfo};
use crate::base::error::{Error, ErrorKind};
use crate::config::{EndpointSettings, ShardSettings, Stage, TenantRecord};

impl Manager {
    /// Takes a shard that the configuration lists into the registry, so that the other operations
    /// work on it. Its address must be one of the `Servers`, whose logins it then uses. If those
    /// are not the ones that it had, it is migrated first, to give them their privileges.
    pub async fn register(&self, shard: i16, name: &str) -> Result<TenantInfo, Error> {
        let (name, hosts) = (stored_name(name)?, self.hosts()?);
        let mut turns = Turns::open(&hosts).await?;
        turns.lock_names().await?;
        let rows = turns.rows().await?;
        match rows.get(&shard) {
            Some((record, _)) if record.name == name => return Ok(record.clone().into()),
            Some((record, _)) => return Err(id_taken(record)),
            None if rows.values().any(|(it, _)| it.name == name) => return Err(name_taken(&name)),
            None if !hosts.listed_ids().contains(&shard) => return Err(hosts.unregistered(shard)),
            None => {}
        }
        let (mut record, mut work) = (fresh(shard, &name, IN_MEMORY), Work::default());
        if let Some((set, listed)) = hosts.set().and_then(|set| Some((set, set.listed(shard)?))) {
            let mut servers = set.servers.iter();
            let server = servers.find(|it| is_same_server(&it.write, &listed.write));
            let server = server.ok_or_else(|| {
                let message = format_args!("none of the Servers has the address of shard {shard}");
                Error::new(ErrorKind::Config, message)
            })?;
            (record.server, record.database) = (server.key.clone(), listed.write.database.clone());
            if let Some(hosts) = hosts.sql() {
                let others = Vec::from_iter(rows.into_values().map(|(record, _)| record));
                work.logins = hand_over(hosts, listed, &record, &others).await?;
            }
        }
        record.stage = Stage::Active;
        turns.save(&record, &work).await?;
        self.announce().await;
        Ok(record.into())
    }
}

/// The command after which a shard and the common database hold only their own tables.
fn separation(hosts: &SqlHosts, shard: i16) -> String {
    let common = (hosts.config.registry_database()).map_or("Common", |it| &it.key);
    format!("`argentsea migrate --reassign --shard {shard} --database {common}`")
}

/// Fails if the shard and the common database were one, and either still has the other's data. An
/// export would hand out the common data, and a deletion would leave the tenant's.
async fn refuse_unseparated(hosts: &SqlHosts, listed: &ShardSettings) -> Result<(), Error> {
    let mut is_mixed = identity(&hosts.admin(&listed.write)).await?.contains(&None);
    if let Some(common) = hosts.config.registry_database().map(|it| &it.write) {
        // Another set may have this id there.
        let mut namesakes =
            (hosts.config.shard_sets().iter()).filter_map(|it| it.listed(listed.id));
        let is_there = |it: &ShardSettings| {
            it.write.database == common.database && is_same_server(&it.write, common)
        };
        is_mixed |= !namesakes.any(is_there)
            && (identity(&hosts.admin(common)).await?).contains(&Some(listed.id));
    }
    if !is_mixed {
        return Ok(());
    }
    let message = format_args!(
        "shard {} and the common database were one, and one of them still has the other's tables; run {}",
        listed.id,
        separation(hosts, listed.id)
    );
    Err(Error::new(ErrorKind::Usage, message))
}

/// Lets the server's logins use the database. Returns the logins that only the shard's entry names.
async fn hand_over(
    hosts: &SqlHosts,
    listed: &ShardSettings,
    record: &TenantRecord,
    others: &[TenantRecord],
) -> Result<Vec<Named>, Error> {
    let own = [&listed.read, &listed.write];
    let mut elsewhere = Vec::from_iter(hosts.configured());
    for endpoint in own {
        if let Some(place) = elsewhere.iter().position(|it| *it == endpoint) {
            elsewhere.swap_remove(place);
        }
    }
    let is_here = |it: &&EndpointSettings| {
        it.database == record.database && is_same_server(it, &listed.write)
    };
    if elsewhere.iter().any(is_here) {
        let message = format_args!(
            "`{}` is also the common database or another set's, so it could be neither moved nor deleted; \
             stop the application, copy the database, configure the copy as the shard, and run {}",
            record.database,
            separation(hosts, record.shard)
        );
        return Err(Error::new(ErrorKind::Usage, message));
    }
    refuse_unseparated(hosts, listed).await?;

    let new = hosts.set.endpoints_of(record)?;
    if [&new.read.user, &new.write.user] != own.map(|it| &it.user) {
        hosts.migrator_at(&new, others).run().await?.into_result()?;
    }
    elsewhere.extend(
        hosts
            .set
            .servers
            .iter()
            .flat_map(|it| [&it.read, &it.write]),
    );
    let mut logins = Vec::from_iter(own.map(|it| it.user.clone()));
    logins.dedup();
    logins.retain(|login| elsewhere.iter().all(|it| it.user != *login));
    let named = |name| Named {
        server: record.server.clone(),
        name,
    };
    Ok(Vec::from_iter(logins.into_iter().map(named)))
}
