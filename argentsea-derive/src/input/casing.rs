//! From Rust names to SQL names.

use argentsea_catalog::Dialect;
use heck::{
    ToKebabCase, ToLowerCamelCase, ToShoutyKebabCase, ToShoutySnakeCase, ToSnakeCase,
    ToUpperCamelCase,
};
use syn::{Error, LitStr, Result};

use super::attr::Attrs;

/// A value of `rename_all`.
#[derive(Clone, Copy)]
pub struct Casing {
    convert: fn(&str) -> String,
    /// What stands between words.
    separator: &'static str,
}

const fn casing(convert: fn(&str) -> String, separator: &'static str) -> Casing {
    Casing { convert, separator }
}

const PASCAL: Casing = casing(|name| name.to_upper_camel_case(), "");

const CASINGS: &[(&str, Casing)] = &[
    ("snake_case", casing(|name| name.to_snake_case(), "_")),
    ("PascalCase", PASCAL),
    ("camelCase", casing(|name| name.to_lower_camel_case(), "")),
    ("lowercase", casing(str::to_lowercase, "_")),
    ("UPPERCASE", casing(str::to_uppercase, "_")),
    (
        "SCREAMING_SNAKE_CASE",
        casing(|name| name.to_shouty_snake_case(), "_"),
    ),
    ("kebab-case", casing(|name| name.to_kebab_case(), "-")),
    (
        "SCREAMING-KEBAB-CASE",
        casing(|name| name.to_shouty_kebab_case(), "-"),
    ),
];

impl Casing {
    pub const UNCHANGED: Self = casing(str::to_owned, "_");

    pub fn parse(name: &LitStr) -> Result<Self> {
        let wanted = name.value();
        let found = CASINGS.iter().find(|(known, _)| *known == wanted);
        found.map(|(_, casing)| *casing).ok_or_else(|| {
            let known: Vec<_> = CASINGS.iter().map(|(known, _)| *known).collect();
            let message = format!("unknown casing; use one of \"{}\"", known.join("\", \""));
            Error::new(name.span(), message)
        })
    }

    /// The casing of a struct's fields in a dialect.
    pub fn of_fields(attrs: &Attrs, dialect: Dialect) -> Result<Self> {
        Self::from(attrs, "rename_all", dialect)
    }

    /// The casing that an attribute names, or else the dialect's own.
    pub fn from(attrs: &Attrs, attribute: &str, dialect: Dialect) -> Result<Self> {
        match (attrs.text(attribute, dialect), dialect) {
            (Some(name), _) => Self::parse(name),
            (None, Dialect::Postgres) => Ok(Self::UNCHANGED),
            (None, Dialect::SqlServer) => Ok(PASCAL),
        }
    }

    pub fn name(self, name: &str) -> String {
        (self.convert)(name)
    }

    /// Converts the name of an enum or a variant as if it were a field's.
    pub fn type_name(self, name: &str) -> String {
        self.name(&name.to_snake_case())
    }

    /// Converts a prefix, keeping the break between it and the name that follows.
    pub fn prefix(self, prefix: &str) -> String {
        match prefix.strip_suffix('_') {
            Some(word) => self.before_another(&self.name(word)),
            None => self.name(prefix),
        }
    }

    pub fn before_another(self, converted: &str) -> String {
        format!("{converted}{}", self.separator)
    }
}
