//! Converts between a state, the rows of its read, and a snapshot. A read's places and a write's
//! inputs pair off, since both are in the order of the struct.

use std::borrow::Cow;

use argentsea_catalog::{Base, Dialect};

use super::{Builder, Cell, Snapshot, codec};
use crate::base::error::{Error, ErrorKind};
use crate::base::value_hash::Rules;
use crate::driver::{Step, read_error};
use crate::mapping::{
    Bind, Binder, Fallback, FromValue, ParamSink, Place, Plan, Purpose, Reader, RequestedKey, Row,
    RowSets, Subject, Value, ValueError,
};
use crate::storage::GrainState;
use crate::storage::key_equality::{KeyParams, KeyValues};
use crate::storage::lists::List;

/// How one record is read and written.
pub(in crate::storage) struct Routines<'k, S: GrainState> {
    pub read: &'static Plan,
    pub write: &'static Plan,
    pub shard: Option<i16>,
    pub key: &'k S::Key,
}

/// A value that could not be read.
pub(in crate::storage) struct ReadFailure {
    pub slot: Option<usize>,
    pub error: Error,
}

impl<S: GrainState> Routines<'_, S> {
    /// The values in the rows of a read that found the record.
    pub fn snapshot(&self, rows: &dyn RowSets) -> Result<Snapshot, ValueError> {
        let mut builder = Builder::new(self.write.signature.params.len());
        for (place, slot) in self.columns() {
            let (set, column) = (usize::from(place.set), usize::from(place.column));
            let value = |index| rows.row(set, index).ok_or(ValueError::NoRow)?.value(column);
            if set != self.own_set() {
                builder.list(slot, rows.count(set));
                (0..rows.count(set)).try_for_each(|index| builder.push(slot, value(index)?))?;
                continue;
            }
            match value(0)? {
                Value::Items(items) => {
                    builder.list(slot, items.count as usize);
                    (items.values()).try_for_each(|item| builder.push(slot, item?))?;
                }
                value => builder.push(slot, value)?,
            }
        }
        Ok(builder.finish())
    }

    /// The stored ordinal of every child in the rows of a checked read, one list after another.
    /// Those of a map or a set are 0.
    pub(super) fn ordinals(&self, rows: &dyn RowSets) -> Result<Vec<i32>, ValueError> {
        let (sets, mut ordinals) = (self.read.signature.sets, Vec::new());
        let value =
            |set, index, column| rows.row(set, index).ok_or(ValueError::NoRow)?.value(column);
        // Two columns come between the plain read's and these.
        let mut next_array = sets.first().map_or(0, |set| set.columns.len()) + 2;
        for list in self.lists() {
            let first = list.slots().next();
            let Some((place, _)) = self.columns().find(|(_, slot)| Some(*slot) == first) else {
                continue;
            };
            let set = usize::from(place.set);
            if set != self.own_set() {
                for index in 0..rows.count(set) {
                    ordinals.push(match list.is_ordered {
                        true => i32::from_value(value(set, index, sets[set].columns.len())?)?,
                        false => 0,
                    });
                }
                continue;
            }
            let column = if list.is_ordered {
                next_array
            } else {
                place.column.into()
            };
            next_array += usize::from(list.is_ordered);
            let Value::Items(items) = value(set, 0, column)? else {
                continue;
            };
            ordinals.reserve(items.count as usize);
            match list.is_ordered {
                true => (items.values())
                    .try_for_each(|it| i32::from_value(it?).map(|it| ordinals.push(it)))?,
                false => ordinals.extend((0..items.count).map(|_| 0)),
            }
        }
        Ok(ordinals)
    }

    pub(super) fn lists(&self) -> &'static [List] {
        let protocol = &S::info().protocols[self.write.signature.dialect as usize];
        protocol.lists.get(S::SHAPE, self.write.inputs)
    }

    fn has_unordered(&self) -> bool {
        self.lists().iter().any(|list| !list.is_ordered)
    }

    /// The snapshot with its maps and sets in a fixed order.
    pub(super) fn sorted<'s>(&self, snapshot: &'s Snapshot) -> Result<Cow<'s, Snapshot>, Error> {
        match self.has_unordered() {
            true => {
                (snapshot.sorted(self.lists()).map(Cow::Owned)).map_err(|it| self.unsendable(it))
            }
            false => Ok(Cow::Borrowed(snapshot)),
        }
    }

    pub(super) fn unsendable(&self, cause: ValueError) -> Error {
        let message = format_args!("a list of `{}` {cause}", S::SHAPE.name);
        Error::new(ErrorKind::InvalidValue, message)
    }

    /// The state that a read would give if the snapshot were stored.
    pub fn hydrate(&self, snapshot: &Snapshot) -> Result<S, ReadFailure> {
        let (reply, key) = (self.reply(snapshot), KeyParams::<S>(self.key));
        let values = KeyValues::of(&key);
        let mut reader = Reader::new(self.read, &reply, self.shard).with_key(Some(RequestedKey {
            values: values.as_slice(),
            matches: &|_, _| true,
        }));
        let state = reader.enter_single().and_then(|_| S::hydrate(&mut reader));
        state.map_err(|cause| {
            let failed = self.columns().find(|(at, _)| *at == reader.last_place());
            ReadFailure {
                slot: failed.map(|(_, slot)| slot),
                error: read_error(self.read, &reader, cause),
            }
        })
    }

    pub(super) fn record(&self, state: &S, purpose: Purpose) -> Result<Recording, Error> {
        let (plan, params) = (self.write, &StateParams(state, purpose));
        // Recordings for these purposes are compared with each other.
        let is_sorted = purpose != Purpose::Store && self.has_unordered();
        let used = if is_sorted { Use::Sorted } else { Use::AsBound };
        let mut recording = Recording::new(Step { plan, params }, self.shard, used)?;
        if is_sorted {
            recording.snapshot = self.sorted(&recording.snapshot)?.into_owned();
        }
        Ok(recording)
    }

    /// Each column that the read has, with the slot that the write sends it in.
    fn columns(&self) -> impl Iterator<Item = (Place, usize)> {
        let slots = self.write.signature.params.len();
        // The first place marks the start of the reply, and is no column.
        let pairs = self.read.places.iter().skip(1).zip(self.write.inputs);
        pairs
            .map(|(place, input)| (*place, usize::from(input.slot)))
            .filter(move |(place, slot)| place.is_column() && *slot < slots)
    }

    /// The type in which the read returns a slot's values.
    pub(super) fn read_base(&self, slot: usize) -> Option<Base> {
        let (place, _) = self.columns().find(|(_, own)| *own == slot)?;
        let set = self.read.signature.sets.get(usize::from(place.set))?;
        Some(set.columns.get(usize::from(place.column))?.base)
    }

    fn own_set(&self) -> usize {
        self.read.places.first().map_or(0, |head| head.set.into())
    }

    fn reply<'a>(&self, snapshot: &'a Snapshot) -> SnapshotRows<'a> {
        let cells: Vec<Cell<'a>> = snapshot.cells().collect();
        let (sets, own_set) = (self.read.signature.sets, self.own_set());
        let blank = |set: usize| SnapshotRow(vec![Value::Null; sets[set].columns.len()]);
        let mut reply = SnapshotRows(sets.iter().map(|_| Vec::new()).collect());
        reply.0[own_set].push(blank(own_set));
        for (place, slot) in self.columns() {
            let (set, column) = (usize::from(place.set), usize::from(place.column));
            let (rows, Some(cell)) = (&mut reply.0[set], cells.get(slot)) else {
                continue;
            };
            if set == own_set {
                rows[0].0[column] = cell.whole();
                continue;
            }
            rows.resize_with(cell.count().max(rows.len()), || blank(set));
            for (row, value) in rows.iter_mut().zip(cell.values()) {
                row.0[column] = value;
            }
        }
        reply
    }
}

