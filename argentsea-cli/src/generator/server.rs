//! The facts about each server that shape its tables and scripts.

use argentsea_catalog::{Base, Dialect};

pub struct Server {
    // Names.
    /// What joins a table's name to that of one of its lists.
    pub word_separator: &'static str,
    /// The column of a list of plain values.
    pub value_column: &'static str,
    /// The column of a map's keys.
    pub key_column: &'static str,
    /// The column with a child's place in its list.
    pub ordinal_column: &'static str,
    pub etag_column: &'static str,
    /// The names that every table already has.
    pub system_columns: &'static [&'static str],

    // Types.
    pub ordinal_type: &'static str,
    pub etag_type: &'static str,
    /// Whether `text` is the usual type for text, and `varchar` the same type with a limit.
    pub has_text_type: bool,
    /// Whether text can be stored as a type that a script defines.
    pub has_enum_types: bool,
    /// Whether the type for bytes takes a length.
    pub has_sized_bytes: bool,
    /// Whether keys and enums need a length, and decimals a precision.
    pub needs_sizes: bool,
    /// The types that generated routines cannot write or compare.
    pub unsupported_types: &'static [Base],
    /// The most bytes that a type with a length can state.
    pub max_length: Option<u32>,
    /// The most digits of a decimal.
    pub max_precision: u16,
    /// The most digits of a second.
    pub max_fraction: u8,
    /// Whether the length of text counts UTF-16 units rather than characters.
    pub counts_utf16: bool,
    /// Whether `=` on text ignores trailing spaces.
    pub pads_comparisons: bool,
    /// Whether an index is created even if its entries can be too long, and rows are then refused.
    pub limits_index_size: bool,
    /// Whether an index can hold expressions, and have any condition.
    pub has_expression_indexes: bool,

    // Values.
    pub true_literal: &'static str,
    pub false_literal: &'static str,
    pub now_with_offset: &'static str,
    pub now_in_utc: &'static str,
    /// Whether a default that is written as a string is cast to its column's type.
    pub casts_defaults: bool,

    // Statements.
    /// The settings with which a script starts.
    pub preamble: Option<&'static str>,
    pub batch_end: &'static str,
    pub add_column: &'static str,
    /// What follows the type of a column that takes NULL.
    pub nullable: &'static str,
    /// What follows the type of a column of text that compares exactly.
    pub exact_collation: &'static str,
    /// The kind of routine that is generated.
    pub routine_keyword: &'static str,

    // Changes to tables.
    /// Whether a default is a constraint with a name.
    pub names_defaults: bool,
    /// Whether a change between NULL and NOT NULL is made as a change of type is.
    pub restates_type_for_nulls: bool,
    /// Whether an index lasts through any change of its columns.
    pub carries_indexes: bool,
    pub drops_constraints_with_column: bool,
    /// Whether a call sees rows as they were when it began, though it runs a newer routine.
    pub calls_have_snapshots: bool,
    /// Whether a new column that takes NULL gets its default in stored rows only `WITH VALUES`.
    pub needs_with_values: bool,

    // Privileges.
    /// Whether a role needs `USAGE` on a schema to reach what is in it.
    pub needs_schema_usage: bool,
    /// Whether a table loses its permissions when it moves to another schema.
    pub moving_drops_grants: bool,
    /// Whether everyone may call a new routine until that is revoked.
    pub public_may_execute: bool,
}

const POSTGRES: Server = Server {
    word_separator: "_",
    value_column: "value",
    key_column: "key",
    ordinal_column: "ordinal",
    etag_column: "etag",
    system_columns: &["cmax", "cmin", "ctid", "tableoid", "xmax", "xmin"],
    ordinal_type: "integer",
    etag_type: "uuid",
    has_text_type: true,
    has_enum_types: true,
    has_sized_bytes: false,
    needs_sizes: false,
    unsupported_types: &[],
    max_length: None,
    max_precision: 1000,
    max_fraction: 6,
    counts_utf16: false,
    pads_comparisons: false,
    limits_index_size: false,
    has_expression_indexes: true,
    true_literal: "true",
    false_literal: "false",
    now_with_offset: "now()",
    now_in_utc: "timezone('UTC', now())",
    casts_defaults: true,
    preamble: None,
    batch_end: "",
    add_column: "ADD COLUMN",
    nullable: "",
    exact_collation: " COLLATE \"C\"",
    routine_keyword: "FUNCTION",
    names_defaults: false,
    restates_type_for_nulls: false,
    carries_indexes: true,
    drops_constraints_with_column: true,
    calls_have_snapshots: true,
    needs_with_values: false,
    needs_schema_usage: true,
    moving_drops_grants: false,
    public_may_execute: true,
};

const SQLSERVER: Server = Server {
    word_separator: "",
    value_column: "Value",
    key_column: "Key",
    ordinal_column: "Ordinal",
    etag_column: "Etag",
    system_columns: &[],
    ordinal_type: "int",
    etag_type: "uniqueidentifier",
    has_text_type: false,
    has_enum_types: false,
    has_sized_bytes: true,
    needs_sizes: true,
    unsupported_types: &[Base::RowVersion, Base::NText, Base::Xml, Base::Text],
    max_length: Some(8000),
    max_precision: 38,
    max_fraction: 7,
    counts_utf16: true,
    pads_comparisons: true,
    limits_index_size: true,
    has_expression_indexes: false,
    true_literal: "1",
    false_literal: "0",
    now_with_offset: "SYSDATETIMEOFFSET()",
    now_in_utc: "SYSUTCDATETIME()",
    casts_defaults: false,
    preamble: Some("SET ANSI_NULLS ON;\nSET QUOTED_IDENTIFIER ON;\nGO"),
    batch_end: "\nGO",
    add_column: "ADD",
    nullable: " NULL",
    exact_collation: " COLLATE Latin1_General_BIN2",
    routine_keyword: "PROCEDURE",
    names_defaults: true,
    restates_type_for_nulls: true,
    carries_indexes: false,
    drops_constraints_with_column: false,
    calls_have_snapshots: false,
    needs_with_values: true,
    needs_schema_usage: false,
    moving_drops_grants: true,
    public_may_execute: false,
};

impl Server {
    pub fn of(dialect: Dialect) -> &'static Self {
        match dialect {
            Dialect::Postgres => &POSTGRES,
            Dialect::SqlServer => &SQLSERVER,
        }
    }
}
