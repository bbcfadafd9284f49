//! `argentsea tenant move`, `copy`, `export` and `import`, between two servers.

mod archives;
mod contents;
mod failures;
mod load;
mod pair;
mod separation;
