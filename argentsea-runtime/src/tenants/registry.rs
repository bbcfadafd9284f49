//! Finds and lists tenants.

use super::TenantInfo;
use super::info::stored_name;
use crate::base::error::{Error, ErrorKind};
use crate::client::{Client, ShardSet};
use crate::config::{Stage, TenantRecord};
#[cfg(feature = "testing")]
use crate::memory::Memory;

/// A shard set's registered tenants, from [`Client::tenants`].
#[derive(Clone, Debug)]
pub struct Registry {
    #[cfg(feature = "migrate")]
    pub(super) client: Client,
    pub(super) set: String,
    pub(super) source: Source,
}

#[derive(Clone, Debug)]
pub(super) enum Source {
    Sql(ShardSet),
    #[cfg(feature = "testing")]
    Memory(Memory),
}

impl Client {
    /// The registry of the shard set with this `ShardSetName`, which must have `Servers`.
    pub fn tenants(&self, shard_set: &str) -> Result<Registry, Error> {
        let (source, has_registry) = source(self, shard_set)?;
        if !has_registry {
            let message = format_args!(
                "the shard set `{shard_set}` has no registry of tenants; give it Servers in the configuration"
            );
            return Err(Error::new(ErrorKind::Config, message));
        }
        Ok(Registry {
            #[cfg(feature = "migrate")]
            client: self.clone(),
            set: shard_set.to_owned(),
            source,
        })
    }
}

/// Also says whether the set has a registry.
fn source(client: &Client, set: &str) -> Result<(Source, bool), Error> {
    #[cfg(feature = "testing")]
    if let Some(memory) = client.memory() {
        return Ok((Source::Memory(memory.clone()), memory.has_registry(set)));
    }
    let shards = client.shard_set(set)?;
    let has_registry = shards.directory().settings()?.has_registry();
    Ok((Source::Sql(shards), has_registry))
}

impl Registry {
    /// The tenant with this name, in any letter case, or an error of the kind `UnknownTenant`.
    ///
    /// A name that the client knows costs no request. Others share at most 20 requests a second.
    pub async fn find(&self, name: &str) -> Result<TenantInfo, Error> {
        let known = |name: &str| self.record_named(name).filter(TenantRecord::exists);
        let found = match stored_name(name) {
            Ok(name) if let Some(found) = known(&name) => Some(found),
            Ok(name) => self.refresh().await.map(|()| known(&name))?,
            Err(_) => None,
        };
        found.map(TenantInfo::from).ok_or_else(|| {
            let message = format_args!("the shard set `{}` has no tenant of that name", self.set);
            Error::new(ErrorKind::UnknownTenant, message)
        })
    }

    /// Every tenant that the registry has now, in order of shard.
    pub async fn list(&self) -> Result<Vec<TenantInfo>, Error> {
        self.refresh().await?;
        let mut records = match &self.source {
            Source::Sql(set) => set.directory().records(),
            #[cfg(feature = "testing")]
            Source::Memory(memory) => memory.tenants(),
        };
        records.retain(|it| it.stage != Stage::Deleted);
        Ok(Vec::from_iter(records.into_iter().map(TenantInfo::from)))
    }

    pub(super) async fn refresh(&self) -> Result<(), Error> {
        match &self.source {
            Source::Sql(set) => set.directory().refresh().await,
            #[cfg(feature = "testing")]
            Source::Memory(_) => Ok(()),
        }
    }

    fn record_named(&self, name: &str) -> Option<TenantRecord> {
        match &self.source {
            Source::Sql(set) => set.directory().record_named(name),
            #[cfg(feature = "testing")]
            Source::Memory(memory) => memory.tenants().into_iter().find(|it| it.name == name),
        }
    }
}
