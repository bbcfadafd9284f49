//! What every provider of journals must do.

use argentsea::journal::{
    JournalHandle, JournalReader, Journals, Metadata, MetadataUpdate, Properties,
};
use argentsea::{Client, Error, Journal, JournalId, JournalStorage};
use conformance::{Backend, Db, assert_fails, eventually, on_every_backend};
use futures_util::future::join_all;

on_every_backend![
    content_is_appended_replaced_and_deleted,
    a_stale_handle_conflicts_without_effect,
    of_racing_writers_one_wins,
    properties_change_atomically_beside_the_writer,
    journals_are_listed_in_order_by_whole_segments,
    compaction_is_asked_for_past_the_threshold,
    a_large_snapshot_is_read_in_parts,
    a_manager_recovers_across_compactions;
    needing_sql:
    an_append_is_one_round_trip_and_one_row,
    a_retry_meets_its_own_commit,
    missing_chunks_are_an_error,
    only_old_tombstones_are_purged,
];

fn id(id: &str) -> JournalId {
    JournalId::new(id).unwrap()
}

fn journals(backend: &Backend) -> Journals {
    backend.client().journals(1).unwrap()
}

#[derive(Default)]
pub struct Content {
    format: Option<String>,
    pub bytes: Vec<u8>,
    largest_chunk: usize,
}

impl JournalReader for Content {
    fn metadata(&mut self, metadata: &Metadata) -> Result<(), Error> {
        assert!(self.bytes.is_empty());
        self.format = metadata.format().map(Into::into);
        Ok(())
    }

    fn chunk(&mut self, bytes: &[u8]) -> Result<(), Error> {
        self.largest_chunk = self.largest_chunk.max(bytes.len());
        self.bytes.extend_from_slice(bytes);
        Ok(())
    }
}

/// Reads the journal `j` with a new handle.
async fn read(journals: &Journals) -> (Box<dyn JournalHandle>, Content) {
    let (mut handle, mut content) = (journals.open(&id("j")), Content::default());
    handle.read(&mut content).await.unwrap();
    (handle, content)
}

async fn text(journals: &Journals) -> String {
    let Content { format, bytes, .. } = read(journals).await.1;
    format!("{}:{}", format.unwrap_or_default(), bytes.escape_ascii())
}

fn chunks(backend: &Backend) -> &'static str {
    backend.either("orleans.journal_chunk", "orleans.JournalChunk")
}

async fn content_is_appended_replaced_and_deleted(backend: Backend) {
    let journals = journals(&backend);
    assert_eq!(text(&journals).await, ":");
    assert_eq!(journals.get_metadata(&id("j")).await.unwrap(), None);

    let mut handle = journals.open(&id("j"));
    for bytes in [&b"a\0"[..], b"", b"\xff"] {
        handle.append("one", bytes).await.unwrap();
    }
    assert_eq!(text(&journals).await, r"one:a\x00\xff");
    assert_eq!(text(&backend.client().journals(2).unwrap()).await, ":");
    handle.replace("two", b"b").await.unwrap();
    handle.append("two", b"c").await.unwrap();
    assert_eq!(text(&journals).await, "two:bc");
    handle.replace("two", b"").await.unwrap();
    assert_eq!(text(&journals).await, "two:");

    handle.delete().await.unwrap();
    handle.delete().await.unwrap();
    assert_eq!(journals.get_metadata(&id("j")).await.unwrap(), None);
    (journals.open(&id("j")).replace("three", b"d").await).unwrap();
    assert_eq!(text(&journals).await, "three:d");
}

async fn change(handle: &mut dyn JournalHandle, way: u8) -> Result<(), Error> {
    match way {
        0 => handle.append("f", b"a").await,
        1 => handle.replace("f", b"r").await,
        _ => handle.delete().await,
    }
}

