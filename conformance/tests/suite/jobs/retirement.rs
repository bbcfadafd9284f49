//! How a shard's runner ends, and what races with that.

use std::collections::BTreeSet;

use argentsea::jobs::JobShardPhase;
use argentsea::memory::{Fault, Service};
use conformance::{assert_fails, on_every_backend};

use super::*;

on_every_backend![stopping_deletes_empty_shards_and_releases_the_others];

async fn stopping_deletes_empty_shards_and_releases_the_others(backend: Backend) {
    let rig = Rig::new(backend);
    let silo = rig.silo().await;
    let (kept, cancelled) = (silo.schedule(MINUTE).await, silo.schedule(HOUR).await);
    assert!(silo.cancel(cancelled).await);
    silo.stop().await;
    assert_eq!(rig.shards(1).await, [journal_id(kept.shard())]);
    assert_eq!(rig.property(kept, "owner").await, None);
}

fn spawn_schedule(
    silo: &Silo,
    delay: Duration,
) -> tokio::task::JoinHandle<Result<JobHandle, Error>> {
    let client = silo.client.clone();
    tokio::spawn(async move { schedule(&client, 1, delay).await })
}

/// Completes whatever is delivered in the next hours.
async fn run_out(rig: &Rig, silo: &mut Silo) -> BTreeSet<JobHandle> {
    let mut delivered = BTreeSet::new();
    for _ in 0..4 {
        silo.membership.refresh().await.unwrap();
        rig.advance(HOUR).await;
        while let Ok(delivery) = silo.deliveries.try_recv() {
            delivered.insert(delivery.complete().handle);
        }
    }
    assert!(rig.shards(1).await.is_empty() && silo.service.shards().is_empty());
    delivered
}

#[tokio::test]
async fn stopping_waits_for_running_attempts_and_starts_no_more() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo().await;
    silo.schedule(Duration::ZERO).await;
    let next = silo.schedule(SECOND).await;
    let running = silo.next().await;
    let stopping = tokio::spawn(silo.service.stop());
    rig.advance(29 * SECOND).await;
    assert!(!stopping.is_finished() && silo.deliveries.is_empty());

    let late = schedule(&silo.client, 1, Duration::ZERO).await.unwrap();
    assert_ne!(late.shard(), next.shard());
    running.complete();
    stopping.await.unwrap();
    assert_eq!(
        run_out(&rig, &mut rig.silo().await).await,
        [next, late].into()
    );
}

#[tokio::test]
async fn stopping_gives_up_on_a_handler_and_then_on_storage() {
    for storage_hangs in [false, true] {
        let rig = Rig::in_memory();
        let mut silo = rig.silo().await;
        let handle = silo.schedule(Duration::ZERO).await;
        let _hung = silo.next().await;
        if storage_hangs {
            rig.memory()
                .inject(Fault::before_commit(Service::Journal).stalling());
        }
        let stopping = tokio::spawn(silo.service.stop());
        rig.advance(30 * SECOND).await;
        assert_eq!(stopping.is_finished(), !storage_hangs);
        rig.advance(30 * SECOND).await;
        assert!(stopping.is_finished());
        assert_eq!(rig.property(handle, "owner").await.is_some(), storage_hangs);
    }
}

#[tokio::test]
async fn accepted_jobs_are_stored_before_a_retiring_shard_is_counted() {
    let rig = Rig::in_memory();
    let silo = rig.silo().await;
    let cancelled = silo.schedule(MINUTE).await;
    rig.memory()
        .inject(Fault::before_commit(Service::Journal).stalling());
    let jobs = silo.client.jobs();
    let emptying = tokio::spawn(async move { jobs.cancel(cancelled).await });
    settle().await;
    let queued = spawn_schedule(&silo, MINUTE);
    settle().await;
    let stopping = tokio::spawn(silo.stop());
    settle().await;
    rig.memory().heal();

    let queued = queued.await.unwrap().unwrap();
    assert!(emptying.await.unwrap().unwrap() && queued.shard() == cancelled.shard());
    stopping.await.unwrap();
    assert_eq!(run_out(&rig, &mut rig.silo().await).await, [queued].into());
}

#[tokio::test]
async fn a_failed_instance_is_replaced_while_it_is_still_being_cleaned_up() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo().await;
    let first = silo.schedule(MINUTE).await;
    // The write commits and hangs, with a request queued behind it; then its reply is lost, and
    // the release hangs.
    rig.memory()
        .inject(Fault::before_commit(Service::Journal).times(1).stalling());
    let in_doubt = spawn_schedule(&silo, MINUTE);
    settle().await;
    let queued = spawn_schedule(&silo, MINUTE);
    settle().await;
    rig.memory().heal();
    rig.memory()
        .inject(Fault::after_commit(Service::Journal).times(1));
    rig.memory()
        .inject(Fault::on_read(Service::Journal).times(1).stalling());

    assert!(in_doubt.await.unwrap().unwrap_err().may_have_committed());
    let queued = queued.await.unwrap().unwrap();
    assert_ne!(queued.shard(), first.shard());
    assert!(
        silo.service
            .shards()
            .contains(&(first.shard(), JobShardPhase::Retiring))
    );
    assert!(!silo.cancel(first).await, "lookups skip it");

    rig.memory().heal();
    settle().await;
    assert!(!silo.holds(first));
    assert_eq!(silo.schedule(MINUTE).await.shard(), queued.shard());
    rig.advance(10 * SECOND).await;
    assert!(silo.holds(first), "a fresh instance has it");
    let delivered = run_out(&rig, &mut silo).await;
    assert!(delivered.len() == 4 && delivered.contains(&first));
}

