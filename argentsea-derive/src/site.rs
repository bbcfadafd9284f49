//! One use of a routine by a struct: its lookup, and the constant that checks the two.

use std::collections::BTreeSet;

use argentsea_catalog::{Dialect, Scope};
use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote};
use syn::{Error, Ident, Result};

use crate::ast::{Role, Struct};
use crate::attr::Attr;
use crate::catalog::{Index, Wanted};
use crate::record::call_underlining;
use crate::signature::{self, Request};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Call,
    Read,
    Write,
    Clear,
}

impl Purpose {
    fn sends_only_the_key(self) -> bool {
        matches!(self, Self::Read | Self::Clear)
    }
}

pub struct Site {
    purpose: Purpose,
    scope: Scope,
    signatures: Vec<TokenStream>,
    /// The routine's name in the attribute.
    pub span: Span,
    /// The names in `ignore` that were found.
    ignored: BTreeSet<(Dialect, String)>,
    /// Names in a generated routine that differ from their fields', each with the field's.
    pub aliases: Vec<(String, String)>,
    /// Constants that must hold for the routines to be checked at all.
    pub only_if: Vec<Ident>,
}

impl Site {
    /// A site with no routines, for when the lookup has failed.
    pub fn unchecked(purpose: Purpose, scope: Scope) -> Self {
        Self {
            purpose,
            scope,
            signatures: Vec::new(),
            span: Span::call_site(),
            ignored: BTreeSet::new(),
            aliases: Vec::new(),
            only_if: Vec::new(),
        }
    }

    /// Adds the routine that `attr` names in one dialect.
    pub fn look_up(
        &mut self,
        model: &Struct,
        index: &Index,
        dialect: Dialect,
        attr: &Attr,
    ) -> Result<()> {
        let Some(name) = attr.text() else {
            return Ok(());
        };
        self.span = name.span();
        let wanted = match attr.name {
            _ if attr.is_statement() => Wanted::Statement,
            "routine" => Wanted::Routine,
            _ => Wanted::Either,
        };
        let advice = match (self.purpose, self.scope) {
            (Purpose::Call, Scope::Common) => {
                "mark the call `tenant` if it runs on tenants' databases"
            }
            (Purpose::Call, Scope::Tenant) => "remove `tenant` if it runs on the common database",
            (_, Scope::Common) => {
                "a state lives in tenants' databases only if its key is a `ShardKey`"
            }
            (_, Scope::Tenant) => "a state whose key is a `ShardKey` lives in tenants' databases",
        };
        let fail = |message| Error::new(name.span(), message);
        let overloads = index
            .find((dialect, self.scope), &name.value(), wanted, advice)
            .map_err(fail)?;

        let request = self.request(model, dialect);
        let (before, mut first_problem) = (self.signatures.len(), None);
        for routine in &overloads {
            match signature::emit(routine, &request, &mut self.ignored) {
                Ok(signature) => self.signatures.push(signature),
                Err(problem) => _ = first_problem.get_or_insert(problem),
            }
        }
        match first_problem {
            Some(problem) if self.signatures.len() == before => Err(fail(problem)),
            _ => Ok(()),
        }
    }

