//! A storage provider, in a database or in memory.

use std::fmt;
use std::sync::Arc;

use argentsea_catalog::Dialect;

use super::GrainState;
use super::change::{Change, OwnedChange};
use super::digest::Digest;
use super::etag::{PurgeEtags, Version};
use super::search::{self, Entry, Search, Tenants};
use super::seen_at::SeenAt;
use super::snapshot::Remembered;
use super::sql::SqlTables;
use super::store::{Found, Store};
use crate::backend::Purger;
use crate::base::error::Error;
use crate::base::key::GrainKey;
use crate::client::{Client, named};
use crate::config::{Config, StorageSettings};
use crate::driver::Sets;
use crate::unit::Place;

/// A grain storage provider, from [`Client::storage`].
///
/// One on a shard set stores states whose key is a [`ShardKey`](crate::ShardKey), each in its
/// tenant's database. One on a single database stores the others.
#[derive(Clone)]
pub struct Storage(Arc<Provider>);

struct Provider {
    name: String,
    /// Memory without a configuration has a provider of every name, which takes every key.
    settings: Option<StorageSettings>,
    tables: Tables,
}

enum Tables {
    Sql(SqlTables),
    #[cfg(feature = "testing")]
    Memory(super::memory::MemoryTables),
}

impl Client {
    /// The grain storage provider with this name.
    pub fn storage(&self, name: &str) -> Result<Storage, Error> {
        let provider = |settings: Option<&StorageSettings>, tables| {
            let (name, settings) = (name.to_owned(), settings.cloned());
            Storage(Arc::new(Provider {
                name,
                settings,
                tables,
            }))
        };
        #[cfg(feature = "testing")]
        if let Some(memory) = self.memory() {
            let settings = memory.config().map(|config| settings_of(config, name));
            let settings = settings.transpose()?;
            let tables = super::memory::MemoryTables::new(memory, settings);
            return Ok(provider(settings, Tables::Memory(tables)));
        }
        let config = self.config();
        let settings = settings_of(&config, name)?;
        let tables = SqlTables::new(self, settings)?;
        Ok(provider(Some(settings), Tables::Sql(tables)))
    }
}

fn settings_of<'c>(config: &'c Config, name: &str) -> Result<&'c StorageSettings, Error> {
    let all = config.storage().iter().map(|one| (&one.name, one));
    named(all, "storage provider", name)
}

impl Storage {
    pub(super) fn validates_keys(&self) -> bool {
        self.0.settings.as_ref().is_none_or(|it| it.validate_keys)
    }

    /// The key of its database, or the name of its shard set.
    #[cfg(feature = "grain")]
    pub(crate) fn target_name(&self) -> Option<&str> {
        use crate::config::StorageTarget::{Database, ShardSet};
        let (Database(name) | ShardSet(name)) = &self.0.settings.as_ref()?.target;
        Some(name)
    }

    pub(super) async fn read<S: GrainState>(&self, key: &S::Key) -> Result<Found<S>, Error> {
        match &self.0.tables {
            Tables::Sql(tables) => Store::<S>::new(tables.link::<S>(key)?, key)?.read().await,
            // Boxed, so that the feature does not make the futures of other loads larger.
            #[cfg(feature = "testing")]
            Tables::Memory(tables) => Box::pin(tables.read(key)).await,
        }
    }

    pub(super) async fn read_all<S: GrainState>(
        &self,
        keys: &[S::Key],
    ) -> Result<Vec<Found<S>>, Error> {
        match &self.0.tables {
            Tables::Sql(tables) => {
                let mut stores = Vec::with_capacity(keys.len());
                for key in keys {
                    stores.push(Store::new(tables.link::<S>(key)?, key)?);
                }
                super::many::read_all(&stores).await
            }
            #[cfg(feature = "testing")]
            Tables::Memory(tables) => {
                let mut found = Vec::with_capacity(keys.len());
                for key in keys {
                    found.push(tables.read(key).await?);
                }
                Ok(found)
            }
        }
    }

    /// The dialect of the databases in which a finder looks, and their shards.
    pub(super) async fn databases<S: GrainState>(
        &self,
        tenants: Tenants,
    ) -> Result<(Dialect, Vec<Option<i16>>), Error> {
        match &self.0.tables {
            Tables::Sql(tables) => tables.databases::<S>(tenants).await,
            #[cfg(feature = "testing")]
            Tables::Memory(tables) => tables.databases::<S>(tenants),
        }
    }

    pub(super) async fn search<S: GrainState>(
        &self,
        search: &Search<S>,
        shard: Option<i16>,
    ) -> Result<Vec<Entry<S>>, Error> {
        match &self.0.tables {
            Tables::Sql(tables) => search::sql::find(tables.link_to::<S>(shard)?, search).await,
            #[cfg(feature = "testing")]
            Tables::Memory(tables) => tables.search(search, shard).await,
        }
    }

    pub(super) fn place<S: GrainState>(&self, key: &S::Key) -> Result<Place, Error> {
        match &self.0.tables {
            Tables::Sql(tables) => tables.link::<S>(key).map(Place::Sql),
            #[cfg(feature = "testing")]
            Tables::Memory(tables) => tables.place::<S>(key),
        }
    }