async fn a_stale_handle_conflicts_without_effect(backend: Backend) {
    let journals = journals(&backend);
    let (mut writer, _) = read(&journals).await;
    for way in [0, 0, 1, 2, 1] {
        let (mut stale, _) = read(&journals).await;
        change(&mut *writer, way).await.unwrap();
        let before = text(&journals).await;
        for way in 0..3 {
            assert!(assert_fails!(change(&mut *stale, way).await).is_conflict());
        }
        assert_eq!(text(&journals).await, before);
    }
    assert!(assert_fails!(journals.open(&id("j")).delete().await).is_conflict());
}

async fn of_racing_writers_one_wins(backend: Backend) {
    let journals = journals(&backend);
    for round in 1..=4 {
        let mut handles = join_all((0..6).map(|_| read(&journals))).await;
        let appends = (handles.iter_mut()).map(|(handle, _)| handle.append("f", b"x"));
        let errors = Vec::from_iter(join_all(appends).await.into_iter().filter_map(Result::err));
        assert!(
            errors.len() == 5 && errors.iter().all(Error::is_conflict),
            "{errors:?}"
        );
        assert_eq!(read(&journals).await.1.bytes.len(), round);
    }
    let (new, properties) = (id("new"), Properties::new());
    let created = join_all((0..6).map(|_| journals.create_if_absent(&new, &properties))).await;
    assert_eq!(
        created
            .into_iter()
            .flat_map(|it| it.unwrap().then_some(()))
            .count(),
        1
    );
}

async fn properties_change_atomically_beside_the_writer(backend: Backend) {
    let (journals, j) = (journals(&backend), id("j"));
    let update = async |update: MetadataUpdate| journals.update_metadata(&j, &update).await;
    let property = |name: &str, value: &str| Properties::from([(name.into(), value.into())]);
    let set = |name: &str| MetadataUpdate::new().set(name, "v");
    let (mut writer, _) = read(&journals).await;
    assert_eq!(update(set("a")).await.unwrap(), None);
    assert_fails!(
        journals.create_if_absent(&j, &property("$a", "")).await,
        "reserved"
    );

    let first = property("owner", "é\0'\" ");
    assert!(journals.create_if_absent(&j, &first).await.unwrap());
    assert!(
        !journals
            .create_if_absent(&j, &property("owner", "other"))
            .await
            .unwrap()
    );
    let created = journals.get_metadata(&j).await.unwrap().unwrap();
    assert_eq!((created.format(), created.properties()), (None, &first));
    writer.append("f", b"a").await.unwrap();

    assert_fails!(update(set("a").remove("a")).await, "both set and removed");
    assert_fails!(update(set("$a")).await, "reserved");
    let updated = update(set("a").remove("owner").if_etag(created.etag()))
        .await
        .unwrap();
    assert_eq!(updated, journals.get_metadata(&j).await.unwrap());
    assert_eq!(updated.unwrap().properties(), &property("a", "v"));
    for etag in [created.etag(), "nonsense"] {
        assert_eq!(update(set("b").if_etag(etag)).await.unwrap(), None);
    }
    join_all(["b", "c", "d", "e"].map(async |name| update(set(name)).await.unwrap())).await;

    writer.replace("g", b"b").await.unwrap();
    let kept = journals.get_metadata(&j).await.unwrap().unwrap();
    assert!(kept.properties().keys().eq(["a", "b", "c", "d", "e"]));
    writer.delete().await.unwrap();
    assert!(journals.create_if_absent(&j, &first).await.unwrap());
    assert_eq!(
        journals
            .get_metadata(&j)
            .await
            .unwrap()
            .unwrap()
            .properties(),
        &first
    );
}

