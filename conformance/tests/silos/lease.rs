//! Silos that start, stop, crash and meet others.

use std::time::Duration;

use argentsea::Client;
use argentsea::jobs::JobOptions;
use argentsea::membership::{SiloOptions, SiloStatus};
use argentsea::memory::{Fault, Service};
use argentsea_silo::SiloBuilder;
use conformance::{Backend, assert_fails, eventually};
use tokio::time::{Instant, sleep};

use crate::probe::Step::*;
use crate::probe::{Do, Probe, ask, hold, notes};
use crate::rig::{PATIENCE, bare, builder, client, key, memory, silo};

conformance::on_every_backend![
    a_stop_waits_for_a_turn_and_its_successor_for_the_stop,
    a_silo_that_is_marked_dead_drops_its_grains_and_comes_back,
];

const LEASE: Duration = Duration::from_secs(10);

async fn statuses(client: &Client) -> Vec<SiloStatus> {
    let table = client.membership_table().unwrap().read_all().await.unwrap();
    table.members.iter().map(|it| it.entry.status).collect()
}

async fn a_stop_waits_for_a_turn_and_its_successor_for_the_stop(backend: Backend) {
    let (first, client, [held, helper]) = (silo(&backend).await, client(&backend), [key(), key()]);
    let grains = first.grains().clone();
    // The turn needs a grain that is not active yet.
    let turn = hold(&grains, held, &[Call(helper, vec![Note(5)]), Tally(1)]).await;
    let stop = tokio::spawn(first.stop());
    let is_stopping = async || statuses(&client).await == [SiloStatus::ShuttingDown];
    eventually("the silo shuts down", is_stopping).await;
    let second = tokio::spawn(builder(&backend).start());
    assert!(!stop.is_finished());
    notes(held).open_gate();
    assert_eq!(turn.await.unwrap().unwrap(), "1");
    stop.await.unwrap().unwrap();
    assert_eq!(
        notes(held).events(),
        ["activated", "waiting", "deactivated"]
    );
    assert_eq!(notes(helper).events(), ["activated", "deactivated"]);

    assert_eq!(ask(&grains, held, &[Tally(1)]).await.unwrap(), "2");
    let _second = second.await.unwrap().unwrap();
    assert_eq!(
        statuses(&client).await,
        [SiloStatus::Dead, SiloStatus::Active]
    );
}

async fn a_silo_that_is_marked_dead_drops_its_grains_and_comes_back(backend: Backend) {
    let silo = builder(&backend)
        .lease(Duration::from_secs(2))
        .start()
        .await
        .unwrap();
    let (table, key) = (silo.client().membership_table().unwrap(), key());
    let turn = hold(silo.grains(), key, &[Tally(10)]).await;
    let mark_dead = async || {
        let mut snapshot = table.read_all().await.unwrap();
        let own = &mut snapshot.members[0];
        own.entry.status = SiloStatus::Dead;
        table
            .update(&own.entry, own.etag, snapshot.version)
            .await
            .is_ok()
    };
    eventually("it is marked dead", mark_dead).await;
    assert!(assert_fails!(turn.await.unwrap(), "lost before it answered").may_have_committed());
    let has_rejoined =
        async || statuses(silo.client()).await == [SiloStatus::Dead, SiloStatus::Active];
    eventually("it joins again", has_rejoined).await;
    assert_eq!(ask(silo.grains(), key, &[Tally(1)]).await.unwrap(), "1");
    assert_eq!(notes(key).events(), ["activated", "waiting", "activated"]);
}

#[tokio::test(start_paused = true)]
async fn of_silos_that_start_together_one_serves_and_the_others_are_refused() {
    let backend = Backend::memory();
    let starts = (0..3).map(|_| builder(&backend).lease(LEASE).start());
    let mut outcomes = futures_util::future::join_all(starts).await;
    outcomes.sort_by_key(Result::is_ok);
    let winner = outcomes.pop().unwrap().unwrap();
    for outcome in outcomes {
        assert_fails!(outcome, "an embedded silo must be the only one");
    }
    assert_eq!(statuses(winner.client()).await, [SiloStatus::Active]);
    ask(winner.grains(), key(), &[]).await.unwrap();
}

#[tokio::test(start_paused = true)]
async fn a_silo_waits_a_lease_for_one_that_crashed_in_another_process() {
    let backend = Backend::memory();
    let options = SiloOptions::new("127.0.0.1:11111".parse().unwrap());
    client(&backend).join(options).await.unwrap().abandon();
    let start = Instant::now();
    let silo = builder(&backend).lease(LEASE).start().await.unwrap();
    assert!((LEASE..LEASE * 2).contains(&start.elapsed()));
    assert_eq!(
        statuses(silo.client()).await,
        [SiloStatus::Dead, SiloStatus::Active]
    );
}

#[tokio::test(start_paused = true)]
async fn without_its_lease_a_silo_starts_and_commits_no_turn() {
    let backend = Backend::memory();
    let silo = builder(&backend).lease(LEASE).start().await.unwrap();
    let ([running, idle], memory) = ([key(), key()], memory(&backend));
    ask(silo.grains(), idle, &[]).await.unwrap();
    let turn = hold(silo.grains(), running, &[Tally(1)]).await;
    memory.inject(Fault::outage(Service::Membership));
    sleep(LEASE).await;
    notes(running).open_gate();
    let read = tokio::spawn(ask(silo.grains(), idle, &[Read]));
    sleep(LEASE).await;
    assert!(!turn.is_finished() && !read.is_finished());
    assert_eq!(memory.commits(Service::Storage, Some(1)), 0);

    // No other silo has come meanwhile, so its grains are still good.
    memory.heal();
    assert!(turn.await.unwrap().is_ok() && read.await.unwrap().is_ok());
    assert_eq!(notes(idle).events(), ["activated"]);
}

#[tokio::test(start_paused = true)]
async fn a_stop_cuts_off_a_turn_that_outlasts_it() {
    let silo = builder(&Backend::memory())
        .stop_timeout(LEASE)
        .start()
        .await
        .unwrap();
    let turn = hold(silo.grains(), key(), &[]).await;
    assert_fails!(silo.stop().await, "were cut off");
    assert!(assert_fails!(turn.await.unwrap()).may_have_committed());
}

#[tokio::test]
async fn a_silo_that_cannot_start_says_why() {
    let backend = Backend::memory();
    let bare = || bare(client(&backend));
    let twice = |probe: argentsea_silo::GrainType<Probe>| probe.handles::<Do>().handles::<Do>();
    for (builder, words) in [
        (
            bare().endpoint("0.0.0.0:11111".parse().unwrap()),
            "give 0.0.0.0 to `listen_on`",
        ),
        (bare().lease(Duration::MAX), "from 1 second to 5 minutes"),
        (bare().max_grains(0), "`max_grains`"),
        (
            builder(&backend).grain::<Probe>(|it| it),
            "two grains have the type `Test.Probe`",
        ),
        (bare().grain(twice), "two messages named `do`"),
        (bare().jobs(JobOptions::new().stripes(0)), "`stripes`"),
    ] {
        assert_fails!(
            tokio::time::timeout(PATIENCE, builder.start())
                .await
                .unwrap(),
            words
        );
    }
    assert_fails!(SiloBuilder::from_file("absent.json"), "absent.json");
    assert_eq!(statuses(&client(&backend)).await, [SiloStatus::Dead]);
}
