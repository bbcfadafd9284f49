//! An error, with what can be asked about it.

use std::fmt;
use std::sync::Arc;

use super::kind::ErrorKind;

type Shared = Arc<dyn std::error::Error + Send + Sync>;

/// Something went wrong. The message names the cause; the methods say what can be done about it.
///
/// It holds no password and no field's value: a server's message that may quote one is replaced.
/// What your own routines raise is passed on as it is.
///
/// Its [`source`](std::error::Error::source) is the driver's error, if a driver gave one. Loggers
/// print sources, so one that may quote a value is replaced by a summary, and is reached only
/// through [`downcast_ref`](Self::downcast_ref).
#[derive(Clone)]
pub struct Error(Box<Inner>);

#[derive(Clone)]
struct Inner {
    kind: ErrorKind,
    reach: Reach,
    transient: bool,
    message: String,
    code: Option<Box<str>>,
    constraint: Option<Box<str>>,
    fields: Vec<String>,
    /// The limit on connections that refused a login.
    full: Option<Limit>,
    /// What was being done, and where.
    context: Option<String>,
    /// Whether a retry met its own commit. Storage turns this into success.
    is_already_applied: bool,
    /// Whether it repeats a fenced journal's failure, which no retry can get past.
    #[cfg_attr(not(feature = "storage"), allow(dead_code))]
    is_repeated: bool,
    /// Which statement of a sequence failed.
    #[cfg_attr(not(feature = "storage"), allow(dead_code))]
    step: Option<usize>,
    /// The name and the key of the record that conflicted.
    record: Option<(&'static str, String)>,
    origin: Origin,
}

/// The error that this one was made from.
#[derive(Clone)]
enum Origin {
    None,
    /// Its message is this one's, so the chain of sources goes on with its source.
    Application(Shared),
    #[cfg_attr(
        not(any(feature = "postgres", feature = "sqlserver")),
        allow(dead_code, reason = "only drivers use it")
    )]
    Driver {
        error: Shared,
        source: Shared,
    },
}

/// What a server limits the connections of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Limit {
    Database,
    Login,
    Server,
}

/// How far a failed request got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reach {
    /// It was never sent.
    Unsent,
    /// It may have arrived, and certainly changed nothing.
    Undone,
    /// It may have committed.
    Unknown,
}

impl Error {
    /// What it is about.
    pub fn kind(&self) -> ErrorKind {
        match self.0.kind {
            ErrorKind::Conflict if self.may_have_committed() => ErrorKind::Unconfirmed,
            kind => kind,
        }
    }

    /// Whether a write or clear was refused because the record had changed since it was read.
    ///
    /// It then certainly changed nothing. Reload the state, or deactivate the grain.
    pub fn is_conflict(&self) -> bool {
        self.kind() == ErrorKind::Conflict
    }

    /// The record that conflicted: its struct's name and its key's text, or `journal` and its id.
    /// A key may be private, so a state's is not in the message.
    pub fn record(&self) -> Option<(&str, &str)> {
        let (name, key) = self.0.record.as_ref()?;
        Some((name, key))
    }

    /// Whether a unit of work was refused because its receipt exists. It then certainly changed nothing.
    pub fn is_duplicate(&self) -> bool {
        self.0.kind == ErrorKind::Duplicate
    }

    /// Whether the operation may have taken effect despite the error. Only a read can tell.
    pub fn may_have_committed(&self) -> bool {
        self.0.reach == Reach::Unknown
    }

    /// Whether the server could not be reached, did not answer in time, or could not take work.
    /// That includes [overload](Self::is_overloaded) and an [open breaker](Self::is_breaker_open).
    pub fn is_unavailable(&self) -> bool {
        self.0.kind == ErrorKind::Unavailable || self.is_overloaded() || self.is_breaker_open()
    }

    /// Whether the endpoint's queue was full, or the call spent its time waiting in it.
    pub fn is_overloaded(&self) -> bool {
        self.0.kind == ErrorKind::Overloaded
    }

