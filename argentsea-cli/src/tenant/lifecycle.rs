//! `argentsea tenant create`, `register`, `suspend`, `resume` and `delete`.

use std::io::{self, Write};

use super::manager::{ManagerArgs, NewArgs, print};
use crate::connect::block_on;
use crate::error::Result;

#[derive(clap::Args)]
pub struct CreateArgs {
    #[command(flatten)]
    new: NewArgs,
    /// Its shard id. The default is one above the highest so far
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    shard: Option<i16>,
    #[command(flatten)]
    manager: ManagerArgs,
}

#[derive(clap::Args)]
pub struct ShardArgs {
    /// The tenant's shard id
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    pub shard: i16,
    #[command(flatten)]
    pub manager: ManagerArgs,
}

#[derive(clap::Args)]
pub struct RegisterArgs {
    /// The name to find it by
    #[arg(long)]
    name: String,
    #[command(flatten)]
    tenant: ShardArgs,
}

#[derive(clap::Args)]
pub struct DeleteArgs {
    /// The tenant's name
    #[arg(long, value_name = "NAME")]
    confirm: String,
    #[command(flatten)]
    tenant: ShardArgs,
}

pub fn create(args: CreateArgs) -> Result<()> {
    let manager = args.new.sized(args.manager.manager()?);
    block_on(async { print(&manager.create(args.new.tenant(args.shard)).await?) })
}

pub fn register(RegisterArgs { name, tenant }: RegisterArgs) -> Result<()> {
    let manager = tenant.manager.manager()?;
    block_on(async { print(&manager.register(tenant.shard, &name).await?) })
}

pub fn suspend(args: ShardArgs) -> Result<()> {
    let manager = args.manager.manager_without_scripts()?;
    block_on(async { print(&manager.suspend(args.shard).await?) })
}

pub fn resume(args: ShardArgs) -> Result<()> {
    let manager = args.manager.manager_without_scripts()?;
    block_on(async { print(&manager.resume(args.shard).await?) })
}

pub fn delete(DeleteArgs { confirm, tenant }: DeleteArgs) -> Result<()> {
    let manager = tenant.manager.manager_without_scripts()?;
    block_on(async { Ok(manager.delete(tenant.shard, &confirm).await?) })?;
    Ok(writeln!(io::stdout(), "shard {} is deleted", tenant.shard)?)
}
