//! Cancelling, with and without silos, and jobs in units of work.

use argentsea::memory::{Fault, Service};
use conformance::states::Subscriber;
use conformance::{Db, assert_fails, on_every_backend};
use futures_util::future::join_all;

use super::*;

on_every_backend![
    any_client_cancels_with_no_silo_running,
    a_running_attempt_does_not_bring_a_cancelled_job_back,
    cancellations_that_race_with_silos_disturb_no_other_job,
    a_job_is_scheduled_or_cancelled_only_if_its_unit_commits;
    needing_sql: a_job_that_is_cancelled_after_it_was_reserved_never_starts,
];

async fn any_client_cancels_with_no_silo_running(backend: Backend) {
    let rig = Rig::new(backend);
    let (gone, kept) = (rig.schedule(SECOND).await, rig.schedule(MINUTE).await);
    let sent: JobHandle = serde_json::from_str(&serde_json::to_string(&gone).unwrap()).unwrap();
    let jobs = rig.backend.client().jobs();
    assert!(jobs.cancel(sent).await.unwrap() && !jobs.cancel_here(sent).await.unwrap());
    let unknown = Job::new(grain(1), "never scheduled", rig.clock.now());
    assert!(!rig.cancel(unknown.handle).await);

    rig.clock.advance(MINUTE);
    let mut silo = rig.silo().await;
    assert_eq!(silo.next().await.complete().handle, kept);
    rig.until_empty().await;
    assert!(silo.is_quiet() && !rig.cancel(kept).await);
}

async fn a_running_attempt_does_not_bring_a_cancelled_job_back(backend: Backend) {
    let rig = Rig::new(backend);
    let mut silo = rig.silo().await;
    let (failing, crashing) = (rig.schedule(NOW).await, rig.schedule(NOW).await);
    let mut running = [silo.next().await, silo.next().await];
    running.sort_by_key(|delivery| delivery.job.handle != failing);
    let [first, _second] = running;
    assert!(rig.cancel(failing).await && rig.cancel(crashing).await);
    first.fail();
    let is_stored = async || rig.contents(silo.shard()).await.contains("remove");
    eventually("the outcome", is_stored).await;

    silo.crash().await;
    let heir = rig.silo().await;
    eventually("the claim", async || rig.shards(1).await.is_empty()).await;
    assert!(rig.is_empty().await && heir.is_quiet());
}

async fn cancellations_that_race_with_silos_disturb_no_other_job(backend: Backend) {
    let rig = Rig::new(backend);
    let options = JobOptions::new().max_per_tenant(4);
    let mut silos = [
        rig.silo_with(options.clone()).await,
        rig.silo_with(options).await,
    ];
    let jobs = join_all((0..120).map(|_| rig.schedule(MINUTE))).await;
    let (mut delivered, mut cancelled) = (Vec::new(), Vec::new());
    rig.clock.advance(MINUTE);
    let cancelling = async {
        for &job in jobs.iter().step_by(2) {
            cancelled.extend(rig.cancel(job).await.then_some(job));
        }
    };
    let completing = eventually("every job has ended", async || {
        for silo in &mut silos {
            while let Ok(delivery) = silo.deliveries.try_recv() {
                delivered.push(delivery.complete().handle);
            }
        }
        // A row that a cancellation had locked is looked at again after a pause.
        rig.clock.advance(SECOND / 100);
        rig.is_empty().await
    });
    tokio::join!(cancelling, completing);
    for job in jobs {
        let times = delivered.iter().filter(|it| **it == job).count();
        assert!(
            times == 1 || times == 0 && cancelled.contains(&job),
            "{times}"
        );
    }
    assert!(silos.iter().all(|it| it.service.last_failure().is_none()));
}

async fn a_job_is_scheduled_or_cancelled_only_if_its_unit_commits(backend: Backend) {
    let rig = Rig::new(backend);
    let (client, due) = (&rig.outsider, rig.clock.now() + MINUTE);
    let storage = client.storage("Tenant").unwrap();
    let load = async || {
        storage
            .load::<Subscriber>(ShardKey::new(1, 1))
            .await
            .unwrap()
    };
    let (mut fresh, mut stale) = (load().await, load().await);
    let old = rig.schedule(MINUTE).await;

    let mut work = client.unit_of_work();
    work.write(&mut fresh);
    work.cancel(old);
    let new = work.schedule(&grain(1), "ship", due, &[("order", "42")]);
    let undone = work.schedule(&grain(1), "ship", due, &[]);
    work.cancel(undone);
    work.commit().await.unwrap();
    assert_eq!(rig.handles(JobStatus::Waiting).await, [new]);

    let mut work = client.unit_of_work();
    work.schedule(&grain(1), "ship", due, &[]);
    work.cancel(new);
    work.write(&mut stale);
    assert!(work.commit().await.unwrap_err().is_conflict());
    for (tenant, name, problem) in [(2, "ship", "one database"), (1, "", "empty")] {
        let mut work = client.unit_of_work();
        work.cancel(new);
        work.schedule(&grain(tenant), name, due, &[]);
        assert_fails!(work.commit().await, problem);
    }
    assert_eq!(rig.handles(JobStatus::Waiting).await, [new]);

    let mut silo = rig.silo().await;
    rig.clock.advance(MINUTE);
    let job = silo.next().await.complete();
    assert_eq!((job.handle, &*job.metadata["order"]), (new, "42"));
}

async fn a_job_that_is_cancelled_after_it_was_reserved_never_starts(backend: Backend) {
    let rig = Rig::new(backend);
    let (gone, kept) = (rig.schedule(NOW).await, rig.schedule(NOW).await);
    // A silo creates its shard between the reservation and the start.
    let trigger = rig.backend.either(
        "CREATE FUNCTION ws.cancel() RETURNS trigger LANGUAGE plpgsql AS
        $$ BEGIN PERFORM wtr.orleans_job_cancel_v1('default', '#', false); RETURN NULL; END $$;
        CREATE TRIGGER cancel AFTER INSERT ON orleans.journal FOR EACH ROW EXECUTE FUNCTION ws.cancel()",
        "CREATE TRIGGER orleans.Cancel ON orleans.Journal AFTER INSERT AS
        BEGIN SET NOCOUNT ON; DELETE FROM orleans.Job WHERE JobId = '#'; END",
    );
    let id = gone.job_id().parse::<uuid::Uuid>().unwrap().to_string();
    (rig.backend
        .execute(Db::Tenant(1), &trigger.replace('#', &id)))
    .await;
    let mut silo = rig.silo().await;
    assert_eq!(silo.next().await.complete().handle, kept);
    rig.until_empty().await;
    assert!(silo.is_quiet() && silo.service.last_failure().is_none());
}

#[tokio::test]
async fn a_cancellation_at_any_moment_before_the_start_is_stored_prevents_it() {
    // The reservation, the shard's creation, and the start.
    for writes in 0..3 {
        let rig = Rig::in_memory();
        let mut silo = rig.silo().await;
        let (gone, kept) = (rig.schedule(MINUTE).await, rig.schedule(MINUTE).await);
        settle().await;
        let stall = Fault::before_commit(Service::Journal).skip(writes).times(1);
        rig.memory().inject(stall.stalling());
        rig.advance(MINUTE).await;
        assert!(silo.is_quiet() && rig.cancel(gone).await);
        rig.memory().heal();
        assert_eq!(silo.next().await.complete().handle, kept);
        rig.advance(HOUR).await;
        assert!(silo.is_quiet() && rig.is_empty().await);
    }
}
