//! A scripted stand-in for SQL Server on loopback. It speaks TDS 7.4 and runs no SQL: it records
//! what a client sends, and answers with whatever the test says.
//!
//! Bytes that it cannot decode panic the connection's thread, which the client sees as a hang-up.

mod browser;
mod data;
mod login;
mod reply;
mod request;
mod server;
mod wire;

pub use browser::Browser;
pub use data::{Data, Type};
pub use login::{Encryption, Login};
pub use reply::Reply;
pub use request::{Param, Request, Table};
pub use server::{Builder, Server};
