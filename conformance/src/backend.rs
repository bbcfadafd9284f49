//! A server with a fresh common database and tenants 1 and 2.

use argentsea::memory::{Memory, Service};
use argentsea::testing::{Cluster, Postgres};
use argentsea::{Client, Config, ConfigBuilder};

use crate::{Pooled, Proxy};

#[derive(Clone, Copy)]
pub enum Db {
    Common,
    Tenant(i16),
}

#[allow(clippy::large_enum_variant, reason = "a test has only one")]
pub enum Backend {
    Postgres(&'static Postgres, Cluster),
    /// PostgreSQL behind PgBouncer.
    Pooled(Pooled),
    SqlServer(conformance_sqlserver::Cluster),
    Memory(Memory),
}

const NO_SQL: &str = "memory has no server; list this test in `on_every_database!`";

/// The same databases as the servers have. Memory reads only their names.
const IN_MEMORY: &str = r#"{
    "PgGlobalSettings": { "Host": "unused.invalid", "UserName": "unused", "Database": "unused" },
    "PgDbConnections": [{ "DatabaseKey": "Common" }],
    "PgShardSets": [{ "DefaultShardId": 1, "Shards": [
        { "ShardId": 1, "Database": "one" }, { "ShardId": 2, "Database": "two" }
    ] }]
}"#;

impl Backend {
    pub fn postgres() -> Self {
        Pooled::take_turn().map_or_else(|| Self::on(Postgres::shared().unwrap()), Self::Pooled)
    }

    pub fn on(server: &'static Postgres) -> Self {
        let cluster = server.cluster(env!("CARGO_MANIFEST_DIR"), &[1, 2]).unwrap();
        Self::Postgres(server, cluster)
    }

    pub fn sqlserver() -> Self {
        Self::SqlServer(conformance_sqlserver::Cluster::new(
            env!("CARGO_MANIFEST_DIR"),
            &[1, 2],
        ))
    }

    pub fn memory() -> Self {
        Self::Memory(Memory::new())
    }

    /// Whether there is a server to run plain SQL on.
    pub fn has_sql(&self) -> bool {
        !matches!(self, Self::Memory(_))
    }

    /// Picks what suits this back end's dialect. Memory has the limits of PostgreSQL.
    pub fn either<T>(&self, postgres: T, sqlserver: T) -> T {
        if matches!(self, Self::Postgres(..) | Self::Pooled(_) | Self::Memory(_)) {
            postgres
        } else {
            sqlserver
        }
    }

    /// The key of a property that holds for every connection.
    pub fn global(&self, property: &str) -> String {
        format!("{}GlobalSettings:{property}", self.either("Pg", "Sql"))
    }

    /// A configuration with quick retries, and the providers `Tenant` and `Common`.
    pub fn config(&self) -> ConfigBuilder {
        let databases = match self {
            Self::Postgres(_, cluster) => cluster.config_builder(),
            Self::Pooled(cluster) => cluster.config_builder(),
            Self::SqlServer(cluster) => cluster.config_builder(),
            Self::Memory(_) => Config::builder().json(IN_MEMORY),
        };
        let provider = self.either("ArgentSeaPg", "ArgentSeaSql");
        databases
            .set(self.global("RetryInterval"), 5)
            .set(self.global("MaxPoolSize"), 10)
            .set("Orleans:GrainStorage:Tenant:ProviderType", provider)
            .set(
                "Orleans:GrainStorage:Common:ProviderType",
                format!("{provider}Db"),
            )
    }

    /// The same with a registry. Its servers, `eu` and `us`, are this back end's one.
    pub fn config_with_servers(&self) -> ConfigBuilder {
        let servers = format!("{}ShardSets:0:Servers", self.either("Pg", "Sql"));
        let config = self.config().set(format!("{servers}:0:ServerKey"), "eu");
        config.set(format!("{servers}:1:ServerKey"), "us")
    }

    /// A new client of that configuration.
    pub fn client_with_servers(&self) -> Client {
        self.client_with(self.config_with_servers().build().unwrap())
    }

    /// Sets columns of a tenant's row in the registry, as an operation of another process would.
    pub async fn set_in_registry(&self, shard: i16, postgres: &str, sqlserver: &str) {
        let (columns, id) = self.either((postgres, "shard_id"), (sqlserver, "ShardId"));
        let version = "Version = (SELECT max(Version) + 1 FROM orleans.Tenant)";
        let sql = format!("UPDATE orleans.Tenant SET {columns}, {version} WHERE {id} = {shard}");
        self.execute(Db::Common, &sql).await;
    }

