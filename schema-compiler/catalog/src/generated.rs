//! What the derives know of generated scripts.

use serde::{Deserialize, Serialize};

use crate::{Fill, Location, QualifiedName, Rules};

/// `argentsea generate` sets this variable to a crate's folder while it builds the crate to learn
/// its structs.
pub const DESCRIBE_ENV: &str = "ARGENTSEA_DESCRIBE";

/// What `build.rs` gives the derives in place of a catalog's path while [`DESCRIBE_ENV`] is set.
pub const DESCRIBING: &str = "describing";

/// A table that generated scripts maintain, as the last of them leaves it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Generated {
    /// The table.
    pub table: QualifiedName,
    /// The fingerprint of the struct that the script was made from.
    pub fingerprint: u64,
    /// The fingerprint of the variant names behind its enums' numbers, or 0 if the script records
    /// none.
    pub numbering: u64,
    /// The hash of each of those enums.
    pub enums: Vec<u64>,
    /// Where the last generated script records the table.
    pub at: Location,
    /// The quoted names of the current read, write and clear routines.
    pub routines: [String; 3],
    /// The quoted names of the read, write and clear that check the etag in the table's row. If
    /// there are none, the state's etag is kept as for hand-written routines.
    pub checked: Option<[String; 3]>,
    /// The quoted names of the set-based read and write, where they can be used, each with how a
    /// batch fills its parameters.
    pub batches: [Option<(String, Vec<Fill>)>; 2],
    /// Its constraints and finders.
    pub rules: Rules,
    /// The names that the finders of its other indexes would have.
    pub without_finder: Vec<String>,
    /// Each parameter or column that could not have its field's name, with that field's name.
    pub aliases: Vec<(String, String)>,
}
