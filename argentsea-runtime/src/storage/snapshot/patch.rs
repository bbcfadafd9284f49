//! What a checked write sends of a state's lists: the children that changed, and their ancestors.

use argentsea_catalog::{Dialect, RowChange};

use super::diff::{Diff, whole_ordinals};
use super::rows::{Cells, Rows};
use super::{Builder, Snapshot, codec};
use crate::mapping::{Binder, Value, ValueError};
use crate::storage::lists::List;

pub(super) struct Patch {
    /// The state's own values and those children, by parameter of the plain write.
    pub snapshot: Snapshot,
    /// By list, what has become of each child that is sent, and its ordinal.
    rows: Vec<Vec<(RowChange, i32)>>,
    /// The ordinals of all children once it is stored, one list after another.
    pub ordinals: Vec<i32>,
}

pub(super) enum Refusal<'l> {
    KeyTwice(&'l List),
    Value(ValueError),
}

impl Patch {
    /// What makes the stored record, with its children's ordinals, into the new one.
    pub fn new<'l>(
        lists: &'l [List],
        dialect: Dialect,
        (stored, mut stored_ordinals): (Option<&Snapshot>, &[i32]),
        new: &Snapshot,
    ) -> Result<Self, Refusal<'l>> {
        let (old_cells, new_cells) = (Cells::of(stored), Cells::of(Some(new)));
        let mut all = Vec::<Compared>::with_capacity(lists.len());
        for list in lists {
            let (old, new) = (Rows::new(list, &old_cells), Rows::new(list, &new_cells));
            let old_ordinals = stored_ordinals.split_off(..old.count);
            let old_ordinals = old_ordinals.ok_or(Refusal::Value(ValueError::Malformed))?;
            let parents = (list.parent).map_or(&[Some(0)][..], |it| &all[it].diff.origins);
            let diff = Diff::new((&old, old_ordinals), &new, parents);
            let diff = diff.ok_or(Refusal::KeyTwice(list))?;
            let is_changed = |change: &RowChange| u32::from(*change != RowChange::Unchanged);
            all.push(Compared {
                numbers: diff.changes.iter().map(is_changed).collect(),
                old,
                old_ordinals,
                new,
                diff,
            });
        }
        for (index, list) in lists.iter().enumerate().rev() {
            if let (Some(parent), (outer, [own, ..])) = (list.parent, all.split_at_mut(index)) {
                own.mark_parents(&mut outer[parent].numbers);
            }
        }

        let mut builder = Builder::new(new_cells.len());
        new_cells.copy_own(lists, &mut builder);
        let mut rows = Vec::with_capacity(lists.len());
        for (index, list) in lists.iter().enumerate() {
            let sent = all[index].numbers.iter_mut().filter(|number| **number > 0);
            sent.zip(1..).for_each(|(number, nth)| *number = nth);
            let parents = list.parent.map_or(&[1][..], |parent| &all[parent].numbers);
            let sent = all[index].send(parents, dialect, &mut builder);
            rows.push(sent.map_err(Refusal::Value)?);
        }
        let ordinals = Vec::from_iter(all.iter().map(|list| &list.diff.ordinals[..]));
        Ok(Self {
            snapshot: builder.finish(),
            rows,
            ordinals: ordinals.concat(),
        })
    }

    pub fn changes_lists(&self) -> bool {
        self.rows.iter().any(|rows| !rows.is_empty())
    }

    /// Binds a checked write's last parameters, from the slot `first`: whether the lists are sent
    /// whole, then each list's changes and ordinals.
    pub fn bind_changes(
        &self,
        is_whole: bool,
        (dialect, first): (Dialect, usize),
        binder: &mut Binder<'_, '_>,
    ) {
        // A table-valued parameter starts with a column that the driver numbers.
        let numbered = usize::from(!dialect.has_arrays());
        binder.forward(|sink| {
            sink.value(first, Value::Bool(is_whole))?;
            for (index, rows) in self.rows.iter().enumerate() {
                let slot = first + 1 + index * (2 + numbered) + numbered;
                let rows = if is_whole { &[] } else { &rows[..] };
                sink.list(slot, rows.len())?;
                sink.list(slot + 1, rows.len())?;
                for &(change, ordinal) in rows {
                    sink.value(slot, Value::Int(change as i64))?;
                    sink.value(slot + 1, Value::Int(ordinal.into()))?;
                }
            }
            Ok(())
        });
    }
}

