//! `len`, `precision`, `scale`, `sql_type`, `truncate` and a one-dialect `skip`.

use std::str::FromStr;

use argentsea_catalog::{Base, Dialect, Size};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::{Error, LitStr, Result};

use crate::ast::{ByDialect, try_by_dialect};
use crate::attr::Attrs;

#[derive(Default, PartialEq)]
pub struct Refinement {
    sql_type: Option<TypeName>,
    size: Size,
    truncate: bool,
    pub skip: bool,
}

/// A SQL type as someone typed it.
#[derive(PartialEq)]
pub struct TypeName {
    /// Lower case, without its size or array suffix.
    pub name: String,
    pub base: Option<Base>,
    pub array: bool,
    size: Size,
}

impl TypeName {
    pub fn parse(text: &str, dialect: Dialect) -> Option<Self> {
        let text = text.trim().to_lowercase();
        let element = text.strip_suffix("[]");
        let text = element.unwrap_or(&text);
        // The size may stand inside the name: `timestamp(3) with time zone`.
        let (before, rest) = text.split_once('(').unwrap_or((text, ")"));
        let (arguments, after) = rest.split_once(')')?;
        let words: Vec<_> = before
            .split_whitespace()
            .chain(after.split_whitespace())
            .collect();
        let name = words.join(" ");
        let base = Base::named(dialect, &name);

        let arguments: Vec<_> = arguments.split(',').map(str::trim).collect();
        let size = match (base, arguments.as_slice()) {
            (None, _) | (_, [""] | ["max"]) | (Some(Base::Double), [_]) => Size::Any,
            (Some(Base::Numeric), [precision]) => Size::Digits(precision.parse().ok()?, 0),
            (Some(Base::Numeric), [precision, scale]) => {
                Size::Digits(precision.parse().ok()?, scale.parse().ok()?)
            }
            (Some(Base::Time | Base::Timestamp | Base::TimestampTz | Base::Interval), [digits]) => {
                Size::Fraction(digits.parse().ok()?)
            }
            (_, [len]) => Size::Len(len.parse().ok()?),
            _ => return None,
        };
        (!name.is_empty()).then_some(Self {
            name,
            base,
            array: element.is_some(),
            size,
        })
    }
}

impl Refinement {
    /// Gives nothing for a field without such attributes.
    pub fn parse(attrs: &Attrs) -> Result<Option<ByDialect<Self>>> {
        if attrs.iter().next().is_none() {
            return Ok(None);
        }
        let both = try_by_dialect(|dialect| Self::parse_in(attrs, dialect))?;
        Ok(both
            .iter()
            .any(|one| *one != Self::default())
            .then_some(both))
    }

    fn parse_in(attrs: &Attrs, dialect: Dialect) -> Result<Self> {
        let parse_type = |text: &LitStr| {
            TypeName::parse(&text.value(), dialect).ok_or_else(|| {
                let message = "expected a SQL type, such as \"jsonb\" or \"numeric(10, 2)\"";
                Error::new(text.span(), message)
            })
        };
        let sql_type = attrs
            .text("sql_type", dialect)
            .map(parse_type)
            .transpose()?;
        let size = match (
            number(attrs, "len", dialect)?,
            number(attrs, "precision", dialect)?,
            number(attrs, "scale", dialect)?,
        ) {
            (None, None, None) => Size::Any,
            (Some(len @ 1..), None, None) => Size::Len(len),
            (None, precision, scale) => Size::Digits(precision.unwrap_or(0), scale.unwrap_or(0)),
            (Some(_), ..) => {
                let message = "`len` must be above 0, and cannot go with `precision` or `scale`";
                return Err(size_error(attrs, dialect, message));
            }
        };
        let size = match (size, sql_type.as_ref().map_or(Size::Any, |ty| ty.size)) {
            (Size::Any, size) | (size, Size::Any) => size,
            _ => {
                let message = "`sql_type` already has a size; remove one of the two";
                return Err(size_error(attrs, dialect, message));
            }
        };
        Ok(Self {
            sql_type,
            size,
            truncate: attrs.get("truncate", dialect).is_some(),
            skip: attrs.get("skip", dialect).is_some(),
        })
    }
}

fn size_error(attrs: &Attrs, dialect: Dialect, message: &str) -> Error {
    let names = ["len", "precision", "scale"];
    match names.iter().find_map(|name| attrs.get(name, dialect)) {
        Some(attr) => attr.error(message),
        None => Error::new(proc_macro2::Span::call_site(), message),
    }
}

fn number<N: FromStr>(attrs: &Attrs, name: &str, dialect: Dialect) -> Result<Option<N>> {
    let Some(literal) = attrs.get(name, dialect).and_then(|attr| attr.number()) else {
        return Ok(None);
    };
    let number = literal.base10_digits().parse();
    let too_large = |_| Error::new(literal.span(), format!("no SQL type has such a `{name}`"));
    number.map(Some).map_err(too_large)
}

fn base_tokens(base: Base) -> TokenStream {
    let variant = format_ident!("{}", format!("{base:?}"));
    quote!(__a::Base::#variant)
}

fn size_tokens(size: Size) -> TokenStream {
    match size {
        Size::Any => quote!(__a::Size::Any),
        Size::Len(len) => quote!(__a::Size::Len(#len)),
        Size::Digits(precision, scale) => quote!(__a::Size::Digits(#precision, #scale)),
        Size::Fraction(digits) => quote!(__a::Size::Fraction(#digits)),
    }
}

impl ToTokens for Refinement {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let mut fields = Vec::new();
        if let Some(TypeName { name, base, .. }) = &self.sql_type {
            fields.push(quote!(sql_type: #name));
            fields.extend(
                base.map(base_tokens)
                    .map(|base| quote!(base: __a::Some(#base))),
            );
        }
        if self.size != Size::Any {
            let size = size_tokens(self.size);
            fields.push(quote!(size: #size));
        }
        fields.extend(self.truncate.then(|| quote!(truncate: true)));
        fields.extend(self.skip.then(|| quote!(skip: true)));
        tokens.extend(quote!(__a::Refinement { #(#fields,)* ..__a::Refinement::NONE }));
    }
}
