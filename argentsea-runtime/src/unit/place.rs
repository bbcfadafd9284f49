//! The database that a unit commits in.

use std::fmt;
use std::sync::Arc;

use crate::base::error::{Error, ErrorKind};
use crate::client::Client;
use crate::exec::Link;
#[cfg(feature = "testing")]
use crate::memory::Memory;

/// Names a database, for [`Client::receipt`] and [`Client::unit_of_work_in`].
///
/// | From | Names |
/// |---|---|
/// | `7` | that shard of the only shard set |
/// | `("Default", 7)` | that shard of that shard set |
/// | `"Common"` | the single database with that `DatabaseKey` |
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DatabaseId(Name);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Name {
    Database(String),
    Shard(Option<String>, i16),
}

impl From<i16> for DatabaseId {
    fn from(shard: i16) -> Self {
        Self(Name::Shard(None, shard))
    }
}

impl From<(&str, i16)> for DatabaseId {
    fn from((set, shard): (&str, i16)) -> Self {
        Self(Name::Shard(Some(set.to_owned()), shard))
    }
}

impl From<&str> for DatabaseId {
    fn from(key: &str) -> Self {
        Self(Name::Database(key.to_owned()))
    }
}

/// A database's write endpoint, or its stand-in.
#[derive(Clone)]
pub(crate) enum Place {
    Sql(Arc<Link>),
    /// The name is that of the database or the shard set, and empty without a configuration.
    #[cfg(feature = "testing")]
    Memory(Memory, String, Option<i16>),
}

impl Place {
    pub fn of(client: &Client, id: &DatabaseId) -> Result<Self, Error> {
        match &id.0 {
            Name::Database(key) => Self::of_database(client, key),
            Name::Shard(Some(set), shard) => Self::of_shard(client, set, *shard),
            Name::Shard(None, shard) => Self::of_shard(client, &only_shard_set(client)?, *shard),
        }
    }

    pub fn of_shard(client: &Client, set: &str, shard: i16) -> Result<Self, Error> {
        #[cfg(feature = "testing")]
        if let Some(memory) = client.memory() {
            memory.check_shard(set, shard)?;
            return Ok(Self::in_memory(memory, set, Some(shard)));
        }
        Ok(Self::Sql(client.shard_set(set)?.shard(shard)?.links.write))
    }

    fn of_database(client: &Client, key: &str) -> Result<Self, Error> {
        #[cfg(feature = "testing")]
        if let Some(memory) = client.memory() {
            if let Some(config) = memory.config() {
                let all = config.databases().iter().map(|it| (&it.key, ()));
                crate::client::named(all, "database", key)?;
            }
            return Ok(Self::in_memory(memory, key, None));
        }
        Ok(Self::Sql(client.database(key)?.0.write))
    }

    #[cfg(feature = "testing")]
    pub fn in_memory(memory: &Memory, name: &str, shard: Option<i16>) -> Self {
        let name = memory.config().map_or("", |_| name);
        Self::Memory(memory.clone(), name.to_owned(), shard)
    }

    pub fn shard(&self) -> Option<i16> {
        match self {
            Self::Sql(link) => link.shard(),
            #[cfg(feature = "testing")]
            Self::Memory(.., shard) => *shard,
        }
    }

    /// Another client's database of the same name may be another database, where this client would
    /// not find the receipt.
    pub fn require_of(&self, client: &Client) -> Result<(), Error> {
        self.as_seen_by(client)?.require_same(self)
    }

    /// The database that has its name in the client's present configuration.
    pub fn as_seen_by(&self, client: &Client) -> Result<Self, Error> {
        match self {
            Self::Sql(link) => match link.shard() {
                Some(shard) => Self::of_shard(client, link.destination.name(), shard),
                None => Self::of_database(client, link.destination.name()),
            },
            #[cfg(feature = "testing")]
            Self::Memory(_, name, Some(shard)) => Self::of_shard(client, name, *shard),
            #[cfg(feature = "testing")]
            Self::Memory(_, name, None) => Self::of_database(client, name),
        }
    }

    /// Whether both name one database, if perhaps before and after it has moved.
    pub fn has_name_of(&self, other: &Self) -> bool {
        self.shard() == other.shard() && self.name() == other.name()
    }

    fn name(&self) -> &str {
        match self {
            Self::Sql(link) => link.destination.name(),
            #[cfg(feature = "testing")]
            Self::Memory(_, name, _) => name,
        }
    }

    /// Refuses a unit that is also for `other`.
    pub fn require_same(&self, other: &Self) -> Result<(), Error> {
        let is_same = match (self, other) {
            (Self::Sql(one), Self::Sql(other)) => Arc::ptr_eq(one, other),
            #[cfg(feature = "testing")]
            (Self::Memory(one, name, shard), Self::Memory(other, other_name, other_shard)) => {
                one.is_same(other) && (name, shard) == (other_name, other_shard)
            }
            #[cfg(feature = "testing")]
            _ => false,
        };
        if is_same {
            return Ok(());
        }
        let (one, other) = (self.to_string(), other.to_string());
        if one == other {
            let message = "a unit of work takes only states and journals of its own client";
            return Err(Error::new(ErrorKind::Usage, message));
        }
        let message = format_args!(
            "a unit of work commits in one database, but this one has changes for {one} and for {other}"
        );
        Err(Error::new(ErrorKind::Usage, message))
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sql(link) => link.destination.fmt(f),
            #[cfg(feature = "testing")]
            Self::Memory(_, name, shard) => match (name.as_str(), shard) {
                ("", Some(id)) => write!(f, "shard {id}"),
                ("", None) => f.write_str("the common database"),
                (_, Some(id)) => write!(f, "shard {id} of `{name}`"),
                (_, None) => write!(f, "database `{name}`"),
            },
        }
    }
}

/// With several sets, a guess could look for a receipt in the wrong one and report none.
fn only_shard_set(client: &Client) -> Result<String, Error> {
    let own = client.config();
    let config = &*own;
    #[cfg(feature = "testing")]
    let config = client.memory().and_then(Memory::config).unwrap_or(config);
    match config.shard_sets() {
        [] => Ok(config.cluster().shard_set.clone()),
        [only] => Ok(only.name.clone()),
        [first, ..] => {
            let message = format_args!(
                "there are several shard sets, so name one with the shard, as in `(\"{}\", 7)`",
                first.name
            );
            Err(Error::new(ErrorKind::Usage, message))
        }
    }
}
