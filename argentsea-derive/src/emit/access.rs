//! The bodies of the functions that bind a struct, and read it from a row.

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;
use syn::Member;

use super::mapped::MappedField;
use crate::input::{Field, Role, Struct};

/// The most fields that the runtime's `Plain` takes in one call.
const RUN: usize = 16;

/// Splits `fields` into runs of those that are `plain`, and single others.
fn runs<'m, 'a>(
    fields: &'m [MappedField<'a>],
    plain: fn(&Field) -> bool,
) -> impl Iterator<Item = &'m [MappedField<'a>]> {
    let runs = fields.chunk_by(move |left, right| plain(left.field) && plain(right.field));
    runs.flat_map(|run| run.chunks(RUN))
}

/// How an expression or a pattern names the field, which in a tuple variant is by its position.
pub fn member(field: &Field) -> Member {
    match field.rust_name.parse::<usize>() {
        Ok(position) => position.into(),
        Err(_) => field.ident.clone().into(),
    }
}

fn is_bound_plainly(field: &Field) -> bool {
    matches!(field.role, Role::Value) && !is_read_back(field)
}

/// Whether a JSON value is checked to read back before it is written. This goes by the spelling of
/// the type, which is all that a derive sees, and leaves out types that borrow.
fn is_read_back(field: &Field) -> bool {
    let ty = &field.written_type;
    matches!(field.role, Role::Value) && ty.contains("Json") && !ty.contains(['&', '\''])
}

fn is_refilled_plainly(field: &Field) -> bool {
    matches!(field.role, Role::Value) && !field.has("skip")
}

fn is_read_plainly(field: &Field) -> bool {
    is_refilled_plainly(field) && !field.own_key
}

/// Binds `self` to `binder`.
pub fn bind(fields: &[MappedField]) -> TokenStream {
    let bind = |run: &[MappedField]| match run {
        [only] if !is_bound_plainly(only.field) => bind_one(only, only.place()),
        _ => {
            let places = run.iter().map(MappedField::place);
            quote!(__PLAIN.bind(binder, (#(&#places,)*));)
        }
    };
    runs(fields, is_bound_plainly).map(bind).collect()
}

/// Binds `value`, which has the field's type, to `binder`.
pub fn bind_one(mapped: &MappedField, value: TokenStream) -> TokenStream {
    if let Role::Value = mapped.field.role {
        let read_back = is_read_back(mapped.field).then(|| {
            quote!(binder.read_back(|| { use __a::WriteOnly as _; __a::ReadBack(&#value).check() });)
        });
        return quote!(#read_back __PLAIN.bind(binder, (&#value,)););
    }
    let (via, key_use) = (mapped.via(), mapped.key_use());
    quote!(#via::bind(binder, &#value #key_use);)
}

/// `outcome?` as a `match`, which rustc checks faster than the traits behind `?`.
fn or_return(outcome: &TokenStream) -> TokenStream {
    quote!(match #outcome { __a::Ok(__ok) => __ok, __a::Err(__err) => return __a::Err(__err) })
}

/// The body of `hydrate`, for the struct or variant `path`.
pub fn read(model: &Struct, fields: &[MappedField], path: &TokenStream) -> TokenStream {
    let local = |index| Ident::new(&format!("__{index}"), Span::call_site());
    let locals = Vec::from_iter((0..fields.len()).map(local));
    let mut next = 0;
    let read = |run: &[MappedField]| {
        let locals = &locals[next..][..run.len()];
        next += run.len();
        let (pattern, outcome) = match run {
            [only] if !is_read_plainly(only.field) => (quote!(#(#locals)*), read_one(only)),
            _ => (quote!((#(#locals,)*)), quote!(__PLAIN.read(reader))),
        };
        let value = or_return(&outcome);
        quote!(let #pattern = #value;)
    };
    let reads: TokenStream = runs(fields, is_read_plainly).map(read).collect();
    let members = fields.iter().map(|mapped| member(mapped.field));
    let skipped = (model.fields.iter()).filter(|field| matches!(field.role, Role::Skipped));
    let defaults = skipped.map(|field| {
        let (member, ty) = (member(field), field.ty);
        quote!(#member: <#ty as __Default>::default(),)
    });
    quote!(#reads __a::Ok(#path { #(#members: #locals,)* #(#defaults)* }))
}

fn read_one(mapped: &MappedField) -> TokenStream {
    let (field, via, key_use) = (mapped.field, mapped.via(), mapped.key_use());
    let ty = field.ty;
    match field.role {
        Role::Value if field.own_key => quote!(#via::read_key(reader)),
        Role::Value => {
            quote!(if reader.skips() { __a::Ok(<#ty as __Default>::default()) } else { #via::read(reader) })
        }
        _ => quote!(#via::read(reader #key_use)),
    }
}

/// The body of `rehydrate`.
pub fn refill(fields: &[MappedField]) -> TokenStream {
    let refill = |run: &[MappedField]| match run {
        [only] if !is_refilled_plainly(only.field) => {
            let (place, via, key_use) = (only.place(), only.via(), only.key_use());
            let refill = quote!(#via::refill(reader, &mut #place #key_use));
            match only.field.has("skip") {
                true => quote!(if reader.skips() { __a::Ok(()) } else { #refill }),
                false => refill,
            }
        }
        _ => {
            let places = run.iter().map(MappedField::place);
            quote!(__PLAIN.refill(reader, (#(&mut #places,)*)))
        }
    };
    match &Vec::from_iter(runs(fields, is_refilled_plainly).map(refill))[..] {
        [others @ .., last] => {
            let others = others.iter().map(or_return);
            quote!(#(#others;)* #last)
        }
        [] => quote!(__a::Ok(())),
    }
}
