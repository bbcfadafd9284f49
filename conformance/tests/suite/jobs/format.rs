//! What a shard looks like in storage. The fixtures never change: every later release must run them.

use argentsea::journal::MetadataUpdate;
use conformance::on_every_backend;

use super::*;

on_every_backend![a_stored_shard_of_version_1_runs];

const ENTRIES: &str = include_str!("fixtures/shard-v1.jsonl");
const PROPERTIES: &str = include_str!("fixtures/shard-v1.properties.json");
const SHARD: &str = "1/001893456000-5f0c2a7be1d44c0e9a3b6d8f1c2e4a60";

fn handle(job: char) -> JobHandle {
    format!("{SHARD}/{}", job.to_string().repeat(32))
        .parse()
        .unwrap()
}

async fn store_fixture(rig: &Rig) {
    let (journals, id) = (
        rig.outsider.journals(1).unwrap(),
        journal_id(handle('a').shard()),
    );
    let properties = serde_json::from_str(PROPERTIES).unwrap();
    assert!(journals.create_if_absent(&id, &properties).await.unwrap());
    journals
        .open(&id)
        .append("json-lines", ENTRIES.as_bytes())
        .await
        .unwrap();
}

async fn a_stored_shard_of_version_1_runs(backend: Backend) {
    let rig = Rig::new(backend);
    let start = rig.clock.now();
    store_fixture(&rig).await;
    let mut silo = rig.silo().await;
    let plain = silo.next().await.complete();
    assert_eq!(
        (plain.handle, &*plain.name, plain.due, plain.attempt),
        (handle('a'), "expire", start, 1)
    );
    assert_eq!((plain.grain, &*plain.metadata["note"]), (grain(1), "größe"));
    assert_eq!(rig.property(handle('a'), "adoptions").await.unwrap(), "1");

    rig.clock.advance(2 * SECOND + 500 * INSTANT);
    let retried = silo.next().await.complete();
    assert_eq!(
        (retried.handle, retried.due, retried.attempt),
        (handle('b'), start, 2)
    );
    eventually("retirement", async || rig.shards(1).await.is_empty()).await;
    assert!(silo.is_quiet());
}

#[tokio::test]
async fn what_is_written_today_is_version_1() {
    let rig = Rig::in_memory();
    let silo = rig.silo().await;
    let (jobs, now) = (silo.client.jobs(), rig.clock.now());
    let job = jobs
        .schedule(&grain(1), "expire", now, &[("note", "größe")])
        .await
        .unwrap();
    let written = rig
        .contents(job)
        .await
        .replace(&job.job_id(), &handle('a').job_id());
    assert_eq!(written, ENTRIES[..written.len()]);

    let mut expected: Properties = serde_json::from_str(PROPERTIES).unwrap();
    expected.extend(
        [
            ("owner", silo.address().unwrap()),
            ("adoptions", "0".into()),
            ("closed", "false".into()),
        ]
        .map(|(name, value)| (name.into(), value)),
    );
    assert_eq!(rig.properties(job).await, expected);
    assert_eq!(
        handle('a').to_string(),
        format!("{SHARD}/{}", "a".repeat(32))
    );
}

#[tokio::test]
async fn a_shard_that_cannot_be_read_is_left_alone_and_holds_up_no_other() {
    for (name, value, cause) in [
        ("version", "2", "version 2"),
        ("owner", "nobody", "`owner`"),
    ] {
        let rig = Rig::in_memory();
        store_fixture(&rig).await;
        let (journals, update) = (
            rig.outsider.journals(1).unwrap(),
            MetadataUpdate::new().set(name, value),
        );
        journals
            .update_metadata(&journal_id(handle('a').shard()), &update)
            .await
            .unwrap();
        let before = rig.properties(handle('a')).await;
        let other = schedule(&rig.outsider, 1, SECOND).await.unwrap();

        let mut silo = rig.silo().await;
        rig.advance(SECOND).await;
        assert_eq!(silo.next().await.complete().handle, other);
        assert!(
            silo.service
                .last_failure()
                .unwrap()
                .to_string()
                .contains(cause)
        );
        assert_eq!(
            (
                rig.properties(handle('a')).await,
                &*rig.contents(handle('a')).await
            ),
            (before, ENTRIES)
        );
    }
}
