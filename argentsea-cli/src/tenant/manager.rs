//! What the subcommands of `tenant` share: which set, as whom, and with which scripts.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::Instant;

use argentsea::Client;
use argentsea::tenants::{Manager, NewTenant, Progress, TenantInfo};

use crate::connect::ConfigArgs;
use crate::error::Result;
use crate::fleet::{no_scripts, scripts_of};

#[derive(clap::Args)]
pub struct ManagerArgs {
    #[command(flatten)]
    config: ConfigArgs,
    /// The crate's folder, which holds sql/ or argentsea.toml
    #[arg(long, value_name = "FOLDER", default_value = ".")]
    dir: PathBuf,
    /// The ShardSetName of the tenants
    #[arg(long, value_name = "NAME", default_value = "Default")]
    shard_set: String,
    /// Connect as this login instead of the configured ones, with the password in ARGENTSEA_PASSWORD
    #[arg(long, value_name = "LOGIN")]
    user: Option<String>,
}

impl ManagerArgs {
    /// A manager that prints its steps.
    pub fn manager(&self) -> Result<Manager> {
        self.with(scripts_of(&self.dir)?)
    }

    /// The same for an operation that runs no script, and so works in any folder.
    pub fn manager_without_scripts(&self) -> Result<Manager> {
        self.with(no_scripts()?)
    }

    fn with(&self, scripts: argentsea::migrate::Scripts) -> Result<Manager> {
        let registry = Client::new(self.config.load()?)?.tenants(&self.shard_set)?;
        let mut manager = registry.manager(scripts);
        if let Some(user) = &self.user {
            manager = manager.admin(user, env::var("ARGENTSEA_PASSWORD").ok().as_deref());
        }
        let manager =
            manager.migrating(|it| it.on_wait(|wait| _ = writeln!(io::stderr(), "{wait}")));
        Ok(manager.on_progress(printer()))
    }
}

/// Prints each step, and how far a copy has got every two seconds.
fn printer() -> impl Fn(Progress<'_>) + Send + Sync {
    let last = Mutex::new(Instant::now());
    move |progress| {
        let mut last = last.lock().unwrap_or_else(PoisonError::into_inner);
        if !matches!(progress, Progress::Bytes(_)) || last.elapsed().as_secs() >= 2 {
            *last = Instant::now();
            _ = writeln!(io::stderr(), "{progress}");
        }
    }
}

/// A new tenant's name and place, apart from its id.
#[derive(clap::Args)]
pub struct NewArgs {
    /// The new tenant's name, which is also its database's
    #[arg(long)]
    name: String,
    /// The ServerKey of its server. The default is the one with the fewest tenants
    #[arg(long, value_name = "KEY")]
    server: Option<String>,
    /// On Azure SQL Database, create it in this elastic pool
    #[arg(long, value_name = "NAME")]
    elastic_pool: Option<String>,
    /// On Azure SQL Database, create it with this tier, such as Basic or GP_S_Gen5_1
    #[arg(long, value_name = "TIER", conflicts_with = "elastic_pool")]
    service_objective: Option<String>,
}

impl NewArgs {
    pub fn tenant(&self, shard: Option<i16>) -> NewTenant {
        let new = shard
            .into_iter()
            .fold(NewTenant::named(&self.name), NewTenant::shard);
        self.server.iter().fold(new, |new, key| new.server(key))
    }

    pub fn sized(&self, manager: Manager) -> Manager {
        manager.migrating(
            |migrator| match (&self.elastic_pool, &self.service_objective) {
                (Some(pool), _) => migrator.elastic_pool(pool),
                (None, Some(tier)) => migrator.service_objective(tier),
                (None, None) => migrator,
            },
        )
    }
}

pub fn print(tenant: &TenantInfo) -> Result<()> {
    let TenantInfo {
        shard,
        name,
        server,
        status,
        ..
    } = tenant;
    Ok(writeln!(
        io::stdout(),
        "shard {shard}, `{name}`, is {status} on `{server}`"
    )?)
}
