//! What a handle and a generated write agree on about lists. Generated scripts hold these numbers.

/// What has become of a child that a checked write is sent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RowChange {
    /// Nothing. It is sent to name the parent of a child that has changed.
    Unchanged = 0,
    /// It is new.
    Added = 1,
    /// Its values or its ordinal have changed.
    Edited = 2,
    /// It is gone, with all that it held.
    Removed = 3,
}

/// How far apart the ordinals of children with a key start.
pub const ORDINAL_STEP: i64 = 1024;

/// The error of a checked write whose version needs the lists whole, by dialect.
pub const NEEDS_WHOLE_LISTS: [&str; 2] = ["AS021", "51021"];

/// The error of a checked write that did not find the children that it was to change, by dialect.
/// A trigger of an earlier write has changed them.
pub const CHILDREN_DIFFER: [&str; 2] = ["AS022", "51022"];
