//! A state's tables and routines, as a generated script records them.
//!
//! This is a stored format, and so are the names that are derived from it. Tables and columns have
//! ids that outlast their names, by which older routines follow a renamed column.

use argentsea_catalog::{Base, Dialect, Family, Size};
use serde::{Deserialize, Serialize};

use super::formula::{FillRule, Formula};
use super::member::Member;
use super::rule::{Finder, Rule};

pub type Id = u32;

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub schema: String,
    /// The table's name as the struct gives it, before it is shortened to the server's limit.
    pub name: String,
    /// How many scripts the table has had, this one included.
    pub step: u32,
    /// The hash of the record that this one follows. It is 0 in the first, and in those of format 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub follows: u64,
    /// The names that the table has had, the oldest first.
    #[serde(default, skip_serializing_if = "is_default")]
    pub former: Vec<FormerName>,
    pub fingerprint: u64,
    /// The fingerprint of its columns' `numbers`. It is 0 in a record of format 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub numbering: u64,
    pub state_name: String,
    /// The root table's column for the etag. There is none without the shipped scripts, or in a
    /// record of format 1.
    #[serde(default, skip_serializing_if = "is_default")]
    pub etag: Option<String>,
    pub last_id: Id,
    pub last_version: u32,
    /// The version that the struct calls.
    pub current: u32,
    /// The state's own table, then one for each list. Empty once the tables are dropped.
    pub tables: Vec<Table>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub rules: Vec<Rule>,
    /// The names that the finders of the struct's plain indexes would have.
    #[serde(default, skip_serializing_if = "is_default")]
    pub without_finder: Vec<String>,
    /// The versions of the routines that have not been retired.
    pub versions: Vec<Version>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub documents: Vec<Document>,
}

/// A JSON column of the state's table that has become a list. Older versions still have its slot.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Document {
    pub column: Column,
    /// The list and those within it, with the columns that the JSON has.
    pub parts: Vec<Part>,
    pub shape: Member,
}

/// A name that a table has had, with its last script and its last version under that name.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FormerName {
    pub schema: String,
    pub name: String,
    pub step: u32,
    pub version: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Table {
    #[serde(flatten)]
    pub item: Item,
    /// For a list within a list, the table of the outer one.
    #[serde(default, skip_serializing_if = "is_default")]
    pub parent: Option<Id>,
    /// For a list within a flattened `Option`, that one's columns in the outer table.
    #[serde(default, skip_serializing_if = "is_default")]
    pub within: Vec<Id>,
    /// For a list within a variant, the innermost one, with its tag's column in the outer table.
    #[serde(default, skip_serializing_if = "is_default")]
    pub variant: Option<(Id, Variant)>,
    /// The indexes that serve no finder: those of release 0.1, and those on types with no common order.
    #[serde(default, skip_serializing_if = "is_default")]
    pub indexes: Vec<Vec<Id>>,
    /// The columns of each flattened `Option`, which are all NULL for `None`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub groups: Vec<Vec<Id>>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub variants: Vec<VariantColumns>,
    pub columns: Vec<Column>,
}

/// The columns of one variant, at any depth. They are NULL unless the tag holds the variant.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct VariantColumns {
    pub tag: Id,
    pub variant: Variant,
    pub columns: Vec<Id>,
}

/// What tables and columns have in common.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub id: Id,
    pub name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub doc: String,
    /// Its earlier names. They show whether a field's `was` has already been applied.
    #[serde(default, skip_serializing_if = "is_default")]
    pub former: Vec<String>,
    /// Whether it stays in the database though the struct no longer has it.
    #[serde(default, skip_serializing_if = "is_default")]
    pub kept: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Column {
    #[serde(flatten)]
    pub item: Item,
    #[serde(default, skip_serializing_if = "is_default")]
    pub role: Role,
    #[serde(flatten)]
    pub domain: Domain,
    /// The column's default, as a SQL expression.
    #[serde(default, skip_serializing_if = "is_default")]
    pub default: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub fill: Option<FillRule>,
    /// For an enum that is stored by number, each number that it has or had, with its variant's name.
    #[serde(default, skip_serializing_if = "is_default")]
    pub numbers: Vec<(i64, String)>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub enum Role {
    #[default]
    Value,
    /// A part of the state's key, in its own table or a list's.
    Key,
    /// A child's place in its `Vec`: from 1 or, if it has a key, with gaps.
    Ordinal,
    /// A part of a child's own key.
    ChildKey,
    /// A copy of the key or ordinal column with this id, which an outer list has.
    Link(Id),
}

/// The values that a column, or a routine's parameter, can take.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Domain {
    pub family: Family,
    /// Without its size or array suffix.
    #[serde(rename = "type")]
    pub type_name: String,
    #[serde(default, skip_serializing_if = "is_default")]
    pub size: Size,
    #[serde(default, skip_serializing_if = "is_default")]
    pub array: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    pub nulls: Nulls,
    /// For an enum, its variants, sorted.
    #[serde(default, skip_serializing_if = "is_default")]
    pub variants: Vec<Variant>,
    /// The enum's `other` variant, if it reads unknown values without keeping them.
    #[serde(default, skip_serializing_if = "is_default")]
    pub other: Option<Variant>,
    /// Whether unknown values can be read.
    #[serde(default, skip_serializing_if = "is_default")]
    pub open: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, Deserialize)]
