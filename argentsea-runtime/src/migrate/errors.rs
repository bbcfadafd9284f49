//! Makes refusals, and recognizes the server errors that a run can recover from.

use crate::base::error::{Error, ErrorKind};

/// A lock timeout, a deadlock or a serialization failure.
pub(super) const CONTENDED: &[&str] = &["55P03", "40P01", "40001", "1222", "1205"];

/// The codes for a database that does not exist. SQL Server's also means that it cannot be opened.
const NO_SUCH_DATABASE: &[&str] = &["3D000", "4060", "911"];

/// The error for a run that would be unsafe, and that trying again will not help.
pub(crate) fn refusal(reason: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Usage, reason)
}

/// Whether another session caused the failure. Roles belong to the whole server, so tenants that
/// run the same script race to create them, even behind `IF NOT EXISTS`.
pub(crate) fn lost_a_race(error: &Error, retries: u32) -> bool {
    match error.code().unwrap_or_default() {
        "23505" => (error.constraint()).is_some_and(|name| name.starts_with("pg_auth")),
        "42710" => retries == 0,
        code => CONTENDED.contains(&code) || error.to_string().contains("tuple concurrently"),
    }
}

pub(crate) fn may_be_missing(error: &Error) -> bool {
    match error.code() {
        // PgBouncer passes the server's message on under its own code.
        Some("08P01") => {
            error.cause().starts_with("database ") && error.cause().ends_with("does not exist")
        }
        code => code.is_some_and(|code| NO_SUCH_DATABASE.contains(&code)),
    }
}
