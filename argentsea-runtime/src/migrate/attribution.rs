//! Tells what scripts did from what others did while they ran. A change enters the reference only on
//! evidence: PostgreSQL's catalogs, a rehearsal, or a scratch database.

use std::collections::BTreeSet;

use argentsea_catalog::bundle::Runnable;

use super::advance::{advance, has_renames};
use super::compare::{Finding, take_parts};
use super::examiner::Examiner;
use super::history::History;
use super::objects::{Part, Snapshot};
use super::session::{Session, Writers};
use super::words;
use crate::base::error::Error;

/// What may or may not be the scripts' work.
#[derive(Default)]
pub(super) struct Doubts {
    pub changes: Vec<Finding>,
    /// Objects in which others may have undone it.
    pub objects: Vec<String>,
    /// Whether nothing but a scratch database would show that they have.
    pub is_blind: bool,
}

/// One run in one database.
pub(super) struct Attribution<'a> {
    pub examiner: Examiner<'a>,
    /// The scripts that were applied.
    pub scripts: &'a [&'a Runnable],
    /// What was expected before the run.
    pub earlier: &'a Snapshot,
    pub before: &'a Snapshot,
    pub live: &'a Snapshot,
}

impl Attribution<'_> {
    /// Takes back what only others wrote to, and returns what is in doubt.
    pub fn by_writers(&self, writers: &Writers, expected: &mut Snapshot) -> Doubts {
        (expected.objects).retain(|name, it| {
            !it.is_optional
                || self.earlier.objects.contains_key(name)
                || writers.of_run.contains(&it.id)
        });
        let mut doubts = Doubts::default();
        let is_in = |ids: &BTreeSet<String>, change: &Finding| {
            let objects = [self.before, self.live].map(|it| it.objects.get(&change.name));
            objects.into_iter().flatten().any(|it| ids.contains(&it.id))
        };
        let is_shared =
            |it: &Finding| is_in(&writers.of_others, it) || is_in(&writers.of_anyone, it);
        let changes = self.examiner.findings(self.earlier, expected);
        // A rename changes the text of objects to which nobody has written.
        let has_renames = !changes.is_empty() && has_renames(self.before, self.live);
        let is_tangled = has_renames && changes.iter().any(is_shared);
        for change in changes {
            let is_own = is_in(&writers.of_run, &change);
            // So does that of a role, and the catalog of roles is closed.
            let names_role = (change.part.iter()).any(|it| it.is_grant() || it.kind == "owner");
            if is_tangled
                || is_in(&writers.of_anyone, &change)
                || (is_shared(&change) && is_own)
                || (names_role && !is_own && !is_shared(&change) && !has_renames)
            {
                doubts.changes.push(change);
            } else if is_shared(&change) {
                take(expected, &change, self.earlier);
            }
        }
        let shared = writers.of_others.union(&writers.of_anyone);
        for id in shared.filter(|it| writers.of_run.contains(*it)) {
            let mut objects = self.live.objects.iter().chain(&self.before.objects);
            match objects.find(|it| it.1.id == *id) {
                Some((name, _)) if doubts.changes.iter().any(|it| it.name == *name) => {}
                Some((name, _)) => doubts.objects.push(name.to_string()),
                None => (doubts.objects).push("an object that is gone".into()),
            }
        }
        doubts
    }

    /// What a rehearsal does not show, which is all if there was none. It has the definitions before
    /// the scripts and after each.
    pub fn by_rehearsal(&self, rehearsal: &[Snapshot], expected: &Snapshot) -> Doubts {
        let mut shown = self.earlier.clone();
        if let Some(after) = rehearsal.get(self.scripts.len()) {
            advance(&mut shown, &rehearsal[0], after);
        }
        let mut changes = self.examiner.findings(&shown, expected);
        changes.retain(|it| !(it.name.is_database() && self.is_asked_for(it)));
        Doubts {
            changes,
            objects: Vec::new(),
            is_blind: rehearsal.is_empty() && !self.scripts.is_empty(),
        }
    }

    /// Whether the run itself admits or shuts out that user, or a script sets that option to that
    /// value. No transaction can hold those, so neither a rehearsal nor a scratch database has them.
    fn is_asked_for(&self, change: &Finding) -> bool {
        let Examiner {
            options,
            fleet,
            target,
            ..
        } = self.examiner;
        let (Some(part), found) = (&change.part, change.difference.found.as_deref()) else {
            return false;
        };
        match found {
            None if part.is_grant() => {
                options.logins && !fleet.with_login(target, &part.name).is_empty()
            }
            _ if part.is_grant() => (options.reporter.iter()).any(|it| it.user == part.name),
            _ => (self.scripts.iter()).any(|it| option_set_by(it, &part.name).as_deref() == found),
        }
    }

    /// Settles the doubts in a scratch database. Where there is none, it takes the changes back, and
    /// returns what is unconfirmed.
    pub async fn settle(
        &self,
        session: &mut Session,
        doubts: Doubts,
        expected: &mut Snapshot,
    ) -> Result<Vec<String>, Error> {
        let Doubts {
            mut changes,
            objects,
            is_blind,
        } = doubts;
        if changes.is_empty() && objects.is_empty() && !is_blind {
            return Ok(objects);
        }
        let examiner = self.examiner;
        let history = History::read(session, examiner.options, &[]).await?;
        let stages = match history.is_known && history.other_crates.is_empty() {
            true => examiner.stages(session, &history.scripts).await.ok(),
            false => None,
        };
        let Some(stages) = stages else {
            (changes.iter()).for_each(|it| take(expected, it, self.earlier));
            return Ok(changes
                .iter()
                .map(Finding::subject)
                .chain(objects)
                .collect());
        };
        let made = examiner.expected(session, &stages.last, Some(self.earlier), self.live);
        let made = made.await?;
        // Others may have undone some of the scripts' work, which then shows as no change at all.
        let mut planned = history.scripts.iter().map(|it| &it.script.path);
        if let Some(first) = planned.position(|it| self.scripts.iter().any(|own| own.path == *it)) {
            let start = (0..=first).rev().find_map(|count| stages.after(count));
            changes.extend(
                start
                    .into_iter()
                    .flat_map(|it| examiner.findings(it, &stages.last)),
            );
        }
        for change in &changes {
            // `made` has these from the record, or else as they are.
            let is_set_by_scripts = |part: &Part| match change.name.is_database() {
                true => part.is_grant(),
                false => part.kind == "owner",
            };
            let source = match &change.part {
                Some(part) if is_set_by_scripts(part) => &stages.last,
                _ => &made,
            };
            // An object that the scripts do not make has been accepted.
            let has_it = change.part.is_none() || source.objects.contains_key(&change.name);
            take(expected, change, if has_it { source } else { self.earlier });
            if let (None, Some(scripted)) = (&change.part, stages.last.objects.get(&change.name))
                && !self.earlier.objects.contains_key(&change.name)
                && let Some(object) = expected.objects.get_mut(&change.name)
            {
                take_parts(object, scripted, is_set_by_scripts);
            }
        }
        Ok(Vec::new())
    }
}

