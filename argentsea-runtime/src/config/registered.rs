//! Tenants that the registry lists, and their endpoints on the configured servers.

use std::path::PathBuf;

use super::password::PasswordSource;
use super::resolved::{EndpointSettings, ServerSettings, ShardSetSettings, ShardSettings};
use crate::base::error::{Error, ErrorKind};

const PLACEHOLDERS: [&str; 2] = ["{database}", "{shard}"];

/// A row of the registry.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TenantRecord {
    pub shard: i16,
    pub name: String,
    pub server: String,
    pub database: String,
    pub stage: Stage,
    /// Whether its jobs and reminders wait.
    pub is_held: bool,
    /// Whether its calls wait for a move to switch.
    pub is_paused: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Stage {
    Creating,
    Active,
    Suspended,
    Deleting,
    Deleted,
}

impl Stage {
    /// As it is stored.
    pub fn word(self) -> &'static str {
        match self {
            Self::Creating => "creating",
            Self::Active => "active",
            Self::Suspended => "suspended",
            Self::Deleting => "deleting",
            Self::Deleted => "deleted",
        }
    }

    /// A later release's word counts as suspended, so that nothing is written by mistake.
    pub fn of_word(word: &str) -> Self {
        let known = [Self::Creating, Self::Active, Self::Deleting, Self::Deleted];
        (known.into_iter().find(|it| it.word() == word)).unwrap_or(Self::Suspended)
    }
}

impl TenantRecord {
    /// Whether it is whole, and not being deleted.
    pub fn exists(&self) -> bool {
        matches!(self.stage, Stage::Active | Stage::Suspended)
    }

    /// Fails unless the tenant takes calls.
    pub fn check_serving(&self, set: &str) -> Result<(), Error> {
        match self.stage {
            Stage::Active => Ok(()),
            Stage::Suspended => Err(Error::new(
                ErrorKind::Suspended,
                format_args!("shard {} is suspended", self.shard),
            )),
            Stage::Creating | Stage::Deleting | Stage::Deleted => {
                Err(unknown_shard(set, self.shard))
            }
        }
    }

    /// Whether its jobs and reminders run.
    #[cfg(feature = "cluster")]
    pub fn is_running(&self) -> bool {
        self.stage == Stage::Active && !self.is_held
    }
}

pub(crate) fn unknown_shard(set: &str, id: i16) -> Error {
    let message = format_args!("the shard set `{set}` has no shard {id}");
    Error::new(ErrorKind::UnknownTenant, message)
}

impl ShardSetSettings {
    pub fn has_registry(&self) -> bool {
        !self.servers.is_empty()
    }

    pub fn listed(&self, id: i16) -> Option<&ShardSettings> {
        let place = self.shards.binary_search_by_key(&id, |shard| shard.id);
        self.shards.get(place.ok()?)
    }

    pub fn server(&self, key: &str) -> Result<&ServerSettings, Error> {
        (self.servers.iter().find(|server| server.key == key)).ok_or_else(|| {
            let known = Vec::from_iter(self.servers.iter().map(|it| format!("`{}`", it.key)));
            let (set, known) = (&self.name, known.join(", "));
            let message = format_args!("the shard set `{set}` has no server `{key}`, only {known}");
            Error::new(ErrorKind::Config, message)
        })
    }

    pub fn endpoints_of(&self, tenant: &TenantRecord) -> Result<ShardSettings, Error> {
        Ok((self.server(&tenant.server)?).of_tenant(tenant.shard, &tenant.database))
    }
}

impl ServerSettings {
    pub fn of_tenant(&self, id: i16, database: &str) -> ShardSettings {
        ShardSettings {
            id,
            read: of_tenant(&self.read, id, database),
            write: of_tenant(&self.write, id, database),
        }
    }

    /// The logins that this tenant shares with no other.
    #[cfg(feature = "migrate")]
    pub fn own_logins(&self, id: i16, database: &str) -> Vec<String> {
        let users = [&self.write.user, &self.read.user].into_iter();
        let own = users.filter(|user| has_placeholder(user));
        let mut own = Vec::from_iter(own.map(|user| fill(user, id, database)));
        own.dedup();
        own
    }
}

fn of_tenant(server: &EndpointSettings, id: i16, database: &str) -> EndpointSettings {
    let password = match &server.password {
        PasswordSource::File(path)
            if let Some(path) = path.to_str().filter(|it| has_placeholder(it)) =>
        {
            PasswordSource::File(PathBuf::from(fill(path, id, database)))
        }
        // With one password for all, each tenant's credentials would open the others' logins.
        secret @ (PasswordSource::Fixed(_) | PasswordSource::File(_))
            if has_placeholder(&server.user) =>
        {
            PasswordSource::Derived(Box::new(secret.clone()))
        }
        other => other.clone(),
    };
    EndpointSettings {
        database: database.to_owned(),
        user: fill(&server.user, id, database),
        password,
        ..server.clone()
    }
}

fn has_placeholder(text: &str) -> bool {
    PLACEHOLDERS.iter().any(|it| text.contains(it))
}

fn fill(text: &str, id: i16, database: &str) -> String {
    let [of_database, of_shard] = PLACEHOLDERS;
    (text.replace(of_shard, &id.to_string())).replace(of_database, database)
}
