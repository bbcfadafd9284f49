//! A call whose rows are kept, and which may go in a batch.

use std::time::Duration;

use tokio::time::Instant;
use tracing::Instrument;

use super::Repeat;
use super::batch::{BatchRows, Batchable, CallOutcome};
use super::batch_sender::QueuedCall;
use super::link::Link;
use super::pipeline::Fetch;
use super::telemetry::Activity;
use crate::base::error::{Error, Reach};
use crate::driver::{Buffered, Request};
use crate::mapping::RowSets;

/// The rows of a call.
pub(crate) enum Reply {
    Own(Buffered),
    Shared(BatchRows),
}

impl Reply {
    pub fn rows(&self) -> &dyn RowSets {
        match self {
            Self::Own(rows) => &rows.step,
            Self::Shared(share) => share,
        }
    }

    /// The rows of the prelude. A call that has one is never in a batch.
    pub fn prelude(&self) -> &dyn RowSets {
        match self {
            Self::Own(rows) => &rows.prelude,
            Self::Shared(share) => share,
        }
    }
}

impl Link {
    /// Runs a call, in a batch with others if it is `batchable` and others are under way.
    pub async fn fetch(
        &self,
        request: Request<'_>,
        repeat: Repeat,
        batchable: Option<Batchable<'_>>,
    ) -> Result<Reply, Error> {
        let (route, mut deadline) = self.depart().await?;
        let activity = Activity::of(request.step, repeat.may_write);
        let mut observation = route.target.observe(activity, deadline.now);
        let span = observation.span.clone();
        let attempts = async {
            let join = |batchable| QueuedCall::join(&route, request, batchable, deadline);
            let mut queued = batchable.map(join).transpose()?;
            let mut reach = Reach::Undone;
            if let Some(batched) = queued.as_ref().filter(|queued| !queued.is_lone()) {
                let failure = match batched.outcome().await {
                    CallOutcome::Served(share) => {
                        observation.served_in_batch_of(share.batch_size());
                        return Ok(Reply::Shared(share));
                    }
                    CallOutcome::Unsent => None,
                    CallOutcome::Alone(failure) => {
                        // It may wait for a lock now, and later calls should not wait for that.
                        queued = None;
                        failure
                    }
                };
                deadline.now = Instant::now();
                if let Some(failure) = failure {
                    if repeat.may_write && failure.reach() == Reach::Unknown {
                        reach = Reach::Unknown;
                    }
                    if deadline.left() == Some(Duration::ZERO) {
                        return Err(failure.with_reach(reach));
                    }
                }
            }
            let start = (route.clone(), deadline, reach);
            let attempt = Fetch { request, repeat };
            let rows = self.retry(start, repeat, attempt, &mut observation).await?;
            drop(queued);
            Ok(Reply::Own(rows))
        };
        let result = attempts.instrument(span).await;
        observation.finish(result.as_ref().err());
        result.map_err(|error| error.with_context(&self.destination))
    }
}
