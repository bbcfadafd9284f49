//! Compiles an application's SQL scripts into the catalog against which ArgentSea's derives
//! check structs. No database is needed.
//!
//! Call [`build`] from the `main` of the crate's `build.rs`:
//!
//! ```no_run
//! argentsea_schema::build();
//! ```

// Parts of the model are there for result inference.
#![allow(dead_code)]

mod build;
mod compile;
mod diagnostic;
mod infer;
mod limits;
mod model;
mod project;
mod replay;
mod syntax;

pub use build::{build, build_shipped};
