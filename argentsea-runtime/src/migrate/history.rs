//! The scripts that a database has had, as far as this run has them.

use std::collections::BTreeSet;

use argentsea_catalog::Scope;
use argentsea_catalog::bundle::{Deployment, Runnable};

use super::ledger::Ledger;
use super::options::{Exceptions, Options};
use super::plan::{Plan, State, plan};
use super::replay::Planned;
use super::session::Session;
use crate::base::error::Error;

#[derive(Default)]
pub(super) struct History<'a> {
    /// In an order in which they can run.
    pub scripts: Vec<Planned<'a>>,
    /// Whether the ledger accounts for just these scripts, as they are now.
    pub is_current: bool,
    /// Whether `scripts` has those that ran as they were then, though others may be pending.
    pub is_known: bool,
    /// The crates whose scripts it has had too.
    pub other_crates: BTreeSet<String>,
}

impl<'a> History<'a> {
    /// One database can be both the common one and a shard, so this covers each kind of script
    /// that is in the ledger or in `assumed`. Where there is no ledger, it is taken to have had them all.
    pub async fn read(
        session: &mut Session,
        options: &'a Options,
        assumed: &[Scope],
    ) -> Result<Self, Error> {
        Self::with_pending(session, options, &Scope::ALL, assumed, None).await
    }

    /// Only the scripts of `scope`.
    pub async fn of_scope(
        session: &mut Session,
        options: &'a Options,
        scope: Scope,
    ) -> Result<Self, Error> {
        Self::with_pending(session, options, &[scope], &[], None).await
    }

    /// As it will be once the scripts of `scope` have been applied.
    pub async fn ahead(
        session: &mut Session,
        options: &'a Options,
        scope: Scope,
    ) -> Result<Self, Error> {
        Self::with_pending(session, options, &Scope::ALL, &[scope], Some(scope)).await
    }

    async fn with_pending(
        session: &mut Session,
        options: &'a Options,
        scopes: &[Scope],
        assumed: &[Scope],
        pending: Option<Scope>,
    ) -> Result<Self, Error> {
        let mut history = Self {
            is_current: true,
            is_known: true,
            ..Self::default()
        };
        for &scope in scopes {
            let ledger = Ledger::read(session, scope).await?;
            if ledger.entries.is_empty() && !assumed.contains(&scope) {
                continue;
            }
            let deployment = options.scripts.deployment(session.dialect, scope)?;
            let Ok(plan) = plan_in_any_order(deployment, &ledger) else {
                (history.is_current, history.is_known) = (false, false);
                continue;
            };
            history.is_current &= plan.pending.is_empty() || !ledger.exists;
            let others = plan.owners.of_others().filter_map(|it| it.package.clone());
            history.other_crates.extend(others);
            let pending = plan
                .pending
                .iter()
                .filter(|_| !ledger.exists || pending == Some(scope));
            let paths = BTreeSet::from_iter(plan.settled.iter().chain(pending).map(|it| &it.path));
            let scripts = deployment.scripts.iter().flatten();
            let had = Vec::from_iter(scripts.filter(|it| paths.contains(&it.path)));
            history.scripts.extend(after_shipped(deployment, &had));
        }
        Ok(history)
    }
}

pub(super) fn plan_in_any_order<'a>(
    deployment: &'a Deployment,
    ledger: &Ledger,
) -> Result<Plan<'a>, String> {
    let state = State {
        entries: &ledger.entries,
        adoptable: &[],
    };
    let exceptions = Exceptions {
        out_of_order: true,
        ..Exceptions::default()
    };
    let scripts = deployment.scripts.as_deref().map_err(String::clone)?;
    plan(scripts, &deployment.packages, &state, &exceptions)
}

/// The shipped scripts, and then the crates' among `scripts`.
pub(super) fn after_shipped<'a>(
    deployment: &'a Deployment,
    scripts: &[&'a Runnable],
) -> Vec<Planned<'a>> {
    let shipped = (deployment.scripts.iter().flatten()).filter(|it| it.release.is_some());
    let own = scripts.iter().copied().filter(|it| it.release.is_none());
    Vec::from_iter(shipped.chain(own).map(|script| Planned {
        script,
        search_path: &deployment.search_path,
    }))
}
