//! A tenant's place on one server.

use crate::config::EndpointSettings;

#[derive(Clone)]
pub(crate) struct Site {
    /// The write endpoint, with the login that does the work.
    pub admin: EndpointSettings,
    pub write: EndpointSettings,
    pub read: EndpointSettings,
    /// Those of its logins that no other tenant has.
    pub own_logins: Vec<String>,
}

/// What a server has under a database's name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum State {
    Missing,
    Open,
    /// No session can enter it or, on SQL Server, write to it.
    Closed,
}

impl Site {
    pub fn database(&self) -> &str {
        &self.admin.database
    }
}
