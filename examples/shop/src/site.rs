//! A throwaway PostgreSQL with a common database, and the configuration that leads to it.

use std::error::Error;
use std::fs;

use argentsea::Config;
use argentsea::migrate::{Migrator, scripts};
use argentsea::testing::Postgres;
use serde_json::json;
use tempfile::NamedTempFile;
use uuid::Uuid;

pub struct Site {
    pub server: Postgres,
    pub config: NamedTempFile,
}

impl Site {
    pub async fn start() -> Result<Self, Box<dyn Error>> {
        let (server, config) = (Postgres::start()?, NamedTempFile::new()?);
        let settings = json!({
            "PgGlobalSettings": { "Host": server.host(), "Port": server.port() },
            "PgDbConnections": [{
                "DatabaseKey": "Common", "Database": "common", "UserName": "shop", "Password": Uuid::new_v4(),
            }],
            // Each tenant gets a login of its own, whose password is derived from this secret.
            "PgShardSets": [{
                "Servers": [{ "ServerKey": "local", "UserName": "shop_{database}", "Password": Uuid::new_v4() }],
            }],
            "Orleans": { "GrainStorage": { "Tenant": { "ProviderType": "ArgentSeaPg" } } },
        });
        fs::write(&config, settings.to_string())?;

        let migrator = Migrator::new(&Config::from_file(config.path())?, scripts!());
        let migrator = migrator.admin(server.user(), Some(server.password()));
        migrator
            .create(true)
            .logins(true)
            .run()
            .await?
            .into_result()?;
        Ok(Self { server, config })
    }
}
