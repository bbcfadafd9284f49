//! Silos that join, heartbeat, vote and leave, on a manual clock.

use std::collections::BTreeSet;

use argentsea::membership::SiloStatus::{self, *};
use argentsea::membership::{Departure, Membership, MembershipTable, SiloEntry, SiloOptions};
use argentsea::{Client, Clock};
use conformance::{Backend, Db, assert_fails, eventually, on_every_backend};
use futures_util::future::{join_all, try_join_all};

use super::{DAY, Outage, add, at, client_on, endpoint, entry, seconds, table_of};

on_every_backend![
    a_silo_joins_reports_changes_and_leaves,
    silos_beat_twice_a_minute_and_vote_out_the_silent,
    votes_replace_their_voters_last_and_expire,
    stale_silos_do_not_raise_the_votes_needed,
    an_outage_of_the_database_kills_nobody,
    a_hundred_restarts_leave_no_dead_rows;
    needing_sql:
    a_change_whose_retry_is_overtaken_is_made_anew,
];

async fn join(
    client: &Client,
    ports: &[u16],
    options: fn(SiloOptions) -> SiloOptions,
) -> Vec<Membership> {
    let join = |port: &u16| client.join(options(SiloOptions::new(endpoint(*port))));
    try_join_all(ports.iter().map(join)).await.unwrap()
}

/// Silos that never go stale.
pub fn immortal(options: SiloOptions) -> SiloOptions {
    options
        .heartbeat_interval(seconds(9000 * DAY))
        .retention(seconds(27_000 * DAY))
}

async fn stored(table: &MembershipTable, silo: &Membership) -> SiloEntry {
    let mut row = table.read_row(silo.address()).await.unwrap();
    row.members.remove(0).entry
}

/// Moves on by one heartbeat interval, and waits until the silos have written theirs.
pub async fn beat(client: &Client, silos: &[Membership]) {
    client.clock().advance(seconds(30));
    let table = client.membership_table().unwrap();
    for silo in silos {
        let has_beaten = async || stored(&table, silo).await.heartbeat_at == client.clock().now();
        eventually("a heartbeat", has_beaten).await;
    }
}

async fn a_silo_joins_reports_changes_and_leaves(backend: Backend) {
    let client = client_on(&backend, backend.config(), &Clock::manual());
    let table = client.membership_table().unwrap();
    let options = || SiloOptions::new(endpoint(1));
    for (mistaken, problem) in [
        (SiloOptions::new(endpoint(0)), "port 0"),
        (options().heartbeat_interval(seconds(0)), "zero"),
        (options().missed_heartbeats(1), "2 at least"),
        (options().votes_needed(0), "1 at least"),
        (options().vote_lifetime(seconds(60)), "never add up"),
        (options().retention(seconds(89)), "retention"),
    ] {
        assert_fails!(client.join(mistaken).await, problem);
    }

    let labelled = options()
        .gateway_port(7)
        .silo_name("s")
        .host_name("h")
        .role("r")
        .zone("z");
    let first = client.join(labelled).await.unwrap();
    let mut expected = SiloEntry::new(first.address(), Active, at(0));
    (expected.silo_name, expected.host_name) = ("s".into(), "h".into());
    (expected.role, expected.zone) = (Some("r".into()), Some("z".into()));
    expected.gateway_port = 7;
    assert_eq!(stored(&table, &first).await, expected);

    let mut changes = first.changes();
    assert_eq!(
        changes.next().await.unwrap().statuses,
        [(first.address(), Active)]
    );
    let second = join(&client, &[2], SiloOptions::stay_joining)
        .await
        .remove(0);
    for status in [Joining, Active, ShuttingDown, Dead] {
        match status {
            Dead => second.leave().await.unwrap(),
            _ => second.set_status(status).await.unwrap(),
        }
        first.refresh().await.unwrap();
        let change = changes.next().await.unwrap();
        assert_eq!(change.statuses, [(second.address(), status)]);
        assert_eq!(*change.snapshot, table.read_all().await.unwrap());
    }
    assert_eq!(second.departed().await, Departure::Left);
    second.leave().await.unwrap();
    assert_fails!(first.set_status(Joining).await, "cannot go back");

    table.delete_cluster().await.unwrap();
    first.refresh().await.unwrap();
    assert_eq!(first.departure(), Some(Departure::DeclaredDead));
    assert_eq!(
        changes.next().await.unwrap().statuses,
        [(first.address(), Dead)]
    );
    assert!(changes.next().await.is_none());
}

