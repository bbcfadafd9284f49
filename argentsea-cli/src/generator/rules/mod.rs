//! Constraints, indexes and finders: from a struct's attributes to the model's rules.

mod comparable;
mod evolve;
mod fields;
pub mod fill;
mod formula;
mod literal;
mod parse;
pub mod print;
mod references;
pub mod term;
mod wanted;

pub use self::evolve::{next, rename_indexes};
pub use self::references::{Models, in_order, settle};
