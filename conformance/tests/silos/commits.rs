//! What a turn commits, and when.

use argentsea::jobs::JobStatus;
use argentsea::memory::{Fault, Service};
use argentsea::{Client, ErrorKind, GrainId};
use conformance::states::{Account, Member};
use conformance::{Backend, Db, assert_fails};
use futures_util::future::join_all;

use crate::probe::Step::*;
use crate::probe::{Key, ask, notes, stored};
use crate::rig::{key, memory, settle, silo};

conformance::on_every_backend![
    a_turn_commits_all_of_its_writes_or_none,
    a_state_can_be_written_and_cleared_several_times_in_a_turn,
    a_write_stores_the_state_as_it_was_at_the_call,
    a_unit_of_work_joins_its_turn,
    an_early_commit_stays_and_gives_the_handler_its_error,
    a_call_that_commits_early_has_its_receipt_or_is_in_doubt,
    a_turn_sees_its_own_changes_of_reminders,
    a_shared_record_in_another_database_is_written_after_the_grains_own;
    needing_sql:
    a_call_without_a_key_leaves_no_receipt,
];

/// How many jobs its tenant has, and how many reminders the grain.
async fn scheduled(client: &Client, key: Key) -> [usize; 2] {
    let jobs = client.jobs().list(key.shard(), JobStatus::Waiting, 9).await;
    let reminders = client.reminders(GrainId::of("Test.Probe", &key).unwrap());
    [jobs.unwrap().len(), reminders.list().await.unwrap().len()]
}

async fn a_turn_commits_all_of_its_writes_or_none(backend: Backend) {
    let (silo, key) = (silo(&backend).await, key());
    let writes = [Tally(1), Score(2), Note(3), Schedule, Remind(1)];
    for end in [Fail, Panic, Email(String::new())] {
        let error = assert_fails!(ask(silo.grains(), key, &[&writes[..], &[end]].concat()).await);
        assert_eq!(
            error.may_have_committed(),
            error.to_string().contains("panicked")
        );
        assert_eq!(ask(silo.grains(), key, &[Read]).await.unwrap(), "0 [] 0");
        assert_eq!(scheduled(silo.client(), key).await, [0, 0]);
    }
    // Nor may a later turn, or `on_deactivate`, write what a failed one has left in memory.
    assert_fails!(ask(silo.grains(), key, &[Scribble, Fail]).await);
    ask(silo.grains(), key, &writes).await.unwrap();
    assert_eq!(stored(silo.grains(), key).await, "1 [2] 3");
    assert_eq!(scheduled(silo.client(), key).await, [1, 1]);
}

async fn a_state_can_be_written_and_cleared_several_times_in_a_turn(backend: Backend) {
    let (silo, key) = (silo(&backend).await, key());
    let turns = [
        (
            vec![Tally(1), Score(1), Tally(2), Score(2), Note(1), Note(1)],
            "3 [1, 2] 2",
        ),
        (
            vec![Tally(1), Tally(1), Tally(1), Score(3), Score(4)],
            "6 [1, 2, 3, 4] 2",
        ),
        (vec![ClearTally, ClearScores, Tally(5), Score(5)], "5 [5] 2"),
        (vec![Tally(1), Score(6), ClearTally, ClearScores], "0 [] 2"),
        (vec![Tally(7), Score(7)], "7 [7] 2"),
    ];
    let activation = argentsea::Activation::<crate::probe::Probe>::start;
    for (steps, expected) in turns {
        ask(silo.grains(), key, &steps).await.unwrap();
        assert_eq!(ask(silo.grains(), key, &[Read]).await.unwrap(), expected);
        let mut fresh = activation(silo.client(), key).await.unwrap();
        let read = async |probe: &mut _, cx: &_| {
            argentsea_silo::Handler::handle(probe, crate::probe::Do(vec![Read]), cx).await
        };
        assert_eq!(fresh.call(read).await.unwrap(), expected);
    }
    assert_eq!(notes(key).count("deactivated"), 0);
}

async fn a_write_stores_the_state_as_it_was_at_the_call(backend: Backend) {
    let (first, key) = (silo(&backend).await, key());
    let reply = ask(first.grains(), key, &[Tally(1), Note(2), Scribble, Read]).await;
    assert_eq!(reply.unwrap(), "101 [] 102");
    drop(first);
    let second = silo(&backend).await;
    assert_eq!(ask(second.grains(), key, &[Read]).await.unwrap(), "1 [] 2");
}

