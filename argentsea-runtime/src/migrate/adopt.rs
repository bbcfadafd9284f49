//! Decides whose scripts `--adopt` may record in a database without running them.

use argentsea_catalog::bundle::{Deployment, Runnable};

use super::compare::Finding;
use super::errors::refusal;
use super::examiner::{Examiner, WAY_OUT};
use super::history::{after_shipped, plan_in_any_order};
use super::ledger::{Event, Ledger};
use super::objects::Snapshot;
use super::plan::Plan;
use super::replay::{Planned, Stages};
use super::report::Outcome;
use super::session::{PerDialect, Session};
use super::words::Words;
use crate::base::error::Error;

/// Whether there is a table, view or routine that is neither ArgentSea's nor an extension's.
const IS_POPULATED: PerDialect = [
    "SELECT EXISTS (
        SELECT FROM (
            SELECT tableoid, oid, relnamespace, relname FROM pg_catalog.pg_class WHERE relkind IN ('r', 'p', 'v')
            UNION ALL SELECT tableoid, oid, pronamespace, proname FROM pg_catalog.pg_proc
        ) AS o (catalog, id, namespace, name)
        JOIN pg_catalog.pg_namespace AS n ON n.oid = o.namespace
        WHERE o.id >= 16384 AND n.nspname NOT IN ('argentsea_meta', 'orleans') AND o.name !~ '^orleans_'
          AND NOT EXISTS (
            SELECT FROM pg_catalog.pg_depend WHERE classid = o.catalog AND objid = o.id AND deptype = 'e')
    )::text",
    "SELECT TOP (1) N'true' FROM sys.objects AS o JOIN sys.schemas AS s ON s.schema_id = o.schema_id
    WHERE o.is_ms_shipped = 0 AND o.type IN ('U', 'V', 'P', 'FN', 'IF', 'TF')
      AND s.name NOT IN (N'argentsea_meta', N'orleans', N'sys') AND o.name NOT LIKE N'Orleans%'",
];

pub(super) async fn is_populated(session: &mut Session) -> Result<bool, Error> {
    session.is_true(IS_POPULATED, &[]).await
}

/// For each package, whether its scripts can be adopted in a database that is populated.
///
/// Where several crates share the database, its tables may all be another crate's. So a crate that
/// creates objects is adopted only if one of them exists.
pub(super) async fn adoptable(
    examiner: Examiner<'_>,
    session: &mut Session,
    deployment: &Deployment,
    ledger: &Ledger,
) -> Result<Vec<bool>, Error> {
    let mut owners = ledger.entries.iter().filter(|it| it.package.is_some());
    if let [only] = &deployment.packages[..]
        && owners.all(|entry| entry.package == only.name)
    {
        return Ok(vec![true]);
    }
    let from_nothing = plan_in_any_order(deployment, &Ledger::absent(deployment.scope));
    let scripts = after_shipped(deployment, &from_nothing.map_err(refusal)?.pending);
    let stages = match examiner.stages(session, &scripts).await {
        Ok(stages) => stages,
        Err(_) if examiner.options.accept_drift => {
            return Ok(vec![true; deployment.packages.len()]);
        }
        Err(reason) => return Err(cannot_compare(&reason)),
    };
    let live = examiner.read(session).await?;
    let adoptable = |place| {
        let is_own = |it: &Planned<'_>| it.script.package == Some(place);
        let before = scripts
            .iter()
            .position(is_own)
            .and_then(|at| stages.after(at));
        let after = scripts
            .iter()
            .rposition(is_own)
            .and_then(|at| stages.after(at + 1));
        let own = before.zip(after).into_iter().flat_map(|(before, after)| {
            let names = after
                .objects
                .keys()
                .filter(|it| !["schema", "extension"].contains(&&*it.kind));
            names.filter(|it| !before.objects.contains_key(it))
        });
        let own = Vec::from_iter(own);
        own.is_empty() || own.iter().any(|name| live.objects.contains_key(name))
    };
    Ok((0..deployment.packages.len()).map(adoptable).collect())
}

/// Refuses to record scripts that the database does not show the work of.
pub(super) async fn compare(
    examiner: Examiner<'_>,
    session: &mut Session,
    deployment: &Deployment,
    plan: &Plan<'_>,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    let adopted = plan.records.iter().filter(|(_, it)| *it == Event::Adopted);
    let adopted = Vec::from_iter(adopted.map(|(script, _)| &script.path));
    if adopted.is_empty() || examiner.options.accept_drift {
        return Ok(());
    }
    let scripts = after_shipped(deployment, &plan.settled);
    let stages = examiner.stages(session, &scripts).await;
    let stages = stages.map_err(|reason| cannot_compare(&reason))?;
    let live = examiner.read(session).await?;
    let comparison = Comparison {
        examiner,
        scripts: &scripts,
        stages: &stages,
        live: &live,
    };
    let findings = comparison.after(session, scripts.len()).await?;
    if findings.is_empty() {
        let changes_nothing = |count: &usize| {
            let before = stages.after(count - 1);
            before.is_some_and(|before| examiner.findings(before, &stages.last).is_empty())
        };
        let unseen = (1..=scripts.len()).rev().take_while(changes_nothing);
        let unseen = unseen.map(|count| &scripts[count - 1].script.path);
        (outcome.notes).extend(unseen.filter(|it| adopted.contains(it)).map(|path| {
            format!("{path} changes no definition, so nothing shows whether it has run")
        }));
        return Ok(());
    }
    for finding in findings {
        outcome.add_difference(finding.difference);
    }
    let mut advice =
        "Correct it, or adopt only the scripts that it has had (--adopt-through)".into();
    for (count, Planned { script, .. }) in (1..scripts.len()).zip(&scripts).rev() {
        if adopted.contains(&&script.path)
            && stages.after(count).is_some()
            && comparison.after(session, count).await?.is_empty()
        {
            let path = &script.path;
            advice = format!("It matches them as far as {path}, so say `--adopt-through {path}`");
            break;
        }
    }
    Err(refusal(format_args!(
        "it differs from the scripts that would be recorded. {advice}; or take it as it is \
         (--accept-drift)"
    )))
}

fn cannot_compare(reason: &str) -> Error {
    refusal(format_args!(
        "it must be compared before it is adopted, but {reason}. {WAY_OUT}"
    ))
}

struct Comparison<'a> {
    examiner: Examiner<'a>,
    scripts: &'a [Planned<'a>],
    stages: &'a Stages,
    live: &'a Snapshot,
}

impl Comparison<'_> {
    /// What shows that the database has not had the first `count` scripts. The shipped scripts have
    /// yet to run. What is extra may be another tool's, unless a script names it, perhaps to drop it.
    async fn after(&self, session: &mut Session, count: usize) -> Result<Vec<Finding>, Error> {
        let (examiner, stages) = (self.examiner, self.stages);
        let stage = stages.after(count).unwrap_or(&stages.last);
        let expected = examiner.expected(session, stage, None, self.live).await?;
        let (shipped, own): (Vec<&Runnable>, Vec<_>) =
            (self.scripts.iter().map(|it| it.script)).partition(|it| it.release.is_some());
        let shipped = stages.after(shipped.len()).unwrap_or(stage);
        let words = Words::of(own);
        let mut findings = examiner.findings(&expected, self.live);
        findings.retain(|it| {
            let is_shipped = shipped.objects.contains_key(&it.name);
            !is_shipped && it.extra().is_none_or(|name| words.has(name))
        });
        Ok(findings)
    }
}
