//! Databases for one test, and silos and clients on them.

use std::fmt::Debug;
use std::time::Duration;

use argentsea::testing::{self, Postgres};
use argentsea::{Client, ConfigBuilder, Error, ShardKey};
use argentsea_coactor::{Grains, Silo, SiloBuilder};
use tokio::time::{Instant, sleep};

use crate::probe::{Do, Probe};

const CRATE_DIR: &str = env!("CARGO_MANIFEST_DIR");
/// Only for what never happens.
pub const PATIENCE: Duration = Duration::from_secs(60);

#[allow(clippy::large_enum_variant, reason = "a test has one")]
pub enum Rig {
    Postgres(testing::Cluster),
    #[cfg(feature = "sqlserver")]
    SqlServer(conformance_sqlserver::Cluster),
}

impl Rig {
    pub fn postgres() -> Self {
        Self::Postgres(server().cluster(CRATE_DIR, &[1]).unwrap())
    }

    #[cfg(feature = "sqlserver")]
    pub fn sqlserver() -> Self {
        Self::SqlServer(conformance_sqlserver::Cluster::new(CRATE_DIR, &[1]))
    }

    #[cfg(not(feature = "sqlserver"))]
    pub fn sqlserver() -> Self {
        panic!("set ARGENTSEA_TEST_SQLSERVER, and run `./x engine`")
    }

    pub fn either<T>(&self, postgres: T, sqlserver: T) -> T {
        match matches!(self, Self::Postgres(_)) {
            true => postgres,
            false => sqlserver,
        }
    }

    fn config(&self) -> ConfigBuilder {
        let config = match self {
            Self::Postgres(cluster) => cluster.config_builder(),
            #[cfg(feature = "sqlserver")]
            Self::SqlServer(cluster) => cluster.config_builder(),
        };
        let provider = self.either("ArgentSeaPg", "ArgentSeaSql");
        config
            .set(self.global("MaxPoolSize"), 8)
            .set("Orleans:GrainStorage:Tenant:ProviderType", provider)
            .set("Orleans:Reminders:ProviderType", provider)
            .set("Orleans:Reminders:MinimumReminderPeriod", "00:00:01")
    }

    fn global(&self, property: &str) -> String {
        format!("{}GlobalSettings:{property}", self.either("Pg", "Sql"))
    }

    pub fn client(&self) -> Client {
        self.client_with(&[])
    }

    pub fn client_with(&self, settings: &[(&str, &str)]) -> Client {
        let set = |config: ConfigBuilder, (key, value): &(&str, &str)| {
            config.set(self.global(key), value)
        };
        Client::new(settings.iter().fold(self.config(), set).build().unwrap()).unwrap()
    }

    /// A silo without grains. Its lease outlasts the test, so a busy machine fences none.
    pub fn bare(&self) -> SiloBuilder {
        let silo = SiloBuilder::new(self.client())
            .lease(PATIENCE * 2)
            .call_timeout(PATIENCE);
        let often = Duration::from_millis(250);
        silo.endpoint(([127, 0, 0, 1], 0).into())
            .membership(move |options| options.refresh_interval(often))
    }

    pub fn builder(&self) -> SiloBuilder {
        self.bare().grain::<Probe>(|probe| probe.handles::<Do>())
    }

    pub async fn silo(&self) -> Silo {
        self.builder().start().await.unwrap()
    }

    pub async fn grains(&self) -> Grains {
        let grains = Grains::connect(&self.client()).await.unwrap();
        grains.with_timeout(PATIENCE)
    }

    /// The first column of a script's rows, in the common database.
    pub fn column(&self, postgres: &str, sqlserver: &str) -> Vec<String> {
        self.try_column(self.either(postgres, sqlserver)).unwrap()
    }

    pub fn try_column(&self, script: &str) -> Result<Vec<String>, Box<dyn std::error::Error>> {
        tokio::task::block_in_place(|| match self {
            Self::Postgres(cluster) => {
                let rows = server().query(cluster.common(), script)?.into_iter();
                Ok(rows.filter_map(|row| row.into_iter().next()?).collect())
            }
            #[cfg(feature = "sqlserver")]
            Self::SqlServer(cluster) => Ok(conformance_sqlserver::query(cluster.common(), script)?),
        })
    }

    /// The endpoint in each row of the owners' table.
    pub fn owners(&self) -> Vec<String> {
        self.column(
            "SELECT endpoint FROM orleans.engine_owner",
            "SELECT Endpoint FROM orleans.EngineOwner",
        )
    }

    /// Makes every lease lapse, as if it had not been renewed for this many seconds.
    pub fn lapse(&self, seconds: u32) {
        self.column(
            &format!("UPDATE orleans.engine_lease SET expires_at = now() - interval '{seconds} s'"),
            &format!("UPDATE orleans.EngineLease SET ExpiresAt = DATEADD(second, -{seconds}, SYSUTCDATETIME())"),
        );
    }
}

fn server() -> &'static Postgres {
    Postgres::shared().unwrap()
}

/// A key that no other test has.
pub fn key() -> ShardKey<i64> {
    ShardKey::new(1, fastrand::i64(..))
}

pub async fn until(mut is_so: impl AsyncFnMut() -> bool) {
    let deadline = Instant::now() + PATIENCE;
    while !is_so().await {
        assert!(Instant::now() < deadline, "it never came about");
        sleep(Duration::from_millis(50)).await;
    }
}

#[track_caller]
pub fn failure<T: Debug>(outcome: Result<T, Error>, words: &str) -> Error {
    let error = outcome.unwrap_err();
    assert!(error.to_string().contains(words), "{error}");
    error
}
