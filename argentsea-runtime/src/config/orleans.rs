//! The cluster's ids, and the providers of storage, clustering and reminders.

mod services;

use std::time::Duration;

use argentsea_catalog::Dialect;

use super::databases::DEFAULT_SHARD_SET;
use super::error::{ConfigError, Place, advice, closest};
use super::resolved::*;
use super::section::Section;
use super::value::choose;

pub(super) const SECTIONS: [&str; 3] = ["Orleans", "OrleansConfig", "OrleansData"];

const PROVIDER_KEYS: [&str; 4] = [
    "ProviderType",
    "ShardSetKey",
    "DatabaseKey",
    "ValidateGrainKeys",
];
const PROVIDER_FAMILY: &str = "ArgentSea";

/// Each type's dialect, and whether it is for a shard set.
const PROVIDER_TYPES: [(&str, (Dialect, bool)); 4] = [
    ("ArgentSeaPg", (Dialect::Postgres, true)),
    ("ArgentSeaSql", (Dialect::SqlServer, true)),
    ("ArgentSeaPgDb", (Dialect::Postgres, false)),
    ("ArgentSeaSqlDb", (Dialect::SqlServer, false)),
];

#[derive(Clone, Debug)]
pub(super) struct Orleans {
    pub cluster: ClusterSettings,
    pub storage: Vec<StorageSettings>,
    validate_keys: bool,
    references: Vec<Reference>,
    /// A provider that code referred to before there was one.
    unknown_provider: Option<String>,
}

/// A mention of a database or shard set, checked once code has had its say too.
#[derive(Clone, Debug)]
struct Reference {
    place: Place,
    target: StorageTarget,
    provider: Option<String>,
    dialect: Option<Dialect>,
}

impl Orleans {
    pub fn read(root: &Section<'_>, warnings: &mut Vec<String>) -> Result<Self, ConfigError> {
        let [shared, ids, data] = SECTIONS.map(|name| root.child(name));
        let mut orleans = Self {
            cluster: ClusterSettings {
                cluster_id: "default".to_owned(),
                service_id: "default".to_owned(),
                database_key: "Common".to_owned(),
                shard_set: DEFAULT_SHARD_SET.to_owned(),
                membership_database: String::new(),
                reminder_shard_set: String::new(),
                minimum_reminder_period: Duration::from_secs(60),
                gateway_list_query: None,
                gateway_refresh_interval: Duration::from_secs(60),
            },
            storage: Vec::new(),
            validate_keys: true,
            references: Vec::new(),
            unknown_provider: None,
        };
        if let Some(ids) = ids {
            ids.allow_only(&["ClusterId", "ServiceId"])?;
            replace(&mut orleans.cluster.cluster_id, ids.get("ClusterId")?);
            replace(&mut orleans.cluster.service_id, ids.get("ServiceId")?);
        }
        let named_database = data.map_or(Ok(None), |data| orleans.read_data(&data))?;
        // The rest of this section is Orleans' own.
        if let Some(providers) = shared.as_ref().and_then(|all| all.child("GrainStorage")) {
            for provider in providers.members()? {
                orleans.read_provider(&provider, named_database.as_deref(), warnings)?;
            }
        }
        orleans.read_services(shared.as_ref(), warnings)?;
        Ok(orleans)
    }

    /// Returns the `DatabaseKey`, if one is given.
    fn read_data(&mut self, data: &Section<'_>) -> Result<Option<String>, ConfigError> {
        if let Some(key) = data.child("ConnectionString") {
            return Err(
                key.error("is not supported: configure a database, and name it in DatabaseKey")
            );
        }
        data.allow_only(
            &[
                &PROVIDER_KEYS[1..],
                &["GatewayListQuery", "MaxRefreshInterval"],
            ]
            .concat(),
        )?;
        let database: Option<String> = data.get("DatabaseKey")?;
        let shard_set: Option<String> = data.get("ShardSetKey")?;
        let targets = [
            ("DatabaseKey", database.clone().map(StorageTarget::Database)),
            (
                "ShardSetKey",
                shard_set.clone().map(StorageTarget::ShardSet),
            ),
        ];
        self.references
            .extend(targets.into_iter().filter_map(|(key, target)| {
                Some(Reference {
                    place: data.place_of(key),
                    target: target?,
                    provider: None,
                    dialect: None,
                })
            }));
        replace(&mut self.cluster.database_key, database.clone());
        replace(&mut self.cluster.shard_set, shard_set);
        replace(&mut self.validate_keys, data.get("ValidateGrainKeys")?);
        self.read_gateway_keys(data)?;
        Ok(database)
    }

