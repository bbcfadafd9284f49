//! Runs ArgentSea [grains](argentsea::Grain).
//!
//! A [`Silo`] hosts grains, and fires their reminders and jobs. [`Grains`] calls them, from the rest
//! of the program or from another grain. By default the silo is embedded: it needs no other server
//! than the databases, and is the only one of its cluster.
//!
//! ```
//! use argentsea::{Client, DurableValue, Error, Grain, Journal, Setup, ShardKey};
//! use argentsea_silo::{SiloBuilder, messages};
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
//! #[messages]
//! impl Counter {
//!     async fn add(&mut self, more: u64) -> Result<u64, Error> {
//!         let count = self.count.get().unwrap_or(&0) + more;
//!         self.count.set(count)?;
//!         self.journal.write().await?;
//!         Ok(count)
//!     }
//! }
//!
//! #[tokio::main]
//! async fn main() -> Result<(), Error> {
//!     // With databases: `SiloBuilder::from_file("appsettings.json")?`
//!     let silo = SiloBuilder::new(Client::in_memory()).grain(Counter::messages).start().await?;
//!     let counter = silo.grains().get::<Counter>(ShardKey::new(7, 1));
//!     assert_eq!(counter.add(2).await?, 2);
//!     silo.stop().await
//! }
//! ```
//!
//! What a turn writes commits as one unit when its handler returns `Ok`. A call with an
//! [idempotency key](GrainCall::idempotency_key) takes effect once, however often it is made.

// In layers: each module uses only those above it.
mod call_id;
mod chain;
mod codec;
mod message;
mod settings;

mod request;

mod turn;

mod outbox;

mod grain_call;
mod grain_type;
mod grains;

mod activations;
mod services;
mod silo;

mod plan;

mod embedded;
#[cfg(feature = "restate")]
mod restate;

mod builder;
mod connect;

/// Makes each method of a grain's `impl` block a message, and gives [`GrainRef`] a method to call it.
///
/// For `impl Account` it adds the trait `AccountHandle`, which callers import, and the function
/// `Account::messages`, which [`SiloBuilder::grain`] takes. Keep helpers in another `impl` block.
///
/// | In a method | |
/// |---|---|
/// | `&self` or `&mut self` | comes first. The method may be `async` |
/// | `cx: &Context` | is optional, and is no part of the message |
/// | other arguments | are the message's fields, by name. They are `serde` types, or references such as `&str`. `#[serde(...)]` applies to the field |
/// | `-> Result<T, E>` | replies with `T`, or fails the turn. Any other type is the reply |
/// | `#[message(name = "...")]` | keeps the message's name when the method is renamed |
pub use argentsea_derive::messages;
pub use builder::SiloBuilder;
pub use grain_call::GrainCall;
pub use grain_type::GrainType;
pub use grains::{GrainRef, Grains};
pub use message::{Handler, Message};
#[cfg(feature = "restate")]
pub use restate::propagate_traces;
pub use silo::Silo;

#[doc(hidden)]
pub mod __private {
    pub use argentsea::{Context, Error};
    pub use serde;
}
