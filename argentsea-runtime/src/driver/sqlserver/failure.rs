//! What SQL Server's errors mean.

mod message;

use tiberius::error::{Error as DriverError, TokenError};

use super::rpc;
use crate::base::error::Limit;
use crate::base::error::{Error, ErrorKind, Reach};
use crate::driver::{Request, drift};
use crate::mapping::Signature;
use message::{in_request, in_script};

const CONFLICT: u32 = 51000;

/// The number alone would not do: any procedure may throw it, and this error means success.
const ALREADY_APPLIED: (u32, &str) = (51001, "this write has already committed");

const DUPLICATE: (u32, &str) = (51004, "an earlier unit of work has this receipt");

/// The server is there, but the transaction lost to another, met a lock, lost its snapshot, or had
/// its procedure altered under it.
const CONTENDED: &[u32] = &[
    1204, 1205, 1222, 2801, 3957, 3960, 3966, 41301, 41302, 41305, 41325, 41839,
];

const SNAPSHOT_IS_OFF: u32 = 3952;

/// The connection, the database or the server is failing, overloaded or moving.
const UNAVAILABLE: &[u32] = &[
    20, 64, 233, 615, 922, 926, 976, 978, 983, 4060, 4221, 6005, 10053, 10054, 10060, 10928, 10929,
    10936, 17809, 18401, 40020, 40143, 40166, 40197, 40501, 40540, 40613, 41823, 41840, 42108,
    42109, 49918, 49919, 49920,
];

/// A NULL, a foreign key or check, a unique index, a unique constraint, and a child's key that a
/// generated write is sent twice.
const VIOLATIONS: &[u32] = &[515, 547, 2601, 2627, 51023];

/// From this severity, the server ends the session.
const FATAL: u8 = 20;

/// The routine or table type that the message names is missing, or takes other parameters.
const NOT_AS_SCRIPTED: &[u32] = &[201, 208, 313, 2715, 2812, 4121, 8144, 8145];

/// The routine committed or rolled back a transaction that was not its own.
const UNBALANCED: &[u32] = &[266, 3902, 3903];

/// The limit on connections that each refusal of a login means.
const FULL: &[(u32, Limit)] = &[
    (10928, Limit::Database),
    (10936, Limit::Server),
    (17809, Limit::Server),
];

/// The driver's error is the source unless it may quote a value that our message does not.
fn with_source(ours: Error, theirs: DriverError) -> Error {
    let summary = match &theirs {
        DriverError::Server(report) if !ours.cause().contains(report.message()) => Some(format!(
            "server error {} (text withheld, as it may quote a value)",
            report.code()
        )),
        _ => None,
    };
    ours.with_driver_error(theirs, summary)
}

/// For an error while connecting.
pub(super) fn of_connecting(error: DriverError) -> Error {
    with_source(judge_connecting(&error), error)
}

fn judge_connecting(error: &DriverError) -> Error {
    match error {
        DriverError::Server(refusal) => {
            let full = FULL.iter().find(|(number, _)| *number == refusal.code());
            of_refusal(refusal, refusal.message()).with_full(full.map(|(_, limit)| *limit))
        }
        DriverError::Tls(cause) => {
            Error::new(ErrorKind::Config, format_args!("TLS failed: {cause}"))
        }
        _ => of_transport(error),
    }
}

/// For an error in a script, or in a question about the database itself.
pub(super) fn of_script(error: DriverError) -> Error {
    with_source(judge_script(&error), error)
}

fn judge_script(error: &DriverError) -> Error {
    match error {
        DriverError::Server(refusal) => {
            of_refusal(refusal, &in_script(refusal.code(), refusal.message()))
        }
        _ => of_transport(error),
    }
}

/// For an error in SQL of our own, such as a `COMMIT`.
pub(super) fn of_command(error: DriverError) -> Error {
    with_source(judge_command(&error), error)
}

fn judge_command(error: &DriverError) -> Error {
    match error {
        DriverError::Server(refusal) => match of_server(refusal) {
            error if error.is_unavailable() => error.with_reach(Reach::Unknown),
            error => error.with_reach(Reach::Undone),
        },
        _ => of_transport(error).with_reach(Reach::Unknown),
    }
}

