//! Discovery, claims, fencing and poisoning.

use argentsea::journal::MetadataUpdate;
use argentsea::memory::{Fault, Service};
use conformance::on_every_backend;

use super::*;

on_every_backend![
    a_claim_fences_the_former_owner_before_any_job_runs,
    only_a_job_that_was_running_in_four_crashes_is_poisoned,
    racing_silos_start_each_job_once,
];

async fn a_claim_fences_the_former_owner_before_any_job_runs(backend: Backend) {
    let rig = Rig::new(backend);
    let mut zombie = rig.silo().await;
    let handle = rig.schedule(NOW).await;
    let paused = zombie.next().await;
    assert_eq!(
        rig.property(zombie.shard(), "owner").await,
        zombie.address()
    );
    zombie.is_overloaded.store(true, Ordering::Relaxed);

    let mut heir = rig.silo().await;
    let suspect = heir.membership.suspect(zombie.membership.address());
    suspect.await.unwrap();
    let delivery = heir.next().await;
    paused.complete();
    eventually("eviction", async || zombie.service.shards().is_empty()).await;
    assert!(zombie.service.last_failure().unwrap().is_conflict());
    assert_eq!(rig.handles(JobStatus::Running).await, [handle]);
    assert_eq!(delivery.complete().handle, handle);
    rig.until_empty().await;
}

async fn only_a_job_that_was_running_in_four_crashes_is_poisoned(backend: Backend) {
    let rig = Rig::new(backend);
    let (culprit, bystander) = (rig.schedule(NOW).await, rig.schedule(HOUR).await);
    let mut silo = rig.silo().await;
    // Any outcome starts the count again.
    for crashes in [1, 2, 3, 0, 1, 2, 3, 4] {
        eventually("a delivery", async || {
            rig.clock.advance(SECOND);
            !silo.is_quiet()
        })
        .await;
        let delivery = silo.next().await;
        assert_eq!((delivery.job.handle, delivery.job.attempt), (culprit, 1));
        if crashes == 0 {
            delivery.answer(JobOutcome::InProgress(NOW));
        } else {
            assert!(silo.client.jobs().health().is_empty());
            silo.crash().await;
            silo = rig.silo().await;
        }
    }
    let jobs = silo.client.jobs();
    eventually("the report", async || !jobs.health().is_empty()).await;
    let health = &jobs.health()[0];
    assert_eq!((health.tenant, health.poisoned, health.failed), (1, 1, 0));
    assert_eq!(rig.handles(JobStatus::Poisoned).await, [culprit]);

    rig.clock.advance(HOUR);
    assert_eq!(silo.next().await.complete().handle, bystander);
    assert!(rig.outsider.jobs().retry(culprit).await.unwrap());
    assert_eq!(silo.next().await.complete().handle, culprit);
    rig.clock.advance(10 * MINUTE);
    eventually("recovery", async || jobs.health().is_empty()).await;
}

async fn racing_silos_start_each_job_once(backend: Backend) {
    let rig = Rig::new(backend);
    let (mut silos, mut handles) = (Vec::new(), Vec::new());
    for _ in 0..4 {
        silos.push(rig.silo_with(JobOptions::new().max_per_tenant(5)).await);
    }
    for _ in 0..20 {
        handles.push(rig.schedule(HOUR).await);
    }
    rig.clock.advance(HOUR);
    let mut running = Vec::new();
    for silo in &mut silos {
        for _ in 0..5 {
            running.push(silo.next().await);
        }
    }
    let mut started = Vec::from_iter(running.iter().map(|it| it.job.handle));
    started.sort();
    handles.sort();
    assert_eq!(started, handles);
}

#[tokio::test]
async fn crashes_before_a_job_runs_do_not_count_against_it() {
    let rig = Rig::in_memory();
    let handle = rig.schedule(MINUTE).await;
    for _ in 0..8 {
        let silo = rig.silo().await;
        settle().await;
        silo.crash().await;
    }
    let mut silo = rig.silo().await;
    assert_eq!(after(&rig, &mut silo, MINUTE).await.job.handle, handle);
}

