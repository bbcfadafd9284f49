//! Tells what scripts did from what others did while they ran.
//!
//! A change is in question if another session wrote to its object. Nothing shows who dropped a thing,
//! nor who wrote while no transaction was open, so those are in question unless a script names them.

use super::compare::{Finding, take_parts};
use super::objects::{Object, Part, Snapshot};
use super::session::Writers;
use super::words::Words;

/// With these, a script can change what it does not name.
const INDIRECT: &[&str] = &[
    "call",
    "cascade",
    "do",
    "exec",
    "execute",
    "extension",
    "inherits",
    "partition",
    "select",
    "sp_rename",
    "tables",
];

/// With these, it can change a part of an object that it names.
const ON_PARTS: &[&str] = &[
    "check",
    "drop",
    "exclude",
    "index",
    "key",
    "like",
    "references",
    "rename",
    "unique",
];

/// Whether an empty database would not show it.
fn is_from_record(change: &Finding) -> bool {
    change.name.is_kept_outside() || change.part.as_ref().is_some_and(|it| it.kind == "owner")
}

pub(super) struct Attribution<'a> {
    pub words: Words,
    /// Absent on SQL Server.
    pub writers: Option<Writers>,
    /// What was expected before the run.
    pub earlier: &'a Snapshot,
    pub live: &'a Snapshot,
}

impl Attribution<'_> {
    pub fn is_in_question(&self, change: &Finding) -> bool {
        let object = self.live.objects.get(&change.name);
        let is_untraced = change.difference.found.is_none()
            || change.name.is_kept_outside()
            || (self.writers.as_ref())
                .is_none_or(|it| object.is_some_and(|object| it.of_anyone.contains(&object.id)));
        self.is_touched(change) || (is_untraced && !self.is_named(change) && !self.follows(change))
    }

    /// Takes back a change that is in question, unless the scripts made it. `made` is what they leave in
    /// an empty database. Without it, only their words can tell.
    pub fn settle(&self, change: &Finding, expected: &mut Snapshot, made: Option<&Snapshot>) {
        let has_it =
            |it: &&Snapshot| change.part.is_none() || it.objects.contains_key(&change.name);
        let source = match made.filter(has_it) {
            Some(made) if !is_from_record(change) => made,
            _ if self.may_be_scripted(change) => return,
            _ => self.earlier,
        };
        let (name, source) = (&change.name, source.objects.get(&change.name));
        match (&change.part, source, expected.objects.get_mut(name)) {
            (None, Some(source), _) => drop(expected.objects.insert(name.clone(), source.clone())),
            (None, None, _) => drop(expected.objects.remove(name)),
            (Some(part), Some(source), Some(object)) => {
                let is_in_it = |it: &Part| {
                    part.aspect.is_empty() && (&it.kind, &it.name) == (&part.kind, &part.name)
                };
                take_parts(object, source, |it| it == part || is_in_it(it));
            }
            (Some(_), ..) => {}
        }
    }

    /// Whether another session is known to have written to the object.
    pub fn is_touched_by_others(&self, id: &str) -> bool {
        (self.writers.as_ref()).is_some_and(|it| it.of_others.contains(id))
    }

    fn is_touched(&self, change: &Finding) -> bool {
        let object = self.live.objects.get(&change.name);
        object.is_some_and(|it| self.is_touched_by_others(&it.id))
    }

    fn names_object(&self, change: &Finding) -> bool {
        let name = &change.name;
        self.words.has(match (&*name.name, &*name.schema) {
            ("", "") => &name.kind,
            ("", schema) => schema,
            (own, _) => own,
        })
    }

    fn is_named(&self, change: &Finding) -> bool {
        let names_part = |part: &Part| match &*part.kind {
            "owner" | "security" => self.words.has(&part.kind) || self.words.has("create"),
            _ => self.words.has(&part.name),
        };
        self.names_object(change) && change.part.as_ref().is_none_or(names_part)
    }

    /// Whether it comes with something that a script names.
    fn follows(&self, change: &Finding) -> bool {
        let name = &change.name;
        // The server names these `<table>_<column>_seq`, `<table>_<column>_idx` and the like.
        let is_made_up = |name: &str| {
            let stem = name.rsplit_once('_').map_or("", |it| it.0);
            let mut splits = stem
                .match_indices('_')
                .map(|(at, _)| (&stem[..at], &stem[at + 1..]));
            splits.any(|(table, column)| self.words.has(table) && self.words.has(column))
        };
        let (Some(part), Some(old)) = (&change.part, &change.difference.expected) else {
            return match &change.part {
                Some(part) => self.names_object(change) && is_made_up(&part.name),
                None => name.kind == "sequence" && is_made_up(&name.name),
            };
        };
        // An index, a constraint or a grant goes with its column.
        let columns = |of: &Snapshot| {
            of.objects
                .get(name)
                .map(Object::columns)
                .unwrap_or_default()
        };
        let (left, mentioned) = (
            columns(self.live),
            Words::of_text(&format!("{old} {}", part.aspect)),
        );
        let is_cause = |it: &String| !left.contains(it) && self.words.has(it) && mentioned.has(it);
        columns(self.earlier).iter().any(is_cause)
    }

    fn may_be_scripted(&self, change: &Finding) -> bool {
        let has_any = |words: &[&str]| words.iter().any(|it| self.words.has(it));
        if self.is_named(change) || self.follows(change) {
            return true;
        }
        let is_gone = change.difference.found.is_none();
        match &change.part {
            _ if change.name.is_kept_outside() => has_any(&["do", "exec", "execute"]),
            // The server names these after their table.
            Some(part) if self.names_object(change) && part.name.starts_with(&change.name.name) => {
                has_any(ON_PARTS) || has_any(INDIRECT)
            }
            _ if self.is_touched(change) => false,
            Some(_) if self.names_object(change) && has_any(ON_PARTS) => true,
            _ => has_any(INDIRECT) || (is_gone && has_any(&["rename"])),
        }
    }
}
