//! The drivers behind one private interface. A driver runs one [`Request`] on one connection, once.
//!
//! What each driver must do:
//!
//! - Bind every step before sending anything, with [`Step::bind`]. Sizes are already enforced
//!   there; the driver refuses what only it can know will not arrive whole.
//! - Compare the description of each result set that the plan reads with the signature, and
//!   report a difference with [`drift`](response::drift). Columns after the expected ones are no drift.
//! - Give each row to the [`Receiver`] under its index in `Signature::sets`; output values are one
//!   row of the last set. Sets that the signature does not list are discarded.
//! - Give every error its [`Reach`](crate::base::error::Reach), its kind and whether it is transient.
//!   Retries rest on those.
//! - Rely on no session state, and say it is reusable only when nothing is left running or open,
//!   and nothing that a call [may have left](crate::mapping::Signature::changes_session) is still in the session.
//!   Its future may be dropped at any await.

mod bulk;
#[cfg(feature = "storage")]
mod compared;
#[cfg(feature = "storage")]
mod compared_load;
mod connection;
mod hosts;
mod identity;
#[cfg(all(feature = "migrate", feature = "postgres"))]
pub(crate) mod installed;
mod isolation;
pub(crate) mod occupancy;
#[cfg(feature = "storage")]
mod pipelining;
#[cfg(feature = "postgres")]
mod postgres;
mod request;
mod response;
mod rows;
mod server_info;
#[cfg(feature = "sqlserver")]
mod sqlserver;
#[cfg(any(feature = "sqlserver", all(feature = "postgres", feature = "tls")))]
mod tls;

pub(crate) use bulk::BulkLoad;
pub(crate) use connection::Connection;
pub use isolation::Isolation;
#[cfg(feature = "postgres")]
pub use postgres::PostgresError;
#[cfg(any(feature = "storage", feature = "postgres"))]
pub(crate) use request::Others;
pub(crate) use request::{Prelude, Request, Step};
pub(crate) use response::Origin;
use response::{RowSink, drift};
pub(crate) use rows::{Buffered, Receiver, Row, Sets, read_error};
#[cfg(feature = "storage")]
pub(crate) use {compared::compared_change, compared::compared_load, compared_load::ComparedLoad};
#[cfg(feature = "migrate")]
pub(crate) use {identity::Identity, response::TextRows};
