//! One use of a routine by a struct: its lookup, and the signatures that it finds.

use std::collections::BTreeSet;

use argentsea_catalog::{Dialect, Scope};
use proc_macro2::{Span, TokenStream};
use syn::{Error, Result};

use crate::ast::{Role, Struct};
use crate::attr::Attr;
use crate::catalog::{Index, Wanted};
use crate::packed;
use crate::signature::{self, Request};
use crate::slots::Templates;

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
    signatures: Vec<String>,
    /// The routine's name in the attribute.
    pub span: Span,
    /// The names in `ignore` that were found.
    ignored: BTreeSet<(Dialect, String)>,
    /// Names in a generated routine that differ from their fields', each with the field's.
    pub aliases: Vec<(String, String)>,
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
        }
    }

    /// Adds the routine that `attr` names in one dialect.
    pub fn look_up(
        &mut self,
        model: &Struct,
        index: &Index,
        dialect: Dialect,
        attr: &Attr,
        templates: &mut Templates,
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
            match signature::emit(routine, &request, &mut self.ignored, templates) {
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

    /// An expression for the signatures of the routine's overloads in every dialect.
    pub fn overloads(&self) -> Result<TokenStream> {
        packed::tokens(&format!("&[{}]", self.signatures.join(",")))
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
