//! Each derive's way through the three stages.

use proc_macro2::{Span, TokenStream};
use syn::{Data, DeriveInput, Error, Result};

use crate::emit;
use crate::input::{Call, Split, SqlValue, State, Struct, Target};
use crate::lookup::{CatalogIndex, FoundCall, FoundState, LoadedCatalog};

pub fn state(input: &DeriveInput, catalog: &LoadedCatalog) -> Result<TokenStream> {
    let state = State::parse(input)?;
    let found = FoundState::find(&state, index(catalog)?)?;
    emit::state::expand(&state, &found)
}

pub fn call(input: &DeriveInput, catalog: &LoadedCatalog) -> Result<TokenStream> {
    let call = Call::parse(input)?;
    let found = FoundCall::find(&call, index(catalog)?)?;
    emit::call::expand(&call, &found)
}

pub fn model(input: &DeriveInput) -> Result<TokenStream> {
    if let Data::Enum(data) = &input.data {
        let split = Split::new(input, data)?;
        return emit::variants::expand(&split.parse()?, &split.tag);
    }
    emit::model::expand(&Struct::parse(input, Target::Model)?)
}

pub fn sql_value(input: &DeriveInput) -> Result<TokenStream> {
    Ok(emit::sql_value::expand(input, &SqlValue::parse(input)?))
}

/// A missing catalog is reported after any mistake in the input itself.
fn index(catalog: &LoadedCatalog) -> Result<&CatalogIndex> {
    (catalog.as_deref()).map_err(|reason| Error::new(Span::call_site(), reason))
}
