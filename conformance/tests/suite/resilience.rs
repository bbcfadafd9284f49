//! Budgets, queues, breakers and time-outs.

use std::time::Duration;

use argentsea::{BreakerState, Client, ConfigBuilder, EndpointHealth, ShardKey};
use conformance::states::Subscriber;
use conformance::{Backend, Db, assert_fails, eventually, on_every_database};
use tokio::task::JoinSet;

use crate::calls::CountSubscribers;
use crate::grains::member;
use crate::shards::of_shard;
use crate::storage::{named, subscriber};
use crate::transactions::rows;

on_every_database![
    a_thousand_activations_share_five_connections,
    a_black_holed_tenant_opens_its_breaker_alone_and_recovers,
    conflicts_and_violations_open_nothing,
    a_tenant_whose_calls_hang_leaves_connections_for_the_rest,
    a_full_queue_is_a_quick_error_and_a_wait_has_an_end,
    a_command_that_times_out_is_stopped_on_the_server,
];

fn client(backend: &Backend, properties: &[(&str, u32)]) -> Client {
    let set = |config: ConfigBuilder, &(key, value)| config.set(backend.global(key), value);
    Client::new(
        properties
            .iter()
            .fold(backend.config(), set)
            .build()
            .unwrap(),
    )
    .unwrap()
}

fn health(client: &Client, shard: i16) -> EndpointHealth {
    let mut report = client.health().into_iter();
    report
        .find(|health| health.shard == Some(shard))
        .unwrap()
        .write
}

async fn a_thousand_activations_share_five_connections(backend: Backend) {
    let (proxy, config) = backend.proxied().await;
    let config = config.set(backend.global("MaxServerConnections"), 5);
    let client = Client::new(
        config
            .set(backend.global("CallTimeout"), 0)
            .build()
            .unwrap(),
    )
    .unwrap();
    let mut activations = JoinSet::new();
    for id in 0..1000 {
        let client = client.clone();
        activations.spawn(async move {
            let mut member = member(&client, id).await;
            member.grain_mut().rename("Ada").await.unwrap();
        });
    }
    activations.join_all().await;
    assert_eq!(backend.count(Db::Tenant(1), "ws.subscriber").await, 1000);
    assert!(
        (2..=5).contains(&proxy.most_connections()),
        "{}",
        proxy.most_connections()
    );
}

async fn a_black_holed_tenant_opens_its_breaker_alone_and_recovers(backend: Backend) {
    let (proxy, _) = backend.proxied().await;
    let of_second = |property| of_shard(&backend, 1, property);
    let address = format!("127.0.0.1{}{}", backend.either(':', ','), proxy.port());
    let config = (backend.config())
        .set(of_second(backend.either("Host", "DataSource")), address)
        .set(of_second(backend.either("Timeout", "ConnectTimeout")), 2)
        .set(of_second("RetryCount"), 0)
        .set(of_second("CircuitBreakerTestInterval"), 500);
    let client = Client::new(config.build().unwrap()).unwrap();
    let storage = client.storage("Tenant").unwrap();
    let load = || storage.load::<Subscriber>(ShardKey::new(2, 1));

    proxy.ignore(true);
    let mut ada = subscriber(&client, 1, 1).await;
    let mut writes = 0;
    let errors = tokio::select! {
        errors = futures_util::future::join_all((0..20).map(|_| load())) => errors,
        _ = async { loop {
            subscriber(&client, 1, 2).await.write().await.unwrap();
            writes += 1;
        } } => unreachable!(),
    };
    assert!(writes > 0);
    assert!(
        errors
            .iter()
            .all(|error| error.as_ref().is_err_and(|it| it.is_unavailable()))
    );
    assert_ne!(health(&client, 2).breaker, BreakerState::Closed);
    // At most one of these is a trial.
    let (first, second) = tokio::join!(load(), load());
    let refused = [first, second]
        .map(Result::unwrap_err)
        .into_iter()
        .find(|it| it.is_breaker_open());
    assert_fails!(Err::<(), _>(refused.unwrap()), "shard 2", "did not connect");
    ada.write().await.unwrap();
    assert_eq!(health(&client, 1).failures, 0);

    proxy.ignore(false);
    eventually("the recovery", async || load().await.is_ok()).await;
    assert_eq!(health(&client, 2).breaker, BreakerState::Closed);
    assert!(client.health().iter().all(|health| health.is_healthy()));
}

