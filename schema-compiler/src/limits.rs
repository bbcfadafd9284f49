//! The limits that the manual states. Input past one is refused.

/// The bytes of one script, also once its variables are filled in.
pub const SCRIPT_BYTES: usize = 256 << 20;

/// Parentheses within parentheses, and blocks within blocks.
pub const NESTING: usize = 128;

/// Code within a string within code, such as a `DO` block that runs `EXECUTE`.
pub const QUOTED_CODE: usize = 8;

/// Views on views, calls within calls, domains on domains and synonyms of synonyms.
pub const LAYERS: usize = 32;

/// The columns of a table, view or type. PostgreSQL's own limit, and above SQL Server's.
pub const COLUMNS: usize = 1600;

/// The routines of one name in one schema.
pub const OVERLOADS: usize = 1000;

/// The arguments of a PostgreSQL routine. More is a warning, as a server can be built to allow it.
pub const POSTGRES_ARGUMENTS: usize = 100;

/// The parameters of a SQL Server routine. The server's own limit.
pub const SQLSERVER_PARAMETERS: usize = 2100;

/// Expressions and queries within one another. A subquery in an expression counts as two.
pub const EXPRESSIONS: usize = 256;

/// The tables that one query reads, and the `WITH` queries in its reach.
pub const TABLES: usize = 1000;

/// The result sets of a SQL Server procedure.
pub const RESULT_SETS: usize = 100;
