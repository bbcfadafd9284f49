//! The cluster's settings and its storage providers, with the names of databases that they use.

use argentsea_catalog::Dialect;

use super::restate::RestateSettings;
use crate::config::error::{ConfigError, Location, advice};
use crate::config::resolved::{
    ClusterSettings, DatabaseSettings, ShardSetSettings, StorageSettings, StorageTarget,
};

#[derive(Clone, Debug)]
pub(in crate::config) struct Orleans {
    pub cluster: ClusterSettings,
    pub storage: Vec<StorageSettings>,
    pub restate: Option<RestateSettings>,
    pub(super) validate_keys: bool,
    pub(super) references: Vec<Reference>,
    /// A provider that code referred to before there was one.
    pub(super) unknown_provider: Option<String>,
}

/// A mention of a database or shard set, checked later because code may still replace its provider.
#[derive(Clone, Debug)]
pub(super) struct Reference {
    pub location: Location,
    pub target: StorageTarget,
    pub provider: Option<String>,
    pub dialect: Option<Dialect>,
}

impl Orleans {
    pub(super) fn push(
        &mut self,
        storage: StorageSettings,
        location: Location,
        dialect: Option<Dialect>,
    ) {
        let (target, provider) = (storage.target.clone(), Some(storage.name.clone()));
        self.references.push(Reference {
            location,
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
            Location::in_code(format!("the storage provider {name}")),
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
            return Err(Location::in_code("without_key_validation").error(problem));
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
                Some(provider) if provider != key => Err(reference.location.error(format_args!(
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
        Err(self.location.error(problem))
    }
}
