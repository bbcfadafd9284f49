//! The code that reads and writes the `other` variant.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{DataEnum, Ident, Variant};

use crate::input::OtherVariant;

/// Its `Other` in the `Kind`, and the static that a variant with no field needs. `stored_as`
/// makes the `Other` of such a variant.
pub fn kind(
    other: OtherVariant,
    stored_as: impl FnOnce(&Ident) -> TokenStream,
) -> (Option<TokenStream>, Option<TokenStream>) {
    match other {
        OtherVariant::None => (None, None),
        OtherVariant::Unit(variant) => {
            let other = stored_as(variant);
            let item = quote!(static __FALLBACK: __a::Fallback = __a::Fallback::new(#other););
            (Some(quote!(.or_other(#other))), Some(item))
        }
        OtherVariant::Keeps(_) => (Some(quote!(.or_other(__a::Other::Keeps))), None),
    }
}

/// The statement that writes a variant with no field.
pub fn write_unit(other: OtherVariant) -> Option<TokenStream> {
    match other {
        OtherVariant::Unit(variant) => {
            Some(quote!(if let Self::#variant = self { return __FALLBACK.to_value(); }))
        }
        _ => None,
    }
}

/// The arm that writes the kept value, which `value` has as `kept`.
pub fn write(other: OtherVariant, value: TokenStream) -> Option<TokenStream> {
    match other {
        OtherVariant::Keeps(variant) => Some(quote!(Self::#variant(kept) => #value,)),
        _ => None,
    }
}

/// What reading an unknown value gives. `stored` is its label or number.
pub fn read(other: OtherVariant, stored: TokenStream, kept: TokenStream) -> TokenStream {
    match other {
        OtherVariant::None => quote!(__a::Err(__a::ValueError::UnknownVariant)),
        OtherVariant::Unit(variant) => {
            quote!({ __FALLBACK.stand_in(#stored); __a::Ok(Self::#variant) })
        }
        OtherVariant::Keeps(variant) => quote!(__a::Ok(Self::#variant(#kept))),
    }
}

/// Each stored variant's number. An enum with a field cannot be cast, so there they are counted.
pub fn numbers(other: OtherVariant, data: &DataEnum, repr: &Ident) -> Vec<TokenStream> {
    let (mut start, mut steps) = (quote!(0), -1_i64);
    let number = |variant: &Variant| {
        steps += 1;
        if let Some((_, explicit)) = &variant.discriminant {
            (start, steps) = (explicit.to_token_stream(), 0);
        }
        let ident = &variant.ident;
        other.is_stored(ident).then(|| match other {
            OtherVariant::Keeps(_) => {
                quote!(::core::convert::identity::<#repr>(#start) as i64 + #steps)
            }
            _ => quote!(Self::#ident as i64),
        })
    };
    data.variants.iter().filter_map(number).collect()
}
