//! What a [`Migrator`](super::Migrator) does to each database.

use std::sync::Arc;
use std::time::Duration;

use secrecy::SecretString;

use super::recode::Recoder;
use super::scripts::Scripts;
use super::wait::OnWait;
use crate::config::{EndpointSettings, PasswordSource};

#[derive(Clone)]
pub(super) struct Options {
    pub scripts: Scripts,
    pub exceptions: Exceptions,
    pub admin: Option<Account>,
    pub reporter: Option<Account>,
    pub accept_drift: bool,
    pub create: bool,
    pub azure_size: Option<AzureSize>,
    pub dry_run: bool,
    pub logins: bool,
    pub reassign: bool,
    /// Columns as `schema.table.column`, each with whether it holds a shard's id.
    pub shard_columns: Vec<(String, bool)>,
    pub codecs: Vec<Recoder>,
    pub lock_timeout: Duration,
    pub retries: u32,
    pub on_wait: Arc<OnWait>,
}

/// The flags that override the usual plan.
#[derive(Clone, Debug, Default)]
pub(super) struct Exceptions {
    pub adopt: bool,
    pub adopt_through: Vec<String>,
    pub accepted_edits: Vec<String>,
    pub out_of_order: bool,
}

/// What a new database on Azure SQL is billed as.
#[derive(Clone)]
pub(super) enum AzureSize {
    ElasticPool(String),
    ServiceObjective(String),
}

#[derive(Clone)]
pub(super) struct Account {
    pub user: String,
    pub password: Option<SecretString>,
}

impl Options {
    pub fn new(scripts: Scripts) -> Self {
        Self {
            scripts,
            exceptions: Exceptions::default(),
            admin: None,
            reporter: None,
            accept_drift: false,
            create: false,
            azure_size: None,
            dry_run: false,
            logins: false,
            reassign: false,
            shard_columns: Vec::new(),
            codecs: Vec::new(),
            lock_timeout: Duration::from_secs(2),
            retries: 10,
            on_wait: Arc::new(|wait| tracing::warn!("{wait}")),
        }
    }

    /// The endpoint, with the login that does the work.
    pub fn as_admin(&self, endpoint: &EndpointSettings) -> EndpointSettings {
        let mut settings = endpoint.clone();
        if let Some(admin) = &self.admin {
            settings.user.clone_from(&admin.user);
            settings.password = match (&admin.password, settings.password) {
                (Some(password), _) => PasswordSource::Fixed(password.clone()),
                // These answer for whichever login asks.
                (None, source @ (PasswordSource::Passfile(_) | PasswordSource::Callback(_))) => {
                    source
                }
                (None, _) => PasswordSource::None,
            };
        }
        settings
    }
}

impl Account {
    pub fn new(user: &str, password: Option<&str>) -> Self {
        Self {
            user: user.to_owned(),
            password: password.map(SecretString::from),
        }
    }
}
