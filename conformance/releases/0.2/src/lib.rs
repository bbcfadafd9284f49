//! Every later release must build this crate as it stands, and open the databases that it left.
//!
//! `databases/` has the output of `pg_dump --no-owner` after a migration and [`story::tell`], and
//! the archive that this gave. What 0.1 could store is in that release's crate.

pub mod grain;
pub mod model;
pub mod story;
