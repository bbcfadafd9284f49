//! Brings one database up to the scripts.

use argentsea_catalog::Scope;
use argentsea_catalog::bundle::Deployment;

use super::apply::{self, Applier, BEGIN, COMMIT};
use super::errors::{may_be_missing, refusal};
use super::examiner::Examiner;
use super::fleet::{Fleet, Target};
use super::hazards;
use super::ledger::{Ledger, write_identity};
use super::lock;
use super::options::Options;
use super::plan::{Plan, State, plan};
use super::reassign;
use super::recording::Recording;
use super::report::Outcome;
use super::session::{self, PerDialect, Session};
use super::watch::Watch;
use super::{adopt, create, logins, rights, separate};
use crate::base::error::{Error, ErrorKind};
use crate::config::EndpointSettings;
use crate::driver::Identity;
use crate::driver::occupancy::Survey;

const HAS_DOTNET_MEMBERS: PerDialect = [
    "SELECT 'true' FROM pg_catalog.pg_class WHERE relname = 'orleans_cluster_member' LIMIT 1",
    "SELECT TOP (1) N'true' FROM sys.tables WHERE LOWER(name) = N'orleansclustermember'",
];

struct Run<'a> {
    options: &'a Options,
    fleet: &'a Fleet<'a>,
    target: &'a Target<'a>,
    examiner: Examiner<'a>,
    deployment: &'a Deployment,
    settings: EndpointSettings,
    watch: &'a Watch<'a>,
}

pub(super) async fn run(examiner: Examiner<'_>, outcome: &mut Outcome) -> Result<(), Error> {
    let (options, fleet, target) = (examiner.options, examiner.fleet, examiner.target);
    let settings = options.as_admin(target.write);
    let watch = &Watch::new(outcome.label(), &settings, &*options.on_wait);
    let run = Run {
        options,
        fleet,
        target,
        examiner,
        deployment: (options.scripts).deployment(target.write.dialect, target.scope())?,
        settings: settings.clone(),
        watch,
    };
    watch.over(open_and_migrate(&run, outcome)).await
}

async fn open_and_migrate(run: &Run<'_>, outcome: &mut Outcome) -> Result<(), Error> {
    let (options, target) = (run.options, run.target);
    let configured = run.configured_identity();
    let Some(mut session) = run.open(outcome).await? else {
        let ledger = Ledger::absent(target.scope());
        list(&run.plan(&ledger, &[])?, outcome);
        return Ok(());
    };
    if options.dry_run {
        return run.migrate(&mut session, configured, outcome).await;
    }
    let locked = lock::acquire(&mut session, run.watch).await;
    locked.map_err(|error| error.within("cannot lock the database"))?;
    let result = run.migrate(&mut session, configured, outcome).await;
    if result.is_ok() || apply::roll_back(&mut session).await {
        lock::release(session).await;
    }
    result
}

