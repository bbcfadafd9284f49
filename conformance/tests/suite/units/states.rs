//! States and calls commit together, or not at all.

use argentsea::{Client, ErrorKind, GrainKey, ShardKey};
use conformance::states::{Account, Counter, Member, Sample, Subscriber, Unguarded};
use conformance::{Backend, Db, assert_fails, on_every_backend};

use super::{NOTE, counter, load, member, stored};
use crate::storage::account;

on_every_backend![
    writes_and_clears_commit_and_leave_every_handle_right,
    a_conflict_names_its_record_and_changes_nothing,
    two_databases_are_refused,
    one_record_twice_is_refused,
    a_value_that_cannot_be_stored_refuses_the_unit,
    a_single_database_takes_units_too,
    many_keys_load_in_order;
    needing_sql:
    calls_share_the_fate_of_the_states,
    a_call_that_changes_a_record_of_the_unit_is_never_overwritten,
    a_call_needs_a_database_of_its_kind,
    changes_run_in_the_order_given,
    a_purged_tombstone_is_no_conflict,
];

async fn writes_and_clears_commit_and_leave_every_handle_right(backend: Backend) {
    let client = backend.client();
    // Declared first, to show that it can borrow what comes later.
    let mut work = client.unit_of_work();
    let (mut ada, mut count) = (
        member(&client, 1, "Ada").await,
        counter(&client, 1, 5).await,
    );
    let mut old = load::<Subscriber>(&client, 1, 1).await;
    old.state_mut().name = "Grace".into();
    old.write().await.unwrap();
    work.write(&mut ada);
    work.write(&mut count);
    work.clear(&mut old);
    work.commit().await.unwrap();

    assert_eq!(stored(&client).await, ("Ada".into(), 5));
    assert!(!load::<Subscriber>(&client, 1, 1).await.exists());
    assert!(ada.exists() && !ada.is_changed() && !old.exists() && old.state().name.is_empty());
    assert_eq!(ada.etag(), load::<Member>(&client, 1, 1).await.etag());

    let (mut work, before) = (client.unit_of_work(), ada.etag());
    count.state_mut().total += 1;
    work.write_if_changed(&mut ada);
    work.write_if_changed(&mut count);
    work.commit().await.unwrap();
    assert_eq!((ada.etag(), stored(&client).await.1), (before, 6));
    let mut work = client.unit_of_work();
    work.write_if_changed(&mut ada);
    work.receipt("nothing changed", &());
    work.commit().await.unwrap();
    assert_eq!(
        client.receipt(1, "nothing changed").await.unwrap(),
        Some(())
    );
    ada.write().await.unwrap();
    count.clear().await.unwrap();
    old.write().await.unwrap();
    client.unit_of_work().commit().await.unwrap();
}

async fn a_conflict_names_its_record_and_changes_nothing(backend: Backend) {
    let client = backend.client();
    for (id, stale) in [(1, "Member"), (2, "Counter")] {
        let (mut ada, mut count) = (
            member(&client, id, "Ada").await,
            counter(&client, id, 5).await,
        );
        let mut first = member(&client, id + 10, "first").await;
        match stale {
            "Member" => member(&client, id, "Grace").await.write().await.unwrap(),
            _ => counter(&client, id, 1).await.write().await.unwrap(),
        }
        let mut work = client.unit_of_work();
        work.write(&mut first);
        work.write(&mut ada);
        work.write(&mut count);
        let error = assert_fails!(work.commit().await, stale);
        let key = ShardKey::new(1, id).to_key_text().unwrap();
        assert!(error.is_conflict() && !error.may_have_committed());
        assert_eq!(error.record(), Some((stale, key.as_str())));
        assert!(!load::<Member>(&client, 1, id + 10).await.exists());

        // The other handles keep their changes, and can still write.
        match stale {
            "Member" => ada.reload().await.unwrap(),
            _ => count.reload().await.unwrap(),
        }
        let mut work = client.unit_of_work();
        work.write(&mut first);
        work.write(&mut ada);
        work.write(&mut count);
        work.commit().await.unwrap();
        assert_eq!(
            load::<Member>(&client, 1, id + 10).await.state().name,
            "first"
        );
    }
    assert_eq!(stored(&client).await, ("Grace".into(), 5));
}

