//! What every struct gets: its shape, its binder and its underlining, and for a model its hydrator.

use argentsea_catalog::name_hash;
use proc_macro2::{Delimiter, Group, Literal, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::ext::IdentExt;
use syn::{DeriveInput, Ident, Lifetime, Result, parse_quote};

use crate::ast::{Field, Role, Struct};
use crate::attr::Target;

/// Whether fields are only sent, which allows more types than are read.
#[derive(Clone, Copy, PartialEq)]
pub enum Usage {
    Sent,
    Stored,
}

pub fn expand(input: &DeriveInput) -> Result<TokenStream> {
    Ok(scoped(model(&Struct::parse(input, Target::Model)?)))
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
    label: String,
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
            label: format!("{}: {}", field.ident.unraw(), as_written(&ty.to_string())),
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

pub fn shape(model: &Struct, fields: &[Mapped]) -> TokenStream {
    let name = model.input.ident.unraw().to_string();
    let infos = fields.iter().flat_map(|mapped| {
        let columns = 0..mapped.field.names.len();
        columns.map(move |column| field_info(mapped, column))
    });
    quote!(&__a::Shape::new(::core::module_path!(), #name, &[#(#infos),*]))
}

fn field_info(mapped: &Mapped, column: usize) -> TokenStream {
    let Mapped {
        field, via, label, ..
    } = mapped;
    let is_shard = column == 0 && matches!(field.role, Role::ShardKey { shard_column: true });
    let role = match &field.role {
        Role::ShardKey { .. } if is_shard => quote!(#via::PARTS.shard()),
        Role::ShardKey { shard_column } => {
            let shards = usize::from(*shard_column);
            let (part, parts) = (column - shards, field.names.len() - shards);
            quote!(#via::PARTS.part(#part, #parts))
        }
        Role::Children { prefixes } => {
            let hashes = prefixes.iter().map(|prefix| name_hash(prefix));
            quote!(__a::Role::Children { row: #via::ROW, prefixes: [#(__a::Name(#prefixes, #hashes)),*] })
        }
        _ => quote!(#via::ROLE),
    };
    let [postgres, sqlserver] = &field.names[column];
    let (postgres_hash, sqlserver_hash) = (name_hash(postgres), name_hash(sqlserver));
    let mut info =
        quote!(__field(#label, #postgres, #postgres_hash, #sqlserver, #sqlserver_hash, #role));
    match (field.own_key, &field.role) {
        (true, _) if is_shard => info.extend(quote!(.key(__a::KeyRole::OwnShard))),
        (true, _) => info.extend(quote!(.key(__a::KeyRole::Own))),
        (
            false,
            Role::ShardKey {
                shard_column: false,
            },
        ) => {
            info.extend(quote!(.key(__a::KeyRole::Local)));
        }
        _ => {}
    }
    if let Some([postgres, sqlserver]) = field.refinements.as_ref().filter(|_| !is_shard) {
        info.extend(quote!(.refined(&[#postgres, #sqlserver])));
    }
    info.extend(field.notes.tokens(column));
    info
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
pub fn model(model: &Struct) -> TokenStream {
    let name = &model.input.ident;
    let generics = &model.input.generics;
    let (impl_generics, type_generics, where_clause) = generics.split_for_impl();
    let fields = mapped(model, Usage::Stored);
    let shape = shape(model, &fields);
    let binder = binder(&fields);
    let blame = blame(model, &fields, quote!(::argentsea::Model));

    let row: Lifetime = parse_quote!('__row);
    let borrowed = with_lifetime(model.input, &row);
    let lifetimes = generics.lifetimes().map(|param| &param.lifetime);
    let params = generics.lifetimes();
    let (reads, refills): (Vec<_>, Vec<_>) = fields.iter().map(hydrator).unzip();
    let skipped = model
        .fields
        .iter()
        .filter(|field| matches!(field.role, Role::Skipped));
    let defaults = skipped.map(default_field);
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
                __a::Ok(Self { #(#reads)* #(#defaults)* })
            }

            fn rehydrate(&mut self, reader: &mut __a::Reader<#row, '_>) -> __a::Decoded<()> {
                #(#refills)*
                __a::Ok(())
            }
        }

        #[automatically_derived]
        impl #impl_generics __a::Single for #name #type_generics #where_clause {}

        #owned
        #blame
    }
}

pub fn default_field(field: &Field) -> TokenStream {
    let (ident, ty) = (field.ident, field.ty);
    quote!(#ident: <#ty as __Default>::default(),)
}

/// A field's initializer, and the statement that refills it.
fn hydrator(
    Mapped {
        field,
        via,
        key_use,
        ..
    }: &Mapped,
) -> (TokenStream, TokenStream) {
    let (ident, ty) = (field.ident, field.ty);
    let read = match field.role {
        Role::Value if field.own_key => quote!(#via::read_key(reader)?),
        _ => quote!(#via::read(reader #key_use)?),
    };
    let refill = quote!(#via::refill(reader, &mut self.#ident #key_use)?;);
    if field.has("skip") {
        let read = quote!(if reader.skips() { <#ty as __Default>::default() } else { #read });
        return (
            quote!(#ident: #read,),
            quote!(if !reader.skips() { #refill }),
        );
    }
    (quote!(#ident: #read,), refill)
}