    fn read_provider(
        &mut self,
        provider: &Section<'_>,
        named_database: Option<&str>,
        warnings: &mut Vec<String>,
    ) -> Result<(), ConfigError> {
        let Some((dialect, sharded)) = provider_type(provider)? else {
            warnings.push(
                provider
                    .place()
                    .remark("is ignored: its ProviderType is not ArgentSea's"),
            );
            return Ok(());
        };
        provider.allow_only(&PROVIDER_KEYS)?;
        let name = provider.name();
        let (key, other_key, default, target): (_, _, _, fn(String) -> StorageTarget) = if sharded {
            (
                "ShardSetKey",
                "DatabaseKey",
                self.cluster.shard_set.as_str(),
                StorageTarget::ShardSet,
            )
        } else {
            // A database of any other name than the provider's would be refused.
            (
                "DatabaseKey",
                "ShardSetKey",
                named_database.unwrap_or(name),
                StorageTarget::Database,
            )
        };
        let unused = provider.child(other_key);
        warnings
            .extend(unused.map(|key| key.place().remark("has no effect with this ProviderType")));
        let target = target(provider.get(key)?.unwrap_or_else(|| default.to_owned()));
        let validate_keys = provider
            .get("ValidateGrainKeys")?
            .unwrap_or(self.validate_keys);
        let storage = StorageSettings {
            name: name.to_owned(),
            target,
            validate_keys,
        };
        self.push(storage, provider.place_of(key), Some(dialect));
        Ok(())
    }

    fn push(&mut self, storage: StorageSettings, place: Place, dialect: Option<Dialect>) {
        let (target, provider) = (storage.target.clone(), Some(storage.name.clone()));
        self.references.push(Reference {
            place,
            target,
            provider,
            dialect,
        });
        self.storage.push(storage);
    }

    pub fn add_storage(&mut self, name: &str, target: StorageTarget) {
        self.storage.retain(|storage| storage.name != name);
        self.references
            .retain(|reference| reference.provider.as_deref() != Some(name));
        let storage = StorageSettings {
            name: name.to_owned(),
            target,
            validate_keys: self.validate_keys,
        };
        self.push(
            storage,
            Place::in_code(format!("the storage provider {name}")),
            None,
        );
    }

    pub fn skip_key_validation(&mut self, name: &str) {
        match self.storage.iter_mut().find(|storage| storage.name == name) {
            Some(storage) => storage.validate_keys = false,
            None => self.unknown_provider = Some(name.to_owned()),
        }
    }

    pub fn validate(
        &self,
        databases: &[DatabaseSettings],
        shard_sets: &[ShardSetSettings],
    ) -> Result<(), ConfigError> {
        if let Some(name) = &self.unknown_provider {
            let problem = format!("no storage provider {name} was added before it");
            return Err(Place::in_code("without_key_validation").error(problem));
        }
        let databases: Vec<_> = databases
            .iter()
            .map(|one| (one.key.as_str(), one.write.dialect))
            .collect();
        let shard_sets: Vec<_> = shard_sets
            .iter()
            .map(|set| (set.name.as_str(), set.dialect))
            .collect();
        self.references.iter().try_for_each(|reference| match &reference.target {
            StorageTarget::ShardSet(name) => reference.check("shard set", name, &shard_sets),
            StorageTarget::Database(key) => match &reference.provider {
                Some(provider) if provider != key => Err(reference.place.error(format_args!(
                    "a single-database provider must be named as its database, but {provider} uses {key}"
                ))),
                _ => reference.check("database", key, &databases),
            },
        })
    }
}

impl Reference {
    fn check(&self, kind: &str, name: &str, known: &[(&str, Dialect)]) -> Result<(), ConfigError> {
        let problem = match (known.iter().find(|(known, _)| *known == name), self.dialect) {
            (None, _) => {
                let names = Vec::from_iter(known.iter().map(|(name, _)| *name));
                format!("there is no {kind} {name}{}", advice(name, &names))
            }
            (Some((_, actual)), Some(wanted)) if *actual != wanted => {
                format!("the ProviderType is for {wanted}, but the {kind} {name} is on {actual}")
            }
            _ => return Ok(()),
        };
        Err(self.place.error(problem))
    }
}

/// `None` for a provider of another library, which a file shared with .NET services may hold.
fn provider_type(provider: &Section<'_>) -> Result<Option<(Dialect, bool)>, ConfigError> {
    let Some(written) = provider.get::<String>("ProviderType")? else {
        provider.allow_only(&PROVIDER_KEYS)?;
        return Err(provider.error("has no ProviderType"));
    };
    if let Ok(known) = choose(&written, &PROVIDER_TYPES) {
        return Ok(Some(known));
    }
    let names = PROVIDER_TYPES.map(|(name, _)| name);
    let problem = if written.eq_ignore_ascii_case(PROVIDER_FAMILY) {
        let (sharded, single) = (names[..2].join(" or "), names[2..].join(" or "));
        format!(
            "{PROVIDER_FAMILY} is retired: use {sharded} for a shard set, {single} for one database"
        )
    } else if written
        .to_lowercase()
        .starts_with(&PROVIDER_FAMILY.to_lowercase())
        || closest(&written, names).is_some()
    {
        format!("unknown provider type{}", advice(&written, &names))
    } else {
        return Ok(None);
    };
    Err(provider.place_of("ProviderType").error(problem))
}

fn replace<T>(default: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *default = value;
    }
}
