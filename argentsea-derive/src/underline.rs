//! Gives generated code the spans of the user's, so that an error underlines its cause.

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;

/// The spans of a first and a last token. Stable Rust cannot join them.
pub type Extent = (Span, Span);

pub fn extent(tokens: &impl ToTokens) -> Extent {
    let tokens = tokens.to_token_stream().into_iter();
    let mut spans = tokens.map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}

/// A call of a function, whose panic underlines an extent.
pub struct Call([TokenTree; 2]);

impl Call {
    pub fn new(function: &str, (first, last): Extent, arguments: TokenStream) -> Self {
        let mut arguments = Group::new(Delimiter::Parenthesis, arguments);
        arguments.set_span(last);
        Self([Ident::new(function, first).into(), arguments.into()])
    }
}

impl ToTokens for Call {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(self.0.clone());
    }
}
