//! Durable jobs: one-shot calls to grains that are delivered at least once, and never early.
//!
//! [`Jobs`] and a unit of work schedule and cancel them, as rows in their tenants' databases. Each
//! silo runs a [`JobService`], which moves the jobs that are due into a journal of its own, hands
//! them to the engine's [`JobHost`], and puts back those that dead silos were running.

mod attempt;
mod claim;
mod discovery;
mod handle;
mod health;
mod job;
mod listing;
mod options;
mod own_shard;
mod ownership;
mod runner;
mod scheduler;
mod service;
mod shard_journal;
mod state;
mod stored;
mod table;
mod unit;

pub use handle::{JobHandle, JobShardId};
pub use health::JobHealth;
pub use job::{Job, JobHost, JobOutcome};
pub use listing::{JobStatus, ListedJob};
pub use options::JobOptions;
pub use scheduler::Jobs;
pub use service::JobService;
pub use state::JobShardPhase;
