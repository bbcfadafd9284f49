//! The kinds of error.

/// What an [`Error`](crate::Error) is about, from [`Error::kind`](crate::Error::kind).
///
/// Each variant names the HTTP status that suits it. Whatever the kind, the operation
/// [may have committed](crate::Error::may_have_committed).
///
/// ```
/// use argentsea::{Error, ErrorKind};
///
/// fn status(error: &Error) -> u16 {
///     match error.kind() {
///         ErrorKind::InvalidKey | ErrorKind::InvalidValue => 400,
///         ErrorKind::UnknownTenant => 404,
///         ErrorKind::Conflict | ErrorKind::Constraint => 409,
///         _ if error.is_unavailable() => 503,
///         _ => 500,
///     }
/// }
/// assert_eq!(status(&Error::conflict("stale")), 409);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ErrorKind {
    /// 400: a key is malformed, or is not the one that the state carries.
    InvalidKey,
    /// 400: a value cannot be stored as it is, and was not sent.
    InvalidValue,
    /// 404: the shard set has no such shard, or no longer has it.
    UnknownTenant,
    /// 403: an operator has suspended the tenant.
    Suspended,
    /// 409: the record has changed since it was read. Nothing was written.
    Conflict,
    /// An earlier unit of work has committed with this receipt. Nothing was written: answer with
    /// that receipt's reply.
    Duplicate,
    /// 409: a unique, foreign key, check or not-null constraint was violated.
    Constraint,
    /// 503: the server cannot be reached, did not answer in time, or cannot take work now.
    Unavailable,
    /// 503: this process has more calls for the endpoint than it can serve.
    Overloaded,
    /// 503: the endpoint has been unavailable, and was not tried.
    BreakerOpen,
    /// 500: a write's answer was lost, and the record has changed since. Only a read can tell
    /// whether the write took effect.
    Unconfirmed,
    /// 500: the configuration is wrong, or lacks what was asked for.
    Config,
    /// 500: the API was used in a way that cannot work.
    Usage,
    /// 500: the database is not what its scripts say.
    Drift,
    /// 500: this build cannot read what is stored.
    Unreadable,
    /// 500: the server refused for another reason, such as an error that your routine raised. See
    /// [`code`](crate::Error::code).
    Server,
    /// The application's own, from [`Error::other`](crate::Error::other).
    Other,
}
