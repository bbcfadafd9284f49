//! Where a database's links lead now, and who knows where they should.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::BoxFuture;
use parking_lot::RwLock;

use super::{Destination, Route, Servers};
use crate::base::error::Error;
use crate::config::EndpointSettings;

/// A database's read and write route. It has none while it is not configured, and a registered
/// tenant has none until it is called.
#[derive(Default)]
pub(crate) struct Routes(RwLock<Option<[Arc<Route>; 2]>>);

/// Finds the shards of a set.
pub(crate) trait Locator: Send + Sync {
    /// What bounds the wait of calls for a route: their time and their number. `None` if the set
    /// has no registry, so that waiting is of no use.
    fn limits(&self) -> Option<(Option<Duration>, usize)>;

    /// Sets `routes`, once the shard takes calls.
    fn locate<'a>(
        &'a self,
        shard: i16,
        routes: &'a Arc<Routes>,
    ) -> BoxFuture<'a, Result<(), Error>>;

    /// Brings every shard's routes up to date, unless the registry is slow or down.
    fn catch_up(&self) -> BoxFuture<'_, ()>;
}

impl Routes {
    pub(super) fn get(&self, is_write: bool) -> Option<Arc<Route>> {
        Some(self.0.read().as_ref()?[usize::from(is_write)].clone())
    }

    /// Leads to these endpoints, or nowhere. Pools that are no longer used close after their calls.
    pub fn point(
        &self,
        destination: &Destination,
        wanted: Option<[&EndpointSettings; 2]>,
        only_reads: bool,
        servers: &mut Servers,
    ) {
        let old = self.0.read().clone();
        let mut pools = Vec::from_iter(old.iter().flatten().cloned());
        // An unchanged endpoint keeps its route, and those with the same settings share a pool.
        let mut route = |index: usize, settings: &EndpointSettings| {
            let has_them = |route: &&Arc<Route>| route.settings() == settings;
            let unchanged = old.as_ref().map(|both| &both[index]).filter(has_them);
            unchanged.cloned().unwrap_or_else(|| {
                let sibling = pools.iter().find(has_them).map(Arc::as_ref);
                let is_writer = index == 1 && !only_reads;
                let route = Route::new(destination, settings, is_writer, sibling, servers);
                pools.push_mut(Arc::new(route)).clone()
            })
        };
        let new = wanted.map(|[read, write]| [route(0, read), route(1, write)]);
        servers.assign(destination, new.as_ref().map(|both| both.each_ref()));
        *self.0.write() = new;
        pools.retain(|route| wanted.is_none_or(|both| !both.contains(&route.settings())));
        pools.iter().for_each(|route| route.retire());
    }
}
