//! What the registry says of a tenant.

use std::fmt;

use crate::base::error::{Error, ErrorKind};
use crate::config::{Stage, TenantRecord};

/// It leaves room in PostgreSQL's 63 bytes for the rest of a login's name.
const LONGEST_NAME: usize = 48;

/// A registered tenant.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TenantInfo {
    /// Its shard id.
    pub shard: i16,
    /// Its name, in lower case.
    pub name: String,
    /// The `ServerKey` of its server.
    pub server: String,
    /// Its database's name there.
    pub database: String,
    /// What it does with calls, jobs and reminders.
    pub status: Status,
}

/// What a tenant does with calls, jobs and reminders.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// It is not ready, and calls do not find it.
    Creating,
    /// It is in service.
    Active,
    /// It takes calls, but its jobs and reminders wait until it is resumed.
    Held,
    /// Its calls wait for a move to switch.
    Moving,
    /// Its calls are refused, and its jobs and reminders wait.
    Suspended,
    /// Its databases are being dropped, and calls do not find it.
    Deleting,
}

impl From<TenantRecord> for TenantInfo {
    fn from(record: TenantRecord) -> Self {
        Self {
            status: match record.stage {
                Stage::Creating => Status::Creating,
                Stage::Suspended => Status::Suspended,
                Stage::Deleting | Stage::Deleted => Status::Deleting,
                Stage::Active if record.is_paused => Status::Moving,
                Stage::Active if record.is_held => Status::Held,
                Stage::Active => Status::Active,
            },
            shard: record.shard,
            name: record.name,
            server: record.server,
            database: record.database,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Creating => "creating",
            Self::Active => "active",
            Self::Held => "held",
            Self::Moving => "moving",
            Self::Suspended => "suspended",
            Self::Deleting => "deleting",
        })
    }
}

/// A name as it is stored. It becomes that of a database, and perhaps of a login and a file.
pub(super) fn stored_name(name: &str) -> Result<String, Error> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"-_".contains(&byte);
    if name.starts_with(|first: char| first.is_ascii_alphanumeric())
        && name.len() <= LONGEST_NAME
        && name.bytes().all(is_allowed)
    {
        return Ok(name.to_ascii_lowercase());
    }
    let message = format_args!(
        "a tenant's name has 1 to {LONGEST_NAME} of a-z, 0-9, `-` and `_`, and starts with a letter or a digit"
    );
    Err(Error::new(ErrorKind::InvalidValue, message))
}
