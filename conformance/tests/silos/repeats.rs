//! Calls that come more than once.

use argentsea::__engine::{Hosted, Precedent};
use argentsea::grain::Hooks;
use argentsea::memory::{Fault, Service};
use conformance::{Backend, assert_fails};
use futures_util::future::try_join_all;

use crate::probe::Step::*;
use crate::probe::{Probe, ask, notes, stored};
use crate::rig::{client, key, key_in, memory, settle, silo};

conformance::on_every_backend![
    a_key_makes_a_call_take_effect_once_across_silos,
    a_turn_that_runs_again_repeats_none_of_its_calls,
    a_spawned_tasks_calls_are_not_repeated_and_it_cannot_send,
    a_turn_that_runs_again_never_gets_the_reply_to_other_arguments,
    a_message_for_an_unknown_tenant_fails_its_turn,
    an_activation_can_tell_that_another_has_written,
];

async fn a_key_makes_a_call_take_effect_once_across_silos(backend: Backend) {
    let (first, [key, other]) = (silo(&backend).await, [key(), key()]);
    let steps = [Log("ran".into()), Note(1)];
    let racing =
        (0..40).map(|n| ask(first.grains(), key, &steps).idempotency_key((n % 20).to_string()));
    let replies = try_join_all(racing).await.unwrap();
    assert_eq!(replies[..20], replies[20..]);
    let tally = |grains, key| ask(grains, key, &[Score(1), Tally(5)]).idempotency_key("t");
    assert_eq!(tally(first.grains(), key).await.unwrap(), "5");
    first.stop().await.unwrap();

    let second = silo(&backend).await;
    let tally = |key| ask(second.grains(), key, &[Score(1), Tally(5)]).idempotency_key("t");
    assert_eq!(
        [tally(key).await.unwrap(), tally(other).await.unwrap()],
        ["5", "5"]
    );
    let again = ask(second.grains(), key, &steps)
        .idempotency_key("13")
        .await;
    assert_eq!(
        (&again.unwrap(), notes(key).count("ran")),
        (&replies[13], 20)
    );
    assert_eq!(stored(second.grains(), key).await, "5 [1] 20");
    assert_eq!(stored(second.grains(), other).await, "5 [1] 0");
    assert_fails!(tally(key).idempotency_key(" ").await, "must not be blank");
}

async fn a_turn_that_runs_again_repeats_none_of_its_calls(backend: Backend) {
    let (first, [payer, payee]) = (silo(&backend).await, [key(), key_in(2)]);
    let credit = || Call(payee, vec![Tally(1)]);
    let steps = [Tally(-2), credit(), credit(), AwaitGate, FailOnce];
    let cut_off = tokio::spawn(ask(first.grains(), payer, &steps).idempotency_key("k"));
    notes(payer).reach("waiting").await;
    drop(first);
    assert!(assert_fails!(cut_off.await.unwrap(), "lost before it answered").may_have_committed());

    let second = silo(&backend).await;
    let transfer = || ask(second.grains(), payer, &steps).idempotency_key("k");
    notes(payer).open_gate();
    assert_fails!(transfer().await, "out of tea");
    assert!(transfer().await.is_ok() && transfer().await.is_ok());
    assert_eq!(stored(second.grains(), payer).await, "-2 [] 0");
    assert_eq!(stored(second.grains(), payee).await, "2 [] 0");
}

async fn a_spawned_tasks_calls_are_not_repeated_and_it_cannot_send(backend: Backend) {
    let (silo, [payer, payee]) = (silo(&backend).await, [key(), key()]);
    let steps = [Spawn(payee, vec![Tally(1)], false), FailOnce];
    let transfer = || ask(silo.grains(), payer, &steps).idempotency_key("k");
    assert_fails!(transfer().await, "out of tea");
    transfer().await.unwrap();
    let send = [Spawn(payee, vec![Tally(10)], true)];
    assert_fails!(
        ask(silo.grains(), payer, &send).await,
        "send from the handler"
    );
    assert_eq!(stored(silo.grains(), payee).await, "1 [] 0");
}

async fn a_turn_that_runs_again_never_gets_the_reply_to_other_arguments(backend: Backend) {
    let (silo, [payer, payee]) = (silo(&backend).await, [key(), key()]);
    let transfer =
        || ask(silo.grains(), payer, &[CallWithCount(payee), FailOnce]).idempotency_key("k");
    assert_fails!(transfer().await, "out of tea");
    assert!(assert_fails!(transfer().await, "with other arguments").may_have_committed());
    assert_eq!(stored(silo.grains(), payee).await, "1 [] 0");
}

async fn a_message_for_an_unknown_tenant_fails_its_turn(backend: Backend) {
    let (silo, payer) = (silo(&backend).await, key());
    let steps = [Tally(-1), Send(key_in(99), vec![Tally(1)])];
    assert_fails!(ask(silo.grains(), payer, &steps).await, "has no shard 99");
    assert_eq!(stored(silo.grains(), payer).await, "0 [] 0");
}

/// Where silos share grains, this is how each turn begins.
async fn an_activation_can_tell_that_another_has_written(backend: Backend) {
    let (silo, client, key) = (silo(&backend).await, client(&backend), key());
    for step in [
        Tally(1),
        Score(1),
        Note(1),
        Tally(1),
        ClearTally,
        ClearScores,
        Note(1),
    ] {
        let mut cached = Hosted::<Probe>::start(&client, key, &Hooks::new())
            .await
            .unwrap();
        let found = cached.precedent_if_current(None).await.unwrap();
        assert!(matches!(found, Some(Precedent::None)));
        ask(silo.grains(), key, &[step]).await.unwrap();
        assert!(cached.precedent_if_current(None).await.unwrap().is_none());
    }
}

#[tokio::test(start_paused = true)]
async fn a_retry_after_an_unknown_outcome_finds_the_receipt() {
    let backend = Backend::memory();
    let (silo, key) = (silo(&backend).await, key());
    settle().await;
    for (step, service) in [(Tally(1), Service::Storage), (Note(1), Service::Journal)] {
        let call = || {
            ask(silo.grains(), key, std::slice::from_ref(&step))
                .idempotency_key(format!("{service:?}"))
        };
        memory(&backend).inject(Fault::after_commit(service).times(1));
        assert!(assert_fails!(call().await).may_have_committed());
        assert_eq!(call().await.unwrap(), "1");
    }
    assert_eq!(stored(silo.grains(), key).await, "1 [] 1");
}
