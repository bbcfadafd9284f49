//! The options of a run, and the run over all of its databases.

use std::collections::{BTreeSet, HashMap};
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use futures_util::StreamExt;
use tokio::sync::Mutex;
use tokio::time::Instant;

use super::errors::refusal;
use super::examiner::Examiner;
use super::fleet::{Fleet, Selection, Target};
use super::options::{Account, AzureSize, Exceptions, Options};
use super::registry::Completed;
use super::rehearsal::Rehearsals;
use super::report::{Outcome, Progress, Report, Status};
use super::scratch::Scratch;
use super::scripts::Scripts;
use super::wait::Wait;
use super::{canary, deploy, plan, verify};
use crate::base::error::{Error, ErrorKind};
use crate::config::{Config, EndpointSettings};
use crate::driver::Connection;
use crate::exec::Destination;

/// Applies [`Scripts`] to the configured databases, or compares the two.
///
/// It is for the common database and every shard, configured or registered, unless [`shard`](Self::shard),
/// [`shard_set`](Self::shard_set) or [`database`](Self::database) names some. It uses connections
/// of its own to the write endpoints.
#[derive(Clone)]
#[must_use]
pub struct Migrator {
    config: Config,
    /// Present if the caller has read the registry, and holds the turns of the tenants that it names.
    completed: Option<Completed>,
    selection: Selection,
    options: Options,
    parallel: usize,
    canaries: usize,
    on_progress: Arc<dyn Fn(Progress<'_>) + Send + Sync>,
}

/// Sign-ups may never stop.
const MOST_LATER_PASSES: usize = 8;

#[derive(Clone, Copy, PartialEq)]
enum Task {
    Migrate,
    /// Both, one after the other.
    Canary,
    Verify,
}

impl Migrator {
    /// Starts with the default options. Nothing is connected to yet.
    pub fn new(config: &Config, scripts: Scripts) -> Self {
        Self {
            config: config.clone(),
            completed: None,
            selection: Selection::default(),
            options: Options::new(scripts),
            parallel: 8,
            canaries: 0,
            on_progress: Arc::new(|_| ()),
        }
    }

    /// Names a shard to work on. It can be called again for more.
    pub fn shard(mut self, id: i16) -> Self {
        self.selection.shards.insert(id);
        self
    }

    /// Names a shard set to work on, or to look for the named shards in.
    pub fn shard_set(mut self, name: &str) -> Self {
        self.selection.shard_sets.insert(name.to_owned());
        self
    }

    /// Names a single database by its `DatabaseKey`, to work on as a common one.
    pub fn database(mut self, key: &str) -> Self {
        self.selection.databases.insert(key.to_owned());
        self
    }

    /// Connects as this login instead of the configured ones, which need no right to change tables.
    pub fn admin(mut self, user: &str, password: Option<&str>) -> Self {
        self.options.admin = Some(Account::new(user, password));
        self
    }

    /// Whether to create each database that is missing. On PostgreSQL, only its owner and its
    /// configured logins may then connect to it.
    pub fn create(mut self, create: bool) -> Self {
        self.options.create = create;
        self
    }

    /// On Azure SQL Database, the elastic pool in which to [`create`](Self::create) databases.
    /// Creating one there needs this or a [`service_objective`](Self::service_objective).
    pub fn elastic_pool(mut self, name: &str) -> Self {
        self.options.azure_size = Some(AzureSize::ElasticPool(name.to_owned()));
        self
    }

    /// On Azure SQL Database, the tier of each new database, such as `Basic` or `GP_S_Gen5_1`. It
    /// replaces an [`elastic_pool`](Self::elastic_pool).
    pub fn service_objective(mut self, tier: &str) -> Self {
        self.options.azure_size = Some(AzureSize::ServiceObjective(tier.to_owned()));
        self
    }

    /// Whether to report what would be done, and change nothing.
    pub fn dry_run(mut self, dry_run: bool) -> Self {
        self.options.dry_run = dry_run;
        self
    }

    /// Whether to create each database's configured logins, give them what the crate's calls
    /// and states need, and shut other logins out of it. It needs an [`admin`](Self::admin).
    /// Every later run keeps those privileges up to date.
    pub fn logins(mut self, logins: bool) -> Self {
        self.options.logins = logins;
        self
    }

