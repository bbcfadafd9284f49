//! When activations start and end.

use std::time::Duration;

use argentsea::grain::Hooks;
use argentsea::{Activation, Error, ErrorKind, Persistent};
use argentsea_silo::Handler;
use conformance::states::Counter;
use conformance::{Backend, assert_fails};
use futures_util::future::try_join_all;

use crate::probe::Step::*;
use crate::probe::{Do, Probe, ask, hold, notes};
use crate::rig::{bare, builder, client, key, settle, silo};

conformance::on_every_backend![a_conflict_or_a_fenced_journal_brings_a_fresh_activation];

async fn a_conflict_or_a_fenced_journal_brings_a_fresh_activation(backend: Backend) {
    let (silo, client, key) = (silo(&backend).await, client(&backend), key());
    let grains = silo.grains();
    assert_eq!(ask(grains, key, &[Tally(1), Note(1)]).await.unwrap(), "1");

    let storage = client.storage("Tenant").unwrap();
    let mut rival: Persistent<Counter> = storage.load(key).await.unwrap();
    rival.update(|it| it.total = 100).await.unwrap();
    assert!(assert_fails!(ask(grains, key, &[Tally(1)]).await).is_conflict());
    assert_eq!(ask(grains, key, &[Tally(1)]).await.unwrap(), "101");
    assert_eq!(
        notes(key).events(),
        ["activated", "deactivated", "activated"]
    );

    let mut rival = Activation::<Probe>::start(&client, key).await.unwrap();
    let write = async |probe: &mut Probe, cx: &_| probe.handle(Do(vec![Note(10)]), cx).await;
    rival.call(write).await.unwrap();
    assert!(assert_fails!(ask(grains, key, &[Note(1)]).await).is_conflict());
    assert_eq!(ask(grains, key, &[Note(1)]).await.unwrap(), "12");
}

#[tokio::test(start_paused = true)]
async fn an_idle_grain_is_stopped_and_can_write_then() {
    let (client, minute) = (client(&Backend::memory()), Duration::from_mins(1));
    let silo =
        bare(client.clone()).grain::<Probe>(|it| it.handles::<Do>().idle_timeout(minute * 2));
    let (silo, key) = (silo.start().await.unwrap(), key());
    for _ in 0..3 {
        ask(silo.grains(), key, &[Scribble]).await.unwrap();
        client.clock().advance(minute);
        settle().await;
    }
    assert_eq!(notes(key).events(), ["activated"]);
    client.clock().advance(minute);
    notes(key).reach("deactivated").await;
    assert_eq!(
        ask(silo.grains(), key, &[Read]).await.unwrap(),
        "300 [] 300"
    );
}

#[tokio::test]
async fn a_grain_that_asks_is_stopped_and_one_that_panics_is_dropped() {
    let (silo, key) = (silo(&Backend::memory()).await, key());
    ask(silo.grains(), key, &[Deactivate]).await.unwrap();
    notes(key).reach("deactivated").await;

    let panicked = ask(silo.grains(), key, &[Panic]).await;
    assert!(assert_fails!(panicked, "the grain panicked: as it was told").may_have_committed());
    ask(silo.grains(), key, &[]).await.unwrap();
    assert_eq!(
        notes(key).events(),
        ["activated", "deactivated", "activated", "activated"]
    );
}

#[tokio::test(start_paused = true)]
async fn the_grain_that_was_idle_longest_makes_room_and_a_busy_one_does_not() {
    let silo = builder(&Backend::memory())
        .max_grains(2)
        .start()
        .await
        .unwrap();
    let (grains, [a, b, c]) = (silo.grains(), [key(), key(), key()]);
    for key in [a, b, a, c] {
        ask(grains, key, &[Note(1)]).await.unwrap();
    }
    assert_eq!(
        [a, b, c].map(|it| notes(it).count("deactivated")),
        [0, 1, 0]
    );

    let _turns = [hold(grains, a, &[]).await, hold(grains, c, &[]).await];
    let waiting = tokio::spawn(ask(grains, b, &[Note(1)]));
    settle().await;
    assert_eq!(notes(b).count("activated"), 1);
    notes(c).open_gate();
    assert_eq!(waiting.await.unwrap().unwrap(), "2");
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn a_crowd_of_grains_gets_through_a_small_silo() {
    let silo = builder(&Backend::memory())
        .max_grains(3)
        .start()
        .await
        .unwrap();
    let keys = Vec::from_iter((0..20).map(|_| key()));
    let caller = async |seed: usize| {
        for key in keys.iter().cycle().skip(seed * 7).take(100) {
            ask(silo.grains(), *key, &[Note(1)]).await?;
        }
        Ok::<_, Error>(())
    };
    try_join_all((0..8).map(caller)).await.unwrap();
    for &key in &keys {
        assert_eq!(ask(silo.grains(), key, &[Read]).await.unwrap(), "0 [] 40");
    }
    let count = |event| keys.iter().map(|it| notes(*it).count(event)).sum::<usize>();
    assert!(count("activated") - count("deactivated") <= 3);
    silo.stop().await.unwrap();
    assert_eq!(count("activated"), count("deactivated"));
}

#[tokio::test]
async fn a_silo_runs_its_hooks() {
    let hooks = Hooks::new().with(|_| Err(Error::other("a hook objects")));
    let silo = builder(&Backend::memory())
        .hooks(hooks)
        .start()
        .await
        .unwrap();
    assert_fails!(
        ask(silo.grains(), key(), &[]).await,
        "activating it: a hook objects"
    );
}

#[tokio::test]
async fn an_active_grain_of_a_suspended_tenant_takes_no_calls() {
    let client = argentsea::Client::in_memory();
    let manager = client
        .tenants("Default")
        .unwrap()
        .manager(argentsea::migrate::scripts!());
    let shard = manager.create("acme").await.unwrap().shard;
    let silo = bare(client).grain::<Probe>(|probe| probe.handles::<Do>());
    let (silo, key) = (silo.start().await.unwrap(), crate::rig::key_in(shard));
    ask(silo.grains(), key, &[Note(1)]).await.unwrap();
    manager.suspend(shard).await.unwrap();
    for _ in 0..2 {
        assert_eq!(
            assert_fails!(ask(silo.grains(), key, &[Read]).await).kind(),
            ErrorKind::Suspended
        );
    }
    manager.resume(shard).await.unwrap();
    assert_eq!(ask(silo.grains(), key, &[Read]).await.unwrap(), "0 [] 1");
    assert_eq!(notes(key).events(), ["activated", "activated"]);
}
