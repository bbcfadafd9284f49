//! A field with its attributes read, checked against each other and turned into SQL names.

use argentsea_catalog::Dialect;
use quote::ToTokens;
use syn::ext::IdentExt;
use syn::{Ident, Result, Type};

use super::attr::{Attr, Attrs, Target};
use super::by_dialect::ByDialect;
use super::casing::Casing;
use super::column_options::ColumnOptions;
use super::extent::{Extent, extent};
use super::role::Role;
use super::type_override::TypeOverride;

pub struct Field<'a> {
    pub ident: &'a Ident,
    /// The identifier without any `r#`.
    pub rust_name: String,
    pub ty: &'a Type,
    pub written_type: String,
    pub type_extent: Extent,
    pub attrs: Attrs,
    pub role: Role,
    /// Its columns, or for `flatten` its prefix. A `ShardKey` has several, the shard's first.
    pub names: Vec<ByDialect<String>>,
    pub overrides: Option<ByDialect<TypeOverride>>,
    pub options: ColumnOptions,
    /// Whether it is in a state's own key.
    pub own_key: bool,
    /// Whether it is in the key that a model has as a child.
    pub child_key: bool,
}

impl<'a> Field<'a> {
    pub fn parse(
        ident: &'a Ident,
        field: &'a syn::Field,
        casings: ByDialect<Casing>,
    ) -> Result<Self> {
        let attrs = Attrs::parse(&field.attrs, Target::Field)?;
        let casing = |dialect: Dialect| casings[dialect as usize];
        let rust_name = ident.unraw().to_string();
        let name = Dialect::ALL.map(|dialect| match attrs.text("rename", dialect) {
            Some(name) => name.value(),
            None => casing(dialect).name(&rust_name),
        });
        let prefix = |dialect| {
            let attr = attrs.get("prefix", dialect)?;
            let text = attr.text()?.value();
            Some(if attr.dialect.is_some() {
                text
            } else {
                casing(dialect).prefix(&text)
            })
        };

        // A bare `key` is a `ShardKey` only if the type is spelled so. With column names it always
        // is, so an alias works.
        let names_columns = attrs.any("key").is_some_and(|key| key.text().is_some());
        let (role, names) = if Dialect::ALL.iter().all(|d| attrs.get("skip", *d).is_some()) {
            (Role::Skipped, Vec::new())
        } else if attrs.any("flatten").is_some() {
            let prefixes = Dialect::ALL.map(|dialect| prefix(dialect).unwrap_or_default());
            (Role::Flatten, vec![prefixes])
        } else if attrs.any("children").is_some() {
            let [postgres, sqlserver] = name.clone();
            let array_prefix = prefix(Dialect::Postgres)
                .unwrap_or_else(|| casing(Dialect::Postgres).before_another(&postgres));
            // On SQL Server the prefix is the name of the table-valued parameter.
            let prefixes = [array_prefix, sqlserver];
            (Role::Children { prefixes }, vec![name])
        } else if names_columns || (attrs.any("key").is_some() && is_named(&field.ty, "ShardKey")) {
            let mut names = spelled(&attrs, "shard", casings)?;
            let shard_column = !names.is_empty();
            match spelled(&attrs, "key", casings)? {
                parts if parts.is_empty() => names.push(name),
                parts => names.extend(parts),
            }
            (Role::ShardKey { shard_column }, names)
        } else {
            (Role::Value, vec![name])
        };

        let (noun, allowed) = role.vocabulary();
        let is_allowed = |attr: &&Attr| allowed.split(' ').any(|name| name == attr.name);
        if let Some(attr) = attrs.iter().find(|attr| !is_allowed(attr)) {
            let advice = match attr.name {
                "shard" | "primary" => "it needs `key = \"...\"` on a `ShardKey`",
                "key_len" => "it needs `children` on a map",
                "prefix" => "it needs `flatten` or `children`",
                "skip" => "only a plain field can be skipped in one dialect",
                _ => "remove one",
            };
            return Err(attr.error(format!("`{}` does not go with {noun}; {advice}", attr.name)));
        }
        let ty = field.ty.to_token_stream();
        Ok(Self {
            ident,
            rust_name,
            ty: &field.ty,
            written_type: as_written(&ty.to_string()),
            type_extent: extent(&ty),
            overrides: TypeOverride::parse(&attrs)?,
            options: ColumnOptions::parse(field, &attrs, &role, names.len(), casings)?,
            attrs,
            role,
            names,
            own_key: false,
            child_key: false,
        })
    }

    /// Whether it is a `ShardKey` with no shard column, whose shard is that of the database.
    pub fn is_local(&self) -> bool {
        matches!(self.role, Role::ShardKey { shard_column } if !shard_column)
    }

    pub fn has(&self, attribute: &str) -> bool {
        self.attrs.any(attribute).is_some()
    }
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

pub fn is_named(ty: &Type, name: &str) -> bool {
    match ty {
        Type::Group(group) => is_named(&group.elem, name),
        Type::Path(path) => path
            .path
            .segments
            .last()
            .is_some_and(|last| last.ident == name),
        _ => false,
    }
}

/// The columns that `key` or `shard` names. They convert like field names, unless wrapped in a dialect.
fn spelled(
    attrs: &Attrs,
    name: &str,
    casings: ByDialect<Casing>,
) -> Result<Vec<ByDialect<String>>> {
    let Some(any) = attrs.any(name) else {
        return Ok(Vec::new());
    };
    let [postgres, sqlserver] = Dialect::ALL.map(|dialect| {
        let attr = attrs.get(name, dialect).unwrap_or(any);
        let convert = |text: String| match attr.dialect {
            Some(own) if own == dialect => text,
            _ => casings[dialect as usize].name(&text),
        };
        attr.texts()
            .iter()
            .map(|text| convert(text.value()))
            .collect::<Vec<_>>()
    });
    if postgres.len() != sqlserver.len() {
        return Err(any.error(format!(
            "`{name}` must name as many columns in each dialect"
        )));
    }
    Ok(postgres
        .into_iter()
        .zip(sqlserver)
        .map(Into::into)
        .collect())
}
