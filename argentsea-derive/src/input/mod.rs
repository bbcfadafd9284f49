//! Reads a derive's input and its attributes into a model, and refuses what is wrong in itself.
//!
//! Nothing here reads the catalog.

mod attr;
mod by_dialect;
mod call;
mod casing;
mod column_options;
mod extent;
mod field;
mod index;
mod other_variant;
mod role;
pub mod serde_notes;
mod sql_name;
mod sql_value;
mod state;
mod structure;
mod suggest;
mod table;
mod type_override;
mod variants;

pub use self::attr::{Attr, Attrs, Target};
pub use self::by_dialect::{ByDialect, try_by_dialect};
pub use self::call::{Call, reply_in};
pub use self::column_options::{ColumnOptions, doc};
pub use self::extent::{Extent, extent};
pub use self::field::Field;
pub use self::index::{Index, holds_in};
pub use self::other_variant::OtherVariant;
pub use self::role::Role;
pub use self::sql_name::{TypeName, identifier};
pub use self::sql_value::{Enum, SqlValue};
pub use self::state::{MAX_NAME, State, Table};
pub use self::structure::Struct;
pub use self::suggest::nearest;
pub use self::type_override::TypeOverride;
pub use self::variants::{Split, Variant, Variants};
