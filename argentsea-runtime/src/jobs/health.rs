//! The jobs that need an operator.

use std::collections::BTreeMap;

use metrics::gauge;
use parking_lot::Mutex;

use super::JobShardId;
use crate::client::Client;

/// A tenant's jobs that will not run until an operator steps in, from
/// [`Jobs::health`](super::Jobs::health).
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct JobHealth {
    /// The tenant's `ShardId`.
    pub tenant: i16,
    /// How many jobs have used up their retries.
    pub failed: u64,
    /// How many jobs are held because silos kept dying while they ran.
    pub poisoned: u64,
    /// The shards of format 1 that are marked as poisoned, with all their jobs.
    pub poisoned_shards: Vec<JobShardId>,
}

/// What a client's service last read of each tenant that has something to report.
#[derive(Default)]
struct Reports(Mutex<BTreeMap<i16, JobHealth>>);

impl JobHealth {
    pub(super) fn all(client: &Client) -> Vec<Self> {
        let reports = client.extensions.shared::<Reports>();
        reports.0.lock().values().cloned().collect()
    }

    pub(super) fn publish(self, client: &Client) {
        let (tenant, shards) = (self.tenant, self.poisoned_shards.len() as u64);
        let counts = [
            ("failed", self.failed),
            ("poisoned", self.poisoned),
            ("poisoned_shard", shards),
        ];
        let is_healthy = counts.iter().all(|(_, count)| *count == 0);
        let reports = client.extensions.shared::<Reports>();
        let former = match is_healthy {
            true => reports.0.lock().remove(&tenant),
            false => reports.0.lock().insert(tenant, self),
        };
        // A tenant that has always been healthy adds no series.
        if is_healthy && former.is_none() {
            return;
        }
        for (status, count) in counts {
            gauge!("argentsea.jobs.held", "argentsea.shard" => tenant.to_string(), "argentsea.status" => status)
                .set(count as f64);
        }
    }
}
