//! Scheduling, and what a handler's answer does.

use argentsea::memory::{Fault, Service};
use conformance::{assert_fails, on_every_backend};
use futures_util::future::join_all;

use super::*;

on_every_backend![
    a_job_is_stored_in_its_tenant_delivered_whole_and_removed,
    a_job_from_a_client_without_a_service_runs_at_once,
    failures_are_counted_across_owners,
    a_failed_job_is_kept_and_reported_until_it_is_retried_or_cancelled,
    a_service_has_only_its_own_jobs,
];

async fn a_job_is_stored_in_its_tenant_delivered_whole_and_removed(backend: Backend) {
    let rig = Rig::new(backend);
    let mut silo = rig.silo().await;
    let (jobs, due) = (silo.client.jobs(), rig.clock.now() + MINUTE + INSTANT);
    let metadata = [("note", "größe \"1\"\n\0"), ("", "")];
    let handle = jobs
        .schedule(&grain(2), "a/b 🦀", due, &metadata)
        .await
        .unwrap();
    let listed = jobs.list(2, JobStatus::Waiting, 9).await.unwrap();
    assert_eq!(
        (listed.len(), listed[0].job.handle, listed[0].at),
        (1, handle, due)
    );
    let last = year_10000() - SECOND;
    jobs.schedule(&grain(1), "never", last, &[]).await.unwrap();
    assert_eq!(rig.listed(JobStatus::Waiting).await[0].at, last);

    rig.clock.advance(MINUTE + INSTANT);
    let job = silo.next().await.complete();
    assert_eq!(
        (job.handle, &*job.name, job.due, job.attempt),
        (handle, "a/b 🦀", due, 1)
    );
    assert_eq!((job.grain.shard(), job.grain), (Some(2), grain(2)));
    assert_eq!(
        job.metadata,
        metadata
            .map(|(key, value)| (key.into(), value.into()))
            .into()
    );

    rig.clock.advance(HOUR);
    eventually("retirement", async || silo.service.shards().is_empty()).await;
    assert!(rig.shards(2).await.is_empty() && silo.is_quiet());

    let unsharded = GrainId::of("user", &7_i64).unwrap();
    let handle = jobs
        .schedule(&unsharded, "welcome", due, &[])
        .await
        .unwrap();
    assert_eq!(
        (handle.shard().tenant(), silo.next().await.complete().grain),
        (1, unsharded)
    );
}

async fn a_job_from_a_client_without_a_service_runs_at_once(backend: Backend) {
    let rig = Rig::new(backend);
    let mut silo = rig.silo().await;
    // The clock stands still, so no scan but the first can find these.
    for _ in 0..2 {
        let handle = rig.schedule(NOW).await;
        assert_eq!(silo.next().await.complete().handle, handle);
    }
}

async fn failures_are_counted_across_owners(backend: Backend) {
    let rig = Rig::new(backend);
    let mut first = rig.silo().await;
    let handle = rig.schedule(NOW).await;
    first.next().await.fail();
    eventually("the outcome", async || {
        rig.handles(JobStatus::Waiting).await == [handle]
    })
    .await;
    rig.clock.advance(2 * SECOND);
    // The answer to this one dies with the silo.
    let unanswered = first.next().await;
    first.crash().await;

    let again = rig.silo().await.next().await.complete();
    assert_eq!((again.attempt, again), (2, unanswered.job));
}

async fn a_failed_job_is_kept_and_reported_until_it_is_retried_or_cancelled(backend: Backend) {
    let rig = Rig::new(backend);
    let twice = |job: &Job, _: &Error| (job.attempt < 2).then_some(NOW);
    let mut silo = rig.silo_with(JobOptions::new().retry(twice)).await;
    let (handle, jobs) = (rig.schedule(NOW).await, rig.outsider.jobs());
    for is_last in [false, true] {
        assert!(!jobs.retry(handle).await.unwrap(), "it has not failed");
        assert_eq!(
            [
                silo.next().await.fail().attempt,
                silo.next().await.fail().attempt
            ],
            [1, 2]
        );
        eventually("the outcome", async || {
            rig.handles(JobStatus::Failed).await == [handle]
        })
        .await;
        let error = rig.listed(JobStatus::Failed).await.remove(0).error;
        assert_eq!(error.unwrap(), "attempt 2: out of tea");
        let health = || {
            Vec::from_iter(
                silo.client
                    .jobs()
                    .health()
                    .iter()
                    .map(|it| (it.tenant, it.failed)),
            )
        };
        eventually("the report", async || health() == [(1, 1)]).await;
        assert!(match is_last {
            false => jobs.retry(handle).await.unwrap(),
            true => rig.cancel(handle).await,
        });
    }
    assert!(rig.is_empty().await && !jobs.retry(handle).await.unwrap());
}