async fn silos_beat_twice_a_minute_and_vote_out_the_silent(backend: Backend) {
    let client = client_on(&backend, backend.config(), &Clock::manual());
    let table = table_of(&client).await;
    let mut silos = join(&client, &[1, 2, 3, 4], |options| options).await;
    beat(&client, &silos).await;
    let silent = silos.pop().unwrap();
    silent.abandon();

    // Its last heartbeat is 30, 90 and then 150 seconds old when the others read the table.
    let mut marker = entry(9, Dead);
    for minute in 1..=2 {
        marker.address = entry(10 + minute, Dead).address;
        add(&table, &marker).await;
        assert_eq!(silos[0].snapshot().status(marker.address), Unknown);
        while client.clock().now() < at(60 * u64::from(minute)) {
            beat(&client, &silos).await;
        }
        let has_read = |silo: &Membership| silo.snapshot().status(marker.address) == Dead;
        eventually("a refresh", async || silos.iter().all(has_read)).await;
    }
    let unsuspected = stored(&table, &silent).await;
    assert_eq!(
        (unsuspected.heartbeat_at, unsuspected.votes.len()),
        (at(30), 0)
    );

    beat(&client, &silos).await;
    beat(&client, &silos).await;
    eventually("the verdict", async || {
        stored(&table, &silent).await.status == Dead
    })
    .await;
    let votes = stored(&table, &silent).await.votes;
    let voters = BTreeSet::from_iter(votes.iter().map(|vote| vote.voter));
    assert_eq!((votes.len(), voters.len()), (2, 2));
    assert_eq!(table.read_all().await.unwrap().active().count(), 3);
}

async fn votes_replace_their_voters_last_and_expire(backend: Backend) {
    let client = client_on(&backend, backend.config(), &Clock::manual());
    let table = table_of(&client).await;
    let silos = join(&client, &[1, 2, 3, 4, 5], immortal).await;
    let target = silos[4].address();
    let suspect = async |voter: usize, after: u64| -> (SiloStatus, Vec<_>) {
        client.clock().advance(seconds(after));
        let status = silos[voter].suspect(target).await.unwrap();
        let votes = stored(&table, &silos[4]).await.votes;
        (
            status,
            votes.iter().map(|vote| (vote.voter, vote.at)).collect(),
        )
    };
    let vote = |voter: usize, count| (silos[voter].address(), at(count));
    assert_fails!(silos[4].suspect(target).await, "itself");
    assert_eq!(suspect(0, 0).await, (Active, vec![vote(0, 0)]));
    assert_eq!(suspect(0, 10).await, (Active, vec![vote(0, 10)]));
    assert_eq!(suspect(1, 120).await, (Active, vec![vote(1, 130)]));
    let verdict = (Dead, vec![vote(1, 130), vote(2, 249)]);
    assert_eq!(suspect(2, 119).await, verdict);
    assert_eq!(suspect(3, 60).await, verdict);

    // It finds out at its next refresh, and can neither return nor take revenge.
    let has_stopped = async || {
        client.clock().advance(seconds(60));
        silos[4].departure() == Some(Departure::DeclaredDead)
    };
    eventually("the stop", has_stopped).await;
    let before = table.read_all().await.unwrap();
    assert_fails!(silos[4].set_status(Active).await, "was declared dead");
    assert_fails!(silos[4].suspect(silos[0].address()).await, "declared dead");
    assert_eq!(table.read_all().await.unwrap(), before);
}

