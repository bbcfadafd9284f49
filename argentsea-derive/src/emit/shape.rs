//! A struct's fields, described for the check.

use argentsea_catalog::{Dialect, name_hash, text_hash};
use proc_macro2::TokenStream;
use quote::quote;
use syn::ext::IdentExt;
use syn::{Error, Result};

use super::mapped::MappedField;
use super::packed_list::{self, PackedList, index_among};
use super::type_override;
use crate::input::{
    Attr, ByDialect, ColumnOptions, Role, Struct, TypeOverride, holds_in, serde_notes,
};

/// Which fields have the same template.
#[derive(PartialEq)]
enum Sharing<'a> {
    /// All the plain fields with this type and these attributes.
    Like(&'a str, &'a Option<ByDialect<TypeOverride>>),
    /// One field alone, whose template has this index.
    Never(usize),
}

/// An expression for a reference to the runtime's `Shape`.
pub fn emit(model: &Struct, fields: &[MappedField]) -> Result<TokenStream> {
    named(&model.input.ident.unraw().to_string(), model, fields)
}

/// The same under another name than the struct's.
pub fn named(name: &str, model: &Struct, fields: &[MappedField]) -> Result<TokenStream> {
    let (mut known, mut templates) = (Vec::new(), Vec::new());
    let (mut labels, mut by_dialect) = (String::new(), ByDialect::<PackedList>::default());
    let has_docs = fields
        .iter()
        .any(|mapped| !mapped.field.options.doc.is_empty());
    let mut docs = PackedList::default();
    for mapped in fields {
        for (column, names) in mapped.field.names.iter().enumerate() {
            let sharing = match is_plain(mapped) {
                true => Sharing::Like(&mapped.field.written_type, &mapped.field.overrides),
                false => Sharing::Never(known.len()),
            };
            let index = index_among(&mut known, sharing);
            if index == templates.len() {
                templates.push(template(mapped, column));
            }
            labels.extend([&mapped.field.rust_name, ": ", &mapped.field.written_type]);
            for (members, name) in by_dialect.iter_mut().zip(names) {
                members.push(name, name_hash(name), labels.len(), index);
            }
            match mapped.field.options.doc.as_str() {
                _ if !has_docs => {}
                "" => docs.push("", 0, 0, 0),
                doc => docs.push(doc, text_hash(doc), 0, 0),
            }
        }
    }
    let ident = &model.input.ident;
    let ([Some(postgres), Some(sqlserver)], Some(docs)) =
        (by_dialect.map(|members| members.source()), docs.source())
    else {
        let message = "a struct can have at most 8,192 different fields, and 4 MiB each of names and doc comments";
        return Err(Error::new(ident.span(), message));
    };
    let fields = format!("{name:?}, {labels:?}, [({postgres}), ({sqlserver})], ({docs})");
    let fields = packed_list::tokens(&fields)?;
    let checks = model.attrs.any("check").map(|_| {
        let [postgres, sqlserver] = Dialect::ALL.map(|dialect| {
            let checks = model
                .attrs
                .iter()
                .filter(|it| it.name == "check" && holds_in(it.dialect, dialect));
            Vec::from_iter(checks.filter_map(Attr::text))
        });
        quote!(.with_checks([&[#(#postgres),*], &[#(#sqlserver),*]]))
    });
    let serde = serde_notes::of(model.input);
    let serde = (!serde.is_empty()).then(|| quote!(.with_serde(#serde)));
    Ok(quote!(&__a::Shape::new(::core::module_path!(), #fields, &[#(#templates),*]) #serde #checks))
}

fn is_plain(mapped: &MappedField) -> bool {
    let field = mapped.field;
    // Two types that are spelled with `$crate` can be of different crates.
    matches!(field.role, Role::Value)
        && !field.written_type.contains('$')
        && !field.own_key
        && !field.child_key
        && field.options.is_empty()
}

fn template(mapped: &MappedField, column: usize) -> TokenStream {
    let (field, via) = (mapped.field, mapped.via());
    let is_shard = column == 0 && matches!(field.role, Role::ShardKey { shard_column: true });
    let base = match &field.role {
        Role::ShardKey { .. } if is_shard => quote!(__a::FieldInfo::of(#via::PARTS.shard())),
        Role::ShardKey { shard_column } => {
            let shards = usize::from(*shard_column);
            let (part, parts) = (column - shards, field.names.len() - shards);
            quote!(__a::FieldInfo::of(#via::PARTS.part(#part, #parts)))
        }
        Role::Children { prefixes } => {
            let hashes = prefixes.iter().map(|prefix| name_hash(prefix));
            let prefixes = quote!([#(__a::Name(#prefixes, #hashes)),*]);
            quote!(__a::FieldInfo::of(__a::Role::Children { row: #via::ROW, collection: #via::COLLECTION, prefixes: #prefixes }))
        }
        _ => (mapped.template.clone()).unwrap_or_else(|| quote!(#via::INFO)),
    };
    let key = match field.role {
        _ if field.own_key && is_shard => Some(quote!(OwnShard)),
        _ if field.own_key => Some(quote!(Own)),
        Role::ShardKey { shard_column } if !shard_column => Some(quote!(Local)),
        _ => None,
    };
    let mut fields = TokenStream::new();
    fields.extend(key.map(|key| quote!(key: __a::KeyRole::#key,)));
    fields.extend(field.child_key.then(|| quote!(is_child_key: true,)));
    if let Some(overrides) = field.overrides.as_ref().filter(|_| !is_shard) {
        let [postgres, sqlserver] = overrides.each_ref().map(type_override::emit);
        fields.extend(quote!(refinements: __a::Some(&[#postgres, #sqlserver]),));
    }
    if let Some(notes) = notes(&field.options, column) {
        fields.extend(quote!(notes: __a::Some(&#notes),));
    }
    match fields.is_empty() {
        true => base,
        false => quote!(__a::FieldInfo { #fields ..#base }),
    }
}

/// The runtime's `Notes` for one of the field's columns, if there is anything to say.
fn notes(options: &ColumnOptions, column: usize) -> Option<TokenStream> {
    if options.is_empty() {
        return None;
    }
    let was = options.was.each_ref().map(|names| names.get(column));
    let default = options.default.each_ref().map(Option::as_ref);
    let option = |text: Option<&String>| match text {
        Some(text) => quote!(__a::Some(#text)),
        None => quote!(__a::None),
    };
    let (was, default) = (was.map(option), default.map(option));
    let fill = option(options.fill.as_ref());
    let key_len = options.key_len;
    let references = options.references.iter().map(|state| match state {
        Some(state) => quote!(__a::Some(&<#state as __a::TableState>::TARGET)),
        None => quote!(__a::None),
    });
    Some(
        quote!(__a::Notes { default: [#(#default),*], fill: #fill, was: [#(#was),*], key_len: #key_len, references: [#(#references),*] }),
    )
}
