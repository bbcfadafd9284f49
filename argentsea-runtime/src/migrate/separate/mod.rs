//! Separates a shard from the common database, once the database that was both has been copied.
//!
//! Each of the two drops what only the other's scripts made. That is one transaction, in which it
//! first finds each of those tables' rows in the other. The first also checks that the second could.

mod record;
mod removal;
mod twin;

use std::collections::BTreeSet;

use argentsea_catalog::Scope;

use super::apply::{self, BEGIN, COMMIT};
use super::errors::refusal;
use super::examiner::Examiner;
use super::history::History;
use super::ledger::{Ledger, write_identity};
use super::logins;
use super::objects::{self, Name};
use super::reference::Reference;
use super::report::Outcome;
use super::session::Session;
use crate::base::error::Error;
use crate::driver::Identity;
use crate::driver::occupancy::Survey;

pub(super) use record::refuse_second;

/// It does nothing unless the database records a part that the configuration has only elsewhere.
pub(super) async fn run(
    examiner: Examiner<'_>,
    session: &mut Session,
    configured: &Identity,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    let info = (session.connection).server_info(session.dialect, Survey::Identity);
    let mut recorded = info.await?.identity.0;
    recorded.sort_unstable();
    let [None, shard @ Some(_)] = recorded[..] else {
        return Ok(());
    };
    let (kept, lost, scope) = match configured.0[..] {
        [None] => (None, shard, Scope::Tenant),
        [Some(_)] => (shard, None, Scope::Common),
        _ => return Ok(()),
    };
    let targets = examiner.fleet.targets.iter();
    let twins = Vec::from_iter(targets.filter(|it| it.is_ours && it.shard() == lost));
    if twins.is_empty() {
        return Ok(());
    }
    let whose = lost.map_or("the common database".to_owned(), |id| format!("shard {id}"));
    let within = |error: Error| error.within(format_args!("cannot separate it from {whose}"));

    let other = made_by(examiner, session, scope).await.map_err(within)?;
    let own = made_by(examiner, session, examiner.target.scope()).await;
    let own = own.map_err(within)?;
    let names = BTreeSet::from_iter(other.difference(&own));
    let before = objects::read(session).await?;
    let is_present = |name: &&Name| before.objects.contains_key(name);
    let present = Vec::from_iter(names.iter().copied().filter(is_present));
    let tables = Vec::from_iter(present.iter().copied().filter(|it| it.kind == "table"));
    let own_tables = own.difference(&other).filter(|it| it.kind == "table");
    let listed = twin::listed(&tables);

    session.execute(session.pick(BEGIN)).await?;
    let request = twin::Request {
        options: examiner.options,
        tables: &tables,
        kept: &Vec::from_iter(own_tables.filter(is_present)),
        part: kept,
        copied_shard: kept.filter(|_| kept != examiner.target.shard()),
    };
    request.check(session, &twins).await.map_err(within)?;
    if examiner.options.dry_run {
        apply::roll_back(session).await;
        outcome.is_reassigned = true;
        (outcome.notes).push(format!("would drop the tables of {whose}: {listed}"));
        return Ok(());
    }
    removal::run(session, &present).await.map_err(within)?;
    write_identity(session, &Identity(vec![kept])).await?;

    let ledger = Ledger::read(session, scope).await?;
    record::add(session, &ledger, lost).await?;
    if let Some(mut reference) = Reference::read(session).await? {
        // A copy is open to every login, even if its original was not.
        if reference.expected.is_closed() {
            logins::close_new(session, examiner.fleet, examiner.target).await?;
        }
        let after = objects::read_uncommitted(session).await?;
        let is_gone = |name: &Name| {
            (names.contains(name) || before.objects.contains_key(name))
                && !after.objects.contains_key(name)
        };
        (reference.expected.objects).retain(|name, _| !is_gone(name));
        // One that was behind the ledger stays so.
        reference.entry = match reference.entry == ledger.last {
            true => ledger.last + 1,
            false => 0,
        };
        reference.write(session).await?;
    }
    session.execute(session.pick(COMMIT)).await?;
    outcome.is_reassigned = true;
    (outcome.notes).push(format!("dropped the tables of {whose}: {listed}"));
    Ok(())
}

/// What the scripts of `scope` that the database has had leave in an empty one.
async fn made_by(
    examiner: Examiner<'_>,
    session: &mut Session,
    scope: Scope,
) -> Result<BTreeSet<Name>, Error> {
    let history = History::of_scope(session, examiner.options, scope).await?;
    if let Some(other) = history.other_crates.first() {
        return Err(refusal(format_args!(
            "this run lacks the scripts of `{other}`; run from a crate that uses them all"
        )));
    }
    if !history.is_known || history.scripts.is_empty() {
        return Err(refusal(format_args!(
            "its ledger does not agree with the {} scripts",
            scope.keyword()
        )));
    }
    let stages = examiner.stages(session, &history.scripts).await;
    let stages = stages.map_err(refusal)?;
    Ok(BTreeSet::from_iter(stages.last.objects.keys().cloned()))
}