pub enum Nulls {
    #[default]
    Never,
    /// Only when the flattened `Option` around it is `None`, or its enum is another variant.
    WithGroup,
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Variant {
    Number(i64),
    Label(String),
}

/// A read, a write and a clear routine, with their checked and set-based forms. Their signatures
/// never change.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Version {
    pub number: u32,
    /// The state's own values, then each list's, each before those within it.
    pub parts: Vec<Part>,
    #[serde(default, skip_serializing_if = "is_default")]
    pub finders: Vec<Finder>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Part {
    pub table: Id,
    /// For a list, the prefix of its arrays, or the name of its table-valued parameter.
    #[serde(default, skip_serializing_if = "is_default")]
    pub name: String,
    /// The columns by which this version tells a list's children apart.
    #[serde(default, skip_serializing_if = "is_default")]
    pub key: Vec<Id>,
    pub slots: Vec<Slot>,
}

/// A column as one version of the struct knew it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Slot {
    pub column: Id,
    /// The field's name in SQL. It is empty for the values of a plain list.
    pub name: String,
    #[serde(flatten)]
    pub domain: Domain,
}

impl Model {
    pub fn table(&self, id: Id) -> Option<&Table> {
        self.tables.iter().find(|table| table.item.id == id)
    }

    /// The table that a list's rows belong to.
    pub fn parent(&self, table: &Table) -> Option<&Table> {
        match table.parent {
            Some(id) => self.table(id),
            None => self.tables.first().filter(|_| table.is_list()),
        }
    }

    pub fn children<'a>(&'a self, table: &'a Table) -> impl Iterator<Item = &'a Table> {
        let is_its = move |parent: &Table| parent.item.id == table.item.id;
        (self.tables.iter()).filter(move |child| self.parent(child).is_some_and(is_its))
    }

    /// The document that this column was.
    pub fn document(&self, column: Id) -> Option<&Document> {
        self.documents.iter().find(|it| it.column.item.id == column)
    }

    /// A version's parts, and then those of its documents.
    pub fn parts<'a>(&'a self, version: &'a Version) -> impl Iterator<Item = &'a Part> {
        let own = version.parts.iter().take(1).flat_map(|part| &part.slots);
        let documents = own.filter_map(|slot| self.document(slot.column));
        (version.parts.iter()).chain(documents.flat_map(|it| &it.parts))
    }

    pub fn version(&self, number: u32) -> Option<&Version> {
        let mut versions = self.versions.iter();
        versions.find(|version| version.number == number)
    }

    /// The schema of a version's routines, and the table's name in theirs. Both are as they were
    /// when the version was made.
    pub fn home(&self, version: u32) -> (&str, &str) {
        let former = self.former.iter().find(|it| version <= it.version);
        former.map_or((&self.schema, &self.name), |it| (&it.schema, &it.name))
    }

    /// The table's schema and name in the script before this one.
    pub fn previous_name(&self) -> (String, String) {
        match self.former.last() {
            Some(it) if it.step.checked_add(1) == Some(self.step) => {
                (it.schema.clone(), it.name.clone())
            }
            _ => (self.schema.clone(), self.name.clone()),
        }
    }

    pub fn next_id(&mut self) -> Id {
        self.last_id = self.last_id.saturating_add(1);
        self.last_id
    }

    /// A table's name for messages and flags.
    pub fn show(&self, table: &Table) -> String {
        format!("{}.{}", self.schema, table.item.name)
    }

