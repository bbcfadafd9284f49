//! The runtime's `Protocol`: how a state is stored in one dialect.

use argentsea_catalog::{Dialect, Fill, Rules};
use proc_macro2::{Literal, Span, TokenStream};
use quote::quote;
use syn::Result;

use super::slots::Templates;
use super::{packed_list, signature};
use crate::input::Struct;
use crate::lookup::{Checked, Protocol, Signature};

pub fn emit(
    state: &Struct,
    dialect: Dialect,
    protocol: &Protocol,
    templates: &mut Templates,
) -> Result<TokenStream> {
    let batch = state.attrs.switch("batch", dialect);
    let (span, shares) = (state.input.ident.span(), batch == Some(true));
    let checked = (protocol.checked.as_ref()).map(|it| checked(it, shares, span, templates));
    let checked = option(checked.transpose()?);
    let (record_name, is_generated) = (&protocol.record_name, protocol.generated.is_some());
    let root_table = option(protocol.root_table.as_ref().map(|it| quote!(#it)));
    let rules = option(rules(protocol, span, templates)?);
    let batch = option(batch.map(|it| quote!(#it)));
    Ok(quote!(__a::Protocol {
        record_name: #record_name,
        is_generated: #is_generated,
        root_table: #root_table,
        batch: #batch,
        checked: #checked,
        lists: __a::Lists::new(),
        rules: #rules,
    }))
}

fn rules(
    protocol: &Protocol,
    span: Span,
    templates: &mut Templates,
) -> Result<Option<TokenStream>> {
    let rules = protocol.generated.map(|generated| &generated.rules);
    let Some(rules) = rules.filter(|rules| **rules != Rules::default()) else {
        return Ok(None);
    };
    let bytes = rules
        .to_bytes()
        .map_err(|error| syn::Error::new(span, error))?;
    let (bytes, count) = (Literal::byte_string(&bytes), protocol.finders.len());
    let mut signatures = Vec::new();
    for finder in &protocol.finders {
        signatures.push(packed_list::tokens(&signature::source(
            finder, span, templates,
        )?)?);
    }
    Ok(Some(quote!({
        static ROUTINES: [__a::WholePlan; #count] = [#(__a::WholePlan::new(&#signatures)),*];
        static RULES: __a::StateRules = __a::StateRules::new(#bytes, &ROUTINES);
        &RULES
    })))
}

fn checked(
    checked: &Checked,
    shares: bool,
    span: Span,
    templates: &mut Templates,
) -> Result<TokenStream> {
    let mut tokens =
        |found: &Signature| packed_list::tokens(&signature::source(found, span, templates)?);
    let [read, write, clear] = &checked.routines;
    let (read, write, clear) = (tokens(read)?, tokens(write)?, tokens(clear)?);
    let mut set_plan = |batch: &Option<(Signature, &[Fill])>| -> Result<TokenStream> {
        let Some((signature, fills)) = batch else {
            return Ok(option(None));
        };
        let signature = tokens(signature)?;
        let fills = fills.iter().map(|fill| match *fill {
            Fill::Item => quote!(Item),
            Fill::Shares(_) => quote!(Shares(#shares)),
            Fill::Value(slot) => quote!(Value(#slot)),
            Fill::Owner(slot) => quote!(Owner(#slot)),
            Fill::Position(slot) => quote!(Position(#slot)),
        });
        let plan = quote!(__a::SetPlan::new(&#signature, &[#(__a::Fill::#fills),*]));
        Ok(option(Some(plan)))
    };
    let [read_many, write_many] = &checked.batches;
    let (read_many, write_many) = (set_plan(read_many)?, set_plan(write_many)?);
    Ok(quote!(__a::Checked {
        read: __a::WholePlan::new(&#read),
        write: __a::WholePlan::new(&#write),
        clear: __a::WholePlan::new(&#clear),
        read_many: #read_many,
        write_many: #write_many,
        needs_whole_lists: __a::AtomicBool::new(false),
    }))
}

fn option(value: Option<TokenStream>) -> TokenStream {
    value.map_or(quote!(__a::None), |value| quote!(__a::Some(#value)))
}
