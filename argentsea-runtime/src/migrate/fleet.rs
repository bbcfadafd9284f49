//! The configured databases, and which of them a run is for.

use std::collections::{BTreeSet, HashMap};

use argentsea_catalog::Scope;

use super::errors::refusal;
use super::registry::Completed;
use crate::base::error::Error;
use crate::config::{EndpointSettings, StorageTarget};
use crate::exec::Destination;

/// What the caller named. With nothing named, a run is for all.
#[derive(Clone, Debug, Default)]
pub(super) struct Selection {
    pub shards: BTreeSet<i16>,
    pub shard_sets: BTreeSet<String>,
    pub databases: BTreeSet<String>,
}

pub(super) struct Target<'a> {
    pub destination: Destination,
    pub read: &'a EndpointSettings,
    pub write: &'a EndpointSettings,
    /// Whether the scripts are for it. A single database may belong to another application.
    pub is_ours: bool,
    pub is_selected: bool,
    /// Whether it is the shard that holds the grains without a shard key.
    pub is_default: bool,
    /// Whether it is the registry that lists it, so that it must not be created anew.
    pub is_registered: bool,
}

/// A server, and a database on it.
type Place<'a> = (Server<'a>, &'a str);
type Server<'a> = (&'a str, u16, Option<&'a str>);

pub(super) struct Fleet<'a> {
    pub targets: Vec<Target<'a>>,
    by_place: HashMap<Place<'a>, Vec<usize>>,
    by_login: HashMap<(Server<'a>, &'a str), Vec<usize>>,
}

impl<'a> Target<'a> {
    pub fn shard(&self) -> Option<i16> {
        self.destination.shard()
    }

    pub fn scope(&self) -> Scope {
        self.shard().map_or(Scope::Common, |_| Scope::Tenant)
    }

    pub fn has_login(&self, user: &str) -> bool {
        self.write.user == user || self.read.user == user
    }

    pub fn place(&self) -> Place<'a> {
        (self.server(), &self.write.database)
    }

    fn server(&self) -> Server<'a> {
        let instance = self.write.sql_server.instance.as_deref();
        (&self.write.host, self.write.port, instance)
    }
}

impl<'a> Fleet<'a> {
    pub fn new(completed: &'a Completed, selection: &Selection) -> Result<Self, Error> {
        let (config, mut targets) = (&completed.config, Vec::new());
        for database in config.databases() {
            let key = &database.key;
            let stores_states = (config.storage().iter())
                .any(|provider| provider.target == StorageTarget::Database(key.clone()));
            let destination = Destination::Database(key.clone());
            targets.push(Target {
                read: &database.read,
                write: &database.write,
                is_ours: selection.databases.contains(key)
                    || stores_states
                    || config.databases().len() == 1
                    || config.cluster().database_key == *key,
                is_selected: selection.includes(&destination),
                is_default: false,
                is_registered: false,
                destination,
            });
        }
        for set in config.shard_sets() {
            targets.extend(set.shards.iter().map(|shard| {
                let (name, id) = (set.name.clone(), shard.id);
                let destination = Destination::Shard { set: name, id };
                Target {
                    read: &shard.read,
                    write: &shard.write,
                    is_ours: true,
                    is_selected: selection.includes(&destination),
                    is_default: set.default_shard == Some(shard.id),
                    is_registered: completed.registered.contains(&destination),
                    destination,
                }
            }));
        }
        selection.refuse_unknown(completed, &targets)?;

        let mut by_place = HashMap::<_, Vec<_>>::new();
        let mut by_login = HashMap::<_, Vec<_>>::new();
        for (index, target) in targets.iter().enumerate().filter(|(_, it)| it.is_ours) {
            let (server, read, write) = (target.server(), target.read, target.write);
            let place = (server, &*write.database);
            by_place.entry(place).or_default().push(index);
            for user in [&*read.user, &*write.user] {
                by_login.entry((server, user)).or_default().push(index);
            }
        }
        Ok(Self {
            targets,
            by_place,
            by_login,
        })
    }

    /// What the database `name`, on the server of `target`, is configured as.
    pub fn at<'s>(&'s self, target: &Target<'s>, name: &'s str) -> Vec<&'s Target<'s>> {
        self.listed(self.by_place.get(&(target.server(), name)))
    }

    /// The databases on the server of `target` for which `user` is configured.
    pub fn with_login<'s>(&'s self, target: &Target<'s>, user: &'s str) -> Vec<&'s Target<'s>> {
        self.listed(self.by_login.get(&(target.server(), user)))
    }

    fn listed(&self, indexes: Option<&Vec<usize>>) -> Vec<&Target<'a>> {
        Vec::from_iter(indexes.into_iter().flatten().map(|&at| &self.targets[at]))
    }
}

impl Selection {
    pub fn includes(&self, destination: &Destination) -> bool {
        let names_shards = !self.shards.is_empty() || !self.shard_sets.is_empty();
        match destination {
            _ if !names_shards && self.databases.is_empty() => true,
            Destination::Database(key) => self.databases.contains(key),
            Destination::Shard { set, id } => {
                names_shards
                    && (self.shard_sets.is_empty() || self.shard_sets.contains(set))
                    && (self.shards.is_empty() || self.shards.contains(id))
            }
        }
    }

    fn refuse_unknown(&self, completed: &Completed, targets: &[Target<'_>]) -> Result<(), Error> {
        let known = (targets.iter().map(|it| &it.destination)).chain(completed.unreachable.keys());
        let (config, selected) = (&completed.config, known.filter(|it| self.includes(it)));
        let shards = BTreeSet::from_iter(selected.filter_map(Destination::shard));
        let sets = (self.shard_sets.iter())
            .filter(|&name| !config.shard_sets().iter().any(|set| set.name == *name));
        let databases = (self.databases.iter())
            .filter(|&key| !config.databases().iter().any(|single| single.key == *key));
        let mut unknown = (sets.map(|name| format!("shard set `{name}`")))
            .chain(databases.map(|key| format!("database `{key}`")))
            .chain((self.shards.difference(&shards)).map(|id| format!("shard {id}")));
        match unknown.next() {
            Some(what) => Err(refusal(format_args!("the configuration has no {what}"))),
            None => Ok(()),
        }
    }
}
