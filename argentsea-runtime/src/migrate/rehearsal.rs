//! Learns what scripts change on SQL Server where no scratch database can be made. They run in the
//! database itself, in a transaction that is rolled back. What goes with the rollback was their work.

use std::sync::Arc;
use std::time::Duration;

use argentsea_catalog::bundle::{Runnable, Step};
use tokio::sync::Mutex;
use tokio::time::timeout;

use super::apply::{self, BEGIN};
use super::lock::NO_LIMITS;
use super::objects::{self, Snapshot};
use super::options::Options;
use super::plan::Plan;
use super::replay::reaches_outside;
use super::session::{Session, pause};
use super::steps::{self, NEEDS_NO_TRANSACTION};
use super::words::{self, Words};
use crate::base::error::Error;
use crate::config::EndpointSettings;

/// The scripts' locks hold up the application meanwhile.
const LONGEST: Duration = Duration::from_secs(30);

const LOCK_TIMEOUT: &str = "1222";

/// The definitions before the first script, and after each that ran.
pub(super) type Rehearsal = Arc<[Snapshot]>;

/// What one run has rehearsed, so that databases which start alike share it.
#[derive(Default)]
pub(super) struct Rehearsals(Mutex<Done>);

#[derive(Default)]
struct Done {
    /// Each with its scripts' paths, and what its database had as `migrate` reads it.
    whole: Vec<(Vec<String>, Snapshot, Rehearsal)>,
    /// The others then do not wait for each other.
    has_failed: bool,
}

pub(super) struct Request<'a> {
    pub options: &'a Options,
    pub settings: EndpointSettings,
    pub plan: &'a Plan<'a>,
    pub before: &'a Snapshot,
    /// Whether it has had no script, so that nobody is using it.
    pub is_new: bool,
    pub is_same: &'a (dyn Fn(&Snapshot, &Snapshot) -> bool + Sync),
}

impl Rehearsals {
    /// Rehearses the pending scripts, unless another database has.
    pub async fn hold(&self, request: &Request<'_>) -> Option<Rehearsal> {
        if !may_define(request.plan) {
            return None;
        }
        let done = self.0.lock().await;
        if let Some(rehearsal) = done.find(request) {
            return Some(rehearsal);
        }
        let turn = (!done.has_failed).then_some(done);
        let rehearsal = rehearse(request).await;
        let mut done = match turn {
            Some(done) => done,
            None => self.0.lock().await,
        };
        match &rehearsal {
            Some(it) if it.len() > request.plan.pending.len() => {
                (done.whole).push((paths(request), request.before.clone(), it.clone()));
            }
            _ => done.has_failed = true,
        }
        rehearsal
    }

    /// One of all the scripts, perhaps in a smaller database than this.
    pub async fn find(&self, request: &Request<'_>) -> Option<Rehearsal> {
        self.0.lock().await.find(request)
    }
}

impl Done {
    fn find(&self, request: &Request<'_>) -> Option<Rehearsal> {
        let paths = paths(request);
        let mut same = self.whole.iter().filter(|it| it.0 == paths);
        let found = same.find(|it| (request.is_same)(&it.1, request.before));
        found.map(|it| it.2.clone())
    }
}

/// Scripts that only change rows are not worth running twice.
fn may_define(plan: &Plan<'_>) -> bool {
    const VERBS: &[&str] = &[
        "alter", "create", "deny", "disable", "drop", "enable", "exec", "execute", "grant",
        "revoke",
    ];
    let words = Words::of(plan.pending.iter().copied());
    VERBS.iter().any(|it| words.has(it)) || words.has("select into")
}

fn paths(request: &Request<'_>) -> Vec<String> {
    Vec::from_iter(request.plan.pending.iter().map(|it| it.path.clone()))
}

/// Returns `None` if it took too long, or if the database changed meanwhile.
async fn rehearse(request: &Request<'_>) -> Option<Rehearsal> {
    let limit = if request.is_new {
        LONGEST * 120
    } else {
        LONGEST
    };
    // A session of its own, since closing that is what stops a statement.
    let session = &mut Session::open(&request.settings).await.ok()?;
    let mut retries = 0;
    loop {
        let mut stages = vec![objects::read(session).await.ok()?];
        let ran = (timeout(limit, run(session, request, &mut stages)).await).ok()?;
        apply::roll_back(session).await.then_some(())?;
        let has_waited = ran.is_err_and(|it| it.code() == Some(LOCK_TIMEOUT));
        if !has_waited || retries == request.options.retries {
            let after = objects::read(session).await.ok()?;
            return (request.is_same)(&stages[0], &after).then(|| stages.into());
        }
        retries += 1;
        pause(retries).await;
    }
}

async fn run(
    session: &mut Session,
    request: &Request<'_>,
    stages: &mut Vec<Snapshot>,
) -> Result<(), Error> {
    let wait = request.options.lock_timeout.as_millis();
    let wait = wait.clamp(1, LONGEST.as_millis());
    let (no_limits, begin) = (session.pick(NO_LIMITS), session.pick(BEGIN));
    (session.execute(&format!("{no_limits}; SET LOCK_TIMEOUT {wait}; {begin}"))).await?;
    for script in &request.plan.pending {
        let settled = request.plan.settled.iter();
        let overrides = (settled.filter(|_| script.release.is_some())).flat_map(|it| &it.overrides);
        for step in Vec::from_iter(script.steps.iter().chain(overrides)) {
            if !is_left_out(step, script, request.before)
                && let Err(error) = steps::run(session, step, 2).await
                && !(error.code()).is_some_and(|it| NEEDS_NO_TRANSACTION.contains(&it))
            {
                return Err(error);
            }
        }
        session.execute(&apply::reset(session)).await?;
        stages.push(objects::read_uncommitted(session).await?);
    }
    Ok(())
}

/// Whether a rollback might not undo the batch. What it defines is then left unconfirmed.
fn is_left_out(step: &Step, script: &Runnable, before: &Snapshot) -> bool {
    const MODULES: &[&str] = &["proc", "procedure", "function", "trigger", "view"];
    let code = (step.sql.lines()).filter(|it| !it.trim_start().starts_with("--"));
    let mut start = code.flat_map(words::split).peekable();
    let is_verb = |it: &String| ["create", "or", "alter"].contains(&&**it);
    if start.peek().is_some_and(is_verb)
        && (start.find(|it| !is_verb(it))).is_some_and(|it| MODULES.contains(&&*it))
    {
        return false;
    }
    let words = Words::of_text(&step.sql);
    let has_any = |any: &[&str]| any.iter().any(|it| words.has(it));
    // The numbers that it drew would be missing when the script runs.
    let draws_numbers = before.objects.iter().any(|(name, object)| {
        let verbs: &[&str] = match &*name.kind {
            "procedure" => &["exec", "execute"],
            "sequence" => &["insert", "merge", "update"],
            _ if object.parts.keys().any(|it| it.aspect == "identity") => &["insert", "merge"],
            _ => &[],
        };
        has_any(verbs) && words.has(&name.name) && !has_any(&["grant", "deny", "revoke", "drop"])
    });
    draws_numbers
        || reaches_outside(step).is_some()
        || (script.no_transaction && has_any(&["while", "commit", "rollback", "database"]))
}
