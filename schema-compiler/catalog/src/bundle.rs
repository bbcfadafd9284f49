//! A crate's scripts, ready to run. The schema compiler writes a
//! bundle and the runtime reads it, so a deployed program needs neither scripts nor compiler.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::access::{Access, Grantees};
use crate::{Dialect, FormatError, Location, Scope};

/// In a [`Step`], the placeholder for the database's name, which a script writes as psql's
/// `:DBNAME`.
pub const DATABASE_NAME_MARK: char = '\u{fdd0}';

const HEADER: &[u8] = b"argentsea bundle 4\n";

/// Everything that `migrate` and `verify` need of a crate.
#[derive(Debug, Serialize, Deserialize)]
pub struct Bundle {
    /// One for each kind of database in each dialect.
    pub deployments: Vec<Deployment>,
}

/// The scripts of one kind of database in one dialect.
#[derive(Debug, Serialize, Deserialize)]
pub struct Deployment {
    /// The dialect.
    pub dialect: Dialect,
    /// The kind of database.
    pub scope: Scope,
    /// The search path with which each script starts. Empty for the server's default.
    pub search_path: Vec<String>,
    /// The crates whose scripts these are, each after those that it uses.
    pub packages: Vec<Package>,
    /// The scripts in order, or why one of them cannot be run.
    pub scripts: Result<Vec<Runnable>, String>,
    /// What the code uses, or why the scripts cannot be replayed.
    pub access: Result<Access, String>,
}

/// A crate that has scripts.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Package {
    /// Its name in ledgers. A folder without a `Cargo.toml` may have none, and is then the only
    /// package of its deployment.
    pub name: Option<String>,
    /// The packages whose ledger rows it may take over, for scripts that it now has.
    pub moved_from: Vec<String>,
    /// The names of the scripts that are only read for checks.
    pub check_only: Vec<String>,
    /// The names of what those scripts may define, in lower case.
    pub check_only_names: BTreeSet<String>,
    /// The patterns for objects that `verify` does not compare.
    pub ignored: Vec<String>,
    /// The patterns for roles whose grants it does not compare.
    pub ignored_roles: Vec<String>,
}

/// A script, in the pieces that are sent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Runnable {
    /// Its path from its own crate's folder, with forward slashes. Ledgers record this.
    pub name: String,
    /// Its path from the folder of the crate that was bundled. Messages show this.
    pub path: String,
    /// Its place in [`Deployment::packages`], unless it is a shipped script.
    pub package: Option<usize>,
    /// Its decoded text, for the checksum.
    pub text: String,
    /// For a shipped script, the release that ships it.
    pub release: Option<String>,
    /// When it runs.
    pub runs: Runs,
    /// Whether the last baseline script replaces this one.
    pub superseded: bool,
    /// Why it cannot be run, which matters only to a database that lacks it.
    pub refusal: Option<String>,
    /// Whether it runs outside a transaction.
    pub no_transaction: bool,
    /// Its statements or, on SQL Server, its batches.
    pub steps: Vec<Step>,
    /// Its definitions of shipped routines, worded so that they can run again.
    pub overrides: Vec<Step>,
}

/// When a script runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Runs {
    /// Once, and it may not change afterwards.
    #[default]
    Once,
    /// Once, and only on a database that has run none of the scripts that this baseline replaces.
    Baseline,
    /// When it is new or has changed.
    OnChange,
    /// When it is new or has changed, and whenever another of the crate's scripts runs.
    WithOthers,
    /// Never, as for an undo script. It is listed because a ledger may have a row for it.
    Never,
}

/// One statement or, on SQL Server, one batch.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Step {
    /// Where `sql` starts, in the script or in a file that it includes.
    pub at: Location,
    /// The SQL.
    pub sql: String,
    /// The rows of `COPY … FROM STDIN`.
    pub copy_data: Option<String>,
    /// Whom it grants to or revokes from, if that includes a shared role.
    pub grantees: Option<Grantees>,
    /// How often it runs, which only `GO 5` makes other than 1.
    pub times: u32,
    /// The indexes that it builds on PostgreSQL.
    pub builds: Vec<IndexBuild>,
    /// What it does that a dry run may warn of.
    pub hazards: Vec<Hazard>,
}

/// Something that a statement does to a table, which is harmful if the table has the rows for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Hazard {
    /// Where the statement starts.
    pub at: Location,
    /// The table's schema, if the statement gives it.
    pub schema: Option<String>,
    /// The table's name as it is stored. It is empty for all of a schema's tables.
    pub table: String,
    /// What is done.
    pub effect: Effect,
}

/// The sorts of [`Hazard`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Effect {
    /// All its rows go. This is the verb, such as `drops`.
    Destroys(String),
    /// The rows that meet a condition go.
    DeletesSome,
    /// This column goes.
    DropsColumn(String),
    /// It is a type or an extension, and the columns that depend on it go with it.
    Cascades,
    /// It is locked for a time that grows with its size. This says what is done meanwhile.
    Locks(String),
    /// It gains a column whose default calls these functions.
    FillsColumn(Vec<String>),
    /// A column changes its type.
    Retypes {
        /// The column.
        column: String,
        /// The new type, as the script writes it.
        ty: String,
        /// Whether an expression gives the new values.
        converts: bool,
        /// Whether the same statement forbids NULL.
        not_null: bool,
    },
    /// Later statements know it by this name.
    Renames(String),
}

/// Work on an index. If an earlier attempt at it failed, that may have left an invalid one.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum IndexBuild {
    /// `CREATE INDEX`.
    Create {
        /// The table's name, in quotes.
        table: String,
        /// The index's name as it is stored, unless the server chooses one.
        name: Option<String>,
        /// Whether it is built outside a transaction.
        concurrently: bool,
    },
    /// `REINDEX CONCURRENTLY`.
    Rebuild,
}

impl Bundle {
    /// The bytes that a program embeds.
    pub fn to_bytes(&self) -> Result<Vec<u8>, FormatError> {
        postcard::to_io(self, HEADER.to_vec()).map_err(|_| FormatError)
    }

    /// Reads those bytes back.
    pub fn from_bytes(bytes: &[u8]) -> Result<Self, FormatError> {
        let content = bytes.strip_prefix(HEADER).ok_or(FormatError)?;
        postcard::from_bytes(content).map_err(|_| FormatError)
    }
}
