//! Work that runs again after a conflict.

use argentsea::{Client, Error, ShardKey, retry_on_conflict};
use conformance::states::{Counter, Member};
use conformance::{Backend, Db, assert_fails, on_every_backend};
use futures_util::future::join_all;

use super::{counter, journals, load, stored};

on_every_backend![
    racing_transfers_in_both_directions_all_commit,
    racing_updates_all_count,
    an_update_loses_no_change_and_leaves_none_half_made,
];

async fn transfer(client: Client, from: i32, to: i32) -> Result<(), Error> {
    let storage = client.storage("Tenant")?;
    retry_on_conflict(|| async {
        let keys = [from, to].map(|id| ShardKey::new(1, id));
        let mut members = storage.load_many::<Member>(keys).await?;
        let mut work = client.unit_of_work();
        for (member, amount) in members.iter_mut().zip([-1, 1]) {
            member.state_mut().scores.push(amount);
            work.write(member);
        }
        work.commit().await
    })
    .await
}

async fn racing_transfers_in_both_directions_all_commit(backend: Backend) {
    // A deadlock would be an error, were it not retried.
    let config = backend.config().set(backend.global("RetryCount"), 0);
    let client = backend.client_with(config.build().unwrap());
    if backend.has_sql() {
        // Keeps each unit between its two records for long enough that they would meet.
        let slow = backend.either(
            "CREATE FUNCTION ws.slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(0.01); RETURN NULL; END $$;
             CREATE TRIGGER slow AFTER INSERT OR UPDATE ON ws.member FOR EACH ROW EXECUTE FUNCTION ws.slow()",
            "SELECT 1",
        );
        backend.execute(Db::Tenant(1), slow).await;
    }
    let transfers = (0..12).map(|n| tokio::spawn(transfer(client.clone(), n % 2, 1 - n % 2)));
    for outcome in join_all(transfers).await {
        outcome.unwrap().unwrap();
    }
    for id in [0, 1] {
        let scores = load::<Member>(&client, 1, id).await.into_state().scores;
        assert_eq!((scores.len(), scores.iter().sum()), (12, 0_i64));
    }
}

async fn racing_updates_all_count(backend: Backend) {
    let client = backend.client();
    let mut handles = join_all((0..8).map(|_| load::<Counter>(&client, 1, 1))).await;
    let add = |count: &mut Counter| {
        count.total += 1;
        Ok::<_, Error>(count.total)
    };
    let totals = join_all(handles.iter_mut().map(|it| it.try_update(add))).await;
    let mut totals = Vec::from_iter(totals.into_iter().map(Result::unwrap));
    totals.sort_unstable();
    assert_eq!(totals, Vec::from_iter(1..=8));
}

async fn an_update_loses_no_change_and_leaves_none_half_made(backend: Backend) {
    let client = backend.client();
    let mut count = counter(&client, 1, 1).await;
    assert_fails!(count.update(|_| {}).await, "not written");
    count.write().await.unwrap();

    let refuse = |count: &mut Counter| {
        count.total -= 5;
        Err::<(), _>(Error::other("too little"))
    };
    assert_fails!(count.try_update(refuse).await, "too little");
    count.update(|it| it.total += 1).await.unwrap();
    assert_eq!(stored(&client).await.1, 2);
}

#[tokio::test]
async fn a_fenced_journal_ends_the_attempts() {
    let client = Client::in_memory();
    let (stale, mut log) = journals::open(&client, "a").await;
    let (other, mut ahead) = journals::open(&client, "a").await;
    ahead.push(1).unwrap();
    other.write().await.unwrap();
    log.push(2).unwrap();
    let mut attempts = 0;
    let outcome = retry_on_conflict(|| {
        attempts += 1;
        let mut work = client.unit_of_work();
        work.append(&stale);
        work.commit()
    });
    assert_fails!(outcome.await, "fenced");
    assert_eq!(attempts, 2);
}
