//! Brings the logins' privileges up to what the crate's code needs, and down to it.

use std::collections::{BTreeMap, BTreeSet};

use argentsea_catalog::access::{Access, Privilege, WRITER};
use argentsea_catalog::bundle::Deployment;

use super::catalog::{self, BEGIN, COMMIT, Catalog, Kind, Right, Standing};
use super::record::{self, Calls, PUBLIC, Record, Row};
use super::uses::{Called, Code};
use crate::base::error::Error;
use crate::migrate::apply::roll_back;
use crate::migrate::errors::lost_a_race;
use crate::migrate::fleet::Target;
use crate::migrate::report::Outcome;
use crate::migrate::session::{Session, pause};
use crate::migrate::writers;

pub(in crate::migrate) struct Request<'a> {
    pub deployment: &'a Deployment,
    pub target: &'a Target<'a>,
    /// The logins that this run has admitted, with their roles.
    pub admitted: &'a [(&'a str, &'static str)],
    /// What running nodes may call, where that is not recorded.
    pub in_service: &'a Calls,
    /// Whether every script has run. Otherwise the old code still runs, and keeps its privileges.
    pub is_current: bool,
    pub retries: u32,
}

/// Does nothing in a database whose logins no run has made.
pub(in crate::migrate) async fn update(
    session: &mut Session,
    request: &Request<'_>,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    let record = Record::read(session).await?;
    let package = &*record::package(request.deployment);
    // Another crate may have made the logins that this one is configured with.
    let is_ours = |row: &&Row| row.package == package || request.target.has_login(&row.grantee);
    let mut logins = BTreeSet::from_iter(
        record
            .logins()
            .filter(is_ours)
            .map(|it| (&*it.grantee, &*it.privilege)),
    );
    logins.retain(|(login, _)| request.admitted.iter().all(|it| it.0 != *login));
    logins.extend(request.admitted.iter().copied());
    if logins.is_empty() {
        return Ok(());
    }
    let access = match &request.deployment.access {
        Ok(access) if catalog::is_listed(session).await? => access,
        other => {
            let reason = other.as_ref().err();
            let reason = reason.map_or("the server lists no permissions", String::as_str);
            (outcome.notes).push(format!(
                "the logins have only what the scripts grant: {reason}"
            ));
            return Ok(());
        }
    };
    let mut retries = 0;
    loop {
        match attempt(session, request, access, &record, &logins).await {
            Ok((has_changed, notes)) => {
                outcome.has_changed_logins |= has_changed;
                break outcome.notes.extend(notes);
            }
            Err(error) => {
                let is_usable = roll_back(session).await;
                if !is_usable || retries == request.retries || !lost_a_race(&error, retries) {
                    return Err(error.within("cannot give the logins their privileges"));
                }
            }
        }
        retries += 1;
        pause(retries).await;
    }
    Ok(())
}

