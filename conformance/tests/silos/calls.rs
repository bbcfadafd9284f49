//! Calls, and what their errors tell.

use std::error::Error as _;
use std::time::Duration;

use argentsea::{Context, Error, Grain, Setup, ShardKey};
use argentsea_silo::{Grains, Handler, Message};
use conformance::{Backend, assert_fails};
use futures_util::future::try_join_all;
use futures_util::stream::{FuturesUnordered, StreamExt};
use serde::{Deserialize, Serialize};

use crate::probe::Step::*;
use crate::probe::{Do, Probe, ask, hold, notes};
use crate::rig::{PATIENCE, builder, client, key, silo};

conformance::on_every_backend![
    many_calls_at_once_each_run_once_and_get_their_own_reply,
    an_error_keeps_its_cause_through_two_grains,
    another_client_of_the_process_reaches_the_silo_whenever_that_starts,
];

async fn many_calls_at_once_each_run_once_and_get_their_own_reply(backend: Backend) {
    let silo = silo(&backend).await;
    for step in [Tally(1), Note(1)] {
        let hot = key();
        let calls = (0..100).map(|_| ask(silo.grains(), hot, std::slice::from_ref(&step)));
        let counts = try_join_all(calls).await.unwrap();
        let mut counts = Vec::from_iter(counts.iter().map(|it| it.parse::<i64>().unwrap()));
        counts.sort_unstable();
        assert_eq!(counts, Vec::from_iter(1..=100));
        assert_eq!(notes(hot).events(), ["activated"]);
    }
}

async fn an_error_keeps_its_cause_through_two_grains(backend: Backend) {
    let (silo, outer) = (silo(&backend).await, key());
    let error = assert_fails!(ask(silo.grains(), outer, &[Call(key(), vec![Fail])]).await);
    let expected = "`do` to `Test.Probe`: `do` to `Test.Probe`: out of tea";
    assert_eq!(error.to_string(), expected);
    assert_eq!(error.source().unwrap().to_string(), "the tin is empty");
    assert!(!error.is_unavailable() && !error.may_have_committed());

    let refused = ask(
        silo.grains(),
        outer,
        &[Call(key(), vec![Email(String::new())])],
    )
    .await;
    assert_eq!(assert_fails!(refused).fields(), ["email"]);
    assert_eq!(notes(outer).events(), ["activated"]);

    let unknown = ask(silo.grains(), ShardKey::new(9, 1), &[]).await;
    assert_fails!(unknown, "activating it", "shard 9");
}

async fn another_client_of_the_process_reaches_the_silo_whenever_that_starts(backend: Backend) {
    let (grains, key) = (Grains::connect(&client(&backend)).await.unwrap(), key());
    let hasty = grains.with_timeout(Duration::from_millis(10));
    let error = assert_fails!(ask(&hasty, key, &[Tally(1)]).await, "no silo is serving");
    assert!(error.is_unavailable() && !error.may_have_committed());

    let patient = grains.with_timeout(PATIENCE);
    let (waiting, _silo) = tokio::join!(ask(&patient, key, &[Tally(2)]), silo(&backend));
    assert_eq!(waiting.unwrap(), "2");
}

#[tokio::test(start_paused = true)]
async fn a_call_that_times_out_goes_on_and_one_in_the_queue_never_runs() {
    let (silo, key) = (silo(&Backend::memory()).await, key());
    let hasty = silo.grains().with_timeout(Duration::from_secs(2));
    let running = hold(&hasty, key, &[Tally(1)]).await;
    let queued = ask(&hasty, key, &[Tally(10)]).await;
    for outcome in [running.await.unwrap(), queued] {
        let error = assert_fails!(outcome, "no answer came in time");
        assert!(error.is_unavailable() && error.may_have_committed());
    }
    notes(key).open_gate();
    assert_eq!(ask(silo.grains(), key, &[Tally(0)]).await.unwrap(), "1");
}

#[tokio::test]
async fn cycles_and_endless_chains_of_calls_are_refused_at_once() {
    let (silo, [a, b]) = (silo(&Backend::memory()).await, [key(), key()]);
    let cycle = ask(silo.grains(), a, &[Call(b, vec![Call(a, vec![Tally(1)])])]).await;
    assert_fails!(
        cycle,
        "waiting for this very call (Test.Probe -> Test.Probe -> Test.Probe)"
    );
    assert_eq!(ask(silo.grains(), a, &[Tally(0)]).await.unwrap(), "0");
    assert_fails!(Grains::current(), "only in the turn of a grain");

    let silo = builder(&Backend::memory()).grain::<Named>(|it| it.handles::<Deeper>());
    let silo = silo.start().await.unwrap();
    assert_fails!(
        silo.grains().get::<Named>("a".into()).call(Deeper).await,
        "at most 64 deep"
    );
}

