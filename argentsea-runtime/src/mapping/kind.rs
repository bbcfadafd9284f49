//! How one Rust type is stored.

use argentsea_catalog::Family;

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

/// What the numbers of an enum stand for. The lists are in the order of [`Kind::numbers`].
#[derive(Debug)]
pub struct Numbering {
    /// Each variant's name.
    pub names: &'static [&'static str],
    /// Each variant's former names, from `was`.
    pub former: &'static [&'static [&'static str]],
    /// The error to give if no script records the numbers. `None` if they are all written out.
    pub unpinned: Option<&'static str>,
}

/// How a Rust type is stored.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    /// The family of the type or, for an array, of its elements.
    pub family: Family,
    /// A bit for each `Base` of the family, which is quicker to test in `const` than a list.
    pub(crate) bases: u64,
    /// Whether it is an `Option`.
    pub nullable: bool,
    /// Whether it is an array.
    pub array: bool,
    /// The labels of an enum that is stored by name.
    pub labels: &'static [&'static str],
    /// The numbers of an enum that is stored by number.
    pub numbers: &'static [i64],
    /// The variants that those numbers stand for.
    pub numbering: Option<&'static Numbering>,
    /// How an enum reads other values.
    pub other: Other,
    /// What an enum's `serde` attributes say, as the derive notes it.
    pub(crate) serde: &'static str,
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
            numbering: None,
            other: Other::None,
            serde: "",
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

    /// The same with notes of an enum's `serde` attributes.
    pub const fn with_serde(self, serde: &'static str) -> Self {
        Self { serde, ..self }
    }

    /// The kind of an enum that is stored as a number of this kind.
    pub const fn numbered(self, numbers: &'static [i64], numbering: &'static Numbering) -> Self {
        Self {
            numbers,
            numbering: Some(numbering),
            ..self
        }
    }

    /// The kind of this enum with an `other` variant.
    pub const fn or_other(self, other: Other) -> Self {
        Self { other, ..self }
    }

    /// Whether it can read a stored value without keeping all of it.
    pub(crate) const fn is_lossy(&self) -> bool {
        matches!(self.family, Family::Json)
            || matches!(self.other, Other::Label(_) | Other::Number(_))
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
