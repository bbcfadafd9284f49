//! Reads lists, from result sets of their own or from arrays in the current row.
//!
//! A list within a list has the children of all its parents in one run, in the parents' order.
//! Its first position is then a column, with the number of each child's parent.

use super::{Hydrate, Reader};
use crate::mapping::plan::MAX_LIST_WIDTH;
use crate::mapping::{Element, Layout, Place, Shape, Value, ValueError};

pub(in crate::mapping) fn make_room<T>(list: &mut Vec<T>, count: usize) {
    list.truncate(count);
    list.reserve_exact(count - list.len());
}

pub(in crate::mapping) fn read_element<'r, T: Hydrate<'r>>(
    list: &mut Vec<T>,
    index: usize,
    reader: &mut Reader<'r, '_>,
) -> Result<(), ValueError> {
    match list.get_mut(index) {
        Some(element) => element.rehydrate(reader),
        None => T::hydrate(reader).map(|element| list.push(element)),
    }
}

impl<'r> Reader<'r, '_> {
    /// Reads a part of the reply that has any number of rows.
    pub(super) fn rows<T: Hydrate<'r>>(&mut self, list: &mut Vec<T>) -> Result<(), ValueError> {
        let (start, element) = (self.next, Element::of(T::LAYOUT));
        let count = self.sets.count(usize::from(self.place(start).set));
        if count == 1 {
            self.enter_single()?;
            if self.is_no_element::<T>() {
                list.clear();
                self.pass(element.width());
                return Ok(());
            }
            self.next = start;
        }
        make_room(list, count);
        let key = self.key.take();
        let read = self.each_child(element, count, |at, row| read_element(list, at, row));
        self.key = key;
        read
    }

    /// Reads a list into `target`. `start` is given the number of its children, and `read` each.
    pub(in crate::mapping) fn children<C>(
        &mut self,
        element: Element,
        target: &mut C,
        start: impl FnOnce(&mut C, usize),
        mut read: impl FnMut(&mut C, usize, &mut Reader<'r, '_>) -> Result<(), ValueError>,
    ) -> Result<(), ValueError> {
        let header = self.next;
        if self.rows_read.is_some() {
            let count = self.own_count(header)?;
            start(target, count);
            return self.each_child(element, count, |at, row| read(target, at, row));
        }
        let (mut cursors, mut rows_read);
        let mut child = Reader {
            key: None,
            cursors: None,
            rows_read: None,
            ..*self
        };
        if self.place(header).set == self.set {
            cursors = [0; 1 + MAX_LIST_WIDTH];
            child.cursors = Some((header, &mut cursors));
        }
        if element.has_lists() {
            rows_read = [0; 1 + MAX_LIST_WIDTH];
            child.rows_read = Some((header, &mut rows_read));
        }
        let outcome = child.total(element, header).and_then(|count| {
            start(target, count);
            child.each_child(element, count, |at, row| read(target, at, row))?;
            child.require_all_read(element, header)
        });
        self.next = child.next;
        outcome
    }

    /// Passes over the next model if all of its own values are NULL.
    pub(in crate::mapping) fn skips_absent(
        &mut self,
        shape: &'static Shape,
    ) -> Result<bool, ValueError> {
        if !shape.has_lists {
            return self.skips_nulls(0, shape.width);
        }
        let mut is_absent = Ok(true);
        Element::of(Layout::Model(shape)).each(self.next, &mut |position, list| {
            if list.is_none() && is_absent == Ok(true) {
                is_absent = self.peek(position).map(|value| value.is_null());
            }
        });
        if is_absent? {
            self.pass_fields(shape)?;
        }
        is_absent
    }

    /// Passes over the next model, with the children that it has.
    pub fn pass_fields(&mut self, shape: &'static Shape) -> Result<(), ValueError> {
        self.pass_element(Element::of(Layout::Model(shape)))
    }

    fn pass_element(&mut self, element: Element) -> Result<(), ValueError> {
        let mut outcome = Ok(());
        element.each(self.next, &mut |_, list| {
            outcome = outcome.and_then(|()| match list {
                Some(child) => {
                    self.children(child, &mut (), |_, _| {}, |_, _, it| it.pass_element(child))
                }
                None if self.skips() => Ok(()),
                None => self.value().map(drop),
            });
        });
        outcome
    }

    fn each_child(
        &mut self,
        element: Element,
        count: usize,
        mut read: impl FnMut(usize, &mut Self) -> Result<(), ValueError>,
    ) -> Result<(), ValueError> {
        let (header, outer) = (self.next, (self.row, self.set, self.row_number));
        let (place, before) = (self.place(header), self.read_so_far(header));
        for index in 0..count {
            self.next = header;
            if self.cursors.is_none() {
                let row = self.sets.row(usize::from(place.set), before + index);
                (self.row, self.set) = (row.ok_or(ValueError::NoRow)?, place.set);
            }
            match place.is_column() {
                true => _ = self.value()?,
                false => self.next += 1,
            }
            self.row_number = before + index + 1;
            read(index, self)?;
        }
        if let Some((first, rows_read)) = &mut self.rows_read
            && let Some(so_far) = rows_read.get_mut(header - *first)
        {
            *so_far = u32::try_from(before + count).map_err(|_| ValueError::OutOfRange)?;
        }
        (self.row, self.set, self.row_number) = outer;
        self.next = header + 1 + element.width();
        Ok(())
    }

    fn read_so_far(&self, header: usize) -> usize {
        let counted = self.rows_read.as_ref();
        let so_far = counted.and_then(|(first, rows_read)| rows_read.get(header - first));
        so_far.map_or(0, |so_far| *so_far as usize)
    }

    /// How many of an inner list's next children belong to the row that is being read.
    fn own_count(&mut self, header: usize) -> Result<usize, ValueError> {
        let (Place { set, column }, before) = (self.place(header), self.read_so_far(header));
        let (set, column, number) = (set.into(), column.into(), self.row_number as i64);
        let is_own =
            |parent: Result<Value<'_>, _>| matches!(parent, Ok(Value::Int(it)) if it == number);
        let Some((first, cursors)) = &self.cursors else {
            let rows = (before..).map_while(|index| self.sets.row(set, index));
            return Ok(rows.take_while(|row| is_own(row.value(column))).count());
        };
        let mut cursor = *cursors.get(header - first).ok_or(ValueError::Malformed)?;
        Ok(match self.row.value(column)? {
            Value::Items(parents) => (before..parents.count as usize)
                .take_while(|_| is_own(parents.take(&mut cursor)))
                .count(),
            _ => 0,
        })
    }

    /// How many children a list has in all. Its arrays must agree. NULL is empty: `array_agg`
    /// gives it for no rows.
    fn total(&mut self, element: Element, header: usize) -> Result<usize, ValueError> {
        if self.cursors.is_none() {
            return Ok(self.sets.count(usize::from(self.place(header).set)));
        }
        let mut common = Ok(None);
        let mut measure = |position: usize, list: Option<Element>| {
            let (place, Ok(so_far)) = (self.place(position), common) else {
                return;
            };
            if list.is_some() || !place.is_column() {
                return;
            }
            let length = match self.row.value(usize::from(place.column)) {
                Ok(Value::Null) => Ok(0),
                Ok(Value::Items(items)) => Ok(items.count as usize),
                other => other.and_then(|value| Err(value.unexpected())),
            };
            common = length.and_then(|length| match so_far.unwrap_or(length) == length {
                true => Ok(Some(length)),
                false => Err(ValueError::Other(
                    "has another length than the other arrays of the same children",
                )),
            });
            if common.is_err() {
                self.next = position + 1;
            }
        };
        measure(header, None);
        element.each(header + 1, &mut measure);
        common.map(Option::unwrap_or_default)
    }

    /// Fails if an inner list has children that no parent took.
    fn require_all_read(&mut self, element: Element, header: usize) -> Result<(), ValueError> {
        let mut outcome = Ok(());
        if element.has_lists() {
            element.each(header + 1, &mut |position, list| {
                let (Some(inner), Ok(())) = (list, outcome) else {
                    return;
                };
                outcome = self.total(inner, position).and_then(|total| {
                    if total == self.read_so_far(position) {
                        return self.require_all_read(inner, position);
                    }
                    self.next = position + 1;
                    Err(ValueError::Other(
                        "must be the number of a row of the outer list, from 1 and in rising order",
                    ))
                });
            });
        }
        outcome
    }
}
