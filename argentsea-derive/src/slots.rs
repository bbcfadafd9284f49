//! A routine's parameters or columns in the expansion.

use argentsea_catalog::{Dialect, Mode, QualifiedName, Size, SqlType};
use proc_macro2::{Literal, TokenStream};
use quote::{format_ident, quote};

use crate::refinement::{base_tokens, size_tokens};
use crate::templates::Templates;

pub struct Slot<'a> {
    pub name: &'a str,
    /// Of the name that its field must have.
    pub hash: u64,
    pub line: u32,
    pub template: Template<'a>,
}

/// What slots often have in common.
#[derive(PartialEq)]
pub struct Template<'a> {
    pub ty: &'a SqlType,
    pub mode: Mode,
    pub has_default: bool,
    pub optional: bool,
    pub nullable: bool,
    pub ordinal: bool,
    pub table: Option<Table<'a>>,
}

/// The table-valued parameter of which a slot is a column.
#[derive(PartialEq)]
pub struct Table<'a> {
    pub name: &'a str,
    pub ty: &'a SqlType,
    /// Of the parameter's name, if the column answers to that alone.
    pub hash: Option<u64>,
}

impl<'a> Template<'a> {
    pub fn of(ty: &'a SqlType, mode: Mode) -> Self {
        Self {
            ty,
            mode,
            has_default: false,
            optional: false,
            nullable: false,
            ordinal: false,
            table: None,
        }
    }

    fn tokens(&self, dialect: Dialect) -> TokenStream {
        let (ty, spelling) = (self.ty, &self.ty.spelling);
        let base = base_tokens(ty.base);
        let mut fields = quote!(base: #base, spelling: #spelling,);
        let flags = [
            ("array", ty.array),
            ("has_default", self.has_default),
            ("optional", self.optional),
            ("nullable", self.nullable),
            ("ordinal", self.ordinal),
        ];
        for (flag, _) in flags.iter().filter(|(_, is_set)| *is_set) {
            let flag = format_ident!("{flag}");
            fields.extend(quote!(#flag: true,));
        }
        if ty.size != Size::Any {
            let size = size_tokens(ty.size);
            fields.extend(quote!(size: #size,));
        }
        if self.mode != Mode::In {
            let direction = format_ident!("{}", format!("{:?}", self.mode));
            fields.extend(quote!(direction: __a::Direction::#direction,));
        }
        let custom = self.table.as_ref().map_or(ty, |table| table.ty);
        if let Some(name) = &custom.base_name {
            let (schema, labels) = (quoted_schema(name, dialect), &custom.labels);
            let name = quoted(name, dialect);
            fields.extend(quote!(type_schema: #schema, type_name: #name, labels: &[#(#labels),*],));
        }
        if let Some(domain) = &ty.domain {
            let domain = quoted(domain, dialect);
            fields.extend(quote!(domain: #domain,));
        }
        if let Some(Table { name, hash, .. }) = &self.table {
            fields.extend(quote!(table: #name,));
            fields.extend(hash.map(|hash| quote!(table_hash: __a::Some(#hash),)));
        }
        quote!(__a::Slot { #fields ..__a::Slot::BLANK })
    }
}

/// An expression for a slice of the runtime's `Slot`.
pub fn emit(slots: &[Slot], dialect: Dialect) -> TokenStream {
    let mut templates = Templates::default();
    let names = slots.iter().map(|slot| slot.name);
    let numbers = Vec::from_iter(slots.iter().map(|slot| {
        let template = templates.index(&slot.template, || slot.template.tokens(dialect));
        let (hash, line) = (u128::from(slot.hash), u128::from(slot.line));
        Literal::u128_unsuffixed(hash << 64 | line << 32 | template as u128)
    }));
    quote!(&__a::Slot::list(&[#(#names),*], &[#(#numbers),*], #templates))
}

pub fn quoted(name: &QualifiedName, dialect: Dialect) -> String {
    quoted_schema(name, dialect) + &dialect.quote(&name.name)
}

fn quoted_schema(name: &QualifiedName, dialect: Dialect) -> String {
    let schema = name.schema.as_ref();
    schema
        .map(|schema| dialect.quote(schema) + ".")
        .unwrap_or_default()
}
