//! Silos that join, leave, crash and come back.

use std::collections::BTreeSet;
use std::time::Duration;

use argentsea::Error;
use argentsea::grain::Hooks;
use argentsea::membership::SiloStatus;
use argentsea_coactor::{Grains, Silo, SiloBuilder};
use futures_util::future::try_join_all;

use crate::probe::Step::*;
use crate::probe::{Do, Probe, ask, hold, notes};
use crate::rig::{PATIENCE, Rig, failure, key, until};

crate::on_every_database![
    racing_callers_with_the_client_role_meet_one_activation,
    a_stop_waits_for_a_turn_and_hands_its_grain_over,
    the_grains_of_a_crashed_silo_move_and_its_rows_are_swept,
    a_silo_that_loses_its_lease_drops_its_grains_and_comes_back,
];

const SHORT_LEASE: Duration = Duration::from_secs(6);

async fn statuses(rig: &Rig, silo: std::net::SocketAddr) -> Vec<SiloStatus> {
    let table = rig.client().membership_table().unwrap().read_all().await;
    let entries = table
        .unwrap()
        .members
        .into_iter()
        .map(|member| member.entry);
    let own = entries.filter(|entry| entry.address.endpoint() == silo);
    own.map(|entry| entry.status).collect()
}

async fn racing_callers_with_the_client_role_meet_one_activation(rig: Rig) {
    let silos = [rig.silo().await, rig.silo().await];
    let name = format!("visitor_{:08x}", fastrand::u32(..));
    let password = format!("Aa1!{:016x}", fastrand::u64(..));
    rig.column(
        &format!("CREATE ROLE {name} LOGIN PASSWORD '{password}' IN ROLE orleans_client"),
        &format!(
            "CREATE LOGIN {name} WITH PASSWORD = '{password}'\nGO\nCREATE USER {name} FOR LOGIN {name}
             GO\nALTER ROLE orleans_client ADD MEMBER {name}"
        ),
    );
    let client = rig.client_with(&[("UserName", &name), ("Password", &password)]);
    assert!(client.membership_table().unwrap().read_all().await.is_err());
    let callers = try_join_all((0..4).map(|_| Grains::connect(&client)))
        .await
        .unwrap();
    for key in (0..30).map(|_| key()) {
        try_join_all(callers.iter().map(|grains| ask(grains, key, &[Tally(1)])))
            .await
            .unwrap();
        assert_eq!(ask(&callers[0], key, &[Tally(0)]).await.unwrap(), "4");
        assert_eq!(notes(key).events(), ["activated"]);
    }
    let endpoints = silos.iter().map(|silo| silo.endpoint().to_string());
    assert_eq!(BTreeSet::from_iter(rig.owners()), endpoints.collect());

    drop((callers, client));
    if rig.either(false, true) {
        // A login belongs to the whole server, and cannot be dropped while it is connected.
        until(async || rig.try_column(&format!("DROP LOGIN {name}")).is_ok()).await;
    }
}

async fn a_stop_waits_for_a_turn_and_hands_its_grain_over(rig: Rig) {
    let (first, grains, [held, helper]) = (rig.silo().await, rig.grains().await, [key(), key()]);
    let endpoint = first.endpoint();
    // The turn needs a grain that is not active yet, and there is no other silo.
    let turn = hold(&grains, held, &[Call(helper, vec![Note(5)]), Tally(1)]).await;
    let stop = tokio::spawn(first.stop());
    until(async || statuses(&rig, endpoint).await == [SiloStatus::ShuttingDown]).await;
    assert!(!stop.is_finished());
    notes(held).open_gate();
    assert_eq!(turn.await.unwrap().unwrap(), "1");
    stop.await.unwrap().unwrap();
    assert_eq!(statuses(&rig, endpoint).await, [SiloStatus::Dead]);
    assert_eq!(
        notes(held).events(),
        ["activated", "waiting", "deactivated"]
    );
    assert_eq!(notes(helper).events(), ["activated", "deactivated"]);

    // Its lease would outlast these calls, had it not been given up.
    let _second = rig.silo().await;
    assert_eq!(ask(&grains, held, &[Tally(1)]).await.unwrap(), "2");
    assert_eq!(ask(&grains, helper, &[Note(1)]).await.unwrap(), "6");
}

async fn the_grains_of_a_crashed_silo_move_and_its_rows_are_swept(rig: Rig) {
    let (first, grains, [moved, left]) = (rig.silo().await, rig.grains().await, [key(), key()]);
    ask(&grains, left, &[]).await.unwrap();
    ask(&grains, moved, &[Tally(1)]).await.unwrap();
    let turn = hold(&grains, moved, &[Tally(10)]).await;
    drop(first);
    assert!(failure(turn.await.unwrap(), "lost before it answered").may_have_committed());

    let second = rig.silo().await;
    let hasty = grains.with_timeout(Duration::from_secs(1));
    let early = ask(&hasty, moved, &[Tally(100)]).await;
    assert!(!failure(early, "could not be sent").may_have_committed());
    second.stop().await.unwrap();

    rig.lapse(3600);
    let third = rig.silo().await;
    assert_eq!(ask(&grains, moved, &[Tally(1)]).await.unwrap(), "2");
    assert_eq!(notes(moved).events(), ["activated", "waiting", "activated"]);
    until(async || rig.owners() == [third.endpoint().to_string()]).await;
}

