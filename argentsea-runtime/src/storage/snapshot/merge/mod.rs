//! Merges three versions of a record: as it is stored, as the struct understood it, and as it is now.
//!
//! `align` finds what the struct did not understand, asking `probe` where the texts do not show it.
//! `changes` applies the differences between the last two versions to the first, and `pairing`
//! tells it which element of a list is which. The result is read back before it is sent.

mod align;
mod changes;
mod look_alikes;
mod pairing;
mod probe;
mod question;
mod refusal;

use std::collections::VecDeque;
use std::fmt;

use argentsea_catalog::Base;

use self::refusal::Refusal;
use super::outline::{Column, Outline};
use super::routines::Recording;
use super::tree::{Content, TreeNode};
use super::{Routines, Snapshot};
use crate::base::error::{Error, ErrorKind};
use crate::mapping::{Fallback, Purpose, Value, ValueContext, json, limits};
use crate::storage::GrainState;

const IN_DOUBT: &str = "has stored values that this build does not know, and after this change it \
                        cannot be told where they belong; change one thing in each write";
const DISCARD: &str = "or call `discard_unknown()` to drop what this build does not know";

/// How often a type must give its members in one order for that order to count as stable.
const ORDER_TRIALS: usize = 16;

pub(super) struct Merge<'r, S: GrainState> {
    routines: &'r Routines<'r, S>,
    outline: Outline,
    new: Recording,
    /// Whether the state can have been changed at all.
    is_touched: bool,
}

impl<'r, S: GrainState> Merge<'r, S> {
    pub fn new(routines: &'r Routines<'r, S>, state: &S, is_touched: bool) -> Result<Self, Error> {
        Ok(Self {
            routines,
            outline: Outline::new(S::SHAPE, routines.write.inputs, routines.lists()).lossy_part(),
            new: routines.record(state, Purpose::Merge)?,
            is_touched,
        })
    }

    /// The state's own values, with no stored value kept.
    pub fn alone(&self) -> Result<Snapshot, Error> {
        match self.misread(&self.new.snapshot)? {
            Some(slot) => Err(self.error(slot, json::UNREADABLE)),
            None => Ok(self.new.snapshot.clone()),
        }
    }

    /// The state merged with the stored record, if there is one.
    pub fn with(&self, stored: Option<&Snapshot>) -> Result<Snapshot, Error> {
        let fallbacks = if self.is_touched {
            &self.new.fallbacks[..]
        } else {
            &[]
        };
        if let Some(slot) = look_alikes::in_columns(fallbacks) {
            return Err(self.refuse(Refusal::LookAlikes(slot)));
        }
        let merged = self.with_unchecked(stored)?;
        match look_alikes::under_own_name(fallbacks, &merged) {
            Some(slot) => Err(self.refuse(Refusal::Copied(slot))),
            None => Ok(merged),
        }
    }

    fn with_unchecked(&self, stored: Option<&Snapshot>) -> Result<Snapshot, Error> {
        match stored {
            Some(stored) => {
                let stored = &self.routines.sorted(stored)?;
                let state = self.routines.hydrate(stored).map_err(|it| it.error)?;
                self.over(stored, &self.routines.record(&state, Purpose::Compare)?)
            }
            None if self.new.fallbacks.iter().all(Option::is_none) => self.alone(),
            // An `other` variant that an untouched initial state has was not copied there.
            None => {
                let initial = S::missing(self.routines.key);
                let initial = self.routines.record(&initial, Purpose::Compare)?;
                self.alone()?;
                self.over(&initial.snapshot, &initial)
            }
        }
    }

    fn over(&self, stored: &Snapshot, understood: &Recording) -> Result<Snapshot, Error> {
        let ordered = self.reordered(stored, &understood.snapshot);
        let [stored_tree, understood_tree, new_tree] =
            [stored, &understood.snapshot, &self.new.snapshot]
                .map(|snapshot| self.outline.tree(snapshot, &ordered));
        let is_unchanged = understood_tree.hash == new_tree.hash
            && understood.fingerprints == self.new.fingerprints;
        if is_unchanged && (!self.is_touched || stored_tree.hash == understood_tree.hash) {
            return self.filled(&stored_tree);
        }
        let aligned = probe::settle(stored, [&stored_tree, &understood_tree], &|probed| {
            self.reread(probed)
                .is_some_and(|it| it.fingerprints == understood.fingerprints)
        });
        if self.is_touched
            && let Some(slot) = look_alikes::in_json(&aligned, &new_tree)
        {
            return Err(self.refuse(Refusal::LookAlikes(slot)));
        }
        if is_unchanged {
            return self.filled(&stored_tree);
        }
        let merged = changes::apply(&aligned, &new_tree, &self.new.fallbacks)
            .map_err(|refusal| self.refuse(refusal))?;
        let merged = self.filled(merged.as_ref().unwrap_or(&stored_tree))?;
        let Some(slot) = self.misread(&merged)? else {
            return Ok(merged);
        };
        self.alone()?;
        Err(self.refuse(Refusal::InDoubt(slot)))
    }

