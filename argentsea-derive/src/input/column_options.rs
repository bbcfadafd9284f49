//! What a field declares about its column in a generated table: its doc comment, `default`,
//! `fill` and `was`.

use argentsea_catalog::Dialect;
use syn::{Attribute, Expr, ExprLit, Lit, Result, Type};

use super::attr::{Attr, Attrs};
use super::by_dialect::ByDialect;
use super::casing::Casing;
use super::role::Role;

pub struct ColumnOptions {
    pub doc: String,
    pub default: ByDialect<Option<String>>,
    pub fill: Option<String>,
    /// A former name for each of the field's names, or none.
    pub was: ByDialect<Vec<String>>,
    /// The length of a map's keys, or 0.
    pub key_len: u32,
    pub references: ByDialect<Option<Type>>,
}

impl ColumnOptions {
    pub fn parse(
        field: &syn::Field,
        attrs: &Attrs,
        role: &Role,
        columns: usize,
        casings: ByDialect<Casing>,
    ) -> Result<Self> {
        if let Some(attr) = attrs
            .iter()
            .find(|attr| attr.name == "was" && attr.texts().len() != columns)
        {
            return Err(attr.error(match role {
                Role::ShardKey { .. } => {
                    "`was` must name each of the key's columns in order, any shard's first"
                }
                _ => "write this as `was = \"...\"`",
            }));
        }
        let was = Dialect::ALL.map(|dialect| {
            let (attr, casing) = (attrs.get("was", dialect), casings[dialect as usize]);
            // A renamed column is spelled the same in both dialects, and so was its former name.
            let is_literal = attr.is_some_and(|attr| attr.dialect.is_some())
                || attrs.get("rename", dialect).is_some();
            let texts = attr.into_iter().flat_map(|attr| attr.texts());
            let convert = |text: String| match role {
                _ if is_literal => text,
                Role::Flatten => casing.prefix(&text),
                _ => casing.name(&text),
            };
            texts.map(|text| convert(text.value())).collect()
        });
        if let (Some(attr), Role::ShardKey { shard_column: true }) = (attrs.any("references"), role)
        {
            return Err(attr.error(
                "a key with a `shard` can name a record in another database, where no constraint can reach; \
                 remove `references`, or `shard` if the record is always the same tenant's",
            ));
        }
        let key_len = attrs.any("key_len").and_then(Attr::number);
        Ok(Self {
            references: Dialect::ALL
                .map(|d| attrs.get("references", d).and_then(Attr::ty).cloned()),
            key_len: key_len.map_or(Ok(0), |len| len.base10_parse())?,
            doc: match role {
                Role::Flatten => String::new(),
                _ => doc(&field.attrs),
            },
            default: Dialect::ALL.map(|d| attrs.text("default", d).map(|text| text.value())),
            fill: attrs
                .any("fill")
                .and_then(Attr::text)
                .map(|text| text.value()),
            was,
        })
    }

    /// Whether the field has no `default`, `fill`, `was`, `key_len` or `references`. Doc comments do not count, since the
    /// expansion lists them separately.
    pub fn is_empty(&self) -> bool {
        self.default == [None, None]
            && self.was.iter().all(Vec::is_empty)
            && self.key_len == 0
            && self.fill.is_none()
            && self.references.iter().all(Option::is_none)
    }
}

/// The first paragraph of a doc comment, on one line, so that rewrapping it changes nothing.
pub fn doc(attributes: &[Attribute]) -> String {
    let text = |attribute: &Attribute| match &attribute.meta.require_name_value().ok()?.value {
        Expr::Lit(ExprLit {
            lit: Lit::Str(text),
            ..
        }) if attribute.path().is_ident("doc") => Some(text.value() + "\n"),
        _ => None,
    };
    let whole: String = attributes.iter().filter_map(text).collect();
    let lines = whole.trim().lines();
    let paragraph = lines.take_while(|line| !line.trim().is_empty());
    Vec::from_iter(paragraph.flat_map(str::split_whitespace)).join(" ")
}
