//! Discovery, claims, fencing and poisoning.

use argentsea::journal::MetadataUpdate;
use argentsea::memory::{Fault, Service};
use conformance::on_every_backend;

use super::*;

on_every_backend![
    a_claim_fences_the_former_owner_before_any_job_runs,
    a_fourth_adoption_poisons_a_shard_unless_a_release_came_between,
    of_racing_silos_one_claims_a_shard,
];

async fn a_claim_fences_the_former_owner_before_any_job_runs(backend: Backend) {
    let rig = Rig::new(backend);
    let (mut zombie, mut heir) = (rig.silo().await, rig.silo().await);
    let handle = zombie.schedule(Duration::ZERO).await;
    let _paused = zombie.next().await;
    assert_eq!(rig.property(handle, "owner").await, zombie.address());

    heir.membership
        .suspect(zombie.membership.address())
        .await
        .unwrap();
    let delivery = heir.next().await;
    assert!(
        rig.contents(handle)
            .await
            .contains(&heir.address().unwrap())
    );
    assert_eq!(rig.property(handle, "adoptions").await.unwrap(), "1");
    assert_ne!(heir.schedule(MINUTE).await.shard(), handle.shard());

    assert_ne!(zombie.schedule(MINUTE).await.shard(), handle.shard());
    eventually("eviction", async || !zombie.holds(handle)).await;
    assert!(zombie.service.last_failure().unwrap().is_conflict());
    assert_eq!(rig.property(handle, "owner").await, heir.address());
    assert_eq!(delivery.complete().handle, handle);
}

async fn a_fourth_adoption_poisons_a_shard_unless_a_release_came_between(backend: Backend) {
    let rig = Rig::new(backend);
    let mut owner = rig.silo().await;
    let handle = owner.schedule(MINUTE).await;
    for adoptions in [1, 2, 3, 0, 1, 2, 3] {
        match adoptions {
            0 => owner.stop().await,
            _ => owner.crash().await,
        }
        owner = rig.silo().await;
        rig.until_stored(handle, &owner.address().unwrap()).await;
        assert_eq!(
            rig.property(handle, "adoptions").await,
            Some(adoptions.to_string())
        );
    }
    owner.crash().await;
    let witness = rig.silo().await;
    eventually("poisoning", async || {
        rig.property(handle, "poisoned").await.is_some()
    })
    .await;
    assert!(!witness.holds(handle));
    witness.stop().await;

    // Shards are claimed oldest first, so this one comes after the poisoned one was passed over.
    rig.clock.advance(MINUTE);
    let later = schedule(&rig.outsider, 1, Duration::ZERO).await.unwrap();
    let mut last = rig.silo().await;
    assert_eq!(last.next().await.complete().handle, later);
    assert!(!last.holds(handle));

    let (journals, cure) = (
        rig.outsider.journals(1).unwrap(),
        MetadataUpdate::new().remove("poisoned"),
    );
    journals
        .update_metadata(&journal_id(handle.shard()), &cure)
        .await
        .unwrap();
    rig.clock.advance(10 * MINUTE);
    assert_eq!(last.next().await.complete().handle, handle);
}

async fn of_racing_silos_one_claims_a_shard(backend: Backend) {
    let rig = Rig::new(backend);
    let mut silos = Vec::new();
    for _ in 0..4 {
        silos.push(rig.silo().await);
    }
    let handle = schedule(&rig.outsider, 1, HOUR).await.unwrap();
    rig.clock.advance(10 * MINUTE);
    rig.until_stored(handle, "127.0.0.1").await;
    rig.clock.advance(50 * MINUTE);
    eventually("a delivery", async || !silos.iter().all(Silo::is_quiet)).await;
    assert_eq!(silos.iter().filter(|silo| silo.holds(handle)).count(), 1);
    assert_eq!(rig.contents(handle).await.matches("127.0.0.1").count(), 1);
}

#[tokio::test]
async fn discovery_runs_every_ten_minutes_and_looks_an_hour_ahead() {
    let rig = Rig::in_memory();
    let silo = rig.silo().await;
    settle().await;
    let near = schedule(&rig.outsider, 1, 70 * MINUTE).await.unwrap();
    let far = schedule(&rig.outsider, 1, 70 * MINUTE + SECOND)
        .await
        .unwrap();
    rig.advance(10 * MINUTE - INSTANT).await;
    assert!(!silo.holds(near));
    rig.advance(INSTANT).await;
    assert!(silo.holds(near) && !silo.holds(far));
    rig.advance(10 * MINUTE).await;
    assert!(silo.holds(far));
}