    /// Whether a write makes an earlier one needless. A routine of the user's may add to the record.
    pub(super) fn replaces_records<S: GrainState>(&self, key: &S::Key) -> Result<bool, Error> {
        match &self.0.tables {
            Tables::Sql(tables) => {
                Ok((Store::<S>::new(tables.link::<S>(key)?, key)?.checked()).is_some())
            }
            #[cfg(feature = "testing")]
            Tables::Memory(_) => Ok(true),
        }
    }

    /// Makes a change that [was put off](Pending::into_owned) ready again.
    pub(super) fn resume<'k, S: GrainState>(
        &'k self,
        key: &'k S::Key,
        change: OwnedPending<S>,
    ) -> Result<Pending<'k, S>, Error> {
        match (&self.0.tables, change) {
            (Tables::Sql(tables), OwnedPending::Sql(change)) => {
                let store = Store::new(tables.link::<S>(key)?, key)?;
                Ok(Pending::Sql(change.in_store(store), &tables.purger))
            }
            #[cfg(feature = "testing")]
            (_, OwnedPending::Memory(change)) => Ok(Pending::Memory(change)),
            #[cfg(feature = "testing")]
            (Tables::Memory(_), OwnedPending::Sql(_)) => unreachable!("this provider made it"),
        }
    }

    /// A write of `state`, or a clear if there is none.
    pub(super) fn change<'k, S: GrainState>(
        &'k self,
        key: &'k S::Key,
        state: Option<(&'k S, &Remembered)>,
        expected: (Version, SeenAt),
    ) -> Result<Pending<'k, S>, Error> {
        Ok(match &self.0.tables {
            Tables::Sql(tables) => {
                let store = Store::new(tables.link::<S>(key)?, key)?;
                Pending::Sql(Change::new(store, state, expected)?, &tables.purger)
            }
            #[cfg(feature = "testing")]
            Tables::Memory(tables) => {
                Pending::Memory(Box::new(tables.change(key, state, expected.0)?))
            }
        })
    }
}

/// A write or a clear that is ready to be sent.
#[allow(clippy::large_enum_variant, reason = "a box would cost each write")]
pub(super) enum Pending<'k, S: GrainState> {
    Sql(Change<'k, S>, &'k Purger),
    #[cfg(feature = "testing")]
    Memory(Box<super::memory::MemoryChange>),
}

#[allow(clippy::large_enum_variant, reason = "a box would cost each write")]
pub(super) enum OwnedPending<S: GrainState> {
    Sql(OwnedChange<S>),
    #[cfg(feature = "testing")]
    Memory(Box<super::memory::MemoryChange>),
}

impl<S: GrainState> Pending<'_, S> {
    /// Copies what it sends, and gives the version that it will leave.
    pub fn into_owned(self, follows: bool) -> Result<(Version, OwnedPending<S>), Error> {
        Ok(match self {
            Self::Sql(change, _) => (
                change.version(),
                OwnedPending::Sql(change.into_owned(follows)?),
            ),
            #[cfg(feature = "testing")]
            Self::Memory(change) => (change.version(), OwnedPending::Memory(change)),
        })
    }

    /// What identifies its record within the database.
    pub fn identity(&self) -> (&'static str, String) {
        match self {
            Self::Sql(Change { store, .. }, _) => {
                let key = match &store.address {
                    Some(address) => address.key.to_string(),
                    None => store.routines.key.to_key_text().unwrap_or_default(),
                };
                (store.protocol.record_name, key)
            }
            #[cfg(feature = "testing")]
            Self::Memory(change) => change.identity(),
        }
    }

    /// Commits it alone, and returns the digest of what it has left.
    pub async fn send(&mut self) -> Result<Digest, Error> {
        match self {
            Self::Sql(change, _) => change.send().await,
            // Boxed, so that the feature does not make the futures of other writes larger.
            #[cfg(feature = "testing")]
            Self::Memory(change) => Box::pin(change.send()).await.map(|()| Digest::UNKNOWN),
        }
    }

    /// The same as [`into_result`](Self::into_result), from the rows that it had in a unit of work.
    pub async fn committed(self, rows: Option<&[Sets]>) -> (Version, Remembered) {
        let digest = match &self {
            Self::Sql(change, _) => change.digest_in(rows).await,
            #[cfg(feature = "testing")]
            Self::Memory(_) => Digest::UNKNOWN,
        };
        self.into_result(digest)
    }

    /// Once it has committed: the new version, and what the handle is to remember.
    pub fn into_result(self, digest: Digest) -> (Version, Remembered) {
        match self {
            Self::Sql(change, purger) => {
                if change.store.address.is_some() {
                    purger.after_write::<PurgeEtags>(&change.store.link);
                }
                change.into_result(digest)
            }
            #[cfg(feature = "testing")]
            Self::Memory(change) => change.into_result(),
        }
    }
}

impl fmt::Debug for Storage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Storage").field(&self.0.name).finish()
    }
}
