//! A struct with its fields read, and its key found.

use proc_macro2::{TokenStream, TokenTree};
use syn::{Attribute, Data, DeriveInput, Error, Fields, GenericParam, Result};

use super::attr::{Attrs, Target};
use super::by_dialect::try_by_dialect;
use super::casing::Casing;
use super::field::{Field, is_named};
use super::role::Role;

pub struct Struct<'a> {
    pub input: &'a DeriveInput,
    pub attrs: Attrs,
    pub fields: Vec<Field<'a>>,
}

impl<'a> Struct<'a> {
    pub fn parse(input: &'a DeriveInput, target: Target) -> Result<Self> {
        let fields = match &input.data {
            Data::Struct(data) if !matches!(data.fields, Fields::Unnamed(_)) => &data.fields,
            _ => {
                let message = match input.data {
                    Data::Enum(_) => {
                        "this derive needs a struct with named fields; derive `Model` for the enum, \
                         and put it in a field with `#[argentsea(flatten)]`"
                    }
                    _ => {
                        "this derive needs a struct with named fields; for a newtype, derive `SqlValue`"
                    }
                };
                return Err(Error::new(input.ident.span(), message));
            }
        };
        refuse_generics(input)?;
        let is_call_too = target == Target::Model && input.attrs.iter().any(names_routine);
        let vocabulary = if is_call_too { Target::Call } else { target };
        let attrs = Attrs::parse(&input.attrs, vocabulary)?;
        let casings = try_by_dialect(|dialect| Casing::of_fields(&attrs, dialect))?;
        let fields = fields
            .iter()
            .filter_map(|field| Some(Field::parse(field.ident.as_ref()?, field, casings)))
            .collect::<Result<_>>()?;
        let mut parsed = Self {
            input,
            attrs,
            fields,
        };
        if target == Target::State {
            parsed.find_own_key()?;
        }
        // A call has no use for a child's key, but its struct may be a model too.
        if target != Target::State {
            for field in &mut parsed.fields {
                let is_bare = matches!(field.role, Role::Value) && field.has("key");
                field.child_key = is_bare || field.has("primary");
            }
        }
        parsed.refuse_stray_key_attributes()?;
        if target != Target::Call {
            parsed.refuse_static_borrows()?;
        }
        Ok(parsed)
    }