/// For an error after `request` was handed to the driver.
pub(super) fn of_request(error: DriverError, request: Request<'_>) -> Error {
    with_source(judge_request(&error, request), error)
}

fn judge_request(error: &DriverError, request: Request<'_>) -> Error {
    let DriverError::Server(refusal) = error else {
        return of_transport(error).with_reach(Reach::Unknown);
    };
    let (number, message) = (refusal.code(), refusal.message());
    let step = request.step.plan.signature;
    let mut called = request
        .prelude
        .iter()
        .map(|prelude| prelude.step().plan.signature)
        .chain([step]);
    if NOT_AS_SCRIPTED.contains(&number)
        && let Some(signature) = called.find(|signature| names(message, signature))
        // In a routine's body, 208 is a missing table.
        && (number != 208 || refusal.procedure().is_empty())
    {
        let error = drift(signature, message).with_code(&number.to_string(), None);
        return error.with_reach(Reach::Undone);
    }
    if request.atomic && (number, message) == ALREADY_APPLIED {
        let error = Error::new(ErrorKind::Server, message).with_already_applied(true);
        return error
            .with_code(&number.to_string(), None)
            .with_reach(Reach::Undone);
    }

    // Outside a transaction, a procedure keeps what it did before an error, and often carries on.
    let error = of_server(refusal);
    let is_undone = (rpc::is_atomic(request) || step.read_only || number == CONFLICT)
        && !error.is_unavailable()
        && !UNBALANCED.contains(&number);
    error.with_reach(if is_undone {
        Reach::Undone
    } else {
        Reach::Unknown
    })
}

/// Whether the message has the name of the routine, or of one of its table types, as a word.
fn names(message: &str, signature: &Signature) -> bool {
    let is_break = |letter: char| !letter.is_alphanumeric() && letter != '_';
    let types = signature.params.iter().map(|slot| slot.type_name);
    let own_names = types.chain([signature.name]);
    own_names
        .filter_map(|name| name.rsplit(is_break).find(|word| !word.is_empty()))
        .any(|name| {
            message
                .split(is_break)
                .any(|word| word.eq_ignore_ascii_case(name))
        })
}

fn of_server(refusal: &TokenError) -> Error {
    let (number, message) = (refusal.code(), refusal.message());
    match UNAVAILABLE.contains(&number) || CONTENDED.contains(&number) || refusal.class() >= FATAL {
        true => of_refusal(refusal, message),
        false if number == SNAPSHOT_IS_OFF => of_refusal(
            refusal,
            "`Isolation::Snapshot` needs `ALTER DATABASE CURRENT SET ALLOW_SNAPSHOT_ISOLATION ON`; \
             run that in a script with the line `-- argentsea: no-transaction`",
        ),
        false => of_refusal(refusal, &in_request(number, message)),
    }
}

fn of_refusal(refusal: &TokenError, message: &str) -> Error {
    let number = refusal.code();
    let kind = match number {
        CONFLICT => ErrorKind::Conflict,
        _ if (number, message) == DUPLICATE => ErrorKind::Duplicate,
        SNAPSHOT_IS_OFF => ErrorKind::Config,
        _ if VIOLATIONS.contains(&number) => ErrorKind::Constraint,
        _ if UNAVAILABLE.contains(&number) || refusal.class() >= FATAL => ErrorKind::Unavailable,
        _ => ErrorKind::Server,
    };
    Error::new(kind, message)
        .with_code(&number.to_string(), None)
        .with_transient(kind == ErrorKind::Unavailable || CONTENDED.contains(&number))
}

fn of_transport(error: &DriverError) -> Error {
    match error {
        DriverError::Io { message, .. } => {
            Error::new(ErrorKind::Unavailable, message).with_transient(true)
        }
        _ => Error::new(ErrorKind::Server, error),
    }
}

#[cfg(test)]
#[test]
fn the_shipped_claim_throws_what_is_expected_of_it() {
    let (number, message) = ALREADY_APPLIED;
    for script in [
        argentsea_sql::SQLSERVER_COMMON,
        argentsea_sql::SQLSERVER_TENANT,
    ] {
        assert!(script.contains(&format!("THROW {number}, N'{message}', 1;")));
    }
}
