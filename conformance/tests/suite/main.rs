//! The modules at this level run on every back end.

mod calls;
mod faults;
mod storage;
