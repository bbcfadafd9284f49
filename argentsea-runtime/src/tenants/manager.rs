//! The options that the operations on tenants share.

use std::fmt;
use std::sync::Arc;

use super::hosts::{Hosts, SqlHosts};
use super::progress::{Progress, Reporter};
use super::registry::{Registry, Source};
use super::turn::{Turn, Turns};
use crate::base::error::Error;
use crate::config::Stage;
use crate::exec::Locator;
use crate::migrate::{Migrator, Scripts};

/// Creates, suspends, moves, copies and deletes a shard set's tenants, from [`Registry::manager`].
///
/// Operations on one tenant take turns, across processes. One that fails or is killed is finished
/// or undone by running it again. Each uses connections of its own.
#[derive(Clone)]
#[must_use]
pub struct Manager {
    pub(super) registry: Registry,
    migrator: Migrator,
    pub(super) reporter: Reporter,
}

impl Registry {
    /// The operations on its tenants. New databases get `scripts`.
    pub fn manager(&self, scripts: Scripts) -> Manager {
        Manager {
            registry: self.clone(),
            migrator: Migrator::new(&self.client.config(), scripts),
            reporter: Reporter::default(),
        }
    }
}

impl Manager {
    /// Connects to every server as this login, which must own the common database's tables. The
    /// configured logins are then made, and given only what the crate's calls need.
    pub fn admin(self, user: &str, password: Option<&str>) -> Self {
        self.migrating(|migrator| migrator.admin(user, password))
    }

    /// Sets options of the [`Migrator`] that prepares each new database, such as its elastic pool.
    pub fn migrating(mut self, set: impl FnOnce(Migrator) -> Migrator) -> Self {
        self.migrator = set(self.migrator);
        self
    }

    /// Calls `callback` at each step. The default logs through `tracing`.
    pub fn on_progress(mut self, callback: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.reporter = Reporter(Arc::new(callback));
        self
    }

    pub(super) fn say(&self, step: impl fmt::Display) {
        self.reporter.tell(Progress::Doing(&step.to_string()));
    }

    /// The servers of the configuration in force.
    pub(super) fn hosts(&self) -> Result<Hosts, Error> {
        Ok(match &self.registry.source {
            Source::Sql(set) => Hosts::Sql(Box::new(SqlHosts {
                config: self.registry.client.config(),
                set: set.directory().settings()?,
                migrator: self.migrator.clone(),
            })),
            #[cfg(feature = "testing")]
            Source::Memory(memory) => Hosts::Memory(memory.clone(), self.registry.set.clone()),
        })
    }

    /// Waits for a tenant's turn. It fails unless the registry has a row for it, of any stage.
    pub(super) async fn turn(&self, hosts: &Hosts, shard: i16) -> Result<Turn, Error> {
        let turns = Turns::open(hosts).await?;
        let waiting = || {
            self.say(format_args!(
                "waiting for another operation on shard {shard}"
            ))
        };
        (turns.take(shard, waiting).await?).ok_or_else(|| hosts.unregistered(shard))
    }

    /// The same, for a tenant that is whole.
    pub(super) async fn turn_of_existing(&self, hosts: &Hosts, shard: i16) -> Result<Turn, Error> {
        let turn = self.turn(hosts, shard).await?;
        if turn.record.stage != Stage::Suspended {
            turn.record.check_serving(&self.registry.set)?;
        }
        Ok(turn)
    }

    /// Has this client follow an operation at once. If it cannot, it does so later, as others do.
    pub(super) async fn announce(&self) {
        match &self.registry.source {
            Source::Sql(set) => set.directory().catch_up().await,
            #[cfg(feature = "testing")]
            Source::Memory(_) => {}
        }
    }
}

impl fmt::Debug for Manager {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Manager").field(&self.registry.set).finish()
    }
}