impl Run<'_> {
    /// Every role that the configuration gives this database: common, or a shard.
    fn configured_identity(&self) -> Identity {
        let database = &self.target.write.database;
        let uses = self.fleet.at(self.target, database).into_iter();
        let mut parts = Vec::from_iter(uses.map(Target::shard));
        parts.sort_unstable();
        parts.dedup();
        Identity(parts)
    }

    /// Returns `None` if a dry run would create the database.
    async fn open(&self, outcome: &mut Outcome) -> Result<Option<Session>, Error> {
        let settings = &self.settings;
        let error = match Session::open(settings).await {
            Err(error) if may_be_missing(&error) => error,
            opened => return opened.map(Some),
        };
        if self.target.is_registered {
            return Err(error);
        }
        if !self.options.create {
            let note = "to create a database that is missing, ask for that (--create)";
            outcome.notes.push(note.into());
            return Err(error);
        }
        if (self.deployment.access.iter()).any(|it| it.unknown_calls.is_some()) {
            rights::in_service(self.examiner, None, self.deployment, true).await?;
        }
        outcome.created = create::database(self.options, settings).await?;
        if self.options.dry_run {
            return if outcome.created {
                Ok(None)
            } else {
                Err(error)
            };
        }
        // SQL Server lists a database before it can be opened, and PgBouncer waits before it tries
        // one again.
        for retry in 1..=self.options.retries.min(6) {
            match Session::open(settings).await {
                Err(error) if may_be_missing(&error) || error.is_unavailable() => {
                    session::pause(retry).await
                }
                opened => return opened.map(Some),
            }
        }
        Session::open(settings).await.map(Some)
    }

    fn plan(&self, ledger: &Ledger, adoptable: &[bool]) -> Result<Plan<'_>, Error> {
        let scripts = self.deployment.scripts.as_deref().map_err(refusal)?;
        let state = State {
            entries: &ledger.entries,
            adoptable,
        };
        let (packages, exceptions) = (&self.deployment.packages, &self.options.exceptions);
        plan(scripts, packages, &state, exceptions).map_err(refusal)
    }

    async fn migrate(
        &self,
        session: &mut Session,
        configured: Identity,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let options = self.options;
        if options.reassign {
            separate::run(self.examiner, session, &configured, outcome).await?;
        }
        let (new_identity, former_shard) = self.new_identity(session, configured, outcome).await?;
        outcome.is_reassigned |= former_shard.is_some();
        let mut ledger = Ledger::read(session, self.target.scope()).await?;
        let adopts = options.exceptions.adopt || !options.exceptions.adopt_through.is_empty();
        let may_be_new = options.create && !ledger.exists;
        let is_populated = (adopts || may_be_new) && adopt::is_populated(session).await?;
        let mut adoptable = Vec::new();
        if adopts && is_populated {
            adoptable = adopt::adoptable(self.examiner, session, self.deployment, &ledger).await?;
        }
        let plan = self.plan(&ledger, &adoptable)?;
        // The shipped script would refuse it too, but only after the ledger and the logins were made.
        if self.target.scope() == Scope::Common
            && plan.pending.iter().any(|script| script.release.is_some())
            && session.is_true(HAS_DOTNET_MEMBERS, &[]).await?
        {
            return Err(refusal(
                "it holds the membership table of ArgentSea for .NET, and the two cannot share a \
                 cluster; give this one a common database of its own",
            ));
        }
        if adopts && is_populated {
            adopt::compare(self.examiner, session, self.deployment, &plan, outcome).await?;
        }
        let is_new = !ledger.exists && !is_populated;
        let in_service =
            rights::in_service(self.examiner, Some(session), self.deployment, is_new).await?;
        if options.dry_run {
            list(&plan, outcome);
            let found = hazards::find(session, &plan.pending, &self.deployment.search_path).await;
            outcome.warnings = found.map_err(|error| error.within("cannot measure the tables"))?;
            if options.reassign {
                (outcome.notes)
                    .extend(reassign::run(session, options, self.target, former_shard).await?);
            }
            return Ok(());
        }
        if options.logins {
            logins::refuse_open_databases(session, self.fleet, self.target).await?;
        }
        // Even if this run did not create it, since a killed run may have.
        if may_be_new && !is_populated {
            logins::close_new(session, self.fleet, self.target).await?;
        }

        // First, since after the reassignment nothing would show that it is a copy.
        if former_shard.is_some() {
            logins::close_copy(session, self.fleet, self.target, outcome).await?;
        }

        let last = ledger.last;
        let has_rows = !plan.records.is_empty() || !plan.owners.moves.is_empty();
        let needs_columns = !ledger.is_current && !plan.pending.is_empty();
        if !ledger.exists || needs_columns || new_identity.is_some() || has_rows || options.reassign
        {
            session.execute(session.pick(BEGIN)).await?;
            let recorded = record(session, &mut ledger, new_identity, &plan).await;
            recorded.map_err(|error| error.within("cannot write the ledger"))?;
            let mut changes = Vec::new();
            if options.reassign {
                self.watch.step("reassigning");
                let reassigned = reassign::run(session, options, self.target, former_shard).await;
                changes = reassigned.map_err(|error| error.within("cannot reassign it"))?;
            }
            session.execute(session.pick(COMMIT)).await?;
            outcome.notes.extend(changes);
            outcome.adopted = adopted(&plan);
        }
        let recording = Recording::begin(self.examiner, session, last, &ledger, &plan).await?;
        let applied = self.apply(session, &mut ledger, &plan, outcome).await;
        // Even after a failed script, so that other tenants' logins are shut out.
        let provided = self
            .provide(session, applied.is_ok(), &in_service, outcome)
            .await;
        let done = applied.and(provided);
        match recording {
            Some(recording) if done.is_ok() || apply::roll_back(session).await => {
                self.watch.step("recording the definitions");
                done.and(recording.finish(session, &ledger, &plan, outcome).await)
            }
            _ => done,
        }
    }

    /// Makes the logins that were asked for, and gives those and earlier runs' what the code needs.
    async fn provide(
        &self,
        session: &mut Session,
        is_current: bool,
        in_service: &rights::Calls,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let (options, target) = (self.options, self.target);
        self.watch.step("admitting the logins");
        let admitted = logins::provide(
            options,
            session,
            &self.settings,
            self.fleet,
            target,
            outcome,
        );
        let request = rights::Request {
            deployment: self.deployment,
            target,
            admitted: &admitted.await?,
            in_service,
            is_current,
            retries: options.retries,
        };
        rights::update(session, &request, outcome).await
    }

    /// The shard identity to write, if the database lacks it, and the shard that it is a copy of.
    async fn new_identity(
        &self,
        session: &mut Session,
        configured: Identity,
        outcome: &mut Outcome,
    ) -> Result<(Option<Identity>, Option<i16>), Error> {
        let info = session
            .connection
            .server_info(session.dialect, Survey::Sessions)
            .await?;
        // A standby's ledger may lag, and nothing could be applied there.
        if info.is_read_only && !self.options.dry_run {
            let cause = "its write endpoint is a standby or is read-only";
            return Err(Error::new(ErrorKind::Unavailable, cause).with_transient(true));
        }
        let recorded = info.identity;
        let Some(objection) = recorded.objection(&session.database, self.target.shard()) else {
            return Ok((recorded.0.is_empty().then_some(configured), None));
        };
        // A shard may come to hold the common scripts too, or the common database a shard's.
        if recorded.0.iter().all(|part| configured.0.contains(part)) {
            separate::refuse_second(session, self.target).await?;
        } else {
            // It has none of the data of its new kind, and would get empty tables.
            let is_of_kind = |part: &Option<i16>| part.is_some() == self.target.shard().is_some();
            if !recorded.0.iter().any(is_of_kind) {
                return Err(refusal(format_args!(
                    "{objection}. Correct the configuration"
                )));
            }
            if !self.options.reassign {
                return Err(refusal(format_args!(
                    "{objection}. Correct the configuration or, if this is a copy made for \
                     another tenant, reassign it (--reassign)"
                )));
            }
            outcome.notes.push(format!("reassigning: {objection}"));
        }
        let former =
            (recorded.0.iter()).find(|part| part.is_some() && !configured.0.contains(part));
        Ok((Some(configured), former.copied().flatten()))
    }

    async fn apply(
        &self,
        session: &mut Session,
        ledger: &mut Ledger,
        plan: &Plan<'_>,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let applier = Applier {
            options: self.options,
            search_path: &self.deployment.search_path,
            settled: &plan.settled,
            owners: &plan.owners,
            watch: self.watch,
            settings: &self.settings,
        };
        let mut is_first = plan.settled.is_empty();
        for script in &plan.pending {
            if let Err(error) = applier.apply(session, ledger, script).await {
                let advice = apply::advice(&error, script, is_first);
                outcome.notes.extend(advice.map(Into::into));
                return Err(error);
            }
            is_first &= script.release.is_some();
            outcome.scripts.push(script.path.clone());
        }
        Ok(())
    }
}

