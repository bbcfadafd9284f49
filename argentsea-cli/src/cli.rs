//! Reads the command line, and runs its subcommand.

use std::io;
use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::{diagram, generate, inspect, jobs, journal, migrate, verify};

/// Works on the SQL scripts of an ArgentSea application.
#[derive(Parser)]
#[command(name = "argentsea", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Replay scripts and list the routines that they leave
    Inspect(inspect::Args),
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
    /// Compare live databases with the scripts, and fail if any has drifted
    Verify(verify::Args),
}

/// Runs the command with the arguments of this process.
pub fn run() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Inspect(args) => inspect::run(args),
        Command::Generate(args) => generate::run(args),
        Command::Diagram(args) => diagram::run(args),
        Command::Jobs(command) => jobs::run(command),
        Command::Journal(command) => journal::run(command),
        Command::Migrate(args) => migrate::run(args),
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
