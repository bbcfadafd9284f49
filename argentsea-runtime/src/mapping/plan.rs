//! A routine and a struct once they have been matched.

use std::any::Any;
use std::sync::OnceLock;

use argentsea_catalog::{Dialect, Size};

use super::{PackedSignature, Signature};

/// The most positions that a child can take if it is read from arrays or holds lists. Each needs a
/// counter on the stack.
pub(super) const MAX_LIST_WIDTH: usize = 256;

/// Where one value of a struct is sent.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Input {
    /// The index in [`Signature::params`], or that of [`Input::UNSENT`].
    pub(crate) slot: u16,
    /// The limit of the parameter or, where that has none, of the field.
    pub(crate) size: Size,
    /// Whether a time may lose digits.
    pub(crate) truncate: bool,
}

impl Input {
    pub(crate) const UNSENT: Self = Self {
        slot: u16::MAX,
        size: Size::Any,
        truncate: false,
    };
}

/// Where one value of a struct is read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Place {
    /// The index in [`Signature::sets`].
    pub(crate) set: u16,
    /// The index of the column, or one of the marks below.
    pub(crate) column: u16,
}

impl Place {
    /// The value is not read.
    pub(crate) const ABSENT: u16 = u16::MAX;
    /// Marks the start of a list or of a part of a reply, whose rows are those of the set.
    pub(crate) const ROWS: u16 = u16::MAX - 1;
    /// Marks the start of a list whose rows are the elements of arrays in the current row.
    pub(crate) const ARRAYS: u16 = u16::MAX - 2;

    pub(crate) const NOWHERE: Self = Self {
        set: 0,
        column: Self::ABSENT,
    };

    pub(crate) const fn is_column(self) -> bool {
        self.column < Self::ARRAYS
    }
}

/// A signature with the positions of a struct's values in it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Matched {
    pub(super) signature: &'static PackedSignature,
    pub(super) inputs: &'static [Input],
    pub(super) places: &'static [Place],
}

/// How to run an operation in one dialect.
#[derive(Debug)]
pub(crate) struct Plan {
    pub(crate) signature: &'static Signature,
    /// In the order in which the struct binds its values.
    pub(crate) inputs: &'static [Input],
    /// In the order in which the reply reads its values.
    pub(crate) places: &'static [Place],
    /// Whether it sends every parameter and reads every column, with no struct to say so.
    pub(super) is_whole: bool,
    /// Whether it must run on one snapshot, and fail if it would change a row that changed since.
    pub(crate) is_on_snapshot: bool,
    pub(super) prepared: OnceLock<Box<dyn Any + Send + Sync>>,
}

impl Plan {
    pub(super) fn new(
        signature: &'static Signature,
        inputs: &'static [Input],
        places: &'static [Place],
    ) -> Self {
        Self {
            signature,
            inputs,
            places,
            is_whole: false,
            is_on_snapshot: false,
            prepared: OnceLock::new(),
        }
    }

    /// What the dialect's driver derives from the plan, such as its SQL text. It is made once.
    pub(crate) fn prepared<T: Any + Send + Sync>(&self, prepare: impl FnOnce() -> T) -> &T {
        self.prepared
            .get_or_init(|| Box::new(prepare()))
            .downcast_ref()
            .expect("only the driver of the plan's dialect prepares it")
    }

    /// For each column of a set, whether a field reads it.
    pub(crate) fn read_columns(&self, set: usize) -> Vec<bool> {
        let mut read = vec![self.is_whole; self.signature.sets[set].columns.len()];
        let in_set = |place: &&Place| usize::from(place.set) == set && place.is_column();
        for place in self.places.iter().filter(in_set) {
            read[usize::from(place.column)] = true;
        }
        read
    }

    /// Whether the reply is one list, each of whose elements is all in one row.
    pub(crate) fn is_list_of_rows(&self) -> bool {
        let first = self.places.first().map(|place| place.column);
        self.signature.sets.len() == 1 && first == Some(Place::ROWS)
    }

    /// For each parameter, whether a field fills it.
    pub(crate) fn sent_params(&self) -> Vec<bool> {
        let mut sent = vec![self.is_whole; self.signature.params.len()];
        for input in self.inputs {
            if let Some(flag) = sent.get_mut(usize::from(input.slot)) {
                *flag = true;
            }
        }
        sent
    }
}

/// A call, or a state's read, write or clear, in each dialect that was checked.
#[derive(Debug)]
pub struct Operation {
    matches: [Option<Matched>; 2],
    plans: [OnceLock<Plan>; 2],
}

impl Operation {
    /// Takes the matches by dialect.
    pub(super) const fn new(matches: [Option<Matched>; 2]) -> Self {
        Self {
            matches,
            plans: [const { OnceLock::new() }; 2],
        }
    }

    pub(crate) fn plan(&self, dialect: Dialect) -> Option<&Plan> {
        let matched = self.matches[dialect as usize].as_ref()?;
        let plan = || Plan::new(matched.signature.unpack(), matched.inputs, matched.places);
        Some(self.plans[dialect as usize].get_or_init(plan))
    }
}
