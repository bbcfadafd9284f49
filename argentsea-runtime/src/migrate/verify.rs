//! Compares one database with the scripts.

use argentsea_catalog::Dialect;
use argentsea_catalog::bundle::Deployment;

use super::compare::{self, Finding};
use super::errors::refusal;
use super::examiner::{Examiner, WAY_OUT};
use super::history::{History, plan_in_any_order};
use super::ledger::{Ledger, UNREADABLE};
use super::reference::Reference;
use super::report::Outcome;
use super::rights;
use super::session::Session;
use crate::base::error::Error;
use crate::driver::occupancy::Survey;

/// The logins that may connect to the database, except PostgreSQL's superusers.
const ADMITTED: [&str; 2] = [
    "SELECT rolname::text FROM pg_catalog.pg_roles
    WHERE rolcanlogin AND NOT rolsuper
      AND pg_catalog.has_database_privilege(oid, pg_catalog.current_database(), 'CONNECT')",
    "SELECT CAST(name AS nvarchar(128)) FROM sys.database_principals WHERE type IN ('S', 'U', 'E')",
];

pub(super) async fn run(examiner: Examiner<'_>, outcome: &mut Outcome) -> Result<(), Error> {
    let (options, fleet, target) = (examiner.options, examiner.fleet, examiner.target);
    let dialect = target.write.dialect;
    let deployment = options.scripts.deployment(dialect, target.scope())?;
    let mut session = Session::open(&options.as_admin(target.write)).await?;

    let identity = session
        .connection
        .server_info(dialect, Survey::Sessions)
        .await?
        .identity;
    (outcome.drift).extend(identity.objection(&session.database, target.shard()));
    let ledger = Ledger::read(&mut session, target.scope()).await?;
    // SQL Server hides a table that the login cannot read. An identity is always written together
    // with a ledger, so the ledger exists.
    if dialect == Dialect::SqlServer && !ledger.exists && !identity.0.is_empty() {
        return Err(refusal(UNREADABLE));
    }
    compare_ledger(deployment, &ledger, outcome);
    for finding in compare_objects(examiner, &mut session, &ledger, outcome).await? {
        outcome.add_difference(finding.difference);
    }

    for [user] in session.rows(session.pick(ADMITTED)).await? {
        if target.shard().is_some()
            && !examiner.is_configured(&user)
            && let Some(other) = (fleet.with_login(target, &user).iter()).find_map(|it| it.shard())
        {
            (outcome.drift).push(format!("`{user}`, the login of shard {other}, can connect"));
        }
    }
    let is_configured = |login: &str| examiner.is_configured(login);
    rights::check(&mut session, deployment, target, is_configured, outcome).await
}

fn compare_ledger(deployment: &Deployment, ledger: &Ledger, outcome: &mut Outcome) {
    // A database that was set up by hand is judged by its objects alone.
    if !ledger.exists {
        return outcome.notes.push("it has no ledger".into());
    }
    match plan_in_any_order(deployment, ledger) {
        Ok(plan) => {
            let names = plan.pending.iter().map(|script| &script.path);
            (outcome.drift).extend(names.map(|name| format!("{name} has not been applied")));
        }
        Err(reason) => outcome.drift.push(reason),
    }
}

async fn compare_objects(
    examiner: Examiner<'_>,
    session: &mut Session,
    ledger: &Ledger,
    outcome: &mut Outcome,
) -> Result<Vec<Finding>, Error> {
    let mut reference = Reference::read(session).await?;
    let live = examiner.read(session).await?;
    let mut unconfirmed = None;
    if let Some(reference) = reference.as_mut().filter(|it| it.entry == ledger.last) {
        compare::reword(session, &mut reference.expected, &live).await?;
        let mut findings = examiner.findings(&reference.expected, &live);
        if reference.unconfirmed.is_empty() {
            return Ok(findings);
        }
        findings.retain(|it| !reference.unconfirmed.contains(&it.subject()));
        unconfirmed = Some((reference.unconfirmed.clone(), findings));
    }

    let target = examiner.target;
    let uses = examiner.fleet.at(target, &target.write.database);
    let scopes = Vec::from_iter(uses.iter().map(|it| it.scope()));
    let history = History::read(session, examiner.options, &scopes).await?;
    if let Some((subjects, findings)) = unconfirmed {
        let obstacle = match history.other_crates.first() {
            _ if !history.is_current => Some("some scripts have yet to be applied".into()),
            Some(other) => Some(format!("this run lacks the scripts of `{other}`")),
            None => examiner.stages(session, &history.scripts).await.err(),
        };
        if let Some(obstacle) = obstacle {
            (outcome.drift).extend(subjects.iter().map(|it| format!("{it} is unconfirmed")));
            outcome.notes.push(format!(
                "what is unconfirmed may or may not be as the scripts have it, and {obstacle}. {WAY_OUT}"
            ));
            return Ok(findings);
        }
    }
    if !history.is_current {
        let problem = "its definitions cannot be compared until it has been migrated";
        outcome.drift.push(problem.into());
        return Ok(Vec::new());
    }
    let stages = examiner.stages(session, &history.scripts).await;
    let stages = stages.map_err(|reason| {
        refusal(format_args!(
            "it records no reference to compare with, and {reason}. {WAY_OUT}"
        ))
    })?;
    let recorded = reference.as_ref().map(|it| &it.expected);
    let expected = (examiner.expected(session, &stages.last, recorded, &live)).await?;
    let mut findings = examiner.findings(&expected, &live);
    if !history.other_crates.is_empty() {
        let names = Vec::from_iter(history.other_crates.iter().map(|name| format!("`{name}`")));
        outcome.notes.push(format!(
            "it records no reference and also has scripts of {}, so extra objects, columns and \
             grants were not looked for; to find those, verify from a crate that uses them all",
            names.join(", ")
        ));
        findings.retain(|it| it.extra().is_none());
    }
    Ok(findings)
}
