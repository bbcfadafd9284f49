//! Calls, and what their errors tell.

use std::error::Error as _;
use std::time::Duration;

use argentsea::{Context, Error, Grain, Setup, ShardKey};
use argentsea_coactor::{Grains, Handler, Message};
use futures_util::future::{join_all, try_join_all};
use futures_util::stream::{FuturesUnordered, StreamExt};
use serde::{Deserialize, Serialize};

use crate::probe::Step::*;
use crate::probe::{Do, Probe, ask, hold, notes};
use crate::rig::{PATIENCE, Rig, failure, key};

crate::on_postgres![
    many_calls_at_once_each_run_once_and_get_their_own_reply,
    an_error_keeps_its_cause_through_two_grains,
    a_failed_activation_keeps_its_cause,
    a_call_that_times_out_is_not_repeated_and_one_in_the_queue_never_runs,
    without_a_silo_a_call_certainly_did_not_run,
    a_cycle_of_calls_is_refused_at_once,
    a_busy_grain_holds_up_no_other,
    a_full_queue_refuses_calls,
    what_the_silo_does_not_know_is_named,
    messages_replies_and_keys_past_their_limits_are_refused,
];

async fn many_calls_at_once_each_run_once_and_get_their_own_reply(rig: Rig) {
    let (_silos, grains) = ([rig.silo().await, rig.silo().await], rig.grains().await);
    let (hot, grains) = (key(), &grains);
    let counts = try_join_all((0..200).map(|_| ask(grains, hot, &[Tally(1)])));
    let mut counts = Vec::from_iter(
        counts
            .await
            .unwrap()
            .iter()
            .map(|n| n.parse::<i64>().unwrap()),
    );
    counts.sort_unstable();
    assert_eq!(counts, Vec::from_iter(1..=200));
    assert_eq!(notes(hot).events(), ["activated"]);

    // More grains than connections, so that their answers compete.
    let keys = Vec::from_iter((0..200).map(|_| key()));
    join_all((0..1000).map(async |n| {
        let reply = ask(grains, keys[n % 200], &[Repeat(n.to_string(), 1)]).await;
        assert_eq!(reply.unwrap(), n.to_string());
    }))
    .await;
}

async fn an_error_keeps_its_cause_through_two_grains(rig: Rig) {
    let (silo, outer) = (rig.silo().await, key());
    let error = ask(silo.grains(), outer, &[Call(key(), vec![Fail])])
        .await
        .unwrap_err();
    assert_eq!(
        error.to_string(),
        "`do` to `Test.Probe`: `do` to `Test.Probe`: out of tea"
    );
    assert_eq!(error.source().unwrap().to_string(), "the tin is empty");
    assert!(!error.is_unavailable() && !error.may_have_committed());

    let refused = ask(silo.grains(), outer, &[Call(key(), vec![Tally(-1)])]).await;
    let error = failure(refused, "violates check constraint");
    assert_eq!(
        (error.code(), error.constraint()),
        (Some("23514"), Some("not_negative"))
    );
    assert_eq!(notes(outer).events(), ["activated"]);
}

async fn a_failed_activation_keeps_its_cause(rig: Rig) {
    let silo = rig.silo().await;
    let error = failure(
        ask(silo.grains(), ShardKey::new(9, 1), &[]).await,
        "activating it",
    );
    assert!(error.to_string().contains("shard 9"), "{error}");
}

async fn a_call_that_times_out_is_not_repeated_and_one_in_the_queue_never_runs(rig: Rig) {
    let (_silo, grains, key) = (rig.silo().await, rig.grains().await, key());
    ask(&grains, key, &[]).await.unwrap();
    let hasty = grains.with_timeout(Duration::from_secs(2));
    let running = hold(&hasty, key, &[Tally(1)]).await;
    let queued = ask(&hasty, key, &[Tally(10)]).await;
    for outcome in [running.await.unwrap(), queued] {
        let error = failure(outcome, "no answer came within 2s");
        assert!(error.is_unavailable() && error.may_have_committed());
    }
    // The silo counts a call's time from its arrival.
    tokio::time::sleep(Duration::from_secs(1)).await;
    notes(key).open_gate();
    assert_eq!(ask(&grains, key, &[Tally(0)]).await.unwrap(), "1");
}

