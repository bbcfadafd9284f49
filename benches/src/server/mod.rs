//! A throwaway PostgreSQL with its tenants, their records, and restricted logins that use SCRAM.

pub mod delay;
mod memory;
pub mod pgbouncer;

use std::collections::HashMap;
use std::process::Command;
use std::time::{Duration, Instant};

use argentsea::testing::{Cluster, Postgres};
use argentsea::{Config, ConfigBuilder};
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio_postgres::Client;

use crate::Result;
use crate::model::Key;
use crate::report::progress;
use crate::stores::argentsea::ArgentSea;
use crate::stores::statements::{FILL_BLOBS, connect};
use memory::Folder;

/// The login that can only run the routines.
pub const APP: &str = "app";
/// The login of the baselines that use the tables.
pub const DIRECT: &str = "direct";
/// The login of the crowd's ideal clients, which has the rights of both and needs no password.
pub const TRUSTED: &str = "trusted";

pub struct Plan {
    pub tenants: usize,
    /// In each tenant.
    pub records: i32,
    /// Whether there are as many records again that have children.
    pub has_children: bool,
    pub connections: usize,
}

pub struct Server {
    admin: Client,
    tenants: usize,
    cluster: Cluster,
    postgres: Postgres,
    /// Dropped after the server that uses it.
    tablespace: Option<Folder>,
}

fn database(tenant: usize) -> String {
    format!("tenant_{tenant}")
}

