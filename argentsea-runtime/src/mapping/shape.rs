//! What a derive says about its struct, and about the reply of a call.

use argentsea_catalog::{Base, Dialect, Packed, Scope, Size};

use super::Kind;
use super::packed::{before, piece};

/// A name in SQL, with its hash.
#[derive(Clone, Copy, Debug)]
pub struct Name(pub &'static str, pub u64);

/// What a field's attributes say of its SQL type in one dialect.
#[derive(Clone, Copy, Debug)]
pub struct Refinement {
    /// The `sql_type` without its size or array suffix, or nothing.
    pub sql_type: &'static str,
    /// The base that `sql_type` names, if it is built in.
    pub base: Option<Base>,
    /// From `len`, `precision` and `scale`, or from `sql_type`. A precision of 0 was not given.
    pub size: Size,
    /// Whether a time may lose the digits that its column does not keep.
    pub truncate: bool,
    /// Whether the dialect leaves the field out.
    pub skip: bool,
}

impl Refinement {
    /// No attributes.
    pub const NONE: Self = Self {
        sql_type: "",
        base: None,
        size: Size::Any,
        truncate: false,
        skip: false,
    };
}

/// What one row holds.
#[derive(Clone, Copy, Debug)]
pub enum Layout {
    /// One value, whose column may have any name.
    Scalar(Kind),
    /// A struct.
    Model(&'static Shape),
}

impl Layout {
    /// How many positions a row takes in a plan.
    pub const fn width(&self) -> usize {
        match self {
            Self::Scalar(_) => 1,
            Self::Model(shape) => shape.width,
        }
    }
}

/// A part of a reply. Each takes one position for itself, then those of its row.
#[derive(Debug)]
pub enum Part {
    /// Exactly one row.
    One(Layout),
    /// At most one row.
    Optional(Layout),
    /// Any number of rows.
    Many(Layout),
    /// Several parts, in the order of their result sets. It takes no position for itself.
    Group(&'static [&'static Part]),
}

impl Part {
    /// How many positions it takes in a plan.
    pub const fn width(&self) -> usize {
        match self {
            Self::One(row) | Self::Optional(row) | Self::Many(row) => 1 + row.width(),
            Self::Group([]) => 0,
            Self::Group([first, rest @ ..]) => first.width() + Self::Group(rest).width(),
        }
    }
}

/// How a field is spread over parameters or columns.
#[derive(Clone, Copy, Debug)]
pub enum Role {
    /// In one.
    Value(Kind),
    /// As another model's fields. The field's names are their prefixes.
    Flatten {
        /// The other model.
        shape: &'static Shape,
        /// Whether it is an `Option`.
        optional: bool,
    },
    /// As a list. It takes one position for itself, one for a map's key, then those of a row.
    Children {
        /// One child, or a map's value.
        row: Layout,
        /// What tells its children apart.
        collection: Collection,
        /// What precedes a child's field in the name of an array, by dialect.
        prefixes: [Name; 2],
    },
}

/// What tells the children of a list apart.
#[derive(Clone, Copy, Debug)]
pub enum Collection {
    /// Their `key` fields or else their places. They keep their order.
    List,
    /// All of their values.
    Set,
    /// A key of this kind.
    Map(&'static Kind),
}

impl Collection {
    pub(crate) const fn key_width(self) -> usize {
        matches!(self, Self::Map(_)) as usize
    }
}

/// Which part of a key a column is.
#[derive(Clone, Copy, Debug)]
pub enum KeyRole {
    /// Nothing that matters to the check.
    None,
    /// A part of a state's own key.
    Own,
    /// The shard of a state's own key.
    OwnShard,
    /// A part of another `ShardKey` that has no column for its shard.
    Local,
}

/// The attributes of a field that only generated tables use. The arrays are by dialect.
#[derive(Clone, Copy, Debug)]
pub struct Notes {
    /// Its value in rows that were written without it.
    pub default: [Option<&'static str>; 2],
    /// How that value is computed instead.
    pub fill: Option<&'static str>,
    /// Its former name.
    pub was: [Option<&'static str>; 2],
    /// The length of a map's keys, or 0.
    pub key_len: u32,
    /// What it refers to.
    pub references: [Option<&'static Target>; 2],
}

/// The table of a state that a field refers to.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Where it lives.
    pub scope: Scope,
    /// The state's stored name, which outlasts a rename of the table.
    pub state_name: &'static str,
    /// By dialect, its schema and name, or nothing.
    pub tables: [(&'static str, &'static str); 2],
}

/// A field, or one column of a `ShardKey` field, without its names. Fields that differ only in
/// name share one, as their template.
#[derive(Clone, Copy, Debug)]
pub struct FieldInfo {
    /// How it is spread.
    pub role: Role,
    /// Which part of a key it is.
    pub key: KeyRole,
    /// Whether it is a part of its model's key, where that is a child in a `Vec`.
    pub is_child_key: bool,
    /// Its attributes by dialect, if it has any.
    pub refinements: Option<&'static [Refinement; 2]>,
    /// Its attributes for generated tables, if it has any.
    pub notes: Option<&'static Notes>,
}

impl FieldInfo {
    /// A field with no attributes but its role.
    pub const fn of(role: Role) -> Self {
        Self {
            role,
            key: KeyRole::None,
            is_child_key: false,
            refinements: None,
            notes: None,
        }
    }

    pub(crate) const fn refinement(&self, dialect: Dialect) -> &'static Refinement {
        match self.refinements {
            Some(refinements) => &refinements[dialect as usize],
            None => &Refinement::NONE,
        }
    }
}

/// The texts of all fields joined into one, and a [`Packed`] for each field.
type Members = (&'static str, &'static [u128]);

/// A struct. Its fields are in declared order, without the skipped ones.
#[derive(Debug)]
pub struct Shape {
    /// Its path, which tells it from others.
    pub path: &'static str,
    /// Its own name.
    pub name: &'static str,
    /// How many positions it takes in a plan.
    pub width: usize,
    /// Whether it or a model that it flattens has `children`.
    pub(crate) has_lists: bool,
    /// Whether its derive failed. Nothing is checked against it, so that one mistake is one error.
    pub(crate) broken: bool,
    pub(super) labels: &'static str,
    /// By dialect.
    pub(super) fields: [Members; 2],
    /// The fields' doc comments with their `text_hash`, or nothing if none has any.
    pub(super) docs: Members,
    pub(super) templates: &'static [FieldInfo],
    /// For an enum, as [`Self::of_enum`] takes them.
    pub(super) tags: Option<&'static [usize]>,
    /// What its `serde` attributes say, as the derive notes it.
    pub(super) serde: &'static str,
    /// Its `check`s, by dialect.
    pub(super) checks: [&'static [&'static str]; 2],
}

impl Shape {
    /// The shape of a struct whose derive failed.
    pub const BROKEN: &'static Self = &Self {
        broken: true,
        ..Self::new("", "", "", [("", &[]); 2], ("", &[]), &[])
    };

    /// Describes a struct. A `flatten` or `children` field has a template to itself.
    pub const fn new(
        path: &'static str,
        name: &'static str,
        labels: &'static str,
        fields: [Members; 2],
        docs: Members,
        templates: &'static [FieldInfo],
    ) -> Self {
        let (mut width, mut has_lists) = (fields[0].1.len(), false);
        let mut rest = templates;
        while let [field, tail @ ..] = rest {
            match &field.role {
                Role::Value(_) => {}
                Role::Flatten { shape, .. } => {
                    width = width + shape.width - 1;
                    has_lists |= shape.has_lists;
                }
                Role::Children {
                    row, collection, ..
                } => {
                    width += collection.key_width() + row.width();
                    has_lists = true;
                }
            }
            rest = tail;
        }
        Self {
            path,
            name,
            width,
            has_lists,
            broken: false,
            labels,
            fields,
            docs,
            templates,
            tags: None,
            serde: "",
            checks: [&[]; 2],
        }
    }

    /// The same with notes of its `serde` attributes.
    pub const fn with_serde(self, serde: &'static str) -> Self {
        Self { serde, ..self }
    }

    /// The same struct with these `check`s, by dialect.
    pub const fn with_checks(self, checks: [&'static [&'static str]; 2]) -> Self {
        Self { checks, ..self }
    }

    pub(crate) const fn field_count(&self) -> usize {
        self.fields[0].1.len()
    }

    /// How many fields there are up to the last of a state's own key.
    pub(super) const fn key_end(&self) -> usize {
        let (mut left, mut rest, mut end) = (0, self.templates, 0);
        while let [template, tail @ ..] = rest {
            if matches!(template.key, KeyRole::Own | KeyRole::OwnShard) {
                left += 1;
            }
            rest = tail;
        }
        while left > 0 {
            if matches!(self.field(end).key, KeyRole::Own | KeyRole::OwnShard) {
                left -= 1;
            }
            end += 1;
        }
        end
    }

    pub(crate) const fn field(&self, index: usize) -> &'static FieldInfo {
        &self.templates[(self.fields[0].1[index] & Packed::TEMPLATE) as usize]
    }

    /// The field as it was declared: `name: String`.
    pub(crate) const fn label(&self, index: usize) -> &'static str {
        let fields = self.fields[0].1;
        let end = Packed::unpack(fields[index]).mark;
        piece(self.labels, before(fields, index).mark, end)
    }

    pub(crate) const fn sql_name(&self, index: usize, dialect: Dialect) -> Name {
        text_and_hash(self.fields[dialect as usize], index)
    }

    /// A field's doc comment, whose hash is 0 if it has none.
    pub(super) const fn doc(&self, index: usize) -> Name {
        match self.docs {
            (_, []) => Name("", 0),
            docs => text_and_hash(docs, index),
        }
    }

    /// The hash of [`Self::sql_name`], whose text is slow to get in `const` evaluation.
    pub(super) const fn name_hash(&self, index: usize, dialect: Dialect) -> u64 {
        (self.fields[dialect as usize].1[index] >> 64) as u64
    }
}

const fn text_and_hash((texts, members): Members, index: usize) -> Name {
    let own = Packed::unpack(members[index]);
    let start = before(members, index).name_end;
    Name(piece(texts, start, own.name_end), own.hash)
}
