//! The models and lists that a field is nested in, and the prefixes that they give its name.

use argentsea_catalog::{Dialect, join_hashes};

use crate::mapping::{Name, Shape};

pub(super) const MAX_DEPTH: usize = 16;

/// Where in a tree of models the walk is.
#[derive(Clone, Copy)]
pub(super) struct Path {
    pub prefixes: [&'static str; MAX_DEPTH],
    pub depth: usize,
    pub prefix_hash: u64,
    /// Within a child whose values are elements of arrays or rows of a table-valued parameter.
    pub listed: bool,
    /// Within a flattened `Option`.
    pub optional: bool,
    /// Within any child.
    pub child: bool,
    /// Within an element of a set, all of which is its key.
    pub in_set: bool,
    /// Within one of many rows, so that other result sets cannot tell whose children they hold.
    pub many: bool,
}

impl Path {
    pub const ROOT: Self = Self {
        prefixes: [""; MAX_DEPTH],
        depth: 0,
        prefix_hash: 0,
        listed: false,
        optional: false,
        child: false,
        in_set: false,
        many: false,
    };

    pub const fn hash(&self, name: &Name) -> u64 {
        match self.prefix_hash {
            0 => name.1,
            prefix => join_hashes(prefix, name.0, name.1),
        }
    }

    pub const fn field_hash(&self, shape: &Shape, index: usize, dialect: Dialect) -> u64 {
        match self.prefix_hash {
            0 => shape.name_hash(index, dialect),
            _ => self.hash(&shape.sql_name(index, dialect)),
        }
    }

    pub const fn under(mut self, prefix: &Name) -> Self {
        self.prefix_hash = self.hash(prefix);
        self.prefixes[self.depth] = prefix.0;
        self.depth += 1;
        self
    }
}