async fn two_databases_are_refused(backend: Backend) {
    let client = backend.client();
    let mut here = member(&client, 1, "Ada").await;
    let mut there = load::<Member>(&client, 2, 1).await;
    let mut common = account(&client, "eu", 1).await;

    let mut work = client.unit_of_work();
    work.write(&mut here);
    work.write(&mut there);
    let error = assert_fails!(work.commit().await, "one database", "shard 1", "shard 2");
    assert_eq!(error.kind(), ErrorKind::Usage);
    let mut work = client.unit_of_work();
    work.write(&mut here);
    work.write(&mut common);
    assert_fails!(work.commit().await, "one database", "`Common`");
    let mut work = client.unit_of_work_in(2);
    work.write(&mut here);
    assert_fails!(work.commit().await, "one database");
    let mut work = backend.client().unit_of_work();
    work.write(&mut here);
    if backend.has_sql() {
        assert_fails!(work.commit().await, "its own client");
    } else {
        drop(work);
    }
    let error = assert_fails!(client.unit_of_work_in(9).commit().await);
    assert_eq!(error.kind(), ErrorKind::UnknownTenant);

    assert_eq!(stored(&client).await.0, "");
    here.write().await.unwrap();
    there.write().await.unwrap();
}

async fn one_record_twice_is_refused(backend: Backend) {
    let client = backend.client();
    let (mut one, mut other) = (counter(&client, 1, 1).await, counter(&client, 1, 2).await);
    let mut work = client.unit_of_work();
    work.write(&mut one);
    work.clear(&mut other);
    let error = assert_fails!(work.commit().await, "change 2", "`Counter`", "same record");
    assert_eq!(error.kind(), ErrorKind::Usage);
}

async fn a_value_that_cannot_be_stored_refuses_the_unit(backend: Backend) {
    let client = backend.client();
    let mut count = counter(&client, 1, 1).await;
    let mut long = member(&client, 1, &"x".repeat(41)).await;
    let mut work = client.unit_of_work();
    work.write(&mut count);
    work.write(&mut long);
    let error = assert_fails!(work.commit().await, "change 2", "`Member`");
    assert_eq!(error.kind(), ErrorKind::InvalidValue);
    assert_eq!(stored(&client).await, (String::new(), 0));
    count.write().await.unwrap();
}

/// On PostgreSQL an account is read by a procedure, so each statement is a round trip.
async fn a_single_database_takes_units_too(backend: Backend) {
    let client = backend.client();
    let storage = client.storage("Common").unwrap();
    let mut from = account(&client, "eu", 1).await;
    let mut to = account(&client, "eu", 2).await;
    let mut sample = storage.load::<Sample>(("a".into(), 1)).await.unwrap();
    let mut unguarded = storage.load::<Unguarded>(("us".into(), 3)).await.unwrap();
    for round in 1..=2 {
        from.state_mut().balance = 10 - round;
        to.state_mut().balance = round;
        let mut work = client.unit_of_work();
        work.write(&mut sample);
        work.write(&mut from);
        work.write(&mut to);
        work.write(&mut unguarded);
        work.commit().await.unwrap();
    }
    account(&client, "eu", 2).await.write().await.unwrap();
    from.state_mut().balance = 0;
    let mut work = client.unit_of_work();
    work.write(&mut from);
    work.write(&mut to);
    assert_eq!(
        assert_fails!(work.commit().await).record().unwrap().0,
        "Account"
    );

    let keys = [1, 2].map(|number| ("eu".to_owned(), number));
    let both = storage.load_many::<Account>(keys).await.unwrap();
    assert_eq!([both[0].state().balance, both[1].state().balance], [8, 2]);
}

