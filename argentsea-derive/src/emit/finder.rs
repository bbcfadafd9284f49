//! What a state with a `table` has for references to it, and the function of each of its finders.

use argentsea_catalog::{Dialect, text_hash};
use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote};
use syn::LitStr;

use super::field_types::marker;
use crate::input::{Attr, Index, Role, State, Struct, holds_in};
use crate::lookup::FoundState;

pub fn items(parsed: &State, found: &FoundState) -> TokenStream {
    let (state, state_name) = (&parsed.model, &parsed.stored_name);
    if parsed.tables.iter().all(Option::is_none) {
        return TokenStream::new();
    }
    let (name, scope) = (
        &state.input.ident,
        format_ident!("{}", format!("{:?}", parsed.scope)),
    );
    let tables = parsed.tables.iter().map(|table| {
        let name = table.as_ref().map(|table| &table.name);
        let schema = name.and_then(|it| it.schema.as_deref()).unwrap_or_default();
        let name = name.map_or("", |it| &it.name);
        quote!((#schema, #name))
    });
    let (mut names, mut functions) = (Vec::new(), Vec::new());
    for (attr, index) in state.attrs.indexes() {
        let own = index.finder_name();
        if !names.contains(&own) && has_routine(attr, &own, found) {
            functions.extend(function(state, attr, index, &own));
            names.push(own);
        }
    }
    let finders = (!functions.is_empty()).then(|| {
        let read_key = read_key(state);
        quote! {
            #[allow(clippy::needless_question_mark)]
            fn __read_key<'__v>(shard: i16, next: &mut dyn ::core::ops::FnMut() -> __a::Value<'__v>)
                -> __a::Decoded<<#name as ::argentsea::GrainState>::Key> {
                __a::Ok(#read_key)
            }

            #[allow(dead_code, private_bounds, private_interfaces, unused_parens)]
            impl #name { #(#functions)* }
        }
    });
    quote! {
        impl __a::TableState for #name {
            type Scope = ::argentsea::#scope;
            const TARGET: __a::Target = __a::Target {
                scope: __a::Scope::#scope,
                state_name: #state_name,
                tables: [#(#tables),*],
            };
        }

        #finders
    }
}

/// Whether the scripts have the finder, or will have once they are generated.
fn has_routine(attr: &Attr, name: &str, found: &FoundState) -> bool {
    let dialects = Dialect::ALL
        .into_iter()
        .filter(|it| holds_in(attr.dialect, *it));
    let mut scripts = dialects.filter_map(|it| found.protocols[it as usize].generated);
    scripts.all(|script| {
        script.checked.is_some() && !script.without_finder.iter().any(|it| it == name)
    })
}

fn read_key(state: &Struct) -> TokenStream {
    let fields = state.own_key().map(|field| match field.role {
        Role::ShardKey { .. } => quote!(::argentsea::ShardKey::new(shard, __a::read_key(next)?)),
        _ => quote!(__a::read_key(next)?),
    });
    match &Vec::from_iter(fields)[..] {
        [only] => only.clone(),
        fields => quote!((#(#fields),*)),
    }
}

/// Nothing, if a field is given by the name of its column, which says nothing of its type.
fn function(state: &Struct, attr: &Attr, index: &Index, name: &str) -> Option<TokenStream> {
    let (mut params, mut bounds, mut fields) = (Vec::new(), Vec::new(), Vec::new());
    let paths = Vec::from_iter(index.fields.iter().map(LitStr::value));
    for path in &paths {
        let mut steps = path.split('.');
        let first = steps.next()?;
        let mut field = marker(state.mapped().find(|field| field.rust_name == first)?);
        for step in steps {
            let [model, inner] = ["M", "F"].map(|it| format_ident!("__{it}{}", params.len()));
            let hash = text_hash(step);
            bounds.push(match step {
                "key" => quote!(#field: __a::HoldsKey<(#model, #inner)>),
                _ => quote!(#field: __a::Holds<#model>, #model: __a::HasField<#hash, #inner>),
            });
            field = quote!(#inner);
            params.extend([model, inner]);
        }
        fields.push(field);
    }
    let end = match index.is_unique {
        true => quote!(__a::Unique),
        false => quote!(__a::End),
    };
    let fields = (fields.iter().rev()).fold(end, |rest, field| quote!((#field, #rest)));
    let ident = (index.name.clone()).unwrap_or_else(|| Ident::new(name, attr.span));
    let filter = index
        .condition
        .as_ref()
        .map(|it| format!(", where `{}`", it.value()));
    let doc = format!(
        "Finds records by `{}`{}.",
        paths.join("`, `"),
        filter.unwrap_or_default()
    );
    let visibility = &state.input.vis;
    Some(quote! {
        #[doc = #doc]
        #visibility fn #ident<#(#params),*>() -> ::argentsea::Finder<Self, #fields> where #(#bounds),* {
            __a::finder(#name, __read_key)
        }
    })
}
