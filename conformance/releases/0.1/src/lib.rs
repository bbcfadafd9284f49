//! Every later release must build this crate as it stands, and open the databases that it left.
//!
//! `databases/` has the output of `pg_dump --no-owner` after a migration and [`story::tell`].

pub mod api;
pub mod grain;
pub mod model;
pub mod story;
