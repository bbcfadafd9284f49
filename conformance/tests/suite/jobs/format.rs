//! What jobs look like in storage. The fixtures never change: every later release must run them.

use argentsea::journal::MetadataUpdate;
use conformance::{Db, on_every_backend};

use super::*;

on_every_backend![
    a_stored_shard_of_version_1_runs,
    handles_of_version_1_cancel_before_and_after_their_shard_is_claimed,
    a_poisoned_shard_of_version_1_is_reported_until_it_is_cured;
    needing_sql: a_row_is_stored_as_documented,
];

const ENTRIES: &str = include_str!("fixtures/shard-v1.jsonl");
const PROPERTIES: &str = include_str!("fixtures/shard-v1.properties.json");
const SHARD: &str = "1/001893456000-5f0c2a7be1d44c0e9a3b6d8f1c2e4a60";

fn handle(job: char) -> JobHandle {
    format!("{SHARD}/{}", job.to_string().repeat(32))
        .parse()
        .unwrap()
}

async fn store_fixture(rig: &Rig) -> JobShardId {
    let shard = handle('a').shard();
    let (journals, id) = (rig.outsider.journals(1).unwrap(), journal_id(shard));
    let properties = serde_json::from_str(PROPERTIES).unwrap();
    assert!(journals.create_if_absent(&id, &properties).await.unwrap());
    let mut journal = journals.open(&id);
    let append = journal.append("json-lines", ENTRIES.as_bytes());
    append.await.unwrap();
    shard
}

async fn a_stored_shard_of_version_1_runs(backend: Backend) {
    let rig = Rig::new(backend);
    let (start, shard) = (rig.clock.now(), store_fixture(&rig).await);
    assert_eq!(
        rig.handles(JobStatus::Waiting).await,
        ['a', 'b'].map(handle)
    );
    let mut silo = rig.silo().await;
    let plain = silo.next().await.complete();
    assert_eq!(
        (plain.handle, &*plain.name, plain.due, plain.attempt),
        (handle('a'), "expire", start, 1)
    );
    assert_eq!((plain.grain, &*plain.metadata["note"]), (grain(1), "größe"));
    assert_eq!(
        plain.handle.to_string(),
        format!("{SHARD}/{}", "a".repeat(32))
    );

    let retry_at = rig.listed(JobStatus::Waiting).await[0].at;
    assert_eq!(retry_at, start + 2 * SECOND + 500 * INSTANT);
    rig.clock.advance(2 * SECOND + 500 * INSTANT);
    let retried = silo.next().await.complete();
    assert_eq!(
        (retried.handle, retried.due, retried.attempt),
        (handle('b'), start, 2)
    );
    rig.until_empty().await;
    let is_deleted = async || !rig.shards(1).await.contains(&journal_id(shard));
    eventually("its deletion", is_deleted).await;
    assert!(silo.is_quiet() && !rig.cancel(handle('a')).await);
}

async fn handles_of_version_1_cancel_before_and_after_their_shard_is_claimed(backend: Backend) {
    let rig = Rig::new(backend);
    store_fixture(&rig).await;
    assert!(!rig.cancel(handle('c')).await, "it had ended");
    assert!(rig.cancel(handle('a')).await && !rig.cancel(handle('a')).await);
    let in_a_unit = rig.old_job(1, &grain(1), NOW).await;
    let mut work = rig.outsider.unit_of_work();
    work.cancel(in_a_unit);
    work.commit().await.unwrap();
    assert_eq!(rig.handles(JobStatus::Waiting).await, [handle('b')]);

    let silo = rig.silo().await;
    eventually("the claims", async || rig.shards(1).await.is_empty()).await;
    assert!(!rig.cancel(handle('a')).await && rig.cancel(handle('b')).await);
    assert!(silo.is_quiet() && rig.is_empty().await);
    if rig.backend.has_sql() {
        assert_eq!(rig.backend.count(Db::Tenant(1), "orleans.Job").await, 0);
    }
}

