//! The routines that running nodes may call, though the code that is being deployed does not.
//!
//! Nothing shows when the last such node has gone. So a database records each routine that has been
//! called, and the logins keep it until a script drops or closes it.

use std::collections::BTreeSet;

use argentsea_catalog::access::{Access, READER, WRITER};
use argentsea_catalog::bundle::Deployment;

use super::catalog::{self, BEGIN, COMMIT, Catalog, Right, Standing};
use super::record::{self, Calls, Record};
use super::uses::{Called, Code};
use crate::base::error::Error;
use crate::migrate::errors::{may_be_missing, refusal};
use crate::migrate::examiner::Examiner;
use crate::migrate::fleet::Target;
use crate::migrate::session::Session;

/// For a database with no such record yet, what nodes may be calling. Refuses the run if the logins
/// might need a routine or might not. Call it before any change; `session` is absent if the database is.
pub(in crate::migrate) async fn in_service(
    examiner: Examiner<'_>,
    mut session: Option<&mut Session>,
    deployment: &Deployment,
    is_new: bool,
) -> Result<Calls, Error> {
    let (target, package) = (examiner.target, &*record::package(deployment));
    let Ok(access) = &deployment.access else {
        return Ok(Calls::default());
    };
    let record = match &mut session {
        Some(session) => Record::read(session).await?,
        None => Record::default(),
    };
    if !(examiner.options.logins || record.logins().any(|it| target.has_login(&it.grantee))) {
        return Ok(Calls::default());
    }
    if record.rows.iter().any(|it| it.package == package) {
        return refuse_unknown(access, &record.calls(package)).map(|()| Calls::default());
    }
    let mut calls = of_another_tenant(examiner, package).await;
    if let Some(session) = session {
        if !catalog::is_listed(session).await? {
            return Ok(Calls::default());
        }
        if !is_new {
            (calls.called).extend(working(session, target, access).await?);
        }
    }
    refuse_unknown(access, &calls).map(|()| calls)
}

fn refuse_unknown(access: &Access, calls: &Calls) -> Result<(), Error> {
    let Some(reason) = &access.unknown_calls else {
        return Ok(());
    };
    let open = access
        .routines
        .iter()
        .filter(|it| it.is_undecided() && !it.is_named);
    let mut names = BTreeSet::from_iter(open.map(|it| it.name.to_string()));
    names.retain(|it| !calls.called.contains(it) && !calls.uncalled.contains(it));
    if names.is_empty() {
        return Ok(());
    }
    Err(refusal(format_args!(
        "it is not known whether the logins need {}, since {reason}. Run it where Cargo.toml and \
         src/ are, or migrate from code, which also sees what build.rs generates. Or say it in a \
         script: grant each routine to {WRITER}, and to {READER} if it only reads; or close it, with \
         `REVOKE ALL … FROM PUBLIC` on PostgreSQL and `DENY EXECUTE … TO {WRITER}` on SQL Server",
        Vec::from_iter(names).join(", ")
    )))
}

/// The routines that the configured logins can run now.
async fn working(
    session: &mut Session,
    target: &Target<'_>,
    access: &Access,
) -> Result<BTreeSet<String>, Error> {
    let mut names = BTreeSet::new();
    for (login, role) in [(&target.write.user, WRITER), (&target.read.user, READER)] {
        if catalog::standing(session, login).await? != Standing::Admitted {
            continue;
        }
        session.execute(session.pick(BEGIN)).await?;
        let catalog = Catalog::read(session).await?;
        let held = catalog.held(session, login).await?;
        session.execute(COMMIT).await?;
        let has = |right: Right| held.contains(&right) || catalog.objects[right.0].is_public;
        let uses = Code::new(access, &catalog, Called::All).uses(role, has);
        let working = uses
            .into_iter()
            .filter(|it| it.rights.iter().copied().all(has));
        names.extend(working.filter_map(|it| it.routine));
    }
    Ok(names)
}

/// The nodes that serve the other tenants will serve a new one too.
async fn of_another_tenant(examiner: Examiner<'_>, package: &str) -> Calls {
    let target = examiner.target;
    let others = examiner.fleet.targets.iter().filter(|it| {
        it.shard().is_some()
            && it.shard() != target.shard()
            && it.write.dialect == target.write.dialect
    });
    let other = others.min_by_key(|it| it.is_selected);
    let Some(other) = other.filter(|_| target.shard().is_some()) else {
        return Calls::default();
    };
    // One that is missing, down or closed to this login must not stop this tenant.
    let record = match Session::open(&examiner.options.as_admin(other.write)).await {
        Ok(mut session) => Record::read(&mut session).await,
        Err(error) if may_be_missing(&error) => Ok(Record::default()),
        Err(error) => Err(error),
    };
    let record = record.inspect_err(|error| {
        tracing::warn!(
            "cannot learn which routines are called in {}: {error}",
            other.destination
        );
    });
    record.unwrap_or_default().calls(package)
}
