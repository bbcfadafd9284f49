//! Typed reading of the merged tree, with each key's path at hand for messages.

use std::fmt;

use secrecy::ExposeSecret;

use super::error::{ConfigError, Location, advice};
use super::parse::{Keyword, Setting};
use super::tree::{Node, NodeValue};

pub(super) struct Section<'a> {
    pub node: &'a Node,
    pub path: String,
}

impl<'a> Section<'a> {
    pub fn root(node: &'a Node) -> Self {
        Self {
            node,
            path: String::new(),
        }
    }

    pub fn name(&self) -> &'a str {
        &self.node.name
    }

    pub fn location(&self) -> Location {
        Location::new(&self.node.origin, &self.path)
    }

    pub fn error(&self, problem: impl fmt::Display) -> ConfigError {
        self.location().error(problem)
    }

    fn below(&self, node: &'a Node) -> Option<Self> {
        let separator = if self.path.is_empty() { "" } else { ":" };
        let path = format!("{}{separator}{}", self.path, node.name);
        (!matches!(node.value, NodeValue::Null)).then_some(Self { node, path })
    }

    pub fn child(&self, key: &str) -> Option<Self> {
        self.below(self.node.children.get(&key.to_lowercase())?)
    }

    /// The keys of an object.
    pub fn members(&self) -> Result<Vec<Self>, ConfigError> {
        match self.node.value {
            NodeValue::Container => Ok(self
                .node
                .children
                .values()
                .filter_map(|node| self.below(node))
                .collect()),
            _ => Err(self.error("must hold keys, not a value")),
        }
    }

    /// The elements of an array, in order. Positions may be missing.
    pub fn elements(&self) -> Result<Vec<Self>, ConfigError> {
        let is_position = |name: &str| {
            name.parse::<usize>()
                .is_ok_and(|position| position.to_string() == name)
        };
        let mut elements = self.members().map_err(|_| self.error("must be an array"))?;
        if let Some(stray) = elements.iter().find(|element| !is_position(element.name())) {
            return Err(stray.error(format_args!(
                "{} is an array, so a position such as 0 is expected here",
                self.name()
            )));
        }
        elements.sort_by_key(|element| (element.name().len(), element.name()));
        Ok(elements)
    }

    /// Calls `read` with a key that stands for `keyword`, which is a part of this key's value.
    pub fn with_keyword<T>(&self, keyword: &Keyword, read: impl FnOnce(&Section<'_>) -> T) -> T {
        let node = Node {
            name: keyword.key.clone(),
            value: NodeValue::Text(keyword.value.as_str().into()),
            origin: self.node.origin.clone(),
            children: Default::default(),
        };
        let path = format!("{}: {}", self.path, keyword.written);
        read(&Section { node: &node, path })
    }

    pub fn is_named(&self, key: &str) -> bool {
        self.name().eq_ignore_ascii_case(key)
    }

    pub fn unknown_key(&self, known: &[&str]) -> ConfigError {
        self.error(format_args!("unknown key{}", advice(self.name(), known)))
    }

    /// Refuses any key but `known`.
    pub fn allow_only(&self, known: &[&str]) -> Result<(), ConfigError> {
        let members = self.members()?;
        match members
            .iter()
            .find(|member| !known.iter().any(|key| member.is_named(key)))
        {
            Some(member) => Err(member.unknown_key(known)),
            None => Ok(()),
        }
    }

    /// This key's value. Empty text leaves it unset, as an environment variable cannot be null.
    pub fn parse<T: Setting>(&self) -> Result<Option<T>, ConfigError> {
        match &self.node.value {
            NodeValue::Text(text) if text.expose_secret().trim().is_empty() => Ok(None),
            // Wire protocols and file paths would cut the text short at a NUL.
            NodeValue::Text(text) if text.expose_secret().contains('\0') => {
                Err(self.error("must not hold a NUL character"))
            }
            NodeValue::Text(text) => match T::parse(text.expose_secret()) {
                Ok(value) => Ok(Some(value)),
                Err(expected) => Err(self.error(format_args!("must be {expected}"))),
            },
            _ => Err(self.error("must be a single value")),
        }
    }

    /// The value of a key below this one.
    pub fn get<T: Setting>(&self, key: &str) -> Result<Option<T>, ConfigError> {
        self.child(key).map_or(Ok(None), |child| child.parse())
    }

    /// The location of a key below this one or, if it is missing, of this one.
    pub fn location_of(&self, key: &str) -> Location {
        self.child(key)
            .map_or_else(|| self.location(), |child| child.location())
    }
}
