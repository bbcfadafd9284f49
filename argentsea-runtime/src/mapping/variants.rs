//! An enum with data, whose shape is its tag and then a flattened `Option` for each variant that
//! stores fields. The tag alone says which variant a row is.

use super::{Binder, Reader, Role, Shape, Value, ValueError};

/// What a tag holds for one variant.
#[derive(Clone, Copy)]
pub(crate) enum Tag {
    Label(&'static str),
    Number(i64),
}

impl Shape {
    /// The same fields as those of an enum. For each variant that stores fields, `tags` has its
    /// index among the tag's labels or numbers.
    pub const fn of_enum(&self, tags: &'static [usize]) -> Self {
        Self {
            tags: Some(tags),
            ..*self
        }
    }

    /// The fields of one of the variants that store any.
    pub const fn variant(&self, index: usize) -> &'static Self {
        match self.field(index + 1).role {
            Role::Flatten { shape, .. } => shape,
            _ => Self::BROKEN,
        }
    }

    pub(crate) const fn is_tag(&self, field: usize) -> bool {
        self.tags.is_some() && field == 0
    }

    /// What the tag holds for a field that is a variant.
    pub(crate) const fn tag_of(&self, field: usize) -> Option<Tag> {
        let (Some(tags), 1..) = (self.tags, field) else {
            return None;
        };
        match &self.field(0).role {
            Role::Value(kind) if kind.labels.is_empty() => {
                Some(Tag::Number(kind.numbers[tags[field - 1]]))
            }
            Role::Value(kind) => Some(Tag::Label(kind.labels[tags[field - 1]])),
            _ => None,
        }
    }

    fn variants(&self) -> impl Iterator<Item = &'static Self> {
        (0..self.field_count().saturating_sub(1)).map(|index| self.variant(index))
    }
}

impl<'a> Binder<'a, '_> {
    /// Binds NULL for the fields of the first `count` variants.
    pub fn variants_before(&mut self, shape: &Shape, count: usize) {
        (shape.variants().take(count)).for_each(|variant| self.absent(variant));
    }

    /// Binds NULL for the fields of the variants from `first` on.
    pub fn variants_from(&mut self, shape: &Shape, first: usize) {
        (shape.variants().skip(first)).for_each(|variant| self.absent(variant));
    }

    /// Binds the `other` variant that keeps its tag.
    pub fn other_variant(&mut self, shape: &Shape, tag: Value<'a>) {
        let is_it = |field| match (shape.tag_of(field), tag) {
            (Some(Tag::Label(own)), Value::Text(label)) => own == label.trim_end_matches(' '),
            (Some(Tag::Number(own)), Value::Int(number)) => own == number,
            _ => false,
        };
        if (1..shape.field_count()).any(is_it) {
            self.refuse(ValueError::Other(
                "is an `other` variant that holds the tag of a variant with fields; use that variant",
            ));
        }
        self.value(tag);
        self.variants_from(shape, 0);
    }
}

impl Reader<'_, '_> {
    /// Passes over the fields of the first `count` variants, whatever they hold.
    pub fn variants_before(&mut self, shape: &Shape, count: usize) -> Result<(), ValueError> {
        (shape.variants().take(count)).try_for_each(|variant| self.pass_fields(variant))
    }

    /// Passes over the fields of the variants from `first` on, whatever they hold.
    pub fn variants_from(&mut self, shape: &Shape, first: usize) -> Result<(), ValueError> {
        (shape.variants().skip(first)).try_for_each(|variant| self.pass_fields(variant))
    }
}