    /// Whether the endpoint's circuit breaker refused the call.
    pub fn is_breaker_open(&self) -> bool {
        self.0.kind == ErrorKind::BreakerOpen
    }

    /// Whether it is of a kind that calls are retried for, such as a deadlock or a lost connection.
    pub fn is_transient(&self) -> bool {
        self.0.transient
    }

    /// The server's code: a SQLSTATE such as `23505`, or SQL Server's number such as `2627`.
    pub fn code(&self) -> Option<&str> {
        self.0.code.as_deref()
    }

    /// The name of the violated constraint, if it is a state's `unique`, `check` or `references`, or
    /// the server gives it apart from the message.
    pub fn constraint(&self) -> Option<&str> {
        self.0.constraint.as_deref()
    }

    /// The paths of the Rust fields of a violated `unique`, `check` or `references`, such as
    /// `lines.sku`. For a clear, they are those of the record that refers to it.
    pub fn fields(&self) -> &[String] {
        &self.0.fields
    }

    /// Wraps an error or a message of the application's own, for a grain's hook to return. One of
    /// this type comes back as it is.
    pub fn other(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> Self {
        let error = match error.into().downcast::<Self>() {
            Ok(ours) => return *ours,
            Err(theirs) => theirs,
        };
        Self::new(ErrorKind::Other, &error).with_application_error(error.into())
    }

    /// What was given to [`other`](Self::other), or the driver's own error, if it is an `E`. A
    /// driver's error may quote values.
    pub fn downcast_ref<E: std::error::Error + 'static>(&self) -> Option<&E> {
        match &self.0.origin {
            Origin::None => None,
            Origin::Application(error) | Origin::Driver { error, .. } => error.downcast_ref(),
        }
    }

    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Inner {
            kind,
            reach: Reach::Unsent,
            transient: false,
            message: message.to_string(),
            code: None,
            constraint: None,
            fields: Vec::new(),
            full: None,
            context: None,
            is_already_applied: false,
            is_repeated: false,
            step: None,
            record: None,
            origin: Origin::None,
        }))
    }

    /// `summary` takes its place as the source, if it may quote a value.
    #[cfg_attr(
        not(any(feature = "postgres", feature = "sqlserver")),
        allow(dead_code, reason = "only drivers use it")
    )]
    pub(crate) fn with_driver_error(
        mut self,
        error: impl std::error::Error + Send + Sync + 'static,
        summary: Option<String>,
    ) -> Self {
        let error: Shared = Arc::new(error);
        let summary = summary.map(Box::<dyn std::error::Error + Send + Sync>::from);
        let source = summary.map_or_else(|| error.clone(), Arc::from);
        self.0.origin = Origin::Driver { error, source };
        self
    }

    pub(crate) fn is_already_applied(&self) -> bool {
        self.0.is_already_applied
    }

    #[cfg_attr(
        not(any(feature = "postgres", feature = "sqlserver")),
        allow(dead_code, reason = "only drivers use it")
    )]
    pub(crate) fn with_already_applied(mut self, is_already_applied: bool) -> Self {
        self.0.is_already_applied = is_already_applied;
        self
    }

    /// The same error, made from one of the application's that has the same message.
    pub(super) fn with_application_error(mut self, error: Shared) -> Self {
        self.0.origin = Origin::Application(error);
        self
    }

    #[cfg(feature = "grain")]
    pub(super) fn context(&self) -> Option<&str> {
        self.0.context.as_deref()
    }

    #[cfg(feature = "storage")]
    pub(crate) fn is_repeated(&self) -> bool {
        self.0.is_repeated
    }

    #[cfg(feature = "journal")]
    pub(crate) fn repeated(&self) -> Self {
        let mut again = self.clone();
        again.0.is_repeated = true;
        again
    }

    #[cfg(feature = "storage")]
    pub(crate) fn step(&self) -> Option<usize> {
        self.0.step
    }

    #[cfg(any(feature = "storage", feature = "postgres"))]
    pub(crate) fn with_step(mut self, step: usize) -> Self {
        self.0.step = Some(step);
        self
    }

    /// Only a conflict keeps it.
    #[cfg(feature = "storage")]
    pub(crate) fn with_record(mut self, name: &'static str, key: String) -> Self {
        self.0.record = (self.0.kind == ErrorKind::Conflict).then_some((name, key));
        self
    }

    pub(crate) fn reach(&self) -> Reach {
        self.0.reach
    }

    /// The message without its context and code.
    pub(crate) fn cause(&self) -> &str {
        &self.0.message
    }

    pub(crate) fn full(&self) -> Option<Limit> {
        self.0.full
    }

    #[cfg_attr(
        not(any(feature = "postgres", feature = "sqlserver")),
        allow(dead_code, reason = "only drivers use it")
    )]
    pub(crate) fn with_full(mut self, limit: Option<Limit>) -> Self {
        self.0.full = limit;
        self
    }

    pub(crate) fn into_unavailable(mut self) -> Self {
        self.0.kind = ErrorKind::Unavailable;
        self.with_transient(true)
    }

    pub(crate) fn with_reach(mut self, reach: Reach) -> Self {
        self.0.reach = reach;
        self
    }

    pub(crate) fn with_transient(mut self, transient: bool) -> Self {
        self.0.transient = transient;
        self
    }

    pub(crate) fn with_code(mut self, code: &str, constraint: Option<&str>) -> Self {
        self.0.code = Some(code.into());
        self.0.constraint = constraint.map(Into::into);
        self
    }

    #[cfg(feature = "storage")]
    pub(crate) fn with_violation(
        mut self,
        message: String,
        name: &str,
        fields: Vec<String>,
    ) -> Self {
        (self.0.message, self.0.constraint, self.0.fields) = (message, Some(name.into()), fields);
        self
    }

    pub(crate) fn with_context(mut self, context: impl fmt::Display) -> Self {
        self.0.context = Some(context.to_string());
        self
    }

    /// Puts a wider context before the present one.
    pub(crate) fn within(mut self, outer: impl fmt::Display) -> Self {
        match self.0.context.take() {
            Some(inner) => self.with_context(format_args!("{outer}: {inner}")),
            None => self.with_context(outer),
        }
    }
}

