//! The statements that create tables, and that take them from one model to the next.

mod alter;
mod create;
mod documents;
mod fill;
mod guard;
mod keys;
mod postgres;
mod rename;
mod rules;
mod sqlserver;
mod statements;
mod variants;

pub use self::create::{Ddl, REPORTER};
