//! A struct as its derive describes it, in a crate that was compiled for `argentsea generate`.

use argentsea_catalog::{DESCRIPTION_MARK, Dialect, Family, Scope, Size};
use argentsea_schema::__private::generated::{Referenced, Variant};
use argentsea_schema::__private::{Diagnostic, Result};
use serde::Deserialize;

/// A state with a `table`, in one dialect.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Description {
    pub(super) dialect: Dialect,
    pub(super) scope: Scope,
    pub(super) module: String,
    pub(super) ident: String,
    pub(super) schema: String,
    pub(super) table: String,
    /// The schema and the name that the table had, or nothing.
    #[serde(default)]
    pub(super) was: Vec<String>,
    pub(super) state_name: String,
    pub(super) doc: String,
    pub(super) fingerprint: u64,
    #[serde(default)]
    pub(super) numbering: u64,
    pub(super) indexes: Vec<Vec<String>>,
    /// For each of the indexes, what follows its fields.
    #[serde(default)]
    pub(super) index_options: Vec<IndexOptions>,
    #[serde(default)]
    pub(super) checks: Vec<String>,
    pub(super) fields: Vec<Field>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct IndexOptions {
    pub unique: bool,
    pub ignore_case: bool,
    pub condition: Option<String>,
    pub name: Option<String>,
}

/// The state that a field refers to. Its table has no name if it has none in this dialect.
#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct Reference {
    pub scope: Scope,
    #[serde(flatten)]
    pub target: Referenced,
}

/// A value, a flattened struct or a list of either.
#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(default)]
pub struct Field {
    /// The field as it was declared, such as `name: String`.
    pub label: String,
    /// Its name in SQL or, for a flattened struct, its prefix.
    pub name: String,
    pub doc: String,
    pub default: Option<String>,
    pub fill: Option<String>,
    pub was: Option<String>,
    pub key: bool,
    /// Whether it is in the key that its model has as a child.
    pub child_key: bool,
    pub optional: bool,
    /// Whether it is the tag of an enum with data, whose variants are the fields after it.
    pub tag: bool,
    /// For such a variant, what the tag holds.
    pub variant: Option<Variant>,
    pub is_set: bool,
    pub map_key: Option<Box<Field>>,
    /// For a list, what precedes a child's field in the name of an array.
    pub list_prefix: Option<String>,
    pub value: Option<DescribedValue>,
    /// The module and the name of the model that has `fields`.
    pub module: String,
    pub ident: String,
    /// What that model's `serde` attributes say.
    pub serde: String,
    pub checks: Vec<String>,
    pub references: Option<Reference>,
    pub fields: Vec<Field>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
pub struct DescribedValue {
    pub family: Family,
    #[serde(default)]
    pub array: bool,
    #[serde(default)]
    pub truncate: bool,
    /// What an enum's `serde` attributes say.
    #[serde(default)]
    pub serde: String,
    pub flaw: Option<String>,
    pub sql_type: String,
    pub size: Size,
    pub labels: Vec<String>,
    pub numbers: Vec<i64>,
    /// The variant of each number.
    #[serde(default)]
    pub names: Vec<String>,
    /// For each number, the names that its variant's `was` gives.
    #[serde(default)]
    pub former: Vec<Vec<String>>,
    /// The `other` variant, unless it keeps the value.
    pub other: Option<Variant>,
    /// Whether there is any `other` variant.
    #[serde(default)]
    pub open: bool,
}

impl Field {
    pub fn rust_name(&self) -> &str {
        self.label.split(':').next().unwrap_or_default()
    }
}

impl Description {
    /// Reads the JSON of one description.
    pub fn parse(json: &[u8]) -> Result<Self> {
        serde_json::from_slice(json).map_err(|error| {
            Diagnostic::new(format!("cannot read a struct's description: {error}"))
        })
    }

    /// Finds the descriptions in a compiled library or program. Some may come twice.
    pub fn find_in(artifact: &[u8]) -> Result<Vec<Self>> {
        let [any_version, this_version] = DESCRIPTION_MARK;
        let mut found = Vec::new();
        for start in memchr::memmem::find_iter(artifact, any_version) {
            let rest = &artifact[start + any_version.len()..];
            let record = &rest[..memchr::memchr(0, rest).unwrap_or(rest.len())];
            match record.strip_prefix(this_version.as_bytes()) {
                Some(json) if json.starts_with(b"{\"dialect\":") => found.push(Self::parse(json)?),
                None if memchr::memmem::find(record, b"-description:{\"").is_some() => {
                    let version = env!("CARGO_PKG_VERSION");
                    return Err(Diagnostic::new(format!(
                        "this command is version {version}, and the crate uses another version of ArgentSea"
                    ))
                    .help("install the same version of `argentsea-cli`"));
                }
                _ => {}
            }
        }
        Ok(found)
    }

    /// Whether two descriptions are of one struct, as when a library and a program share a module.
    pub(super) fn is_same_as(&self, other: &Self) -> bool {
        (self.fingerprint, self.numbering) == (other.fingerprint, other.numbering)
            && self.ident == other.ident
    }

    /// The table's schema and name.
    pub(super) fn key(&self) -> (String, String) {
        (self.schema.clone(), self.table.clone())
    }

    pub(super) fn path(&self) -> String {
        format!("{}::{}", self.module, self.ident)
    }
}
