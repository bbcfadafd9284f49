//! The routines that running nodes may call, though the code that is being deployed does not.
//!
//! Nothing shows when the last such node has gone. So a database records each routine that has been
//! called, and the logins keep it until a script drops or closes it.

use std::collections::BTreeSet;

use argentsea_catalog::access::{READER, WRITER};
use argentsea_catalog::bundle::Deployment;

use super::catalog::{self, BEGIN, COMMIT, Catalog, Right, Standing};
use super::record::{self, Record};
use super::uses::{Called, Code};
use crate::base::error::Error;
use crate::migrate::errors::may_be_missing;
use crate::migrate::examiner::Examiner;
use crate::migrate::session::{self, Session};

/// For a database with no such record yet, what nodes may be calling. Call it before any script runs.
pub(in crate::migrate) async fn in_service(
    examiner: Examiner<'_>,
    session: &mut Session,
    deployment: &Deployment,
    is_new: bool,
) -> Result<BTreeSet<String>, Error> {
    let (target, package) = (examiner.target, record::package(deployment));
    let Some(access) = (deployment.access.as_ref().ok()).filter(|it| it.unknown_calls.is_none())
    else {
        return Ok(BTreeSet::new());
    };
    let record = Record::read(session).await?;
    let has_logins = record.logins().any(|it| target.has_login(&it.grantee));
    if !(examiner.options.logins || has_logins)
        || record.rows.iter().any(|it| it.package == package)
        || !catalog::is_listed(session).await?
    {
        return Ok(BTreeSet::new());
    }
    let mut names = of_another_tenant(examiner, package).await;
    for (login, role) in [(&target.write.user, WRITER), (&target.read.user, READER)] {
        if is_new || catalog::standing(session, login).await? != Standing::Admitted {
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
async fn of_another_tenant(examiner: Examiner<'_>, package: &str) -> BTreeSet<String> {
    let target = examiner.target;
    let others = examiner.fleet.targets.iter().filter(|it| {
        it.shard().is_some()
            && it.shard() != target.shard()
            && it.write.dialect == target.write.dialect
    });
    let other = others.min_by_key(|it| it.is_selected);
    let Some(other) = other.filter(|_| target.shard().is_some()) else {
        return BTreeSet::new();
    };
    // One that is missing, down or closed to this login must not stop this tenant.
    let record = match Session::open(&session::settings(examiner.options, other)).await {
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
    record.unwrap_or_default().called(package)
}
