//! One list of a snapshot, as rows.

use std::cell::RefCell;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};
use std::ops::Range;

use super::{Builder, Cell, Snapshot, codec};
use crate::mapping::{Value, ValueError};
use crate::storage::lists::List;

/// A snapshot's cells. Where their values end is found only as far as they are read by row.
pub(super) struct Cells<'a>(Vec<(Cell<'a>, RefCell<Vec<usize>>)>);

impl<'a> Cells<'a> {
    /// Without a snapshot, every list is empty.
    pub fn of(snapshot: Option<&'a Snapshot>) -> Self {
        let cells = snapshot.into_iter().flat_map(Snapshot::cells);
        Self(cells.map(|cell| (cell, RefCell::default())).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// The encoded values of a slot.
    pub fn all(&self, slot: usize) -> &'a [u8] {
        self.0.get(slot).map_or(&[], |(cell, _)| cell.bytes)
    }

    /// One of those.
    #[inline]
    pub fn get(&self, slot: usize, row: usize) -> &'a [u8] {
        let Some((cell, ends)) = self.0.get(slot) else {
            return &[];
        };
        if let Some(integers) = cell.integers() {
            return integers.get(row).map_or(&[], |it| it);
        }
        let mut ends = ends.borrow_mut();
        let (mut end, missing) = (
            ends.last().copied().unwrap_or(0),
            (row + 1).saturating_sub(ends.len()),
        );
        ends.extend((0..missing).map(|_| {
            end += codec::length(cell.bytes.get(end..).unwrap_or_default());
            end
        }));
        let start = row.checked_sub(1).map_or(0, |before| ends[before]);
        cell.bytes.get(start..ends[row]).unwrap_or_default()
    }

    /// Visits the rows in which a slot differs from that of another snapshot with as many rows.
    pub fn each_difference(&self, other: &Cells<'_>, slot: usize, visit: impl FnMut(usize)) {
        let (Some((own, _)), Some((other, _))) = (self.0.get(slot), other.0.get(slot)) else {
            return;
        };
        fn differing<T: PartialEq>(pairs: impl Iterator<Item = (T, T)>, visit: impl FnMut(usize)) {
            let rows = pairs.enumerate().filter(|(_, (own, other))| own != other);
            rows.map(|(row, _)| row).for_each(visit);
        }
        match own.integers().zip(other.integers()) {
            Some((own, other)) => differing(own.iter().zip(other), visit),
            None => differing(own.encoded().zip(other.encoded()), visit),
        }
    }

    /// Copies the slots that belong to no list.
    pub fn copy_own(&self, lists: &[List], builder: &mut Builder) {
        let mut is_listed = vec![false; self.len()];
        for slot in lists.iter().flat_map(List::slots) {
            is_listed[slot] = true;
            builder.list(slot, 0);
        }
        for (slot, (cell, _)) in self.0.iter().enumerate().filter(|it| !is_listed[it.0]) {
            builder.copy(slot, *cell);
        }
    }
}

impl<'a> Cell<'a> {
    /// Its values, if all are integers. The only other value that their column can have is NULL,
    /// which is shorter.
    fn integers(self) -> Option<&'a [[u8; codec::INT_LENGTH]]> {
        let is_all = self.bytes.first() == Some(&b'i')
            && self.bytes.len() == codec::INT_LENGTH * self.count();
        is_all.then_some(self.bytes.as_chunks().0)
    }

    fn encoded(self) -> impl Iterator<Item = &'a [u8]> {
        let mut rest = self.bytes;
        (0..self.count()).map_while(move |_| rest.split_off(..codec::length(rest)))
    }
}

pub(super) struct Rows<'r, 'a> {
    pub list: &'r List,
    pub cells: &'r Cells<'a>,
    pub count: usize,
    /// In a list within a list, the index of each row's parent. They never fall.
    parents: Vec<usize>,
}

impl<'r, 'a> Rows<'r, 'a> {
    pub fn new(list: &'r List, cells: &'r Cells<'a>) -> Self {
        let cell = |slot: Option<usize>| cells.0.get(slot?).map(|(cell, _)| *cell);
        let numbers = cell(list.parent.and(list.parent_row)).into_iter();
        let index = |number| match number {
            Value::Int(number) => usize::try_from(number.saturating_sub(1)).unwrap_or(0),
            _ => 0,
        };
        Self {
            list,
            cells,
            count: cell(list.slots().next()).map_or(0, Cell::count),
            parents: numbers.flat_map(Cell::values).map(index).collect(),
        }
    }

    pub fn parent(&self, row: usize) -> usize {
        self.parents.get(row).copied().unwrap_or(0)
    }

    pub fn children_of(&self, parent: usize) -> Range<usize> {
        let start = |parent| self.parents.partition_point(|own| *own < parent);
        match self.list.parent {
            Some(_) => start(parent)..start(parent + 1),
            None => 0..self.count,
        }
    }

    /// Each parent that has children, with those.
    pub fn families(&self) -> impl Iterator<Item = (usize, Range<usize>)> {
        let mut next = 0;
        std::iter::from_fn(move || {
            let parent = (next < self.count).then(|| self.parent(next))?;
            let start = next;
            next = self.children_of(parent).end.max(start + 1);
            Some((parent, start..next))
        })
    }

    pub fn key(&self, row: usize) -> impl Iterator<Item = &'a [u8]> {
        (self.list.key.iter()).map(move |slot| self.cells.get(*slot, row))
    }

    /// A row's key, among the children of `parent`.
    pub fn identity(&self, parent: usize, row: usize) -> Identity<'_, 'a> {
        Identity(self, parent, row)
    }

    /// The rows by their identities, unless two have the same.
    pub fn by_identity(&self) -> Option<HashMap<Identity<'_, 'a>, usize>> {
        let entries = (0..self.count).map(|row| (self.identity(self.parent(row), row), row));
        Some(HashMap::from_iter(entries)).filter(|rows| rows.len() == self.count)
    }
}

pub(super) struct Identity<'r, 'a>(&'r Rows<'r, 'a>, usize, usize);

impl Hash for Identity<'_, '_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_usize(self.1);
        self.0.key(self.2).for_each(|value| state.write(value));
    }
}

impl PartialEq for Identity<'_, '_> {
    fn eq(&self, other: &Self) -> bool {
        self.1 == other.1 && self.0.key(self.2).eq(other.0.key(other.2))
    }
}

impl Eq for Identity<'_, '_> {}

impl Snapshot {
    /// The same record with each map and set in the order of its encoded keys, so that two
    /// snapshots of it can be compared row by row.
    pub(super) fn sorted(&self, lists: &[List]) -> Result<Self, ValueError> {
        let cells = Cells::of(Some(self));
        let mut builder = Builder::new(cells.len());
        cells.copy_own(lists, &mut builder);
        let mut orders = Vec::<Vec<usize>>::new();
        for list in lists {
            let (rows, mut order) = (Rows::new(list, &cells), Vec::new());
            let parents = list.parent.map_or(&[0][..], |parent| &orders[parent]);
            for (parent, number) in parents.iter().zip(1..) {
                let start = order.len();
                order.extend(rows.children_of(*parent));
                if !list.is_ordered {
                    order[start..].sort_by(|one, other| rows.key(*one).cmp(rows.key(*other)));
                }
                for (slot, _) in list.parent_row.iter().cycle().zip(start..order.len()) {
                    builder.push(*slot, Value::Int(number))?;
                }
            }
            for slot in &list.values {
                (order.iter()).for_each(|row| builder.push_encoded(*slot, cells.get(*slot, *row)));
            }
            orders.push(order);
        }
        Ok(builder.finish())
    }
}
