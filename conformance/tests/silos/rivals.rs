//! Runs of one call on several silos, of which some are paused.

use std::time::{Duration, UNIX_EPOCH};

use argentsea::__engine::{Ending, Hosted, Precedent, ReceiptTerms, before_call};
use argentsea::grain::Hooks;
use argentsea::{Client, Error};
use argentsea_silo::Handler;
use conformance::{Backend, assert_fails};

use crate::probe::Step::{self, *};
use crate::probe::{Do, Key, Probe, stored};
use crate::rig::{client, key, silo};

conformance::on_every_backend![
    a_settled_outcome_stops_earlier_runs_and_no_later_retry,
    a_run_that_comes_second_cannot_settle_commit_or_call,
    a_failure_is_not_certain_after_a_run_that_wrote_by_itself,
    one_look_tells_new_calls_from_those_that_have_committed,
];

/// A run that has looked for earlier ones, on a silo of its own.
struct Run {
    hosted: Hosted<Probe>,
    precedent: Precedent,
    sent: u64,
    id: String,
}

fn terms(id: &str, sent: u64) -> Option<ReceiptTerms<'_>> {
    Some(ReceiptTerms {
        id,
        lifetime: Duration::from_hours(1),
        is_at_least_once: false,
        sent_at: Some(UNIX_EPOCH + Duration::from_secs(sent)),
    })
}

async fn start(client: &Client, key: Key, sent: u64) -> Run {
    let mut hosted = Hosted::start(client, key, &Hooks::new()).await.unwrap();
    let id = key.id().to_string();
    Run {
        precedent: hosted.precedent(terms(&id, sent)).await.unwrap(),
        hosted,
        sent,
        id,
    }
}

impl Run {
    async fn finish(mut self, steps: &[Step]) -> (Result<(), Error>, Ending) {
        assert!(matches!(self.precedent, Precedent::None));
        let (terms, message) = (terms(&self.id, self.sent), Do(steps.to_vec()));
        let turn = self.hosted.begin(terms, |grain| {
            grain.call(async |probe, cx| probe.handle(message, cx).await)
        });
        let reply = turn.await.map(String::into_bytes);
        let mut ending = self.hosted.end(terms, reply, false).await;
        (ending.durable().await, ending)
    }

    async fn settle(self, steps: &[Step]) -> Result<bool, Error> {
        self.finish(steps).await.1.settle().await
    }
}

async fn a_settled_outcome_stops_earlier_runs_and_no_later_retry(backend: Backend) {
    let (client, key) = (client(&backend), key());
    let writes = [
        vec![Note(1)],
        vec![Tally(1)],
        vec![Schedule],
        vec![Tally(1), Commit],
        vec![Try(Box::new(Cancel))],
    ];
    let outcomes = [vec![Fail], vec![Read], vec![Email(String::new())]];
    for (sent, (write, outcome)) in (1..).zip(writes.iter().zip(outcomes.iter().cycle())) {
        let paused = start(&client, key, 2 * sent - 1).await;
        let repeat = start(&client, key, 2 * sent).await;
        assert!(repeat.settle(outcome).await.unwrap());
        assert!(assert_fails!(paused.finish(write).await.0).is_duplicate());
        for sent in [1, 2 * sent] {
            let late = start(&client, key, sent).await;
            assert!(matches!(late.precedent, Precedent::Superseded));
        }
    }
    let retry = start(&client, key, 99).await;
    retry.finish(&[Note(7)]).await.0.unwrap();
    for sent in [1, 100] {
        let precedent = start(&client, key, sent).await.precedent;
        assert!(matches!(precedent, Precedent::Reply(reply) if reply == b"7"));
    }
    assert_eq!(stored(silo(&backend).await.grains(), key).await, "0 [] 7");
}

async fn a_run_that_comes_second_cannot_settle_commit_or_call(backend: Backend) {
    let (client, key) = (client(&backend), key());
    let mut runs = Vec::new();
    for sent in 1..=4 {
        runs.push(start(&client, key, sent).await);
    }
    let mut next = || runs.pop().unwrap();
    next().finish(&[Note(1)]).await.0.unwrap();
    assert!(assert_fails!(next().settle(&[Read]).await).is_duplicate());
    let early = next().finish(&[Tally(1), Try(Box::new(Commit))]).await;
    assert!(assert_fails!(early.0).is_duplicate());
    let mut caller = next();
    let call = (caller.hosted).begin(terms(&caller.id, caller.sent), |_| before_call());
    assert!(assert_fails!(call.await).is_duplicate());
    assert_eq!(stored(silo(&backend).await.grains(), key).await, "0 [] 1");
}

async fn a_failure_is_not_certain_after_a_run_that_wrote_by_itself(backend: Backend) {
    let (client, key) = (client(&backend), key());
    let (_, first) = start(&client, key, 1).await.finish(&[Cancel, Fail]).await;
    assert!(assert_fails!(first.reply).may_have_committed());
    for sent in [2, 3] {
        let run = start(&client, key, sent).await;
        assert!(!run.settle(&[Fail]).await.unwrap());
    }
}

async fn one_look_tells_new_calls_from_those_that_have_committed(backend: Backend) {
    let (client, keys) = (client(&backend), [key(), key(), key(), key()]);
    for (key, steps) in [
        (keys[1], vec![Note(1)]),
        (keys[2], vec![Note(1), Commit, Fail]),
    ] {
        let run = start(&client, key, 1).await;
        run.finish(&steps).await.0.unwrap();
    }
    let ids = keys.map(|key| key.id().to_string());
    let calls = ids.each_ref().map(|id| terms(id, 1).unwrap());
    let mut hosted = start(&client, keys[0], 1).await.hosted;
    hosted.look_ahead(&calls).await;
    assert_eq!(
        calls.map(|it| hosted.is_new(it)),
        [true, false, false, true]
    );
}

#[tokio::test(start_paused = true)]
async fn a_run_that_outlasts_the_receipts_of_others_cannot_commit() {
    let (client, key) = (client(&Backend::memory()), key());
    let paused = start(&client, key, 1).await;
    let repeat = start(&client, key, 2).await;
    repeat.finish(&[Schedule]).await.0.unwrap();
    client.clock().advance(Duration::from_hours(2));
    tokio::time::advance(Duration::from_hours(2)).await;
    assert_fails!(paused.finish(&[Schedule]).await.0, "took so long");
}
