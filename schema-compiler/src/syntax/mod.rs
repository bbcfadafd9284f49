//! Text, tokens and a cursor over them. Nothing here knows what a script defines.

mod cursor;
mod lexer;
mod name;
mod source;
mod token;

pub use cursor::Cursor;
pub use lexer::Lexer;
pub use name::{Name, stored_identifier};
pub use source::{Fragment, Source};
pub use token::{Kind, Token};
