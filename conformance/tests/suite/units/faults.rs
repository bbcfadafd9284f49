//! Lost replies, late requests and dropped futures.

use std::time::Duration;

use argentsea::memory::{Fault, Service};
use argentsea::{Client, Error, UnitOfWork};
use conformance::{Backend, Db, Loss, Proxy, assert_fails, eventually, on_every_database};
use futures_util::FutureExt;

use super::journals::{open, recovered};
use super::{NOTE, counter, member, stored};

on_every_database![
    a_lost_acknowledgement_is_settled_even_after_another_write,
    calls_alone_are_retried_and_apply_once,
    a_conflict_after_a_lost_request_is_certain,
    without_a_retry_every_handle_needs_a_reload,
];

async fn proxied(backend: &Backend, retries: u32) -> (Proxy, Client) {
    let (proxy, config) = backend.proxied().await;
    let config = config.set(backend.global("RetryCount"), retries);
    (proxy, Client::new(config.build().unwrap()).unwrap())
}

/// Lets a unit commit, and loses the reply. `meanwhile` runs before the client knows.
async fn unacknowledged(
    (backend, proxy): (&Backend, &Proxy),
    mut work: UnitOfWork<'_>,
    meanwhile: impl Future<Output = ()>,
) -> Result<(), Error> {
    work.execute(&NOTE);
    proxy.lose_reply_to(backend.commit_on_the_wire());
    let lose = async {
        let has_committed = async || backend.count(Db::Tenant(1), "ws.audit").await > 0;
        eventually("the commit", has_committed).await;
        meanwhile.await;
        proxy.cut();
    };
    let outcome = tokio::join!(work.commit(), lose).0;
    assert_eq!(backend.count(Db::Tenant(1), "ws.audit").await, 1);
    outcome
}

async fn a_lost_acknowledgement_is_settled_even_after_another_write(backend: Backend) {
    let ((proxy, client), other) = (proxied(&backend, 3).await, backend.client());
    let (mut ada, mut count) = (
        member(&client, 1, "Ada").await,
        counter(&client, 1, 5).await,
    );
    let (journal, mut log) = open(&client, "a").await;
    log.push(1).unwrap();
    let mut work = client.unit_of_work();
    work.write(&mut ada);
    work.write(&mut count);
    work.append(&journal);
    work.receipt("request", &1);
    let overwrite = async { member(&other, 1, "Grace").await.write().await.unwrap() };
    (unacknowledged((&backend, &proxy), work, overwrite).await).unwrap();

    assert!(assert_fails!(ada.write().await).is_conflict());
    count.write().await.unwrap();
    log.push(2).unwrap();
    journal.write().await.unwrap();
    assert_eq!(stored(&other).await, ("Grace".into(), 5));
    assert_eq!(recovered(&other, "a").await, [1, 2]);
}

async fn calls_alone_are_retried_and_apply_once(backend: Backend) {
    let (proxy, client) = proxied(&backend, 3).await;
    let work = client.unit_of_work_in(1);
    (unacknowledged((&backend, &proxy), work, async {}).await).unwrap();
}

async fn a_conflict_after_a_lost_request_is_certain(backend: Backend) {
    let (proxy, client) = proxied(&backend, 3).await;
    let mut stale = member(&client, 1, "Ada").await;
    member(&client, 1, "Grace").await.write().await.unwrap();
    let late = Loss::Sender(Duration::from_millis(50));
    proxy.lose(
        late,
        backend.on_the_wire(backend.either("unit_begin", "UnitBegin")),
    );
    let mut work = client.unit_of_work();
    work.write(&mut stale);
    assert!(assert_fails!(work.commit().await).is_conflict());
    assert_eq!(proxy.losses(), 1);
}

async fn without_a_retry_every_handle_needs_a_reload(backend: Backend) {
    let (proxy, client) = proxied(&backend, 0).await;
    let (mut ada, mut count) = (
        member(&client, 1, "Ada").await,
        counter(&client, 1, 5).await,
    );
    let mut work = client.unit_of_work();
    work.write(&mut ada);
    work.write(&mut count);
    let outcome = unacknowledged((&backend, &proxy), work, async {}).await;
    assert!(assert_fails!(outcome).may_have_committed());
    assert_fails!(ada.write().await, "reload");
    assert_fails!(count.write().await, "reload");
    count.reload().await.unwrap();
    assert_eq!(count.state().total, 5);
}

#[tokio::test]
async fn a_fault_of_any_service_in_memory_strikes_the_whole_unit() {
    for service in [Service::Storage, Service::Journal] {
        for commits in [false, true] {
            let client = Client::in_memory();
            let (mut ada, (journal, mut log)) =
                (member(&client, 1, "Ada").await, open(&client, "a").await);
            client.memory().unwrap().inject(match commits {
                true => Fault::after_commit(service).times(1),
                false => Fault::before_commit(service).times(1),
            });
            log.push(1).unwrap();
            let mut work = client.unit_of_work();
            work.write(&mut ada);
            work.append(&journal);
            work.receipt("request", &1);
            let error = assert_fails!(work.commit().await);

            assert_eq!(error.may_have_committed(), commits);
            assert_eq!(stored(&client).await.0 == "Ada", commits);
            assert_eq!(recovered(&client, "a").await == [1], commits);
            let receipt = client.receipt::<i32>(1, "request").await;
            assert_eq!(receipt.unwrap().is_some(), commits);
            assert_eq!(ada.write().await.is_err(), commits);
            assert!(journal.failure().is_some());
        }
    }
}

#[tokio::test]
async fn a_dropped_commit_leaves_no_handle_that_could_store_its_part() {
    let client = Client::in_memory();
    let mut ada = member(&client, 1, "Ada").await;
    let mut journals = [open(&client, "a").await, open(&client, "b").await];
    let mut work = client.unit_of_work();
    work.write(&mut ada);
    for (journal, log) in &mut journals {
        log.push(1).unwrap();
        work.append(journal);
    }
    assert!(work.commit().now_or_never().is_none());
    assert_fails!(ada.write().await, "reload");
    for (journal, _) in journals {
        assert_fails!(journal.write().await, "dropped");
    }
}
