//! The `argentsea` command. Each subcommand has a file of its own.
//!
//! This library serves the command and its tests, and makes no promise of stability.

mod check;
mod cli;
mod connect;
mod describe;
mod diagram;
mod dialect_arg;
mod error;
mod fleet;
mod generate;
mod generator;
mod inspect;
mod jobs;
mod journal;
mod migrate;
mod scaffold;
mod tenant;
mod verify;

pub use crate::cli::run;
pub use crate::generator::{Description, Flag, Loss, Plan, Request};
