//! What the set-based routines of both dialects have in common.
//!
//! They serve the calls of a checked routine that a node has gathered, which are numbered from 1 as
//! *items*. Their last result lists the items that they served; the node sends each of the others
//! again, alone. Unless their first parameter allows it, they refuse tables that run users' code.

pub const UNBATCHED: &str =
    "    -- A list has changed since this version, so each write must come alone.";
