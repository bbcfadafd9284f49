//! Actor state in normalized SQL tables, one database per tenant, checked at build time.
