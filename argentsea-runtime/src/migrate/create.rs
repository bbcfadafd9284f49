//! Creates a database that is missing.

use argentsea_catalog::Dialect;
use tokio::sync::{Mutex, MutexGuard};

use super::errors::{lost_a_race, refusal};
use super::options::{AzureSize, Options};
use super::session::{PerDialect, Session, pause};
use crate::base::error::Error;
use crate::config::EndpointSettings;

const EXISTS: PerDialect = [
    "SELECT 'true' FROM pg_catalog.pg_database WHERE datname = $1::name",
    "SELECT N'true' FROM sys.databases WHERE name = @P1",
];

/// Edition 5 is Azure SQL Database. A Managed Instance is paid for as a whole.
pub(super) const IS_AZURE: &str =
    "SELECT N'true' WHERE CAST(SERVERPROPERTY('EngineEdition') AS int) = 5";

/// A database cannot be copied from `template1` while another session is in it.
static TEMPLATE: Mutex<()> = Mutex::const_new(());

/// Returns whether this run created it or, in a dry run, would.
pub(super) async fn database(
    options: &Options,
    settings: &EndpointSettings,
) -> Result<bool, Error> {
    let name = &settings.database;
    let (_turn, mut server) = open(settings).await?;
    if server.is_true(EXISTS, &[name]).await? {
        return Ok(false);
    }
    let is_azure =
        server.dialect == Dialect::SqlServer && server.is_true(["", IS_AZURE], &[]).await?;
    let size = match &options.azure_size {
        _ if !is_azure => String::new(),
        Some(AzureSize::ElasticPool(pool)) => {
            let pool = Dialect::SqlServer.quote(pool);
            format!(" (SERVICE_OBJECTIVE = ELASTIC_POOL (name = {pool}))")
        }
        Some(AzureSize::ServiceObjective(tier)) => {
            format!(" (SERVICE_OBJECTIVE = '{}')", tier.replace('\'', "''"))
        }
        None => {
            return Err(refusal(
                "Azure SQL would bill it as a provisioned database of its own; name an elastic pool \
                 (--elastic-pool) or a tier (--service-objective)",
            ));
        }
    };
    if options.dry_run {
        return Ok(true);
    }
    on(&mut server, name, &size, options.retries).await
}

/// Creates a database on the session's server, and returns whether this session did.
pub(super) async fn on(
    server: &mut Session,
    name: &str,
    size: &str,
    most_retries: u32,
) -> Result<bool, Error> {
    let sql = format!("CREATE DATABASE {}{size}", server.dialect.quote(name));
    // Its template is in use, or another database is being made.
    let is_busy =
        |error: &Error| matches!(error.code(), Some("55006" | "1807")) || lost_a_race(error, 1);
    let mut retries = 0;
    loop {
        match server.execute(&sql).await {
            Ok(()) => return Ok(true),
            Err(_) if server.is_true(EXISTS, &[name]).await? => return Ok(false),
            Err(error) if retries < most_retries && is_busy(&error) => retries += 1,
            Err(error) => return Err(error.within("cannot create the database")),
        }
        pause(retries).await;
    }
}

/// As `createdb` does, it falls back on `template1` if `postgres` is missing or closed to the login.
pub(crate) async fn open(
    settings: &EndpointSettings,
) -> Result<(Option<MutexGuard<'static, ()>>, Session), Error> {
    let usual = ["postgres", "master"][settings.dialect as usize];
    match Session::open_another(settings, usual).await {
        Err(error) if settings.dialect == Dialect::Postgres && error.code().is_some() => {
            let turn = TEMPLATE.lock().await;
            match Session::open_another(settings, "template1").await {
                Ok(session) => Ok((Some(turn), session)),
                Err(_) => {
                    Err(error
                        .within("cannot enter `postgres` or `template1` to create the database"))
                }
            }
        }
        opened => Ok((None, opened?)),
    }
}