    /// A new client, with connections of its own.
    pub fn client(&self) -> Client {
        self.client_with(self.config().build().unwrap())
    }

    /// A new client for a variation on [`Self::config`].
    pub fn client_with(&self, config: Config) -> Client {
        match self {
            Self::Memory(memory) => memory.with_config(config).unwrap().client(),
            _ => Client::new(config).unwrap(),
        }
    }

    /// How many writes and clears of states have been applied.
    pub async fn applied(&self, db: Db) -> usize {
        match (self, db) {
            (Self::Memory(memory), Db::Common) => memory.commits(Service::Storage, None) as usize,
            (Self::Memory(memory), Db::Tenant(id)) => {
                memory.commits(Service::Storage, Some(id)) as usize
            }
            _ => self.count(db, "ws.audit").await,
        }
    }

    /// A proxy, and a configuration whose connections all go through it.
    pub async fn proxied(&self) -> (Proxy, ConfigBuilder) {
        match self {
            Self::Postgres(server, _) => {
                let proxy = Proxy::start(server.port()).await;
                let config = self.config().set(self.global("Port"), proxy.port());
                (proxy, config)
            }
            Self::Pooled(cluster) => {
                let proxy = Proxy::start(cluster.port()).await;
                let config = self.config().set(self.global("Port"), proxy.port());
                (proxy, config)
            }
            Self::Memory(_) => panic!("{NO_SQL}"),
            Self::SqlServer(_) => {
                let proxy = Proxy::to(conformance_sqlserver::address()).await;
                let address = format!("127.0.0.1,{}", proxy.port());
                // The proxy must be able to read the requests.
                let config = self.config().set(self.global("Encrypt"), false);
                (proxy, config.set(self.global("DataSource"), address))
            }
        }
    }

    /// Text as it appears on the wire.
    pub fn on_the_wire(&self, text: &str) -> Vec<u8> {
        let utf16 = text.encode_utf16().flat_map(u16::to_le_bytes);
        self.either(text.into(), utf16.collect())
    }

    /// Something in the request that commits a hand-written write or clear, or a unit of work. On
    /// SQL Server that is a plain batch, whose headers end in a count of 1.
    pub fn commit_on_the_wire(&self) -> Vec<u8> {
        self.on_the_wire(self.either("COMMIT", "\u{1}\0COMMIT"))
    }

    pub fn database(&self, db: Db) -> &str {
        match (self, db) {
            (Self::Memory(_), _) => panic!("{NO_SQL}"),
            (Self::Postgres(_, cluster), Db::Common) => cluster.common(),
            (Self::Postgres(_, cluster), Db::Tenant(shard)) => cluster.tenant(shard),
            (Self::Pooled(cluster), db) => cluster.database(db),
            (Self::SqlServer(cluster), Db::Common) => cluster.common(),
            (Self::SqlServer(cluster), Db::Tenant(shard)) => cluster.tenant(shard),
        }
    }

    /// Runs plain SQL.
    pub async fn execute(&self, db: Db, sql: &str) {
        match self {
            Self::Postgres(server, _) => server.execute(self.database(db), sql).unwrap(),
            _ => drop(self.column(db, sql).await),
        }
    }

    /// The first column of a query in plain SQL, as text.
    pub async fn column(&self, db: Db, sql: &str) -> Vec<String> {
        let rows = match self {
            Self::Memory(_) => panic!("{NO_SQL}"),
            Self::Postgres(server, _) => server.query(self.database(db), sql).unwrap(),
            Self::Pooled(cluster) => return cluster.column(db, sql).await,
            Self::SqlServer(_) => {
                return conformance_sqlserver::query(self.database(db), sql).unwrap();
            }
        };
        let first = |row: Vec<Option<String>>| row[0].clone().unwrap_or_else(|| "NULL".into());
        rows.into_iter().map(first).collect()
    }

    /// How many rows there are in `FROM {from}`.
    pub async fn count(&self, db: Db, from: &str) -> usize {
        self.column(db, &format!("SELECT count(*) FROM {from}"))
            .await[0]
            .parse()
            .unwrap()
    }
}
