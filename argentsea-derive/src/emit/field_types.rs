//! The types of a model's fields, for the finders of the states that hold it.

use argentsea_catalog::text_hash;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use crate::input::{Field, Role, Struct, Variants};

/// The runtime's `One` or `Many` of the field's type.
pub fn marker(field: &Field) -> TokenStream {
    let ty = field.ty;
    match field.role {
        Role::Children { .. } => quote!(__a::Many<#ty>),
        _ => quote!(__a::One<#ty>),
    }
}

fn has_field(owner: &impl quote::ToTokens, name: &str, marker: &TokenStream) -> TokenStream {
    let hash = text_hash(name);
    quote!(impl __a::HasField<#hash, #marker> for #owner {})
}

/// A model that borrows is in no state.
pub fn of_struct(model: &Struct) -> TokenStream {
    let fields = model
        .mapped()
        .filter(|_| model.input.generics.params.is_empty());
    (fields.map(|field| has_field(&model.input.ident, &field.rust_name, &marker(field)))).collect()
}

/// A variant is a field of its enum. Its only unnamed field has the variant's own path.
pub fn of_enum(parsed: &Variants) -> TokenStream {
    let (mut items, name) = (TokenStream::new(), &parsed.input.ident);
    let with_data = parsed.variants.iter().filter(|variant| variant.has_data());
    let with_data = with_data.filter(|_| parsed.input.generics.params.is_empty());
    for (number, (variant, listed)) in with_data.zip(parsed.row.mapped().skip(1)).enumerate() {
        let is_nameless =
            |it: &&Field| it.rust_name == "0" && it.names.iter().flatten().all(String::is_empty);
        if let Some(only) = variant.fields.mapped().find(is_nameless) {
            items.extend(has_field(name, &listed.rust_name, &marker(only)));
            continue;
        }
        let own = format_ident!("__Variant{number}");
        items.extend(quote!(pub struct #own;));
        items.extend(has_field(
            name,
            &listed.rust_name,
            &quote!(__a::Variant<#own>),
        ));
        items.extend(
            (variant.fields.mapped()).map(|it| has_field(&own, &it.rust_name, &marker(it))),
        );
    }
    items
}
