//! A journal's entries commit with the rest of a unit.

use argentsea::journal::Journals;
use argentsea::{Client, DurableList, Journal, JournalId};
use conformance::{Backend, assert_fails, on_every_backend};
use futures_util::future::join_all;

use super::{counter, member, stored};

on_every_backend![
    entries_and_a_state_commit_together,
    a_failed_unit_fences_a_journal_that_had_changes,
    a_journal_that_another_has_written_fails_the_unit,
    units_take_turns_with_writes_and_compact,
    units_with_two_journals_do_not_wait_for_each_other,
];

async fn open_in(journals: Journals, name: &str) -> (Journal, DurableList<i64>) {
    let journal = Journal::new(journals, JournalId::new(name).unwrap());
    let log = journal.list("log").unwrap();
    journal.initialize().await.unwrap();
    (journal, log)
}

pub async fn open(client: &Client, name: &str) -> (Journal, DurableList<i64>) {
    open_in(client.journals(1).unwrap(), name).await
}

pub async fn recovered(client: &Client, name: &str) -> Vec<i64> {
    open(client, name).await.1.iter().copied().collect()
}

async fn entries_and_a_state_commit_together(backend: Backend) {
    let client = backend.client();
    let (journal, mut log) = open(&client, "a").await;
    for amount in [3, 4] {
        let mut total = counter(&client, 1, amount).await;
        let mut work = client.unit_of_work();
        work.append(&journal);
        work.append(&journal.clone());
        work.write(&mut total);
        log.push(amount).unwrap();
        work.commit().await.unwrap();
    }
    log.push(5).unwrap();
    journal.write().await.unwrap();
    assert_eq!(recovered(&client, "a").await, [3, 4, 5]);
    assert_eq!(stored(&client).await.1, 7);
}

async fn a_failed_unit_fences_a_journal_that_had_changes(backend: Backend) {
    let client = backend.client();
    let mut stale = member(&client, 1, "Ada").await;
    member(&client, 1, "Grace").await.write().await.unwrap();
    // The first is refused before anything is sent, and the second by the server.
    for shard in [2, 1] {
        let ((journal, mut log), (idle, _)) = (open(&client, "a").await, open(&client, "b").await);
        log.push(1).unwrap();
        let mut work = client.unit_of_work_in(shard);
        work.append(&journal);
        work.append(&idle);
        work.write(&mut stale);
        assert_eq!(assert_fails!(work.commit().await).is_conflict(), shard == 1);
        assert_fails!(journal.write().await, "fenced");
        assert!(idle.failure().is_none());
        assert!(recovered(&client, "a").await.is_empty());
    }

    let (journal, mut log) = open(&client, "a").await;
    log.push(2).unwrap();
    let mut never_committed = client.unit_of_work();
    never_committed.append(&journal);
    drop(never_committed);
    journal.write().await.unwrap();
    assert_eq!(recovered(&client, "a").await, [2]);
}

async fn a_journal_that_another_has_written_fails_the_unit(backend: Backend) {
    let client = backend.client();
    let ((stale, mut log), (other, mut ahead)) =
        (open(&client, "a").await, open(&client, "a").await);
    ahead.push(1).unwrap();
    other.write().await.unwrap();
    log.push(2).unwrap();
    let mut ada = member(&client, 1, "Ada").await;
    let mut work = client.unit_of_work();
    work.write(&mut ada);
    work.append(&stale);
    let error = assert_fails!(work.commit().await, "journal `a`");
    assert!(error.is_conflict() && error.record() == Some(("journal", "a")));
    assert_eq!(stored(&client).await.0, "");
}

async fn units_take_turns_with_writes_and_compact(backend: Backend) {
    let client = backend.client();
    let journals = client.journals(1).unwrap().compact_after(2, u64::MAX);
    let (journal, mut log) = open_in(journals.clone(), "a").await;
    for entry in (0..20).step_by(2) {
        log.push(entry).unwrap();
        let written = journal.write();
        log.push(entry + 1).unwrap();
        let mut work = client.unit_of_work();
        work.append(&journal);
        work.commit().await.unwrap();
        written.await.unwrap();
    }
    assert_eq!(recovered(&client, "a").await, Vec::from_iter(0..20));

    // Units alone must keep a journal from growing.
    let (journal, mut log) = open_in(journals.clone(), "b").await;
    for entry in 0..30 {
        log.clear().unwrap();
        log.push(entry).unwrap();
        let mut work = client.unit_of_work();
        work.append(&journal);
        work.commit().await.unwrap();
    }
    let mut entries = 0;
    let count = argentsea::journal::inspect(&journals, journal.id(), |_| {
        entries += 1;
        Ok(())
    });
    count.await.unwrap();
    assert!(entries < 15, "{entries}");
    assert_eq!(recovered(&client, "b").await, [29]);
}

async fn units_with_two_journals_do_not_wait_for_each_other(backend: Backend) {
    let client = backend.client();
    let mut both = [open(&client, "a").await, open(&client, "b").await];
    let mut commits = Vec::new();
    for entry in 0..10 {
        let mut work = client.unit_of_work();
        for (journal, log) in &mut both {
            log.push(entry).unwrap();
            work.append(journal);
        }
        both.reverse();
        commits.push(tokio::spawn(work.commit()));
    }
    for outcome in join_all(commits).await {
        outcome.unwrap().unwrap();
    }
    assert_eq!(recovered(&client, "a").await, Vec::from_iter(0..10));
    assert_eq!(recovered(&client, "b").await, Vec::from_iter(0..10));
}
