//! What a driver gives back.

use std::fmt;

use crate::base::error::{Error, ErrorKind};
use crate::mapping::Signature;

/// Which step of a request a row is from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Origin {
    Prelude,
    Step,
    /// One of a sequence's other steps.
    #[cfg_attr(not(feature = "postgres"), allow(dead_code))]
    Other(usize),
}

/// Where a driver puts rows of its own type. See [`Receiver`](super::Receiver).
pub(crate) trait RowSink<R>: Send {
    fn take(&mut self, origin: Origin, set: usize, row: R) -> Result<(), Error>;

    fn restart(&mut self) -> bool;
}

/// Each value as text. NULL is empty.
pub(crate) type TextRows = Vec<Vec<String>>;

#[cfg(feature = "migrate")]
/// An error in a script's step.
pub(crate) struct StepError {
    pub error: Error,
    /// How many of the step's lines come before the fault, where the server says.
    pub lines_before: u32,
}

/// The error for a routine that is not as its script says.
pub(super) fn drift(signature: &Signature, difference: impl fmt::Display) -> Error {
    let Signature {
        name, file, line, ..
    } = signature;
    Error::new(
        ErrorKind::Drift,
        format_args!(
            "`{name}` in the database has drifted from its script ({file}:{line}): {difference}"
        ),
    )
}