async fn a_unit_of_work_joins_its_turn(backend: Backend) {
    let (silo, [key, other]) = (silo(&backend).await, [key(), key()]);
    let storage = silo.client().storage("Tenant").unwrap();
    let check = async |expected, count| {
        assert_eq!(stored(silo.grains(), key).await, expected);
        let other = storage.load::<Member>(other).await.unwrap();
        assert_eq!(other.state().scores.len(), count);
        if backend.has_sql() {
            assert_eq!(
                backend
                    .count(Db::Tenant(1), "ws.audit WHERE action = 'unit'")
                    .await,
                count
            );
        }
    };
    assert_fails!(ask(silo.grains(), key, &[Unit(other), Tally(1), Fail]).await);
    check("0 [] 0", 0).await;
    ask(silo.grains(), key, &[Unit(other), Tally(1)])
        .await
        .unwrap();
    check("1 [] 7", 1).await;
}

async fn an_early_commit_stays_and_gives_the_handler_its_error(backend: Backend) {
    let (silo, key) = (silo(&backend).await, key());
    let steps = [
        Tally(1),
        Note(1),
        Commit,
        Tally(1),
        Reload,
        Tally(10),
        Note(10),
        Fail,
    ];
    assert!(assert_fails!(ask(silo.grains(), key, &steps).await).may_have_committed());
    assert_eq!(ask(silo.grains(), key, &[Read]).await.unwrap(), "2 [] 1");

    let handled = [Tally(1), Email(String::new()), Try(Box::new(Commit))];
    assert!(
        ask(silo.grains(), key, &handled)
            .await
            .unwrap()
            .contains("Writer")
    );
    // This handler was not told that its writes are gone.
    let unaware = [Tally(1), Email(String::new()), Try(Box::new(Reload))];
    assert_fails!(ask(silo.grains(), key, &unaware).await, "Writer");
    assert_eq!(ask(silo.grains(), key, &[Read]).await.unwrap(), "2 [] 1");
}

async fn a_call_that_commits_early_has_its_receipt_or_is_in_doubt(backend: Backend) {
    let (silo, key) = (silo(&backend).await, key());
    let call = |id, steps: &[_]| ask(silo.grains(), key, steps).idempotency_key(id);
    for _ in 0..2 {
        assert_eq!(call("a", &[Note(1), Commit, Note(1)]).await.unwrap(), "2");
        assert_eq!(call("b", &[Cancel]).await.unwrap(), "true");
    }
    assert_eq!(notes(key).count("cancelling"), 1);
    assert!(assert_fails!(call("c", &[Cancel, Fail]).await).may_have_committed());

    let refused = [Note(1), Commit, Email(String::new())];
    assert!(assert_fails!(call("d", &refused).await).may_have_committed());
    let repeat = assert_fails!(call("d", &[Note(1)]).await);
    assert_eq!(repeat.kind(), ErrorKind::Unconfirmed);
    assert_eq!(stored(silo.grains(), key).await, "0 [] 3");
}

#[tokio::test(start_paused = true)]
async fn a_shared_commit_that_fails_after_an_early_one_is_in_doubt() {
    let backend = Backend::memory();
    let (silo, key) = (silo(&backend).await, key());
    let steps = [Note(1), Commit, AwaitGate, Note(1)];
    let turn = tokio::spawn(ask(silo.grains(), key, &steps));
    notes(key).reach("waiting").await;
    memory(&backend).inject(Fault::before_commit(Service::Journal).on_shard(1).times(1));
    notes(key).open_gate();
    assert!(assert_fails!(turn.await.unwrap()).may_have_committed());
    assert_eq!(stored(silo.grains(), key).await, "0 [] 1");
}

async fn a_turn_sees_its_own_changes_of_reminders(backend: Backend) {
    let (silo, key) = (silo(&backend).await, key());
    for (steps, expected) in [
        (vec![Remind(1), Forget], "[]"),
        (vec![Remind(1), Remind(2)], "[3600s]"),
        (vec![Forget, Remind(2)], "[7200s]"),
        (vec![Forget, Remind(3), Forget], "[]"),
    ] {
        for steps in [[&steps[..], &[Reminders]].concat(), vec![Reminders]] {
            assert_eq!(ask(silo.grains(), key, &steps).await.unwrap(), expected);
        }
    }
}

async fn a_shared_record_in_another_database_is_written_after_the_grains_own(backend: Backend) {
    let (silo, [a, b]) = (silo(&backend).await, [key(), key()]);
    let deposit = |retries| Deposit { cents: 5, retries };
    ask(silo.grains(), b, &[]).await.unwrap();
    assert_fails!(ask(silo.grains(), a, &[deposit(false), Email(String::new())]).await);
    let both = || ask(silo.grains(), a, &[Tally(1), deposit(false)]).idempotency_key("k");
    assert_eq!([both().await.unwrap(), both().await.unwrap()], ["5", "5"]);

    // The second grain has not seen that write.
    assert_eq!(ask(silo.grains(), b, &[deposit(true)]).await.unwrap(), "10");
    let half = || ask(silo.grains(), a, &[Tally(1), deposit(false)]).idempotency_key("l");
    assert!(assert_fails!(half().await, "a part of the turn had committed").may_have_committed());
    assert_fails!(half().await, "is not run again");
    assert_eq!(stored(silo.grains(), a).await, "2 [] 0");
    let common = silo.client().storage("Common").unwrap();
    let account = common.load::<Account>(("shared".into(), 1)).await.unwrap();
    assert_eq!(account.state().balance, 10);
}