async fn a_poisoned_shard_of_version_1_is_reported_until_it_is_cured(backend: Backend) {
    let rig = Rig::new(backend);
    let shard = store_fixture(&rig).await;
    (rig.update(shard, MetadataUpdate::new().set("poisoned", "true"))).await;
    let mut silo = rig.silo().await;
    let jobs = silo.client.jobs();
    eventually("the report", async || !jobs.health().is_empty()).await;
    assert_eq!(jobs.health()[0].poisoned_shards, [shard]);
    assert_eq!(
        rig.handles(JobStatus::Poisoned).await,
        ['a', 'b'].map(handle)
    );
    assert!(silo.is_quiet() && rig.handles(JobStatus::Waiting).await.is_empty());

    assert!(!jobs.retry(handle('c')).await.unwrap());
    assert!(jobs.retry(handle('a')).await.unwrap());
    assert_eq!(rig.property(shard, "poisoned").await, None);
    rig.clock.advance(10 * MINUTE);
    let mut delivered = [silo.next().await, silo.next().await].map(|it| it.complete().handle);
    delivered.sort();
    assert_eq!(delivered, ['a', 'b'].map(handle));
}

async fn a_row_is_stored_as_documented(backend: Backend) {
    let rig = Rig::new(backend);
    let (jobs, now) = (rig.outsider.jobs(), rig.clock.now());
    let job = jobs
        .schedule(&grain(1), "expire", now, &[("note", "größe")])
        .await
        .unwrap();
    assert_eq!(job.to_string(), format!("1/job/{}", job.job_id()));
    let at = rig.backend.either("next_at", "NextAt");
    let query = format!("SELECT CONCAT(Status, ' ', {at}, ' ', Job) FROM orleans.Job");
    let stored = r#"{"grain":"cart/1C120100000","name":"expire","due":[1893456000,0],"metadata":{"note":"größe"},"failures":0}"#;
    assert_eq!(
        rig.backend.column(Db::Tenant(1), &query).await,
        [format!("waiting 1893456000000000000 {stored}")]
    );

    let mut silo = rig.silo().await;
    let _running = silo.next().await;
    let entry = format!(r#"[8,["set","{}",{stored}]]"#, job.job_id());
    assert_eq!(
        rig.contents(silo.shard()).await.lines().last(),
        Some(&*entry)
    );
    assert_eq!(rig.property(silo.shard(), "version").await.unwrap(), "2");
}

#[tokio::test]
async fn shards_of_version_1_are_claimed_an_hour_ahead_and_on_a_ramp_unless_they_are_due() {
    let rig = Rig::in_memory();
    for tenant in [1, 2].repeat(15) {
        rig.old_job(tenant, &grain(tenant), HOUR).await;
    }
    rig.old_job(1, &grain(1), 2 * HOUR).await;
    let silo = rig.silo().await;
    let left = async || rig.shards(1).await.len() + rig.shards(2).await.len();
    for (seconds, claimed) in [(0, 2), (150, 11), (140, 19), (10, 30)] {
        rig.advance(seconds * SECOND).await;
        assert_eq!(left().await, 31 - claimed);
    }
    silo.stop().await;

    for _ in 0..10 {
        rig.old_job(2, &grain(2), NOW).await;
    }
    let silo = rig.silo().await;
    settle().await;
    assert_eq!(silo.deliveries.len(), 10);
}

#[tokio::test]
async fn a_shard_that_cannot_be_read_is_left_alone_and_holds_up_no_other() {
    for (name, value, cause) in [
        ("version", "3", "version 3"),
        ("owner", "nobody", "`owner`"),
    ] {
        let rig = Rig::in_memory();
        let shard = store_fixture(&rig).await;
        (rig.update(shard, MetadataUpdate::new().set(name, value))).await;
        let before = rig.properties(shard).await;
        let other = rig.old_job(1, &grain(1), SECOND).await;

        let mut silo = rig.silo().await;
        rig.advance(SECOND).await;
        assert_eq!(silo.next().await.complete().handle, other);
        let failure = silo.service.last_failure().unwrap();
        assert!(failure.to_string().contains(cause));
        assert_eq!(
            (rig.properties(shard).await, &*rig.contents(shard).await),
            (before, ENTRIES)
        );
    }
}
