//! PostgreSQL, through the messages of `postgres-protocol`.
//!
//! A connection has no task of its own. It names its statements so that a pooler cannot mix them
//! up, and sends all of a request in one round trip, the first use of a statement included.

mod authenticate;
mod cancel;
mod channel;
#[cfg(feature = "storage")]
pub(super) mod compared;
mod connect;
mod copy;
mod decode;
mod description;
mod encode;
mod error;
mod failure;
#[cfg(feature = "migrate")]
mod pinning;
mod pipeline;
mod prepare;
mod reply;
mod reset;
mod row;
mod run;
mod scram;
#[cfg(feature = "migrate")]
mod script;
mod search_path;
mod session;
mod socket;
mod sql;
mod statement_cache;
#[cfg(feature = "migrate")]
mod stream;
mod text;
mod tls;
mod wire;

pub use error::PostgresError;
#[cfg(feature = "storage")]
pub(crate) use reply::Sent;
pub(crate) use row::Row;

use cancel::Canceller;
use channel::Channel;
use encode::Param;
use pipeline::Statement;
use reset::Reset;
use search_path::OwnPath;
use statement_cache::StatementCache;

pub(crate) struct Connection {
    channel: Channel,
    canceller: Canceller,
    /// Whether it is known that no pooler is in between.
    is_direct: bool,
    is_read_only: bool,
    transaction: Transaction,
    reset: Reset,
    #[cfg(feature = "migrate")]
    pinned: Option<Pinned>,
    /// Whether a call may have left something in the session.
    needs_reset: bool,
    /// The session's own search path, read when a call first depends on it.
    own_path: Option<OwnPath>,
    /// The parameters of the prelude, the step and its others. The memory of the first two is reused.
    params: Vec<Vec<Param>>,
    /// How many digits of `money` follow the point, which depends on the server's locale.
    money_scale: Option<u8>,
    /// Those of the requests whose replies have not been read.
    statements: Vec<Statement>,
    named: StatementCache,
}

/// The session that a connection is keeping behind a pooler.
#[cfg(feature = "migrate")]
#[derive(Clone, Copy)]
struct Pinned {
    pid: i32,
    /// Whether the open transaction is the placeholder, and not the caller's.
    is_placeholder: bool,
    /// Whether a statement has failed outside a transaction, which ends the session.
    has_ended: bool,
}

/// Whose transaction may be open.
#[derive(Clone, Copy, Default, PartialEq)]
enum Transaction {
    #[default]
    None,
    Request,
    Caller,
}

impl Connection {
    pub fn is_reusable(&self) -> bool {
        !self.is_read_only
            && self.transaction == Transaction::None
            && !self.needs_reset
            && self.channel.is_idle()
    }
}
