//! Throwaway databases on the server that `ARGENTSEA_TEST_SQLSERVER` names.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};
use std::time::Duration;
use std::{env, thread};

use argentsea::{Config, ConfigBuilder};
use argentsea_catalog::{Dialect, Scope};
use argentsea_schema::__private::Project;
use connection_string::AdoNetString;
use tiberius::{ColumnData, SqlBrowser};
use tokio::net::TcpStream;
use tokio::runtime::Runtime;
use tokio_util::compat::{Compat, TokioAsyncWriteCompatExt};

/// Declares tests that need the server. Without one, they are ignored.
#[cfg(has_sqlserver)]
#[macro_export]
macro_rules! needs_server {
    ($($test:item)*) => { $($test)* };
}

#[cfg(not(has_sqlserver))]
#[macro_export]
macro_rules! needs_server {
    ($($test:item)*) => { $(#[ignore = "ARGENTSEA_TEST_SQLSERVER is not set"] $test)* };
}

/// A server creates or drops one database at a time, and may refuse a second.
static CATALOG: Mutex<()> = Mutex::new(());

/// Connections are kept, since Babelfish takes seconds to warm up the parser of each.
static IDLE: Mutex<Vec<Connection>> = Mutex::new(Vec::new());
static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().unwrap());

type Connection = tiberius::Client<Compat<TcpStream>>;

/// A common database and some tenants, which are dropped with this.
pub struct Cluster {
    common: String,
    tenants: BTreeMap<i16, String>,
}

fn connection_string() -> String {
    env::var("ARGENTSEA_TEST_SQLSERVER")
        .expect("ARGENTSEA_TEST_SQLSERVER should hold a connection string")
}

/// The server's `host:port`.
pub fn address() -> String {
    let config = tiberius::Config::from_ado_string(&connection_string());
    config.unwrap().get_addr()
}

impl Cluster {
    /// Runs the shipped scripts, then those of the crate in `folder`.
    pub fn new(folder: &str, shards: &[i16]) -> Self {
        let prefix = format!("argentsea_test_{:08x}", fastrand::u32(..));
        let cluster = Self {
            common: format!("{prefix}_common"),
            tenants: shards
                .iter()
                .map(|&shard| (shard, format!("{prefix}_{shard}")))
                .collect(),
        };
        let mut dialects = Project::load(Path::new(folder)).unwrap().dialects;
        dialects.extend(Project::shipped().dialects);
        let scripts = dialects
            .iter()
            .find(|scripts| scripts.dialect == Dialect::SqlServer)
            .unwrap();
        let mut batches = String::new();
        for (database, scope) in cluster.databases() {
            let _creating = CATALOG.lock().unwrap_or_else(PoisonError::into_inner);
            query("master", &format!("CREATE DATABASE {database}")).unwrap();
            batches += &format!("USE {database}\nGO\n");
            for script in scripts
                .scripts(scope)
                .iter()
                .filter(|script| !script.check_only)
            {
                batches += &format!("{}\nGO\n", script.text);
            }
        }
        query("master", &batches).unwrap();
        cluster
    }

    pub fn common(&self) -> &str {
        &self.common
    }

    pub fn tenant(&self, shard: i16) -> &str {
        &self.tenants[&shard]
    }

    /// The database `Common` and the shard set `Default`.
    pub fn config_builder(&self) -> ConfigBuilder {
        let given: AdoNetString = connection_string().parse().unwrap();
        let mut config = Config::builder()
            .set("SqlDbConnections:0:DatabaseKey", "Common")
            .set("SqlDbConnections:0:InitialCatalog", self.common())
            .set("SqlGlobalSettings:ConnectTimeout", 30);
        for (name, value) in given.iter() {
            let property = match name.to_lowercase().as_str() {
                "server" | "data source" => "DataSource",
                "user id" | "uid" | "user" => "UserName",
                "password" | "pwd" => "Password",
                "encrypt" => "Encrypt",
                "trustservercertificate" => "TrustServerCertificate",
                _ => continue,
            };
            config = config.set(format!("SqlGlobalSettings:{property}"), value);
        }
        if let Some(lowest) = self.tenants.keys().next() {
            config = config.set("SqlShardSets:0:DefaultShardId", lowest);
        }
        for (index, &shard) in self.tenants.keys().enumerate() {
            let key = |property| format!("SqlShardSets:0:Shards:{index}:{property}");
            config = config
                .set(key("ShardId"), shard)
                .set(key("InitialCatalog"), self.tenant(shard));
        }
        config
    }

    fn databases(&self) -> impl Iterator<Item = (&str, Scope)> {
        let tenants = self
            .tenants
            .values()
            .map(|name| (name.as_str(), Scope::Tenant));
        tenants.chain([(self.common(), Scope::Common)])
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        for (database, ..) in self.databases() {
            // The server takes a moment to notice that the test's connections have closed.
            let is_dropped = (0..50).any(|attempt| {
                thread::sleep(Duration::from_millis(100 * attempt.min(1)));
                let _dropping = CATALOG.lock();
                query("master", &format!("DROP DATABASE IF EXISTS {database}")).is_ok()
            });
            if !is_dropped {
                eprintln!("could not drop {database}");
            }
        }
    }
}

/// Runs a script, and returns the first column of its rows. Only text and integers come out plainly.
pub fn query(database: &str, script: &str) -> tiberius::Result<Vec<String>> {
    let run = async {
        let idle = IDLE.lock().unwrap().pop();
        let mut client = match idle {
            Some(client) => client,
            None => connect().await?,
        };
        let script = format!(
            "USE {database}\nGO\n{script}\nGO\nIF @@TRANCOUNT > 0 ROLLBACK TRANSACTION; USE master"
        );
        let mut column = Vec::new();
        let lines: Vec<_> = script.lines().collect();
        for batch in lines.split(|line| line.trim() == "GO") {
            let sets = client
                .simple_query(batch.join("\n"))
                .await?
                .into_results()
                .await?;
            let cells = sets
                .into_iter()
                .flatten()
                .filter_map(|row| row.into_iter().next());
            column.extend(cells.map(|cell| match cell {
                ColumnData::String(Some(text)) => text.into_owned(),
                ColumnData::I32(Some(number)) => number.to_string(),
                ColumnData::Bit(Some(bit)) => bit.to_string(),
                ColumnData::I16(Some(number)) => number.to_string(),
                ColumnData::I64(Some(number)) => number.to_string(),
                ColumnData::String(None)
                | ColumnData::I16(None)
                | ColumnData::I32(None)
                | ColumnData::I64(None) => "NULL".to_owned(),
                other => format!("{other:?}"),
            }));
        }
        IDLE.lock().unwrap().push(client);
        Ok(column)
    };
    // On a thread of its own, so that `Drop` can call this inside a runtime.
    thread::scope(|scope| scope.spawn(|| RUNTIME.block_on(run)).join().unwrap())
}

async fn connect() -> tiberius::Result<Connection> {
    let mut config = tiberius::Config::from_ado_string(&connection_string())?;
    config.command_timeout(None);
    let socket = TcpStream::connect_named(&config).await?.compat_write();
    tiberius::Client::connect(config, socket).await
}
