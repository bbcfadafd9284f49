//! Scheduling, cancelling, and what a handler's answer does.

use argentsea::jobs::JobShardPhase;
use argentsea::memory::{Fault, Service};
use conformance::{assert_fails, on_every_backend};
use futures_util::future::join_all;

use super::*;

on_every_backend![
    a_job_is_stored_in_its_tenant_delivered_whole_and_removed,
    a_cancellation_reaches_the_owner_and_lasts,
    failures_are_counted_across_owners,
    a_job_scheduled_without_a_service_is_found,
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
    assert!(rig.contents(handle).await.contains(&handle.job_id()));
    assert_eq!(
        (rig.shards(1).await.len(), rig.shards(2).await.len()),
        (0, 1)
    );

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

    rig.until_stored(handle, "remove").await;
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

async fn a_cancellation_reaches_the_owner_and_lasts(backend: Backend) {
    let rig = Rig::new(backend);
    let (mut other, owner) = (rig.silo().await, rig.silo().await);
    let (near, far, kept) = (
        owner.schedule(MINUTE).await,
        owner.schedule(MINUTE).await,
        owner.schedule(2 * MINUTE).await,
    );
    assert!(owner.cancel(near).await && !owner.cancel(near).await);
    let sent: JobHandle = serde_json::from_str(&serde_json::to_string(&far).unwrap()).unwrap();
    assert!(!other.client.jobs().cancel_here(sent).await.unwrap());
    assert!(other.cancel(sent).await && !other.cancel(sent).await);
    assert!(
        !other
            .cancel(Job::new(grain(1), "never scheduled", rig.clock.now()).handle)
            .await
    );
    assert_fails!(rig.outsider.jobs().cancel(kept).await, "job service");

    other.is_overloaded.store(true, Ordering::Relaxed);
    owner.crash().await;
    other.membership.refresh().await.unwrap();
    assert!(!other.cancel(kept).await, "it has no live owner");
    other.is_overloaded.store(false, Ordering::Relaxed);
    rig.clock.advance(10 * MINUTE);
    assert_eq!(other.next().await.complete().handle, kept);
    eventually("retirement", async || rig.shards(1).await.is_empty()).await;
    assert!(other.is_quiet());
}

async fn failures_are_counted_across_owners(backend: Backend) {
    let rig = Rig::new(backend);
    let mut first = rig.silo().await;
    let handle = first.schedule(Duration::ZERO).await;
    first.next().await.fail();
    rig.until_stored(handle, r#""failures":1"#).await;
    rig.clock.advance(2 * SECOND);
    // The answer to this one dies with the silo.
    let unanswered = first.next().await;
    first.crash().await;

    let again = rig.silo().await.next().await.complete();
    assert_eq!((again.attempt, again), (2, unanswered.job));
}

async fn a_job_scheduled_without_a_service_is_found(backend: Backend) {
    let rig = Rig::new(backend);
    let handle = schedule(&rig.outsider, 2, Duration::ZERO).await.unwrap();
    assert!(!rig.outsider.jobs().cancel(handle).await.unwrap());
    assert_eq!(rig.silo().await.next().await.complete().handle, handle);
}

/// The next delivery, which must come exactly `delay` from now.
async fn after(rig: &Rig, silo: &mut Silo, delay: Duration) -> Delivery {
    rig.advance(delay - INSTANT).await;
    assert!(silo.is_quiet(), "a delivery came before {delay:?}");
    rig.advance(INSTANT).await;
    silo.deliveries.try_recv().expect("a delivery")
}

async fn assert_gone(rig: &Rig, silo: &Silo) {
    rig.advance(24 * HOUR).await;
    assert!(silo.is_quiet() && rig.shards(1).await.is_empty());
}

#[tokio::test]
async fn retries_double_and_the_fifth_failure_removes_the_job() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo().await;
    silo.schedule(SECOND).await;
    for (attempt, seconds) in (1..).zip([1, 2, 4, 8, 16]) {
        assert_eq!(
            after(&rig, &mut silo, seconds * SECOND)
                .await
                .fail()
                .attempt,
            attempt
        );
    }
    assert_gone(&rig, &silo).await;
}

#[tokio::test]
async fn the_retry_policy_is_replaceable_and_sees_a_panic_as_a_failure() {
    let rig = Rig::in_memory();
    let policy = |_: &Job, error: &Error| error.to_string().contains("panicked").then_some(MINUTE);
    let mut silo = rig.silo_with(JobOptions::new().retry(policy)).await;
    silo.schedule(Duration::ZERO).await;
    drop(silo.next().await);
    assert_eq!(after(&rig, &mut silo, MINUTE).await.fail().attempt, 2);
    assert_gone(&rig, &silo).await;
}

#[tokio::test]
async fn polling_keeps_the_attempt_and_rescheduling_resets_it() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo().await;
    let handle = silo.schedule(Duration::ZERO).await;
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
async fn a_running_attempt_does_not_bring_a_cancelled_job_back() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo().await;
    let handle = silo.schedule(Duration::ZERO).await;
    let running = silo.next().await;
    assert!(silo.cancel(handle).await);
    running.fail();
    assert_gone(&rig, &silo).await;
}

