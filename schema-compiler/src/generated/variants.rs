//! The columns of enums with data, and what decides whether a column has a value.

use std::cmp::Reverse;

use super::model::{Column, Domain, Id, Part, Table, VariantColumns};

/// Something around a column that a row may lack.
#[derive(Clone, Copy)]
pub enum Enclosure<'a> {
    /// A flattened `Option`, with all its columns.
    Option(&'a [Id]),
    Variant(&'a VariantColumns),
}

impl Table {
    /// The variants whose tag is this column.
    pub fn variants_of(&self, tag: Id) -> impl Iterator<Item = &VariantColumns> {
        self.variants.iter().filter(move |it| it.tag == tag)
    }

    /// The variants that a column is in.
    pub fn variants_around(&self, id: Id) -> impl Iterator<Item = &VariantColumns> {
        (self.variants.iter()).filter(move |it| it.columns.contains(&id))
    }

    /// The flattened `Option`s and the variants around a column, innermost first.
    pub fn enclosures(&self, id: Id) -> Vec<Enclosure<'_>> {
        let groups = self.groups.iter().filter(|group| group.contains(&id));
        let options = groups.map(|group| Enclosure::Option(group));
        let mut all =
            Vec::from_iter(options.chain(self.variants_around(id).map(Enclosure::Variant)));
        // Sizes cannot order the two sorts: an `Option` may fill its variant. It is outside a
        // variant if it holds the tag.
        all.sort_by_key(|enclosure| match enclosure {
            Enclosure::Option(group) => {
                let outer = self.variants_around(id);
                let depth = outer.filter(|it| !group.contains(&it.tag)).count();
                (Reverse(depth), group.len())
            }
            Enclosure::Variant(own) => {
                let depth = self.variants_around(own.tag).count() + 1;
                (Reverse(depth), usize::MAX)
            }
        });
        all
    }

    /// Whether a row that has only the `known` columns can have the innermost `Option` or variant
    /// around `id`.
    pub fn can_be_present<'a>(&self, id: Id, known: impl Fn(Id) -> Option<&'a Domain>) -> bool {
        match self.enclosures(id).first() {
            Some(Enclosure::Variant(own)) => known(own.tag)
                .is_some_and(|tag| tag.variants.is_empty() || tag.variants.contains(&own.variant)),
            _ => !(self.witnesses(id, |other| known(other).is_some())).is_empty(),
        }
    }

    /// The columns among `known` that show whether the innermost `Option` around `id` is `Some`.
    /// There are none for a column that is directly in a variant.
    pub fn witnesses(&self, id: Id, known: impl Fn(Id) -> bool) -> Vec<&Column> {
        let Some(&Enclosure::Option(innermost)) = self.enclosures(id).first() else {
            return Vec::new();
        };
        let others = innermost.iter().copied();
        others
            .filter(|other| *other != id && known(*other))
            .filter_map(|other| self.column(other))
            .collect()
    }

    /// The column's default in the table's definition. A column within a flattened `Option` or a
    /// variant has none there, since it would give a value to a row that must have NULL.
    pub fn default_of<'a>(&self, column: &'a Column) -> Option<&'a str> {
        let default = column.default.as_deref();
        default.filter(|_| self.enclosures(column.item.id).is_empty())
    }

    /// Whether a write through `part` can change a column: it knows the column, or can remove an
    /// `Option` or a variant around it.
    pub fn is_reached_by(&self, part: &Part, id: Id) -> bool {
        let is_known = |id: &Id| part.slot(*id).is_some();
        is_known(&id)
            || self.enclosures(id).iter().any(|enclosure| match enclosure {
                Enclosure::Option(group) => group.iter().any(is_known),
                Enclosure::Variant(own) => is_known(&own.tag),
            })
    }

    pub(super) fn has_whole_variants(&self) -> bool {
        let variants = self.variants.iter();
        let mut ids = variants.flat_map(|it| it.columns.iter().chain([&it.tag]));
        ids.all(|id| self.column(*id).is_some())
    }
}
