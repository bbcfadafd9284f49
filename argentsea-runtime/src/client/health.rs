//! How each database is doing.

use futures_util::{FutureExt, StreamExt, stream};

use super::Client;
use super::endpoint::Links;
use crate::exec::{EndpointHealth, Link};

const CONCURRENT_PROBES: usize = 64;

/// The state of a single database or a shard, from [`Client::health`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Health {
    /// The `DatabaseKey`, or the `ShardSetName`.
    pub name: String,
    /// The `ShardId` of a shard.
    pub shard: Option<i16>,
    /// The read endpoint. If it has the write endpoint's settings, the two share their connections.
    pub read: EndpointHealth,
    /// The write endpoint.
    pub write: EndpointHealth,
}

impl Health {
    /// Whether neither endpoint has a failure to report.
    pub fn is_healthy(&self) -> bool {
        self.read.last_failure.is_none() && self.write.last_failure.is_none()
    }
}

impl Client {
    /// What the calls so far have shown of each single database, then of each shard. It asks no
    /// server, so a database that has not been called looks healthy, and registered tenants appear
    /// once the client has read the registry.
    pub fn health(&self) -> Vec<Health> {
        self.all_links().iter().map(report).collect()
    }

    /// The same report after one query to every endpoint, without retries. If the registry cannot
    /// be read, that is a failure of the common database's write endpoint.
    pub async fn check_health(&self) -> Vec<Health> {
        let (view, mut unlisted) = (self.view(), None);
        for set in view.shard_sets.values() {
            unlisted = unlisted.or(set.directory().complete().await.err());
        }
        let probes = stream::iter(self.all_links()).map(probe);
        let probes = probes
            .buffer_unordered(CONCURRENT_PROBES)
            .collect::<Vec<_>>();
        let mut all = probes.boxed().await;
        if let Some((error, common)) = unlisted.zip(view.config.registry_database()) {
            let is_common = |it: &&mut Health| it.shard.is_none() && it.name == common.key;
            for health in all.iter_mut().filter(is_common) {
                (health.write.last_failure).get_or_insert_with(|| error.cause().to_owned());
            }
        }
        all.sort_by_cached_key(|health| {
            (health.shard.is_some(), health.name.clone(), health.shard)
        });
        all
    }

    fn all_links(&self) -> Vec<Links> {
        let view = self.view();
        let databases = view.databases.values().map(|database| database.0.clone());
        let shards = view.shard_sets.values().flat_map(|set| set.known_shards());
        databases.chain(shards.map(|shard| shard.links)).collect()
    }
}

fn report(links: &Links) -> Health {
    let of = |link: &Link| (link.route()).map_or_else(EndpointHealth::unused, |it| it.health());
    Health {
        name: links.write.destination.name().to_owned(),
        shard: links.write.shard(),
        read: of(&links.read),
        write: of(&links.write),
    }
}

async fn probe(links: Links) -> Health {
    let cause = |error: crate::Error| error.cause().to_owned();
    let write = links.write.ping().await.err().map(cause);
    let is_proved =
        (links.read.route().zip(links.write.route())).is_some_and(|(reader, writer)| {
            reader.settings() == writer.settings() && reader.health().failures == 0
        });
    let read = match write.is_none() && is_proved {
        true => None,
        false => links.read.ping().await.err().map(cause),
    };
    let mut health = report(&links);
    (health.read.last_failure, health.write.last_failure) = (read, write);
    health
}