async fn journals_are_listed_in_order_by_whole_segments(backend: Backend) {
    let journals = journals(&backend);
    let mut random = fastrand::Rng::with_seed(1);
    let long = String::from_iter((0..1_998).map(|_| random.alphabetic()));
    let longest = format!("{long}/x");
    let mut all = [
        "a/b/c", "a/b", "a/bc", "a/b ", "A/b", "a/b/é", "a/b!", "[%_!/x", &longest,
    ];
    for name in all {
        assert!(
            journals
                .create_if_absent(&id(name), &Properties::new())
                .await
                .unwrap()
        );
    }
    let mut gone = journals.open(&id("a/b/gone"));
    gone.append("f", b"x").await.unwrap();
    gone.delete().await.unwrap();

    all.sort_unstable();
    for (prefix, expected) in [
        (None, &all[..]),
        (Some("a/b"), &["a/b", "a/b/c", "a/b/é"]),
        (Some("a/b/"), &["a/b/c", "a/b/é"]),
        (Some("[%_!"), &["[%_!/x"]),
        (Some("%"), &[]),
        (Some(&long), &[&longest]),
    ] {
        let found = journals.list(prefix.map(id).as_ref()).await.unwrap();
        assert_eq!(
            Vec::from_iter(found.iter().map(JournalId::as_str)),
            expected
        );
    }
}

async fn compaction_is_asked_for_past_the_threshold(backend: Backend) {
    let journals = backend
        .client()
        .with_journal_compaction(3, 10)
        .journals(1)
        .unwrap();
    let (mut handle, _) = read(&journals).await;
    // By appends, by bytes, and not before the snapshot is outweighed.
    for (snapshot, appends) in [(0, &[1, 1, 1][..]), (0, &[9, 1]), (20, &[5, 5, 5, 5, 1])] {
        handle.replace("f", &vec![0; snapshot]).await.unwrap();
        for &length in appends {
            assert!(!handle.wants_compaction() && !read(&journals).await.0.wants_compaction());
            handle.append("f", &vec![0; length]).await.unwrap();
        }
        assert!(handle.wants_compaction() && read(&journals).await.0.wants_compaction());
    }
}

#[tokio::test]
async fn the_default_thresholds_are_a_thousand_appends_and_four_mebibytes() {
    for appends in [vec![1; 1000], vec![(4 << 20) - 1, 1]] {
        let (mut handle, _) = read(&journals(&Backend::memory())).await;
        for length in appends {
            assert!(!handle.wants_compaction());
            handle.append("f", &vec![0; length]).await.unwrap();
        }
        assert!(handle.wants_compaction());
    }
}

async fn a_large_snapshot_is_read_in_parts(backend: Backend) {
    let journals = journals(&backend);
    let bytes = Vec::from_iter(0..251).repeat(36_000);
    let (mut handle, _) = read(&journals).await;
    handle.append("f", b"old").await.unwrap();
    let (mut stale, _) = read(&journals).await;
    handle.replace("f", &bytes).await.unwrap();
    handle.append("f", b"new").await.unwrap();
    assert!(assert_fails!(stale.replace("f", &bytes).await).is_conflict());

    let content = read(&journals).await.1;
    assert!(content.bytes.strip_suffix(b"new") == Some(&bytes));
    assert!(content.largest_chunk <= 4 << 20);
    if backend.has_sql() {
        assert_eq!(backend.count(Db::Tenant(1), chunks(&backend)).await, 4);
    }
}

async fn a_manager_recovers_across_compactions(backend: Backend) {
    let journals = journals(&backend).compact_after(4, u64::MAX);
    for round in 0..4 {
        let journal = Journal::new(journals.clone(), id("j"));
        let mut list = journal.list("list").unwrap();
        journal.initialize().await.unwrap();
        assert_eq!(*list, Vec::from_iter(0..round * 5));
        for _ in 0..5 {
            list.push(list.len()).unwrap();
            journal.write().await.unwrap();
        }
        journal.shutdown().await;
    }
    if backend.has_sql() {
        assert!(backend.count(Db::Tenant(1), chunks(&backend)).await < 20);
    }
}