async fn many_keys_load_in_order(backend: Backend) {
    let client = backend.client();
    let storage = client.storage("Tenant").unwrap();
    let keys = Vec::from_iter(
        (0..40)
            .rev()
            .map(|id| ShardKey::new(1 + (id % 2) as i16, id)),
    );
    let mut counters = storage.load_many::<Counter>(&keys).await.unwrap();
    let mut members = storage.load_many::<Member>(&keys).await.unwrap();
    // More records than a unit takes locks for.
    let mut work = client.unit_of_work();
    for (count, member) in counters.iter_mut().zip(&mut members).step_by(2) {
        count.state_mut().total = (*count.key().id()).into();
        member.state_mut().scores = vec![(*member.key().id()).into()];
        work.write(count);
        work.write(member);
    }
    work.commit().await.unwrap();

    let counters = storage.load_many::<Counter>(&keys).await.unwrap();
    let members = storage.load_many::<Member>(&keys).await.unwrap();
    for ((key, mut count), mut member) in keys.iter().zip(counters).zip(members) {
        let expected = (key.shard() == 2).then_some(i64::from(*key.id()));
        assert_eq!((count.key(), member.key()), (key, key));
        assert_eq!(count.exists().then_some(count.state().total), expected);
        assert_eq!(member.state().scores.first().copied(), expected);
        count.write().await.unwrap();
        member.write().await.unwrap();
    }
    assert!(
        storage
            .load_many::<Member>(&keys[..0])
            .await
            .unwrap()
            .is_empty()
    );
    let unknown = storage.load_many::<Member>([ShardKey::new(9, 1)]).await;
    assert_eq!(assert_fails!(unknown).kind(), ErrorKind::UnknownTenant);
}

async fn calls_share_the_fate_of_the_states(backend: Backend) {
    let client = backend.client();
    let (mut ada, mut stale) = (
        member(&client, 1, "Ada").await,
        member(&client, 1, "B").await,
    );
    for (handle, commits) in [(&mut ada, true), (&mut stale, false)] {
        let mut work = client.unit_of_work();
        work.execute(&NOTE);
        work.write(handle);
        work.execute(&NOTE);
        assert_eq!(work.commit().await.is_ok(), commits);
        assert_eq!(backend.count(Db::Tenant(1), "ws.audit").await, 2);
    }

    let refuse = "DELETE FROM ws.audit; ALTER TABLE ws.audit ADD CHECK (action <> 'note')";
    backend.execute(Db::Tenant(1), refuse).await;
    ada.state_mut().name = "Grace".into();
    let mut work = client.unit_of_work();
    work.write(&mut ada);
    work.execute(&NOTE);
    let error = assert_fails!(work.commit().await, "change 2", "`Note`");
    assert!(error.kind() == ErrorKind::Constraint && !error.may_have_committed());
    assert_eq!(stored(&client).await.0, "Ada");
    ada.write().await.unwrap();
}

async fn a_call_that_changes_a_record_of_the_unit_is_never_overwritten(backend: Backend) {
    #[derive(argentsea::Call)]
    #[argentsea(tenant, routine = "ws.write_counter_v1", param_prefix = "p_")]
    struct Set {
        counter_id: i32,
        total: i64,
    }
    let client = backend.client();
    let [before, after] = [7, 9].map(|total| Set {
        counter_id: 1,
        total,
    });
    let mut count = counter(&client, 1, 1).await;
    let mut work = client.unit_of_work();
    work.execute(&before);
    work.write(&mut count);
    assert!(assert_fails!(work.commit().await).is_conflict());

    let mut work = client.unit_of_work();
    work.write(&mut count);
    work.execute(&after);
    work.commit().await.unwrap();
    assert!(assert_fails!(count.write().await).is_conflict());
    assert_eq!(stored(&client).await.1, 9);
}

