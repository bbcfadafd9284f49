//! What a derive says about its struct.

use argentsea_catalog::{Base, Family, Size};

use super::Notes;

/// How an enum reads a value that it has no variant for.
#[derive(Clone, Copy, Debug)]
pub enum Other {
    /// As an error.
    None,
    /// As the variant with this label.
    Label(&'static str),
    /// As the variant with this number.
    Number(i64),
    /// As a variant that keeps the value.
    Keeps,
}

/// How a Rust type is stored.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    /// The family of the type or, for an array, of its elements.
    pub family: Family,
    /// A bit for each [`Base`] of the family, which is quicker to test in `const` than a list.
    pub(crate) bases: u64,
    /// Whether it is an `Option`.
    pub nullable: bool,
    /// Whether it is an array.
    pub array: bool,
    /// The labels of an enum that is stored by name.
    pub labels: &'static [&'static str],
    /// The numbers of an enum that is stored by number.
    pub numbers: &'static [i64],
    /// How an enum reads other values.
    pub other: Other,
    /// Why this combination of types cannot be stored at all.
    pub(crate) flaw: Option<&'static str>,
}

impl Kind {
    /// The kind of a type whose derive failed. It fits everything, so that one mistake is one error.
    pub const BROKEN: Self = Self {
        bases: u64::MAX,
        nullable: true,
        ..Self::of(Family::Text)
    };

    /// The kind of a plain member of `family`.
    pub const fn of(family: Family) -> Self {
        let mut bases = 0;
        let mut rest = family.bases();
        while let [base, tail @ ..] = rest {
            bases |= 1 << *base as u32;
            rest = tail;
        }
        Self {
            family,
            bases,
            nullable: false,
            array: false,
            labels: &[],
            numbers: &[],
            other: Other::None,
            flaw: None,
        }
    }

    /// The kind of an enum that is stored by name.
    pub const fn labelled(labels: &'static [&'static str]) -> Self {
        Self {
            labels,
            ..Self::of(Family::Label)
        }
    }

    /// The kind of an enum that is stored as a number of this kind.
    pub const fn numbered(self, numbers: &'static [i64]) -> Self {
        Self { numbers, ..self }
    }

    /// The kind of this enum with an `other` variant.
    pub const fn or_other(self, other: Other) -> Self {
        Self { other, ..self }
    }

    pub(crate) const fn in_option(mut self) -> Self {
        if self.nullable {
            self.flaw = Some(
                "SQL has only one NULL, so `Some(None)` would come back as `None`\nhelp: use one `Option`",
            );
        }
        self.nullable = true;
        self
    }

    pub(crate) const fn in_array(mut self) -> Self {
        if self.array || matches!(self.family, Family::Map) {
            self.flaw = Some("arrays of arrays or maps are not supported; use `Json`");
        }
        self.array = true;
        self.nullable = false;
        self
    }
}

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
    /// As a list. It takes one position for itself, then those of a row.
    Children {
        /// One child.
        row: Layout,
        /// What precedes a child's field in the name of an array, by dialect.
        prefixes: [Name; 2],
    },
}

/// What a column is to a key.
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

/// A field, or one column of a `ShardKey` field.
#[derive(Clone, Copy, Debug)]
pub struct FieldInfo {
    /// The field as it was declared: `name: String`.
    pub label: &'static str,
    /// Its name in SQL, by dialect.
    pub names: [Name; 2],
    /// How it is spread.
    pub role: Role,
    /// What it is to a key.
    pub key: KeyRole,
    /// Its attributes by dialect, if it has any.
    pub refinements: Option<&'static [Refinement; 2]>,
    /// What it says for generated tables, if anything.
    pub notes: Option<&'static Notes>,
}

impl FieldInfo {
    /// The base of others.
    pub const BLANK: Self = Self {
        label: "",
        names: [Name("", 0); 2],
        role: Role::Value(Kind::BROKEN),
        key: KeyRole::None,
        refinements: None,
        notes: None,
    };

    /// Makes fields from literals, which are quick to compile. Each has three texts, its label and
    /// its names; the names' hashes, PostgreSQL's in the high half; and the index of the template
    /// that gives the rest.
    pub const fn list<const N: usize>(
        mut texts: &[&'static str],
        hashes: &[u128; N],
        indexes: &[usize; N],
        templates: &[Self],
    ) -> [Self; N] {
        let (mut fields, mut index) = ([Self::BLANK; N], 0);
        while let [label, postgres, sqlserver, rest @ ..] = texts {
            let (field, hash) = (&mut fields[index], hashes[index]);
            *field = templates[indexes[index]];
            field.label = label;
            field.names = [
                Name(postgres, (hash >> 64) as u64),
                Name(sqlserver, hash as u64),
            ];
            texts = rest;
            index += 1;
        }
        fields
    }
}

/// A struct.
#[derive(Debug)]
pub struct Shape {
    /// Its path, which tells it from others.
    pub path: &'static str,
    /// Its own name.
    pub name: &'static str,
    /// Its fields in declared order, without the skipped ones.
    pub fields: &'static [FieldInfo],
    /// How many positions it takes in a plan.
    pub width: usize,
    /// Whether its derive failed. Nothing is checked against it, so that one mistake is one error.
    pub(crate) broken: bool,
}

impl Shape {
    /// The shape of a struct whose derive failed.
    pub const BROKEN: &'static Self = &Self {
        broken: true,
        ..Self::new("", "", &[])
    };

    /// Describes a struct.
    pub const fn new(path: &'static str, name: &'static str, fields: &'static [FieldInfo]) -> Self {
        let mut width = 0;
        let mut rest = fields;
        while let [field, tail @ ..] = rest {
            width += match &field.role {
                Role::Value(_) => 1,
                Role::Flatten { shape, .. } => shape.width,
                Role::Children { row, .. } => 1 + row.width(),
            };
            rest = tail;
        }
        Self {
            path,
            name,
            fields,
            width,
            broken: false,
        }
    }
}
