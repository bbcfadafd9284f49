//! Keeps a database's reference in step with its ledger. The definitions are read before and after
//! a run, outside the scripts' transactions, so that no script holds its locks for longer.

use super::advance::advance;
use super::attribution::Attribution;
use super::compare;
use super::examiner::{Examiner, WAY_OUT};
use super::history::History;
use super::ledger::Ledger;
use super::objects::{Part, Snapshot};
use super::plan::Plan;
use super::reference::Reference;
use super::report::Outcome;
use super::session::Session;
use super::words::Words;
use super::writers::{self, Since};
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
    /// With `before`. It is absent for a database that release 0.1 migrated or that is adopted.
    reference: Option<Reference>,
    /// Whether something other than the scripts may have shaped what they leave.
    is_doubtful: bool,
    was_interrupted: bool,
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
            is_doubtful: !plan.records.is_empty(),
            was_interrupted: false,
        };
        if recording.reference.is_none() && ledger.last > 0 {
            return Ok(Some(recording));
        }
        writers::start(session).await?;
        let live = examiner.read(session).await?;
        let reference = recording.reference.get_or_insert_with(|| {
            let mut expected = live.clone();
            (expected.objects).retain(|name, _| GIVEN.contains(&&*name.kind));
            Reference {
                entry: 0,
                expected,
                before: None,
            }
        });
        // A script without a transaction may have left part of its work, with no row in the ledger.
        let may_be_half_done = plan.pending.iter().any(|it| it.no_transaction);
        let has_moved = reference.entry != last;
        let earlier = reference
            .before
            .take()
            .filter(|_| has_moved || may_be_half_done);
        recording.was_interrupted = earlier.is_some();
        compare::reword(session, &mut reference.expected, &live).await?;
        let before = earlier.unwrap_or(live);
        recording.is_doubtful |= has_moved || recording.was_interrupted;
        if !plan.pending.is_empty() {
            recording.is_doubtful |= !examiner.findings(&reference.expected, &before).is_empty();
        }
        reference.before = Some(before);
        reference.write(session).await?;
        Ok(Some(recording))
    }

    /// Call it after a failed script too, to account for those before it.
    pub async fn finish(
        self,
        session: &mut Session,
        ledger: &Ledger,
        plan: &Plan<'_>,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let examiner = self.examiner;
        let live = examiner.read(session).await?;
        writers::note(session, Since::ThisTransaction).await?;
        let mut expected = None;
        if let Some(reference) = self.reference {
            let (earlier, before) = (reference.expected, reference.before.unwrap_or_default());
            let expected = expected.insert(earlier.clone());
            advance(expected, &before, &live);
            if !self.was_interrupted && !examiner.options.accept_drift {
                let attribution = Attribution {
                    words: Words::of(plan.pending.iter().copied()),
                    writers: session.writers.take(),
                    earlier: &earlier,
                    live: &live,
                };
                leave_out_others(examiner, session, &attribution, expected, outcome).await?;
            }
            if let Some(database) = expected.database().filter(|_| live.is_closed()) {
                database.parts.remove(&Part::connect("PUBLIC"));
            }
        }
        if examiner.options.accept_drift {
            let findings = expected.iter().flat_map(|it| examiner.findings(it, &live));
            (outcome.notes).extend(findings.map(|it| format!("accepted: {}", it.difference)));
            expected = Some(live);
        } else if self.is_doubtful || expected.is_none() {
            match from_scripts(examiner, session, expected.as_ref(), &live).await? {
                Ok(made) => expected = Some(made),
                Err(reason) if expected.is_none() => outcome.notes.push(format!(
                    "it has no reference for `verify`, since {reason}. {WAY_OUT}"
                )),
                Err(reason) if self.was_interrupted => outcome.notes.push(format!(
                    "all that has changed since an earlier run was stopped is taken for the work \
                     of its scripts, since {reason}"
                )),
                Err(_) => {}
            }
            if expected
                .iter()
                .any(|it| !examiner.findings(it, &live).is_empty())
            {
                note_drift(outcome);
            }
        }
        let Some(expected) = expected else {
            return Ok(());
        };
        let reference = Reference {
            entry: ledger.last,
            expected,
            before: None,
        };
        reference.write(session).await
    }
}

fn note_drift(outcome: &mut Outcome) {
    let note = "it differs from the scripts; `argentsea verify` says how".to_owned();
    if !outcome.notes.contains(&note) {
        outcome.notes.push(note);
    }
}

/// Takes out of `expected` what others changed during the run.
async fn leave_out_others(
    examiner: Examiner<'_>,
    session: &mut Session,
    attribution: &Attribution<'_>,
    expected: &mut Snapshot,
    outcome: &mut Outcome,
) -> Result<(), Error> {
    let (earlier, live) = (attribution.earlier, attribution.live);
    (expected.objects).retain(|name, it| {
        !(it.is_optional
            && !earlier.objects.contains_key(name)
            && attribution.is_touched_by_others(&it.id))
    });
    let mut changes = examiner.findings(earlier, expected);
    changes.retain(|it| attribution.is_in_question(it));
    // The run itself admits and shuts out logins.
    let reporter = examiner
        .options
        .reporter
        .as_ref()
        .map(|it| Part::connect(&it.user));
    changes.retain(|it| {
        !it.name.is_database() || (it.difference.found.is_some() && it.part != reporter)
    });
    if changes.is_empty() {
        return Ok(());
    }
    let history = History::read(session, examiner.options, &[]).await?;
    let mut made = None;
    if history.is_current
        && history.other_crates.is_empty()
        && let Ok(stages) = examiner.stages(session, &history.scripts).await
    {
        made = Some(
            examiner
                .expected(session, &stages.last, Some(expected), live)
                .await?,
        );
    }
    for change in &changes {
        attribution.settle(change, expected, made.as_ref());
    }
    if !examiner.findings(expected, live).is_empty() {
        note_drift(outcome);
    }
    Ok(())
}

/// Makes the reference anew, or says why that cannot be done.
async fn from_scripts(
    examiner: Examiner<'_>,
    session: &mut Session,
    recorded: Option<&Snapshot>,
    live: &Snapshot,
) -> Result<Result<Snapshot, String>, Error> {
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
    Ok(Ok(made))
}
