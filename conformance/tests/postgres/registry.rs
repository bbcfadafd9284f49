//! What following the registry costs a client, and what its calls do while a tenant moves.

use std::time::Instant;

use argentsea::testing::Postgres;
use argentsea::{Call, Client, Error, ErrorKind, ShardKey};
use conformance::states::Subscriber;
use conformance::{Backend, Db, Proxy, assert_fails, eventually, fresh_name, manager};
use futures_util::future::join_all;

async fn write(client: &Client, shard: i16) -> Result<(), Error> {
    let storage = client.storage("Tenant")?;
    let mut state = storage.load::<Subscriber>(ShardKey::new(shard, 1)).await?;
    state.write().await
}

/// A client whose common database alone is behind a proxy.
async fn proxied(backend: &Backend) -> (Proxy, Client) {
    let proxy = Proxy::start(Postgres::shared().unwrap().port()).await;
    let config = (backend.config_with_servers()).set("PgDbConnections:0:Port", proxy.port());
    (proxy, backend.client_with(config.build().unwrap()))
}

#[tokio::test]
async fn known_tenants_work_while_the_common_database_is_down() {
    let backend = Backend::postgres();
    let (operator, name) = (manager(&backend.client_with_servers()), fresh_name());
    let tenant = operator.create(&*name).await.unwrap().shard;
    let (proxy, client) = proxied(&backend).await;
    let registry = client.tenants("Default").unwrap();
    assert_eq!(registry.list().await.unwrap().len(), 1);

    proxy.refuse(true);
    proxy.cut();
    assert!(write(&client, 99).await.unwrap_err().is_unavailable());
    write(&client, tenant).await.unwrap();
    assert_eq!(registry.find(&name).await.unwrap().shard, tenant);

    // A client that starts now has its configured shards, and does not take them for all.
    let (proxy, late) = proxied(&backend).await;
    proxy.refuse(true);
    write(&late, 1).await.unwrap();
    let set = late.shard_set("Default").unwrap();
    assert_fails!(set.shards().await, "cannot read the registry");
    assert!(write(&late, tenant).await.unwrap_err().is_unavailable());
    proxy.refuse(false);
    eventually("it recovers", async || write(&late, tenant).await.is_ok()).await;
}

#[tokio::test]
async fn a_flood_of_unknown_ids_and_names_shares_few_queries() {
    let backend = Backend::postgres();
    let (proxy, client) = proxied(&backend).await;
    let registry = client.tenants("Default").unwrap();
    registry.list().await.unwrap();
    let (before, start) = (proxy.round_trips(), Instant::now());
    for wave in 0..4 {
        let ids = (0..2500).map(|id| write(&client, 3 + wave * 2500 + id));
        let names =
            (0..500).map(async |id| registry.find(&format!("n{wave}-{id}")).await.map(drop));
        let (ids, names) = tokio::join!(join_all(ids), join_all(names));
        let mut kinds = ids
            .into_iter()
            .chain(names)
            .map(|it| it.unwrap_err().kind());
        assert!(kinds.all(|kind| kind == ErrorKind::UnknownTenant));
    }
    let queries = proxy.round_trips() - before;
    assert!(
        queries as u128 <= 2 + start.elapsed().as_millis() / 50,
        "{queries}"
    );
}

#[test]
fn a_client_follows_the_registry_after_its_first_runtime_has_stopped() {
    let backend = Backend::postgres();
    let (client, runtime) = (backend.client_with_servers(), || {
        tokio::runtime::Runtime::new().unwrap()
    });
    runtime().block_on(write(&client, 2)).unwrap();
    runtime().block_on(async {
        let operator = manager(&backend.client_with_servers());
        operator.register(2, "acme").await.unwrap();
        operator.suspend(2).await.unwrap();
        eventually("it is refused", async || {
            (write(&client, 2).await).is_err_and(|it| it.kind() == ErrorKind::Suspended)
        })
        .await;
    });
}

