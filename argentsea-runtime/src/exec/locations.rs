//! Records which database each shard's connections reach, so that two shards never share one.
//!
//! The configuration's check misses two addresses for one database, and a database that was not
//! migrated as a shard has no identity to check.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Destination;
use crate::config::EndpointSettings;
use crate::driver::occupancy::DatabaseId;

/// An endpoint whose connections can be replaced, so that the new ones are checked again.
pub(super) trait Reconnect: Send + Sync {
    /// The allocation also identifies the endpoint's pool.
    fn shared_settings(&self) -> &Arc<EndpointSettings>;

    fn reconnect(&self);
}

/// Each shard's read and write endpoint.
#[derive(Default)]
pub(super) struct ShardLocations(Mutex<BTreeMap<Destination, [Location; 2]>>);

#[derive(Clone)]
struct Location {
    route: Weak<dyn Reconnect>,
    settings: Arc<EndpointSettings>,
    site: Option<DatabaseId>,
    /// The other shard whose database this endpoint reached. It is kept because a restart of the
    /// server changes `site`, and the endpoint must still be refused.
    taken_by: Option<Destination>,
}

impl ShardLocations {
    /// Sets or removes a shard's endpoints. One whose address is unchanged keeps its location.
    pub fn assign<R: Reconnect + 'static>(
        &self,
        destination: &Destination,
        routes: Option<[&Arc<R>; 2]>,
    ) {
        let mut shards = self.0.lock();
        let before = shards.remove(destination);
        let Some(routes) = routes.filter(|_| destination.shard().is_some()) else {
            return;
        };
        let endpoints = routes.map(|route| {
            let is_unmoved = |old: &&Location| {
                let (old, new) = (&old.settings, route.shared_settings());
                old.database == new.database && old.addresses().eq(new.addresses())
            };
            let old = before.iter().flatten().rfind(is_unmoved);
            Location {
                route: Arc::<R>::downgrade(route),
                settings: route.shared_settings().clone(),
                site: old.and_then(|old| old.site.clone()),
                taken_by: old.and_then(|old| old.taken_by.clone()),
            }
        });
        shards.insert(destination.clone(), endpoints);
    }

    /// Records the database that a new connection reached. If it is another shard's, the error
    /// names that shard.
    pub fn record(
        &self,
        destination: &Destination,
        settings: &Arc<EndpointSettings>,
        site: &DatabaseId,
        has_identity: bool,
    ) -> Result<(), Destination> {
        let is_own = |endpoint: &Location| Arc::ptr_eq(&endpoint.settings, settings);
        let mut shards = self.0.lock();
        let own = shards.get(destination);
        // A reload may have replaced the endpoint.
        let Some([read, write]) = own.filter(|own| own.iter().any(is_own)).cloned() else {
            return Ok(());
        };
        let is_writer = is_own(&write);
        let known = if is_writer { &write } else { &read };
        let is_same_lineage =
            |other: &Location| other.site.iter().any(|it| it.lineage == site.lineage);
        let is_here = |other: &Location| other.site.as_ref() == Some(site);
        let is_apart_from_writer = !is_writer && write.site.is_some() && !is_same_lineage(&write);

        let others = (shards.iter()).filter(|(it, _)| it.shard() != destination.shard());
        let mut suspects = others.clone().take_while(|_| !has_identity);
        let taken_by = suspects.find(|&(other, [read, write])| {
            is_here(write)
                || (!is_writer && is_here(read))
                || (is_same_lineage(write)
                    && (is_apart_from_writer || known.taken_by.as_ref() == Some(other)))
        });
        let taken_by = taken_by.map(|it| it.0.clone());

        // Readers that connected before this writer was located must be checked again.
        let mut to_recheck = Vec::new();
        if is_writer && taken_by.is_none() && !is_here(known) {
            let apart = others.filter(|(_, [read, write])| read.site != write.site);
            let of_others = apart
                .map(|(_, [read, _])| read)
                .filter(|it| is_same_lineage(it));
            let of_own =
                Some(&read).filter(|it| !is_own(it) && it.site.is_some() && !is_same_lineage(it));
            to_recheck.extend(of_others.chain(of_own).map(|it| it.route.clone()));
        }
        let own = shards.get_mut(destination).into_iter().flatten();
        for endpoint in own.filter(|it| is_own(it)) {
            endpoint.site = taken_by.is_none().then(|| site.clone());
            endpoint.taken_by.clone_from(&taken_by);
        }
        drop(shards);
        (to_recheck.iter().filter_map(Weak::upgrade)).for_each(|route| route.reconnect());
        taken_by.map_or(Ok(()), Err)
    }
}
