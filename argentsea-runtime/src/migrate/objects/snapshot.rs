//! A database's definitions at one moment. Its JSON is a stored format.

use std::collections::{BTreeMap, HashMap};
use std::fmt;

use serde::{Deserialize, Serialize};

/// Stands on both sides of each expression in a [`Definition`]'s text.
pub const MARK: char = '\u{1}';

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Snapshot {
    /// The major version of the PostgreSQL that printed it, or 0 for SQL Server.
    pub version: u32,
    #[serde(with = "pairs")]
    pub objects: BTreeMap<Name, Object>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Name {
    /// Empty for what belongs to the whole database, such as an extension.
    pub schema: String,
    /// Empty for a schema.
    pub name: String,
    /// What tells overloads apart, in parentheses, or the role that a setting is for.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub arguments: String,
    /// Such as `table` or `function`.
    pub kind: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Object {
    /// The server's id, which outlasts a rename but not a restore.
    pub id: String,
    /// Whether it is of a sort that is made at run time, as partitions are.
    #[serde(skip)]
    pub is_optional: bool,
    /// The grants that `migrate` made for logins, which are not among the parts.
    #[serde(skip)]
    pub left_out: Vec<Part>,
    #[serde(with = "pairs")]
    pub parts: BTreeMap<Part, Definition>,
}

/// What one clause can set, such as a column's default or one grant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Part {
    /// Such as `column`, `index`, `body` or `grant`.
    pub kind: String,
    /// The column, index or grantee, if there can be several.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// Such as `default` for a column, or the privilege for a grant.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub aspect: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Definition {
    /// As the server prints it, with [`MARK`]s.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    /// The server's id, for a part that can be renamed.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub id: String,
    /// The statements with which the server can print one of its expressions again.
    #[serde(skip)]
    pub probe: String,
}

impl Snapshot {
    /// An object's row has its id, kind, schema, name, arguments and whether it is optional. A
    /// part's has its object's id, kind, name, aspect, id, text, expressions and probe. Rows for
    /// one part are joined in order.
    pub fn from_rows(version: u32, objects: Vec<[String; 6]>, parts: Vec<[String; 8]>) -> Self {
        let mut by_id = HashMap::new();
        for [id, kind, schema, name, arguments, is_optional] in objects {
            let name = Name {
                schema,
                name,
                arguments,
                kind,
            };
            let object = Object {
                id: id.clone(),
                is_optional: is_optional == "true",
                ..Object::default()
            };
            by_id.insert(id, (name, object));
        }
        for [of, kind, name, aspect, id, text, expressions, probe] in parts {
            if let Some((_, object)) = by_id.get_mut(&of) {
                let part = object.parts.entry(Part { kind, name, aspect }).or_default();
                part.text += &marked(&text, &expressions).replace("\r\n", "\n");
                (part.id, part.probe) = (id, probe);
            }
        }
        Self {
            version,
            objects: by_id.into_values().collect(),
        }
    }

    /// The object that has the database's own options, and the grants that admit logins.
    pub fn database(&mut self) -> Option<&mut Object> {
        self.objects.get_mut(&Name::database())
    }

    /// Whether it is known that only some logins may connect.
    pub fn is_closed(&self) -> bool {
        let database = self.objects.get(&Name::database());
        database.is_some_and(|it| !it.parts.contains_key(&Part::connect("PUBLIC")))
    }
}

/// `expressions` has those in `text`, in order, with a [`MARK`] between them.
fn marked(mut text: &str, expressions: &str) -> String {
    let mut marked = String::new();
    for expression in expressions.split(MARK).filter(|it| !it.is_empty()) {
        if let Some((before, after)) = text.split_once(expression) {
            marked += &format!("{before}{MARK}{expression}{MARK}");
            text = after;
        }
    }
    marked + text
}

impl Name {
    pub fn database() -> Self {
        Self {
            schema: String::new(),
            name: String::new(),
            arguments: String::new(),
            kind: "database".into(),
        }
    }

    pub fn is_database(&self) -> bool {
        self.kind == "database"
    }

    /// Whether the server keeps it outside the database, so that a dump or a copy lacks it.
    pub fn is_kept_outside(&self) -> bool {
        self.is_database() || self.kind == "setting"
    }
}

impl Part {
    pub fn connect(login: &str) -> Self {
        Self::grant("CONNECT", login)
    }

    pub fn grant(privilege: &str, grantee: &str) -> Self {
        Self {
            kind: "grant".into(),
            name: grantee.into(),
            aspect: privilege.into(),
        }
    }

    pub fn is_maintain(&self) -> bool {
        self.is_grant() && self.aspect.starts_with("MAINTAIN")
    }

    pub fn is_grant(&self) -> bool {
        self.kind == "grant"
    }
}

impl Definition {
    pub fn printed(&self) -> String {
        self.text.replace(MARK, "").trim().to_owned()
    }
}

impl PartialEq for Definition {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            schema,
            name,
            arguments,
            kind,
        } = self;
        if self.is_database() {
            return f.write_str("the database");
        }
        let is_qualified = !schema.is_empty() && !name.is_empty();
        let dot = if is_qualified { "." } else { "" };
        write!(f, "{kind} {schema}{dot}{name}{arguments}")
    }
}

impl fmt::Display for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { kind, name, aspect } = self;
        match (name.is_empty(), aspect.is_empty()) {
            _ if self.is_grant() => write!(f, "grant of {aspect} to {name}"),
            (true, _) => f.write_str(kind),
            (false, true) => write!(f, "{kind} {name}"),
            (false, false) => write!(f, "{aspect} of {kind} {name}"),
        }
    }
}

/// A map as a list of pairs, since a key in JSON must be a string.
mod pairs {
    use std::collections::BTreeMap;

    use serde::{Deserialize, Deserializer, Serialize, Serializer};

    pub fn serialize<K: Serialize, V: Serialize, S: Serializer>(
        map: &BTreeMap<K, V>,
        serializer: S,
    ) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(map)
    }

    pub fn deserialize<
        'de,
        K: Deserialize<'de> + Ord,
        V: Deserialize<'de>,
        D: Deserializer<'de>,
    >(
        deserializer: D,
    ) -> Result<BTreeMap<K, V>, D::Error> {
        Vec::<(K, V)>::deserialize(deserializer).map(BTreeMap::from_iter)
    }
}
