//! Databases and shard sets, and the five levels that their endpoints inherit through.

use std::collections::HashMap;

use argentsea_catalog::Dialect;

use super::error::ConfigError;
use super::overlap::ShardDatabases;
use super::properties::Properties;
use super::resolved::{
    DatabaseSettings, EndpointSettings, ServerSettings, ShardSetSettings, ShardSettings,
};
use super::section::Section;
use super::section_names::dialect_sections;

pub(super) const DEFAULT_SHARD_SET: &str = "Default";

pub(super) fn read(
    root: &Section<'_>,
    warnings: &mut Vec<String>,
) -> Result<(Vec<DatabaseSettings>, Vec<ShardSetSettings>), ConfigError> {
    let (mut databases, mut shard_sets) = (Vec::new(), Vec::new());
    let (mut database_keys, mut set_names) = (UniqueNames::default(), UniqueNames::default());
    let mut shard_databases = ShardDatabases::default();
    for dialect in Dialect::ALL {
        let [global, database_list, set_list] =
            dialect_sections(dialect).map(|name| root.child(name));
        let mut reader = DialectReader { dialect, warnings };
        let global = reader.level(global, &Properties::default())?;
        for section in elements(database_list)? {
            let database = reader.database(&section, &global)?;
            database_keys.claim(&section, "DatabaseKey", &database.key)?;
            databases.push(database);
        }
        for section in elements(set_list)? {
            let set = reader.shard_set(&section, &global)?;
            set_names.claim(&section, "ShardSetName", &set.name)?;
            shard_databases
                .add(&set)
                .map_err(|problem| section.error(problem))?;
            shard_sets.push(set);
        }
    }
    Ok((databases, shard_sets))
}

fn elements(list: Option<Section<'_>>) -> Result<Vec<Section<'_>>, ConfigError> {
    list.map_or(Ok(Vec::new()), |list| list.elements())
}

/// Names that must be unique, each with the path of the object that has it.
#[derive(Default)]
struct UniqueNames(HashMap<String, String>);

impl UniqueNames {
    fn claim(&mut self, section: &Section<'_>, key: &str, name: &str) -> Result<(), ConfigError> {
        match self.0.insert(name.to_owned(), section.path.clone()) {
            Some(first) => Err(section
                .location_of(key)
                .error(format_args!("{first} also has the {key} {name}"))),
            None => Ok(()),
        }
    }
}

struct DialectReader<'a> {
    dialect: Dialect,
    warnings: &'a mut Vec<String>,
}

impl DialectReader<'_> {
    fn properties(
        &mut self,
        section: &Section<'_>,
        own_keys: &[&str],
    ) -> Result<Properties, ConfigError> {
        Properties::read(section, self.dialect, own_keys, self.warnings)
    }

    /// `lower`, overridden by an optional object that holds only properties.
    fn level(
        &mut self,
        section: Option<Section<'_>>,
        lower: &Properties,
    ) -> Result<Properties, ConfigError> {
        match section {
            Some(section) => Ok(self.properties(&section, &[])?.over(lower)),
            None => Ok(lower.clone()),
        }
    }

    /// The read and write endpoints of a database, shard or server, which `id_key` names.
    fn endpoints(
        &mut self,
        section: &Section<'_>,
        id_key: &str,
        [lower_read, lower_write]: [&Properties; 2],
    ) -> Result<(EndpointSettings, EndpointSettings), ConfigError> {
        let own = self.properties(section, &[id_key, "ReadConnection", "WriteConnection"])?;
        let read = self.level(
            section.child("ReadConnection"),
            &own.clone().over(lower_read),
        )?;
        let write = self.level(section.child("WriteConnection"), &own.over(lower_write))?;
        Properties::into_endpoints([read, write], self.dialect).map_err(|it| section.error(it))
    }

    fn database(
        &mut self,
        section: &Section<'_>,
        global: &Properties,
    ) -> Result<DatabaseSettings, ConfigError> {
        let (read, write) = self.endpoints(section, "DatabaseKey", [global, global])?;
        let key = section
            .get("DatabaseKey")?
            .ok_or_else(|| section.error("has no DatabaseKey"))?;
        Ok(DatabaseSettings { key, read, write })
    }

    fn shard_set(
        &mut self,
        section: &Section<'_>,
        global: &Properties,
    ) -> Result<ShardSetSettings, ConfigError> {
        let own_keys = [
            "ShardSetName",
            "DefaultShardId",
            "Read",
            "Write",
            "Shards",
            "Servers",
        ];
        let set = self.properties(section, &own_keys)?.over(global);
        let set_read = self.level(section.child("Read"), &set)?;
        let set_write = self.level(section.child("Write"), &set)?;

        let servers = self.servers(section, [&set_read, &set_write])?;
        if servers.is_empty() && section.child("Shards").is_none() {
            return Err(section.error("has no Shards, and no Servers"));
        }
        let (mut shards, mut ids) = (Vec::new(), UniqueNames::default());
        for shard in elements(section.child("Shards"))? {
            let (read, write) = self.endpoints(&shard, "ShardId", [&set_read, &set_write])?;
            let id: i16 = shard.get("ShardId")?.unwrap_or(0);
            ids.claim(&shard, "ShardId", &id.to_string())?;
            shards.push(ShardSettings { id, read, write });
        }
        shards.sort_by_key(|shard| shard.id);

        let named_default: Option<i16> = section.get("DefaultShardId")?;
        let may_exist = |id: &i16| !servers.is_empty() || shards.iter().any(|it| it.id == *id);
        let default_shard = Some(named_default.unwrap_or(0)).filter(may_exist);
        if let (Some(id), None) = (named_default, default_shard) {
            return Err(section
                .location_of("DefaultShardId")
                .error(format_args!("there is no shard {id}")));
        }
        let name = section
            .get("ShardSetName")?
            .unwrap_or_else(|| DEFAULT_SHARD_SET.to_owned());
        Ok(ShardSetSettings {
            name,
            dialect: self.dialect,
            default_shard,
            shards,
            servers,
        })
    }

    fn servers(
        &mut self,
        set: &Section<'_>,
        lower: [&Properties; 2],
    ) -> Result<Vec<ServerSettings>, ConfigError> {
        // The registry names each tenant's database, whatever a level says.
        let [read, write] = lower.map(|lower| {
            let mut lower = lower.clone();
            lower.database = Some(String::new());
            lower
        });
        let (mut servers, mut keys) = (Vec::new(), UniqueNames::default());
        for server in elements(set.child("Servers"))? {
            let (read, write) = self.endpoints(&server, "ServerKey", [&read, &write])?;
            let key: String =
                (server.get("ServerKey")?).ok_or_else(|| server.error("has no ServerKey"))?;
            keys.claim(&server, "ServerKey", &key)?;
            servers.push(ServerSettings { key, read, write });
        }
        Ok(servers)
    }
}
