//! The modules at this level run on every back end.

mod aggregates;
mod batches;
mod calls;
mod cluster;
mod errors;
mod faults;
mod finders;
mod grain_journals;
mod grain_records;
mod grains;
mod jobs;
mod journal;
mod lifecycle;
mod memory;
mod outside;
mod pooler;
mod records;
mod registry;
mod resilience;
mod shards;
mod storage;
mod tombstones;
mod transactions;
mod units;
mod values;
