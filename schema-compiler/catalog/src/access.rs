//! What a crate's code uses, from which `migrate` works out the rights of its logins.
//!
//! Tables and sequences are only named here. The server says which exist, and what its triggers,
//! defaults, views and policies add.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use crate::QualifiedName;

/// The shared role of read endpoints.
pub const READER: &str = "orleans_reader";
/// The shared role of write endpoints.
pub const WRITER: &str = "orleans_writer";
/// The shared role that reads tables.
pub const REPORTER: &str = "orleans_reporter";
/// Every role that the shipped scripts create.
pub const SHARED_ROLES: [&str; 4] = [READER, WRITER, "orleans_client", REPORTER];

/// The code of one kind of database.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Access {
    /// Every routine, including the shipped ones.
    pub routines: Vec<RoutineAccess>,
    /// The statement files that can run in this kind of database, by name.
    pub statements: Vec<(String, Needs)>,
    /// What the scripts grant to the shared roles on tables, views and schemas.
    pub grants: Vec<Grant>,
    /// Whether the scripts may have revoked more than is known here, through dynamic SQL.
    pub unread_revokes: bool,
    /// Why it is not known which routines the Rust code names, if it is not.
    pub unknown_calls: Option<String>,
    /// The tables whose columns the crate's own code takes by position.
    pub by_position: Vec<QualifiedName>,
}

/// A routine, and who may call it.
#[derive(Debug, Serialize, Deserialize)]
pub struct RoutineAccess {
    /// Its name.
    pub name: QualifiedName,
    /// The types of its arguments, which tell overloads apart.
    pub inputs: Vec<String>,
    /// Who may call it without a grant.
    pub audience: Audience,
    /// Whether it is shipped or generated, and so is for the runtime to call.
    pub is_provided: bool,
    /// Whether a `Call` or a state names it, or another overload.
    pub is_named: bool,
    /// Whether it is a trigger's function, which nothing can call.
    pub is_trigger: bool,
    /// The shared roles that the scripts grant it to.
    pub roles: Vec<String>,
    /// Whether it is declared or shown to change nothing.
    pub read_only: bool,
    /// What its caller uses in naming its parameters' types.
    pub signature: Needs,
    /// What its body uses.
    pub needs: Needs,
}

impl RoutineAccess {
    /// Whether only the Rust code can say if the logins need it.
    pub fn is_undecided(&self) -> bool {
        self.audience != Audience::Nobody
            && !self.is_provided
            && !self.is_trigger
            && self.roles.is_empty()
    }
}

/// Who may call a routine that is not granted to them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Audience {
    /// The scripts revoke it from `PUBLIC`, or deny it.
    Nobody,
    /// The scripts do not say, so it is for the application's logins.
    Application,
    /// The scripts grant it to `PUBLIC`.
    Everyone,
}

/// What some code uses directly.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Needs {
    /// Where names without a schema are looked up.
    pub search_path: Vec<String>,
    /// Every name that stands before a dot, and so may be a schema.
    pub qualifiers: Vec<String>,
    /// Tables, views, sequences and table types. Some may be aliases or temporary tables.
    pub objects: Vec<(Privilege, QualifiedName)>,
    /// The routines that it calls, by their places in [`Access::routines`].
    pub calls: Vec<usize>,
    /// The tables whose columns it takes by position, as `SELECT *` does.
    pub by_position: Vec<QualifiedName>,
}

/// A privilege that the scripts give a shared role.
#[derive(Debug, Serialize, Deserialize)]
pub struct Grant {
    /// The role.
    pub role: String,
    /// The privilege.
    pub privilege: Privilege,
    /// The table or view. With an empty name, the schema.
    pub on: QualifiedName,
}

/// The roles that a PostgreSQL `GRANT` or `REVOKE` names, if a shared role is among them.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Grantees {
    /// Where the list is in the statement.
    pub span: Range<usize>,
    /// Each as it is written, with its name if it is a shared role.
    pub list: Vec<(String, Option<String>)>,
}

/// A privilege, by its keyword.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Privilege {
    /// On a schema, or to draw from a sequence.
    Usage,
    /// On a routine, or on a SQL Server table type.
    Execute,
    /// To read rows.
    Select,
    /// To add rows.
    Insert,
    /// To change or lock rows, or to set a sequence.
    Update,
    /// To delete rows.
    Delete,
    /// To empty a PostgreSQL table.
    Truncate,
    /// To empty a SQL Server table, or to fill its identity column.
    Alter,
}

impl Privilege {
    /// Every one.
    pub const ALL: [Self; 8] = [
        Self::Usage,
        Self::Execute,
        Self::Select,
        Self::Insert,
        Self::Update,
        Self::Delete,
        Self::Truncate,
        Self::Alter,
    ];

    /// As `GRANT` and the servers' catalogs spell it.
    pub fn keyword(self) -> &'static str {
        match self {
            Self::Usage => "USAGE",
            Self::Execute => "EXECUTE",
            Self::Select => "SELECT",
            Self::Insert => "INSERT",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Truncate => "TRUNCATE",
            Self::Alter => "ALTER",
        }
    }

    /// The one with this keyword.
    pub fn named(keyword: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|it| it.keyword() == keyword)
    }
}
