//! Limits: what one tenant, one handler or one paused server can take from the rest.

use argentsea::memory::{Fault, Service};
use conformance::{assert_fails, on_every_database};
use futures_util::future::join_all;

use super::*;

on_every_database![calls_that_wait_for_a_server_are_bounded_and_leave_nothing_behind];

async fn calls_that_wait_for_a_server_are_bounded_and_leave_nothing_behind(backend: Backend) {
    let rig = Rig::new(backend);
    let config = (rig.backend.config())
        .set(rig.backend.global("MaxPoolSize"), 1)
        .set(rig.backend.global("MaxWaitingCalls"), 20);
    let client = rig.backend.client_with(config.build().unwrap());
    let client = client.with_clock(rig.clock.clone());
    let _silo = rig.start(client.clone(), JobOptions::new()).await;
    let shard = client.shard_set("Default").unwrap().shard(1).unwrap();
    let holder = shard.writer().begin().await.unwrap();
    let waiting = || {
        let health = client.health().into_iter().find(|it| it.shard == Some(1));
        health.unwrap().write.waiting_calls
    };

    let mut calls = tokio::task::JoinSet::new();
    for _ in 0..200 {
        let client = client.clone();
        calls.spawn(async move { schedule(&client, 1, HOUR).await });
    }
    for _ in 0..180 {
        let refused = calls.join_next().await.unwrap().unwrap();
        assert!(assert_fails!(refused, "MaxWaitingCalls").is_overloaded());
    }
    assert_eq!(waiting(), 20);
    calls.shutdown().await;
    assert!(waiting() <= 1, "only the silo's own scan may still wait");
    drop(holder);
    let last = schedule(&client, 1, HOUR).await.unwrap();
    assert_eq!(rig.handles(JobStatus::Waiting).await, [last]);
}

async fn schedule_many(rig: &Rig, tenant: i16, count: usize) {
    let calls = (0..count).map(|_| schedule(&rig.outsider, tenant, SECOND));
    assert!(join_all(calls).await.iter().all(Result::is_ok));
}

#[tokio::test]
async fn hung_handlers_of_many_tenants_hold_up_no_other() {
    let rig = Rig::with_any_tenant();
    let mut silo = rig.silo().await;
    let mut hung = Vec::new();
    for (tenant, started) in (1..).zip([128, 128, 128, 128, 128, 128, 1, 1]) {
        schedule_many(&rig, tenant, 140).await;
        rig.advance(SECOND).await;
        assert_eq!(silo.deliveries.len(), started, "tenant {tenant}");
        silo.deliveries.recv_many(&mut hung, started).await;
    }
    schedule_many(&rig, 99, 3).await;
    rig.advance(SECOND).await;
    for _ in 0..3 {
        assert_eq!(silo.next().await.complete().handle.tenant(), 99);
    }
}

#[tokio::test]
async fn only_so_many_attempts_run_at_once() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo_with(JobOptions::new().max_concurrent(2)).await;
    for tenant in [1, 2, 1, 2] {
        schedule(&silo.client, tenant, NOW).await.unwrap();
    }
    for waiting in [2, 2, 2, 1] {
        eventually("a start", async || silo.deliveries.len() >= waiting).await;
        settle().await;
        assert_eq!(silo.deliveries.len(), waiting);
        silo.next().await.complete();
    }
}

#[tokio::test(start_paused = true)]
async fn an_attempt_times_out_after_five_minutes_and_is_retried() {
    let rig = Rig::in_memory();
    let mut silo = rig.silo().await;
    rig.schedule(NOW).await;
    let hung = silo.next().await;
    tokio::time::sleep(5 * MINUTE - SECOND).await;
    assert!(!hung.reply.is_closed());
    tokio::time::sleep(2 * SECOND).await;
    assert!(hung.reply.is_closed(), "its future is dropped");
    let error = rig.listed(JobStatus::Waiting).await[0].error.clone();
    assert!(error.unwrap().contains("timed out"));
    assert_eq!(after(&rig, &mut silo, 2 * SECOND).await.job.attempt, 2);
}

#[tokio::test]
async fn a_tenant_that_is_down_or_hangs_delays_only_its_own_jobs() {
    let down = Fault::outage(Service::Journal).on_shard(1);
    for fault in [down.clone(), down.stalling()] {
        let rig = Rig::in_memory();
        let delayed = rig.schedule(NOW).await;
        let punctual = schedule(&rig.outsider, 2, NOW).await.unwrap();
        rig.memory().inject(fault);
        let mut silo = rig.silo().await;
        assert_eq!(silo.next().await.complete().handle, punctual);
        rig.memory().heal();
        rig.advance(10 * SECOND).await;
        assert_eq!(silo.deliveries.try_recv().unwrap().job.handle, delayed);
    }
}

#[tokio::test]
async fn an_idle_silo_only_scans_and_a_job_wakes_only_its_tenant() {
    let rig = Rig::with_any_tenant();
    for tenant in 0..50 {
        schedule(&rig.outsider, tenant, 24 * HOUR).await.unwrap();
    }
    let mut silo = rig.silo().await;
    settle().await;
    let requests = || rig.memory().requests(Service::Journal);
    let before = requests();
    rig.advance(5 * MINUTE - SECOND).await;
    assert_eq!(requests(), before);
    rig.schedule(NOW).await;
    silo.next().await.complete();
    settle().await;
    assert!(requests() - before < 10, "{}", requests() - before);

    let before = requests();
    rig.advance(5 * MINUTE + SECOND).await;
    let per_tenant = (requests() - before) / 50;
    assert_eq!(per_tenant, 2, "its earliest job, and its shards");
}