/// A state as the parameters of its write.
pub(super) struct StateParams<'a, S>(pub &'a S, pub Purpose);

impl<S: GrainState> Bind for StateParams<'_, S> {
    fn bind<'a>(&'a self, binder: &mut Binder<'a, '_>) {
        binder.trust_own_key();
        binder.bind_for(self.1);
        self.0.bind_row(binder);
    }

    fn subject(&self) -> Subject {
        Subject::State(S::info().name)
    }
}

/// What a step would send, with what its snapshot does not show.
pub(in crate::storage) struct Recording {
    pub snapshot: Snapshot,
    /// By slot, the fingerprint of its JSON values.
    pub(super) fingerprints: Vec<u64>,
    /// By slot, the `other` variant that it holds, if that may stand for an unknown value.
    pub(super) fallbacks: Vec<Option<&'static Fallback>>,
}

impl Recording {
    /// Binds a step as it would be for a server, and so with the same limits.
    #[cfg(feature = "testing")]
    pub fn of(step: Step<'_>, shard: Option<i16>) -> Result<Self, Error> {
        Self::new(step, shard, Use::Memory)
    }

    fn new(step: Step<'_>, shard: Option<i16>, used: Use) -> Result<Self, Error> {
        let signature = step.plan.signature;
        let slots = signature.params.len();
        let mut recorder = Recorder {
            builder: Builder::new(slots),
            fingerprints: vec![0; slots],
            fallbacks: vec![None; slots],
            dialect: signature.dialect,
            radix: if used == Use::Sorted { 1 } else { 31 },
            is_final: used == Use::Memory,
        };
        step.bind(shard, &mut recorder)?;
        Ok(Self {
            snapshot: recorder.builder.finish(),
            fingerprints: recorder.fingerprints,
            fallbacks: recorder.fallbacks,
        })
    }
}

