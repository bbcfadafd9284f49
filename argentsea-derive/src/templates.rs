//! What the fields of a struct, or the slots of a routine, have in common.
//!
//! rustc checks a literal many times faster than any other expression. So each field or slot is
//! only literals, one of which is the index of an expression that it shares with its like.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};

/// Expands to a slice.
pub struct Templates<K>(Vec<(K, TokenStream)>);

impl<K> Default for Templates<K> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K: PartialEq> Templates<K> {
    /// Finds the template with this key, or adds it.
    pub fn index(&mut self, key: K, template: impl FnOnce() -> TokenStream) -> usize {
        let known = self.0.iter().position(|(known, _)| *known == key);
        known.unwrap_or_else(|| {
            self.0.push((key, template()));
            self.0.len() - 1
        })
    }
}

impl<K> ToTokens for Templates<K> {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let templates = self.0.iter().map(|(_, template)| template);
        tokens.extend(quote!(&[#(#templates),*]));
    }
}
