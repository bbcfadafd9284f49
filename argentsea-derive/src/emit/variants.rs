//! `#[derive(Model)]` on an enum: a tag, then the fields of every variant, NULL in all but one.

use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};
use syn::ext::IdentExt;
use syn::{Data, DeriveInput, Result};

use super::mapped::{MappedField, Usage, mapped};
use super::{access, field_types, model, shape, sql_value};
use crate::input::{SqlValue, Variant, Variants};

/// A variant, with where its values stand among those of the others.
struct Arm<'a> {
    variant: &'a Variant<'a>,
    fields: Vec<MappedField<'a>>,
    /// How many variants with data precede it.
    before: Literal,
    /// The first variant with data that follows it.
    after: Literal,
}

pub fn expand(parsed: &Variants, tag_input: &DeriveInput) -> Result<TokenStream> {
    let (input, mut with_data) = (parsed.input, 0);
    let arms = Vec::from_iter(parsed.variants.iter().map(|variant| {
        let before = Literal::usize_unsuffixed(with_data);
        with_data += usize::from(variant.has_data());
        Arm {
            variant,
            fields: mapped(&variant.fields, Usage::InVariant),
            before,
            after: Literal::usize_unsuffixed(with_data),
        }
    }));
    let mut row = mapped(&parsed.row, Usage::Stored);
    let own_shape = model::shape_of(input, &quote!(::argentsea::Model));
    let mut checks = model::own_checks(&row, &own_shape);
    let data_arms = arms.iter().filter(|arm| arm.variant.has_data());
    for (arm, listed) in data_arms.zip(row.iter_mut().skip(1)) {
        let name = format!("{}::{}", input.ident.unraw(), arm.variant.ident.unraw());
        let shape = shape::named(&name, &arm.variant.fields, &arm.fields)?;
        listed.template =
            Some(quote!(__a::FieldInfo::of(__a::Role::Flatten { shape: #shape, optional: true })));
        let index = &arm.before;
        checks.extend(model::checks(
            &arm.fields,
            &quote!(#own_shape.variant(#index)),
        ));
    }
    let tags = parsed.variants.iter().filter(|variant| !variant.keeps_tag);
    let tags = (tags.enumerate()).filter_map(|(index, it)| it.has_data().then_some(index));
    let shape = shape::emit(&parsed.row, &row)?;

    let (binds, reads) = (
        arms.iter().map(|arm| bind(arm, parsed)),
        arms.iter().map(read),
    );
    let refills = arms.iter().filter(|arm| arm.variant.has_data()).map(refill);
    let read_tag = quote!(<__Tag as __Field>::read(reader)?);
    let bodies = model::Bodies {
        shape: quote!(&__a::Shape::of_enum(#shape, &[#(#tags),*])),
        bind: quote!(match self { #(#binds)* }),
        read: quote!(Self::__read_variant(#read_tag, reader)),
        refill: quote! {
            match (#read_tag, self) {
                #(#refills)*
                (tag, this) => *this = Self::__read_variant(tag, reader)?,
            }
            __a::Ok(())
        },
        checks,
    };
    let impls = model::impls_of(input, bodies, false);
    let name = &input.ident;
    let (impl_generics, type_generics, where_clause) = input.generics.split_for_impl();
    let lifetimes = input.generics.lifetimes().map(|param| &param.lifetime);
    let field_types = field_types::of_enum(parsed);
    let tag = tag_items(tag_input, &parsed.tag);
    Ok(model::scoped(quote! {
        #tag
        #impls
        #field_types

        const __SHAPE: &__a::Shape = #own_shape;

        impl #impl_generics #name #type_generics #where_clause {
            fn __read_variant<'__row: #(#lifetimes)+*>(
                tag: __Tag,
                reader: &mut __a::Reader<'__row, '_>,
            ) -> __a::Decoded<Self> {
                match tag { #(#reads)* }
            }
        }
    }))
}

/// The enum without its fields, as a `SqlValue`.
fn tag_items(input: &DeriveInput, tag: &SqlValue) -> TokenStream {
    let reprs = input.attrs.iter().filter(|it| it.path().is_ident("repr"));
    let mut variants = Vec::new();
    if let Data::Enum(data) = &input.data {
        variants.extend(data.variants.iter().map(|variant| {
            let (ident, types) = (&variant.ident, variant.fields.iter().map(|it| &it.ty));
            let kept = (!variant.fields.is_empty()).then(|| quote!((#(#types),*)));
            let number = (variant.discriminant.as_ref()).map(|(_, number)| quote!(= #number));
            quote!(#ident #kept #number)
        }));
    }
    let impls = sql_value::expand(input, tag);
    quote!(#(#reprs)* enum __Tag { #(#variants),* } #impls)
}

/// The variant's pattern, which binds each stored field to its local.
fn pattern(arm: &Arm) -> TokenStream {
    let (ident, fields) = (arm.variant.ident, arm.fields.iter());
    let members = fields.clone().map(|mapped| access::member(mapped.field));
    let locals = fields.map(MappedField::local);
    quote!(Self::#ident { #(#members: #locals,)* .. })
}

fn bind(arm: &Arm, parsed: &Variants) -> TokenStream {
    let (ident, before, after) = (arm.variant.ident, &arm.before, &arm.after);
    if arm.variant.keeps_tag {
        let tag = match parsed.tag {
            SqlValue::Numbered(..) => quote!(__a::Value::Int(i64::from(*kept))),
            _ => quote!(__a::Value::Text(::core::convert::AsRef::<str>::as_ref(
                kept
            ))),
        };
        return quote!(Self::#ident(kept) => binder.other_variant(__SHAPE, #tag),);
    }
    let (pattern, fields) = (pattern(arm), access::bind(&arm.fields));
    quote! {
        #pattern => {
            binder.value(::argentsea::SqlValue::to_value(const { &__Tag::#ident }));
            binder.variants_before(__SHAPE, #before);
            #fields
            binder.variants_from(__SHAPE, #after);
        }
    }
}

/// Runs `fields`, which gives a result, between the columns of the other variants.
fn among_others(arm: &Arm, ty: &TokenStream, fields: &TokenStream) -> TokenStream {
    let (before, after) = (&arm.before, &arm.after);
    quote! {
        reader.variants_before(__SHAPE, #before)?;
        let __own: __a::Decoded<#ty> = { #fields };
        let __own = __own?;
        reader.variants_from(__SHAPE, #after)?;
    }
}

fn read(arm: &Arm) -> TokenStream {
    let ident = arm.variant.ident;
    let (pattern, fields) = match arm.variant.keeps_tag {
        true => (quote!(#ident(kept)), quote!(__a::Ok(Self::#ident(kept)))),
        false => (
            ident.to_token_stream(),
            access::read(&arm.variant.fields, &arm.fields, &quote!(Self::#ident)),
        ),
    };
    let statements = among_others(arm, &quote!(Self), &fields);
    quote!(__Tag::#pattern => { #statements __a::Ok(__own) })
}

fn refill(arm: &Arm) -> TokenStream {
    let (ident, pattern) = (arm.variant.ident, pattern(arm));
    let statements = among_others(arm, &quote!(()), &access::refill(&arm.fields));
    quote!((__Tag::#ident, #pattern) => { #statements })
}
