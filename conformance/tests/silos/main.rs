//! The embedded silo, and the turns that both hosts share.

mod calls;
mod commits;
mod handles;
mod lease;
mod lifecycle;
mod probe;
mod repeats;
mod rig;
mod rivals;
mod services;
