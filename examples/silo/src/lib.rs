//! The grains and their messages, which silos and clients share.

pub mod cart;
pub mod subscriber;
