//! `#[derive(Call)]`.

use argentsea_catalog::{Dialect, Scope};
use proc_macro2::TokenStream;
use quote::quote;
use syn::{Result, parse_quote};

use super::mapped::{Usage, mapped};
use super::slots::Templates;
use super::{access, check, model, shape};
use crate::input::{Attr, Call, extent};
use crate::lookup::FoundCall;

pub fn expand(parsed: &Call, found: &FoundCall) -> Result<TokenStream> {
    let (call, scope, reply) = (&parsed.model, parsed.scope, &found.reply);
    let (input, mut templates) = (call.input, Templates::default());
    let name = &input.ident;
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    let fields = mapped(call, Usage::Sent);
    let shape = shape::emit(call, &fields)?;
    let binder = access::bind(&fields);
    let plain = model::plain(input, &quote!(::argentsea::Call));
    let checks = model::checks(&fields, &quote!(<Self as ::argentsea::Call>::SHAPE));
    let blame = model::blame(input, &quote!(#name #type_generics), &checks);

    let this = model::with_lifetime(input, &parse_quote!('static));
    let declared = call.attrs.any("returns").or(call.attrs.any("output"));
    let reply_extent = declared.and_then(Attr::ty).map(extent);
    let verdict = check::of_call(
        &this,
        scope,
        &found.routine,
        (reply, reply_extent),
        &mut templates,
    )?;
    let sides = quote!(<#this as ::argentsea::Call>::SHAPE, <#reply as __a::Returns>::PART);
    let numbers = check::of_numbers(&input.ident, sides, &found.mode, &[]);
    let templates = templates.item()?;
    let idempotent = Dialect::ALL.map(|dialect| call.attrs.get("idempotent", dialect).is_some());
    let scope = match scope {
        Scope::Common => quote!(::argentsea::Common),
        Scope::Tenant => quote!(::argentsea::Tenant),
    };
    Ok(model::scoped(quote! {
        #[automatically_derived]
        impl #impl_generics ::argentsea::Call for #name #type_generics #where_clause {
            type Reply = #reply;
            const SHAPE: &'static __a::Shape = #shape;
            const IDEMPOTENT: [bool; 2] = [#(#idempotent),*];

            fn operation() -> &'static __a::Operation {
                static OPERATION: __a::Operation = __FIT.operation(0);
                &OPERATION
            }
        }

        #[automatically_derived]
        impl #impl_generics ::argentsea::RunsOn<#scope> for #name #type_generics #where_clause {}

        #[automatically_derived]
        impl #impl_generics __a::Bind for #name #type_generics #where_clause {
            fn bind<'__v>(&'__v self, binder: &mut __a::Binder<'__v, '_>) {
                #binder
            }
        }

        #plain
        #blame
        #templates
        #verdict
        #numbers
    }))
}
