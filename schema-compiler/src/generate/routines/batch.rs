//! What the set-based routines of both dialects have in common.
//!
//! They serve the calls that a node has gathered, which are numbered from 1 as *items*. Their last
//! result lists the items that they served; the node sends each of the others again, alone.

use argentsea_catalog::{Family, Fill};

use super::{Interface, Rows, Value};
use crate::generate::model::Role;

/// In the order of `Generated::batches`.
pub const VERBS: [[&str; 2]; 2] = [["Batch_Read", "BatchRead"], ["Batch_Write", "BatchWrite"]];

/// The shipped etag routines' parameters, as the prelude of a call has them.
pub const STATE_NAME: Fill = Fill::Prelude(0);
pub const GRAIN_KEY: Fill = Fill::Prelude(1);
pub const EXPECTED_ETAG: Fill = Fill::Prelude(2);
pub const NEW_ETAG: Fill = Fill::Prelude(3);

pub const UNBATCHED: &str =
    "    -- A list holds values that this version does not know, so each write must come alone.";

impl<'a> Interface<'a> {
    pub(super) fn batch_verb(&self, which: usize) -> &'static str {
        let [postgres, sqlserver] = VERBS[which];
        self.sql.pick(postgres, sqlserver)
    }

    /// The quoted names and the fills of the set-based read and write that this version can use.
    pub fn batches(&self) -> [Option<(String, Vec<Fill>)>; 2] {
        let fills = match self.sql.is_postgres() {
            true => super::postgres::batch::fills(self),
            false => super::sqlserver::batch::fills(self),
        };
        let is_usable = [
            self.is_batched,
            self.has_batch_write() && self.knows_its_lists(),
        ];
        let mut which = 0..;
        fills.map(|fills| {
            let which = which.next()?;
            is_usable[which].then(|| (self.routine_name(self.batch_verb(which)).1, fills))
        })
    }

    /// A PostgreSQL function has at most 100 parameters, and an array cannot hold lists.
    pub(super) fn has_batch_write(&self) -> bool {
        let mut values = self.own.values.iter().map(|value| &value.slot.domain);
        let count = self.parameter_count() + 4 + 2 * self.lists.len();
        self.is_batched
            && count <= self.sql.pick(100, 1024)
            && values.all(|domain| !domain.array && domain.family != Family::Map)
    }

    pub(super) fn knows_its_lists(&self) -> bool {
        !self.lists.iter().any(Rows::holds_more)
    }

    /// A name that no field of this version has, unquoted.
    pub(super) fn spare(&self, postgres: &str, sqlserver: &str) -> String {
        (self.sql).unique(self.sql.pick(postgres, sqlserver), &self.taken)
    }

    /// The same interface, in whose SQL other expressions stand for the state's own parameters.
    pub(super) fn with_params(&self, expression: impl Fn(&Value) -> String) -> Self {
        let mut other = self.clone();
        for value in &mut other.own.values {
            value.param = expression(value);
        }
        other
    }

    /// The fills of the key, as the single read has it.
    pub(super) fn key_fills(&self) -> impl Iterator<Item = Fill> {
        (0..).take(self.keys().count()).map(Fill::Step)
    }

    /// The fills of the state's own values, then of each list's items, positions and values.
    pub(super) fn write_fills(&self) -> Vec<Fill> {
        let mut slots = 0..;
        let mut fills = Vec::from_iter(slots.by_ref().take(self.own.values.len()).map(Fill::Step));
        for list in &self.lists {
            // The single write's table type starts with its ordinal.
            let values = slots.by_ref().skip(self.sql.pick(0, 1));
            let values = Vec::from_iter(values.take(list.values.len()));
            let first = values.first().copied().unwrap_or_default();
            fills.extend([Fill::Owner(first), Fill::Position(first)]);
            fills.extend(values.into_iter().map(Fill::Step));
        }
        fills
    }

    /// The first column of the key in the state's own table, which shows that a row was found.
    pub(super) fn witness(&self) -> String {
        let key = self.own.table.with_role(Role::Key).next();
        self.sql.names(key).concat()
    }
}
