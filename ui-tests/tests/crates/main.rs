//! What only the build of a whole crate shows.

mod builds;
mod scratch;