#[tokio::test]
async fn an_owner_is_unknown_only_to_a_view_that_has_caught_up() {
    let rig = Rig::in_memory();
    let (behind, owner) = (rig.silo().await, rig.silo().await);
    settle().await;
    let handle = owner.schedule(HOUR).await;
    assert!(
        behind
            .membership
            .snapshot()
            .get(owner.membership.address())
            .is_none()
    );
    rig.advance(10 * MINUTE).await;
    assert_eq!(rig.property(handle, "owner").await, owner.address());

    let stranger = MetadataUpdate::new().set("owner", "127.0.0.1:999@1");
    let journals = rig.outsider.journals(1).unwrap();
    journals
        .update_metadata(&journal_id(handle.shard()), &stranger)
        .await
        .unwrap();
    rig.advance(10 * MINUTE).await;
    assert_eq!(rig.property(handle, "owner").await, behind.address());
    assert_eq!(rig.property(handle, "adoptions").await.unwrap(), "0");
}

#[tokio::test]
async fn claims_ramp_from_two_to_twenty_and_then_have_no_limit() {
    let rig = Rig::in_memory();
    for tenant in [1, 2].repeat(15) {
        schedule(&rig.outsider, tenant, HOUR).await.unwrap();
    }
    let silo = rig.silo().await;
    for (seconds, claimed) in [(0, 2), (150, 11), (140, 19), (10, 30)] {
        rig.advance(seconds * SECOND).await;
        assert_eq!(silo.service.shards().len(), claimed);
    }
}

#[tokio::test]
async fn an_overloaded_silo_claims_nothing() {
    let rig = Rig::in_memory();
    let handle = schedule(&rig.outsider, 1, HOUR).await.unwrap();
    let silo = rig.silo().await;
    silo.is_overloaded.store(true, Ordering::Relaxed);
    rig.advance(10 * MINUTE).await;
    assert!(!silo.holds(handle));
    silo.is_overloaded.store(false, Ordering::Relaxed);
    rig.advance(10 * SECOND).await;
    assert!(silo.holds(handle));
}

#[tokio::test]
async fn a_tenant_that_is_down_or_hangs_delays_only_its_own_jobs() {
    let down = Fault::outage(Service::Journal).on_shard(1);
    for fault in [down.clone(), down.stalling()] {
        let rig = Rig::in_memory();
        let delayed = schedule(&rig.outsider, 1, Duration::ZERO).await.unwrap();
        let punctual = schedule(&rig.outsider, 2, Duration::ZERO).await.unwrap();
        rig.memory().inject(fault);
        let mut silo = rig.silo().await;
        assert_eq!(silo.next().await.complete().handle, punctual);
        rig.memory().heal();
        rig.advance(10 * SECOND).await;
        assert_eq!(
            silo.deliveries.try_recv().unwrap().complete().handle,
            delayed
        );
    }
}

#[tokio::test]
async fn a_silo_that_reads_itself_dead_runs_nothing_more() {
    let rig = Rig::in_memory();
    let (dead, mut heir) = (rig.silo().await, rig.silo().await);
    let handle = dead.schedule(MINUTE).await;
    heir.membership
        .suspect(dead.membership.address())
        .await
        .unwrap();
    dead.membership.refresh().await.unwrap();
    rig.advance(MINUTE).await;
    assert!(dead.is_quiet() && dead.service.shards().is_empty());
    assert_eq!(heir.next().await.complete().handle, handle);
}

#[tokio::test]
async fn a_silo_claims_only_the_shards_of_its_own_service() {
    let rig = Rig::in_memory();
    let config = rig
        .backend
        .config()
        .set("OrleansConfig:ServiceId", "default/other");
    let stranger = rig.backend.client_with(config.build().unwrap());
    schedule(&stranger, 1, Duration::ZERO).await.unwrap();
    let silo = rig.silo().await;
    rig.advance(HOUR).await;
    assert!(silo.is_quiet() && silo.service.shards().is_empty());
    assert_eq!(rig.shards(1).await.len(), 1);
}