    /// Whether every id refers to a table or column that the model has, as it does unless the
    /// record was edited.
    pub fn is_whole(&self) -> bool {
        let has = |table: &Table, id: &Id| table.column(*id).is_some();
        let is_whole_table = |(position, table): (usize, &Table)| {
            let mut ids = table.indexes.iter().chain(&table.groups).flatten();
            ids.all(|id| has(table, id))
                && table.has_whole_variants()
                && table.keys().next().is_some()
                && table.is_list() == (position > 0)
                && (table.parent).is_none_or(|id| id < table.item.id && self.table(id).is_some())
        };
        let is_whole_part = |(position, part): (usize, &Part)| {
            self.table(part.table).is_some_and(|table| {
                (part.slots.iter())
                    .all(|slot| has(table, &slot.column) || self.document(slot.column).is_some())
                    && table.is_list() == (position > 0)
            })
        };
        let is_whole_version = |version: &Version| {
            !version.parts.is_empty() && self.parts(version).enumerate().all(is_whole_part)
        };
        let has_all = |table: Id, ids: Vec<Id>| {
            (self.table(table)).is_some_and(|table| ids.iter().all(|id| has(table, id)))
        };
        let mut finders = self.versions.iter().flat_map(|version| &version.finders);
        self.tables.iter().enumerate().all(is_whole_table)
            && self.versions.iter().all(is_whole_version)
            && self
                .rules
                .iter()
                .all(|rule| has_all(rule.table, rule.used_columns()))
            && finders.all(|finder| has_all(finder.table, finder.used_columns()))
            && (self.tables.is_empty() || self.version(self.current).is_some())
    }
}

impl Table {
    pub fn column(&self, id: Id) -> Option<&Column> {
        self.columns.iter().find(|column| column.item.id == id)
    }

    pub fn with_role(&self, role: Role) -> impl Iterator<Item = &Column> + Clone {
        let columns = self.columns.iter();
        columns.filter(move |column| column.role == role)
    }

    pub fn keys(&self) -> impl Iterator<Item = &Column> + Clone {
        self.with_role(Role::Key)
    }

    pub fn ordinal(&self) -> Option<&Column> {
        self.with_role(Role::Ordinal).next()
    }

    pub fn links(&self) -> impl Iterator<Item = &Column> + Clone {
        self.columns.iter().filter(|column| column.is_link())
    }

    pub fn child_key(&self) -> impl Iterator<Item = &Column> + Clone {
        self.with_role(Role::ChildKey)
    }

    /// The formula of a column's `fill`, if the table still has all that it needs.
    pub fn formula<'a>(&self, column: &'a Column) -> Option<&'a Formula> {
        let formula = column.fill.as_ref()?.formula.as_ref()?;
        let mut sources = formula.columns().into_iter();
        sources
            .all(|id| self.column(id).is_some())
            .then_some(formula)
    }

    pub fn is_keyed(&self) -> bool {
        self.child_key().next().is_some()
    }

    pub fn is_list(&self) -> bool {
        self.is_keyed() || self.ordinal().is_some()
    }

    /// What tells a row from the others of its record.
    pub fn identity(&self) -> impl Iterator<Item = &Column> + Clone {
        let ordinal = self.ordinal().filter(|_| !self.is_keyed());
        self.links().chain(self.child_key()).chain(ordinal)
    }

    /// It starts with the parent's.
    pub fn primary_key(&self) -> impl Iterator<Item = &Column> + Clone {
        self.keys().chain(self.identity())
    }

    /// The columns that fields are stored in, but for the state's key.
    pub fn values(&self) -> impl Iterator<Item = &Column> + Clone {
        (self.columns.iter()).filter(|column| matches!(column.role, Role::Value | Role::ChildKey))
    }
}

impl Column {
    /// One that no field describes.
    pub fn plain(item: Item, role: Role, domain: Domain) -> Self {
        Self {
            item,
            role,
            domain,
            default: None,
            fill: None,
            numbers: Vec::new(),
        }
    }

    pub fn is_link(&self) -> bool {
        matches!(self.role, Role::Link(_))
    }
}

impl Domain {
    pub fn base(&self, dialect: Dialect) -> Option<Base> {
        Base::named(dialect, &self.type_name)
    }

    pub fn is_text(&self) -> bool {
        matches!(self.family, Family::Text | Family::Char | Family::Label)
    }
}

impl Part {
    pub fn slot(&self, column: Id) -> Option<&Slot> {
        self.slots.iter().find(|slot| slot.column == column)
    }
}
