//! All sources merged, as .NET merges them: key by key without letter case, and arrays by position.

use std::collections::BTreeMap;

use secrecy::SecretString;

use super::error::{ConfigError, Origin, Place};
use super::password::PasswordCallback;
use super::{databases, orleans};

/// Our deepest key, a shard's endpoint's property, has six parts.
const MAX_DEPTH: usize = 32;

#[derive(Clone, Debug)]
pub(super) enum Value {
    /// Any scalar. All are held as secrets, since a key's meaning is not yet known.
    Text(SecretString),
    Callback(PasswordCallback),
    /// Takes back what earlier sources said about the key and all below it.
    Null,
    /// An object or an array, which may be empty.
    Container,
}

#[derive(Debug)]
pub(super) struct Node {
    /// The key as it was first spelled.
    pub name: String,
    pub value: Value,
    /// The source of the value or, for a container, the first one to mention it.
    pub origin: Origin,
    /// By key in lower case.
    pub children: BTreeMap<String, Node>,
}

impl Node {
    pub fn root() -> Self {
        Self::container("", &Origin::default())
    }

    fn container(name: &str, origin: &Origin) -> Self {
        let (name, origin) = (name.to_owned(), origin.clone());
        Self {
            name,
            value: Value::Container,
            origin,
            children: BTreeMap::new(),
        }
    }

    /// The node at `key` below this one, whose own path is `path`. A key may hold colons.
    pub fn insert(
        &mut self,
        path: &mut Vec<String>,
        key: &str,
        value: Value,
        origin: &Origin,
    ) -> Result<&mut Self, ConfigError> {
        let refuse = |path: &[String], problem| Place::new(origin, &path.join(":")).error(problem);
        let set_here = |node: &Self| node.origin.layer == origin.layer;
        let mut node = self;
        let mut is_new = false;
        for name in key.split(':') {
            match node.value {
                Value::Container => {}
                Value::Null => *node = Self::container(&node.name, origin),
                _ => return Err(refuse(path, "has both a value and keys below it")),
            }
            path.push(name.to_owned());
            if path.len() > MAX_DEPTH {
                return Err(refuse(path, "is nested too deeply"));
            }
            node = node.children.entry(name.to_lowercase()).or_insert_with(|| {
                is_new = true;
                Self::container(name, origin)
            });
        }
        match (&node.value, &value) {
            (Value::Container, Value::Container) => return Ok(node),
            _ if !is_new && set_here(node) => return Err(refuse(path, "is given twice")),
            (Value::Container, Value::Text(_) | Value::Callback(_)) if !is_new => {
                return Err(refuse(path, "has both a value and keys below it"));
            }
            _ => {}
        }
        *node = Self {
            value,
            ..Self::container(&node.name, origin)
        };
        Ok(node)
    }
}

/// The top-level sections that are read. All others belong to other libraries.
pub(super) fn our_sections() -> impl Iterator<Item = &'static str> {
    let per_dialect = argentsea_catalog::Dialect::ALL.map(databases::section_names);
    per_dialect.into_iter().flatten().chain(orleans::SECTIONS)
}

/// The first part of a key's path.
pub(super) fn section_of(key: &str) -> &str {
    key.split_once(':').map_or(key, |(section, _)| section)
}

pub(super) fn is_ours(key: &str) -> bool {
    our_sections().any(|section| section.eq_ignore_ascii_case(section_of(key)))
}
