//! Compares what callers were told with what was applied.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use crate::history::{Change, Effect, Expects, Outcome, Place, Read, Records};

/// What happened at each place, in order.
pub type Applied = HashMap<Place, Vec<Effect>>;

const SERVICES: usize = 8;

#[derive(Default)]
pub struct Verdict {
    pub violations: Vec<String>,
    tallies: BTreeMap<&'static str, Tally>,
}

#[derive(Debug, Default)]
struct Tally {
    reads: usize,
    acknowledged: usize,
    refused: usize,
    in_doubt: usize,
    /// Of changes that are delivered at least once.
    repeats: usize,
}

pub fn compare(records: &Records, applied: &Applied) -> Verdict {
    let mut verdict = Verdict {
        violations: records.violations.clone(),
        ..Verdict::default()
    };
    let mut askers = HashMap::<_, Vec<&Change>>::new();
    for change in &records.changes {
        let key = (&change.place, change.effect);
        askers.entry(key).or_default().push(change);
        let tally = verdict.tally(&change.place);
        *match change.outcome {
            Outcome::Acknowledged => &mut tally.acknowledged,
            Outcome::Refused => &mut tally.refused,
            Outcome::InDoubt => &mut tally.in_doubt,
        } += 1;
    }
    let effects = |place| applied.get(place).map_or(&[][..], Vec::as_slice);

    for (place, effects) in applied {
        let mut value = None;
        for (index, &effect) in effects.iter().enumerate() {
            let asked = askers.get(&(place, effect)).map_or(&[][..], Vec::as_slice);
            let is_repeat = effects[..index].contains(&effect);
            let fault = match asked.iter().find(|it| it.outcome != Outcome::Refused) {
                None if asked.is_empty() => Some("applied where nobody asked for it"),
                None => Some("refused, yet applied"),
                Some(change) if change.expects == Expects::Anything => None,
                Some(_) if is_repeat => Some("applied twice"),
                Some(change) if change.expects == Expects::Read(value) => None,
                Some(_) => Some("applied over a value that its caller had not read"),
            };
            verdict.tally(place).repeats += usize::from(is_repeat);
            verdict.note(fault, (place, effect));
            value = match effect {
                Effect::Put(id) => Some(id),
                Effect::Remove(_) => None,
            };
        }
    }
    for (&(place, effect), asked) in &askers {
        let told = (asked.iter()).filter(|it| it.outcome == Outcome::Acknowledged);
        let done = effects(place).iter().filter(|it| **it == effect);
        let is_lost = told.count() > done.count();
        verdict.note(is_lost.then_some("acknowledged, yet lost"), (place, effect));
    }
    for read in &records.reads {
        verdict.tally(&read.place).reads += 1;
        let is_stale = !is_fresh(read, effects(&read.place));
        verdict.note(is_stale.then_some("a stale or made-up value"), read);
    }
    verdict
}

/// Whether the place held what the read saw, at some time after what it had to see.
fn is_fresh(read: &Read, effects: &[Effect]) -> bool {
    let start = effects.iter().position(|it| Some(*it) == read.after);
    let since = &effects[start.unwrap_or(0)..];
    match read.saw {
        Some(id) => since.contains(&Effect::Put(id)),
        None => read.after.is_none() || since.iter().any(|it| matches!(it, Effect::Remove(_))),
    }
}

impl Verdict {
    fn tally(&mut self, place: &Place) -> &mut Tally {
        self.tallies.entry(place.service).or_default()
    }

    fn note(&mut self, fault: Option<&str>, subject: impl fmt::Debug) {
        (self.violations).extend(fault.map(|fault| format!("{fault}: {subject:?}")));
    }

    pub fn covers_every_service(&self) -> bool {
        self.tallies.len() == SERVICES && self.tallies.values().all(|it| it.acknowledged >= 5)
    }
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (service, tally) in &self.tallies {
            writeln!(f, "{service:>10}: {tally:?}")?;
        }
        let mut kinds = BTreeMap::<_, Vec<_>>::new();
        for (kind, subject) in self.violations.iter().filter_map(|it| it.split_once(": ")) {
            kinds.entry(kind).or_default().push(subject);
        }
        for (kind, subjects) in kinds {
            let examples = &subjects[..subjects.len().min(5)];
            writeln!(f, "{kind}, {} times: {examples:#?}", subjects.len())?;
        }
        write!(f, "{} violations", self.violations.len())
    }
}

#[test]
fn each_kind_of_violation_is_found() {
    use Effect::{Put, Remove};
    use Outcome::{Acknowledged, InDoubt, Refused};

    let [here, there] = [1, 2].map(|tenant| Place::new("member", Some(tenant), 1));
    let history = crate::history::History::default();
    history.change(&here, Put(1), Expects::Read(None), Acknowledged);
    history.begin_read(&here)(Some(1));
    history.change(&here, Put(2), Expects::Read(Some(1)), InDoubt);
    history.change(&here, Put(3), Expects::Read(None), InDoubt);
    history.change(&here, Remove(1), Expects::Read(Some(1)), Refused);
    let violations = |place: &Place, effects: &[Effect]| {
        let applied = Applied::from([(place.clone(), effects.to_vec())]);
        compare(&history.records(), &applied).violations.join("\n")
    };
    assert_eq!(violations(&here, &[Put(1)]), "");
    assert_eq!(violations(&here, &[Put(1), Put(2)]), "");
    for (place, effects, expected) in [
        (&here, &[][..], "acknowledged, yet lost"),
        (&here, &[Put(3)], "a stale or made-up value"),
        (&here, &[Put(1), Put(2), Put(2)], "applied twice"),
        (&here, &[Put(1), Put(3)], "had not read"),
        (&here, &[Put(1), Remove(1)], "refused, yet applied"),
        (&there, &[Put(1)], "nobody asked"),
    ] {
        assert!(violations(place, effects).contains(expected), "{expected}");
    }
}
