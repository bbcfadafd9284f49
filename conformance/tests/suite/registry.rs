//! Tenants that are created, suspended and deleted while clients run.

use std::collections::BTreeSet;

use argentsea::tenants::{NewTenant, Status};
use argentsea::{Client, Error, ErrorKind, ShardKey};
use conformance::states::Subscriber;
use conformance::{Backend, Db, assert_fails, eventually, fresh_name, manager, on_every_backend};
use futures_util::StreamExt;

use crate::calls::CountSubscribers;

on_every_backend![
    a_new_tenant_works_at_once_in_every_client,
    two_sign_ups_never_get_one_tenant,
    a_deleted_tenant_is_gone_and_its_id_is_not_given_out_again,
    a_configured_shard_can_be_registered_and_suspended,
];

async fn rename(client: &Client, shard: i16, name: &str) -> Result<String, Error> {
    let storage = client.storage("Tenant")?;
    let mut state = storage.load::<Subscriber>(ShardKey::new(shard, 1)).await?;
    let before = std::mem::replace(&mut state.state_mut().name, name.into());
    state.write().await.map(|()| before)
}

async fn failure(client: &Client, shard: i16) -> Option<ErrorKind> {
    rename(client, shard, "").await.err().map(|it| it.kind())
}

async fn a_new_tenant_works_at_once_in_every_client(backend: Backend) {
    let (operator, other) = (backend.client_with_servers(), backend.client_with_servers());
    let (registry, name) = (other.tenants("Default").unwrap(), fresh_name());
    assert_eq!(failure(&other, 3).await, Some(ErrorKind::UnknownTenant));
    let unknown = registry.find(&name).await.unwrap_err();
    assert_eq!(unknown.kind(), ErrorKind::UnknownTenant);

    // A handler's future must be `Send`.
    let (signing_up, typed) = (manager(&operator), name.to_uppercase());
    let created = tokio::spawn(async move { signing_up.create(&*typed).await });
    let created = created.await.unwrap().unwrap();
    assert_eq!((created.shard, &created.name), (3, &name));
    assert_eq!(rename(&other, 3, "first").await.unwrap(), "");
    assert_eq!(rename(&operator, 3, "second").await.unwrap(), "first");
    assert_eq!(registry.find(&name.to_uppercase()).await.unwrap(), created);
    assert_eq!(rename(&other, 1, "listed").await.unwrap(), "");

    let next = manager(&other).create(&*fresh_name()).await.unwrap();
    assert_eq!((&*created.server, &*next.server), ("eu", "us"));
    assert_eq!(registry.list().await.unwrap(), [created, next]);
    if backend.has_sql() {
        first_calls_include(&backend, &[1, 2, 3, 4]).await;
    }
}

/// Each is the first call of a new client.
async fn first_calls_include(backend: &Backend, ids: &[i16]) {
    let set = || backend.client_with_servers().shard_set("Default").unwrap();
    let (count, all) = (|_| CountSubscribers, ids.len());
    let shards = set().shards().await.unwrap();
    assert_eq!(Vec::from_iter(shards.iter().map(|it| it.id())), ids);
    let gathered = [
        set().read_all(&CountSubscribers).await.unwrap(),
        set().write_all(&CountSubscribers).await.unwrap(),
        set().per_shard(count).read_all().await.unwrap(),
        set().per_shard(count).write_all().await.unwrap(),
    ];
    assert_eq!(gathered.map(|it| it.len()), [all; 4]);
    let last = set().only(ids.last().copied()).unwrap();
    assert_eq!(last.read_first(&CountSubscribers).await.unwrap(), Some(0));

    let mut asked = Vec::new();
    let each = set().per_shard(|shard| {
        asked.push(shard);
        CountSubscribers
    });
    for replies in [
        set().read_each(CountSubscribers).boxed(),
        each.read_each().boxed(),
    ] {
        let shards = replies.map(|(shard, count)| count.map(|_| shard).unwrap());
        let shards = shards.collect::<BTreeSet<_>>().await;
        assert_eq!(Vec::from_iter(shards), ids);
    }
    assert_eq!(asked, ids);
    let health = backend.client_with_servers().check_health().await;
    assert_eq!(Vec::from_iter(health.iter().filter_map(|it| it.shard)), ids);
}

