//! PostgreSQL. `pg_dump` and `pg_restore` carry the definitions and rows. Owners, privileges and
//! the database's own properties are carried here, since roles differ between servers and tenants.

mod access;
mod blueprint;
mod changes;
mod database;
mod decoding;
mod dump;
mod export;
mod follower;
mod programs;
mod relocation;
mod roles;
mod server;
mod sql;
mod tables;

pub(super) use export::{export, import};
pub(crate) use relocation::Move;
pub(crate) use server::Server;
