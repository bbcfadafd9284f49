//! Which tenants a service has.

use crate::base::error::{Error, ErrorKind};
use crate::base::key::GrainId;
use crate::client::{Client, ShardSet};
use crate::config::TenantRecord;

/// The shards of one shard set, as the configuration and the registry have them now.
#[derive(Clone, Debug)]
pub(crate) enum Tenants {
    Sql(ShardSet),
    #[cfg(feature = "testing")]
    Memory(crate::memory::Memory, String),
}

impl Tenants {
    pub fn new(client: &Client, set: &str) -> Result<Self, Error> {
        #[cfg(feature = "testing")]
        if let Some(memory) = client.memory() {
            return Ok(Self::Memory(memory.clone(), set.to_owned()));
        }
        client.shard_set(set).map(Self::Sql)
    }

    /// Those that hold journals and jobs.
    #[cfg(feature = "journal")]
    pub fn of_cluster(client: &Client) -> Result<Self, Error> {
        Self::new(client, &client.config().cluster().shard_set)
    }

    /// Those that take calls, in ascending order.
    pub async fn all(&self) -> Result<Vec<i16>, Error> {
        match self {
            Self::Sql(set) => set.directory().complete().await?,
            #[cfg(feature = "testing")]
            Self::Memory(..) => {}
        }
        Ok(self.known(|_| true))
    }

    /// Those whose jobs and reminders run, as far as is known, in ascending order.
    pub fn running(&self) -> Vec<i16> {
        self.known(TenantRecord::is_running)
    }

    /// Fails if the registry has the tenant, and it takes no calls.
    #[cfg(feature = "grain")]
    pub async fn check_serving(&self, id: i16) -> Result<(), Error> {
        let (record, set) = match self {
            Self::Sql(set) => (set.directory().look_up(id).await?, set.name()),
            #[cfg(feature = "testing")]
            Self::Memory(memory, set) => (memory.tenant(id), &**set),
        };
        record.map_or(Ok(()), |it| it.check_serving(set))
    }

    /// Whether the tenant exists, even if it is suspended.
    #[cfg(feature = "grain")]
    pub async fn has(&self, id: i16) -> Result<bool, Error> {
        let (record, is_listed) = match self {
            Self::Sql(set) => {
                let is_listed = set.directory().settings()?.listed(id).is_some();
                (set.directory().look_up(id).await?, is_listed)
            }
            #[cfg(feature = "testing")]
            Self::Memory(memory, set) => (memory.tenant(id), memory.check_shard(set, id).is_ok()),
        };
        Ok(record.map_or(is_listed, |it| it.exists()))
    }

    /// Fails as `Suspended` if the tenant's jobs and reminders are held.
    pub async fn check_running(&self, id: i16) -> Result<(), Error> {
        let record = match self {
            Self::Sql(set) => set.directory().look_up(id).await?,
            #[cfg(feature = "testing")]
            Self::Memory(memory, _) => memory.tenant(id),
        };
        if record.is_none_or(|it| it.is_running()) {
            return Ok(());
        }
        let message = format_args!("the jobs and reminders of shard {id} are held");
        Err(Error::new(ErrorKind::Suspended, message))
    }

    /// Is marked when [`Self::running`] may have changed.
    #[cfg(feature = "journal")]
    pub fn changes(&self) -> tokio::sync::watch::Receiver<()> {
        match self {
            Self::Sql(set) => set.directory().changes(),
            #[cfg(feature = "testing")]
            Self::Memory(memory, _) => memory.registry_changes(),
        }
    }

    fn known(&self, wanted: fn(&TenantRecord) -> bool) -> Vec<i16> {
        match self {
            Self::Sql(set) => set.directory().ids(wanted),
            #[cfg(feature = "testing")]
            Self::Memory(memory, set) => {
                let mut ids = memory.shards(set);
                ids.retain(|&id| memory.tenant(id).is_none_or(|it| wanted(&it)));
                ids
            }
        }
    }

    fn default_id(&self) -> Option<i16> {
        match self {
            Self::Sql(set) => Some(set.default_shard().ok()?.id()),
            #[cfg(feature = "testing")]
            Self::Memory(memory, set) => memory.default_shard(set),
        }
    }

    /// Refuses an id that was read from `tenant` and names another. The default tenant also holds
    /// plain keys, so there a key that names no tenant at all is taken for one of those.
    pub fn check_stored(&self, grain: &GrainId, tenant: i16) -> Result<(), Error> {
        let is_foreign = |other: &i16| {
            *other != tenant
                && (self.default_id() != Some(tenant) || self.known(|_| true).contains(other))
        };
        let Some(other) = grain.shard().filter(is_foreign) else {
            return Ok(());
        };
        let message = format_args!(
            "shard {tenant} holds the id of a `{}` grain of shard {other}; if it is a copy, \
             run `argentsea migrate --reassign --shard {tenant}`",
            grain.grain_type()
        );
        Err(Error::new(ErrorKind::Unreadable, message))
    }

    /// The tenant that holds a grain's `things`: its own, or else the default one.
    pub fn of_grain(&self, grain: &GrainId, things: &str) -> Result<i16, Error> {
        grain.shard().or_else(|| self.default_id()).ok_or_else(|| {
            let message = format_args!(
                "`{}` grains have no shard key, so their {things} need a default shard: \
                 set DefaultShardId",
                grain.grain_type()
            );
            Error::new(ErrorKind::Config, message)
        })
    }
}