#[test]
fn a_listing_is_current_after_the_clients_first_runtime_has_stopped() {
    let backend = Backend::postgres();
    let set = backend.client_with_servers().shard_set("Default").unwrap();
    let runtime = || tokio::runtime::Runtime::new().unwrap();
    assert_eq!(runtime().block_on(set.shards()).unwrap().len(), 2);
    runtime().block_on(async {
        let operator = manager(&backend.client_with_servers());
        operator.create(&*fresh_name()).await.unwrap();
        assert_eq!(set.shards().await.unwrap().len(), 3);
    });
}

#[tokio::test]
async fn a_registry_that_cannot_be_read_is_unhealthy() {
    let backend = Backend::postgres();
    let hide = "ALTER TABLE orleans.tenant RENAME TO hidden";
    backend.execute(Db::Common, hide).await;
    let health = backend.client_with_servers().check_health().await;
    let failure = health[0].write.last_failure.as_ref().unwrap();
    assert!(failure.contains("cannot read the registry"), "{failure}");
}

#[tokio::test]
async fn a_registry_that_was_restored_from_a_backup_is_read_anew() {
    let backend = Backend::postgres();
    let client = backend.client_with_servers();
    manager(&client).register(2, "acme").await.unwrap();
    manager(&client).suspend(2).await.unwrap();
    let restore = "UPDATE orleans.tenant SET status = 'active', version = version - 1";
    backend.execute(Db::Common, restore).await;
    write(&client, 2).await.unwrap();
}

#[tokio::test]
async fn calls_wait_for_a_paused_tenant_within_their_limits() {
    let backend = Backend::postgres();
    let config = (backend.config_with_servers()).set(backend.global("MaxWaitingCalls"), 1);
    let patient = backend.client_with(config.clone().build().unwrap());
    let hasty = backend.client_with(
        config
            .set(backend.global("CallTimeout"), 1)
            .build()
            .unwrap(),
    );
    manager(&patient).register(2, "acme").await.unwrap();
    backend.set_in_registry(2, "is_paused = true", "").await;
    patient.tenants("Default").unwrap().list().await.unwrap();

    let (waited, ()) = tokio::join!(biased; write(&patient, 2), async {
        assert!(write(&patient, 2).await.unwrap_err().is_overloaded());
        let error = assert_fails!(write(&hasty, 2).await, "being moved", "CallTimeout");
        assert!(error.is_unavailable() && !error.may_have_committed());
        backend.set_in_registry(2, "is_paused = false", "").await;
    });
    waited.unwrap();

    backend.set_in_registry(2, "server_key = 'asia'", "").await;
    patient.tenants("Default").unwrap().list().await.unwrap();
    assert_fails!(write(&patient, 2).await, "has no server `asia`");
    let config = (backend.config_with_servers()).set("PgShardSets:0:Servers:2:ServerKey", "asia");
    patient.reload(config.build().unwrap()).unwrap();
    write(&patient, 2).await.unwrap();
}

#[tokio::test]
async fn a_call_that_is_terminated_before_its_end_has_not_committed() {
    #[derive(Call)]
    #[argentsea(postgres(routine = "t.raise"))]
    struct SlowWrite {
        code: &'static str,
        after_seconds: f64,
    }
    let backend = Backend::postgres();
    let writer = crate::writer(&backend);
    let call = SlowWrite {
        code: "P0001",
        after_seconds: 600.0,
    };
    let terminate = "(SELECT pg_terminate_backend(pid) FROM pg_stat_activity
        WHERE datname = current_database() AND wait_event = 'PgSleep') AS ended";
    let ending = eventually("it sleeps", async || {
        backend.count(Db::Common, terminate).await > 0
    });
    let (outcome, ()) = tokio::join!(writer.execute(&call), ending);
    let error = outcome.unwrap_err();
    assert_eq!(
        (error.code(), error.may_have_committed()),
        (Some("57P01"), false)
    );
}