#[tokio::test]
async fn nothing_is_acknowledged_or_delivered_before_it_is_stored() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo().await;
    let first = silo.schedule(MINUTE).await;
    rig.memory()
        .inject(Fault::before_commit(Service::Journal).stalling());
    let (client, jobs) = (silo.client.clone(), silo.client.jobs());
    let scheduling = tokio::spawn(async move { schedule(&client, 1, Duration::ZERO).await });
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
async fn shards_cover_an_hour_and_run_from_five_minutes_before_it() {
    let rig = Rig::in_memory();
    let (silo, start) = (rig.silo().await, rig.clock.now());
    let (first, last) = (
        silo.schedule(HOUR).await,
        silo.schedule(2 * HOUR - INSTANT).await,
    );
    let next = silo.schedule(2 * HOUR).await;
    assert_eq!(
        (first.shard(), first.shard().window_start()),
        (last.shard(), start + HOUR)
    );
    assert_eq!(next.shard().window_start(), start + 2 * HOUR);

    let phase = || silo.service.shards()[0].1;
    rig.advance(55 * MINUTE - INSTANT).await;
    assert_eq!(phase(), JobShardPhase::Waiting);
    rig.advance(INSTANT).await;
    assert_eq!(phase(), JobShardPhase::Running);

    assert!(silo.cancel(first).await && silo.cancel(last).await);
    rig.advance(65 * MINUTE - INSTANT).await;
    assert!(silo.holds(first), "it is empty, but still open");
    rig.advance(INSTANT).await;
    assert!(!silo.holds(first));
    assert_eq!(rig.property(next, "closed").await.unwrap(), "false");
    rig.advance(HOUR).await;
    assert!(silo.holds(next), "it is closed, but not empty");
    assert_eq!(rig.property(next, "closed").await.unwrap(), "true");
}

#[tokio::test]
async fn stripes_spread_jobs_and_concurrent_schedulers_share_writes() {
    let rig = Rig::in_memory();
    let silo = rig.silo_with(JobOptions::new().stripes(3)).await;
    let handles = join_all((0..90).map(|_| silo.schedule(MINUTE))).await;
    for (shard, _) in silo.service.shards() {
        assert_eq!(
            handles.iter().filter(|job| job.shard() == shard).count(),
            30
        );
    }
    assert!(rig.memory().commits(Service::Journal, Some(1)) <= 9);
}

#[tokio::test]
async fn only_so_many_attempts_run_at_once() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo_with(JobOptions::new().max_concurrent(2)).await;
    for tenant in [1, 2, 1, 2] {
        schedule(&silo.client, tenant, Duration::ZERO)
            .await
            .unwrap();
    }
    for waiting in [2, 2, 2, 1] {
        settle().await;
        assert_eq!(silo.deliveries.len(), waiting);
        silo.next().await.complete();
    }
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
    assert!(rig.shards(1).await.is_empty());

    let start = |options| {
        let host = Host {
            sender: mpsc::unbounded_channel().0,
            silos: Arc::default(),
            is_overloaded: Arc::default(),
        };
        JobService::start(&silo.client, &silo.membership, host, options)
    };
    assert_fails!(start(JobOptions::new().window(Duration::ZERO)), "window");
    assert_fails!(start(JobOptions::new().stripes(0)), "stripes");
    assert_fails!(start(JobOptions::new().lookahead(MINUTE)), "lookahead");
    assert_fails!(start(JobOptions::new()), "already has a job service");
}
