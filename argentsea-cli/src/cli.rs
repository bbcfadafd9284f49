//! Reads the command line, and runs its subcommand.

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::{check, diagram, generate, inspect, jobs, journal, migrate, scaffold, tenant, verify};

/// Works on the SQL scripts of an ArgentSea application.
#[derive(Parser)]
#[command(name = "argentsea", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Check the crate's SQL as the build does, without Cargo
    Check(check::Args),
    /// List the tables, views, routines and statement files that the scripts leave
    Inspect(inspect::Args),
    /// Write the structs for existing routines and statement files
    Scaffold(scaffold::Args),
    /// Append the scripts that bring tables and routines up to the crate's structs
    Generate(generate::Args),
    /// Print the scripts' tables and keys as a Mermaid diagram
    Diagram(diagram::Args),
    /// List, retry and cancel stored jobs
    #[command(subcommand)]
    Jobs(jobs::Command),
    /// Look at stored journals, without changing them
    #[command(subcommand)]
    Journal(journal::Command),
    /// Apply the shipped and the crate's scripts to the common database and every shard
    Migrate(migrate::Args),
    /// Create, suspend, move, copy, export and delete tenants
    #[command(subcommand)]
    Tenant(tenant::Command),
    /// Compare live databases with the scripts, and fail if any has drifted
    Verify(verify::Args),
}

/// Runs the command with the arguments of this process.
pub fn run() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Check(args) => check::run(args),
        Command::Inspect(args) => inspect::run(args),
        Command::Scaffold(args) => scaffold::run(args),
        Command::Generate(args) => generate::run(args),
        Command::Diagram(args) => diagram::run(args),
        Command::Jobs(command) => jobs::run(command),
        Command::Journal(command) => journal::run(command),
        Command::Migrate(args) => migrate::run(args),
        Command::Tenant(command) => tenant::run(command),
        Command::Verify(args) => verify::run(args),
    };
    let reader_left = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
    match outcome {
        Err(error) if !error.downcast_ref().is_some_and(reader_left) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}