#[tokio::test]
async fn a_full_queue_refuses_calls_and_holds_up_no_other_grain() {
    let (silo, busy) = (silo(&Backend::memory()).await, key());
    let _turn = hold(silo.grains(), busy, &[]).await;
    let mut calls = FuturesUnordered::from_iter((0..1001).map(|_| ask(silo.grains(), busy, &[])));
    let refused = assert_fails!(calls.next().await.unwrap(), "1000 calls already wait");
    assert!(refused.is_overloaded() && !refused.may_have_committed());
    assert_eq!(ask(silo.grains(), key(), &[Note(1)]).await.unwrap(), "1");
    notes(busy).open_gate();
    assert!(calls.all(async |outcome| outcome.is_ok()).await);
}

struct Named;

impl Grain for Named {
    const TYPE: &'static str = "named";
    type Key = String;

    fn setup(_: &mut Setup<Self>) -> Result<Self, Error> {
        Ok(Self)
    }
}

#[derive(Deserialize, Serialize)]
struct Who;

impl Message for Who {
    const NAME: &'static str = "who";
    type Reply = String;
}

impl Handler<Who> for Named {
    async fn handle(&mut self, _: Who, cx: &Context) -> Result<String, Error> {
        Ok(cx.id().to_string())
    }
}

/// As a caller of another build might have it.
#[derive(Deserialize, Serialize)]
struct OtherDo(String);

impl Message for OtherDo {
    const NAME: &'static str = Do::NAME;
    type Reply = ();
}

impl Handler<OtherDo> for Probe {
    async fn handle(&mut self, _: OtherDo, _: &Context) -> Result<(), Error> {
        unreachable!("no silo is given it")
    }
}

#[derive(Deserialize, Serialize)]
struct Deeper;

impl Message for Deeper {
    const NAME: &'static str = "deeper";
    type Reply = ();
}

impl Handler<Deeper> for Named {
    async fn handle(&mut self, _: Deeper, cx: &Context) -> Result<(), Error> {
        let next = Grains::current()?.get::<Named>(format!("{}a", cx.id().key()));
        next.call(Deeper).await
    }
}

#[tokio::test]
async fn what_the_silo_does_not_know_is_named() {
    let (silo, key) = (silo(&Backend::memory()).await, key());
    let unhosted = silo.grains().get::<Named>("Zoë".into()).call(Who).await;
    assert!(assert_fails!(unhosted, "`who` to `named`: the silo does not host").is_unavailable());
    let sent = silo.grains().get::<Named>("Zoë".into()).call(Who).send();
    assert_fails!(sent.await, "`who` to `named`: the silo does not host");

    let misread = silo
        .grains()
        .get::<Probe>(key)
        .call(OtherDo("a secret".into()));
    let error = assert_fails!(misread.await, "what arrived is no `silos::probe::Do`");
    assert!(!error.to_string().contains("secret"), "{error}");
    assert!(notes(key).events().is_empty());

    let silo = builder(&Backend::memory()).grain::<Named>(|named| named);
    let silo = silo.start().await.unwrap();
    assert_fails!(
        silo.grains().get::<Named>("Zoë".into()).call(Who).await,
        "add it with `handles`"
    );
    let other = Grains::connect(silo.client()).await.unwrap();
    let sent = other.get::<Named>("Zoë".into()).call(Who).send();
    assert_fails!(sent.await, "add it with `handles`");
}

#[tokio::test]
async fn messages_and_replies_have_limits_and_keys_can_be_long() {
    let silo = builder(&Backend::memory()).grain::<Named>(|named| named.handles::<Who>());
    let (silo, key) = (silo.start().await.unwrap(), key());
    let (grains, large) = (silo.grains(), "x".repeat(3_999_900));
    assert!(ask(grains, key, &[Repeat(large.clone(), 1)]).await.unwrap() == large);
    let message = ask(grains, key, &[Repeat(large.repeat(2), 0)]).await;
    assert!(!assert_fails!(message, "the limit is 4000000").may_have_committed());
    let sent = ask(grains, key, &[Repeat(large[..45_000].into(), 0)])
        .send()
        .await;
    assert_fails!(sent, "the limit for `send` is 45000");
    let reply = ask(grains, key, &[Repeat(large, 2)]).await;
    assert!(assert_fails!(reply, "the limit is 4000000").may_have_committed());

    for key in ["", "ada", "Ada", "a/b c", &"é".repeat(500)] {
        let who = grains.get::<Named>(key.into()).call(Who).await;
        assert_eq!(who.unwrap(), format!("named/{key}"));
    }
}
