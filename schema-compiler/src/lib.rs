//! Compiles SQL scripts into the catalog that the ArgentSea derives check structs against.
