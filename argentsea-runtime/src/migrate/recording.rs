//! Keeps a database's reference in step with its ledger. The definitions are read before and after
//! a run, outside the scripts' transactions, so that no script holds its locks for longer.

use argentsea_catalog::Dialect;

use super::advance::advance;
use super::attribution::Attribution;
use super::compare::{self, Finding};
use super::examiner::{Examiner, WAY_OUT};
use super::history::History;
use super::ledger::{Event, Ledger};
use super::objects::{Part, Snapshot};
use super::plan::Plan;
use super::reference::Reference;
use super::rehearsal::{Rehearsal, Request};
use super::report::Outcome;
use super::session::Session;
use super::writers::{self, By};
use crate::base::error::Error;

/// What a host or a template may have put in a database before its first script.
const GIVEN: &[&str] = &[
    "database",
    "default privileges on",
    "event trigger",
    "extension",
    "schema",
    "setting",
];

pub(super) struct Recording<'a> {
    examiner: Examiner<'a>,
    /// It is absent for a database that release 0.1 migrated or that is adopted.
    reference: Option<Reference>,
    before: Snapshot,
    /// What has changed since the start of a run that was stopped.
    unexplained: Vec<Finding>,
    /// Whether something other than the scripts may have shaped what they leave.
    is_doubtful: bool,
    rehearsal: Option<Rehearsal>,
}

impl<'a> Recording<'a> {
    /// Call it once the ledger exists. `last` is the ledger's last row at the start of the run.
    /// Returns `None` if the run will change nothing.
    pub async fn begin(
        examiner: Examiner<'a>,
        session: &mut Session,
        last: u32,
        ledger: &Ledger,
        plan: &Plan<'_>,
    ) -> Result<Option<Self>, Error> {
        let options = examiner.options;
        let is_asked = options.logins || options.reporter.is_some() || options.accept_drift;
        if !is_asked
            && plan.pending.is_empty()
            && Reference::is_finished_at(session, ledger.last).await?
        {
            return Ok(None);
        }
        let mut recording = Self {
            examiner,
            reference: Reference::read(session).await?,
            before: Snapshot::default(),
            unexplained: Vec::new(),
            is_doubtful: !plan.records.is_empty(),
            rehearsal: None,
        };
        if recording.reference.is_none() && ledger.last > 0 {
            return Ok(Some(recording));
        }
        writers::start(session).await?;
        let before = examiner.read(session).await?;
        let reference = recording.reference.get_or_insert_with(|| {
            let mut expected = before.clone();
            (expected.objects).retain(|name, _| GIVEN.contains(&&*name.kind));
            Reference {
                entry: 0,
                expected,
                unconfirmed: Vec::new(),
            }
        });
        compare::reword(session, &mut reference.expected, &before).await?;
        let drift = examiner.findings(&reference.expected, &before);
        recording.is_doubtful |= !plan.pending.is_empty() && !drift.is_empty();
        if reference.entry != last {
            recording.unexplained = drift;
            (reference.unconfirmed).push("the work of a run that was stopped".into());
        }
        let edits = plan.records.iter().filter(|it| it.1 == Event::EditAccepted);
        (reference.unconfirmed).extend(edits.map(|it| format!("the edit of {}", it.0.path)));
        recording.is_doubtful |= !reference.unconfirmed.is_empty();
        recording.before = before;
        if session.dialect == Dialect::SqlServer
            && !plan.pending.is_empty()
            && !options.accept_drift
            && !has_scratch(examiner, session).await?
        {
            let is_same = &|a: &Snapshot, b: &Snapshot| examiner.findings(a, b).is_empty();
            let request = recording.request(plan, last == 0, is_same);
            recording.rehearsal = examiner.rehearsals.hold(&request).await;
        }
        Ok(Some(recording))
    }

