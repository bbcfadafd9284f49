//! Runs ArgentSea [grains](argentsea::Grain) on one machine or many.
//!
//! A [`Silo`] hosts grains, and fires their reminders and jobs. [`Grains`] calls them, from a client
//! or from another grain. Placement, transport and failover are those of the engine `coactor`,
//! whose leases and owners are kept in the common database.
//!
//! ```no_run
//! use argentsea::{Context, DurableValue, Error, Grain, Journal, Setup, ShardKey};
//! use argentsea_coactor::{Handler, Message, SiloBuilder};
//! use serde::{Deserialize, Serialize};
//!
//! struct Counter { count: DurableValue<u64>, journal: Journal }
//!
//! impl Grain for Counter {
//!     const TYPE: &'static str = "counter";
//!     type Key = ShardKey<i64>;
//!     fn setup(s: &mut Setup<Self>) -> Result<Self, Error> {
//!         Ok(Self { count: s.value("count")?, journal: s.journal() })
//!     }
//! }
//!
//! #[derive(Deserialize, Serialize)]
//! struct Add(u64);
//!
//! impl Message for Add {
//!     const NAME: &'static str = "add";
//!     type Reply = u64;
//! }
//!
//! impl Handler<Add> for Counter {
//!     async fn handle(&mut self, Add(more): Add, _: &Context) -> Result<u64, Error> {
//!         let count = self.count.get().unwrap_or(&0) + more;
//!         self.count.set(count)?;
//!         self.journal.write().await?;
//!         Ok(count)
//!     }
//! }
//!
//! #[tokio::main]
//! async fn main() -> Result<(), Error> {
//!     let silo = SiloBuilder::from_file("appsettings.json")?
//!         .grain::<Counter>(|counter| counter.handles::<Add>())
//!         .start()
//!         .await?;
//!     let counter = silo.grains().get::<Counter>(ShardKey::new(7, 1));
//!     println!("{}", counter.call(Add(2)).await?);
//!     silo.stop().await
//! }
//! ```
//!
//! A call runs at most once. Nothing is authenticated or encrypted between silos and clients, so
//! they belong on a trusted network.

mod address;
mod caller;
mod chain;
mod message;
mod silo;
mod store;
mod wire;

pub use caller::{GrainRef, Grains};
pub use message::{Handler, Message};
pub use silo::{GrainType, Silo, SiloBuilder};

#[cfg(doctest)]
#[doc = include_str!("../../docs/engine.md")]
mod manual {}
