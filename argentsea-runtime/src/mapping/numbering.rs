//! Keeps a stored number's meaning. In `const` evaluation, an enum with a `repr` must have its
//! numbers written out, or be as a generated script records it.

use argentsea_catalog::variant_hash;

use super::{Collection, Kind, Layout, Numbering, Part, Role, Shape};
use crate::base::key::refuse_unpinned;

impl Kind {
    /// A hash of the numbers with their names, in any order. Scripts store it. Other types have 0.
    pub(super) const fn numbering_hash(&self) -> u64 {
        let Some(numbering) = self.numbering else {
            return 0;
        };
        let (mut sum, mut numbers, mut names) = (0_u64, self.numbers, numbering.names);
        while let ([number, more_numbers @ ..], [name, more_names @ ..]) = (numbers, names) {
            sum = sum.wrapping_add(variant_hash(*number, name));
            (numbers, names) = (more_numbers, more_names);
        }
        sum
    }
}

/// Panics at the caller if a struct or a reply has an enum whose numbers are neither written out
/// nor among `recorded`, the hashes of the enums in the crate's generated scripts.
#[track_caller]
pub const fn require_pinned(shape: &Shape, reply: &Part, recorded: &[u64]) {
    refuse_unpinned(match in_shape(shape, recorded) {
        None => in_part(reply, recorded),
        found => found,
    });
}

/// Fields that differ only in name share a template, so this is quick however wide the struct is.
const fn in_shape(shape: &Shape, recorded: &[u64]) -> Option<&'static str> {
    let mut rest = shape.templates;
    while let [field, tail @ ..] = rest {
        let found = match &field.role {
            Role::Value(Kind {
                numbering: None, ..
            }) => None,
            Role::Value(kind) => in_kind(kind, recorded),
            Role::Flatten { shape, .. } => in_shape(shape, recorded),
            Role::Children {
                collection: Collection::Map(key),
                ..
            } if in_kind(key, recorded).is_some() => in_kind(key, recorded),
            Role::Children { row, .. } => in_row(row, recorded),
        };
        if let Some(message) = found {
            return Some(message);
        }
        rest = tail;
    }
    None
}

const fn in_part(part: &Part, recorded: &[u64]) -> Option<&'static str> {
    match part {
        Part::One(row) | Part::Optional(row) | Part::Many(row) => in_row(row, recorded),
        Part::Group([]) => None,
        Part::Group([first, rest @ ..]) => match in_part(first, recorded) {
            None => in_part(&Part::Group(rest), recorded),
            found => found,
        },
    }
}

const fn in_row(row: &Layout, recorded: &[u64]) -> Option<&'static str> {
    match row {
        Layout::Scalar(kind) => in_kind(kind, recorded),
        Layout::Model(shape) => in_shape(shape, recorded),
    }
}

const fn in_kind(kind: &Kind, mut recorded: &[u64]) -> Option<&'static str> {
    let Some(Numbering {
        unpinned: Some(message),
        ..
    }) = kind.numbering
    else {
        return None;
    };
    let hash = kind.numbering_hash();
    while let [known, rest @ ..] = recorded {
        if *known == hash {
            return None;
        }
        recorded = rest;
    }
    Some(message)
}
