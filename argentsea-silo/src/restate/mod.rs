//! The host for many machines. Each grain is a virtual object of Restate's, which queues its turns.
//!
//! A [`caller`] seals a request and posts it to the [`ingress`]. Restate invokes a silo's
//! [`endpoint`], which runs the turn and seals the answer. Nothing else is journaled: the tenant's
//! database says whether an activation is current, and whether a request has been applied. A [`witness`]
//! lets a request's first ticket run only once, so that a turn which writes nothing stores nothing.

mod caller;
mod endpoint;
mod envelope;
mod host;
mod ingress;
mod keys;
mod protocol;
mod server;
mod settings;
mod signature;
mod traces;
mod witness;

pub(crate) use caller::transport;
pub(crate) use host::start;
pub use traces::propagate_traces;
