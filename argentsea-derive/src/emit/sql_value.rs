//! `#[derive(SqlValue)]`.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{DeriveInput, Field, Ident, Member};

use super::model::scoped;
use super::{numbering, other_variant};
use crate::input::{Enum, OtherVariant, SqlValue, serde_notes};

/// The bodies of the items of `SqlValue` and `FromValue`, and any others.
pub struct Bodies {
    pub kind: TokenStream,
    pub to_value: TokenStream,
    pub from_value: TokenStream,
    pub refill: Option<TokenStream>,
    pub items: Option<TokenStream>,
}

pub fn expand(input: &DeriveInput, value: &SqlValue) -> TokenStream {
    let mut bodies = match value {
        SqlValue::Newtype(field) => newtype(input, field),
        SqlValue::Labelled(parsed, labels) => labelled(parsed, labels),
        SqlValue::Numbered(parsed, repr) => numbered(input, parsed, repr),
    };
    let mut serde = serde_notes::of(input);
    if let SqlValue::Labelled(parsed, labels) = value {
        let labelled = parsed.variants.iter().zip(labels);
        serde.extend(labelled.filter_map(|(variant, label)| serde_notes::of_label(variant, label)));
    }
    if !serde.is_empty() && !matches!(value, SqlValue::Newtype(_)) {
        bodies.kind.extend(quote!(.with_serde(#serde)));
    }
    impls(input, bodies)
}

pub fn impls(input: &DeriveInput, bodies: Bodies) -> TokenStream {
    let name = &input.ident;
    let Bodies {
        kind,
        to_value,
        from_value,
        refill,
        items,
    } = bodies;
    let refill = refill.map(
        |body| quote!(fn refill(&mut self, value: __a::Value<'_>) -> __a::Decoded<()> { #body }),
    );
    scoped(quote! {
        #[automatically_derived]
        impl ::argentsea::SqlValue for #name {
            const KIND: __a::Kind = #kind;

            fn to_value(&self) -> __a::Value<'_> {
                #to_value
            }
        }

        #[automatically_derived]
        impl __a::FromValue<'_> for #name {
            fn from_value(value: __a::Value<'_>) -> __a::Decoded<Self> {
                #from_value
            }

            #refill
        }

        #[automatically_derived]
        impl __a::Single for #name {}

        #items
    })
}

fn newtype(input: &DeriveInput, field: &Field) -> Bodies {
    let (name, ty) = (&input.ident, &field.ty);
    let member = field
        .ident
        .clone()
        .map_or_else(|| Member::from(0), Member::Named);
    let via = quote!(<#ty as __a::Wrapped>);
    Bodies {
        kind: quote!(#via::KIND),
        to_value: quote!(#via::to_value(&self.#member)),
        from_value: quote!(__a::Ok(Self { #member: #via::from_value(value)? })),
        refill: Some(quote!(#via::refill(&mut self.#member, value))),
        items: Some(quote!(__a::key_part_newtype!(#name { #member: #ty });)),
    }
}

fn numbered(input: &DeriveInput, parsed: &Enum, repr: &Ident) -> Bodies {
    let (data, variants, other) = (parsed.data, &parsed.variants, parsed.other);
    let name = &input.ident;
    let in_keys = ["u8", "i16", "i32", "i64"]
        .iter()
        .any(|width| repr == width)
        && !matches!(other, OtherVariant::Keeps(_));
    let numbers = other_variant::numbers(other, data, repr);
    let unpinned = numbering::unpinned(parsed.name, data, other);
    let numbering = numbering::emit(variants, &parsed.variant_attrs, &unpinned);
    let (or_other, fallback) = other_variant::kind(
        other,
        |variant| quote!(__a::Other::Number(#name::#variant as i64)),
    );
    let write_unit = other_variant::write_unit(other);
    let key_part =
        in_keys.then(|| quote!(__a::key_part_enum!(#name: #repr { #(#variants),* } #unpinned);));
    let write_other = other_variant::write(other, quote!(i64::from(*kept)));
    let read_other = other_variant::read(
        other,
        quote!(<i64 as __a::FromValue>::from_value(value)?),
        quote!(<#repr as __a::FromValue>::from_value(value)?),
    );
    Bodies {
        kind: quote!(<#repr as ::argentsea::SqlValue>::KIND.numbered(&[#(#numbers),*], #numbering) #or_other),
        to_value: quote! {
            #write_unit
            __a::Value::Int(match self { #(Self::#variants => #numbers,)* #write_other })
        },
        from_value: quote! {
            match <i64 as __a::FromValue>::from_value(value)? {
                #(number if number == #numbers => __a::Ok(Self::#variants),)*
                _ => #read_other,
            }
        },
        refill: None,
        items: Some(quote!(#key_part #fallback)),
    }
}

fn labelled(parsed: &Enum, labels: &[String]) -> Bodies {
    let (variants, other) = (&parsed.variants, parsed.other);
    let write_unit = other_variant::write_unit(other);
    let (or_other, fallback) = other_variant::kind(other, |other| {
        let labelled = variants.iter().zip(labels);
        let label = labelled
            .filter(|(variant, _)| **variant == other)
            .map(|(_, label)| label);
        quote!(__a::Other::Label(#(#label)*))
    });
    let write_other =
        other_variant::write(other, quote!(::core::convert::AsRef::<str>::as_ref(kept)));
    let read_other = other_variant::read(
        other,
        quote!(label),
        quote!(::core::convert::From::from(label)),
    );
    Bodies {
        kind: quote!(__a::Kind::labelled(&[#(#labels),*]) #or_other),
        to_value: quote! {
            #write_unit
            __a::Value::Text(match self { #(Self::#variants => #labels,)* #write_other })
        },
        from_value: quote! {
            match __a::label_of(value)? {
                #(#labels => __a::Ok(Self::#variants),)*
                label => #read_other,
            }
        },
        refill: None,
        items: fallback,
    }
}