async fn without_a_silo_a_call_certainly_did_not_run(rig: Rig) {
    let (grains, key) = (rig.grains().await, key());
    let hasty = grains.with_timeout(Duration::from_secs(2));
    let error = failure(ask(&hasty, key, &[Tally(1)]).await, "no silo is serving");
    assert!(error.is_unavailable() && !error.may_have_committed());

    let (waiting, _silo) = tokio::join!(ask(&grains, key, &[Tally(2)]), rig.silo());
    assert_eq!(waiting.unwrap(), "2");
}

async fn a_cycle_of_calls_is_refused_at_once(rig: Rig) {
    let (silo, [a, b]) = (rig.silo().await, [key(), key()]);
    let cycle = ask(silo.grains(), a, &[Call(b, vec![Call(a, vec![Tally(1)])])]).await;
    failure(
        cycle,
        "waiting for this very call (Test.Probe -> Test.Probe -> Test.Probe)",
    );
    assert_eq!(ask(silo.grains(), a, &[Tally(0)]).await.unwrap(), "0");
    failure(Grains::current(), "only in the turn of a grain");
}

async fn a_busy_grain_holds_up_no_other(rig: Rig) {
    let (silo, grains, busy) = (rig.silo().await, rig.grains().await, key());
    let turn = hold(silo.grains(), busy, &[]).await;
    let others = async {
        // Enough to come to the connection that the call to the busy grain took.
        try_join_all((0..130).map(|_| ask(&grains, key(), &[])))
            .await
            .unwrap();
        notes(busy).open_gate();
    };
    let (queued, ()) = tokio::join!(ask(&grains, busy, &[Tally(1)]), others);
    assert_eq!(queued.unwrap(), "1");
    turn.await.unwrap().unwrap();
}

async fn a_full_queue_refuses_calls(rig: Rig) {
    let (silo, client, key) = (rig.silo().await, rig.client(), key());
    let _turn = hold(silo.grains(), key, &[]).await;
    // Each caller has 32 calls in flight at most.
    let connect = async |_| {
        Grains::connect(&client)
            .await
            .unwrap()
            .with_timeout(PATIENCE)
    };
    let callers = join_all((0..32).map(connect)).await;
    let calls = callers.iter().cycle().take(1001);
    let mut calls = FuturesUnordered::from_iter(calls.map(|grains| ask(grains, key, &[])));
    let refused = failure(calls.next().await.unwrap(), "1000 calls already wait");
    assert!(refused.is_overloaded() && !refused.may_have_committed());
    notes(key).open_gate();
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

async fn what_the_silo_does_not_know_is_named(rig: Rig) {
    let (_first, grains, key) = (rig.silo().await, rig.grains().await, key());
    let named = grains.get::<Named>("Zoë".into());
    failure(
        named.call(Who).await,
        "`who` to `named`: no silo that is serving hosts",
    );

    let _second = rig
        .bare()
        .grain::<Named>(|named| named)
        .start()
        .await
        .unwrap();
    failure(named.call(Who).await, "add it with `handles`");

    let misread = grains
        .get::<Probe>(key)
        .call(OtherDo("a secret".into()))
        .await;
    let error = failure(misread, "what arrived is no `silos::probe::Do`");
    assert!(!error.to_string().contains("secret"), "{error}");
    assert!(notes(key).events().is_empty());
}

async fn messages_replies_and_keys_past_their_limits_are_refused(rig: Rig) {
    let silo = rig.builder().grain::<Named>(|named| named.handles::<Who>());
    let (silo, key) = (silo.start().await.unwrap(), key());
    let grains = silo.grains();
    let large = "x".repeat(3_999_900);
    assert!(ask(grains, key, &[Repeat(large.clone(), 1)]).await.unwrap() == large);
    let message = ask(grains, key, &[Repeat(large.repeat(2), 0)]).await;
    assert!(!failure(message, "the limit is 4000000").may_have_committed());
    let reply = ask(grains, key, &[Repeat(large, 2)]).await;
    assert!(failure(reply, "the limit is 4000000").may_have_committed());

    let who = async |key: &str| grains.get::<Named>(key.into()).call(Who).await;
    for key in ["", "ada", "Ada", "a/b c", &"é".repeat(19)] {
        assert_eq!(who(key).await.unwrap(), format!("named/{key}"));
    }
    failure(
        who(&"é".repeat(20)).await,
        "the key of a `named` has 40 bytes as text, and only 38 fit",
    );
}
