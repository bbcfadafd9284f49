//! Reminders, jobs and sent messages.

use std::time::Duration;

use argentsea::jobs::{JobOptions, JobStatus};
use argentsea::memory::{Fault, Service};
use argentsea::{Client, Grain, GrainId};
use argentsea_silo::Grains;
use conformance::{Backend, assert_fails, eventually};

use crate::probe::Step::*;
use crate::probe::{Probe, ask, hold, notes, stored};
use crate::rig::{builder, client, key, key_in, memory, settle, silo};

conformance::on_every_backend![
    a_reminder_and_each_round_of_a_job_reach_their_grain,
    a_sent_message_arrives_once_and_only_if_its_turn_commits,
];

/// Waits until tenant 1 has no job, and moves a manual clock meanwhile.
async fn jobs_done(client: &Client) {
    let is_done = async || {
        if client.memory().is_some() {
            client.clock().advance(Duration::from_secs(1));
        }
        let mut left = 0;
        for status in [JobStatus::Waiting, JobStatus::Running, JobStatus::Waiting] {
            left += client.jobs().list(1, status, 1).await.unwrap().len();
        }
        left == 0
    };
    eventually("the jobs are done", is_done).await;
}

async fn a_reminder_and_each_round_of_a_job_reach_their_grain(backend: Backend) {
    let (silo, key) = (silo(&backend).await, key());
    let (client, grain) = (silo.client(), GrainId::of(Probe::TYPE, &key).unwrap());
    ask(silo.grains(), key, &[Remind(1), Deactivate])
        .await
        .unwrap();
    let (jobs, now) = (client.jobs(), client.clock().now());
    jobs.schedule(&grain, "ship", now, &[("order", "42")])
        .await
        .unwrap();
    jobs_done(client).await;
    notes(key).reach("tick wake 3600s").await;
    assert_eq!(notes(key).count(r#"job ship {"order": "42"}"#), 2);
    assert_eq!(stored(silo.grains(), key).await, "0 [] 2");
}

async fn a_sent_message_arrives_once_and_only_if_its_turn_commits(backend: Backend) {
    // No silo is running yet.
    let (early, [sender, near, far]) = (client(&backend), [key(), key(), key_in(2)]);
    let early = Grains::connect(&early).await.unwrap();
    for _ in 0..2 {
        ask(&early, near, &[Note(100)])
            .idempotency_key("k")
            .send()
            .await
            .unwrap();
    }

    let at_once = JobOptions::new().retry(|_, _| Some(Duration::ZERO));
    let silo = builder(&backend).jobs(at_once).start().await.unwrap();
    let sends = [sender, near, far].map(|to| Send(to, vec![Note(1), FailOnce]));
    for end in [Fail, Email(String::new())] {
        assert_fails!(ask(silo.grains(), sender, &[&sends[..], &[end]].concat()).await);
    }
    for _ in 0..2 {
        ask(silo.grains(), sender, &sends)
            .idempotency_key("k")
            .await
            .unwrap();
    }
    jobs_done(silo.client()).await;
    for (key, expected) in [(sender, "0 [] 1"), (near, "0 [] 101"), (far, "0 [] 1")] {
        assert_eq!(stored(silo.grains(), key).await, expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_message_whose_commit_was_in_doubt_is_not_handled_again() {
    let backend = Backend::memory();
    let (silo, key) = (silo(&backend).await, key());
    ask(silo.grains(), key, &[AwaitGate, Tally(1)])
        .send()
        .await
        .unwrap();
    notes(key).reach("waiting").await;
    memory(&backend).inject(Fault::after_commit(Service::Storage).times(1));
    notes(key).open_gate();
    jobs_done(silo.client()).await;
    assert_eq!(
        notes(key).events(),
        ["activated", "waiting", "deactivated", "activated"]
    );
    assert_eq!(stored(silo.grains(), key).await, "1 [] 0");
}

#[tokio::test(start_paused = true)]
async fn a_silo_that_has_no_room_starts_no_jobs() {
    let silo = builder(&Backend::memory())
        .max_grains(1)
        .start()
        .await
        .unwrap();
    let (client, [busy, waiting, receiver]) = (silo.client(), [key(), key(), key()]);
    let _turn = hold(silo.grains(), busy, &[]).await;
    let _call = tokio::spawn(ask(silo.grains(), waiting, &[]));
    settle().await;
    ask(silo.grains(), receiver, &[Note(1)])
        .send()
        .await
        .unwrap();
    client.clock().advance(Duration::from_secs(1));
    settle().await;
    assert_eq!(
        client
            .jobs()
            .list(1, JobStatus::Waiting, 9)
            .await
            .unwrap()
            .len(),
        1
    );
    notes(busy).open_gate();
    jobs_done(client).await;
    assert_eq!(stored(silo.grains(), receiver).await, "0 [] 1");
}
