//! A field that SQL sees, and the runtime's trait through which it is bound and read.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};

use crate::input::{Field, Role, Struct};

/// Whether fields are only sent, which allows more types than are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Sent,
    Stored,
    /// Stored, and reached through the locals of a pattern.
    InVariant,
}

/// A field that SQL sees.
pub struct MappedField<'a> {
    pub field: &'a Field<'a>,
    usage: Usage,
    /// Its `FieldInfo`, if that does not come from its type.
    pub template: Option<TokenStream>,
}

pub fn mapped<'a>(model: &'a Struct<'a>, usage: Usage) -> Vec<MappedField<'a>> {
    model
        .mapped()
        .map(|field| MappedField {
            field,
            usage,
            template: None,
        })
        .collect()
}

impl MappedField<'_> {
    /// The reference to it that a variant's pattern binds.
    pub fn local(&self) -> Ident {
        format_ident!("__field_{}", self.field.rust_name)
    }

    /// The expression for the field of `self`.
    pub fn place(&self) -> TokenStream {
        let ident = self.field.ident;
        match self.usage {
            Usage::InVariant => {
                let local = self.local();
                quote!(*#local)
            }
            Usage::Sent | Usage::Stored => quote!(self.#ident),
        }
    }

    /// `<Type as TraitOfItsRole>`.
    pub fn via(&self) -> TokenStream {
        let role_trait = match (&self.field.role, self.usage) {
            (Role::ShardKey { .. }, _) => quote!(__a::KeyField),
            (Role::Flatten, _) => quote!(__a::Nested),
            (Role::Children { .. }, Usage::Sent) => quote!(__a::Children),
            (Role::Children { .. }, _) => quote!(__a::ChildrenField),
            (_, Usage::Sent) => quote!(__Param),
            _ => quote!(__Field),
        };
        let ty = self.field.ty;
        quote!(<#ty as #role_trait>)
    }

    /// The last argument of a `ShardKey`'s functions, with its comma.
    pub fn key_use(&self) -> Option<TokenStream> {
        let (Role::ShardKey { shard_column }, own) = (&self.field.role, self.field.own_key) else {
            return None;
        };
        Some(quote!(, __a::KeyUse { shard_column: #shard_column, own: #own }))
    }
}
