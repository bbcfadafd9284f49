use std::fmt;

/// A test server could not be started, or it refused a script. The message quotes the server.
#[derive(Clone)]
pub struct ServerError(pub(super) String);

impl fmt::Display for ServerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

// Tests see this form, through `unwrap` and `?`, so the server's lines stay unescaped.
impl fmt::Debug for ServerError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for ServerError {}

pub(super) trait Context<T> {
    /// Says what could not be done, as in "cannot {action}".
    fn cannot(self, action: impl fmt::Display) -> Result<T, ServerError>;
}

impl<T, E: fmt::Display> Context<T> for Result<T, E> {
    fn cannot(self, action: impl fmt::Display) -> Result<T, ServerError> {
        self.map_err(|cause| ServerError(format!("cannot {action}: {cause}")))
    }
}
