//! Reads the sections `Orleans`, `OrleansConfig` and `OrleansData`.

use std::time::Duration;

use super::provider_type::{self, ProviderType};
use super::providers::{Orleans, Reference};
use super::restate::RestateSettings;
use crate::base::routine_name::routine_name_parts;
use crate::config::databases::DEFAULT_SHARD_SET;
use crate::config::error::ConfigError;
use crate::config::parse::TimeSpan;
use crate::config::resolved::{ClusterSettings, StorageSettings, StorageTarget};
use crate::config::section::Section;
use crate::config::section_names::ORLEANS_SECTIONS;

const PROVIDER_KEYS: [&str; 4] = [
    "ProviderType",
    "ShardSetKey",
    "DatabaseKey",
    "ValidateGrainKeys",
];
const CLUSTERING_KEYS: [&str; 4] = [
    "ProviderType",
    "DatabaseKey",
    "GatewayListQuery",
    "MaxRefreshInterval",
];
const REMINDER_KEYS: [&str; 3] = ["ProviderType", "ShardSetKey", "MinimumReminderPeriod"];

impl Orleans {
    pub fn read(root: &Section<'_>, warnings: &mut Vec<String>) -> Result<Self, ConfigError> {
        let [shared, ids, data] = ORLEANS_SECTIONS.map(|name| root.child(name));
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
            restate: None,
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
        // Unknown keys are allowed here, because Orleans for .NET reads this section too.
        if let Some(providers) = shared.as_ref().and_then(|all| all.child("GrainStorage")) {
            for provider in providers.members()? {
                orleans.read_provider(&provider, named_database.as_deref(), warnings)?;
            }
        }
        orleans.read_services(shared.as_ref(), warnings)?;
        if let Some(section) = shared.and_then(|all| all.child("Restate")) {
            orleans.restate = Some(RestateSettings::read(&section)?);
        }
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
                    location: data.location_of(key),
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
        let Some(written) = provider.get::<String>("ProviderType")? else {
            provider.allow_only(&PROVIDER_KEYS)?;
            return Err(provider.error("has no ProviderType"));
        };
        let Some(kind) = provider_type::parse(provider, &written)? else {
            warnings.push(
                provider
                    .location()
                    .remark("is ignored: its ProviderType is not ArgentSea's"),
            );
            return Ok(());
        };
        provider.allow_only(&PROVIDER_KEYS)?;
        let name = provider.name();
        let (key, other_key, default, target): (_, _, _, fn(String) -> StorageTarget) =
            if kind.is_sharded {
                (
                    "ShardSetKey",
                    "DatabaseKey",
                    self.cluster.shard_set.as_str(),
                    StorageTarget::ShardSet,
                )
            } else {
                // The last default is the provider's own name, since `validate` accepts no other.
                (
                    "DatabaseKey",
                    "ShardSetKey",
                    named_database.unwrap_or(name),
                    StorageTarget::Database,
                )
            };
        let unused = provider.child(other_key);
        warnings.extend(unused.map(|key| {
            key.location()
                .remark("has no effect with this ProviderType")
        }));
        let target = target(provider.get(key)?.unwrap_or_else(|| default.to_owned()));
        let validate_keys = provider
            .get("ValidateGrainKeys")?
            .unwrap_or(self.validate_keys);
        let storage = StorageSettings {
            name: name.to_owned(),
            target,
            validate_keys,
        };
        self.push(storage, provider.location_of(key), Some(kind.dialect));
        Ok(())
    }

    fn read_services(
        &mut self,
        shared: Option<&Section<'_>>,
        warnings: &mut Vec<String>,
    ) -> Result<(), ConfigError> {
        self.cluster.membership_database = self.cluster.database_key.clone();
        self.cluster.reminder_shard_set = self.cluster.shard_set.clone();
        let section = |name| shared.and_then(|shared| shared.child(name));

        if let Some((section, kind)) = ours(section("Clustering"), &CLUSTERING_KEYS, warnings)? {
            let key = &mut self.cluster.membership_database;
            replace(key, section.get("DatabaseKey")?);
            let target = StorageTarget::Database(key.clone());
            self.refer(&section, "DatabaseKey", target, kind);
            self.read_gateway_keys(&section)?;
        }
        if let Some((section, kind)) = ours(section("Reminders"), &REMINDER_KEYS, warnings)? {
            if kind.is_some_and(|kind| !kind.is_sharded) {
                let problem = "reminders live in a shard set: use ArgentSeaPg or ArgentSeaSql";
                return Err(section.location_of("ProviderType").error(problem));
            }
            let name = &mut self.cluster.reminder_shard_set;
            replace(name, section.get("ShardSetKey")?);
            let target = StorageTarget::ShardSet(name.clone());
            self.refer(&section, "ShardSetKey", target, kind);
            if let Some(TimeSpan(period)) = section.get("MinimumReminderPeriod")? {
                self.cluster.minimum_reminder_period = period;
            }
        }
        Ok(())
    }

    fn read_gateway_keys(&mut self, section: &Section<'_>) -> Result<(), ConfigError> {
        if let Some(routine) = section.get::<String>("GatewayListQuery")? {
            if routine_name_parts(&routine).is_none() {
                let problem = "must be the name of a routine, as schema.name";
                return Err(section.location_of("GatewayListQuery").error(problem));
            }
            self.cluster.gateway_list_query = Some(routine);
        }
        if let Some(TimeSpan(interval)) = section.get("MaxRefreshInterval")? {
            self.cluster.gateway_refresh_interval = interval;
        }
        Ok(())
    }

    fn refer(
        &mut self,
        section: &Section<'_>,
        key: &str,
        target: StorageTarget,
        kind: Option<ProviderType>,
    ) {
        self.references.push(Reference {
            location: section.location_of(key),
            target,
            provider: None,
            dialect: kind.map(|kind| kind.dialect),
        });
    }
}

/// The section with its `ProviderType`, if it has one, unless that is another library's.
fn ours<'a>(
    section: Option<Section<'a>>,
    keys: &[&str],
    warnings: &mut Vec<String>,
) -> Result<Option<(Section<'a>, Option<ProviderType>)>, ConfigError> {
    let Some(section) = section else {
        return Ok(None);
    };
    let mut kind = None;
    if let Some(written) = section.get::<String>("ProviderType")? {
        kind = provider_type::parse(&section, &written)?;
        if kind.is_none() {
            let remark = "is ignored: its ProviderType is not ArgentSea's";
            warnings.push(section.location().remark(remark));
            return Ok(None);
        }
    }
    section.allow_only(keys)?;
    Ok(Some((section, kind)))
}

fn replace<T>(default: &mut T, given: Option<T>) {
    if let Some(value) = given {
        *default = value;
    }
}
