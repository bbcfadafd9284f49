//! Finds the calls that a configured login could not run.

use std::collections::BTreeSet;

use argentsea_catalog::access::{Privilege, READER, REPORTER, WRITER};
use argentsea_catalog::bundle::Deployment;

use super::catalog::{self, BEGIN, COMMIT, Catalog, Right, Standing};
use super::record::{self, PUBLIC, Record};
use super::uses::{Called, Code, Use};
use crate::base::error::Error;
use crate::migrate::fleet::Target;
use crate::migrate::ignored::Ignored;
use crate::migrate::report::Outcome;
use crate::migrate::session::Session;

pub(in crate::migrate) async fn check(
    session: &mut Session,
    deployment: &Deployment,
    target: &Target<'_>,
    is_configured: impl Fn(&str) -> bool,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    let (writer, reader) = (&*target.write.user, &*target.read.user);
    let configured = [
        Some((writer, WRITER)),
        (reader != writer).then_some((reader, READER)),
    ];
    let (record, package) = (Record::read(session).await?, &*record::package(deployment));
    let ignored = Ignored::new([deployment]);
    for row in record.logins() {
        let login = &row.grantee;
        if row.package == package
            && row.privilege != REPORTER
            && !is_configured(login)
            && !ignored.has_role(login)
            && catalog::standing(session, login).await? == Standing::Admitted
        {
            (outcome.drift).push(format!(
                "`{login}` has left the configuration, but can connect"
            ));
        }
    }
    let before = outcome.drift.len();
    let mut logins = Vec::new();
    for (login, role) in configured.into_iter().flatten() {
        let is_recorded = record.logins().any(|it| it.grantee == login);
        match catalog::standing(session, login).await? {
            Standing::Admitted => logins.push((login, role)),
            Standing::Administrator => {}
            Standing::Missing if catalog::is_sysadmin(session, login).await? => {}
            // A pooler or a directory may let it in under another name.
            Standing::Missing if !is_recorded => {
                (outcome.notes).push(format!(
                    "the login `{login}` was not found, so its privileges were not checked"
                ));
            }
            Standing::Missing | Standing::ShutOut => {
                outcome.drift.push(format!("`{login}` cannot connect"));
            }
        }
    }
    if let Ok(access) = &deployment.access
        && !logins.is_empty()
        && catalog::is_listed(session).await?
    {
        session.execute(session.pick(BEGIN)).await?;
        let catalog = Catalog::read(session).await?;
        let earlier = record.calls(package).called;
        // Without the sources, the last run that had them says what is called.
        let has_run = record.rows.iter().any(|it| it.package == package);
        let called = match access.unknown_calls {
            Some(_) if !has_run => Called::All,
            _ => Called::NamedAnd(&earlier),
        };
        let code = Code::new(access, &catalog, called);
        let recorded = record.rights(&catalog, |_| true);
        let own = record.rights(&catalog, |it| it == package);
        let mut unnamed = earlier.clone();
        for routine in access.routines.iter().filter(|it| it.is_named) {
            unnamed.remove(&routine.name.to_string());
        }
        if access.unknown_calls.is_none() && !unnamed.is_empty() {
            outcome.notes.push(format!(
                "the logins keep {} for older code; drop or close each once no node calls it",
                Vec::from_iter(unnamed).join(", ")
            ));
        }
        let is_public = |right: Right| catalog.objects[right.0].is_public;
        for (login, role) in logins {
            let held = catalog.held(session, login).await?;
            let has = |right: Right| held.contains(&right) || is_public(right);
            let uses = code.uses(role, |right| {
                has(right) || recorded.contains(&(PUBLIC, right))
            });
            let shortfalls = uses.iter().filter_map(|it| shortfall(&catalog, it, has));
            (outcome.drift).extend(shortfalls.map(|it| format!("`{login}` {it}")));
            let needed = BTreeSet::from_iter(
                uses.iter()
                    .flat_map(|it| it.rights.iter().chain(&it.searched)),
            );
            for (_, right) in own.iter().filter(|it| it.0 == login) {
                if held.contains(right) && !needed.contains(right) {
                    let right = catalog.describe(*right);
                    (outcome.drift).push(format!(
                        "`{login}` has {right}, which nothing needs any more"
                    ));
                }
            }
        }
        for place in code.open_by_default() {
            let right = (place, Privilege::Execute);
            if is_public(right) && recorded.contains(&(PUBLIC, right)) {
                (outcome.drift).push(format!("PUBLIC has {}", catalog.describe(right)));
            }
        }
        session.execute(COMMIT).await?;
    }
    if outcome.drift.len() > before {
        (outcome.notes).push("`argentsea migrate --logins` gives the logins what they need".into());
    }
    Ok(())
}

/// What follows a login's name in a message, if it lacks a privilege for this use.
fn shortfall(catalog: &Catalog, of: &Use, has: impl Fn(Right) -> bool) -> Option<String> {
    let lacking = Vec::from_iter(of.rights.iter().copied().filter(|&it| !has(it)));
    let list = Vec::from_iter(lacking.iter().map(|&right| match of.own {
        Some(own) if own == right && !of.action.is_empty() => format!("{} on it", own.1.keyword()),
        _ => catalog.describe(right),
    }));
    let list = list.join(", ");
    Some(match of.own.filter(|_| of.action.is_empty()) {
        _ if lacking.is_empty() => return None,
        Some(own) if !has(own) => format!(
            "lacks {}, which a script grants to its role",
            catalog.describe(own)
        ),
        Some(own) => format!("has {}, but that also takes {list}", catalog.describe(own)),
        None => format!("cannot {}: it lacks {list}", of.action),
    })
}
