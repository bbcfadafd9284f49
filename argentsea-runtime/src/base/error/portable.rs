//! An error on its way to another process, which may run another release.

use std::error::Error as _;
use std::sync::Arc;
use std::{fmt, iter};

use serde::{Deserialize, Serialize};

use super::{Error, ErrorKind, Reach};

const MAX_SOURCES: usize = 16;
const MAX_TEXT_BYTES: usize = 16 * 1024;

/// Any other kind, such as one of a later release, arrives as `Other`.
const KINDS: &[(ErrorKind, &str)] = &[
    (ErrorKind::InvalidKey, "invalid-key"),
    (ErrorKind::InvalidValue, "invalid-value"),
    (ErrorKind::UnknownTenant, "unknown-tenant"),
    (ErrorKind::Suspended, "suspended"),
    (ErrorKind::Conflict, "conflict"),
    (ErrorKind::Duplicate, "duplicate"),
    (ErrorKind::Constraint, "constraint"),
    (ErrorKind::Unavailable, "unavailable"),
    (ErrorKind::Overloaded, "overloaded"),
    (ErrorKind::BreakerOpen, "breaker-open"),
    (ErrorKind::Unconfirmed, "unconfirmed"),
    (ErrorKind::Config, "config"),
    (ErrorKind::Usage, "usage"),
    (ErrorKind::Drift, "drift"),
    (ErrorKind::Unreadable, "unreadable"),
    (ErrorKind::Server, "server"),
];

/// All of an [`Error`] but the type of an application's own.
#[derive(Default, Deserialize, Serialize)]
#[serde(default)]
pub struct PortableError {
    kind: String,
    may_have_committed: bool,
    transient: bool,
    message: String,
    code: Option<Box<str>>,
    constraint: Option<Box<str>>,
    fields: Vec<String>,
    context: Option<String>,
    sources: Vec<String>,
}

impl From<Error> for PortableError {
    fn from(error: Error) -> Self {
        let sources = iter::successors(error.source(), |&source| source.source());
        let sources = sources.take(MAX_SOURCES).map(clipped).collect();
        let kind = KINDS.iter().find(|(kind, _)| *kind == error.kind());
        Self {
            kind: kind.map_or("other", |(_, name)| name).to_owned(),
            may_have_committed: error.may_have_committed(),
            transient: error.is_transient(),
            message: clipped(error.cause()),
            code: error.code().map(Into::into),
            constraint: error.constraint().map(Into::into),
            fields: error.fields().to_vec(),
            context: error.context().map(clipped),
            sources,
        }
    }
}

impl From<PortableError> for Error {
    fn from(error: PortableError) -> Self {
        let kind = KINDS.iter().find(|(_, name)| *name == error.kind);
        let sources = error.sources.into_iter().take(MAX_SOURCES).rev();
        let source = sources.fold(None, |source, text| Some(Box::new(Cause { text, source })));
        let reach = match error.may_have_committed {
            true => Reach::Unknown,
            false => Reach::Undone,
        };
        let text = error.message;
        let mut this = Self::new(kind.map_or(ErrorKind::Other, |(kind, _)| *kind), &text)
            .with_reach(reach)
            .with_transient(error.transient)
            .with_application_error(Arc::new(Cause { text, source }));
        if let Some(code) = error.code {
            this = this.with_code(&code, error.constraint.as_deref());
        }
        if let Some(name) = &error.constraint {
            let message = this.cause().to_owned();
            this = this.with_violation(message, name, error.fields);
        }
        error.context.into_iter().fold(this, Self::with_context)
    }
}

fn clipped(text: impl ToString) -> String {
    let mut text = text.to_string();
    text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    text
}

#[derive(Debug)]
struct Cause {
    text: String,
    source: Option<Box<Cause>>,
}

impl fmt::Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl std::error::Error for Cause {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.source.as_deref().map(|source| source as _)
    }
}
