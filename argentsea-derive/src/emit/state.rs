//! `#[derive(GrainState)]`.

use argentsea_catalog::Dialect;
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Index as TupleIndex, Result};

use super::mapped::{MappedField, Usage, mapped};
use super::slots::Templates;
use super::{access, check, finder, model, protocol, table};
use crate::input::{Attr, Role, State, Struct, try_by_dialect};
use crate::lookup::FoundState;

pub fn expand(parsed: &State, found: &FoundState) -> Result<TokenStream> {
    let (state, scope, stored_name) = (&parsed.model, parsed.scope, &parsed.stored_name);
    let mut templates = Templates::default();
    let (tables, finders) = (table::items(parsed, found), finder::items(parsed, found));

    let name = &state.input.ident;
    let fields = mapped(state, Usage::Stored);
    let model = model::impls(state, &fields)?;
    let key_methods = key_methods(state, &fields);
    let fresh = table::freshness(found);
    let verdict = check::of_state(name, scope, &found.routines, &fresh, &mut templates)?;
    let sides = quote!(<#name as ::argentsea::Model>::SHAPE, &__a::Part::Group(&[]));
    let numbers = check::of_numbers(name, sides, &found.mode, &fresh);
    let etag = Dialect::ALL.map(|dialect| parsed.uses_etags(dialect));
    let ignore_case = Dialect::ALL.map(|dialect| {
        match state
            .own_key()
            .filter_map(|field| field.attrs.switch("ignore_case", dialect))
            .max()
        {
            Some(ignore) => quote!(__a::Some(#ignore)),
            None if state.attrs.get("table", dialect).is_some() => quote!(__a::Some(false)),
            None => quote!(__a::None),
        }
    });
    let protocols = try_by_dialect(|dialect| {
        protocol::emit(
            state,
            dialect,
            &found.protocols[dialect as usize],
            &mut templates,
        )
    })?;
    let mut own_key = state.own_key();
    let has_shard_column =
        own_key.any(|it| matches!(it.role, Role::ShardKey { shard_column: true }));
    let templates = templates.item()?;
    Ok(model::scoped(quote! {
        #model

        #[automatically_derived]
        impl ::argentsea::GrainState for #name {
            #key_methods

            fn info() -> &'static __a::StateInfo {
                static INFO: __a::StateInfo = __a::StateInfo {
                    name: #stored_name,
                    etag: [#(#etag),*],
                    ignore_case: [#(#ignore_case),*],
                    has_shard_column: #has_shard_column,
                    read: __FIT.operation(0),
                    write: __FIT.operation(1),
                    clear: __FIT.operation(2),
                    protocols: [#(#protocols),*],
                };
                &INFO
            }
        }

        #tables
        #finders
        #templates
        #verdict
        #numbers
    }))
}

/// The key's type, and the functions that relate a key to the state.
fn key_methods(state: &Struct, fields: &[MappedField]) -> TokenStream {
    let keys: Vec<_> = fields
        .iter()
        .filter(|mapped| mapped.field.own_key)
        .collect();
    let idents: Vec<_> = keys.iter().map(|mapped| mapped.field.ident).collect();
    let types = keys.iter().map(|mapped| mapped.field.ty);
    let (key_type, parts) = match keys.len() {
        1 => (quote!(#(#types)*), vec![quote!((*key))]),
        count => {
            let indexes = (0..count).map(TupleIndex::from);
            (
                quote!((#(#types),*)),
                indexes.map(|index| quote!(key.#index)).collect(),
            )
        }
    };
    let binds = keys
        .iter()
        .zip(&parts)
        .map(|(mapped, part)| access::bind_one(mapped, part.clone()));
    let missing = match state.attrs.any("init").and_then(Attr::path) {
        Some(init) => quote! {
            let mut state: Self = __a::Init::init(#init, key);
            #(state.#idents = __a::Clone::clone(&#parts);)*
            state
        },
        None => {
            let others = || state.fields.iter().filter(|field| !field.own_key);
            let (names, types) = (
                others().map(|field| field.ident),
                others().map(|field| field.ty),
            );
            quote! {
                Self {
                    #(#idents: __a::Clone::clone(&#parts),)*
                    #(#names: <#types as __Missing>::missing(),)*
                }
            }
        }
    };
    quote! {
        type Key = #key_type;

        fn missing(key: &Self::Key) -> Self {
            #missing
        }

        fn has_key(&self, key: &Self::Key) -> bool {
            #(__a::PartialEq::eq(&self.#idents, &#parts))&&*
        }

        fn bind_key<'__v>(key: &'__v Self::Key, binder: &mut __a::Binder<'__v, '_>) {
            #(#binds)*
        }
    }
}