async fn conflicts_and_violations_open_nothing(backend: Backend) {
    let client = backend.client();
    let mut stale = subscriber(&client, 1, 1).await;
    let mut current = named(&client, 1, 1, "Ada").await;
    current.state_mut().name = "forbidden".into();
    for _ in 0..25 {
        assert!(stale.write().await.unwrap_err().is_conflict());
    }
    for _ in 0..25 {
        assert_fails!(current.write().await, "subscriber_name_allowed");
    }
    let health = health(&client, 1);
    assert_eq!((health.breaker, health.failures), (BreakerState::Closed, 0));
}

/// Until it ends, writes of tenant 1's subscribers from 0 to 49 wait.
async fn blocker(backend: &Backend) -> argentsea::Transaction<argentsea::Tenant> {
    let shards = backend.client().shard_set("Default").unwrap();
    let mut transaction = shards.shard(1).unwrap().writer().begin().await.unwrap();
    transaction
        .bulk_insert("ws.subscriber", &rows(1, 0..50))
        .await
        .unwrap();
    transaction
}

async fn a_tenant_whose_calls_hang_leaves_connections_for_the_rest(backend: Backend) {
    let client = client(
        &backend,
        &[("MaxServerConnections", 5), ("CommandTimeout", 0)],
    );
    let mut handles = Vec::new();
    for id in 0..20 {
        handles.push(subscriber(&client, 1, id).await);
    }
    let (blocker, mut writes) = (blocker(&backend).await, JoinSet::new());
    for mut handle in handles {
        writes.spawn(async move { handle.write().await.unwrap() });
    }
    let is_at_its_share = |it: EndpointHealth| it.connections == 4 && it.waiting_calls > 0;
    eventually("its share", async || is_at_its_share(health(&client, 1))).await;
    named(&client, 2, 1, "Linus").await;
    assert_eq!(health(&client, 1).connections, 4);
    blocker.rollback().await.unwrap();
    writes.join_all().await;
}

async fn a_full_queue_is_a_quick_error_and_a_wait_has_an_end(backend: Backend) {
    let limits = [
        ("MaxPoolSize", 1),
        ("MaxWaitingCalls", 2),
        ("CallTimeout", 4),
        ("CircuitBreakerFailureCount", 1),
    ];
    let client = client(&backend, &limits);
    let writer = client
        .shard_set("Default")
        .unwrap()
        .shard(1)
        .unwrap()
        .writer();
    let holder = writer.begin().await.unwrap();
    let count = || writer.query(&CountSubscribers);
    let (first, second, third) = tokio::join!(biased; count(), count(), count());
    assert!(assert_fails!(first, "CallTimeout").is_overloaded());
    assert!(assert_fails!(second, "CallTimeout").is_unavailable());
    assert!(assert_fails!(third, "MaxWaitingCalls").is_overloaded());

    assert!(
        tokio::time::timeout(Duration::from_millis(1), count())
            .await
            .is_err()
    );
    assert_eq!(health(&client, 1).waiting_calls, 0);
    drop(holder);
    count().await.unwrap();
}

async fn a_command_that_times_out_is_stopped_on_the_server(backend: Backend) {
    let client = client(
        &backend,
        &[("MaxPoolSize", 1), ("CommandTimeout", 2), ("RetryCount", 0)],
    );
    let mut ada = subscriber(&client, 1, 1).await;
    let blocker = blocker(&backend).await;
    let error = assert_fails!(ada.write().await, "CommandTimeout");
    assert!(error.is_unavailable() && error.may_have_committed());

    // It gets the only connection once the write has been stopped, and touches nothing that is locked.
    eventually("a probe", async || {
        client.check_health().await[1].is_healthy()
    })
    .await;
    blocker.rollback().await.unwrap();
    ada.reload().await.unwrap();
    assert!(!ada.exists());
    // Had the first write gone on, this one would conflict with it.
    ada.write().await.unwrap();
    assert_eq!(backend.applied(Db::Tenant(1)).await, 1);
}