async fn an_append_is_one_round_trip_and_one_row(backend: Backend) {
    let (proxy, config) = backend.proxied().await;
    let journals = Client::new(config.build().unwrap())
        .unwrap()
        .journals(1)
        .unwrap();
    let (mut handle, _) = read(&journals).await;
    // A connection checks a routine the first time that it calls it.
    handle.append("f", b"x").await.unwrap();
    let before = proxy.round_trips();
    for _ in 0..5 {
        handle.append("f", b"x").await.unwrap();
    }
    assert_eq!(proxy.round_trips() - before, 5);
    assert_eq!(backend.count(Db::Tenant(1), chunks(&backend)).await, 6);
}

async fn a_retry_meets_its_own_commit(backend: Backend) {
    let (proxy, config) = backend.proxied().await;
    let proxied = Client::new(config.build().unwrap())
        .unwrap()
        .journals(1)
        .unwrap();
    let direct = journals(&backend);
    let (mut handle, _) = read(&proxied).await;
    for way in 0..3 {
        change(&mut *handle, way).await.unwrap();
    }
    let routines = backend.either(
        ["journal_append", "journal_replace", "journal_delete"],
        ["JournalAppend", "JournalReplace", "JournalDelete"],
    );
    for (way, expected, is_overtaken) in [
        (0, "f:a", false),
        (1, "f:r", false),
        (2, ":", false),
        (0, "f:a", true),
    ] {
        proxy.lose_reply_to(backend.on_the_wire(routines[usize::from(way)]));
        let lose = async {
            eventually("the commit", async || {
                let (mut handle, mut content) = (direct.open(&id("j")), Content::default());
                handle.read(&mut content).await.is_ok()
                    && content.bytes == expected.split_once(':').unwrap().1.as_bytes()
            })
            .await;
            if is_overtaken {
                read(&direct).await.0.delete().await.unwrap();
            }
            proxy.cut();
        };
        let outcome = tokio::join!(change(&mut *handle, way), lose).0;
        if is_overtaken {
            let error = assert_fails!(outcome);
            assert!(error.may_have_committed() && !error.is_conflict());
            assert_eq!(text(&direct).await, ":");
        } else {
            outcome.unwrap();
            assert_eq!(text(&direct).await, expected);
        }
    }
    assert_eq!(proxy.losses(), 4);
}

async fn missing_chunks_are_an_error(backend: Backend) {
    let journals = journals(&backend);
    let (mut handle, _) = read(&journals).await;
    for _ in 0..4 {
        handle.append("f", b"x").await.unwrap();
    }
    let (table, start) = (chunks(&backend), backend.either("start_at", "StartAt"));
    for byte in [3, 1] {
        let damage = format!("DELETE FROM {table} WHERE {start} = {byte}");
        backend.execute(Db::Tenant(1), &damage).await;
        assert_fails!(
            handle.read(&mut Content::default()).await,
            &format!("break off at byte {byte}")
        );
    }
}

async fn only_old_tombstones_are_purged(backend: Backend) {
    let (journals, db) = (journals(&backend), Db::Tenant(1));
    for name in ["gone", "back"] {
        journals.open(&id(name)).delete().await.unwrap();
    }
    let age = backend.either(
        "UPDATE orleans.journal SET deleted_at = deleted_at - interval '2 days'",
        "UPDATE orleans.Journal SET DeletedAt = DATEADD(day, -2, DeletedAt)",
    );
    backend.execute(db, age).await;
    journals.open(&id("back")).append("f", b"x").await.unwrap();
    journals.open(&id("recent")).delete().await.unwrap();
    let purge = backend.either(
        "SELECT wtr.orleans_journal_purge_v1(0)",
        "EXEC wtr.OrleansJournalPurgeV1 @OlderThanDays = 0",
    );
    assert_eq!(backend.column(db, purge).await, ["1"]);
    assert_eq!(backend.count(db, "orleans.journal").await, 2);
}