#[tokio::test]
async fn a_job_whose_note_was_lost_is_found_within_ten_minutes() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo().await;
    settle().await;
    rig.memory().inject(Fault::outage(Service::Notes));
    let (near, far) = (rig.schedule(NOW).await, rig.schedule(11 * MINUTE).await);
    settle().await;
    assert!(silo.is_quiet());
    rig.advance(10 * MINUTE).await;
    assert_eq!(silo.next().await.complete().handle, near);
    assert_eq!(after(&rig, &mut silo, MINUTE).await.job.handle, far);
}

#[tokio::test]
async fn a_reservation_of_a_silo_that_hangs_lapses() {
    let rig = Rig::in_memory();
    let (hung, handle) = (rig.silo().await, rig.schedule(MINUTE).await);
    settle().await;
    let stall = Fault::after_commit(Service::Journal).times(1).stalling();
    rig.memory().inject(stall);
    rig.advance(MINUTE).await;
    let mut other = rig.silo().await;
    let running = after(&rig, &mut other, 10 * SECOND).await;
    rig.memory().heal();
    rig.advance(MINUTE).await;
    assert!(hung.is_quiet() && running.job.handle == handle);
    assert_eq!(rig.handles(JobStatus::Running).await, [handle]);
}

#[tokio::test]
async fn an_owner_is_unknown_only_to_a_view_that_has_caught_up() {
    let rig = Rig::in_memory();
    let mut behind = rig.silo().await;
    behind.is_overloaded.store(true, Ordering::Relaxed);
    let mut owner = rig.silo().await;
    let handle = rig.schedule(NOW).await;
    let _running = owner.next().await;
    owner.is_overloaded.store(true, Ordering::Relaxed);
    behind.is_overloaded.store(false, Ordering::Relaxed);
    let view = behind.membership.snapshot();
    assert!(view.get(owner.membership.address()).is_none());
    rig.advance(10 * MINUTE).await;
    assert_eq!(rig.property(owner.shard(), "owner").await, owner.address());

    let stranger = MetadataUpdate::new().set("owner", "127.0.0.1:999@1");
    rig.update(owner.shard(), stranger).await;
    rig.advance(10 * MINUTE).await;
    assert_eq!(behind.next().await.job.handle, handle);
    assert!(!rig.contents(behind.shard()).await.contains("crashes"));
}

#[tokio::test(start_paused = true)]
async fn an_overloaded_silo_starts_and_claims_nothing() {
    let rig = Rig::in_memory();
    let mut dead = rig.silo().await;
    let orphan = rig.schedule(NOW).await;
    let _running = dead.next().await;
    dead.crash().await;
    let waiting = rig.schedule(NOW).await;
    let mut silo = rig.silo().await;
    silo.is_overloaded.store(true, Ordering::Relaxed);
    rig.advance(10 * MINUTE).await;
    assert!(silo.is_quiet() && rig.handles(JobStatus::Running).await == [orphan]);
    silo.is_overloaded.store(false, Ordering::Relaxed);
    assert_eq!(silo.next().await.complete().handle, waiting);
    rig.advance(10 * SECOND).await;
    assert_eq!(silo.next().await.complete().handle, orphan);
}

#[tokio::test]
async fn a_silo_that_reads_itself_dead_runs_nothing_more() {
    let rig = Rig::in_memory();
    let (dead, mut heir) = (rig.silo().await, rig.silo().await);
    let handle = rig.schedule(MINUTE).await;
    let suspect = heir.membership.suspect(dead.membership.address());
    suspect.await.unwrap();
    dead.membership.refresh().await.unwrap();
    rig.advance(MINUTE).await;
    assert!(dead.is_quiet() && dead.service.shards().is_empty());
    assert_eq!(heir.next().await.complete().handle, handle);
}
