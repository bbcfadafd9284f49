//! A record in memory. Its values are kept by name, so that states with other routines over the
//! same table share it, and each leaves alone the columns that it does not know.

use std::collections::HashMap;

use super::{Builder, Form, Snapshot};
use crate::mapping::{Plan, Value};

/// By the hash of its field's name, a snapshot of each parameter alone.
#[derive(Default)]
pub(in crate::storage) struct Columns(HashMap<u64, Snapshot>);

impl Columns {
    /// Stores what `write` sent.
    pub fn store(&mut self, write: &Plan, sent: &Snapshot) {
        let cells = write.signature.params.iter().zip(sent.cells());
        for (slot, cell) in cells.filter(|(_, cell)| cell.form != Form::Unsent) {
            let mut builder = Builder::new(1);
            builder.copy(0, cell);
            self.0.insert(slot.hash, builder.finish());
        }
    }

    /// A value of the state's own row.
    pub fn value(&self, hash: u64) -> Value<'_> {
        let cell = self.0.get(&hash).and_then(|it| it.cells().next());
        cell.map_or(Value::Null, |cell| cell.whole())
    }

    /// A column of a list.
    pub fn values(&self, hash: u64) -> impl Iterator<Item = Value<'_>> {
        let cells = self.0.get(&hash).into_iter().flat_map(Snapshot::cells);
        cells.flat_map(|cell| cell.values())
    }

    /// What `write` would send to store the record as it is.
    pub fn snapshot(&self, write: &Plan) -> Snapshot {
        let slots = write.signature.params;
        let mut builder = Builder::new(slots.len());
        for (index, slot) in slots.iter().enumerate() {
            let cells = self.0.get(&slot.hash).into_iter().flat_map(Snapshot::cells);
            cells.for_each(|cell| builder.copy(index, cell));
        }
        builder.finish()
    }
}
