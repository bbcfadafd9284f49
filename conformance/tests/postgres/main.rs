//! What is particular to PostgreSQL.

mod allocations;
mod capacity;
mod connections;
mod copy;
mod drift;
mod etags;
mod journal_crashes;
#[path = "../shared/marks.rs"]
mod marks;
mod named_statements;
mod onboarding;
mod own_transactions;
mod passwords;
mod pipelines;
mod races;
mod registry;
mod replicas;
mod retries;
mod routines;
mod secrecy;
mod telemetry;
mod tls;
mod types;
mod urls;
mod wide;

use argentsea::{Common, Endpoint};
use conformance::Backend;

fn writer(backend: &Backend) -> Endpoint<Common> {
    backend.client().database("Common").unwrap().writer()
}