/// Writes the identity and the ledger rows for which no script runs, in the open transaction.
async fn record(
    session: &mut Session,
    ledger: &mut Ledger,
    identity: Option<Identity>,
    plan: &Plan<'_>,
) -> Result<(), Error> {
    ledger.prepare(session).await?;
    if let Some(identity) = identity {
        write_identity(session, &identity).await?;
    }
    for entry in &plan.owners.moves {
        ledger.append_move(session, entry).await?;
    }
    for &(script, event) in &plan.records {
        ledger.last += 1;
        ledger
            .append(
                session,
                ledger.last,
                plan.owners.name(script),
                script,
                event,
            )
            .await?;
    }
    Ok(())
}

fn adopted(plan: &Plan<'_>) -> Vec<String> {
    // An entry of format 1 that only gains its package's name is no change to report.
    let moves = plan.owners.moves.iter().filter_map(|entry| {
        let (former, _) = entry.former.last()?;
        Some(format!("{} (moved from `{former}`)", entry.script))
    });
    let records = plan.records.iter().map(|(script, _)| script.path.clone());
    moves.chain(records).collect()
}

fn list(plan: &Plan<'_>, outcome: &mut Outcome) {
    outcome.adopted = adopted(plan);
    outcome.scripts = plan.pending.iter().map(|it| it.path.clone()).collect();
}
