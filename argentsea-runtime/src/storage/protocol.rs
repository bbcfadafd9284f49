//! What a derive says of how a state is stored in one dialect, besides its read, write and clear.

use std::sync::atomic::AtomicBool;

use super::StateRules;
use super::lists::Lists;
use crate::mapping::{SetPlan, WholePlan};

/// How a state's etag is kept, and whether its calls go together.
#[derive(Debug)]
pub struct Protocol {
    /// What identifies its records: the name that their etags and tombstones are stored under.
    pub record_name: &'static str,
    /// Whether its tables are generated. Their keys never change, so they are stored as their text,
    /// and others by their values.
    pub is_generated: bool,
    /// The table in which each record is one row, if hand-written scripts show that.
    pub root_table: Option<&'static str>,
    /// What its `batch` attribute says.
    pub batch: Option<bool>,
    /// Its generated routines that check the etag in its row.
    pub checked: Option<Checked>,
    /// Its constraints and finders, and the references to it, if there are any.
    pub rules: Option<&'static StateRules>,
    /// Its lists.
    pub lists: Lists,
}

/// Each takes the parameters of the plain routine, then the key's text. A write and a clear then
/// take the expected etag, the new one, and whether the record existed. A write with lists
/// ends with whether they are whole and, if not, what has become of each child that it is sent.
#[derive(Debug)]
pub struct Checked {
    /// Its first result has the plain read's columns, then whether the record exists, and its etag.
    /// The ordinals of each `Vec` follow there, or in that list's own result.
    /// If it reads in several steps, a last result has those two again.
    pub read: WholePlan,
    /// The write.
    pub write: WholePlan,
    /// The clear.
    pub clear: WholePlan,
    /// The set-based form of the read.
    pub read_many: Option<SetPlan>,
    /// The set-based form of the write.
    pub write_many: Option<SetPlan>,
    /// Whether a database has answered that this version must send its lists whole.
    pub needs_whole_lists: AtomicBool,
}
