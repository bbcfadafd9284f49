//! What an item's `serde` attributes say, for `argentsea generate` to turn its JSON into rows.
//!
//! Each note is a line of three parts with tabs between: a field's or variant's name, which is empty
//! for the item's own, then an attribute and its string. Attributes that serde refuses are its to report.

use proc_macro2::TokenTree;
use syn::ext::IdentExt;
use syn::{Attribute, Data, DeriveInput, Ident, Lit, Meta};

/// The notes for a struct and its fields, or for an enum and its variants.
pub fn of(input: &DeriveInput) -> String {
    let mut notes = of_attributes(None, &input.attrs);
    match &input.data {
        Data::Struct(data) => {
            notes.extend((data.fields.iter()).map(|it| of_attributes(it.ident.as_ref(), &it.attrs)))
        }
        Data::Enum(data) => {
            // A variant with a field is the one that keeps an unknown value.
            let plain = data.variants.iter().filter(|it| it.fields.is_empty());
            notes.extend(plain.map(|it| of_attributes(Some(&it.ident), &it.attrs)));
        }
        Data::Union(_) => {}
    }
    notes
}

/// The note that says which variant has a label, unless that is its name.
pub fn of_label(variant: &Ident, label: &str) -> Option<String> {
    (variant.unraw() != label).then(|| note(Some(variant), "label", label))
}

fn of_attributes(owner: Option<&Ident>, attributes: &[Attribute]) -> String {
    let mut notes = String::new();
    for attribute in attributes {
        let (Meta::List(list), true) = (&attribute.meta, attribute.path().is_ident("serde")) else {
            continue;
        };
        let tokens = Vec::from_iter(list.tokens.clone());
        let is_comma = |it: &TokenTree| matches!(it, TokenTree::Punct(it) if it.as_char() == ',');
        for item in tokens.split(is_comma) {
            let (key, value) = match item {
                [] => continue,
                [key] => (key.to_string(), String::new()),
                [key, _, TokenTree::Literal(text)]
                    if let Lit::Str(text) = Lit::new(text.clone()) =>
                {
                    (key.to_string(), text.value())
                }
                [key, ..] => (format!("{key}(...)"), String::new()),
            };
            notes += &note(owner, &key, &value);
        }
    }
    notes
}

fn note(owner: Option<&Ident>, key: &str, value: &str) -> String {
    let owner = owner.map(|it| it.unraw().to_string()).unwrap_or_default();
    format!("{owner}\t{key}\t{value}\n")
}