async fn two_sign_ups_never_get_one_tenant(backend: Backend) {
    let [one, other] = [(); 2].map(|()| manager(&backend.client_with_servers()));
    let name = fresh_name();
    let (created, refused) = match tokio::join!(one.create(&*name), other.create(&*name)) {
        (Ok(created), Err(refused)) | (Err(refused), Ok(created)) => (created, refused),
        both => panic!("{both:?}"),
    };
    assert!(refused.is_conflict(), "{refused}");

    let again = NewTenant::named(&name).shard(created.shard);
    assert_eq!(one.create(again).await.unwrap(), created);
    for (new, why) in [
        (NewTenant::named(&name).shard(9), "is taken"),
        (NewTenant::named(&fresh_name()).shard(3), "is the tenant"),
        (
            NewTenant::named(&fresh_name()).shard(2),
            "in the configuration",
        ),
        (
            NewTenant::named(&fresh_name()).server("mars"),
            "only `eu`, `us`",
        ),
        (NewTenant::named("a\"; DROP"), "a tenant's name has"),
        (NewTenant::named("../x"), "a tenant's name has"),
        (NewTenant::named(&"x".repeat(49)), "a tenant's name has"),
        (NewTenant::named(""), "a tenant's name has"),
    ] {
        assert_fails!(one.create(new).await, why);
    }
    if backend.has_sql() {
        let system = backend.either("postgres", "master");
        assert_fails!(one.create(system).await, "there is a database");
    }
    assert_eq!(one.survey().await.unwrap().len(), 1);
}

async fn a_deleted_tenant_is_gone_and_its_id_is_not_given_out_again(backend: Backend) {
    let (client, other) = (backend.client_with_servers(), backend.client_with_servers());
    let (operator, name) = (manager(&client), fresh_name());
    let shard = operator.create(&*name).await.unwrap().shard;
    rename(&other, shard, "secret").await.unwrap();

    assert_fails!(operator.delete(shard, "acme").await, "was not deleted");
    assert_eq!(rename(&other, shard, "secret").await.unwrap(), "secret");
    for _ in 0..2 {
        operator.delete(shard, &name).await.unwrap();
    }
    assert_eq!(failure(&other, shard).await, Some(ErrorKind::UnknownTenant));
    let registry = other.tenants("Default").unwrap();
    assert_eq!(registry.list().await.unwrap(), []);
    assert_fails!(registry.find(&name).await, "no tenant of that name");
    assert_fails!(operator.resume(shard).await, "has no shard 3");

    let same_id = NewTenant::named(&name).shard(shard);
    assert_fails!(operator.create(same_id).await, "never given out again");
    let successor = operator.create(&*name).await.unwrap().shard;
    assert_eq!(successor, shard + 1);
    assert_eq!(registry.find(&name).await.unwrap().shard, successor);
    assert_eq!(rename(&other, successor, "new").await.unwrap(), "");
    assert_eq!(failure(&other, shard).await, Some(ErrorKind::UnknownTenant));
}

async fn a_configured_shard_can_be_registered_and_suspended(backend: Backend) {
    let (client, other) = (backend.client_with_servers(), backend.client_with_servers());
    let operator = manager(&client);
    rename(&other, 2, "kept").await.unwrap();
    assert_fails!(operator.suspend(2).await, "argentsea tenant register");
    assert_fails!(operator.register(7, "acme").await, "has no shard 7");
    operator.register(2, "acme").await.unwrap();
    assert_fails!(operator.register(1, "acme").await, "is taken");

    assert_eq!(operator.suspend(2).await.unwrap().status, Status::Suspended);
    assert_eq!(failure(&client, 2).await, Some(ErrorKind::Suspended));
    let started_since = backend.client_with_servers();
    assert_eq!(failure(&started_since, 2).await, Some(ErrorKind::Suspended));
    eventually("a running client refuses it", async || {
        let outcome = rename(&other, 2, "kept").await;
        outcome.is_err_and(|it| it.kind() == ErrorKind::Suspended)
    })
    .await;
    assert_eq!(failure(&other, 1).await, None);

    assert_eq!(operator.resume(2).await.unwrap().status, Status::Active);
    assert_eq!(rename(&other, 2, "").await.unwrap(), "kept");
}

#[test]
fn ten_thousand_idle_tenants_take_a_few_megabytes_and_no_connections() {
    let backend = Backend::postgres();
    let mut runtime = tokio::runtime::Builder::new_current_thread();
    let runtime = runtime.enable_all().build().unwrap();
    let fill = "INSERT INTO orleans.tenant SELECT 'Default', n, 'customer-number-' || n, 'eu',
        'customer-number-' || n, 'active', false, false, n, '{}' FROM generate_series(3, 10002) AS n";
    runtime.block_on(backend.execute(Db::Common, fill));

    let mut kept = None;
    let memory = allocation_counter::measure(|| {
        let client = backend.client_with_servers();
        let set = client.shard_set("Default").unwrap();
        assert_eq!(runtime.block_on(set.shards()).unwrap().len(), 10_002);
        kept = Some(client);
    });
    println!(
        "{} bytes, and at most {}",
        memory.bytes_current, memory.bytes_max
    );
    assert!(
        (1_000_000..20_000_000).contains(&memory.bytes_max),
        "{memory:?}"
    );
    let health = kept.unwrap().health();
    let connections = health
        .iter()
        .map(|it| it.read.connections.max(it.write.connections));
    assert_eq!((health.len(), connections.sum()), (10_003, 1));
}
