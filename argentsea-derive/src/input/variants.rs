//! The input of `#[derive(Model)]` on an enum.
//!
//! It is first split into what the other derives read: an enum without fields for the tag, a struct
//! for each variant, and a struct that lists those.

use argentsea_catalog::Dialect;
use proc_macro2::Span;
use quote::{format_ident, quote};
use syn::ext::IdentExt;
use syn::{Data, DataEnum, DeriveInput, Error, Fields, Generics, Ident, Result, parse_quote};

use super::attr::{Attr, Attrs, Target};
use super::by_dialect::{ByDialect, try_by_dialect};
use super::casing::Casing;
use super::column_options::doc;
use super::extent::extent;
use super::field::Field;
use super::role::Role;
use super::sql_value::{SqlValue, stored_name};
use super::structure::{Struct, refuse_generics};
use super::type_override::TypeOverride;

/// The items that an enum is split into, which its [`Variants`] borrow.
pub struct Split<'a> {
    input: &'a DeriveInput,
    attrs: Attrs,
    pub tag: DeriveInput,
    row: DeriveInput,
    variants: Vec<SplitVariant<'a>>,
}

struct SplitVariant<'a> {
    declared: &'a syn::Variant,
    attrs: Attrs,
    fields: DeriveInput,
}

pub struct Variants<'a> {
    pub input: &'a DeriveInput,
    pub tag: SqlValue<'a>,
    /// The tag, then a flattened field for each variant that stores fields.
    pub row: Struct<'a>,
    pub variants: Vec<Variant<'a>>,
}

pub struct Variant<'a> {
    pub ident: &'a Ident,
    pub fields: Struct<'a>,
    /// Whether it is the `other` variant, with a field that keeps the tag.
    pub keeps_tag: bool,
}

impl Variant<'_> {
    pub fn has_data(&self) -> bool {
        self.fields.mapped().next().is_some()
    }
}

