//! A record is the parameters of its last write. It is read back by the state's own hydrator.

use argentsea_catalog::Dialect;

use super::cell::Cell;
use crate::driver::Step;
use crate::error::Error;
use crate::mapping::{ParamSink, Plan, Row, RowSets, Value, ValueError};

pub(super) struct Record {
    /// By parameter.
    cells: Vec<Cell>,
    dialect: Dialect,
}

impl Record {
    /// Binds a step as it would be for a server, and so with the same limits.
    pub fn bind(step: Step<'_>, shard: Option<i16>) -> Result<Self, Error> {
        let signature = step.plan.signature;
        let mut record = Self {
            cells: vec![Cell::default(); signature.params.len()],
            dialect: signature.dialect,
        };
        step.bind(shard, &mut record)?;
        Ok(record)
    }

    /// What `read` would return, had it stored each field that `write` sent.
    pub fn reply(&self, read: &Plan, write: &Plan) -> Reply<'_> {
        let mut sets: Vec<Vec<Option<&Cell>>> = (read.signature.sets.iter())
            .map(|set| vec![None; set.columns.len()])
            .collect();
        // The first place heads the reply; the others pair off with the write's inputs.
        let own_set = read.places.first().map_or(0, |head| usize::from(head.set));
        for (place, input) in read.places.iter().skip(1).zip(write.inputs) {
            if place.is_column() {
                sets[usize::from(place.set)][usize::from(place.column)] =
                    self.cells.get(usize::from(input.slot));
            }
        }
        let rows = sets.into_iter().enumerate().map(|(set, cells)| {
            let row = |index| StoredRow {
                cells: cells.clone(),
                index,
            };
            if set == own_set {
                return vec![row(None)];
            }
            let count = cells.iter().flatten().map(|cell| cell.count()).max();
            (0..count.unwrap_or(0)).map(Some).map(row).collect()
        });
        Reply(rows.collect())
    }

    fn cell(&mut self, slot: usize) -> Result<&mut Cell, ValueError> {
        self.cells.get_mut(slot).ok_or(ValueError::OutOfRange)
    }
}

impl<'a> ParamSink<'a> for Record {
    fn list(&mut self, slot: usize, _: usize) -> Result<(), ValueError> {
        self.cell(slot)?.is_list = true;
        Ok(())
    }

    fn value(&mut self, slot: usize, value: Value<'a>) -> Result<(), ValueError> {
        let has_nul = match value {
            Value::Text(text) => text.contains('\0'),
            Value::Char(letter) => letter == '\0',
            _ => false,
        };
        if has_nul && self.dialect == Dialect::Postgres {
            return Err(ValueError::Other(
                "holds a NUL character, which PostgreSQL's text cannot",
            ));
        }
        self.cell(slot)?.push(value)
    }
}

pub(super) struct Reply<'r>(Vec<Vec<StoredRow<'r>>>);

struct StoredRow<'r> {
    cells: Vec<Option<&'r Cell>>,
    /// Which child it is, in a set of children.
    index: Option<usize>,
}

impl RowSets for Reply<'_> {
    fn count(&self, set: usize) -> usize {
        self.0.get(set).map_or(0, Vec::len)
    }

    fn row(&self, set: usize, index: usize) -> Option<&dyn Row> {
        Some(self.0.get(set)?.get(index)?)
    }
}

impl Row for StoredRow<'_> {
    fn value(&self, column: usize) -> Result<Value<'_>, ValueError> {
        match (self.cells.get(column).copied().flatten(), self.index) {
            (None, _) => Ok(Value::Null),
            (Some(cell), None) if cell.is_list => cell.items(),
            (Some(cell), index) => cell.value(index.unwrap_or(0)),
        }
    }
}
