//! The privileges that logins need for a crate's routines and statement files.
//!
//! They are granted to each login and not to the shared roles, so that they work where those are
//! missing, and so that revoking one never undoes a script's own `GRANT`.

mod called;
mod catalog;
mod check;
mod grant;
mod postgres;
mod record;
#[cfg(feature = "postgres")]
mod restored;
mod sqlserver;
mod uses;

pub(super) use called::in_service;
pub(super) use check::check;
pub(super) use grant::{Request, update};
pub(super) use record::Calls;
#[cfg(feature = "postgres")]
pub(crate) use restored::renumber;
