//! One database, single or a shard, with its two endpoints.

use std::fmt;
use std::sync::Arc;

use super::{Common, Endpoint, Tenant};
use crate::config::{DatabaseSettings, EndpointSettings, ShardSettings};
use crate::error::Error;
use crate::exec::{Destination, Link};

#[derive(Clone)]
pub(crate) struct Links {
    pub read: Arc<Link>,
    pub write: Arc<Link>,
}

impl Links {
    fn new(
        destination: Destination,
        read: &EndpointSettings,
        write: &EndpointSettings,
    ) -> Result<Self, Error> {
        let writer = Arc::new(Link::new(destination.clone(), write)?);
        Ok(Self {
            read: if read == write {
                writer.clone()
            } else {
                Arc::new(Link::new(destination, read)?)
            },
            write: writer,
        })
    }
}

impl fmt::Debug for Links {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.write.destination)
    }
}

/// A single database, from [`Client::database`](crate::Client::database).
#[derive(Clone, Debug)]
pub struct Database(pub(crate) Links);

impl Database {
    pub(super) fn new(settings: &DatabaseSettings) -> Result<Self, Error> {
        Links::new(
            Destination::Database(settings.key.clone()),
            &settings.read,
            &settings.write,
        )
        .map(Self)
    }

    /// The read endpoint, which may be a replica that lags.
    pub fn reader(&self) -> Endpoint<Common> {
        Endpoint::reader(&self.0)
    }

    /// The write endpoint.
    pub fn writer(&self) -> Endpoint<Common> {
        Endpoint::writer(&self.0)
    }
}

/// One tenant's database, from [`ShardSet::shard`](crate::ShardSet::shard).
#[derive(Clone, Debug)]
pub struct Shard {
    id: i16,
    pub(crate) links: Links,
}

impl Shard {
    pub(super) fn new(set: &str, settings: &ShardSettings) -> Result<Self, Error> {
        let (set, id) = (set.to_owned(), settings.id);
        let links = Links::new(
            Destination::Shard { set, id },
            &settings.read,
            &settings.write,
        )?;
        Ok(Self { id, links })
    }

    /// Its `ShardId`.
    pub fn id(&self) -> i16 {
        self.id
    }

    /// The read endpoint, which may be a replica that lags.
    pub fn reader(&self) -> Endpoint<Tenant> {
        Endpoint::reader(&self.links)
    }

    /// The write endpoint.
    pub fn writer(&self) -> Endpoint<Tenant> {
        Endpoint::writer(&self.links)
    }
}
