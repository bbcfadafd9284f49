//! `argentsea tenant`.

mod lifecycle;
mod list;
mod manager;
mod transfer;

use crate::error::Result;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Make a tenant's database, migrate it and register it
    Create(lifecycle::CreateArgs),
    /// Take a shard that the configuration lists into the registry
    Register(lifecycle::RegisterArgs),
    /// Show each tenant's status, server, size and pending scripts
    List(list::Args),
    /// Refuse a tenant's calls, and hold its jobs and reminders
    Suspend(lifecycle::ShardArgs),
    /// End a suspension, or start the jobs and reminders of a copy or an import
    Resume(lifecycle::ShardArgs),
    /// Move a tenant to another server while it is in use
    Move(transfer::MoveArgs),
    /// Make a new tenant with another's data, and hold its jobs and reminders
    Copy(transfer::CopyArgs),
    /// Write a tenant to an archive
    Export(transfer::ExportArgs),
    /// Make a new tenant from an archive, and hold its jobs and reminders
    Import(transfer::ImportArgs),
    /// Drop a tenant's database, its old copies and its logins
    Delete(lifecycle::DeleteArgs),
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Create(args) => lifecycle::create(args),
        Command::Register(args) => lifecycle::register(args),
        Command::List(args) => list::run(args),
        Command::Suspend(args) => lifecycle::suspend(args),
        Command::Resume(args) => lifecycle::resume(args),
        Command::Move(args) => transfer::move_to(args),
        Command::Copy(args) => transfer::copy(args),
        Command::Export(args) => transfer::export(args),
        Command::Import(args) => transfer::import(args),
        Command::Delete(args) => lifecycle::delete(args),
    }
}