/// What a recording is for.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Memory,
    /// To be sent, or compared with another.
    AsBound,
    /// The same, once its maps and sets are sorted.
    Sorted,
}

struct Recorder {
    builder: Builder,
    fingerprints: Vec<u64>,
    fallbacks: Vec<Option<&'static Fallback>>,
    dialect: Dialect,
    /// What a slot's fingerprint is multiplied by before the next value's is added.
    radix: u64,
    /// Whether no driver will see the values, and refuse what its server would.
    is_final: bool,
}

impl<'a> ParamSink<'a> for Recorder {
    fn list(&mut self, slot: usize, count: usize) -> Result<(), ValueError> {
        self.builder.list(slot, count);
        Ok(())
    }

    fn int(&mut self, slot: usize, number: i64) -> Result<(), ValueError> {
        self.builder.put(slot, 1, |out| codec::put_int(number, out));
        Ok(())
    }

    fn text(&mut self, slot: usize, text: &'a str) -> Result<(), ValueError> {
        if self.is_final {
            return self.value(slot, Value::Text(text));
        }
        self.builder.put(slot, 1, |out| codec::put_text(text, out));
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
        match value {
            Value::Json(json) => {
                let (all, own) = (&mut self.fingerprints[slot], json.fingerprint(Rules::ANY)?);
                *all = all.wrapping_mul(self.radix).wrapping_add(own);
            }
            Value::Fallback(fallback) => self.fallbacks[slot] = Some(fallback),
            _ => {}
        }
        self.builder.push(slot, value)
    }
}

struct SnapshotRows<'a>(Vec<Vec<SnapshotRow<'a>>>);

struct SnapshotRow<'a>(Vec<Value<'a>>);

impl RowSets for SnapshotRows<'_> {
    fn count(&self, set: usize) -> usize {
        self.0.get(set).map_or(0, Vec::len)
    }

    fn row(&self, set: usize, index: usize) -> Option<&dyn Row> {
        Some(self.0.get(set)?.get(index)?)
    }
}

impl Row for SnapshotRow<'_> {
    fn value(&self, column: usize) -> Result<Value<'_>, ValueError> {
        Ok(self.0.get(column).copied().unwrap_or(Value::Null))
    }
}
