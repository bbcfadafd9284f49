//! `argentsea migrate`.

use std::env;
use std::num::NonZeroUsize;
use std::time::{Duration, Instant};

use crate::connect::block_on;
use crate::error::Result;
use crate::fleet::{FleetArgs, finish};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    fleet: FleetArgs,
    /// Create each database that is missing
    #[arg(long)]
    create: bool,
    /// On Azure SQL Database, create them in this elastic pool
    #[arg(long, value_name = "NAME", requires = "create")]
    elastic_pool: Option<String>,
    /// On Azure SQL Database, create each with this tier, such as Basic or GP_S_Gen5_1
    #[arg(
        long,
        value_name = "TIER",
        requires = "create",
        conflicts_with = "elastic_pool"
    )]
    service_objective: Option<String>,
    /// Say what would be done, warn of lost data and long locks, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// Create each database's configured logins, give them what its calls need, and shut others out
    #[arg(long, requires = "user")]
    logins: bool,
    /// Let this login read the tables. A new one gets the password in ARGENTSEA_REPORTER_PASSWORD
    #[arg(long, value_name = "LOGIN")]
    reporter: Option<String>,
    /// In a database that was set up by hand, record the crate's scripts without running them
    #[arg(long)]
    adopt: bool,
    /// Record the scripts as far as this one without running them, unless the database is empty
    #[arg(long, value_name = "SCRIPT", conflicts_with = "adopt")]
    adopt_through: Vec<String>,
    /// Record the new checksum of a script that was edited after it was applied
    #[arg(long, value_name = "SCRIPT")]
    accept_edit: Vec<String>,
    /// Have `verify` expect each database as it is after this run, and adopt without comparing
    #[arg(long)]
    accept_drift: bool,
    /// Apply a new script that sorts before one that has been applied
    #[arg(long)]
    out_of_order: bool,
    /// Make a copy of another tenant's database this shard's, or separate a shard from the common database
    #[arg(long, requires = "shard")]
    reassign: bool,
    /// When reassigning, change the old shard's id or keys in this column too
    #[arg(long, value_name = "SCHEMA.TABLE.COLUMN", requires = "reassign")]
    shard_column: Vec<String>,
    /// When reassigning, leave this column as it is
    #[arg(long, value_name = "SCHEMA.TABLE.COLUMN", requires = "reassign")]
    keep_column: Vec<String>,
    /// Migrate and verify the first N shards, and stop there if one fails
    #[arg(long, value_name = "N")]
    canary: Option<NonZeroUsize>,
    /// How long a script may wait for a lock before it is rolled back and retried; 0 is no limit
    #[arg(long, value_name = "SECONDS", default_value = "2", value_parser = seconds)]
    lock_timeout: Duration,
    /// How often to retry a script after a lock timeout or a deadlock
    #[arg(long, value_name = "N", default_value = "10")]
    retries: u32,
}

pub fn seconds(argument: &str) -> std::result::Result<Duration, &'static str> {
    let seconds = argument.parse().ok();
    let duration = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    duration.ok_or("expected a number of seconds, such as 0.5")
}

pub fn run(args: Args) -> Result<()> {
    let start = Instant::now();
    let mut migrator = (args.fleet.migrator()?)
        .accept_drift(args.accept_drift)
        .create(args.create)
        .dry_run(args.dry_run)
        .logins(args.logins)
        .adopt(args.adopt)
        .out_of_order(args.out_of_order)
        .reassign(args.reassign)
        .lock_timeout(args.lock_timeout)
        .canary(args.canary.map_or(0, NonZeroUsize::get))
        .retries(args.retries);
    migrator = (args.adopt_through.iter()).fold(migrator, |it, name| it.adopt_through(name));
    migrator = (args.shard_column.iter()).fold(migrator, |it, name| it.shard_column(name, true));
    migrator = (args.keep_column.iter()).fold(migrator, |it, name| it.shard_column(name, false));
    migrator = (args.accept_edit.iter()).fold(migrator, |it, name| it.accept_edit(name));
    migrator = (args.elastic_pool.iter()).fold(migrator, |it, name| it.elastic_pool(name));
    migrator =
        (args.service_objective.iter()).fold(migrator, |it, tier| it.service_objective(tier));
    if let Some(user) = &args.reporter {
        let password = env::var("ARGENTSEA_REPORTER_PASSWORD").ok();
        migrator = migrator.reporter(user, password.as_deref());
    }
    let report = block_on(async { Ok(migrator.run().await?) })?;
    finish(&report, start.elapsed())
}