    /// Lets a login read the tables of each database. If it is missing, it is created with
    /// `password`.
    pub fn reporter(mut self, user: &str, password: Option<&str>) -> Self {
        self.options.reporter = Some(Account::new(user, password));
        self
    }

    /// Whether to record the crate's scripts without running them, in each database that has
    /// tables or routines of its own but none of those scripts in its ledger. One that differs from
    /// them is refused.
    pub fn adopt(mut self, adopt: bool) -> Self {
        self.options.exceptions.adopt = adopt;
        self
    }

    /// Records the crate's scripts as far as this one without running them, in each database that
    /// has tables or routines of its own. `script` is the end of its path, such as `003_plans.sql`.
    pub fn adopt_through(mut self, script: &str) -> Self {
        self.options
            .exceptions
            .adopt_through
            .push(script.to_owned());
        self
    }

    /// Records the new checksum of a script that was edited after it ran. It does not run again.
    pub fn accept_edit(mut self, script: &str) -> Self {
        self.options
            .exceptions
            .accepted_edits
            .push(script.to_owned());
        self
    }

    /// Whether to record each database's definitions as they are after the run, so that
    /// [`verify`](Self::verify) expects those. Adoption then compares nothing.
    pub fn accept_drift(mut self, accept: bool) -> Self {
        self.options.accept_drift = accept;
        self
    }

    /// Whether to run a script that sorts before one that has already run.
    pub fn out_of_order(mut self, allow: bool) -> Self {
        self.options.exceptions.out_of_order = allow;
        self
    }

    /// Whether to make a copy of another tenant's database this shard's: its identity, etags,
    /// journals, jobs, reminders, shard columns and stored keys. The shards must be named.
    ///
    /// Where a shard and the common database were one and are now two, each of them that is named
    /// also drops the other's tables, once it has found their rows in the other.
    pub fn reassign(mut self, reassign: bool) -> Self {
        self.options.reassign = reassign;
        self
    }

    /// A codec that journals may be stored by. [`reassign`](Self::reassign) refuses a journal whose
    /// codec it lacks, since that may hold the other tenant's keys.
    #[cfg(feature = "journal")]
    pub fn journal_codec(mut self, codec: impl crate::journal::Codec) -> Self {
        self.options.codecs.push(super::recode::Recoder::new(codec));
        self
    }

    /// Says whether `schema.table.column` holds a shard's id or keys, which [`reassign`](Self::reassign)
    /// changes. By default, integers do that are named like `shard_id` or `buyer_shard_id`. Text and
    /// bytes need it only if they hold something that may or may not be a key.
    pub fn shard_column(mut self, column: &str, holds_shard: bool) -> Self {
        (self.options.shard_columns).push((column.to_owned(), holds_shard));
        self
    }

    /// How long a script may wait for a lock, and so stall the queries behind it, before it is
    /// rolled back to be tried again. The default is 2 seconds, and zero is no limit.
    pub fn lock_timeout(mut self, timeout: Duration) -> Self {
        self.options.lock_timeout = timeout;
        self
    }

    /// How often to try a script again after a lock timeout or a deadlock. The default is 10.
    pub fn retries(mut self, retries: u32) -> Self {
        self.options.retries = retries;
        self
    }

    /// How many databases to work on at once. The default is 8, or `MaxServerConnections` if less.
    pub fn parallel(mut self, databases: usize) -> Self {
        self.parallel = databases;
        self
    }

    /// Migrates and verifies the first so many shards before any other database. If one of them
    /// fails, is refused or has drifted, the others are [skipped](Status::Skipped).
    pub fn canary(mut self, shards: usize) -> Self {
        self.canaries = shards;
        self
    }