    fn request<'r>(
        &'r self,
        plan: &'r Plan<'r>,
        is_new: bool,
        is_same: &'r (dyn Fn(&Snapshot, &Snapshot) -> bool + Sync),
    ) -> Request<'r> {
        let Examiner {
            options, target, ..
        } = self.examiner;
        Request {
            options,
            settings: options.as_admin(target.write),
            plan,
            before: &self.before,
            is_new,
            is_same,
        }
    }

    /// Call it after a failed script too, to account for those before it.
    pub async fn finish(
        mut self,
        session: &mut Session,
        ledger: &Ledger,
        plan: &Plan<'_>,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let examiner = self.examiner;
        let live = examiner.read(session).await?;
        let (mut expected, mut unconfirmed) = (None, Vec::new());
        let mut may_differ = self.is_doubtful;
        if let Some(reference) = self.reference.take() {
            let expected = expected.insert(reference.expected.clone());
            advance(expected, &self.before, &live);
            unconfirmed = reference.unconfirmed;
            if !examiner.options.accept_drift {
                let attribution = Attribution {
                    examiner,
                    scripts: &plan.pending[..outcome.scripts.len().min(plan.pending.len())],
                    earlier: &reference.expected,
                    before: &self.before,
                    live: &live,
                };
                writers::note(session, By::Others).await?;
                let mut doubts = if let Some(writers) = session.writers.take() {
                    may_differ |= !(writers.of_others.is_empty() && writers.of_anyone.is_empty());
                    attribution.by_writers(&writers, expected)
                } else {
                    may_differ = true;
                    let is_same = &|a: &Snapshot, b: &Snapshot| examiner.findings(a, b).is_empty();
                    let request = self.request(plan, false, is_same);
                    let whole = examiner.rehearsals.find(&request).await;
                    let rehearsal = whole.or(self.rehearsal.take());
                    attribution.by_rehearsal(rehearsal.as_deref().unwrap_or_default(), expected)
                };
                doubts.changes.append(&mut self.unexplained);
                unconfirmed.extend(attribution.settle(session, doubts, expected).await?);
            }
            if let Some(database) = expected.database().filter(|_| live.is_closed()) {
                database.parts.remove(&Part::connect("PUBLIC"));
            }
        }
        unconfirmed.sort();
        unconfirmed.dedup();
        if examiner.options.accept_drift {
            let findings = expected.iter().flat_map(|it| examiner.findings(it, &live));
            (outcome.notes).extend(findings.map(|it| format!("accepted: {}", it.difference)));
            (expected, unconfirmed) = (Some(live), Vec::new());
        } else {
            may_differ |= expected.is_none();
            if self.is_doubtful || expected.is_none() {
                match from_scripts(examiner, session, expected.as_ref(), &live).await? {
                    Ok((made, is_whole)) => {
                        expected = Some(made);
                        unconfirmed.retain(|_| !is_whole);
                    }
                    Err(reason) if expected.is_none() => outcome.notes.push(format!(
                        "it has no reference for `verify`, since {reason}. {WAY_OUT}"
                    )),
                    Err(_) => {}
                }
            }
            let differs = |it: &Snapshot| may_differ && !examiner.findings(it, &live).is_empty();
            if !unconfirmed.is_empty() {
                let note = "some changes are not confirmed as the scripts' work; \
                    `argentsea verify` lists them";
                outcome.notes.push(note.into());
            } else if expected.iter().any(differs) {
                let note = "it differs from the scripts; `argentsea verify` says how";
                outcome.notes.push(note.into());
            }
        }
        let Some(expected) = expected else {
            return Ok(());
        };
        let reference = Reference {
            entry: ledger.last,
            expected,
            unconfirmed,
        };
        reference.write(session).await
    }
}

/// Whether a scratch database shows what the database will have after this run.
async fn has_scratch(examiner: Examiner<'_>, session: &mut Session) -> Result<bool, Error> {
    let history = History::ahead(session, examiner.options, examiner.target.scope()).await?;
    Ok(history.is_known
        && history.other_crates.is_empty()
        && examiner.stages(session, &history.scripts).await.is_ok())
}

/// Makes the reference anew, and says whether that covers every crate; or says why it cannot be done.
async fn from_scripts(
    examiner: Examiner<'_>,
    session: &mut Session,
    recorded: Option<&Snapshot>,
    live: &Snapshot,
) -> Result<Result<(Snapshot, bool), String>, Error> {
    let history = History::read(session, examiner.options, &[]).await?;
    if !history.is_current {
        return Ok(Err("some scripts have yet to be applied".into()));
    }
    let other_crate = history.other_crates.first();
    if let Some(other) = other_crate.filter(|_| recorded.is_none()) {
        return Ok(Err(format!("this run lacks the scripts of `{other}`")));
    }
    let stages = match examiner.stages(session, &history.scripts).await {
        Ok(stages) => stages,
        Err(reason) => return Ok(Err(reason)),
    };
    let mut made = (examiner.expected(session, &stages.last, recorded, live)).await?;
    // Another crate's scripts may have changed any object, so these only add to what is recorded.
    if let Some(recorded) = recorded.filter(|_| other_crate.is_some()) {
        made.objects.extend(recorded.objects.clone());
    }
    Ok(Ok((made, other_crate.is_none())))
}
