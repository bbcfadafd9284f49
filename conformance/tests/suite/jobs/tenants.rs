//! Jobs and reminders whose stored key names another tenant, and those of registered tenants.

use argentsea::reminders::MissedTicks;
use conformance::{Db, fresh_name, manager, on_every_backend};

use super::*;

on_every_backend![
    the_job_of_another_tenants_grain_is_kept_and_never_delivered,
    a_plain_key_that_reads_as_a_tenants_is_still_served,
    a_new_tenants_jobs_run_and_wait_while_it_is_suspended;
    needing_sql: a_held_tenant_takes_jobs_and_runs_none,
    the_reminder_of_another_tenants_grain_is_passed_over,
];

/// Its key's text is that of `ShardKey::new(2, 1)`.
fn lookalike() -> GrainId {
    let plain = GrainId::of("counter", &grain(2).key().to_owned()).unwrap();
    assert_eq!((plain.key(), plain.shard()), (grain(2).key(), None));
    plain
}

async fn the_job_of_another_tenants_grain_is_kept_and_never_delivered(backend: Backend) {
    let rig = Rig::new(backend);
    // Tenant 1 is the default, and tenant 2 is not.
    for (owner, tenant) in [(1, 1), (1, 2), (2, 2), (2, 1)] {
        rig.old_job(tenant, &grain(owner), NOW).await;
    }
    let mut silo = rig.silo().await;
    for _ in 0..2 {
        let job = silo.next().await.complete();
        assert_eq!(job.grain.shard(), Some(job.handle.tenant()));
    }
    for tenant in [1, 2] {
        eventually("it is put off", async || {
            let waiting = rig
                .outsider
                .jobs()
                .list(tenant, JobStatus::Waiting, 9)
                .await;
            Vec::from_iter(waiting.unwrap().iter().map(|it| it.at))
                == [rig.clock.now() + 10 * MINUTE]
        })
        .await;
    }
    let is_reported = |error: Error| error.to_string().contains("--reassign");
    eventually("the report", async || {
        silo.service.last_failure().is_some_and(is_reported)
    })
    .await;
    settle().await;
    assert!(silo.is_quiet());
}

async fn a_plain_key_that_reads_as_a_tenants_is_still_served(backend: Backend) {
    let rig = Rig::new(backend);
    let (mut silo, now) = (rig.silo().await, rig.clock.now());
    let jobs = silo.client.jobs();
    jobs.schedule(&lookalike(), "count", now, &[])
        .await
        .unwrap();
    let delivered = silo.next().await.complete().grain;
    assert_eq!((delivered.shard(), delivered), (None, lookalike()));

    let table = rig.outsider.reminder_table().unwrap();
    let stored = table
        .upsert(&lookalike(), "count", now, HOUR, MissedTicks::Skip)
        .await
        .unwrap();
    assert_eq!(table.read_tenant_range(1, 0, 0).await.unwrap(), [stored]);
}

async fn the_reminder_of_another_tenants_grain_is_passed_over(backend: Backend) {
    let table = backend.client().reminder_table().unwrap();
    for (tenant, other) in [(1, 2), (2, 1)] {
        let (own, now) = (grain(tenant), SystemTime::now());
        for name in ["kept", "moved"] {
            table
                .upsert(&own, name, now, HOUR, MissedTicks::Skip)
                .await
                .unwrap();
        }
        let (column, other) = (backend.either("grain_id", "GrainId"), grain(other));
        let update =
            format!("UPDATE orleans.Reminder SET {column} = '{other}' WHERE Name = 'moved'");
        backend.execute(Db::Tenant(tenant), &update).await;
        let found = table.read_tenant_range(tenant, 0, 0).await.unwrap();
        assert_eq!(Vec::from_iter(found.iter().map(|it| &it.name)), ["kept"]);
    }
}

async fn silo_with_servers(rig: &Rig) -> Silo {
    let client = rig.backend.client_with_servers();
    (rig.start(client.with_clock(rig.clock.clone()), JobOptions::new())).await
}

async fn a_new_tenants_jobs_run_and_wait_while_it_is_suspended(backend: Backend) {
    let rig = Rig::new(backend);
    let mut silo = silo_with_servers(&rig).await;
    let other = (rig.backend.client_with_servers()).with_clock(rig.clock.clone());
    let tenant = manager(&other).create(&*fresh_name()).await.unwrap().shard;
    let first = schedule(&other, tenant, NOW).await.unwrap();
    assert_eq!(silo.next().await.complete().handle, first);
    eventually("its end is stored", async || {
        let running = other.jobs().list(tenant, JobStatus::Running, 9).await;
        running.unwrap().is_empty()
    })
    .await;

    let held = schedule(&silo.client, tenant, SECOND).await.unwrap();
    manager(&silo.client).suspend(tenant).await.unwrap();
    rig.advance(SECOND).await;
    let elsewhere = schedule(&silo.client, 1, NOW).await.unwrap();
    assert_eq!(silo.next().await.complete().handle, elsewhere);
    assert!(silo.is_quiet());

    manager(&other).resume(tenant).await.unwrap();
    assert_eq!(silo.next().await.complete().handle, held);
}

async fn a_held_tenant_takes_jobs_and_runs_none(backend: Backend) {
    let rig = Rig::new(backend);
    let operator = manager(&rig.backend.client_with_servers());
    operator.register(2, "trial").await.unwrap();
    (rig.backend
        .set_in_registry(2, "is_held = true", "IsHeld = 1"))
    .await;

    let mut silo = silo_with_servers(&rig).await;
    let held = schedule(&silo.client, 2, NOW).await.unwrap();
    for _ in 0..3 {
        let elsewhere = schedule(&silo.client, 1, NOW).await.unwrap();
        assert_eq!(silo.next().await.complete().handle, elsewhere);
    }
    let waiting = silo.client.jobs().list(2, JobStatus::Waiting, 9).await;
    assert_eq!((waiting.unwrap().len(), silo.is_quiet()), (1, true));

    operator.resume(2).await.unwrap();
    assert_eq!(silo.next().await.complete().handle, held);
}
