//! A call finds the session that it was checked for, and leaves it as it found it.

mod deaths;
mod leftovers;
mod rig;
mod search_path;
mod sizes;
mod sqlserver;
