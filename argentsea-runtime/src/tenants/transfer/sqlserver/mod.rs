//! SQL Server: `BACKUP` and `RESTORE`, through a folder that the servers and the operator share.

mod backup;
mod contents;
mod export;
mod folder;
mod relocation;
mod server;
mod users;

pub(super) use export::{export, import};
pub(super) use relocation::Move;
pub(super) use server::Server;