async fn a_call_needs_a_database_of_its_kind(backend: Backend) {
    let client = backend.client();
    let mut work = client.unit_of_work();
    work.execute(&NOTE);
    assert_fails!(work.commit().await, "unit_of_work_in");
    let mut work = client.unit_of_work_in("Common");
    work.execute(&NOTE);
    assert_fails!(work.commit().await, "`Note`", "a tenant's database");
    let mut work = client.unit_of_work_in(("Default", 2));
    work.execute(&NOTE);
    work.commit().await.unwrap();
    assert_eq!(backend.count(Db::Tenant(2), "ws.audit").await, 1);
}

async fn changes_run_in_the_order_given(backend: Backend) {
    let reference = backend.either(
        "ALTER TABLE ws.member ADD FOREIGN KEY (member_id) REFERENCES ws.counter;
         ALTER TABLE ws.counter ADD FOREIGN KEY (total) REFERENCES ws.member DEFERRABLE INITIALLY DEFERRED",
        "ALTER TABLE ws.member ADD counter_id bigint NOT NULL DEFAULT 1 REFERENCES ws.counter",
    );
    backend.execute(Db::Tenant(1), reference).await;
    let client = backend.client();
    let (mut ada, mut count) = (
        member(&client, 1, "Ada").await,
        counter(&client, 1, 1).await,
    );
    let mut work = client.unit_of_work();
    work.write(&mut ada);
    work.write(&mut count);
    let error = assert_fails!(work.commit().await, "change 1");
    assert_eq!(error.kind(), ErrorKind::Constraint);

    let mut work = client.unit_of_work();
    work.write(&mut count);
    work.write(&mut ada);
    work.commit().await.unwrap();
}

async fn a_purged_tombstone_is_no_conflict(backend: Backend) {
    let client = backend.client();
    let (mut ada, mut count) = (member(&client, 1, "").await, counter(&client, 1, 0).await);
    ada.clear().await.unwrap();
    count.clear().await.unwrap();
    let etags = backend.either("orleans.grain_etag", "orleans.GrainEtag");
    (backend.execute(Db::Tenant(1), &format!("DELETE FROM {etags}"))).await;
    let mut work = client.unit_of_work();
    work.write(&mut ada);
    work.write(&mut count);
    work.commit().await.unwrap();
    assert!(load::<Counter>(&client, 1, 1).await.exists());
}

#[tokio::test]
async fn memory_runs_no_calls() {
    let client = Client::in_memory();
    let mut ada = member(&client, 1, "Ada").await;
    let mut work = client.unit_of_work();
    work.write(&mut ada);
    work.execute(&NOTE);
    assert_fails!(work.commit().await, "no database to run calls on");
    assert_eq!(stored(&client).await.0, "");
}

#[tokio::test]
async fn on_postgres_a_unit_is_one_round_trip_and_so_are_many_loads() {
    let backend = Backend::on(argentsea::testing::Postgres::shared().unwrap());
    let (proxy, config) = backend.proxied().await;
    let client = Client::new(config.build().unwrap()).unwrap();
    let (journal, mut log) = super::journals::open(&client, "log").await;
    let (mut ada, mut count) = (
        member(&client, 1, "Ada").await,
        counter(&client, 1, 1).await,
    );
    let storage = client.storage("Tenant").unwrap();
    let keys = || (0..20).map(|id| ShardKey::new(1, id));

    // A long request can reach the proxy in pieces, between which the server has begun to answer.
    let mut fewest = usize::MAX;
    for round in 0..20 {
        let before = proxy.round_trips();
        log.push(round).unwrap();
        let mut work = client.unit_of_work();
        work.write(&mut ada);
        work.write(&mut count);
        work.append(&journal);
        work.execute(&NOTE);
        work.receipt(&round.to_string(), &round);
        work.commit().await.unwrap();
        storage.load_many::<Member>(keys()).await.unwrap();
        storage.load_many::<Counter>(keys()).await.unwrap();
        fewest = fewest.min(proxy.round_trips() - before);
    }
    assert_eq!(fewest, 3);
}