async fn a_silo_that_loses_its_lease_drops_its_grains_and_comes_back(rig: Rig) {
    let silo = rig.builder().lease(SHORT_LEASE).start().await.unwrap();
    let (grains, key) = (rig.grains().await, key());
    let turn = hold(&grains, key, &[Tally(10)]).await;
    rig.lapse(1);
    assert!(failure(turn.await.unwrap(), "lost before it answered").may_have_committed());
    assert_eq!(ask(&grains, key, &[Tally(1)]).await.unwrap(), "1");
    assert_eq!(notes(key).events(), ["activated", "waiting", "activated"]);
    assert_eq!(statuses(&rig, silo.endpoint()).await, [SiloStatus::Active]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silo_that_is_voted_out_joins_again() {
    let rig = Rig::postgres();
    let (silo, key) = (rig.silo().await, key());
    rig.column("UPDATE orleans.cluster_silo SET status = 6", "");
    let rejoined = [SiloStatus::Dead, SiloStatus::Active];
    until(async || statuses(&rig, silo.endpoint()).await == rejoined).await;
    ask(silo.grains(), key, &[Remind]).await.unwrap();
    notes(key).reach("tick wake 3600s").await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silo_runs_its_hooks_and_holds_no_more_than_its_share() {
    let rig = Rig::postgres();
    let hooks = Hooks::new().with(|_| Err(Error::other("a hook objects")));
    let silo = rig
        .builder()
        .hooks(hooks)
        .max_grains(1)
        .start()
        .await
        .unwrap();
    failure(ask(silo.grains(), key(), &[]).await, "a hook objects");
    let hasty = silo.grains().with_timeout(Duration::from_secs(2));
    failure(ask(&hasty, key(), &[]).await, "has room for the grain");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_stop_cuts_off_a_turn_that_outlasts_it() {
    let (rig, key) = (Rig::postgres(), key());
    let silo = rig.builder().stop_timeout(Duration::from_millis(500));
    let (silo, grains) = (silo.start().await.unwrap(), rig.grains().await);
    let turn = hold(&grains, key, &[]).await;
    failure(silo.stop().await, "were cut off");
    assert!(turn.await.unwrap().unwrap_err().may_have_committed());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silo_that_cannot_start_says_why() {
    let rig = Rig::postgres();
    let (running, anywhere) = (rig.silo().await, "0.0.0.0:11111".parse().unwrap());
    let (taken, probe) = (running.endpoint(), || {
        rig.bare().lease(Duration::from_secs(2))
    });
    let spare = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let wrong_login = rig.client_with(&[("Password", "wrong")]);
    let cases: [(SiloBuilder, &str); 9] = [
        (probe().endpoint(taken), "cannot listen on 127.0.0.1:"),
        (
            probe().endpoint(taken).listen_on(spare),
            "give each silo an endpoint of its own",
        ),
        (probe().endpoint(anywhere), "give 0.0.0.0 to `listen_on`"),
        (probe().lease(Duration::MAX), "from 1 second to 5 minutes"),
        (probe().max_grains(0), "`max_grains`"),
        (
            rig.builder().grain::<Probe>(|probe| probe),
            "two grains have the type `Test.Probe`",
        ),
        (
            probe().grain::<Probe>(|probe| probe.handles::<Do>().handles::<Do>()),
            "two messages named `do`",
        ),
        (
            rig.bare()
                .jobs(argentsea::jobs::JobOptions::new().stripes(0)),
            "`stripes`",
        ),
        (
            SiloBuilder::new(wrong_login).endpoint(spare),
            "password authentication failed",
        ),
    ];
    for (builder, words) in cases {
        let started: Result<Silo, _> = tokio::time::timeout(PATIENCE, builder.start())
            .await
            .unwrap();
        failure(started, words);
    }
    failure(SiloBuilder::from_file("absent.json"), "absent.json");
    assert_eq!(statuses(&rig, taken).await, [SiloStatus::Active]);
    let leases = rig.column("SELECT endpoint FROM orleans.engine_lease", "");
    assert_eq!(leases, [taken.to_string()]);
}

#[test]
fn a_silo_is_on_loopback_unless_it_is_told_otherwise() {
    let builder = SiloBuilder::new(argentsea::Client::in_memory());
    assert_eq!(format!("{builder:?}"), "SiloBuilder(127.0.0.1:11111)");
}
