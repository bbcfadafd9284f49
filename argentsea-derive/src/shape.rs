//! A struct's fields, described for the check.

use argentsea_catalog::name_hash;
use proc_macro2::{Literal, TokenStream};
use quote::quote;
use syn::ext::IdentExt;

use crate::ast::{Role, Struct};
use crate::record::Mapped;
use crate::templates::Templates;

#[derive(PartialEq)]
enum Sharing<'a> {
    /// Among the fields that have this type and no attribute but their name.
    ByType(&'a str),
    /// Not at all, so this is the column's index.
    Never(usize),
}

/// An expression for a reference to the runtime's `Shape`.
pub fn emit(model: &Struct, fields: &[Mapped]) -> TokenStream {
    let mut templates = Templates::default();
    let (mut texts, mut hashes, mut indexes) = (Vec::new(), Vec::new(), Vec::new());
    for mapped in fields {
        let label = format!("{}: {}", mapped.field.ident.unraw(), mapped.written_type);
        for (column, [postgres, sqlserver]) in mapped.field.names.iter().enumerate() {
            let sharing = match is_plain(mapped) {
                true => Sharing::ByType(&mapped.written_type),
                false => Sharing::Never(indexes.len()),
            };
            let index = templates.index(sharing, || template(mapped, column));
            indexes.push(Literal::usize_unsuffixed(index));
            texts.extend([&label, postgres, sqlserver].map(|text| Literal::string(text)));
            let [high, low] = [postgres, sqlserver].map(|name| u128::from(name_hash(name)));
            hashes.push(Literal::u128_unsuffixed(high << 64 | low));
        }
    }
    let name = model.input.ident.unraw().to_string();
    quote! {
        &__a::Shape::new(
            ::core::module_path!(),
            #name,
            &__a::FieldInfo::list(&[#(#texts),*], &[#(#hashes),*], &[#(#indexes),*], #templates),
        )
    }
}

fn is_plain(mapped: &Mapped) -> bool {
    let field = mapped.field;
    // Two types that are spelled with `$crate` can be of different crates.
    matches!(field.role, Role::Value)
        && !mapped.written_type.contains('$')
        && !field.own_key
        && field.refinements.is_none()
        && field.notes.tokens(0).is_none()
}

fn template(Mapped { field, via, .. }: &Mapped, column: usize) -> TokenStream {
    let is_shard = column == 0 && matches!(field.role, Role::ShardKey { shard_column: true });
    let role = match &field.role {
        Role::ShardKey { .. } if is_shard => quote!(#via::PARTS.shard()),
        Role::ShardKey { shard_column } => {
            let shards = usize::from(*shard_column);
            let (part, parts) = (column - shards, field.names.len() - shards);
            quote!(#via::PARTS.part(#part, #parts))
        }
        Role::Children { prefixes } => {
            let hashes = prefixes.iter().map(|prefix| name_hash(prefix));
            quote!(__a::Role::Children { row: #via::ROW, prefixes: [#(__a::Name(#prefixes, #hashes)),*] })
        }
        _ => quote!(#via::ROLE),
    };
    let key = match field.role {
        _ if field.own_key && is_shard => Some(quote!(OwnShard)),
        _ if field.own_key => Some(quote!(Own)),
        Role::ShardKey { shard_column } if !shard_column => Some(quote!(Local)),
        _ => None,
    };
    let mut fields = quote!(role: #role,);
    fields.extend(key.map(|key| quote!(key: __a::KeyRole::#key,)));
    if let Some([postgres, sqlserver]) = field.refinements.as_ref().filter(|_| !is_shard) {
        fields.extend(quote!(refinements: __a::Some(&[#postgres, #sqlserver]),));
    }
    if let Some(notes) = field.notes.tokens(column) {
        fields.extend(quote!(notes: __a::Some(&#notes),));
    }
    quote!(__a::FieldInfo { #fields ..__a::FieldInfo::BLANK })
}
