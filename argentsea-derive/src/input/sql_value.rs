//! The input of `#[derive(SqlValue)]`.

use syn::ext::IdentExt;
use syn::punctuated::Punctuated;
use syn::{Data, DataEnum, DeriveInput, Error, Field, Ident, Meta, Result, Token};

use super::attr::{Attr, Attrs, Target};
use super::casing::Casing;
use super::other_variant::OtherVariant;

pub enum SqlValue<'a> {
    Newtype(&'a Field),
    /// An enum that is stored by name, with the label of each stored variant.
    Labelled(Enum<'a>, Vec<String>),
    /// An enum that is stored by number, with its `repr`.
    Numbered(Enum<'a>, Ident),
}

pub struct Enum<'a> {
    /// Its name in messages.
    pub name: &'a Ident,
    pub data: &'a DataEnum,
    /// The variants that have a label or a number of their own.
    pub variants: Vec<&'a Ident>,
    /// The attributes of each of those.
    pub variant_attrs: Vec<Attrs>,
    pub other: OtherVariant<'a>,
}

impl<'a> SqlValue<'a> {
    pub fn parse(input: &'a DeriveInput) -> Result<Self> {
        if let Some(param) = input.generics.params.first() {
            let message = "a `SqlValue` has one SQL type, so it cannot be generic or borrow";
            return Err(Error::new_spanned(param, message));
        }
        let only_field = match &input.data {
            Data::Enum(data) => {
                return enumeration(input, data, &input.ident, [Target::Enum, Target::Variant]);
            }
            Data::Struct(data) if data.fields.len() == 1 => data.fields.iter().next(),
            _ => None,
        };
        let message =
            "`SqlValue` is for an enum or a struct with one field; for more fields, derive `Model`";
        let field = only_field.ok_or_else(|| Error::new(input.ident.span(), message))?;
        Attrs::parse(&input.attrs, Target::Newtype)?;
        Attrs::parse(&field.attrs, Target::Newtype)?;
        Ok(Self::Newtype(field))
    }

    /// The tag of the enum `name`, from a copy of it without the fields of its variants.
    pub fn of_tag(input: &'a DeriveInput, name: &'a Ident) -> Result<Self> {
        let Data::Enum(data) = &input.data else {
            return Self::parse(input);
        };
        enumeration(input, data, name, [Target::ModelEnum, Target::ModelVariant])
    }
}

fn enumeration<'a>(
    input: &DeriveInput,
    data: &'a DataEnum,
    name: &'a Ident,
    [of_enum, of_variant]: [Target; 2],
) -> Result<SqlValue<'a>> {
    if data.variants.is_empty() {
        return Err(Error::new(
            name.span(),
            "an enum with no variants has nothing to store",
        ));
    }
    let attrs = Attrs::parse(&input.attrs, of_enum)?;
    let variant_attrs = data
        .variants
        .iter()
        .map(|variant| Attrs::parse(&variant.attrs, of_variant));
    let variant_attrs = variant_attrs.collect::<Result<Vec<_>>>()?;
    let other = OtherVariant::find(data, &variant_attrs)?;
    let (variants, variant_attrs): (Vec<_>, Vec<_>) = (data.variants.iter())
        .map(|variant| &variant.ident)
        .zip(variant_attrs)
        .filter(|(variant, _)| other.is_stored(variant))
        .unzip();
    let parsed = Enum {
        name,
        data,
        variants,
        variant_attrs,
        other,
    };
    let all = || {
        let of_variants = parsed.variant_attrs.iter().flat_map(Attrs::iter);
        (attrs.iter().filter(|attr| attr.name == "rename_all"))
            .chain(of_variants.filter(|attr| matches!(attr.name, "rename" | "was")))
    };

    let Some(repr) = integer_repr(input)? else {
        if let Some(attr) = all().find(|attr| attr.dialect.is_some() || attr.texts().len() > 1) {
            return Err(attr.error(match attr.dialect {
                Some(_) => "a label is stored data, so it is the same in both dialects",
                None => {
                    "this variant is stored under the first name that it had; give only that one"
                }
            }));
        }
        let labels = labels(&parsed, &attrs)?;
        return Ok(SqlValue::Labelled(parsed, labels));
    };
    if let Some(attr) = all().find(|attr| attr.name != "was" || attr.dialect.is_some()) {
        return Err(attr.error(match attr.name {
            "was" => "a variant has one name in both dialects; move `was` out of the wrapper",
            _ => "an enum with a `repr` is stored by number, so it has no names to change",
        }));
    }
    Ok(SqlValue::Numbered(parsed, repr))
}

/// The name that a variant's label and columns come from, which a rename does not change.
pub fn stored_name(variant: &Ident, attrs: &Attrs) -> String {
    let was = attrs.any("was").and_then(Attr::text);
    was.map_or_else(|| variant.unraw().to_string(), |was| was.value())
}

fn labels(parsed: &Enum, attrs: &Attrs) -> Result<Vec<String>> {
    let casing = attrs.any("rename_all").and_then(Attr::text);
    let casing = casing.map_or(Ok(Casing::UNCHANGED), Casing::parse)?;
    let mut labels = Vec::new();
    for (variant, attrs) in parsed.variants.iter().zip(&parsed.variant_attrs) {
        let label = match attrs.any("rename").and_then(Attr::text) {
            Some(label) => label.value(),
            None => casing.name(&stored_name(variant, attrs)),
        };
        if labels.contains(&label) || label.ends_with(' ') {
            let message =
                format!("the label \"{label}\" is taken or ends in a space; `rename` this variant");
            return Err(Error::new(variant.span(), message));
        }
        labels.push(label);
    }
    Ok(labels)
}

fn integer_repr(input: &DeriveInput) -> Result<Option<Ident>> {
    for attribute in input
        .attrs
        .iter()
        .filter(|attribute| attribute.path().is_ident("repr"))
    {
        for meta in attribute.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated)? {
            let Some(ident) = meta.path().get_ident() else {
                continue;
            };
            match ident.to_string().as_str() {
                "u8" | "i8" | "u16" | "i16" | "u32" | "i32" | "i64" => {
                    return Ok(Some(ident.clone()));
                }
                "u64" | "u128" | "i128" | "usize" | "isize" => {
                    let message = format!(
                        "a variant's number is stored in at most a `bigint`, which does not hold every `{ident}`; use `i16`, `i32` or `i64`"
                    );
                    return Err(Error::new(ident.span(), message));
                }
                _ => {}
            }
        }
    }
    Ok(None)
}