async fn stale_silos_do_not_raise_the_votes_needed(backend: Backend) {
    let client = client_on(&backend, backend.config(), &Clock::manual_at(at(91)));
    let table = table_of(&client).await;
    for stale_or_inactive in [entry(7, Active), entry(8, Active), entry(9, Joining)] {
        add(&table, &stale_or_inactive).await;
    }
    let silos = join(&client, &[1, 2], |options| options).await;
    let _joining = join(&client, &[3], SiloOptions::stay_joining).await;
    assert_eq!(silos[0].suspect(silos[1].address()).await.unwrap(), Dead);
}

async fn an_outage_of_the_database_kills_nobody(backend: Backend) {
    let outage = Outage::of(&backend, Db::Common, backend.config()).await;
    let client = client_on(&backend, outage.config(), &Clock::manual());
    let table = table_of(&client).await;
    let silos = join(&client, &[1], |options| options).await;
    // Two others, whose heartbeats the test writes. One of them fails during the outage.
    let (slow, failed) = (entry(2, Active), entry(3, Active));
    add(&table, &slow).await;
    add(&table, &failed).await;

    outage.begin();
    client.clock().advance(seconds(600));
    assert!(silos[0].refresh().await.unwrap_err().is_unavailable());
    outage.end();
    let has_refreshed = async || {
        client.clock().advance(seconds(1));
        silos[0].snapshot().members.len() == 3
    };
    eventually("a refresh", has_refreshed).await;

    let is_judged = async || {
        table
            .heartbeat(slow.address, client.clock().now())
            .await
            .unwrap();
        client.clock().advance(seconds(10));
        silos[0].snapshot().status(failed.address) == Dead
    };
    eventually("the verdict", is_judged).await;
    let end = table.read_all().await.unwrap();
    assert_eq!(end.status(slow.address), Active);
    assert_eq!(silos[0].departure(), None);
}

async fn a_hundred_restarts_leave_no_dead_rows(backend: Backend) {
    let client = client_on(&backend, backend.config(), &Clock::manual());
    let table = table_of(&client).await;
    let restart = async |port| {
        let mut silo = join(&client, &[port], |options| options).await.remove(0);
        for run in 0..25 {
            match run % 2 {
                0 => silo.leave().await.unwrap(),
                _ => silo.abandon(),
            }
            let next = join(&client, &[port], |options| options).await.remove(0);
            assert!(next.address().generation() > silo.address().generation());
            silo = next;
        }
        silo
    };
    let silos = join_all((1..=4).map(restart)).await;
    let all = table.read_all().await.unwrap();
    let dead = all
        .members
        .iter()
        .filter(|member| member.entry.status == Dead);
    assert_eq!((all.active().count(), dead.count()), (4, 100));

    // A silo that joins cleans up, and so does each silo every hour.
    client.clock().advance(seconds(7 * DAY));
    join(&client, &[5], |options| options).await[0]
        .leave()
        .await
        .unwrap();
    assert_eq!(table.read_all().await.unwrap().members.len(), 105);
    for silo in &silos[1..] {
        silo.leave().await.unwrap();
    }
    let is_clean = async || {
        client.clock().advance(seconds(8 * DAY));
        table.read_all().await.unwrap().members.len() == 1
    };
    eventually("the clean-up", is_clean).await;
    assert_eq!(stored(&table, &silos[0]).await.status, Active);
}

async fn a_change_whose_retry_is_overtaken_is_made_anew(backend: Backend) {
    let (proxy, config) = backend.proxied().await;
    let config = (config.set(backend.global("MaxPoolSize"), 1))
        .set(backend.global("RetryCount"), 1000)
        .set(backend.global("CircuitBreakerFailureCount"), 0);
    let client = client_on(&backend, config, &Clock::manual());
    let silo = &join(&client, &[1], immortal).await[0];
    let direct = table_of(&backend.client()).await;
    proxy.refuse(true);
    proxy.lose_request(backend.on_the_wire(backend.either("cluster_write", "ClusterWrite")));
    let overtake = async {
        eventually("the loss", async || proxy.losses() == 1).await;
        add(&direct, &entry(2, Active)).await;
        proxy.refuse(false);
    };
    (tokio::join!(silo.set_status(ShuttingDown), overtake).0).unwrap();
    assert_eq!(stored(&direct, silo).await.status, ShuttingDown);
}
