//! How a silo stops, and how it goes on after storage has failed.

use std::collections::BTreeSet;

use argentsea::memory::{Fault, Service};
use conformance::on_every_backend;

use super::*;

on_every_backend![another_silo_goes_on_at_once_where_one_has_stopped];

async fn another_silo_goes_on_at_once_where_one_has_stopped(backend: Backend) {
    let rig = Rig::new(backend);
    let (mut first, mut second) = (rig.silo().await, rig.silo().await);
    second.is_overloaded.store(true, Ordering::Relaxed);
    let handle = rig.schedule(NOW).await;
    let running = first.next().await;
    let stopping = tokio::spawn(first.stop());
    running.fail();
    stopping.await.unwrap();
    assert!(rig.shards(1).await.is_empty());

    // It has not read that the first silo has left.
    second.is_overloaded.store(false, Ordering::Relaxed);
    rig.clock.advance(2 * SECOND);
    let job = second.next().await.complete();
    assert_eq!((job.handle, job.attempt), (handle, 2));
}

#[tokio::test]
async fn after_a_restart_every_tenants_jobs_are_on_time() {
    let rig = Rig::with_any_tenant();
    let silo = rig.silo().await;
    for tenant in 0..30 {
        schedule(&silo.client, tenant, SECOND).await.unwrap();
    }
    silo.stop().await;
    let silo = rig.silo().await;
    rig.advance(SECOND).await;
    assert_eq!(silo.deliveries.len(), 30);
}

/// Completes whatever is delivered in the next hours.
async fn run_out(rig: &Rig, silo: &mut Silo) -> BTreeSet<JobHandle> {
    let mut delivered = BTreeSet::new();
    for _ in 0..5 {
        silo.membership.refresh().await.unwrap();
        rig.advance(HOUR).await;
        while let Ok(delivery) = silo.deliveries.try_recv() {
            delivered.insert(delivery.complete().handle);
        }
    }
    assert!(rig.shards(1).await.is_empty() && silo.service.shards().is_empty());
    assert!(rig.is_empty().await);
    delivered
}

#[tokio::test]
async fn stopping_waits_for_running_attempts_and_starts_no_more() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo().await;
    rig.schedule(NOW).await;
    let next = rig.schedule(SECOND).await;
    let running = silo.next().await;
    let stopping = tokio::spawn(silo.service.stop());
    rig.advance(29 * SECOND).await;
    assert!(!stopping.is_finished() && silo.deliveries.is_empty());

    let late = schedule(&silo.client, 1, NOW).await.unwrap();
    running.complete();
    stopping.await.unwrap();
    let delivered = run_out(&rig, &mut rig.silo().await).await;
    assert_eq!(delivered, [next, late].into());
}

#[tokio::test]
async fn stopping_gives_up_on_a_handler_and_then_on_storage() {
    for storage_hangs in [false, true] {
        let rig = Rig::in_memory();
        let mut silo = rig.silo().await;
        let handle = rig.schedule(NOW).await;
        let _hung = silo.next().await;
        if storage_hangs {
            (rig.memory()).inject(Fault::before_commit(Service::Journal).stalling());
        }
        let stopping = tokio::spawn(silo.service.stop());
        rig.advance(30 * SECOND).await;
        assert_eq!(stopping.is_finished(), !storage_hangs);
        rig.advance(30 * SECOND).await;
        assert!(stopping.is_finished());
        let status = [JobStatus::Waiting, JobStatus::Running][usize::from(storage_hangs)];
        assert_eq!(rig.handles(status).await, [handle]);
        assert_eq!(rig.shards(1).await.len(), usize::from(storage_hangs));
    }
}

#[tokio::test]
async fn a_reservation_that_ends_during_a_stop_starts_nothing() {
    let rig = Rig::in_memory();
    let handle = rig.schedule(NOW).await;
    (rig.memory()).inject(Fault::after_commit(Service::Journal).stalling());
    let silo = rig.silo().await;
    settle().await;
    let stopping = tokio::spawn(silo.service.stop());
    settle().await;
    rig.memory().heal();
    stopping.await.unwrap();
    assert!(silo.deliveries.is_empty() && rig.shards(1).await.is_empty());
    assert_eq!(rig.silo().await.next().await.job.handle, handle);
}

#[tokio::test]
async fn a_job_is_delivered_once_whichever_request_fails() {
    let faults = [Fault::outage, Fault::after_commit];
    for (fault, spared) in faults
        .into_iter()
        .flat_map(|it| (0..7).map(move |n| (it, n)))
    {
        let rig = Rig::in_memory();
        let (mut silo, handle) = (rig.silo().await, rig.schedule(SECOND).await);
        settle().await;
        (rig.memory()).inject(fault(Service::Journal).skip(spared).times(1));
        let mut delivered = Vec::new();
        for step in [10 * SECOND, 10 * SECOND, 10 * SECOND, HOUR, 10 * SECOND] {
            rig.advance(step).await;
            delivered.extend(silo.deliveries.try_recv().map(|it| it.complete().handle));
        }
        rig.memory().heal();
        assert_eq!(delivered, [handle], "{spared}");
        assert!(rig.is_empty().await && rig.shards(1).await.is_empty());
    }
}

#[tokio::test]
async fn no_acknowledged_job_is_lost_or_early_whatever_fails() {
    for seed in 0..40 {
        let (rig, mut random) = (Rig::in_memory(), fastrand::Rng::with_seed(seed));
        let options = || JobOptions::new().window(MINUTE).max_adoptions(99);
        let mut silos = vec![
            rig.silo_with(options()).await,
            rig.silo_with(options()).await,
        ];
        let (mut asked, mut completed) = (Vec::new(), BTreeSet::new());
        for _ in 0..40 {
            let index = random.usize(..2);
            match random.u8(..10) {
                0 => (rig.memory()).inject(
                    Fault::outage(Service::Journal)
                        .skip(random.u64(..4))
                        .times(2),
                ),
                1 => (rig.memory()).inject(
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
                _ => {
                    let (client, delay) = (silos[index].client.clone(), random.u32(..90) * SECOND);
                    asked.push(tokio::spawn(
                        async move { schedule(&client, 1, delay).await },
                    ));
                }
            }
            for _ in 0..random.u8(..16) {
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
            let scheduled = task.await.unwrap().ok();
            let lost = scheduled.filter(|handle| !completed.contains(handle));
            assert_eq!(lost, None, "seed {seed}");
        }
    }
}