async fn a_service_has_only_its_own_jobs(backend: Backend) {
    let rig = Rig::new(backend);
    let config = (rig.backend.config()).set("OrleansConfig:ServiceId", "default/other");
    let stranger = rig.backend.client_with(config.build().unwrap());
    let stranger = stranger.with_clock(rig.clock.clone());
    let foreign = schedule(&stranger, 1, NOW).await.unwrap();
    assert!(rig.is_empty().await && !rig.cancel(foreign).await);
    let (mut silo, own) = (rig.silo().await, rig.schedule(SECOND).await);
    rig.clock.advance(SECOND);
    assert_eq!(silo.next().await.complete().handle, own);
    rig.until_empty().await;
    assert!(silo.is_quiet() && stranger.jobs().cancel(foreign).await.unwrap());
}

async fn assert_gone(rig: &Rig, silo: &Silo) {
    rig.advance(24 * HOUR).await;
    assert!(silo.is_quiet() && rig.shards(1).await.is_empty() && rig.is_empty().await);
}

#[tokio::test]
async fn retries_double_up_to_an_hour_for_three_days() {
    let rig = Rig::in_memory();
    let (mut silo, start) = (rig.silo().await, rig.clock.now());
    let handle = rig.schedule(SECOND).await;
    for attempt in 1..=84 {
        let delay = (SECOND * (1 << (attempt - 1).min(12))).min(HOUR);
        assert_eq!(after(&rig, &mut silo, delay).await.fail().attempt, attempt);
    }
    assert!(rig.clock.now() > start + 72 * HOUR);
    rig.advance(1000 * HOUR).await;
    assert!(silo.is_quiet());
    assert_eq!(rig.handles(JobStatus::Failed).await, [handle]);
}

#[tokio::test]
async fn the_retry_policy_sees_a_panic_as_a_failure_and_may_panic_itself() {
    let rig = Rig::in_memory();
    let policy = |_: &Job, error: &Error| {
        assert!(error.to_string().contains("panicked"));
        Some(MINUTE)
    };
    let mut silo = rig.silo_with(JobOptions::new().retry(policy)).await;
    let handle = rig.schedule(NOW).await;
    drop(silo.next().await);
    assert_eq!(after(&rig, &mut silo, MINUTE).await.fail().attempt, 2);
    settle().await;
    assert_eq!(rig.handles(JobStatus::Failed).await, [handle]);
    assert!(
        silo.service
            .last_failure()
            .unwrap()
            .to_string()
            .contains("policy")
    );
}

#[tokio::test]
async fn polling_keeps_the_attempt_and_rescheduling_resets_it() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo().await;
    let handle = rig.schedule(NOW).await;
    silo.next().await.fail();
    after(&rig, &mut silo, 2 * SECOND)
        .await
        .answer(JobOutcome::InProgress(MINUTE));
    let polled = after(&rig, &mut silo, MINUTE).await;
    let due = rig.clock.now() + 5 * HOUR;
    assert_eq!(polled.answer(JobOutcome::Reschedule(due)).attempt, 2);

    settle().await;
    silo.crash().await;
    let mut heir = rig.silo().await;
    let job = after(&rig, &mut heir, 5 * HOUR).await.complete();
    assert_eq!((job.handle, job.due, job.attempt), (handle, due, 1));
    assert_gone(&rig, &heir).await;
}

