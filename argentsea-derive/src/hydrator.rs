//! The functions that read a model from a row.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::Index;

use crate::ast::{Field, Role, Struct};
use crate::record::Mapped;

/// The most fields that the runtime's `Reader` takes in one call.
const CHUNK: usize = 8;

/// The body of `hydrate`.
pub fn read(model: &Struct, fields: &[Mapped]) -> TokenStream {
    let (mut reads, mut initializers) = (TokenStream::new(), TokenStream::new());
    for (number, chunk) in fields.chunks(CHUNK).enumerate() {
        let (values, method) = (
            format_ident!("__chunk_{number}"),
            format_ident!("read_{}", chunk.len()),
        );
        let functions = chunk.iter().map(read_function);
        reads.extend(quote!(let #values = reader.#method(#(#functions),*)?;));
        let idents = chunk.iter().map(|mapped| mapped.field.ident);
        let indexes = (0..chunk.len()).map(Index::from);
        initializers.extend(quote!(#(#idents: #values.#indexes,)*));
    }
    let fields = model.fields.iter();
    let skipped = fields.filter(|field| matches!(field.role, Role::Skipped));
    let defaults =
        skipped.map(|Field { ident, ty, .. }| quote!(#ident: <#ty as __Default>::default(),));
    quote!(#reads __a::Ok(Self { #initializers #(#defaults)* }))
}

/// The body of `rehydrate`.
pub fn refill(fields: &[Mapped]) -> TokenStream {
    let refills = fields.chunks(CHUNK).map(|chunk| {
        let method = format_ident!("refill_{}", chunk.len());
        let functions = chunk.iter().map(refill_function);
        let idents = chunk.iter().map(|mapped| mapped.field.ident);
        quote!(reader.#method(#(#functions, &mut self.#idents),*)?;)
    });
    quote!(#(#refills)* __a::Ok(()))
}

fn read_function(mapped: &Mapped) -> TokenStream {
    let (field, via, key_use) = (mapped.field, &mapped.via, &mapped.key_use);
    let ty = field.ty;
    match field.role {
        Role::ShardKey { .. } => quote!(|reader| #via::read(reader #key_use)),
        _ if field.own_key => quote!(#via::read_key),
        _ if field.has("skip") => quote! {
            |reader| if reader.skips() { __a::Ok(<#ty as __Default>::default()) } else { #via::read(reader) }
        },
        _ => quote!(#via::read),
    }
}

fn refill_function(mapped: &Mapped) -> TokenStream {
    let (field, via, key_use) = (mapped.field, &mapped.via, &mapped.key_use);
    match field.role {
        Role::ShardKey { .. } => quote!(|reader, field| #via::refill(reader, field #key_use)),
        _ if field.has("skip") => quote! {
            |reader, field| if reader.skips() { __a::Ok(()) } else { #via::refill(reader, field) }
        },
        _ => quote!(#via::refill),
    }
}