/// Returns whether it changed a privilege, and notes on what it did.
async fn attempt(
    session: &mut Session,
    request: &Request<'_>,
    access: &Access,
    record: &Record,
    logins: &BTreeSet<(&str, &str)>,
) -> Result<(bool, Vec<String>), Error> {
    session.execute(session.pick(BEGIN)).await?;
    let catalog = Catalog::read(session).await?;
    let package = &*record::package(request.deployment);
    let earlier = &record.calls(package).called | &request.in_service.called;
    let code = Code::new(access, &catalog, Called::NamedAnd(&earlier));
    let recorded = record.rights(&catalog, |_| true);
    let is_open =
        |right: Right| catalog.objects[right.0].is_public || recorded.contains(&(PUBLIC, right));

    let mut closed = BTreeSet::new();
    if logins.iter().any(|&(_, role)| role == WRITER) {
        let open = code
            .open_by_default()
            .map(|place| (place, Privilege::Execute));
        closed.extend(open.filter(|&it| is_open(it) && catalog.objects[it.0].is_ours));
    }
    let mut rows = BTreeSet::new();
    if !request.is_current {
        rows.extend(earlier.iter().map(|it| Row::of_called(package, it.clone())));
    }
    let mut wanted = BTreeMap::<&str, (BTreeSet<Right>, BTreeSet<Right>)>::new();
    for &(login, role) in logins {
        if catalog::standing(session, login).await? == Standing::Admitted {
            let held = catalog.held(session, login).await?;
            let uses = code.uses(role, |right| held.contains(&right) || is_open(right));
            let routines = uses.iter().filter_map(|it| it.routine.clone());
            rows.extend(routines.map(|it| Row::of_called(package, it)));
            let entry = wanted.entry(login).or_default();
            (entry.0).extend(
                uses.into_iter()
                    .flat_map(|it| it.rights.into_iter().chain(it.searched)),
            );
            entry.1 = held;
            rows.insert(Row::of_login(package, login, role));
        }
    }
    // For a later run that lacks the sources.
    let known = &record.calls(package).uncalled | &request.in_service.uncalled;
    for routine in access.routines.iter().filter(|it| it.is_undecided()) {
        let name = routine.name.to_string();
        if !routine.is_named
            && !earlier.contains(&name)
            && (access.unknown_calls.is_none() || known.contains(&name))
        {
            rows.insert(Row::of_uncalled(package, name));
        }
    }
    // Another owner's `SECURITY DEFINER` routines, indexes and materialized views called them as `PUBLIC`.
    let objects = catalog.objects.iter().filter(|_| !closed.is_empty());
    let run_code = objects.filter(|it| it.runs_as_owner || it.kind == Kind::Table);
    for owner in BTreeSet::from_iter(
        run_code
            .map(|it| it.owner.as_str())
            .filter(|it| !it.is_empty()),
    ) {
        let held = catalog.held(session, owner).await?;
        let entry = wanted.entry(owner).or_default();
        entry.0.extend(&closed);
        entry.1 = held;
    }

    let (mut changes, mut notes) = (Vec::new(), Vec::new());
    let mut kept = BTreeSet::new();
    for &right in &closed {
        kept.insert((PUBLIC, right));
        changes.extend(
            catalog.objects[right.0]
                .is_public
                .then_some(("REVOKE", PUBLIC, right)),
        );
    }
    for (&grantee, (rights, held)) in &wanted {
        for &right in rights {
            let object = &catalog.objects[right.0];
            let is_held = held.contains(&right) || (object.is_public && !closed.contains(&right));
            if !is_held && !object.is_ours {
                let right = catalog.describe(right);
                notes.push(format!(
                    "`{grantee}` needs {right}, which only its owner can grant"
                ));
            } else if !is_held || recorded.contains(&(grantee, right)) {
                kept.insert((grantee, right));
                changes.extend((!is_held).then_some(("GRANT", grantee, right)));
            }
        }
    }
    let of_others = record.rights(&catalog, |it| it != package);
    let mut is_present = BTreeMap::new();
    for (grantee, right) in record.rights(&catalog, |it| it == package) {
        if grantee == PUBLIC || kept.contains(&(grantee, right)) {
            continue;
        }
        if !is_present.contains_key(grantee) {
            let standing = catalog::standing(session, grantee).await?;
            is_present.insert(grantee, standing != Standing::Missing);
        }
        if is_present[grantee] && !request.is_current {
            kept.insert((grantee, right));
        } else if is_present[grantee] && !of_others.contains(&(grantee, right)) {
            changes.push(("REVOKE", grantee, right));
        }
    }

    rows.extend(
        (kept.iter()).map(|&(grantee, right)| Row::of_right(package, grantee, &catalog, right)),
    );
    let mut statements =
        Vec::from_iter(changes.iter().map(|&(verb, grantee, (place, privilege))| {
            let (on, to) = (
                &catalog.objects[place].reference,
                if verb == "GRANT" { "TO" } else { "FROM" },
            );
            let grantee = match grantee {
                PUBLIC => "PUBLIC".to_owned(),
                login => session.dialect.quote(login),
            };
            format!("{verb} {} ON {on} {to} {grantee}", privilege.keyword())
        }));
    statements.extend(record.replace(session, package, &rows));
    if !changes.is_empty() {
        writers::watch(session).await?;
    }
    if !statements.is_empty() {
        session.execute(&statements.join(";\n")).await?;
    }
    writers::commit(session, COMMIT).await?;
    notes.extend(summary(&changes));
    Ok((!changes.is_empty(), notes))
}

/// It names no login, so that tenants with the same changes are listed together.
fn summary(changes: &[(&str, &str, Right)]) -> Option<String> {
    let granted = changes.iter().filter(|it| it.0 == "GRANT").count();
    let revoked = changes.len() - granted;
    (!changes.is_empty())
        .then(|| format!("the logins' privileges: {granted} granted, {revoked} revoked"))
}
