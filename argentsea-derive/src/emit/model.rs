//! `#[derive(Model)]`, and the items that states and calls share with it.

use proc_macro2::{Literal, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{DeriveInput, Lifetime, Result, parse_quote};

use super::mapped::{MappedField, Usage, mapped};
use super::{access, field_types, shape, underline};
use crate::input::{Attr, Role, Struct};

/// Wraps generated items in a block that imports short names for the runtime's items. Short paths
/// make large crates build faster.
pub fn scoped(items: TokenStream) -> TokenStream {
    quote! {
        #[allow(long_running_const_eval, non_upper_case_globals, unused_imports, unused_variables)]
        const _: () = {
            use ::argentsea::__private as __a;
            use ::argentsea::__private::short::*;
            #items
        };
    }
}

/// The struct's type with every lifetime replaced.
pub fn with_lifetime(input: &DeriveInput, lifetime: &Lifetime) -> TokenStream {
    let name = &input.ident;
    let lifetimes = input.generics.lifetimes().map(|_| lifetime);
    quote!(#name<#(#lifetimes),*>)
}

/// The type's `SHAPE`, given the trait that has it.
pub fn shape_of(input: &DeriveInput, shape_trait: &TokenStream) -> TokenStream {
    let this = with_lifetime(input, &Lifetime::new("'static", Span::call_site()));
    quote!(<#this as #shape_trait>::SHAPE)
}

/// The constant through which plain fields are bound and read, given the trait that has the `SHAPE`.
pub fn plain(input: &DeriveInput, shape_trait: &TokenStream) -> TokenStream {
    let shape = shape_of(input, shape_trait);
    quote!(const __PLAIN: __a::Plain<{ #shape.width }> = __a::Plain;)
}

/// Implements `Blame` for `blamer`, with `checks` that underline the field that a mismatch is about.
pub fn blame(input: &DeriveInput, blamer: &TokenStream, checks: &TokenStream) -> TokenStream {
    let mut generics = input.generics.clone();
    generics.params.push(parse_quote!(__V: __a::Verdict));
    let (impl_generics, _, where_clause) = generics.split_for_impl();
    quote! {
        #[automatically_derived]
        impl #impl_generics __a::Blame<__V> for #blamer #where_clause {
            const CHECK: () = { #checks };
        }
    }
}

/// The checks of the fields of `shape`, and of the models in them.
pub fn checks(fields: &[MappedField], shape: &TokenStream) -> TokenStream {
    let nested = fields
        .iter()
        .filter(|mapped| matches!(mapped.field.role, Role::Flatten | Role::Children { .. }))
        .map(blamer);
    let own = own_checks(fields, shape);
    quote!(#(let () = <#nested as __a::Blame<__V>>::CHECK;)* #own)
}

pub fn own_checks(fields: &[MappedField], shape: &TokenStream) -> TokenStream {
    let columns = fields
        .iter()
        .flat_map(|mapped| mapped.field.names.iter().map(move |_| mapped));
    let own = columns.enumerate().map(|(index, mapped)| {
        let index = Literal::usize_unsuffixed(index);
        underline::SpannedCall::new(
            "__blame",
            (mapped.field.ident.span(), mapped.field.type_extent.1),
            quote!(fault, #index),
        )
    });
    quote! {
        if let __a::Some(fault) = __a::Mismatch::within(__V::MISMATCH, #shape) {
            #(#own;)*
        }
    }
}

/// The `Blamer` of a nested struct. It has the span of the field's type, so that rustc does not
/// report an error in that type twice.
fn blamer(mapped: &MappedField) -> TokenStream {
    let (first, last) = mapped.field.type_extent;
    let mut tokens = quote_spanned!(first=> <);
    tokens.extend(mapped.via().into_iter().skip(1));
    tokens.extend(quote!(::Blamer < __V));
    tokens.extend(quote_spanned!(last=> >));
    tokens
}

/// The expressions and statements in the impls of a `Model`.
pub struct Bodies {
    pub shape: TokenStream,
    pub bind: TokenStream,
    pub read: TokenStream,
    pub refill: TokenStream,
    pub checks: TokenStream,
}

/// The impls that make a struct a `Model`.
pub fn impls(model: &Struct, fields: &[MappedField]) -> Result<TokenStream> {
    let is_call_too = routine(model).is_some();
    let own_shape = match is_call_too {
        true => shape_of(model.input, &quote!(::argentsea::Model)),
        false => quote!(<Self as ::argentsea::Model>::SHAPE),
    };
    let bodies = Bodies {
        shape: shape::emit(model, fields)?,
        bind: access::bind(fields),
        read: access::read(model, fields, &quote!(Self)),
        refill: access::refill(fields),
        checks: checks(fields, &own_shape),
    };
    Ok(impls_of(model.input, bodies, is_call_too))
}

/// The attribute that makes a model a call too.
fn routine<'a>(model: &'a Struct) -> Option<&'a Attr> {
    model.attrs.any("routine").or(model.attrs.any("statement"))
}

pub fn impls_of(input: &DeriveInput, bodies: Bodies, is_call_too: bool) -> TokenStream {
    let (name, generics) = (&input.ident, &input.generics);
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let Bodies {
        shape,
        bind: binder,
        read,
        refill,
        checks,
    } = bodies;
    let plain = plain(input, &quote!(::argentsea::Model));
    // `#[derive(Call)]` implements `Blame` for the struct itself.
    let this = quote!(#name #type_generics);
    let (blamer, blame) = match is_call_too {
        true => (
            quote!(::std::boxed::Box<Self>),
            blame(input, &quote!(::std::boxed::Box<#this>), &checks),
        ),
        false => (quote!(Self), blame(input, &this, &checks)),
    };

    let row: Lifetime = parse_quote!('__row);
    let borrowed = with_lifetime(input, &row);
    let lifetimes = generics.lifetimes().map(|param| &param.lifetime);
    let params = generics.lifetimes();
    let owned = (generics.params.is_empty()).then(|| quote!(impl __a::Owned for #name {}));
    quote! {
        #[automatically_derived]
        impl #impl_generics ::argentsea::Model for #name #type_generics #where_clause {
            const SHAPE: &'static __a::Shape = #shape;
        }

        #[automatically_derived]
        impl #impl_generics __a::Record for #name #type_generics #where_clause {
            const LAYOUT: __a::Layout = __a::Layout::Model(<Self as ::argentsea::Model>::SHAPE);
            type Borrowed<#row> = #borrowed;
            type Blamer<__V: __a::Verdict> = #blamer;

            fn bind_row<'__v>(&'__v self, binder: &mut __a::Binder<'__v, '_>) {
                #binder
            }
        }

        #[automatically_derived]
        impl<#row: #(#lifetimes)+*, #(#params),*> __a::Hydrate<#row> for #name #type_generics #where_clause {
            fn hydrate(reader: &mut __a::Reader<#row, '_>) -> __a::Decoded<Self> {
                #read
            }

            fn rehydrate(&mut self, reader: &mut __a::Reader<#row, '_>) -> __a::Decoded<()> {
                #refill
            }
        }

        #[automatically_derived]
        impl #impl_generics __a::Single for #name #type_generics #where_clause {}

        #owned
        #plain
        #blame
    }
}

pub fn expand(parsed: &Struct) -> Result<TokenStream> {
    let mut items = impls(parsed, &mapped(parsed, Usage::Stored))?;
    items.extend(field_types::of_struct(parsed));
    if let Some(routine) = routine(parsed) {
        let this = with_lifetime(parsed.input, &parse_quote!('static));
        items.extend(quote_spanned! {routine.span=>
            const _: [bool; 2] = <#this as ::argentsea::Call>::IDEMPOTENT;
        });
    }
    Ok(scoped(items))
}
