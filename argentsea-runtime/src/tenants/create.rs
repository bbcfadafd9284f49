//! Gives a new tenant its name, id and server, and makes its database.

use super::hosts::{Hosts, is_same_server};
use super::info::stored_name;
use super::turn::{Turn, Turns, Work};
use super::{Manager, TenantInfo};
use crate::base::error::{Error, ErrorKind};
use crate::config::{Stage, TenantRecord};
use crate::migrate::registry::Rows;

/// The name of a tenant that is to be made, and perhaps its id and server. A `&str` converts into one.
#[derive(Clone, Debug)]
#[must_use]
pub struct NewTenant {
    name: String,
    shard: Option<i16>,
    server: Option<String>,
}

impl NewTenant {
    /// `name` has 1 to 48 of `a-z`, `0-9`, `-` and `_`, in any case. It is also the database's name.
    pub fn named(name: &str) -> Self {
        Self {
            name: name.to_owned(),
            shard: None,
            server: None,
        }
    }

    /// Its shard id. The default is one above the highest so far.
    pub fn shard(mut self, id: i16) -> Self {
        self.shard = Some(id);
        self
    }

    /// The `ServerKey` of its server. The default is the one with the fewest tenants that answers.
    pub fn server(mut self, key: &str) -> Self {
        self.server = Some(key.to_owned());
        self
    }
}

impl From<&str> for NewTenant {
    fn from(name: &str) -> Self {
        Self::named(name)
    }
}

impl Manager {
    /// Makes a tenant's database, migrates it and registers it. Every client can then call it.
    ///
    /// A name that is taken is a conflict, so two sign-ups never get one tenant. With the same
    /// name and shard id, a repeat succeeds.
    pub async fn create(&self, new: impl Into<NewTenant>) -> Result<TenantInfo, Error> {
        let (new, hosts) = (new.into(), self.hosts()?);
        let mut turn = self.reserve(&hosts, &new, None).await?;
        if turn.record.stage == Stage::Creating {
            if let Some(hosts) = hosts.sql() {
                let TenantRecord {
                    database, server, ..
                } = &turn.record;
                self.say(format_args!("creating `{database}` on `{server}`"));
                let migrator =
                    hosts.migrator_at(&hosts.set.endpoints_of(&turn.record)?, &turn.others);
                migrator.create(true).run().await?.into_result()?;
            }
            turn.record.stage = Stage::Active;
            turn.save().await?;
        }
        self.announce().await;
        Ok(turn.record.into())
    }

    /// Takes the turn of a new row, or of the row that an earlier run with this `transfer` left.
    /// It is past `Creating` only if `new` names its id, and that run had finished.
    pub(super) async fn reserve(
        &self,
        hosts: &Hosts,
        new: &NewTenant,
        transfer: Option<serde_json::Value>,
    ) -> Result<Turn, Error> {
        let name = stored_name(&new.name)?;
        let mut turns = Turns::open(hosts).await?;
        turns.lock_names().await?;
        let rows = turns.rows().await?;
        let shard = match rows.values().find(|(record, _)| record.name == name) {
            Some((record, _)) if new.shard.is_some_and(|id| id != record.shard) => {
                return Err(name_taken(&name));
            }
            Some((record, _)) if new.shard.is_none() && record.stage != Stage::Creating => {
                return Err(name_taken(&name));
            }
            Some((record, _)) => record.shard,
            None if turns.has_database(&name).await? => return Err(name_taken(&name)),
            None => {
                let record = place(hosts, new, &name, &rows).await?;
                let transfer = transfer.clone();
                let work = Work {
                    transfer,
                    ..Work::default()
                };
                turns.save(&record, &work).await?;
                record.shard
            }
        };
        turns.unlock_names().await?;

        let waiting = || self.say(format_args!("waiting for another operation on `{name}`"));
        let turn = turns.take(shard, waiting).await?;
        let is_the_same = |turn: &Turn| match turn.record.stage {
            _ if new
                .server
                .as_ref()
                .is_some_and(|key| *key != turn.record.server) =>
            {
                false
            }
            Stage::Creating => turn.work.transfer == transfer,
            Stage::Active | Stage::Suspended => new.shard.is_some(),
            Stage::Deleting | Stage::Deleted => false,
        };
        turn.filter(is_the_same).ok_or_else(|| name_taken(&name))
    }
}

