//! A common database and tenants' databases, with a crate's scripts applied.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs, io};

use argentsea_catalog::Scope;

use super::error::{Context, ServerError};
use super::psql::MAINTENANCE_DATABASE;
use super::{Postgres, random_token};
use crate::{Config, ConfigBuilder};

/// The databases that [`Postgres::cluster`] made. They last as long as their server.
#[derive(Clone, Debug)]
pub struct Cluster {
    common: String,
    tenants: BTreeMap<i16, String>,
    builder: ConfigBuilder,
    config: Config,
}

impl Cluster {
    /// A configuration with the database `Common` and the shard set `Default`, whose default shard
    /// is the lowest. It has no storage provider yet.
    pub fn config(&self) -> Config {
        self.config.clone()
    }

    /// The same configuration, to layer more settings over. The shards are in ascending order.
    pub fn config_builder(&self) -> ConfigBuilder {
        self.builder.clone()
    }

    /// The name of the common database.
    pub fn common(&self) -> &str {
        &self.common
    }

    /// The name of a tenant's database.
    ///
    /// # Panics
    ///
    /// If the cluster was not made with this shard.
    #[track_caller]
    pub fn tenant(&self, shard: i16) -> &str {
        match self.tenants.get(&shard) {
            Some(name) => name,
            None => panic!(
                "the cluster has the shards {:?}, not {shard}",
                self.tenants.keys()
            ),
        }
    }
}

/// The database that each set of scripts was run in, for copying.
#[derive(Default)]
pub(super) struct Templates(Mutex<HashMap<(Scope, Vec<Script>), String>>);

#[derive(PartialEq, Eq, Hash)]
struct Script {
    path: PathBuf,
    contents: Vec<u8>,
}

impl Postgres {
    /// Creates a common database and one for each of `shards`, under names that no other call gets.
    ///
    /// Each holds the shipped scripts' objects, then those of the scripts in `sql/postgres/common` or
    /// `sql/postgres/tenant` under `crate_dir`, which is usually `env!("CARGO_MANIFEST_DIR")`. The
    /// scripts run once per server, in natural order, and the databases are copies of the result.
    pub fn cluster(
        &self,
        crate_dir: impl AsRef<Path>,
        shards: &[i16],
    ) -> Result<Cluster, ServerError> {
        let crate_dir = crate_dir.as_ref();
        crate_dir
            .read_dir()
            .cannot(format_args!("read {}", crate_dir.display()))?;
        let token = random_token();
        let common = format!("common_{token}");
        let tenants: BTreeMap<i16, String> = shards
            .iter()
            .map(|&shard| (shard, format!("tenant_{shard}_{token}")))
            .collect();

        let mut script = copy_database(&self.template(crate_dir, Scope::Common)?, &common);
        let template = self.template(crate_dir, Scope::Tenant)?;
        script.extend(
            tenants
                .values()
                .map(|tenant| copy_database(&template, tenant)),
        );
        self.execute(MAINTENANCE_DATABASE, &script)?;
        let builder = self.configure(&common, &tenants);
        let config = builder.build().cannot("configure the cluster")?;
        Ok(Cluster {
            common,
            tenants,
            builder,
            config,
        })
    }

    fn configure(&self, common: &str, tenants: &BTreeMap<i16, String>) -> ConfigBuilder {
        let shards = tenants
            .iter()
            .map(|(id, name)| format!("{{ ShardId = {id}, Database = '{name}' }}"));
        let shards = Vec::from_iter(shards).join(", ");
        let builder = Config::builder()
            .toml(format!(
                "PgShardSets = [{{ ShardSetName = 'Default', Shards = [{shards}] }}]"
            ))
            .set("PgDbConnections:0:DatabaseKey", "Common")
            .set("PgDbConnections:0:Database", common)
            .set("PgGlobalSettings:Host", self.host())
            .set("PgGlobalSettings:Port", self.port())
            .set("PgGlobalSettings:UserName", self.user())
            .set("PgGlobalSettings:Password", self.password())
            // A machine that is running many tests can be slow to accept a connection.
            .set("PgGlobalSettings:Timeout", 30);
        match tenants.keys().next() {
            Some(lowest) => builder.set("PgShardSets:0:DefaultShardId", lowest),
            None => builder,
        }
    }

    fn template(&self, crate_dir: &Path, scope: Scope) -> Result<String, ServerError> {
        let folder = crate_dir.join("sql/postgres").join(scope.keyword());
        let scripts = read_scripts(&folder).cannot(format_args!("read {}", folder.display()))?;
        let key = (scope, scripts);
        // Held while the scripts run: two at once would race over roles, which the server shares.
        let mut templates = self
            .templates
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if let Some(name) = templates.get(&key) {
            return Ok(name.clone());
        }
        let name = format!("template_{}", random_token());
        self.create_database(&name)?;
        let shipped = match scope {
            Scope::Common => argentsea_sql::POSTGRES_COMMON,
            Scope::Tenant => argentsea_sql::POSTGRES_TENANT,
        };
        self.execute(&name, shipped)?;
        key.1
            .iter()
            .try_for_each(|script| self.execute_file(&name, &script.path))?;
        templates.insert(key, name.clone());
        Ok(name)
    }
}

/// `CREATE DATABASE` leaves behind what `ALTER DATABASE ... SET` set, so that is copied apart.
fn copy_database(template: &str, name: &str) -> String {
    format!(
        r#"CREATE DATABASE "{name}" TEMPLATE "{template}";
        INSERT INTO pg_db_role_setting
        SELECT copy.oid, setrole, setconfig
        FROM pg_db_role_setting, pg_database AS original, pg_database AS copy
        WHERE setdatabase = original.oid AND original.datname = '{template}' AND copy.datname = '{name}';
        "#
    )
}

fn read_scripts(folder: &Path) -> io::Result<Vec<Script>> {
    if !folder.try_exists()? {
        return Ok(Vec::new());
    }
    let mut scripts = Vec::new();
    for entry in folder.read_dir()? {
        let path = entry?.path();
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if path.is_dir() {
            scripts.extend(read_scripts(&path)?);
        } else if matches!(extension.to_str(), Some("sql" | "psql" | "pgsql")) {
            scripts.push(Script {
                contents: fs::read(&path)?,
                path,
            });
        }
    }
    let name = |script: &Script| {
        script
            .path
            .with_extension("")
            .to_string_lossy()
            .to_lowercase()
    };
    scripts
        .sort_by(|a, b| alphanumeric_sort::compare_str(name(a), name(b)).then(a.path.cmp(&b.path)));
    Ok(scripts)
}

#[cfg(test)]
mod tests {
    use super::Postgres;

    #[test]
    fn the_configuration_leads_to_the_clusters_databases() {
        let server = Postgres::shared().unwrap();
        let cluster = server
            .cluster(tempfile::tempdir().unwrap(), &[5, -1])
            .unwrap();
        let config = cluster
            .config()
            .with_shard_storage("Tenant", "Default")
            .with_database_storage("Common");
        config.validate().unwrap();
        let (common, set) = (&config.databases()[0].write, &config.shard_sets()[0]);
        assert_eq!(
            (common.port, &*common.database),
            (server.port(), cluster.common())
        );
        assert_eq!(set.default_shard, Some(-1));
        let shards = set
            .shards
            .iter()
            .map(|shard| (shard.id, &*shard.read.database));
        assert_eq!(
            Vec::from_iter(shards),
            [(-1, cluster.tenant(-1)), (5, cluster.tenant(5))]
        );
    }
}
