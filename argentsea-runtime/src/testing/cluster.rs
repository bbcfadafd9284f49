//! A common database and tenants' databases, with a crate's scripts applied.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::PoisonError;
use std::thread;

use argentsea_catalog::{Dialect, Scope};
use argentsea_schema::__private::Project;

use super::error::{Context, ServerError};
use super::postgres::Postgres;
use super::psql::MAINTENANCE_DATABASE;
use super::token::random_token;
use crate::migrate::{Migrator, Scripts};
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

impl Postgres {
    /// Creates a common database and one for each of `shards`, under names that no other call gets.
    ///
    /// Each is as `argentsea migrate` would leave it in `crate_dir`, which is usually
    /// `env!("CARGO_MANIFEST_DIR")`, except that it does not record which shard it is. The scripts
    /// run once per server, and the databases are copies of the result.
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

        let [common_template, template] = self.templates(crate_dir)?;
        let mut script = copy_database(&common_template, &common);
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

    /// The same as [`cluster`](Self::cluster), but as `argentsea migrate --logins` would leave it. Its
    /// configuration has a write login and a read login for each database, with only the privileges
    /// that they would have in production. Their password is the superuser's.
    pub fn cluster_with_logins(
        &self,
        crate_dir: impl AsRef<Path>,
        shards: &[i16],
    ) -> Result<Cluster, ServerError> {
        let mut cluster = self.cluster(&crate_dir, shards)?;
        let shards = cluster.tenants.values().enumerate();
        let shards = shards.map(|(place, name)| (format!("PgShardSets:0:Shards:{place}"), name));
        for (section, database) in shards.chain([("PgDbConnections:0".into(), &cluster.common)]) {
            cluster.builder = (cluster.builder)
                .set(format!("{section}:UserName"), format!("{database}_writer"))
                .set(
                    format!("{section}:ReadConnection:UserName"),
                    format!("{database}_reader"),
                );
        }
        cluster.config = cluster.builder.build().cannot("configure the cluster")?;
        let bundle = postgres_project(crate_dir.as_ref())?.bundle().to_bytes();
        let scripts = Scripts::__from_bundle(&bundle.cannot("pack the scripts")?);
        let migrator = Migrator::new(&cluster.config, scripts).logins(true);
        migrate(&migrator.admin(self.user(), Some(self.password())))?;
        Ok(cluster)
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

    fn templates(&self, crate_dir: &Path) -> Result<[String; 2], ServerError> {
        let project = postgres_project(crate_dir)?;
        let key = project.bundle_without_access().to_bytes();
        let key = key.cannot("pack the scripts")?;
        // Held while the scripts run, so that tests which start together share one result.
        let templates = self.templates.lock();
        let mut templates = templates.unwrap_or_else(PoisonError::into_inner);
        if let Some(names) = templates.get(&key) {
            return Ok(names.clone());
        }

        let names = Scope::ALL.map(|_| format!("template_{}", random_token()));
        let scripts = Scripts::__from_bundle(&key);
        let config = self.configure(&names[0], &BTreeMap::from([(0, names[1].clone())]));
        let config = config.build().cannot("configure the cluster")?;
        // `migrate` would close them, and expect their copies to be closed too.
        names
            .iter()
            .try_for_each(|name| self.create_database(name))?;
        migrate(&Migrator::new(&config, scripts).parallel(1))?;
        for name in &names {
            self.execute(name, "DROP TYPE argentsea_meta.shard_identity")?;
        }
        templates.insert(key, names.clone());
        Ok(names)
    }
}

/// The crate's scripts for PostgreSQL or, if it has none, the shipped ones.
fn postgres_project(crate_dir: &Path) -> Result<Project, ServerError> {
    let only_postgres = |mut project: Project| {
        (project.dialects).retain(|scripts| scripts.dialect == Dialect::Postgres);
        project
    };
    let places = ["argentsea.toml", "sql/postgres"];
    if places.iter().any(|place| crate_dir.join(place).exists()) {
        let project = only_postgres(Project::load(crate_dir).cannot("read the scripts")?);
        if !project.dialects.is_empty() {
            return Ok(project);
        }
    }
    Ok(only_postgres(Project::shipped()))
}

/// On a thread of its own, since the test may be inside a runtime, perhaps with its clock paused.
fn migrate(migrator: &Migrator) -> Result<(), ServerError> {
    let run = || {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        let runtime = runtime.enable_all().build().cannot("start a runtime")?;
        let outcome = runtime.block_on(async { migrator.run().await?.into_result() });
        outcome.cannot("run the scripts")
    };
    thread::scope(|scope| scope.spawn(run).join())
        .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// `CREATE DATABASE` does not copy the settings of `ALTER DATABASE ... SET`, so they are inserted.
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