    /// Calls `callback` when a database is held up: by another run, by a session whose lock a script
    /// needs, or by a slow script. The default logs a warning through `tracing`.
    pub fn on_wait(mut self, callback: impl Fn(Wait<'_>) + Send + Sync + 'static) -> Self {
        self.options.on_wait = Arc::new(callback);
        self
    }

    /// Calls `callback` at the start, and whenever a database is finished.
    pub fn on_progress(mut self, callback: impl Fn(Progress<'_>) + Send + Sync + 'static) -> Self {
        self.on_progress = Arc::new(callback);
        self
    }

    /// Runs the scripts that each database lacks. A database that fails stops no other, and is in
    /// the report; an error means that none was touched.
    ///
    /// It is safe to run from several processes at once, and to run again after being stopped.
    pub async fn run(&self) -> Result<Report, Error> {
        if self.options.logins && self.options.admin.is_none() {
            return Err(refusal(
                "making the configured logins takes another login to connect as (--user)",
            ));
        }
        if self.options.reassign && self.selection.shards.is_empty() {
            return Err(refusal("name the shard to reassign (--shard)"));
        }
        self.run_all(Task::Migrate).await
    }

    /// Compares each database's definitions, grants and ledger with the scripts. It changes nothing
    /// in them. For those that record no reference, it runs the scripts in a scratch database.
    pub async fn verify(&self) -> Result<Report, Error> {
        self.run_all(Task::Verify).await
    }

    /// Runs again for the tenants that were created or moved meanwhile.
    async fn run_all(&self, task: Task) -> Result<Report, Error> {
        self.config.validate()?;
        let is_wanted = |it: &Destination| self.selection.includes(it);
        let read = async || match &self.completed {
            Some(completed) => Ok(completed.clone()),
            None => Completed::read(&self.config, &self.options, is_wanted).await,
        };
        let mut completed = read().await?;
        let mut outcomes = self.run_pass(task, &completed, None).await?;
        let has_stopped = self.canaries > 0 && !outcomes.iter().all(Outcome::is_success);
        for _ in (0..MOST_LATER_PASSES).take_while(|_| !has_stopped) {
            let later = match read().await {
                Ok(later) => later,
                Err(error) => {
                    let common = self.config.registry_database();
                    outcomes.extend(common.map(|it| {
                        let common = Destination::Database(it.key.clone());
                        Outcome::of(&common, &it.write.database).with(error)
                    }));
                    break;
                }
            };
            let mut changed = later.changed_since(&completed);
            changed.retain(is_wanted);
            let gone = completed.registered.difference(&later.registered);
            let outdated = BTreeSet::from_iter(gone.chain(&changed).map(Destination::to_string));
            outcomes.retain(|it| it.is_success() || !outdated.contains(it.label()));
            completed = later;
            if changed.is_empty() {
                break;
            }
            outcomes.extend(self.run_pass(task, &completed, Some(&changed)).await?);
        }
        for (shard, (database, error)) in completed.unreachable {
            outcomes.extend(is_wanted(&shard).then(|| Outcome::of(&shard, &database).with(error)));
        }
        Ok(Report(outcomes))
    }

    async fn run_pass(
        &self,
        task: Task,
        completed: &Completed,
        only: Option<&BTreeSet<Destination>>,
    ) -> Result<Vec<Outcome>, Error> {
        let fleet = Fleet::new(completed, &self.selection)?;
        let is_due =
            |it: &&Target<'_>| only.map_or(it.is_selected, |only| only.contains(&it.destination));
        let targets = Vec::from_iter(fleet.targets.iter().filter(is_due));
        self.check(task, &targets)?;
        let shared = &(Scratch::new(), Rehearsals::default());
        // A database that is also the common one would otherwise wait for its own lock.
        let turns = &HashMap::<_, Mutex<()>>::from_iter(
            targets.iter().map(|it| (it.place(), Mutex::default())),
        );

        let limits = targets.iter().map(|it| it.write.max_server_connections);
        // In a separation, the common database and a shard each read what the other drops.
        let may_separate = self.options.reassign && targets.iter().any(|it| it.shard().is_none());
        let most = if may_separate { 1 } else { self.parallel };
        let parallel = limits.flatten().fold(most, usize::min).max(1);
        let mut finished: Vec<(usize, Outcome)> = Vec::new();
        let progress = |finished: &[(usize, Outcome)]| {
            (self.on_progress)(Progress {
                done: finished.len(),
                total: targets.len(),
                latest: finished.last().map(|(_, outcome)| outcome),
            });
        };
        progress(&finished);
        let has_canaries = task == Task::Migrate && !self.options.dry_run;
        let count = if has_canaries { self.canaries } else { 0 };
        let (canaries, others) = canary::split(&targets, count);
        for (task, stage) in [(Task::Canary, canaries), (task, others)] {
            let failed = finished.iter().find(|(_, outcome)| !outcome.is_success());
            let failed = failed.map(|(_, outcome)| outcome.label().to_owned());
            let mut work = Vec::new();
            for (index, target) in stage {
                let (fleet, failed) = (&fleet, failed.as_deref());
                work.push(async move {
                    let _turn = turns[&target.place()].lock().await;
                    match failed {
                        Some(failed) => (index, canary::held_back(target, failed)),
                        None => (
                            index,
                            Box::pin(self.run_one(task, fleet, target, shared)).await,
                        ),
                    }
                });
            }
            let mut running = futures_util::stream::iter(work).buffer_unordered(parallel);
            while let Some(next) = running.next().await {
                finished.push(next);
                progress(&finished);
            }
        }
        finished.sort_by_key(|&(index, _)| index);
        Ok(finished.into_iter().map(|(_, it)| it).collect())
    }

    /// Reports once, before connecting, the errors that every database would have.
    fn check(&self, task: Task, targets: &[&Target<'_>]) -> Result<(), Error> {
        let mut scripts = std::collections::BTreeMap::new();
        for target in targets.iter().filter(|target| target.is_ours) {
            Connection::supports(target.write)?;
            let kind = (target.write.dialect, target.scope());
            let deployment = self.options.scripts.deployment(kind.0, kind.1)?;
            scripts.insert(kind, deployment.scripts.as_deref().map_err(refusal)?);
        }
        if task == Task::Migrate {
            let Exceptions {
                adopt_through,
                accepted_edits,
                ..
            } = &self.options.exceptions;
            for name in adopt_through.iter().chain(accepted_edits) {
                plan::check_name(name, scripts.values().copied()).map_err(refusal)?;
            }
        }
        Ok(())
    }

    async fn run_one(
        &self,
        task: Task,
        fleet: &Fleet<'_>,
        target: &Target<'_>,
        (scratch, rehearsals): &(Scratch, Rehearsals),
    ) -> Outcome {
        let (start, mut outcome) = (Instant::now(), Outcome::new(target));
        if !target.is_ours {
            let note = "it is not the common database, and no storage provider uses it; \
                name it (--database) to include it";
            outcome.notes.push(note.into());
            outcome.status = Status::Skipped;
            return outcome;
        }
        let examiner = Examiner {
            options: &self.options,
            fleet,
            target,
            scratch,
            rehearsals,
        };
        let result = match task {
            Task::Migrate => deploy::run(examiner, &mut outcome).await,
            Task::Canary => canary::run(examiner, &mut outcome).await,
            Task::Verify => verify::run(examiner, &mut outcome).await,
        };
        let changes = outcome.created
            || outcome.is_reassigned
            || outcome.has_changed_logins
            || !outcome.scripts.is_empty()
            || !outcome.adopted.is_empty();
        outcome.status = match &result {
            Err(error) if error.kind() == ErrorKind::Usage => Status::Refused,
            Err(_) => Status::Failed,
            Ok(()) if !outcome.drift.is_empty() => Status::Drifted,
            Ok(()) if changes && self.options.dry_run => Status::Pending,
            Ok(()) if changes => Status::Migrated,
            Ok(()) => Status::UpToDate,
        };
        outcome.error = result.err();
        outcome.elapsed = start.elapsed();
        outcome
    }
}

/// For the operations on tenants.
impl Migrator {
    /// The same options, for these shards of a set alone, or all of them if there are none.
    pub(crate) fn for_shards(&self, completed: Completed, set: &str, shards: &[i16]) -> Self {
        let mut migrator = self.clone();
        migrator.selection = Selection {
            shards: shards.iter().copied().collect(),
            shard_sets: [set.to_owned()].into(),
            databases: BTreeSet::new(),
        };
        (migrator.config, migrator.completed) = (completed.config.clone(), Some(completed));
        migrator
    }

    /// The endpoint, with the login that does the work.
    pub(crate) fn as_admin(&self, endpoint: &EndpointSettings) -> EndpointSettings {
        self.options.as_admin(endpoint)
    }
}

impl fmt::Debug for Migrator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Migrator")
            .field("selection", &self.selection)
            .field("create", &self.options.create)
            .field("dry_run", &self.options.dry_run)
            .finish_non_exhaustive()
    }
}