/// For your own [`JournalStorage`](crate::JournalStorage) and [`JournalState`](crate::JournalState).
impl Error {
    /// A change that was refused, with no effect, because another came first.
    pub fn conflict(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Conflict, message)
    }

    /// Storage that failed or did not answer.
    pub fn unavailable(message: impl fmt::Display, may_have_committed: bool) -> Self {
        Self::new(ErrorKind::Unavailable, message).with_reach(match may_have_committed {
            true => Reach::Unknown,
            false => Reach::Undone,
        })
    }

    /// Stored data that makes no sense.
    pub fn corrupt(message: impl fmt::Display) -> Self {
        Self::new(ErrorKind::Unreadable, message)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(context) = &self.0.context {
            write!(f, "{context}: ")?;
        }
        f.write_str(&self.0.message)?;
        if let Some(code) = self.code() {
            write!(f, " [{code}]")?;
        }
        if self.may_have_committed() {
            f.write_str("; the operation may have committed")?;
        }
        Ok(())
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Error({:?}, {self})", self.kind())
    }
}

impl std::error::Error for Error {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        match &self.0.origin {
            Origin::None => None,
            Origin::Application(error) => error.source(),
            Origin::Driver { source, .. } => Some(&**source),
        }
    }
}

#[test]
fn wrapping_our_own_error_keeps_what_it_says() {
    assert!(Error::other(Error::unavailable("lost", true)).may_have_committed());
    assert!(Error::other(Error::conflict("stale")).is_conflict());
}