#[tokio::test]
async fn an_instance_whose_write_failed_never_deletes_its_journal() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo().await;
    let handle = silo.schedule(MINUTE).await;
    // The cancellation empties the shard in memory only. Then the cleanup fails as well.
    rig.memory()
        .inject(Fault::after_commit(Service::Journal).times(1));
    rig.memory()
        .inject(Fault::before_commit(Service::Journal).times(1));
    assert_fails!(silo.client.jobs().cancel(handle).await, "injected");
    settle().await;
    assert!(silo.service.shards().is_empty());
    let failure = silo.service.last_failure().unwrap();
    assert!(
        !failure.may_have_committed(),
        "the cleanup's error hid the runner's: {failure}"
    );
    assert_eq!(run_out(&rig, &mut silo).await, [handle].into());
}

#[tokio::test]
async fn a_shard_that_could_not_be_released_or_deleted_is_found_again() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo().await;
    let handle = silo.schedule(Duration::ZERO).await;
    let running = silo.next().await;
    rig.memory().inject(Fault::outage(Service::Journal));
    running.complete();
    settle().await;
    rig.memory().heal();
    assert!(!silo.holds(handle));
    assert_eq!(rig.property(handle, "owner").await, silo.address());

    rig.advance(10 * SECOND).await;
    rig.memory()
        .inject(Fault::before_commit(Service::Journal).skip(1).times(1));
    assert_eq!(
        silo.deliveries.try_recv().unwrap().complete().handle,
        handle
    );
    settle().await;
    assert!(!silo.holds(handle) && rig.shards(1).await.len() == 1);
    assert!(run_out(&rig, &mut silo).await.is_empty());
}

#[tokio::test]
async fn a_creation_or_claim_that_ends_during_a_stop_starts_nothing() {
    let rig = Rig::in_memory();
    let claimed = schedule(&rig.outsider, 1, Duration::ZERO).await.unwrap();
    rig.memory()
        .inject(Fault::after_commit(Service::Journal).stalling());
    let silo = rig.silo().await;
    let creating = spawn_schedule(&silo, Duration::ZERO);
    settle().await;
    assert_eq!(rig.property(claimed, "owner").await, silo.address());
    let stopping = tokio::spawn(silo.service.stop());
    settle().await;
    rig.memory().heal();

    stopping.await.unwrap();
    assert!(silo.deliveries.is_empty());
    for handle in [claimed, creating.await.unwrap().unwrap()] {
        assert_eq!(rig.property(handle, "owner").await, None);
        assert!(rig.contents(handle).await.contains(&handle.job_id()));
    }
}

#[tokio::test]
async fn no_acknowledged_job_is_lost_or_early_whatever_fails() {
    for seed in 0..100 {
        let (rig, mut random) = (Rig::in_memory(), fastrand::Rng::with_seed(seed));
        let options = || {
            JobOptions::new()
                .window(MINUTE)
                .max_adoptions(99)
                .retry(|_, _| Some(SECOND))
        };
        let mut silos = vec![
            rig.silo_with(options()).await,
            rig.silo_with(options()).await,
        ];
        let (mut asked, mut completed) = (Vec::new(), BTreeSet::new());
        for _ in 0..40 {
            let index = random.usize(..2);
            match random.u8(..10) {
                0 => rig.memory().inject(
                    Fault::outage(Service::Journal)
                        .skip(random.u64(..4))
                        .times(2),
                ),
                1 => rig.memory().inject(
                    Fault::after_commit(Service::Journal)
                        .skip(random.u64(..4))
                        .times(1),
                ),
                2 => {
                    let old = silos.remove(index);
                    match random.bool() {
                        true => old.crash().await,
                        false => drop(tokio::spawn(old.stop())),
                    }
                    silos.push(rig.silo_with(options()).await);
                }
                3 | 4 => rig.clock.advance(random.u32(..40) * SECOND),
                _ => asked.push(spawn_schedule(&silos[index], random.u32(..90) * SECOND)),
            }
            for _ in 0..random.u8(..8) {
                tokio::task::yield_now().await;
            }
            while let Ok(delivery) = silos[index].deliveries.try_recv() {
                assert!(delivery.job.due <= rig.clock.now(), "seed {seed}");
                completed.insert(delivery.job.handle);
                let _ = delivery.reply.send(Ok(JobOutcome::Completed));
            }
        }
        rig.memory().heal();
        for silo in silos {
            silo.crash().await;
        }
        completed.extend(run_out(&rig, &mut rig.silo_with(options()).await).await);
        for task in asked {
            let lost = task
                .await
                .unwrap()
                .ok()
                .filter(|handle| !completed.contains(handle));
            assert_eq!(lost, None, "seed {seed}");
        }
    }
}