#[tokio::test]
async fn nothing_is_acknowledged_or_delivered_before_it_is_stored() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo().await;
    let first = rig.schedule(MINUTE).await;
    (rig.memory()).inject(Fault::before_commit(Service::Journal).stalling());
    let (client, jobs) = (silo.client.clone(), silo.client.jobs());
    let scheduling = tokio::spawn(async move { schedule(&client, 1, NOW).await });
    let cancelling = tokio::spawn(async move { jobs.cancel(first).await });
    settle().await;
    assert!(!scheduling.is_finished() && !cancelling.is_finished() && silo.is_quiet());
    rig.memory().heal();
    assert!(cancelling.await.unwrap().unwrap());
    assert_eq!(
        silo.next().await.complete().handle,
        scheduling.await.unwrap().unwrap()
    );
}

#[tokio::test]
async fn a_shard_is_deleted_once_its_hour_has_passed_and_it_is_empty() {
    let rig = Rig::in_memory();
    let (mut silo, start) = (rig.silo().await, rig.clock.now());
    rig.schedule(MINUTE).await;
    after(&rig, &mut silo, MINUTE).await.complete();
    let shard = silo.shard();
    assert_eq!(shard.window_start(), start);

    rig.schedule(58 * MINUTE).await;
    let running = after(&rig, &mut silo, 58 * MINUTE).await;
    rig.advance(2 * MINUTE).await;
    assert_eq!(rig.shards(1).await, [journal_id(shard)]);
    running.complete();
    settle().await;
    assert!(rig.shards(1).await.is_empty() && silo.service.shards().is_empty());
}

#[tokio::test]
async fn stripes_share_a_tenants_jobs_and_start_them_in_batches() {
    let rig = Rig::in_memory();
    let silo = (rig.silo_with(JobOptions::new().stripes(3).max_per_tenant(90))).await;
    join_all((0..90).map(|_| rig.schedule(MINUTE))).await;
    let before = rig.memory().commits(Service::Journal, Some(1));
    rig.advance(MINUTE).await;
    assert_eq!(
        (silo.service.shards().len(), silo.deliveries.len()),
        (3, 90)
    );
    for (shard, _) in silo.service.shards() {
        assert_eq!(rig.contents(shard).await.matches("expire").count(), 30);
    }
    assert!(rig.memory().commits(Service::Journal, Some(1)) <= before + 9);
}

#[tokio::test]
async fn mistakes_are_errors_that_name_the_cause() {
    let rig = Rig::in_memory();
    let silo = rig.silo().await;
    let (jobs, now, cart) = (silo.client.jobs(), rig.clock.now(), grain(1));
    let long = "x".repeat(65_536);
    assert_fails!(jobs.schedule(&cart, "", now, &[]).await, "empty");
    assert_fails!(jobs.schedule(&cart, &long, now, &[]).await, "255");
    assert_fails!(jobs.schedule(&cart, "a", year_10000(), &[]).await, "9999");
    assert_fails!(
        jobs.schedule(&cart, "a", now, &[("k", &long)]).await,
        "65536"
    );
    assert_fails!(
        jobs.schedule(&cart, "a", now, &[("k", "1"), ("k", "2")])
            .await,
        "twice"
    );
    assert_fails!(jobs.schedule(&grain(9), "a", now, &[]).await, "no shard 9");
    assert_fails!("1/2/3".parse::<JobHandle>(), "handle");
    assert!(rig.is_empty().await);

    let start = |options| {
        let host = Host {
            sender: mpsc::unbounded_channel().0,
            is_overloaded: Arc::default(),
        };
        JobService::start(&silo.client, &silo.membership, host, options)
    };
    assert_fails!(start(JobOptions::new().window(Duration::ZERO)), "window");
    assert_fails!(start(JobOptions::new().stripes(0)), "stripes");
    assert_fails!(start(JobOptions::new().max_per_tenant(0)), "max_per_tenant");
    assert_fails!(start(JobOptions::new().attempt_timeout(NOW)), "time-out");
    assert_fails!(start(JobOptions::new().lookahead(MINUTE)), "lookahead");
    assert_fails!(start(JobOptions::new()), "already has a job service");
}
