//! A request is served once, and its reply is kept for a time.

use std::time::Duration;

use argentsea::{Client, Clock, Error, ErrorKind};
use conformance::{Backend, Db, assert_fails, eventually, on_every_backend};
use futures_util::future::join_all;

use super::{counter, stored};

on_every_backend![
    a_repeat_changes_nothing_and_finds_the_first_reply,
    one_of_many_racing_repeats_commits,
    a_unit_that_fails_leaves_no_receipt,
    each_database_has_its_own,
    bad_ids_and_replies_are_refused,
    an_expired_receipt_is_absent_and_can_be_used_again;
    needing_sql:
    expired_rows_go_by_themselves,
];

const HOUR: Duration = Duration::from_secs(3600);

/// Adds one to counter 1, and replies with the new total.
async fn serve(client: &Client, request: &str) -> Result<(), Error> {
    let mut count = counter(client, 1, 1).await;
    let mut work = client.unit_of_work();
    work.receipt(request, &count.state().total);
    work.write(&mut count);
    work.commit().await
}

async fn reply(client: &Client, request: &str) -> Option<i64> {
    client.receipt(1, request).await.unwrap()
}

/// Servers go by their own clocks.
async fn age(backend: &Backend, client: &Client, hours: u32) {
    if !backend.has_sql() {
        return client.clock().advance(HOUR * hours);
    }
    let sql = backend.either(
        format!("UPDATE orleans.receipt SET expires_at = expires_at - interval '{hours} hours'"),
        format!("UPDATE orleans.Receipt SET ExpiresAt = DATEADD(hour, -{hours}, ExpiresAt)"),
    );
    backend.execute(Db::Tenant(1), &sql).await;
}

async fn a_repeat_changes_nothing_and_finds_the_first_reply(backend: Backend) {
    let (client, restarted) = (backend.client(), backend.client());
    let mut stale = counter(&restarted, 1, 10).await;
    assert_eq!(reply(&client, "a").await, None);
    serve(&client, "a").await.unwrap();
    // Case and trailing spaces count.
    serve(&client, "A").await.unwrap();
    serve(&client, "a ").await.unwrap();

    // The receipt is looked at before the etag.
    let mut work = restarted.unit_of_work();
    work.write(&mut stale);
    work.receipt("a", &99);
    let error = assert_fails!(work.commit().await, "receipt");
    assert!(error.is_duplicate() && !error.is_conflict() && !error.may_have_committed());
    assert_eq!(reply(&restarted, "a").await, Some(1));

    // The repeat's change is gone from its handle, so no later write can store it.
    assert_eq!((stale.state().total, stale.is_changed()), (3, false));
    stale.write().await.unwrap();
    assert_eq!(stored(&client).await.1, 3);
}

async fn one_of_many_racing_repeats_commits(backend: Backend) {
    let client = backend.client();
    let outcomes = join_all((0..8).map(|_| serve(&client, "a"))).await;
    let errors = Vec::from_iter(outcomes.into_iter().filter_map(Result::err));
    assert!(errors.iter().all(Error::is_duplicate), "{errors:?}");
    assert_eq!((errors.len(), stored(&client).await.1), (7, 1));
}

async fn a_unit_that_fails_leaves_no_receipt(backend: Backend) {
    let client = backend.client();
    let mut stale = counter(&client, 1, 1).await;
    serve(&client, "a").await.unwrap();
    let mut work = client.unit_of_work();
    work.write(&mut stale);
    work.receipt("b", &0);
    assert!(assert_fails!(work.commit().await).is_conflict());
    assert_eq!(reply(&client, "b").await, None);
    serve(&client, "b").await.unwrap();
}

async fn each_database_has_its_own(backend: Backend) {
    let client = backend.client();
    let mut units = [client.unit_of_work_in(2), client.unit_of_work_in("Common")];
    units[0].receipt("a", "two\0'é");
    units[1].receipt("a", &());
    for work in units {
        work.commit().await.unwrap();
    }
    assert_eq!(reply(&client, "a").await, None);
    let text = client.receipt::<String>(("Default", 2), "a").await;
    assert_eq!(text.unwrap().unwrap(), "two\0'é");
    assert_eq!(client.receipt("Common", "a").await.unwrap(), Some(()));

    let error = assert_fails!(client.receipt::<i64>(2, "a").await, "`i64`");
    assert!(error.kind() == ErrorKind::Unreadable && !error.to_string().contains("two"));
}

async fn bad_ids_and_replies_are_refused(backend: Backend) {
    let client = backend.client();
    for id in ["", " ", "a\0", &"x".repeat(256)] {
        let error = assert_fails!(serve(&client, id).await, "a receipt's id");
        assert_eq!(error.kind(), ErrorKind::InvalidValue);
        assert_fails!(client.receipt::<i64>(1, id).await, "a receipt's id");
    }
    let mut units = [(); 4].map(|()| client.unit_of_work_in(1));
    units[0].receipt("a", &f64::NAN);
    units[1].receipt("a", &"x".repeat(4 << 20));
    units[2].receipt_for("a", &1, Duration::MAX);
    units[3].receipt("a", &1);
    units[3].receipt("b", &2);
    for (work, cause) in units
        .into_iter()
        .zip(["reply", "4 MiB", "lifetime", "only one"])
    {
        assert_fails!(work.commit().await, cause);
    }
    assert_eq!(
        (stored(&client).await.1, reply(&client, "a").await),
        (0, None)
    );
}

async fn an_expired_receipt_is_absent_and_can_be_used_again(backend: Backend) {
    let client = backend.client();
    serve(&client, "a").await.unwrap();
    let mut work = client.unit_of_work_in(1);
    work.receipt_for("short", &1, HOUR);
    work.commit().await.unwrap();

    age(&backend, &client, 7 * 24 - 1).await;
    assert_eq!(reply(&client, "short").await, None);
    assert!(assert_fails!(serve(&client, "a").await).is_duplicate());
    age(&backend, &client, 1).await;
    assert_eq!(reply(&client, "a").await, None);
    serve(&client, "a").await.unwrap();
    assert_eq!(reply(&client, "a").await, Some(2));
}

async fn expired_rows_go_by_themselves(backend: Backend) {
    let clock = Clock::manual();
    let client = backend.client().with_clock(clock.clone());
    serve(&client, "old").await.unwrap();
    age(&backend, &client, 7 * 24 + 2).await;
    clock.advance(Duration::from_secs(120));
    let mut served = 0;
    eventually("the purge", async || {
        served += 1;
        serve(&client, &served.to_string()).await.unwrap();
        backend.count(Db::Tenant(1), "orleans.receipt").await == served
    })
    .await;
}
