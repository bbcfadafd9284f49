//! What the client knows of constraints and indexes: their order, their errors, and how memory keeps them.

#[cfg(feature = "testing")]
pub(super) mod ledger;
#[cfg(feature = "testing")]
pub(super) mod rows;
pub(super) mod scalar;
pub(super) mod violation;
