//! The membership table, used directly.

use std::time::Duration;

use argentsea::membership::SiloStatus::{self, *};
use argentsea::membership::{SiloAddress, SiloEntry, Vote};
use conformance::{Backend, Db, assert_fails, eventually, on_every_backend};
use futures_util::future::join_all;

use super::{Outage, add, at, entry, table_of};

on_every_backend![
    clusters_are_initialized_once_and_kept_apart,
    entries_round_trip_or_are_refused,
    a_write_needs_current_etags_and_renews_them,
    of_racing_inserts_one_wins_and_retried_updates_all_land,
    a_heartbeat_changes_nothing_else_and_never_goes_back,
    cleanup_deletes_only_what_is_long_gone;
    needing_sql:
    a_write_whose_reply_is_lost_applies_once,
];

async fn clusters_are_initialized_once_and_kept_apart(backend: Backend) {
    let table = backend.client().membership_table().unwrap();
    let absent = table.read_all().await.unwrap();
    let early = table.insert(&entry(1, Active), absent.version).await;
    assert!(!assert_fails!(early, "not initialized").is_conflict());

    for outcome in join_all((0..5).map(|_| table.initialize())).await {
        outcome.unwrap();
    }
    let first = table.read_all().await.unwrap();
    assert_eq!((first.version.number, first.members.len()), (0, 0));
    add(&table, &entry(1, Active)).await;
    let before = table.read_all().await.unwrap();
    table.initialize().await.unwrap();

    let other = table.for_cluster("DEFAULT").unwrap();
    other.initialize().await.unwrap();
    assert!(other.read_all().await.unwrap().members.is_empty());
    let mut suspected = entry(1, Joining);
    suspected.votes = vec![Vote::new(entry(2, Active).address, at(0))];
    add(&other, &suspected).await;
    other.heartbeat(suspected.address, at(9)).await.unwrap();
    other.delete_cluster().await.unwrap();
    other.initialize().await.unwrap();
    let emptied = other.read_all().await.unwrap();
    assert_eq!((emptied.version.number, emptied.members.len()), (0, 0));
    assert_eq!(table.read_all().await.unwrap(), before);

    assert_fails!(table.for_cluster("default "), "end with a space");
    assert_fails!(table.for_cluster(&"x".repeat(151)), "the limit is 150");
}

async fn entries_round_trip_or_are_refused(backend: Backend) {
    let table = table_of(&backend.client()).await;
    let statuses: [SiloStatus; 7] = [
        Unknown,
        Created,
        Joining,
        Active,
        ShuttingDown,
        Stopping,
        Dead,
    ];
    let mut entries = Vec::from_iter(
        (1..)
            .zip(statuses)
            .map(|(port, status)| entry(port, status)),
    );
    let instant = |count| at(count) + Duration::from_millis(987);
    let address: SiloAddress = "[2001:db8::1]:65535@9223372036854775807".parse().unwrap();
    for address in [SiloAddress::new(address.endpoint(), 1), address] {
        let mut full = SiloEntry::new(address, Active, instant(1));
        full.gateway_port = u16::MAX;
        full.silo_name = "Sílo '😀' ".into();
        full.host_name = "h".repeat(255);
        (full.role, full.zone) = (Some(String::new()), Some("eu-west".into()));
        full.heartbeat_at = instant(2);
        full.votes = vec![
            Vote::new(address, instant(4)),
            Vote::new(entries[0].address, instant(3)),
        ];
        entries.push(full);
    }
    for entry in entries.iter().rev() {
        add(&table, entry).await;
    }
    let all = table.read_all().await.unwrap();
    let read = all.members.iter().map(|member| member.entry.clone());
    assert_eq!(Vec::from_iter(read), entries);
    let row = table.read_row(address).await.unwrap();
    assert_eq!(
        (row.version, &*row.members),
        (all.version, &all.members[8..])
    );
    let none = table.read_row(entry(99, Active).address).await.unwrap();
    assert_eq!((none.version, none.members.len()), (all.version, 0));
    if backend.has_sql() {
        let silos = backend.either("orleans.cluster_silo", "orleans.ClusterSilo");
        let sql = format!("SELECT status FROM {silos} WHERE port < 9 ORDER BY port");
        assert_eq!(backend.column(Db::Common, &sql).await.concat(), "0123456");
    }

    let mut bad = entry(99, Active);
    for (name, problem) in [("n".repeat(256), "the limit is 255"), ("\0".into(), "NUL")] {
        bad.silo_name = name;
        assert_fails!(table.insert(&bad, all.version).await, problem);
    }
    assert_eq!(table.read_all().await.unwrap(), all);
}