/// The one server of a memory that has no configuration.
pub(super) const IN_MEMORY: &str = "memory";

/// Chooses the id and the server.
async fn place(
    hosts: &Hosts,
    new: &NewTenant,
    name: &str,
    rows: &Rows,
) -> Result<TenantRecord, Error> {
    let listed = hosts.listed_ids();
    let shard = match new.shard {
        Some(id) if let Some((record, _)) = rows.get(&id) => return Err(id_taken(record)),
        Some(id) if hosts.set().is_some() && listed.contains(&id) => {
            let message = format_args!("shard {id} is in the configuration already");
            return Err(Error::new(ErrorKind::Conflict, message));
        }
        Some(id) => id,
        None => next_id(rows, &listed)?,
    };
    let mut first_failure = None;
    for server in candidates(hosts, new, rows)? {
        let record = fresh(shard, name, server);
        let Some(hosts) = hosts.sql() else {
            return Ok(record);
        };
        match hosts.check_free(&record).await {
            Err(error) if error.is_unavailable() => first_failure = first_failure.or(Some(error)),
            checked => return checked.map(|()| record),
        }
    }
    Err(first_failure.unwrap_or_else(|| Error::new(ErrorKind::Config, "there are no Servers")))
}

fn next_id(rows: &Rows, listed: &[i16]) -> Result<i16, Error> {
    let highest = rows.keys().chain(listed).copied().fold(0, i16::max);
    let is_free = |id: &i16| !rows.contains_key(id) && listed.binary_search(id).is_err();
    // Shard 0 is the default shard unless another is named, so it is never given out unasked.
    let gap = || (1..=i16::MAX).chain(i16::MIN..0).find(is_free);
    (highest.checked_add(1).or_else(gap))
        .ok_or_else(|| Error::new(ErrorKind::Conflict, "every shard id has been given out"))
}

/// Server keys, the emptiest first.
fn candidates<'a>(
    hosts: &'a Hosts,
    new: &'a NewTenant,
    rows: &Rows,
) -> Result<Vec<&'a str>, Error> {
    let Some(set) = hosts.set() else {
        return Ok(vec![new.server.as_deref().unwrap_or(IN_MEMORY)]);
    };
    if let Some(key) = &new.server {
        return Ok(vec![&set.server(key)?.key]);
    }
    let mut servers = Vec::from_iter(&set.servers);
    servers.sort_by_cached_key(|server| {
        let listed = set.shards.iter().filter(|it| !rows.contains_key(&it.id));
        listed
            .filter(|it| is_same_server(&it.write, &server.write))
            .count()
            + rows
                .values()
                .filter(|(it, _)| it.server == server.key)
                .count()
    });
    Ok(Vec::from_iter(
        servers.into_iter().map(|it| it.key.as_str()),
    ))
}

pub(super) fn fresh(shard: i16, name: &str, server: &str) -> TenantRecord {
    TenantRecord {
        shard,
        name: name.to_owned(),
        server: server.to_owned(),
        database: name.to_owned(),
        stage: Stage::Creating,
        is_held: false,
        is_paused: false,
    }
}

pub(super) fn name_taken(name: &str) -> Error {
    Error::new(
        ErrorKind::Conflict,
        format_args!("the name `{name}` is taken"),
    )
}

pub(super) fn id_taken(record: &TenantRecord) -> Error {
    let message = match record.stage {
        Stage::Deleted => format!(
            "shard {} was deleted, and an id is never given out again",
            record.shard
        ),
        _ => format!("shard {} is the tenant `{}`", record.shard, record.name),
    };
    Error::new(ErrorKind::Conflict, message)
}
