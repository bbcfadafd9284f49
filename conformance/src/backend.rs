//! A server with a fresh common database and tenants 1 and 2.

use argentsea::testing::{Cluster, Postgres};
use argentsea::{Client, ConfigBuilder};

use crate::Proxy;

#[derive(Clone, Copy)]
pub enum Db {
    Common,
    Tenant(i16),
}

pub struct Backend {
    pub server: &'static Postgres,
    pub cluster: Cluster,
}

impl Backend {
    pub fn postgres() -> Self {
        Self::on(Postgres::shared().unwrap())
    }

    pub fn on(server: &'static Postgres) -> Self {
        let cluster = server.cluster(env!("CARGO_MANIFEST_DIR"), &[1, 2]).unwrap();
        Self { server, cluster }
    }

    /// The key of a property that holds for every connection.
    pub fn global(&self, property: &str) -> String {
        format!("PgGlobalSettings:{property}")
    }

    /// A configuration with quick retries, and the providers `Tenant` and `Common`.
    pub fn config(&self) -> ConfigBuilder {
        self.cluster
            .config_builder()
            .set(self.global("RetryInterval"), 5)
            .set(self.global("MaxPoolSize"), 10)
            .set("Orleans:GrainStorage:Tenant:ProviderType", "ArgentSeaPg")
            .set("Orleans:GrainStorage:Common:ProviderType", "ArgentSeaPgDb")
    }

    /// A new client, with connections of its own.
    pub fn client(&self) -> Client {
        Client::new(self.config().build().unwrap()).unwrap()
    }

    /// A proxy, and a configuration whose connections all go through it.
    pub async fn proxied(&self) -> (Proxy, ConfigBuilder) {
        let proxy = Proxy::start(self.server.port()).await;
        let config = self.config().set(self.global("Port"), proxy.port());
        (proxy, config)
    }

    /// Text as it appears on the wire.
    pub fn on_the_wire(&self, text: &str) -> Vec<u8> {
        text.into()
    }

    /// Something in the request that commits a write or clear with an etag.
    pub fn commit_on_the_wire(&self) -> Vec<u8> {
        self.on_the_wire("orleans_etag_claim")
    }

    pub fn database(&self, db: Db) -> &str {
        match db {
            Db::Common => self.cluster.common(),
            Db::Tenant(shard) => self.cluster.tenant(shard),
        }
    }

    /// Runs plain SQL.
    pub async fn execute(&self, db: Db, sql: &str) {
        self.server.execute(self.database(db), sql).unwrap();
    }

    /// The first column of a query in plain SQL, as text.
    pub async fn column(&self, db: Db, sql: &str) -> Vec<String> {
        let rows = self.server.query(self.database(db), sql).unwrap();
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
