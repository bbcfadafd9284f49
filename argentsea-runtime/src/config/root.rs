//! A whole configuration, once it has been read.

use argentsea_catalog::Dialect;

use super::error::{ConfigError, Location};
use super::orleans::Orleans;
use super::resolved::{
    ClusterSettings, DatabaseSettings, ShardSetSettings, StorageSettings, StorageTarget,
};
use super::section_names::dialect_sections;

/// Which databases there are, how to reach them, and which storage providers use them.
///
/// It reads the `appsettings.json` of ArgentSea for .NET. `Debug` prints no password.
///
/// ```
/// use argentsea::Config;
///
/// let config = Config::builder()
///     .json(r#"{ "PgShardSets": [{
///         "Host": "db.example.com", "UserName": "app",
///         "Shards": [{ "ShardId": 1, "Database": "acme" }, { "ShardId": 2, "Database": "zenith" }]
///     }] }"#)
///     .env()
///     .set("PgShardSets:0:Shards:1:Host", "eu.example.com")
///     .build()?
///     .with_shard_storage("Tenant", "Default");
/// # Ok::<(), argentsea::ConfigError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Config {
    pub(super) databases: Vec<DatabaseSettings>,
    pub(super) shard_sets: Vec<ShardSetSettings>,
    pub(super) orleans: Orleans,
    pub(super) warnings: Vec<String>,
    pub(super) is_for_inspection: bool,
}

impl Config {
    /// Adds the storage provider `name`, which keeps each state in its key's shard of `shard_set`.
    /// It replaces a provider of that name.
    #[must_use]
    pub fn with_shard_storage(mut self, name: &str, shard_set: &str) -> Self {
        self.orleans
            .add_storage(name, StorageTarget::ShardSet(shard_set.to_owned()));
        self
    }

    /// Adds a storage provider that keeps states in one database, and is named by its key.
    /// It replaces a provider of that name.
    #[must_use]
    pub fn with_database_storage(mut self, database_key: &str) -> Self {
        self.orleans.add_storage(
            database_key,
            StorageTarget::Database(database_key.to_owned()),
        );
        self
    }

    /// Lets the storage provider `name`, which must have been added, write and clear a state that
    /// carries another key than it was loaded with.
    #[must_use]
    pub fn without_key_validation(mut self, name: &str) -> Self {
        self.orleans.skip_key_validation(name);
        self
    }

    /// For the command line's tools that change nothing: write endpoints may be read-only.
    #[doc(hidden)]
    #[must_use]
    pub fn __for_inspection(mut self) -> Self {
        self.is_for_inspection = true;
        self
    }

    /// Settings that were read but have no effect, or look mistaken. Each was also logged.
    pub fn warnings(&self) -> impl Iterator<Item = &str> {
        self.warnings.iter().map(String::as_str)
    }
}

impl Config {
    pub(crate) fn databases(&self) -> &[DatabaseSettings] {
        &self.databases
    }

    pub(crate) fn shard_sets(&self) -> &[ShardSetSettings] {
        &self.shard_sets
    }

    /// The common database, which holds the registry of tenants.
    pub(crate) fn registry_database(&self) -> Option<&DatabaseSettings> {
        match &*self.databases {
            [only] => Some(only),
            all => all.iter().find(|it| it.key == self.cluster().database_key),
        }
    }

    /// For a configuration that lists registered tenants too. They are in ascending order of id.
    #[cfg(feature = "migrate")]
    pub(crate) fn replace_shards(&mut self, set: &str, shards: Vec<super::ShardSettings>) {
        if let Some(set) = self.shard_sets.iter_mut().find(|it| it.name == set) {
            set.shards = shards;
        }
    }

    pub(crate) fn is_for_inspection(&self) -> bool {
        self.is_for_inspection
    }

    pub(crate) fn storage(&self) -> &[StorageSettings] {
        &self.orleans.storage
    }

    pub(crate) fn cluster(&self) -> &ClusterSettings {
        &self.orleans.cluster
    }

    #[cfg(feature = "grain")]
    pub(crate) fn restate(&self) -> Option<&super::RestateSettings> {
        self.orleans.restate.as_ref()
    }

    /// Checks the names that refer to databases, shard sets and providers.
    pub(crate) fn validate(&self) -> Result<(), ConfigError> {
        if self.databases.is_empty() && self.shard_sets.is_empty() {
            let sections = Dialect::ALL.map(dialect_sections);
            let sections = sections.map(|[_, databases, sets]| format!("{databases} or {sets}"));
            let problem = format!("it names no database: add {}", sections.join(", or "));
            return Err(Location::in_code("the configuration").error(problem));
        }
        let registered = self.shard_sets.iter().find(|set| set.has_registry());
        if let Some(set) = registered.filter(|_| self.registry_database().is_none()) {
            let problem = format!(
                "it has Servers, so it needs a common database for its list of tenants: \
                 add one with the DatabaseKey {}",
                self.cluster().database_key
            );
            return Err(Location::in_code(format!("the shard set {}", set.name)).error(problem));
        }
        self.orleans.validate(&self.databases, &self.shard_sets)
    }
}
