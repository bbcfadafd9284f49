//! Brings the common database and every tenant's up to a crate's scripts, and compares them with
//! those scripts. This is what `argentsea migrate` and `argentsea verify` run.
//!
//! A program carries its scripts if its `build.rs` calls `argentsea_schema::bundle_scripts()`;
//! [`scripts!`] then gives them.
//!
//! ```no_run
//! use argentsea::migrate::{Migrator, Scripts};
//! use argentsea::{Config, Error};
//!
//! async fn onboard(config: &Config, scripts: Scripts, shard: i16) -> Result<(), Error> {
//!     let migrator = Migrator::new(config, scripts).shard(shard).create(true);
//!     migrator.run().await?.into_result()
//! }
//! ```

mod adopt;
mod advance;
mod apply;
mod attribution;
mod canary;
mod compare;
pub(crate) mod create;
mod deploy;
mod difference;
pub(crate) mod errors;
mod examiner;
mod fleet;
mod hazards;
mod history;
mod ignored;
mod indexes;
mod ledger;
pub(crate) mod lock;
pub(crate) mod logins;
mod migrator;
mod objects;
mod options;
mod owners;
mod pairing;
mod plan;
mod reassign;
mod recode;
mod reconciled;
mod recording;
mod reference;
pub(crate) mod registry;
mod rehearsal;
mod replay;
mod report;
mod retype;
mod rewrites;
pub(crate) mod rights;
mod roles;
mod scratch;
mod scripts;
mod separate;
pub(crate) mod session;
mod steps;
mod verify;
mod wait;
mod watch;
mod words;
mod writers;

pub(crate) use create::open as open_server;
pub(crate) use lock::NO_LIMITS;
pub(crate) use session::{PerDialect, Session};

pub use difference::Difference;
pub use migrator::Migrator;
pub use report::{Outcome, Progress, Report, Status};
pub use scripts::Scripts;
pub use wait::Wait;

#[doc(hidden)]
pub use reconciled::replacement_mark;

#[doc(inline)]
pub use crate::__scripts as scripts;
