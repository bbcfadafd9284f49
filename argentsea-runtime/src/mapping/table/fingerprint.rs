//! A hash of all that a struct's script depends on.
//!
//! Users' scripts store it, so a struct must keep its fingerprint in every release. The order of
//! fields, variants and indexes does not count, except among the key's and among lists.

use argentsea_catalog::{Dialect, Size, text_hash};

use super::mix::mix;
use super::{Table, family_name, is_stored, key_refinement, notes, rules};
use crate::mapping::variants::Tag;
use crate::mapping::{Collection, KeyRole, Kind, Layout, Other, Refinement, Role, Shape};

impl Table {
    /// Whether the struct is the one that a script with this fingerprint was made from.
    pub const fn has_fingerprint(&self, fingerprint: u64) -> bool {
        self.fingerprint() == fingerprint
    }

    /// Whether its enums' numbers have the names that a script with this hash of them records.
    pub const fn has_numbering(&self, numbering: u64) -> bool {
        self.numbering() == numbering
    }

    pub(super) const fn fingerprint(&self) -> u64 {
        let (mut indexes, mut rest) = (0_u64, self.indexes);
        while let [index, tail @ ..] = rest {
            indexes = indexes.wrapping_add(index.hash());
            rest = tail;
        }
        let mut walk = Walk {
            dialect: self.dialect,
            keys: 0,
            lists: 0,
        };
        mix(&[
            text_hash(self.state_name),
            text_hash(self.doc),
            indexes.wrapping_add(rules::hash(self.shape, self.dialect)),
            walk.shape(self.shape, true),
        ])
    }

    /// A hash of the names that each column's numbers have, or 0 if no enum is stored by number.
    /// It is separate because the scripts of release 0.1 have the fingerprint without it.
    pub(super) const fn numbering(&self) -> u64 {
        numbering(self.shape, self.dialect)
    }
}

const fn numbering(shape: &Shape, dialect: Dialect) -> u64 {
    let (mut sum, mut index) = (0_u64, 0);
    while index < shape.field_count() {
        let field = shape.field(index);
        let hash = match &field.role {
            Role::Value(Kind {
                numbering: None, ..
            }) => 0,
            _ if field.refinement(dialect).skip => 0,
            Role::Value(kind)
            | Role::Children {
                row: Layout::Scalar(kind),
                ..
            } => kind.numbering_hash(),
            Role::Flatten { shape, .. }
            | Role::Children {
                row: Layout::Model(shape),
                ..
            } => numbering(shape, dialect),
        };
        let hash = match &field.role {
            Role::Children {
                collection: Collection::Map(key),
                ..
            } => hash.wrapping_add(key.numbering_hash().rotate_left(1)),
            _ => hash,
        };
        if hash != 0 {
            sum = sum.wrapping_add(mix(&[text_hash(shape.sql_name(index, dialect).0), hash]));
        }
        index += 1;
    }
    sum
}

struct Walk {
    dialect: Dialect,
    keys: u64,
    lists: u64,
}

impl Walk {
    const fn shape(&mut self, shape: &Shape, is_state: bool) -> u64 {
        let dialect = self.dialect as usize;
        let (mut sum, mut next) = (0_u64, 0);
        while next < shape.field_count() {
            let (field, index) = (shape.field(next), next);
            next += 1;
            if !is_stored(field, self.dialect, is_state) {
                continue;
            }
            let (notes, refinement) = (notes(field), field.refinement(self.dialect));
            let role = match &field.role {
                Role::Value(kind) if is_state && matches!(field.key, KeyRole::Own) => {
                    self.keys += 1;
                    mix(&[1, self.keys, value(kind, refinement)])
                }
                Role::Value(kind) if field.is_child_key => mix(&[20, value(kind, refinement)]),
                Role::Value(kind) => value(kind, refinement),
                Role::Flatten { shape, optional } => {
                    mix(&[2, *optional as u64, self.shape(shape, false)])
                }
                Role::Children {
                    row,
                    collection,
                    prefixes,
                } => {
                    self.lists += 1;
                    let row = match row {
                        Layout::Scalar(kind) => value(kind, refinement),
                        Layout::Model(shape) => self.shape(shape, false),
                    };
                    let row = match collection {
                        Collection::List => row,
                        Collection::Set => mix(&[21, row]),
                        Collection::Map(key) => mix(&[22, value(key, &key_refinement(field)), row]),
                    };
                    mix(&[3, self.lists, text_hash(prefixes[dialect].0), row])
                }
            };
            let role = match shape.tag_of(index) {
                None => role,
                Some(Tag::Label(label)) => mix(&[role, text_hash(label)]),
                Some(Tag::Number(number)) => mix(&[role, number as u64]),
            };
            let default = match notes.default[dialect] {
                Some(default) => text_hash(default),
                None => 0,
            };
            let default = match notes.fill {
                Some(fill) => mix(&[default, text_hash(fill)]),
                None => default,
            };
            let name = text_hash(shape.sql_name(index, self.dialect).0);
            sum = sum.wrapping_add(mix(&[name, role, default, shape.doc(index).1]));
        }
        sum
    }
}

const fn value(kind: &Kind, refinement: &Refinement) -> u64 {
    let (mut variants, mut labels, mut numbers) = (0_u64, kind.labels, kind.numbers);
    while let [label, rest @ ..] = labels {
        variants = variants.wrapping_add(text_hash(label));
        labels = rest;
    }
    while let [number, rest @ ..] = numbers {
        variants = variants.wrapping_add(mix(&[*number as u64]));
        numbers = rest;
    }
    let other = match kind.other {
        Other::None => 0,
        Other::Keeps => 1,
        Other::Label(label) => text_hash(label),
        Other::Number(number) => mix(&[number as u64]),
    };
    let size = match refinement.size {
        Size::Any => 0,
        Size::Len(len) => mix(&[1, len as u64]),
        Size::Digits(precision, scale) => mix(&[2, precision as u64, scale as u64]),
        Size::Fraction(digits) => mix(&[3, digits as u64]),
    };
    mix(&[
        text_hash(family_name(kind.family)),
        kind.nullable as u64 | (kind.array as u64) << 1,
        variants,
        other,
        text_hash(refinement.sql_type),
        size,
    ])
}