    /// The fields that SQL sees.
    pub fn mapped(&self) -> impl Iterator<Item = &Field<'a>> {
        let fields = self.fields.iter();
        fields.filter(|field| !matches!(field.role, Role::Skipped))
    }

    pub fn own_key(&self) -> impl Iterator<Item = &Field<'a>> {
        self.fields.iter().filter(|field| field.own_key)
    }

    /// Marks the state's key: the fields with a bare `key` or, if there are none, a `ShardKey`.
    fn find_own_key(&mut self) -> Result<()> {
        let is_bare = |field: &Field| matches!(field.role, Role::Value) && field.has("key");
        let local = (self.fields.iter()).position(|field| field.is_local() || field.has("primary"));
        match (
            self.fields.iter().filter(|field| is_bare(field)).count(),
            local,
        ) {
            (0, _) => {
                let index = self.own_shard_key()?;
                self.fields[index].own_key = true;
            }
            (_, Some(index)) => {
                let message = "a state's key is either one `ShardKey` or bare `key` fields, not \
                    both; if this refers to a tenant's record, name its shard with `shard = \"...\"`";
                return Err(Error::new(self.fields[index].ident.span(), message));
            }
            (1..=8, None) => self
                .fields
                .iter_mut()
                .for_each(|field| field.own_key = is_bare(field)),
            _ => {
                return Err(Error::new(
                    self.input.ident.span(),
                    "a key has at most 8 fields",
                ));
            }
        }
        Ok(())
    }

    /// The `ShardKey` that is `primary`, or else the only one that could be the key. An optional
    /// one cannot be the key. If the first has no shard column, those that have one refer to other
    /// records.
    fn own_shard_key(&self) -> Result<usize> {
        let fields = || self.fields.iter().enumerate();
        let primary = Vec::from_iter(fields().filter(|(_, field)| field.has("primary")));
        match primary[..] {
            [] => {}
            [(index, _)] => return Ok(index),
            [(_, first), (_, second), ..] => {
                let message = format!("`{}` is already `primary`; remove one", first.rust_name);
                return Err(Error::new(second.ident.span(), message));
            }
        }
        let mut eligible = Vec::from_iter(fields().filter(|(_, field)| {
            matches!(field.role, Role::ShardKey { .. }) && !is_named(field.ty, "Option")
        }));
        if eligible.first().is_some_and(|(_, first)| first.is_local()) {
            eligible.retain(|(_, field)| field.is_local());
        }
        match eligible[..] {
            [(index, _)] => Ok(index),
            [] => {
                let message = "a state needs a key; mark its `ShardKey` with \
                    `#[argentsea(key = \"column\")]` or, in a single database, its fields with `#[argentsea(key)]`";
                Err(Error::new(self.input.ident.span(), message))
            }
            [(_, first), (_, second), ..] => {
                let local = eligible.iter().find(|(_, field)| field.is_local());
                let message = format!(
                    "`{}` and `{}` could each be the state's key; add `primary` to the attribute of the one that is\n\
                     help: if records are already stored, keep the key that they have, which in release 0.1 was `{}`",
                    first.rust_name,
                    second.rust_name,
                    local.map_or(first, |(_, field)| field).rust_name
                );
                Err(Error::new(second.ident.span(), message))
            }
        }
    }

    /// Refuses fields that borrow for `'static`. rustc would report them at the derive, and in
    /// terms of generated code.
    fn refuse_static_borrows(&self) -> Result<()> {
        let borrows = |field: &&Field| {
            let mut ty = field.written_type.as_str();
            while let Some((outer, inner)) = ty.split_once('<') {
                match outer.rsplit("::").next() {
                    Some("Option" | "Vec") => ty = inner,
                    Some("Cow") => return inner.starts_with("'static,"),
                    _ => break,
                }
            }
            ty.starts_with("&'static ")
        };
        let message = "a row does not live for `'static`; use an owned type such as `String` or, \
                       in a model that `for_each` reads, a lifetime of the struct's own";
        match self.mapped().find(borrows) {
            Some(field) => Err(Error::new_spanned(field.ty, message)),
            None => Ok(()),
        }
    }

    fn refuse_stray_key_attributes(&self) -> Result<()> {
        for field in &self.fields {
            let is_key = field.own_key || field.child_key;
            let stray = |name| field.attrs.any(name).filter(|_| !is_key);
            if let (Some(attr), Role::Value) = (stray("key"), &field.role) {
                return Err(attr.error(
                    "a bare `key` marks the key of a `GrainState` or of a child's `Model`; \
                     remove it, or name the columns of a `ShardKey` with `key = \"...\"`",
                ));
            }
            let ignore_case = field.attrs.any("ignore_case").filter(|_| !field.own_key);
            if let Some(attr) = ignore_case.or(stray("primary")) {
                let name = attr.name;
                return Err(attr.error(format!("`{name}` belongs on the key of a `GrainState`")));
            }
            let lossy = field.attrs.any("skip").or(field.attrs.any("truncate"));
            if let Some(attr) = lossy.filter(|_| is_key) {
                return Err(attr.error(format!("a key is stored whole; remove `{}`", attr.name)));
            }
        }
        Ok(())
    }
}

pub fn refuse_generics(input: &DeriveInput) -> Result<()> {
    let mut params = input.generics.params.iter();
    let Some(param) = params.find(|param| !matches!(param, GenericParam::Lifetime(_))) else {
        return Ok(());
    };
    let noun = match input.data {
        Data::Enum(_) => "enum",
        _ => "struct",
    };
    let message = format!(
        "each field is checked against one SQL type, so the {noun} cannot be generic; use a concrete type"
    );
    Err(Error::new_spanned(param, message))
}

/// Whether the attribute is a call's. A derive is not told which others the struct has.
fn names_routine(attribute: &Attribute) -> bool {
    fn has_it(tokens: TokenStream) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(word) => word == "routine" || word == "statement",
            TokenTree::Group(group) => has_it(group.stream()),
            _ => false,
        })
    }
    let list = attribute.meta.require_list();
    attribute.path().is_ident("argentsea") && list.is_ok_and(|list| has_it(list.tokens.clone()))
}
