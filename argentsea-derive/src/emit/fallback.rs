//! What a failed derive still emits, so that the type's users add no errors of their own.
//!
//! It comes with a compile error, so none of it ever runs.

use argentsea_catalog::Dialect;
use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Data, DeriveInput, Error, Field, parse_quote};

use super::model::scoped;
use super::sql_value;
use crate::input::{Attrs, Struct, Target, reply_in};

fn model_impls(input: &DeriveInput) -> TokenStream {
    let name = &input.ident;
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    let mut with_row = input.generics.clone();
    with_row.params.insert(0, parse_quote!('__row));
    let (row_generics, _, _) = with_row.split_for_impl();
    quote! {
        impl #impl_generics ::argentsea::Model for #name #type_generics #where_clause {
            const SHAPE: &'static __a::Shape = __a::Shape::BROKEN;
        }

        impl #impl_generics __a::Record for #name #type_generics #where_clause {
            const LAYOUT: __a::Layout = __a::Layout::Model(__a::Shape::BROKEN);
            type Borrowed<'__row> = Self;
            type Blamer<__V: __a::Verdict> = __a::Blameless;
            fn bind_row<'__v>(&'__v self, _: &mut __a::Binder<'__v, '_>) {}
        }

        impl #row_generics __a::Hydrate<'__row> for #name #type_generics #where_clause {
            fn hydrate(_: &mut __a::Reader<'__row, '_>) -> __a::Decoded<Self> {
                ::core::unreachable!()
            }

            fn rehydrate(&mut self, _: &mut __a::Reader<'__row, '_>) -> __a::Decoded<()> {
                ::core::unreachable!()
            }
        }

        impl #impl_generics __a::Single for #name #type_generics #where_clause {}
        impl #impl_generics __a::Owned for #name #type_generics #where_clause {}
    }
}

fn beside(error: Error, impls: TokenStream) -> TokenStream {
    let (error, impls) = (error.into_compile_error(), scoped(impls));
    quote!(#error #impls)
}

pub fn model(input: &DeriveInput, error: Error) -> TokenStream {
    beside(error, model_impls(input))
}

/// The key's type as far as it can be told from a struct that has a mistake, or else any key type.
fn key_type(input: &DeriveInput) -> TokenStream {
    if let Ok(state) = Struct::parse(input, Target::State) {
        let keys = state.own_key().map(|field| field.ty);
        return quote!((#(#keys),*));
    }
    let Data::Struct(data) = &input.data else {
        return quote!(i64);
    };
    let is_key = |field: &&Field| {
        Attrs::parse(&field.attrs, Target::Field).is_ok_and(|attrs| attrs.any("key").is_some())
    };
    match data.fields.iter().find(is_key) {
        Some(field) => field.ty.to_token_stream(),
        None => quote!(i64),
    }
}

pub fn state(input: &DeriveInput, error: Error) -> TokenStream {
    let name = &input.ident;
    let model = model_impls(input);
    if !input.generics.params.is_empty() {
        return beside(error, model);
    }
    let key = key_type(input);
    beside(
        error,
        quote! {
            #model

            #[allow(unused_parens)]
            impl ::argentsea::GrainState for #name {
                type Key = #key;
                fn info() -> &'static __a::StateInfo { ::core::unreachable!() }
                fn missing(_: &Self::Key) -> Self { ::core::unreachable!() }
                fn has_key(&self, _: &Self::Key) -> bool { false }
                fn bind_key<'__v>(_: &'__v Self::Key, _: &mut __a::Binder<'__v, '_>) {}
            }
        },
    )
}

pub fn call(input: &DeriveInput, error: Error) -> TokenStream {
    let name = &input.ident;
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    if input.generics.type_params().next().is_some() {
        return error.into_compile_error();
    }
    let reply = match Attrs::parse(&input.attrs, Target::Call) {
        Ok(attrs) => reply_in(input, &attrs, Dialect::Postgres),
        Err(_) => quote!(()),
    };
    beside(
        error,
        quote! {
            impl #impl_generics ::argentsea::Call for #name #type_generics #where_clause {
                type Reply = #reply;
                const SHAPE: &'static __a::Shape = __a::Shape::BROKEN;
                const IDEMPOTENT: [bool; 2] = [false; 2];
                fn operation() -> &'static __a::Operation { ::core::unreachable!() }
            }

            impl #impl_generics ::argentsea::RunsOn<::argentsea::Common> for #name #type_generics #where_clause {}
            impl #impl_generics ::argentsea::RunsOn<::argentsea::Tenant> for #name #type_generics #where_clause {}

            impl #impl_generics __a::Bind for #name #type_generics #where_clause {
                fn bind<'__v>(&'__v self, _: &mut __a::Binder<'__v, '_>) {}
            }
        },
    )
}

pub fn sql_value(input: &DeriveInput, error: Error) -> TokenStream {
    let mut tokens = error.into_compile_error();
    if input.generics.params.is_empty() {
        let bodies = sql_value::Bodies {
            kind: quote!(__a::Kind::BROKEN),
            to_value: quote!(::core::unreachable!()),
            from_value: quote!(::core::unreachable!()),
            refill: None,
            items: None,
        };
        tokens.extend(sql_value::impls(input, bodies));
    }
    tokens
}
