//! What services share: the choice between SQL and memory, their tenants, and purges.

#[cfg(any(feature = "journal", feature = "cluster"))]
mod choice;
#[cfg(feature = "storage")]
mod purge;
#[cfg(feature = "cluster")]
mod tenants;

#[cfg(any(feature = "journal", feature = "cluster"))]
pub(crate) use choice::backend;
#[cfg(feature = "storage")]
pub(crate) use purge::Purger;
#[cfg(feature = "cluster")]
pub(crate) use tenants::Tenants;