/// Makes what `change` is about as `source` has it.
fn take(expected: &mut Snapshot, change: &Finding, source: &Snapshot) {
    let (name, source) = (&change.name, source.objects.get(&change.name));
    match (&change.part, source, expected.objects.get_mut(name)) {
        (None, Some(source), _) => drop(expected.objects.insert(name.clone(), source.clone())),
        (_, None, _) => drop(expected.objects.remove(name)),
        (Some(part), Some(source), Some(object)) if *part == Part::order() => {
            object.arrange(&source.columns());
        }
        (Some(part), Some(source), Some(object)) => {
            let is_in_it = |it: &Part| {
                part.aspect.is_empty() && (&it.kind, &it.name) == (&part.kind, &part.name)
            };
            let order = object.columns();
            take_parts(object, source, |it| it == part || is_in_it(it));
            object.arrange(&order);
        }
        (Some(_), Some(_), None) => {}
    }
}

/// The last value that a script gives an option in `ALTER DATABASE`, as `sys.databases` has it.
fn option_set_by(script: &Runnable, option: &str) -> Option<String> {
    let steps = script.steps.iter().filter(|_| script.no_transaction);
    let words = Vec::from_iter(steps.flat_map(|it| words::split(&it.sql)));
    let pair = (words.windows(2)).rfind(|it| it[0].eq_ignore_ascii_case(option))?;
    let value = match &*pair[1] {
        "off" | "disabled" => "0",
        "on" | "allowed" => "1",
        "forced" => "2",
        number => number,
    };
    Some(value.into())
}
