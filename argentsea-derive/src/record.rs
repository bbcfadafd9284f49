//! What every struct gets: its binder and its underlining, and for a model its impls.

use proc_macro2::{Delimiter, Group, Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::{DeriveInput, Ident, Lifetime, Result, parse_quote};

use crate::ast::{Field, Role, Struct};
use crate::attr::Target;
use crate::{hydrator, shape};

/// Whether fields are only sent, which allows more types than are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Sent,
    Stored,
}

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    let parsed = Struct::parse(input, Target::Model)?;
    Ok(scoped(model(&parsed, &mapped(&parsed, Usage::Stored))))
}

/// Wraps generated items with the short names that they use. Large crates build faster for them.
pub fn scoped(items: TokenStream) -> TokenStream {
    quote! {
        #[allow(long_running_const_eval, non_upper_case_globals, unused_imports, unused_variables)]
        const _: () = {
            use ::argentsea::__private as __a;
            use ::argentsea::__private::short::*;
            #items
        };
    }
}

/// The struct's type with every lifetime replaced.
pub fn with_lifetime(input: &DeriveInput, lifetime: &Lifetime) -> TokenStream {
    let name = &input.ident;
    let lifetimes = input.generics.lifetimes().map(|_| lifetime);
    quote!(#name<#(#lifetimes),*>)
}

/// Calls `function` so that a panic in it underlines everything from `first` to `last`.
pub fn call_underlining(
    function: &str,
    (first, last): (Span, Span),
    arguments: TokenStream,
) -> TokenStream {
    let function = Ident::new(function, first);
    let mut arguments = Group::new(Delimiter::Parenthesis, arguments);
    arguments.set_span(last);
    quote!(#function #arguments;)
}

pub fn extent(tokens: &impl ToTokens) -> (Span, Span) {
    let mut spans = tokens
        .to_token_stream()
        .into_iter()
        .map(|token| token.span());
    let first = spans.next().unwrap_or_else(Span::call_site);
    (first, spans.last().unwrap_or(first))
}

/// A field with the tokens that several parts of the expansion share.
pub struct Mapped<'a> {
    pub field: &'a Field<'a>,
    /// `<Type as TraitOfItsRole>`.
    pub via: TokenStream,
    /// What a `ShardKey`'s functions take last.
    pub key_use: TokenStream,
    pub written_type: String,
    extent: (Span, Span),
}

pub fn mapped<'a>(model: &'a Struct<'a>, usage: Usage) -> Vec<Mapped<'a>> {
    let map = |field: &'a Field<'a>| {
        let role_trait = match (&field.role, usage) {
            (Role::ShardKey { .. }, _) => quote!(__a::KeyField),
            (Role::Flatten, _) => quote!(__a::Nested),
            (Role::Children { .. }, Usage::Sent) => quote!(__a::Children),
            (Role::Children { .. }, Usage::Stored) => quote!(__a::ChildrenField),
            (_, Usage::Sent) => quote!(__Param),
            (_, Usage::Stored) => quote!(__Field),
        };
        let own = field.own_key;
        let key_use = match field.role {
            Role::ShardKey { shard_column } => {
                quote!(, __a::KeyUse { shard_column: #shard_column, own: #own })
            }
            _ => TokenStream::new(),
        };
        let ty = field.ty.to_token_stream();
        Mapped {
            field,
            via: quote!(<#ty as #role_trait>),
            key_use,
            written_type: as_written(&ty.to_string()),
            extent: (field.ident.span(), extent(&ty).1),
        }
    };
    model.mapped().map(map).collect()
}

/// Undoes the spaces that tokens are printed with.
fn as_written(ty: &str) -> String {
    let is_word = |letter: char| letter.is_alphanumeric() || letter == '_';
    let mut written = String::new();
    for piece in ty.split_whitespace() {
        let after_lifetime = written.ends_with(is_word) && piece.starts_with(['[', '(']);
        let between_words = written.ends_with(is_word) && piece.starts_with(is_word);
        if between_words || after_lifetime || written.ends_with([',', ';']) {
            written.push(' ');
        }
        written.push_str(piece);
    }
    written
}

/// The body of a function that binds `self` to `binder`.
pub fn binder(fields: &[Mapped]) -> TokenStream {
    let bind = |Mapped {
                    field,
                    via,
                    key_use,
                    ..
                }: &Mapped| {
        let ident = field.ident;
        quote!(#via::bind(binder, &self.#ident #key_use);)
    };
    fields.iter().map(bind).collect()
}

/// Implements `Blame`, given the trait that has the struct's `SHAPE`.
pub fn blame(model: &Struct, fields: &[Mapped], shape_trait: TokenStream) -> TokenStream {
    let name = &model.input.ident;
    let mut generics = model.input.generics.clone();
    generics.params.push(parse_quote!(__V: __a::Verdict));
    let (impl_generics, _, _) = generics.split_for_impl();
    let (_, type_generics, where_clause) = model.input.generics.split_for_impl();

    let columns = fields
        .iter()
        .flat_map(|mapped| mapped.field.names.iter().map(move |_| mapped));
    let own = columns.enumerate().map(|(index, mapped)| {
        let index = Literal::usize_unsuffixed(index);
        call_underlining("__blame", mapped.extent, quote!(fault, #index))
    });
    let nested = fields
        .iter()
        .filter(|mapped| matches!(mapped.field.role, Role::Flatten | Role::Children { .. }))
        .map(blamer);
    quote! {
        #[automatically_derived]
        impl #impl_generics __a::Blame<__V> for #name #type_generics #where_clause {
            const CHECK: () = {
                #(let () = <#nested as __a::Blame<__V>>::CHECK;)*
                if let __a::Some(fault) = __a::Mismatch::within(__V::MISMATCH, <Self as #shape_trait>::SHAPE) {
                    #(#own)*
                }
            };
        }
    }
}

/// Spans the field's type, so that rustc takes an error here for the one it has already shown there.
fn blamer(mapped: &Mapped) -> TokenStream {
    let (first, last) = extent(mapped.field.ty);
    let mut tokens = quote_spanned!(first=> <);
    tokens.extend(mapped.via.clone().into_iter().skip(1));
    tokens.extend(quote!(::Blamer < __V));
    tokens.extend(quote_spanned!(last=> >));
    tokens
}

/// The impls that make a struct a `Model`.
pub fn model(model: &Struct, fields: &[Mapped]) -> TokenStream {
    let name = &model.input.ident;
    let generics = &model.input.generics;
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let shape = shape::emit(model, fields);
    let binder = binder(fields);
    let blame = blame(model, fields, quote!(::argentsea::Model));

    let row: Lifetime = parse_quote!('__row);
    let borrowed = with_lifetime(model.input, &row);
    let lifetimes = generics.lifetimes().map(|param| &param.lifetime);
    let params = generics.lifetimes();
    let (read, refill) = (hydrator::read(model, fields), hydrator::refill(fields));
    let owned = (generics.params.is_empty()).then(|| quote!(impl __a::Owned for #name {}));
    quote! {
        #[automatically_derived]
        impl #impl_generics ::argentsea::Model for #name #type_generics #where_clause {
            const SHAPE: &'static __a::Shape = #shape;
        }

        #[automatically_derived]
        impl #impl_generics __a::Record for #name #type_generics #where_clause {
            const LAYOUT: __a::Layout = __a::Layout::Model(<Self as ::argentsea::Model>::SHAPE);
            type Borrowed<#row> = #borrowed;
            type Blamer<__V: __a::Verdict> = Self;

            fn bind_row<'__v>(&'__v self, binder: &mut __a::Binder<'__v, '_>) {
                #binder
            }
        }

        #[automatically_derived]
        impl<#row: #(#lifetimes)+*, #(#params),*> __a::Hydrate<#row> for #name #type_generics #where_clause {
            fn hydrate(reader: &mut __a::Reader<#row, '_>) -> __a::Decoded<Self> {
                #read
            }

            fn rehydrate(&mut self, reader: &mut __a::Reader<#row, '_>) -> __a::Decoded<()> {
                #refill
            }
        }

        #[automatically_derived]
        impl #impl_generics __a::Single for #name #type_generics #where_clause {}

        #owned
        #blame
    }
}