/// The ordinals of all children once the lists have been sent whole.
pub(super) fn ordinals_of_whole(lists: &[List], snapshot: &Snapshot) -> Vec<i32> {
    let (cells, mut ordinals) = (Cells::of(Some(snapshot)), Vec::new());
    for list in lists {
        ordinals.extend(whole_ordinals(&Rows::new(list, &cells)));
    }
    ordinals
}

/// A list in which two children of one parent have one key.
pub(super) fn with_key_twice<'l>(lists: &'l [List], snapshot: &Snapshot) -> Option<&'l List> {
    let cells = Cells::of(Some(snapshot));
    let mut keyed = lists.iter().filter(|list| !list.key.is_empty());
    keyed.find(|list| Rows::new(list, &cells).by_identity().is_none())
}

struct Compared<'r, 'a> {
    old: Rows<'r, 'a>,
    old_ordinals: &'r [i32],
    new: Rows<'r, 'a>,
    diff: Diff,
    /// Each child's number among those that are sent, or 0.
    numbers: Vec<u32>,
}

impl Compared<'_, '_> {
    fn sent(&self) -> impl Iterator<Item = usize> {
        (0..self.new.count).filter(|row| self.numbers[*row] > 0)
    }

    fn mark_parents(&self, parents: &mut [u32]) {
        let of_removed = self.diff.removed.iter().map(|(parent, _)| *parent);
        for parent in self
            .sent()
            .map(|row| self.new.parent(row))
            .chain(of_removed)
        {
            if let Some(number) = parents.get_mut(parent) {
                *number = 1;
            }
        }
    }

    fn send(
        &self,
        parents: &[u32],
        dialect: Dialect,
        builder: &mut Builder,
    ) -> Result<Vec<(RowChange, i32)>, ValueError> {
        let (list, diff) = (self.new.list, &self.diff);
        let present = (self.sent()).map(|row| {
            let what = (diff.changes[row], diff.ordinals[row]);
            (&self.new, self.new.parent(row), row, what)
        });
        let removed = diff.removed.iter().map(|&(parent, row)| {
            let what = (RowChange::Removed, self.old_ordinals[row]);
            (&self.old, parent, row, what)
        });
        let mut sent = Vec::new();
        for (rows, parent, row, what) in present.chain(removed) {
            if let Some(slot) = list.parent_row {
                let number = parents.get(parent).ok_or(ValueError::Malformed)?;
                builder.push(slot, Value::Int((*number).into()))?;
            }
            let is_stored = matches!(what.0, RowChange::Added | RowChange::Edited);
            for &slot in &list.values {
                let mut encoded = rows.cells.get(slot, row);
                match is_stored || list.key.contains(&slot) {
                    true => builder.push_encoded(slot, encoded),
                    false => builder.push(slot, blank(dialect, codec::take(&mut encoded)))?,
                }
            }
            sent.push(what);
        }
        Ok(sent)
    }
}

/// What stands for a value that the routine will not read. A table type may not take NULL.
fn blank(dialect: Dialect, value: Option<Value<'_>>) -> Value<'_> {
    match value.filter(|_| !dialect.has_arrays()) {
        None => Value::Null,
        Some(Value::Text(_)) => Value::Text(""),
        Some(Value::Bytes(_)) => Value::Bytes(&[]),
        Some(small) => small,
    }
}