    fn request<'a>(&self, model: &'a Struct, dialect: Dialect) -> Request<'a> {
        let attrs = &model.attrs;
        let has_output = attrs.get("output", dialect).is_some();
        let (rows, outputs) = match self.purpose {
            Purpose::Call => (attrs.get("returns", dialect).is_some(), has_output),
            Purpose::Read => (!has_output, has_output),
            Purpose::Write | Purpose::Clear => (false, false),
        };
        let sent = model
            .mapped()
            .filter(|field| field.own_key || !self.purpose.sends_only_the_key());
        let field_names = sent
            .filter(|field| field.attrs.get("skip", dialect).is_none())
            .take_while(|field| matches!(field.role, Role::Value | Role::ShardKey { .. }))
            .flat_map(|field| &field.names)
            .map(|names| names[dialect as usize].as_str());
        let ignore = attrs.get("ignore", dialect).map_or(&[][..], Attr::texts);
        Request {
            dialect,
            purpose: self.purpose,
            rows,
            outputs,
            in_transaction: self.purpose != Purpose::Call
                && attrs.switch("etag", dialect) != Some(false),
            param_prefix: attrs
                .text("param_prefix", dialect)
                .map(|prefix| prefix.value())
                .unwrap_or_default(),
            ignore: ignore
                .iter()
                .map(|name| name.value().to_lowercase())
                .collect(),
            field_names: field_names.collect(),
            aliases: self.aliases.iter().cloned().collect(),
        }
    }

    fn constant(&self) -> Ident {
        format_ident!("__{}", format!("{:?}", self.purpose).to_uppercase())
    }

    fn purpose(&self) -> TokenStream {
        let variant = format_ident!("{}", format!("{:?}", self.purpose));
        quote!(__a::Purpose::#variant)
    }

    /// The constant that holds the outcome. `shape` gives the parameters, and `reply` is a type.
    pub fn fit(&self, model: &Struct, shape: &TokenStream, reply: &TokenStream) -> TokenStream {
        let (constant, purpose, signatures) = (self.constant(), self.purpose(), &self.signatures);
        let scope = format_ident!("{}", format!("{:?}", self.scope));
        let sent = if self.purpose.sends_only_the_key() {
            let columns: usize = model.own_key().map(|field| field.names.len()).sum();
            quote!(#columns)
        } else {
            quote!({ #shape.width })
        };
        let (mut signatures, only_if) = (quote!(&[#(#signatures),*]), &self.only_if);
        if !only_if.is_empty() {
            // Inside a branch, rustc would not promote the signatures to statics.
            signatures = quote!({
                const SIGNATURES: &[__a::Signature] = #signatures;
                if #(#only_if)&&* { SIGNATURES } else { &[] }
            });
        }
        let part = quote!(<#reply as __a::Returns>::PART);
        quote! {
            const #constant: &__a::Fit<#sent, { #part.width() }> = &__a::Fit::of(&__a::Site {
                purpose: #purpose,
                scope: __a::Scope::#scope,
                params: #shape,
                reply: #part,
                signatures: #signatures,
            });
        }
    }

    pub fn operation(&self) -> TokenStream {
        let constant = self.constant();
        quote!(__a::Operation::new(#constant.matched()))
    }
}

/// The dialects that have scripts and for which the struct has one of the attributes `naming`.
/// Running it on another is an error.
pub fn dialects(
    model: &Struct,
    index: &Index,
    naming: &[&str],
    advice: &str,
) -> Result<Vec<Dialect>> {
    let is_named = |dialect: &Dialect| {
        naming
            .iter()
            .any(|name| model.attrs.get(name, *dialect).is_some())
    };
    let dialects: Vec<_> = index.dialects().filter(is_named).collect();
    if dialects.is_empty() && !index.is_describing() {
        let checked: Vec<_> = index.dialects().map(Dialect::product).collect();
        let message = format!("nothing to run on {}; add {advice}", checked.join(" or "));
        return Err(Error::new(model.input.ident.span(), message));
    }
    Ok(dialects)
}

/// Fails the build at the first mismatch of the sites. `blamers` underline fields, and what none of
/// them takes is shown at the routine's name or, if it is about the reply, at `reply`.
pub fn verdict(
    sites: &[Site],
    blamers: &[TokenStream],
    reply: Option<(Span, Span)>,
) -> TokenStream {
    let constants = sites.iter().map(Site::constant);
    let underlines = sites.iter().flat_map(|site| {
        let (purpose, routine) = (site.purpose(), (site.span, site.span));
        [(routine, false), (reply.unwrap_or(routine), true)].map(|(extent, is_reply)| {
            call_underlining(
                "__blame_site",
                extent,
                quote!(mismatch, #purpose, #is_reply),
            )
        })
    });
    quote! {
        struct __Verdict;

        impl __a::Verdict for __Verdict {
            const MISMATCH: __a::Option<&'static __a::Mismatch> =
                __a::Mismatch::first(&[#(&#constants.mismatch),*]);
        }

        const _: () = {
            #(let () = <#blamers as __a::Blame<__Verdict>>::CHECK;)*
            let mismatch = <__Verdict as __a::Verdict>::MISMATCH;
            #(#underlines)*
        };
    }
}

/// Refuses a name in `ignore` that no routine has, so that a stale one does not linger.
pub fn check_ignored(model: &Struct, dialects: &[Dialect], sites: &[Site]) -> Result<()> {
    for attr in model.attrs.iter().filter(|attr| attr.name == "ignore") {
        let applies = |dialect: &Dialect| attr.dialect.is_none_or(|own| own == *dialect);
        let dialects: Vec<_> = dialects.iter().copied().filter(applies).collect();
        let is_found = |name: &String| {
            let mut found = sites.iter().flat_map(|site| &site.ignored);
            dialects.is_empty()
                || found.any(|(dialect, own)| own == name && dialects.contains(dialect))
        };
        if let Some(name) = attr
            .texts()
            .iter()
            .find(|name| !is_found(&name.value().to_lowercase()))
        {
            let message =
                "no column or output parameter that is read has this name; correct it or remove it";
            return Err(Error::new(name.span(), message));
        }
    }
    Ok(())
}
