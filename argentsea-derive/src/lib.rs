//! The derive macros of ArgentSea. Use them through the `argentsea` crate.