impl<'a> Split<'a> {
    pub fn new(input: &'a DeriveInput, data: &'a DataEnum) -> Result<Self> {
        refuse_generics(input)?;
        let attrs = Attrs::parse(&input.attrs, Target::ModelEnum)?;
        let (mut tags, mut variants) = (data.clone(), Vec::new());
        for (declared, tag) in data.variants.iter().zip(&mut tags.variants) {
            let own = Attrs::parse(&declared.attrs, Target::ModelVariant)?;
            let fields = match own.any("other") {
                Some(_) => Fields::Unit,
                None => std::mem::replace(&mut tag.fields, Fields::Unit),
            };
            variants.push(SplitVariant {
                declared,
                fields: as_struct(input, &attrs, fields)?,
                attrs: own,
            });
        }
        let (name, idents) = (&input.ident, data.variants.iter().map(|it| &it.ident));
        Ok(Self {
            input,
            attrs,
            tag: DeriveInput {
                ident: Ident::new("__Tag", Span::call_site()),
                generics: Generics::default(),
                data: Data::Enum(tags),
                ..input.clone()
            },
            row: parse_quote!(struct #name { #name: __Tag, #(#[argentsea(flatten)] #idents: ()),* }),
            variants,
        })
    }

    pub fn parse(&'a self) -> Result<Variants<'a>> {
        let tag = SqlValue::of_tag(&self.tag, &self.input.ident)?;
        let casings =
            try_by_dialect(|dialect| Casing::from(&self.attrs, "rename_all_fields", dialect))?;
        let mut row = Struct::parse(&self.row, Target::Model)?;
        let mut listed = std::mem::take(&mut row.fields).into_iter();
        if let Some(field) = listed.next() {
            row.fields.push(self.tag_field(field, casings)?);
        }
        let mut variants = Vec::new();
        for (split, field) in self.variants.iter().zip(listed) {
            let variant = split.parse()?;
            if variant.has_data() {
                row.fields.push(split.listed(field, &variant, casings));
            } else if let Some(prefix) = split.attrs.any("prefix") {
                return Err(prefix.error("this variant stores no fields; remove `prefix`"));
            }
            variants.push(variant);
        }
        Ok(Variants {
            input: self.input,
            tag,
            row,
            variants,
        })
    }

    fn tag_field(&self, mut field: Field<'a>, casings: ByDialect<Casing>) -> Result<Field<'a>> {
        let (attrs, name) = (&self.attrs, self.input.ident.unraw().to_string());
        if let Some(was) = attrs.any("was").filter(|was| was.texts().len() > 1) {
            return Err(was.error("write this as `was = \"...\"`"));
        }
        // Like the enum's own name, an unwrapped one gets each dialect's casing.
        let spelled = |attribute, dialect: Dialect| {
            let attr = attrs.get(attribute, dialect)?;
            let text = attr.text()?.value();
            Some(match attr.dialect {
                Some(_) => text,
                None => casings[dialect as usize].type_name(&text),
            })
        };
        field.names = vec![Dialect::ALL.map(|dialect| {
            spelled("tag", dialect).unwrap_or_else(|| casings[dialect as usize].type_name(&name))
        })];
        field.options.was = Dialect::ALL.map(|dialect| Vec::from_iter(spelled("was", dialect)));
        field.options.doc = doc(&self.input.attrs);
        field.overrides = TypeOverride::parse(attrs)?;
        field.type_extent = extent(&self.input.ident);
        (field.rust_name, field.written_type) = ("(tag)".to_owned(), name);
        Ok(field)
    }
}

impl<'a> SplitVariant<'a> {
    fn parse(&'a self) -> Result<Variant<'a>> {
        let mut fields = Struct::parse(&self.fields, Target::Model)?;
        for (position, field) in fields.fields.iter_mut().enumerate() {
            if let Some(key) = field.attrs.any("key").filter(|_| field.child_key) {
                return Err(key.error(
                    "only one variant would have this key; put it in a struct, beside the enum",
                ));
            }
            if let Fields::Unnamed(_) = self.declared.fields {
                field.rust_name = position.to_string();
            }
        }
        Ok(Variant {
            ident: &self.declared.ident,
            fields,
            keeps_tag: self.attrs.any("other").is_some() && !self.declared.fields.is_empty(),
        })
    }

    /// The variant as a flattened field of its enum.
    fn listed(
        &self,
        mut field: Field<'a>,
        variant: &Variant,
        casings: ByDialect<Casing>,
    ) -> Field<'a> {
        let stored = stored_name(variant.ident, &self.attrs);
        let is_nameless = |field: &Field| {
            matches!(field.role, Role::Value | Role::Children { .. })
                && field.names.iter().flatten().all(String::is_empty)
        };
        let prefix = |dialect: Dialect| {
            let (casing, attr) = (casings[dialect as usize], self.attrs.get("prefix", dialect));
            match attr.zip(attr.and_then(Attr::text)) {
                Some((attr, text)) if attr.dialect.is_some() => text.value(),
                Some((_, text)) => casing.prefix(&text.value()),
                None if variant.fields.mapped().all(is_nameless) => casing.type_name(&stored),
                None => casing.before_another(&casing.type_name(&stored)),
            }
        };
        let name = variant.ident.unraw().to_string();
        field.names = vec![Dialect::ALL.map(prefix)];
        field.type_extent = extent(variant.ident);
        (field.rust_name, field.written_type) = (Casing::UNCHANGED.type_name(&name), name);
        field
    }
}

/// A variant's fields as a struct. An unnamed field is named by its position or, if it is the only
/// one, by its variant alone.
fn as_struct(input: &DeriveInput, attrs: &Attrs, fields: Fields) -> Result<DeriveInput> {
    let is_alone = fields.len() == 1;
    let named = fields.into_iter().enumerate().map(|(position, mut field)| {
        if field.ident.is_none() {
            let own = Attrs::parse(&field.attrs, Target::Field)?;
            if ["rename", "flatten", "key", "skip"]
                .iter()
                .all(|name| own.any(name).is_none())
            {
                let name = (!is_alone).then(|| position.to_string());
                let name = name.unwrap_or_default();
                field.attrs.push(parse_quote!(#[argentsea(rename = #name)]));
            }
            field.ident = Some(format_ident!("_{position}", span = extent(&field.ty).0));
            field.colon_token = Some(Default::default());
        }
        Ok::<_, Error>(field)
    });
    let named = named.collect::<Result<Vec<_>>>()?;
    let casings = Dialect::ALL.into_iter().filter_map(|dialect| {
        let casing = attrs.text("rename_all_fields", dialect)?;
        let wrapper = format_ident!("{}", dialect.keyword());
        Some(quote!(#[argentsea(#wrapper(rename_all = #casing))]))
    });
    let (name, generics) = (&input.ident, &input.generics);
    Ok(parse_quote!(#(#casings)* struct #name #generics { #(#named),* }))
}
