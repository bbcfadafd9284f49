//! One delivery of a job, and what its outcome does to the job's row.

use std::panic::{AssertUnwindSafe, catch_unwind};

use futures_util::FutureExt;
use metrics::{counter, gauge};

use super::state::JobServiceState;
use super::stored::StoredJob;
use super::table::{Change, Status};
use super::{Job, JobOutcome};
use crate::base::error::Error;
use crate::base::time::later;

/// How much of an error's message a row keeps.
const ERROR_CHARS: usize = 1000;

pub(super) async fn run(service: &JobServiceState, job: &Job, mut stored: StoredJob) -> Change {
    let outcome = deliver(service, job).await;
    let (id, now) = (job.handle.job, service.client.clock().now());
    (stored.crashes, stored.error) = (0, None);
    stored.round = stored.round.wrapping_add(outcome.is_ok().into());
    let (label, change) = match outcome {
        Ok(JobOutcome::Completed) => ("completed", Change::end(id)),
        Ok(JobOutcome::InProgress(delay)) => {
            let change = Change::to(Status::Waiting, id, later(now, delay));
            ("in_progress", change)
        }
        Ok(JobOutcome::Reschedule(due)) => {
            (stored.due, stored.failures) = (due.into(), 0);
            ("rescheduled", Change::to(Status::Waiting, id, due))
        }
        Err(error) => fail(service, job, &error, &mut stored),
    };
    let shard = job.handle.tenant().to_string();
    counter!("argentsea.jobs.attempts", "argentsea.shard" => shard, "argentsea.outcome" => label)
        .increment(1);
    match change.status {
        Some(_) => change.storing(stored.to_json()),
        None => change,
    }
}

async fn deliver(service: &JobServiceState, job: &Job) -> Result<JobOutcome, Error> {
    struct Running(metrics::Gauge);
    impl Drop for Running {
        fn drop(&mut self) {
            self.0.decrement(1);
        }
    }
    let running = Running(gauge!("argentsea.jobs.running"));
    running.0.increment(1);

    let delivery = AssertUnwindSafe(async { service.host.deliver(job).await }).catch_unwind();
    let limit = service.options.attempt_timeout;
    match tokio::time::timeout(limit, delivery).await {
        Ok(Ok(outcome)) => outcome,
        Ok(Err(_)) => Err(Error::other("the job's handler panicked")),
        Err(_) => {
            let message = format_args!("the attempt timed out after {limit:?}");
            Err(Error::unavailable(message, true))
        }
    }
}

fn fail(
    service: &JobServiceState,
    job: &Job,
    error: &Error,
    stored: &mut StoredJob,
) -> (&'static str, Change) {
    let Job {
        handle,
        name,
        attempt,
        ..
    } = job;
    let message = format!("attempt {attempt}: {error}");
    stored.error = Some(message.chars().take(ERROR_CHARS).collect());
    let (id, now) = (handle.job, service.client.clock().now());
    let policy = AssertUnwindSafe(|| (service.options.retry)(job, error));
    let delay = catch_unwind(policy).unwrap_or_else(|_| {
        service.note_failure(&Error::other("the jobs' retry policy panicked"));
        None
    });
    let Some(delay) = delay else {
        tracing::error!(%handle, name, attempt, %error, "a job failed for the last time, and is kept as failed");
        // An operator's retry starts again with attempt 1.
        stored.failures = 0;
        return ("failed", Change::to(Status::Failed, id, now));
    };
    tracing::warn!(%handle, name, attempt, ?delay, %error, "a job failed, and will be retried");
    stored.failures = *attempt;
    (
        "retried",
        Change::to(Status::Waiting, id, later(now, delay)),
    )
}
