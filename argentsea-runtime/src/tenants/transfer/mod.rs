//! Carries a tenant's database to another place. The dialect is chosen here, and only here.

pub(super) mod archive;
mod clock;
#[cfg(feature = "postgres")]
mod postgres;
mod seam;
mod site;
mod sqlserver;

pub(super) use seam::{Move, Server, export};
pub(super) use site::{Site, State};