async fn a_write_needs_current_etags_and_renews_them(backend: Backend) {
    let table = table_of(&backend.client()).await;
    let zero = table.read_all().await.unwrap().version;
    let one = table.insert(&entry(1, Joining), zero).await.unwrap();
    let two = table.insert(&entry(2, Joining), one).await.unwrap();
    let before = table.read_all().await.unwrap();
    assert_eq!((before.version, two.number), (two, 2));
    let row = before.members[0].etag;

    let (mut changed, absent) = (entry(1, Active), entry(3, Active));
    changed.votes = vec![Vote::new(absent.address, at(1))];
    for refused in [
        table.insert(&absent, one).await,
        table.insert(&changed, two).await,
        table.update(&changed, row, one).await,
        table.update(&changed, before.members[1].etag, two).await,
        table.update(&absent, row, two).await,
    ] {
        assert!(refused.unwrap_err().is_conflict());
    }
    assert_eq!(table.read_all().await.unwrap(), before);

    let three = table.update(&changed, row, two).await.unwrap();
    let after = table.read_all().await.unwrap();
    assert_eq!((after.version, three.number), (three, 3));
    assert_eq!(after.members[0].entry, changed);
    assert!(three.etag != two.etag && after.members[0].etag != row);
    assert_eq!(after.members[1], before.members[1]);

    changed.votes.clear();
    table.update(&changed, three.etag, three).await.unwrap();
    assert_eq!(table.read_all().await.unwrap().members[0].entry, changed);
}

async fn of_racing_inserts_one_wins_and_retried_updates_all_land(backend: Backend) {
    let table = table_of(&backend.client()).await;
    let (silo, zero) = (entry(1, Joining), table.read_all().await.unwrap().version);
    let outcomes = join_all((0..20).map(|_| table.insert(&silo, zero))).await;
    let losers = Vec::from_iter(outcomes.into_iter().filter_map(Result::err));
    assert_eq!(losers.len(), 19);
    assert!(losers.iter().all(|error| error.is_conflict()), "{losers:?}");

    let vote = async |voter| loop {
        let mut read = table.read_row(silo.address).await.unwrap();
        let member = &mut read.members[0];
        let vote = Vote::new(entry(voter, Active).address, at(0));
        member.entry.votes.push(vote);
        match table.update(&member.entry, member.etag, read.version).await {
            Ok(_) => break,
            Err(error) => assert!(error.is_conflict(), "{error}"),
        }
    };
    join_all((2..21).map(vote)).await;
    let end = table.read_all().await.unwrap();
    let votes = end.members[0].entry.votes.len();
    assert_eq!((end.version.number, votes), (20, 19));
}

async fn a_heartbeat_changes_nothing_else_and_never_goes_back(backend: Backend) {
    let table = table_of(&backend.client()).await;
    let mut silo = entry(1, Active);
    add(&table, &silo).await;
    add(&table, &entry(2, Active)).await;
    let mut expected = table.read_all().await.unwrap();
    expected.members[0].entry.heartbeat_at = at(30);
    table.heartbeat(silo.address, at(30)).await.unwrap();
    table.heartbeat(silo.address, at(20)).await.unwrap();
    let stranger = entry(3, Active).address;
    table.heartbeat(stranger, at(40)).await.unwrap();
    assert_eq!(table.read_all().await.unwrap(), expected);

    for (written, kept) in [(10, 30), (50, 50)] {
        silo.heartbeat_at = at(written);
        let (etag, version) = (expected.members[0].etag, expected.version);
        table.update(&silo, etag, version).await.unwrap();
        expected = table.read_all().await.unwrap();
        assert_eq!(expected.members[0].entry.heartbeat_at, at(kept));
    }
}

async fn cleanup_deletes_only_what_is_long_gone(backend: Backend) {
    let table = table_of(&backend.client()).await;
    let other = table.for_cluster("other").unwrap();
    other.initialize().await.unwrap();
    add(&other, &entry(1, Dead)).await;

    let statuses = [Active, Dead, Dead, Dead, Dead, Joining];
    let mut entries = Vec::from_iter(
        (1..)
            .zip(statuses)
            .map(|(port, status)| entry(port, status)),
    );
    let vote = |count| Vote::new(entry(9, Active).address, at(count));
    entries[1].started_at = at(100);
    entries[2].heartbeat_at = at(100);
    entries[3].votes = vec![vote(99), vote(100)];
    entries[4].votes = vec![vote(99)];
    for entry in &entries {
        add(&table, entry).await;
    }
    let mut expected = table.read_all().await.unwrap();
    expected.members.truncate(4);
    assert_eq!(table.cleanup(at(100)).await.unwrap(), 2);
    assert_eq!(table.read_all().await.unwrap(), expected);
    assert_eq!(other.read_all().await.unwrap().members.len(), 1);
    if backend.has_sql() {
        let votes = backend.either("orleans.cluster_vote", "orleans.ClusterVote");
        assert_eq!(backend.count(Db::Common, votes).await, 2);
    }
}

async fn a_write_whose_reply_is_lost_applies_once(backend: Backend) {
    let outage = Outage::of(&backend, Db::Common, backend.config()).await;
    let table = table_of(&backend.client_with(outage.config().build().unwrap())).await;
    let (direct, proxy) = (
        table_of(&backend.client()).await,
        outage.proxy.as_ref().unwrap(),
    );
    let (silo, zero) = (entry(1, Active), table.read_all().await.unwrap().version);
    proxy.lose_reply_to(backend.on_the_wire(backend.either("cluster_write", "ClusterWrite")));
    let lose = async {
        let has_committed = async || direct.read_all().await.unwrap().version != zero;
        eventually("the commit", has_committed).await;
        add(&direct, &entry(2, Active)).await;
        proxy.cut();
    };
    let written = tokio::join!(table.insert(&silo, zero), lose).0.unwrap();
    let end = direct.read_all().await.unwrap();
    assert_eq!(
        (written.number, end.version.number, proxy.losses()),
        (1, 2, 1)
    );
    assert_eq!(end.members[0].etag, written.etag);
}
