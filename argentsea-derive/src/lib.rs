//! The derive macros of ArgentSea. Use them through the `argentsea` crate, which documents them.
//!
//! A derive goes through `input`, `lookup` and `emit`, each of which uses only those before it.

mod emit;
mod expand;
mod input;
mod lookup;
mod messages;
#[cfg(test)]
mod snapshots;

use proc_macro::TokenStream;
use syn::{DeriveInput, ItemImpl, parse_macro_input};

use crate::emit::fallback;

#[allow(missing_docs)]
#[proc_macro_derive(GrainState, attributes(argentsea))]
pub fn derive_grain_state(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    expand::state(&input, &lookup::catalog_of_this_crate())
        .unwrap_or_else(|error| fallback::state(&input, error))
        .into()
}

#[allow(missing_docs)]
#[proc_macro_derive(Model, attributes(argentsea))]
pub fn derive_model(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    expand::model(&input)
        .unwrap_or_else(|error| fallback::model(&input, error))
        .into()
}

#[allow(missing_docs)]
#[proc_macro_derive(Call, attributes(argentsea))]
pub fn derive_call(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    expand::call(&input, &lookup::catalog_of_this_crate())
        .unwrap_or_else(|error| fallback::call(&input, error))
        .into()
}

#[allow(missing_docs)]
#[proc_macro_derive(SqlValue, attributes(argentsea))]
pub fn derive_sql_value(input: TokenStream) -> TokenStream {
    let input = parse_macro_input!(input as DeriveInput);
    expand::sql_value(&input)
        .unwrap_or_else(|error| fallback::sql_value(&input, error))
        .into()
}

#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn messages(options: TokenStream, input: TokenStream) -> TokenStream {
    let block = parse_macro_input!(input as ItemImpl);
    messages::expand(options.into(), block).into()
}
