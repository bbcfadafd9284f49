//! Finders: queries by a generated table's index, which return handles.

mod argument;
mod builder;
mod page;

pub use argument::Comparable;
pub use builder::{End, Finder, Unique, finder, read_key};
pub use page::{Page, Tenants};
