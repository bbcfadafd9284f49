//! A server with a fresh common database and tenants 1 and 2.

use argentsea::testing::{Cluster, Postgres};
use argentsea::{Client, ConfigBuilder};

use crate::Proxy;

#[derive(Clone, Copy)]
pub enum Db {
    Common,
    Tenant(i16),
}

#[allow(clippy::large_enum_variant, reason = "a test has only one")]
pub enum Backend {
    Postgres(&'static Postgres, Cluster),
    SqlServer(conformance_sqlserver::Cluster),
}

impl Backend {
    pub fn postgres() -> Self {
        Self::on(Postgres::shared().unwrap())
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

    /// Picks what suits this back end's dialect.
    pub fn either<T>(&self, postgres: T, sqlserver: T) -> T {
        if matches!(self, Self::Postgres(..)) {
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
            Self::SqlServer(cluster) => cluster.config_builder(),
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

    /// A new client, with connections of its own.
    pub fn client(&self) -> Client {
        Client::new(self.config().build().unwrap()).unwrap()
    }

    /// A proxy, and a configuration whose connections all go through it.
    pub async fn proxied(&self) -> (Proxy, ConfigBuilder) {
        match self {
            Self::Postgres(server, _) => {
                let proxy = Proxy::start(server.port()).await;
                let config = self.config().set(self.global("Port"), proxy.port());
                (proxy, config)
            }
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

    /// Something in the request that commits a write or clear with an etag.
    pub fn commit_on_the_wire(&self) -> Vec<u8> {
        self.on_the_wire(self.either("orleans_etag_claim", "OrleansEtagClaim"))
    }

    pub fn database(&self, db: Db) -> &str {
        match (self, db) {
            (Self::Postgres(_, cluster), Db::Common) => cluster.common(),
            (Self::Postgres(_, cluster), Db::Tenant(shard)) => cluster.tenant(shard),
            (Self::SqlServer(cluster), Db::Common) => cluster.common(),
            (Self::SqlServer(cluster), Db::Tenant(shard)) => cluster.tenant(shard),
        }
    }

    /// Runs plain SQL.
    pub async fn execute(&self, db: Db, sql: &str) {
        match self {
            Self::Postgres(server, _) => server.execute(self.database(db), sql).unwrap(),
            Self::SqlServer(_) => drop(self.column(db, sql).await),
        }
    }

    /// The first column of a query in plain SQL, as text.
    pub async fn column(&self, db: Db, sql: &str) -> Vec<String> {
        let rows = match self {
            Self::Postgres(server, _) => server.query(self.database(db), sql).unwrap(),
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