    /// The slots in which a change is only to the order of an object's members. Order does not
    /// count in `jsonb`, nor in a `HashMap`, whose order differs each time that it is read.
    fn reordered(&self, stored: &Snapshot, understood: &Snapshot) -> Vec<usize> {
        let is_reordered = |values| match values {
            (Value::Text(old), Value::Text(new)) if old.len() == new.len() && old != new => {
                TreeNode::parse(old, false).hash == TreeNode::parse(new, false).hash
            }
            _ => false,
        };
        let mut slots = Vec::new();
        for (slot, (old, new)) in understood
            .cells()
            .zip(self.new.snapshot.cells())
            .enumerate()
        {
            let repeats = |_| {
                let again = self.reread(stored);
                again.is_some_and(|it| {
                    it.snapshot
                        .cells()
                        .nth(slot)
                        .is_some_and(|it| it.bytes == old.bytes)
                })
            };
            if self.routines.write.signature.params[slot].base != Base::Jsonb
                && self.outline.column(slot).is_some_and(Column::is_json)
                && old.values().zip(new.values()).any(is_reordered)
                && (0..ORDER_TRIALS).all(repeats)
            {
                slots.push(slot);
            }
        }
        slots
    }

    /// Reads a snapshot into the struct, and records what the struct would send.
    fn reread(&self, snapshot: &Snapshot) -> Option<Recording> {
        let state = self.routines.hydrate(snapshot).ok()?;
        self.routines.record(&state, Purpose::Compare).ok()
    }

    /// A slot whose JSON would not be read from `snapshot` as the state has it.
    fn misread(&self, snapshot: &Snapshot) -> Result<Option<usize>, Error> {
        if self.outline.find(&Column::is_json).is_none() {
            return Ok(None);
        }
        let is_json = |slot: &usize| self.outline.column(*slot).is_some_and(Column::is_json);
        let state = match self.routines.hydrate(snapshot) {
            Ok(state) => state,
            Err(failure) => return failure.slot.filter(is_json).map(Some).ok_or(failure.error),
        };
        let read = self.routines.record(&state, Purpose::Compare)?;
        let mut fingerprints = read.fingerprints.iter().zip(&self.new.fingerprints);
        Ok(fingerprints.position(|(read, new)| read != new))
    }

    /// The new snapshot with its lossy values taken from a tree of the same form.
    fn filled(&self, tree: &TreeNode<'_>) -> Result<Snapshot, Error> {
        let signature = self.routines.write.signature;
        let mut queues = vec![VecDeque::new(); signature.params.len()];
        gather(tree, &mut queues);
        let mut text = String::new();
        self.new.snapshot.map(|slot, own, builder| {
            let kept = queues[slot].pop_front();
            let value = match kept.and_then(|node| Some((node, self.outline.column(slot)?))) {
                None => Ok(own),
                Some((node, column)) => {
                    text.clear();
                    node.write_json(&mut text);
                    let value = match node.content {
                        Content::Sql(value) => value,
                        _ => Value::Text(&text),
                    };
                    let (dialect, param) = (signature.dialect, &signature.params[slot]);
                    limits::apply(dialect, param, column.input, ValueContext::default(), value)
                }
            };
            value
                .and_then(|value| builder.push(slot, value))
                .map_err(|cause| {
                    self.error(
                        slot,
                        format_args!(
                            "with its stored value {cause}; widen its parameter, {DISCARD}"
                        ),
                    )
                })
        })
    }

    /// `merged` with the `other` variants of children in place of what they stand for.
    pub fn with_fallbacks(&self, merged: &Snapshot) -> Option<Snapshot> {
        let is_wanted =
            |column: &Column| column.is_child && self.new.fallbacks[column.slot].is_some();
        self.outline.find(&is_wanted)?;
        let mut own = Vec::from_iter(self.new.snapshot.cells().map(|cell| cell.values()));
        let swapped = merged.map(|slot, value, builder| {
            let own = own[slot]
                .next()
                .filter(|_| self.outline.column(slot).is_some_and(is_wanted));
            builder.push(slot, own.unwrap_or(value))
        });
        swapped.ok().filter(|swapped| swapped != merged)
    }

    fn refuse(&self, refusal: Refusal) -> Error {
        const KEEP: &str =
            "give the `other` variant a field that keeps the value, as in `Unknown(String)`";
        match refusal {
            Refusal::Copied(slot) => {
                self.error(slot, format_args!("{}, {DISCARD}", Fallback::REFUSAL))
            }
            Refusal::LookAlikes(slot) => {
                let keep = match self.outline.column(slot).is_some_and(Column::is_json) {
                    true => {
                        "keep the value in a last variant such as `#[serde(untagged)] Unknown(String)`"
                    }
                    false => KEEP,
                };
                self.error(slot, format_args!(
                    "has a variant that stands for several values which this build does not know, so \
                     it cannot be told whether one was copied over another; {keep}, {DISCARD}"
                ))
            }
            Refusal::InDoubt(slot) if self.outline.column(slot).is_some_and(Column::is_json) => {
                self.error(slot, format_args!("{IN_DOUBT}, {DISCARD}"))
            }
            Refusal::InDoubt(slot) => {
                self.error(slot, format_args!("{IN_DOUBT}, {KEEP}, {DISCARD}"))
            }
        }
    }

    fn error(&self, slot: usize, cause: impl fmt::Display) -> Error {
        let (state, path) = (S::SHAPE.name, self.outline.path(slot).unwrap_or_default());
        let path = path.trim_start_matches('.');
        Error::new(
            ErrorKind::InvalidValue,
            format_args!("field `{path}` of `{state}` {cause}"),
        )
    }
}

/// Queues the values of the lossy parameters by slot.
fn gather<'t, 'a>(node: &'t TreeNode<'a>, queues: &mut [VecDeque<&'t TreeNode<'a>>]) {
    match node.slot {
        Some(slot) => queues[slot].push_back(node),
        None => node.parts().for_each(|part| gather(part, queues)),
    }
}