async fn a_call_without_a_key_leaves_no_receipt(backend: Backend) {
    let (silo, key) = (silo(&backend).await, key());
    for step in [Tally(1), Score(1), Note(1)] {
        ask(silo.grains(), key, &[step]).await.unwrap();
    }
    ask(silo.grains(), key, &[Read])
        .idempotency_key("k")
        .await
        .unwrap();
    assert_eq!(backend.count(Db::Tenant(1), "orleans.receipt").await, 0);
}

#[tokio::test(start_paused = true)]
async fn turns_share_a_commit_and_no_reply_or_call_leaves_before_it() {
    let backend = Backend::memory();
    let (silo, memory, [key, other]) = (silo(&backend).await, memory(&backend), [key(), key()]);
    ask(silo.grains(), key, &[]).await.unwrap();
    settle().await;
    let before = memory.commits(Service::Journal, Some(1));
    memory.inject(Fault::before_commit(Service::Journal).stalling());
    let write = |n: i32| {
        ask(silo.grains(), key, &[Log("ran".into()), Note(1)]).idempotency_key(n.to_string())
    };
    // The last is a repeat of one whose commit is under way.
    let mut calls = Vec::from_iter((0..64).map(write));
    calls.extend([
        ask(silo.grains(), key, &[Read]),
        ask(silo.grains(), key, &[Fail]),
        ask(silo.grains(), key, &[Call(other, vec![])]),
        write(63),
    ]);
    let calls = Vec::from_iter(calls.into_iter().map(tokio::spawn));
    settle().await;
    assert_eq!(notes(key).count("ran"), 64);
    assert!(!calls.iter().any(|call| call.is_finished()) && notes(other).events().is_empty());

    memory.heal();
    let replies = Vec::from_iter(join_all(calls).await.into_iter().map(|it| it.unwrap().ok()));
    let expected = [Some("64"), Some("0 [] 64"), None, Some(""), Some("64")];
    assert_eq!(replies[63..], expected.map(|it| it.map(String::from)));
    assert!(memory.commits(Service::Journal, Some(1)) - before <= 2);
    assert_eq!(write(40).await.unwrap(), "41");
    assert_eq!(notes(key).count("ran"), 64);
}

#[tokio::test(start_paused = true)]
async fn callers_with_keys_share_the_reads_of_receipts_and_the_commits() {
    const ROUNDS: u64 = 10;
    let backend = Backend::memory();
    let (silo, memory, key) = (silo(&backend).await, memory(&backend), key());
    ask(silo.grains(), key, &[]).await.unwrap();
    settle().await;
    let count = || [Service::Storage, Service::Journal].map(|it| memory.requests(it));
    let before = count();
    let callers = (0..64).map(|caller| {
        let grains = silo.grains().clone();
        tokio::spawn(async move {
            for round in 0..ROUNDS {
                let call = ask(&grains, key, &[Note(1)]);
                let id = format!("{caller}/{round}");
                call.idempotency_key(id).await.unwrap();
            }
        })
    });
    join_all(Vec::from_iter(callers)).await;
    let requests = count().iter().sum::<u64>() - before.iter().sum::<u64>();
    // One caller makes two requests for each call.
    assert!(requests <= 64 * ROUNDS * 2 / 10, "{requests}");
    assert_eq!(stored(silo.grains(), key).await, "0 [] 640");
}

#[tokio::test(start_paused = true)]
async fn a_failed_commit_fails_the_turns_that_saw_it_and_a_failed_turn_spares_earlier_ones() {
    let backend = Backend::memory();
    let (silo, memory, key) = (silo(&backend).await, memory(&backend), key());
    let grains = silo.grains();
    ask(grains, key, &[]).await.unwrap();
    settle().await;
    memory.inject(Fault::before_commit(Service::Journal).on_shard(1).times(1));
    let (write, read) = tokio::join!(ask(grains, key, &[Note(1)]), ask(grains, key, &[Read]));
    assert!(write.is_err() && read.is_err());

    for end in [Fail, Email(String::new()), Panic] {
        let (good, bad) = (
            ask(grains, key, &[Note(1)]),
            ask(grains, key, &[Note(100), end]),
        );
        let (good, bad) = tokio::join!(good, bad);
        assert!(good.is_ok() && bad.is_err());
    }
    assert_eq!(stored(grains, key).await, "0 [] 3");
}
