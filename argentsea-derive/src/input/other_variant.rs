//! The `other` variant, which reads the values that an enum does not know.

use syn::{DataEnum, Error, Fields, Ident, Result};

use super::attr::Attrs;

#[derive(Clone, Copy)]
pub enum OtherVariant<'a> {
    None,
    /// A variant with no field, which also has a label or number of its own.
    Unit(&'a Ident),
    /// A variant whose field keeps the unknown value.
    Keeps(&'a Ident),
}

impl<'a> OtherVariant<'a> {
    /// Also refuses any other variant that has fields.
    pub fn find(data: &'a DataEnum, attrs: &[Attrs]) -> Result<Self> {
        let mut found = Self::None;
        for (variant, attrs) in data.variants.iter().zip(attrs) {
            found = match (attrs.any("other"), &variant.fields, found) {
                (None, Fields::Unit, _) => found,
                (None, fields, _) => {
                    let message = "a `SqlValue` is stored as its name or number alone; for an enum with data, \
                                   derive `Model`, and mark the field that holds it `#[argentsea(flatten)]`";
                    return Err(Error::new_spanned(fields, message));
                }
                (Some(attr), _, Self::Unit(first) | Self::Keeps(first)) => {
                    return Err(attr.error(format!("`{first}` is already `other`; remove one")));
                }
                (Some(_), Fields::Unit, _) => Self::Unit(&variant.ident),
                (Some(_), Fields::Unnamed(fields), _) if fields.unnamed.len() == 1 => {
                    Self::Keeps(&variant.ident)
                }
                (Some(_), fields, _) => {
                    let message = "an `other` variant has no field, or one that keeps the value: \
                                   a `String`, or the enum's `repr`";
                    return Err(Error::new_spanned(fields, message));
                }
            };
        }
        Ok(found)
    }

    /// Whether the variant has a label or a number of its own.
    pub fn is_stored(self, variant: &Ident) -> bool {
        !matches!(self, Self::Keeps(other) if other == variant)
    }
}