impl Server {
    pub async fn start(plan: Plan) -> Result<Self> {
        progress("starting PostgreSQL");
        let postgres = Postgres::builder()
            .initdb_arg("--auth=scram-sha-256")
            // One is this program's own, for counting the others.
            .setting("max_connections", plan.connections + 1)
            .setting("superuser_reserved_connections", 0)
            .setting("full_page_writes", "on")
            .setting("shared_buffers", "1GB")
            .setting("max_wal_size", "8GB")
            .setting("checkpoint_timeout", "1h")
            .setting("log_checkpoints", "off")
            // Among many databases it would start ten workers a second, each as costly as a login.
            .setting("autovacuum", plan.tenants <= plan.connections)
            .start()?;
        let mut server = Self {
            admin: connect(&postgres.url("postgres")).await?,
            tenants: plan.tenants,
            cluster: postgres.cluster(env!("CARGO_MANIFEST_DIR"), &[0])?,
            postgres,
            tablespace: None,
        };
        server.fill_template(&plan).await?;
        server.trust().await?;
        server.make_tablespace().await?;
        server.copy_template().await?;

        if server.tablespace.is_none() {
            // Or the copies would be written out during the first rounds.
            Command::new("sync").status()?;
        }
        let durable = "ALTER SYSTEM SET fsync = on; SELECT pg_reload_conf(); CHECKPOINT";
        server.postgres.execute("postgres", durable)?;
        while server.value::<String>("SHOW fsync").await? != "on" {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(server)
    }

    async fn fill_template(&self, plan: &Plan) -> Result<()> {
        let store = ArgentSea::new(self.cluster.config_builder())?;
        let kinds = [false, true]
            .into_iter()
            .filter(|it| plan.has_children || !it);
        let keys = kinds.flat_map(|has_children| {
            (0..plan.records).map(move |id| Key {
                tenant: 0,
                id,
                has_children,
            })
        });
        let creations = stream::iter(keys).map(|key| store.create(key));
        creations.buffer_unordered(256).try_collect::<()>().await?;
        drop(store);

        let password = self.postgres.password();
        let script = format!(
            "CREATE ROLE {APP} LOGIN PASSWORD '{password}' IN ROLE orleans_writer;
            CREATE ROLE {DIRECT} LOGIN PASSWORD '{password}';
            CREATE ROLE {TRUSTED} LOGIN IN ROLE {APP}, {DIRECT};
            GRANT USAGE ON SCHEMA ws, orleans TO {DIRECT};
            GRANT SELECT, UPDATE ON ALL TABLES IN SCHEMA ws TO {DIRECT};
            GRANT INSERT ON orleans.job TO {DIRECT};
            {FILL_BLOBS};
            VACUUM (FREEZE, ANALYZE)"
        );
        self.postgres.execute(self.cluster.tenant(0), &script)?;
        self.await_no_sessions().await
    }

    /// It takes effect when the configuration is read again.
    async fn trust(&self) -> Result<()> {
        let path: String = self.value("SHOW hba_file").await?;
        let others = std::fs::read_to_string(&path)?;
        let own = format!("host all {TRUSTED} samehost trust");
        Ok(std::fs::write(path, format!("{own}\n{others}"))?)
    }

    /// Writing gigabytes of copies to a disk takes minutes. The log stays there, and a commit waits
    /// only for the log.
    async fn make_tablespace(&mut self) -> Result<()> {
        let template = self.cluster.tenant(0);
        let size: i64 = (self.value(&format!("SELECT pg_database_size('{template}')"))).await?;
        let data: String = self.value("SHOW data_directory").await?;
        self.tablespace = Folder::with_room_for(size as u64 * self.tenants as u64, data.as_ref())?;
        match &self.tablespace {
            Some(folder) => {
                let sql = format!(
                    "CREATE TABLESPACE memory LOCATION '{}'",
                    folder.path.display()
                );
                self.admin.batch_execute(&sql).await?;
            }
            None => progress("/dev/shm has no room for the tenants, so they go on the disk"),
        }
        Ok(())
    }

    async fn copy_template(&self) -> Result<()> {
        const AT_ONCE: usize = 4;
        let mut options = format!("TEMPLATE {}", self.cluster.tenant(0));
        if self.tablespace.is_some() {
            options += " TABLESPACE memory";
        }
        let version = "SELECT current_setting('server_version_num')::integer";
        if self.value::<i32>(version).await? >= 150_000 {
            options += " STRATEGY FILE_COPY";
        }
        let copy_from = async |first: usize| -> Result<()> {
            let admin = connect(&self.postgres.url("postgres")).await?;
            for tenant in (first..self.tenants).step_by(AT_ONCE) {
                if tenant % 200 == 0 {
                    progress(format_args!(
                        "making tenant {} of {}",
                        tenant + 1,
                        self.tenants
                    ));
                }
                let create = format!("CREATE DATABASE {} {options}", database(tenant));
                admin.batch_execute(&create).await?;
                // As `migrate` records it. This also spares the contenders a database's slow first session.
                let identity =
                    format!("CREATE TYPE argentsea_meta.shard_identity AS ENUM ('shard {tenant}')");
                let owner = connect(&self.admin_url(tenant)).await?;
                owner.batch_execute(&identity).await?;
            }
            Ok(())
        };
        try_join_all((0..AT_ONCE).map(copy_from)).await?;
        self.await_no_sessions().await
    }

    pub fn port(&self) -> u16 {
        self.postgres.port()
    }

    pub fn admin_url(&self, tenant: usize) -> String {
        self.postgres.url(&database(tenant))
    }

    fn url(&self, login: &str, port: u16, database: &str) -> String {
        let (host, password) = (self.postgres.host(), self.postgres.password());
        format!("postgresql://{login}:{password}@{host}:{port}/{database}")
    }

    /// Of the first so many tenants, through `port`.
    pub fn urls(&self, login: &str, port: u16, tenants: usize) -> Vec<String> {
        Vec::from_iter((0..tenants).map(|tenant| self.url(login, port, &database(tenant))))
    }

    /// ArgentSea's defaults, and where the databases are.
    pub fn config(&self, port: u16) -> ConfigBuilder {
        let shard = |id| format!("{{ ShardId = {id}, Database = '{}' }}", database(id));
        let shards = Vec::from_iter((0..self.tenants).map(shard)).join(", ");
        Config::builder()
            .toml(format!("PgShardSets = [{{ Shards = [{shards}] }}]"))
            .set("PgDbConnections:0:DatabaseKey", "Common")
            .set("PgDbConnections:0:Database", self.cluster.common())
            .set("PgGlobalSettings:Host", self.postgres.host())
            .set("PgGlobalSettings:Port", port)
            .set("PgGlobalSettings:UserName", APP)
            .set("PgGlobalSettings:Password", self.postgres.password())
    }

    /// How many sessions there have been.
    pub async fn logins(&self) -> Result<i64> {
        (self.value("SELECT sum(sessions)::bigint FROM pg_stat_database")).await
    }

    /// The nanoseconds for which each of its processes has run, where Linux tells.
    pub async fn run_times(&self) -> Result<HashMap<i32, f64>> {
        let pids: Vec<i32> = (self.value("SELECT array_agg(pid) FROM pg_stat_activity")).await?;
        let run_time = |pid| {
            let figures = std::fs::read_to_string(format!("/proc/{pid}/schedstat")).ok()?;
            Some((pid, figures.split(' ').next()?.parse().ok()?))
        };
        Ok(pids.into_iter().filter_map(run_time).collect())
    }

    /// Counts the jobs of the first so many tenants, and removes them.
    pub async fn take_jobs(&self, tenants: usize) -> Result<u64> {
        let mut count = 0;
        for tenant in 0..tenants {
            let owner = connect(&self.admin_url(tenant)).await?;
            count += owner.execute("DELETE FROM orleans.job", &[]).await?;
        }
        Ok(count)
    }

    pub async fn await_no_sessions(&self) -> Result<()> {
        let others = "SELECT count(*) FROM pg_stat_activity
            WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()";
        let start = Instant::now();
        while self.value::<i64>(others).await? > 0 {
            if start.elapsed() > Duration::from_secs(30) {
                return Err("a contender has left connections open".into());
            }
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(())
    }

    async fn value<T: tokio_postgres::types::FromSqlOwned>(&self, sql: &str) -> Result<T> {
        Ok(self.admin.query_typed_one(sql, &[]).await?.try_get(0)?)
    }
}
