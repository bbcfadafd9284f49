//! Grains and their activations: the seam that an actor engine drives, and that tests use directly.

mod activation;
mod context;
mod declarations;
mod definition;
mod failing_storage;
mod gate;
mod hooks;
pub(crate) mod hosted;
mod journal;
mod lifecycle;
mod record_owners;
mod turns;

pub use activation::Activation;
pub use context::{Context, DeactivationReason};
pub use declarations::Declarations;
pub use definition::{Grain, Setup};
pub use hooks::Hooks;
pub use lifecycle::{Lifecycle, Participant, Stage};
