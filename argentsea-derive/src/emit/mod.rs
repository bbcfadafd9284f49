//! Writes the expansion, from the input and what was looked up for it.

mod access;
pub mod call;
mod check;
pub mod fallback;
mod field_types;
mod finder;
mod mapped;
pub mod model;
mod numbering;
mod other_variant;
mod packed_list;
mod protocol;
mod shape;
mod signature;
mod slots;
pub mod sql_value;
pub mod state;
mod table;
mod type_override;
mod underline;
pub mod variants;
