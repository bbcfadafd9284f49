//! The texts that the shipped tables accept, in every database and in memory.

use crate::base::error::{Error, ErrorKind};

/// The longest cluster or service id, in bytes.
#[cfg(feature = "cluster")]
pub(crate) const MAX_ID_BYTES: usize = 150;

/// The longest name or label, in bytes.
pub(crate) const MAX_NAME_BYTES: usize = 255;

/// Refuses text that a database would cut short or reject. `what` starts the message.
pub(crate) fn check_text(what: &str, text: &str, max_bytes: usize) -> Result<(), Error> {
    let problem = match text.len() {
        len if len > max_bytes => format!("has {len} bytes, and the limit is {max_bytes}"),
        _ if text.contains('\0') => "must not hold a NUL character".to_owned(),
        _ => return Ok(()),
    };
    Err(Error::new(
        ErrorKind::InvalidValue,
        format_args!("{what} {problem}"),
    ))
}
