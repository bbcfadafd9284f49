//! What `migrate`, `--adopt` and `verify` share to compare one database with its scripts.

use std::sync::Arc;

use argentsea_catalog::Scope;

use super::compare::{self, Finding};
use super::fleet::{Fleet, Target};
use super::ignored::Ignored;
use super::objects::{self, Part, Snapshot};
use super::options::Options;
use super::rehearsal::Rehearsals;
use super::replay::{Planned, Stages};
use super::scratch::Scratch;
use super::session::Session;
use crate::base::error::Error;

/// What to do when no reference can be made.
pub(super) const WAY_OUT: &str = "Migrate once as a login that may create databases (--user), or \
    take the database as it is (migrate --accept-drift)";

#[derive(Clone, Copy)]
pub(super) struct Examiner<'a> {
    pub options: &'a Options,
    pub fleet: &'a Fleet<'a>,
    pub target: &'a Target<'a>,
    pub scratch: &'a Scratch,
    pub rehearsals: &'a Rehearsals,
}

impl Examiner<'_> {
    /// The database's definitions, without the admission of its configured logins.
    pub async fn read(&self, session: &mut Session) -> Result<Snapshot, Error> {
        let mut live = objects::read(session).await?;
        if let Some(database) = live.database() {
            let is_own = |it: &Part| it.is_grant() && self.is_configured(&it.name);
            database.parts.retain(|part, _| !is_own(part));
        }
        Ok(live)
    }

    /// Whether the configuration has this login for the database.
    pub fn is_configured(&self, login: &str) -> bool {
        let uses = self.fleet.at(self.target, &self.target.write.database);
        uses.iter().any(|it| it.has_login(login))
    }

    pub async fn stages(
        &self,
        session: &mut Session,
        scripts: &[Planned<'_>],
    ) -> Result<Arc<Stages>, String> {
        let settings = self.options.as_admin(self.target.write);
        self.scratch
            .stages(self.options.retries, session, &settings, scripts)
            .await
    }

    /// What a stage of the scratch database would be in this one, worded as `live` is.
    pub async fn expected(
        &self,
        session: &mut Session,
        stage: &Snapshot,
        recorded: Option<&Snapshot>,
        live: &Snapshot,
    ) -> Result<Snapshot, Error> {
        let expected = self.scratch.expected(session, stage, recorded, live);
        let mut expected = expected.await?;
        compare::reword(session, &mut expected, live).await?;
        Ok(expected)
    }

    pub fn findings(&self, expected: &Snapshot, live: &Snapshot) -> Vec<Finding> {
        let deployment =
            |scope| (self.options.scripts).deployment(self.target.write.dialect, scope);
        let ignored = Ignored::new(Scope::ALL.into_iter().filter_map(|it| deployment(it).ok()));
        let mut findings = compare::findings(expected, live, &ignored);
        // Closing a database is no drift, and configuring a login later takes it out of `live`.
        findings.retain(|it| {
            let is_exempt = |part: &Part| {
                part.is_grant() && (part.name == "PUBLIC" || self.is_configured(&part.name))
            };
            !(it.name.is_database()
                && it.difference.found.is_none()
                && it.part.as_ref().is_some_and(is_exempt))
        });
        findings
    }
}
