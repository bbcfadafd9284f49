//! The columns of a list that stand for no field of its child.

use argentsea_catalog::{Dialect, join_hashes};

use crate::mapping::Name;

pub(super) struct ListColumn {
    names: [Name; 2],
    /// What it holds, for messages.
    pub purpose: &'static str,
}

pub(super) const PARENT_ROW: ListColumn = ListColumn {
    names: [name("parent_row"), name("ParentRow")],
    purpose: "the number of each child's parent among the rows of the outer list, from 1",
};

pub(super) const KEY: ListColumn = ListColumn {
    names: [name("key"), name("Key")],
    purpose: "the map's keys",
};

pub(super) const VALUE: ListColumn = ListColumn {
    names: [name("value"), name("Value")],
    purpose: "the values",
};

impl ListColumn {
    pub const fn name(&self, dialect: Dialect) -> &Name {
        &self.names[dialect as usize]
    }
}

const fn name(ascii: &'static str) -> Name {
    let (mut hash, mut rest) = (0, ascii.as_bytes());
    while let [letter, tail @ ..] = rest {
        // The hash of a name of one letter is that letter.
        hash = join_hashes(hash, "_", letter.to_ascii_lowercase() as u64);
        rest = tail;
    }
    Name(ascii, hash)
}
